"""Each node's label at each step, held as a matrix read in place or as a log of records."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dynhom import _core
from dynhom.arrays import packed
from dynhom.classes import AUTO, UNKNOWN, Codes, factorize, name_classes
from dynhom.errors import InputError
from dynhom.threads import thread_count

_FOREVER = 2**62


class LabelHistory(ABC):
    """Rows are result rows. `core` is what kernels read."""

    core: _core.Labels

    def __init__(self, size: int, classes: NDArray[Any], last_row: int | None) -> None:
        if size > _core.MAX_NODES:
            raise InputError(f"there are {size:,} nodes, and the limit is {_core.MAX_NODES:,}")
        self.size = size
        self.classes = classes
        self.last_row = last_row  # the last that can be a target; None if labels never expire

    @property
    def width(self) -> int:
        """The classes that kernels leave room for."""
        return max(len(self.classes), 2)

    @abstractmethod
    def census(self, rows: int) -> NDArray[np.int64]:
        """The nodes in each class, of shape (rows, width)."""

    @cached_property
    def absorbing(self) -> NDArray[np.bool_]:
        """For each class, whether no node ever goes from it to another."""
        return np.logical_not(self.core.departures(thread_count())[: len(self.classes)])

    def codes_at(self, row: int, nodes: NDArray[np.int32] | None = None) -> Codes:
        return self.core.look_ahead(row, nodes, (0, None, None, False, False), thread_count())[0]

    @staticmethod
    def from_records(
        node: NDArray[Any],
        time: NDArray[Any] | None,
        row: NDArray[Any] | None,
        code: Codes,
        *,
        nodes: NDArray[Any],
        classes: NDArray[Any],
        default: int = UNKNOWN,
        last_row: int | None = None,
        threads: int | None = None,
    ) -> "RecordHistory":
        """`node` holds positions in `nodes`. Without rows, the labels hold at every step.

        `last_row` defaults to the row of the last record.
        """
        if row is None:
            row = np.zeros(len(node), np.int64)
        elif last_row is None:
            last_row = int(row.max(initial=-1))
        order = row if time is None else _as_order(time)
        history = RecordHistory(
            node, order, row, code, len(nodes), classes, default, last_row, threads
        )
        culprit = history.core.conflict()
        if culprit >= 0:
            own = np.flatnonzero(node == culprit)
            own = own[np.lexsort((code[own], order[own]))]
            at = np.argmax((np.diff(order[own]) == 0) & (np.diff(code[own]) != 0))
            names = [*classes.tolist(), None]
            first, second = (names[label] for label in code[own[at : at + 2]])
            raise InputError(
                f"node {nodes[culprit : culprit + 1].tolist()[0]!r} has two labels at one time, "
                f"{first!r} and {second!r}; multi-label input is not supported, so keep one"
                + (", or give the labels a time column" if time is None else "")
            )
        return history

    @staticmethod
    def from_matrix(
        labels: NDArray[Any],
        first: int,
        last_row: int | None,
        unknown: Any = AUTO,
        threads: int = 1,
    ) -> "LabelHistory":
        """Row `first` of the matrix is result row 0. With no `last_row`, one row holds for ever."""
        size = labels.shape[1]
        distinct, index = factorize(labels, threads)
        if index.dtype != np.uint8 and len(distinct) <= 256:
            index = index.astype(np.uint8)
        rows = slice(first, first + 1 + (last_row or 0))
        if index.dtype != np.uint8:
            classes, code_of = name_classes(distinct, np.arange(len(distinct)), unknown)
            code = code_of[index[rows]]
            row, node = np.indices(code.shape).reshape(2, -1)
            return RecordHistory(node, row, row, code.ravel(), size, classes, UNKNOWN, last_row)
        key, count = _core.count_bytes(index, size, threads)
        row, byte = key >> 8, key & 255
        classes, code_of = name_classes(distinct, np.bincount(byte).nonzero()[0], unknown)
        table = np.full(256, UNKNOWN, np.int16)
        table[: len(code_of)] = code_of
        width = max(len(classes), 2) + 1  # the first column counts the unknown
        sizes = np.bincount(row * width + (table[byte] + 1), count, len(index) * width)
        census = sizes.reshape(-1, width)[rows, 1:].astype(np.int64)
        return MatrixHistory(index[rows], table, census, classes, last_row)


class RecordHistory(LabelHistory):
    core: _core.LabelLog

    def __init__(
        self,
        node: NDArray[Any],
        order: NDArray[Any],
        row: NDArray[Any],
        code: Codes,
        size: int,
        classes: NDArray[Any],
        default: int,
        last_row: int | None,
        threads: int | None = None,
    ) -> None:
        super().__init__(size, classes, last_row)
        self.default = default
        self.core = _core.LabelLog(
            packed(node, np.int32),
            packed(order, np.int64),
            packed(row, np.int64),
            packed(code, np.int16),
            size,
            self.width,
            default,
            _FOREVER if last_row is None else last_row,
            thread_count(threads),
        )

    def census(self, rows: int) -> NDArray[np.int64]:
        return self.core.census(rows).reshape(rows, self.width)

    def __reduce__(self) -> tuple[Any, ...]:
        node, row, code = self.core.records()
        rest = (self.size, self.classes, self.default, self.last_row)
        return type(self), (node, row, row, code, *rest)


class MatrixHistory(LabelHistory):
    def __init__(
        self,
        matrix: NDArray[np.uint8],
        code_of_byte: Codes,
        census: NDArray[np.int64],
        classes: NDArray[Any],
        last_row: int | None,
    ) -> None:
        super().__init__(matrix.shape[1], classes, last_row)
        self.matrix, self.code_of_byte, self._census = matrix, code_of_byte, census
        self.core = _core.LabelMatrix(matrix, self.size, self.width, code_of_byte, last_row is None)

    def census(self, rows: int) -> NDArray[np.int64]:
        return self._census.repeat(rows, 0) if self.last_row is None else self._census[:rows]

    def __reduce__(self) -> tuple[Any, ...]:
        rest = (self._census, self.classes, self.last_row)
        return type(self), (self.matrix, self.code_of_byte, *rest)


def _as_order(time: NDArray[Any]) -> NDArray[Any]:
    """Integers that rank as the times do."""
    if time.dtype.kind != "f":
        return time
    bits = np.abs(time, dtype=np.float64).view(np.int64)
    order: NDArray[np.int64] = np.where(time < 0, -bits, bits)
    return order
