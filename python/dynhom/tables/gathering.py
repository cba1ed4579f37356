"""A whole table in memory, with its ids replaced by codes as the batches arrive."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dynhom import _core
from dynhom.cells import Column, decoded, from_numpy, to_numpy
from dynhom.errors import InputError
from dynhom.tables.ids import Codes, IdIndex, native_integers
from dynhom.tables.reader import Batch, Reader, weights_of
from dynhom.time.columns import Times, read_times

_SMALL_IDS_PER_ROW = 4


class EdgeColumns(NamedTuple):
    src: Codes
    dst: Codes
    times: Times | None
    weights: NDArray[np.float64] | None
    code_of: Codes | None = None  # if given, src and dst hold not codes but places in this

    def by_end(self, by_code: NDArray[Any]) -> NDArray[Any]:
        """An array over the index's codes, as one that src and dst can index."""
        return by_code if self.code_of is None else by_code.take(self.code_of)

    def holds_positions(self, nodes: NDArray[Any]) -> bool:
        """Whether src and dst are already positions in the sorted ids."""
        if self.code_of is None or nodes.dtype.kind != "i":
            return False
        return bool(nodes[0] == 0 and nodes[-1] == len(nodes) - 1)


def gather_edges(reader: Reader, index: IdIndex, threads: int) -> EdgeColumns:
    """Small whole ids stand for themselves for as long as they can, which saves every look-up."""
    ends = {role: _Growing(np.int32, reader) for role in ("src", "dst")}
    others = _Others(reader, ends)
    seen: Any = np.zeros(min(_SMALL_IDS_PER_ROW * reader.row_estimate, _core.MAX_NODES), np.uint8)
    for done, batch, encoders in _batches(reader, threads):
        others.append(batch)
        outs = {role: column.extend(len(batch[role])) for role, column in ends.items()}
        if seen is not None:
            if all(copy_small(batch[role], out, seen, encoders) for role, out in outs.items()):
                continue
            code_of, seen = encode_seen(seen, index, threads), None
            for column in ends.values():
                _core.renumber(column.values[:done], code_of, threads)
        with reader.naming_lines(done):
            for role, out in outs.items():
                index.encode(batch[role], encoders, out)
    columns = others.columns()
    with reader.naming_lines():
        times = read_times(columns["time"], reader.time_format) if "time" in columns else None
        weights = weights_of(columns["weight"]) if "weight" in columns else None
    table = EdgeColumns(ends["src"].values, ends["dst"].values, times, weights)
    return table if seen is None else table._replace(code_of=encode_seen(seen, index, threads))


def gather_by_node(reader: Reader, index: IdIndex, threads: int) -> tuple[Codes, dict[str, Column]]:
    """The nodes as codes of `index`, and the other columns as they are."""
    node = _Growing(np.int32, reader)
    others = _Others(reader, ["node"])
    for done, batch, encoders in _batches(reader, threads):
        others.append(batch)
        with reader.naming_lines(done):
            index.encode(batch["node"], encoders, node.extend(len(batch["node"])))
    return node.values, others.columns()


def _batches(reader: Reader, threads: int) -> Iterator[tuple[int, Batch, int]]:
    """The rows before each batch, the batch, and the threads that reading leaves free."""
    free = threads if reader.in_memory else max(1, threads // 2)
    done = 0
    for batch in reader.batches(threads):
        yield done, batch, free
        done += len(next(iter(batch.values())))
    if not done:
        raise InputError(f"there are no usable rows in {reader.parts[0].name}")


def copy_small(ids: Column, out: Codes, seen: NDArray[np.uint8], threads: int) -> bool:
    return pa.types.is_integer(ids.type) and _core.copy_small_ids(
        native_integers(to_numpy(ids)), out, seen, threads
    )


def encode_seen(seen: NDArray[np.uint8], index: IdIndex, threads: int) -> Codes:
    ids = seen.view(bool).nonzero()[0]
    code_of = np.zeros(ids[-1] + 1 if len(ids) else 0, np.int32)
    code_of[ids] = index.encode(ids, threads)
    return code_of


class _Growing:
    def __init__(self, dtype: Any, reader: Reader) -> None:
        # Pages that stay untouched cost nothing.
        self._room = np.empty(reader.row_estimate * 5 // 4, dtype)
        self.values = self._room[:0]

    def extend(self, count: int) -> NDArray[Any]:
        """The place for `count` more values."""
        done = len(self.values)
        if done + count > len(self._room):
            self._room = np.empty(2 * (done + count), self._room.dtype)
            self._room[:done] = self.values
        self.values = self._room[: done + count]
        return self.values[done:]


class _Others:
    """The columns that are not ids. A file's integer times are copied while it is being read."""

    def __init__(self, reader: Reader, ids: Any) -> None:
        self._pieces: dict[str, list[Column]] = {role: [] for role in reader.roles - set(ids)}
        self._times = None if reader.in_memory else _Growing(np.int64, reader)

    def append(self, batch: Batch) -> None:
        for role, pieces in self._pieces.items():
            column = batch[role]
            if role == "time" and self._times and not pieces and column.type == pa.int64():
                self._times.extend(len(column))[:] = to_numpy(column)
            else:
                pieces.append(column)

    def columns(self) -> dict[str, Column]:
        if self._times and len(self._times.values):
            self._pieces["time"].insert(0, pa.chunked_array([from_numpy(self._times.values)]))
        return {role: _joined(pieces) for role, pieces in self._pieces.items()}


def _joined(columns: list[Column]) -> Column:
    """One column from those of several batches. If their types differ, text holds them all."""
    if len(columns) == 1:
        return columns[0]
    if len({column.type for column in columns}) > 1:
        columns = [decoded(column) for column in columns]
    kinds = {column.type for column in columns}
    if len(kinds) > 1:
        common = pa.int64() if all(map(pa.types.is_signed_integer, kinds)) else pa.large_string()
        columns = [column.cast(common) for column in columns]
    chunks = [chunk for column in columns for chunk in column.chunks]
    return pa.chunked_array(chunks, columns[0].type)
