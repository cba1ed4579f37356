"""What every kind of source offers the reader, and the kind that is already in memory."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol

import pyarrow as pa

from dynhom.cells import Column, as_column
from dynhom.errors import InputError

PIECE_ROWS = 1 << 20
HEAD_ROWS = 5


@dataclass
class Rows:
    """Some columns of consecutive rows."""

    columns: list[Column]
    lines: Any = None  # in a text file, where each row begins; only on request
    rejected: list[tuple[int, str, str]] = field(default_factory=list)  # line, kind, the fault
    comments: int = 0  # comment lines that look like rows


# Its share of the part's size, and the work that reads it, which any thread may run.
Piece = tuple[int, Callable[[], Rows]]


class Part(Protocol):
    """One file, or one table in memory."""

    name: str
    names: list[str] | None  # None if there is no header
    width: int
    size: int  # bytes or rows, for the progress bar
    row_estimate: int

    def head(self, position: int) -> list[Any]:
        """The first few values of a column."""

    def pieces(self, positions: Sequence[int], numbered: bool = False) -> Iterator[Piece]: ...


class MemoryPart:
    """Columns are converted when first asked for, so unused ones may hold anything."""

    def __init__(self, name: str, names: list[str] | None, columns: Sequence[Any]) -> None:
        self.name, self.names, self.width = name, names, len(columns)
        self._columns = list(columns)
        lengths = [len(column) if hasattr(column, "__len__") else None for column in columns]
        if None in lengths or any(isinstance(column, str) for column in columns):
            raise InputError(f"every column of {name} must be a list or an array of values")
        if len(set(lengths)) > 1:
            sizes = ", ".join(
                f"{n}: {size}" for n, size in zip(names or range(99), lengths, strict=False)
            )
            raise InputError(f"the columns of {name} have unequal lengths ({sizes})")
        self.size = self.row_estimate = len(columns[0]) if len(columns) else 0

    def _column(self, position: int) -> Column:
        title = f"column {self.names[position] if self.names else position!r} of {self.name}"
        self._columns[position] = as_column(self._columns[position], title)
        return self._columns[position]

    def head(self, position: int) -> list[Any]:
        return first_values(self._column(position))

    def pieces(self, positions: Sequence[int], numbered: bool = False) -> Iterator[Piece]:
        columns = [self._column(position) for position in positions]
        for begin in range(0, self.size, PIECE_ROWS):
            slices = [column.slice(begin, PIECE_ROWS) for column in columns]
            yield len(slices[0]), partial(Rows, slices)


def first_values(column: Column) -> list[Any]:
    column = column[:HEAD_ROWS]
    return list((column.cast(pa.string()) if is_date(column.type) else column).to_pylist())


def is_date(kind: Any) -> bool:
    return bool(pa.types.is_timestamp(kind) or pa.types.is_date(kind))
