"""The chosen columns of any source, batch by batch, with faults reported by line."""

import glob
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial, reduce
from itertools import chain, islice
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from dynhom.cells import Column, decoded, is_text, pc, require_numbers, text_buffers, to_numpy
from dynhom.errors import CellError, InputError
from dynhom.progress import progress
from dynhom.tables.delimited import TextPart
from dynhom.tables.parts import MemoryPart, Part, Rows
from dynhom.tables.roles import EDGES, LABELS, POSITIVES, Schema, find_columns
from dynhom.tables.sources import open_parts, reading
from dynhom.threads import in_order, thread_count
from dynhom.time.text import parse_if_plain

# Arrow columns by role. Ids, times and weights have no gaps, but may still be text.
Batch = dict[str, Column]
_NEEDED = {"src": "id", "dst": "id", "node": "id", "time": "time", "weight": "weight"}
_NO_NUMBER = r"(?i)^\s*(|#?n/?a|nan|nat|null|none|\\n|<na>)\s*$"
_DROP_ADVICE = "; correct it, or drop and count such rows with bad_rows='drop'"
T = TypeVar("T")


def open_edges(
    source: Any,
    *,
    src: Any = None,
    dst: Any = None,
    time: Any = None,
    weights: Any = None,
    time_format: str | None = None,
    bad_rows: str = "error",
) -> "Reader":
    """Roles: src, dst, and maybe time and weight. `weights="count"` names no column."""
    counted = isinstance(weights, str) and weights == "count"
    given = {"src": src, "dst": dst, "time": time, "weight": None if counted else weights}
    reader = Reader(source, EDGES, given, time_format, bad_rows)
    names = reader.parts[0].names or []
    if counted and "count" in names:
        raise InputError(
            f"weights='count' counts repeated rows, but {reader.parts[0].name} also has a column "
            f"of that name: give weights={names.index('count')} to use it, or else rename it"
        )
    return reader


def open_labels(
    source: Any,
    *,
    node: Any = None,
    label_time: Any = None,
    label: Any = None,
    positives: bool = False,
    time_format: str | None = None,
    bad_rows: str = "error",
) -> "Reader":
    """Roles: node, label and maybe time. A list of `positives` needs no label."""
    listed = positives and isinstance(source, list | tuple) and source
    if listed and isinstance(source[0], str) and not glob.glob(source[0]):
        source = {"node": source}  # ids, not paths
    given = {"node": node, "time": label_time, "label": label}
    return Reader(source, POSITIVES if positives else LABELS, given, time_format, bad_rows)


class Reader:
    """It can be read any number of times, and pickled."""

    def __init__(
        self,
        source: Any,
        schema: Schema,
        given: Mapping[str, Any],
        time_format: str | None,
        bad_rows: str,
        hints: Sequence[Any] = (),
    ) -> None:
        """`given` holds the user's choice of column by role; `hints`, names to use if present."""
        if bad_rows not in ("error", "drop"):
            raise InputError(f"bad_rows must be 'error' or 'drop', not {bad_rows!r}")
        self.what, self.time_format, self.bad_rows = schema.what, time_format, bad_rows
        self.given = given
        wanted = [choice for choice in (*given.values(), *hints) if isinstance(choice, str)]
        parts = open_parts(source, self.what, [name for name in wanted if not name.isdigit()])
        self.parts = [part for part in parts if part.size] or parts[:1]
        for role, hint in zip(given, hints, strict=False):
            if hint in (self.parts[0].names or []):
                given = {**given, role: hint}
        self.columns = [find_columns(part, schema, given) for part in self.parts]
        for part, columns in zip(self.parts, self.columns, strict=True):
            for role in self.roles ^ set(columns):
                raise InputError(f"only one of {self.parts[0].name} and {part.name} has a {role}")
        self.dropped: Counter[str] = Counter()  # during the latest pass

    @property
    def roles(self) -> set[str]:
        return set(self.columns[0])

    @property
    def row_estimate(self) -> int:
        return sum(part.row_estimate for part in self.parts)

    @property
    def in_memory(self) -> bool:
        return isinstance(self.parts[0], MemoryPart)

    @property
    def from_text(self) -> bool:
        return isinstance(getattr(self.parts[0], "inner", self.parts[0]), TextPart)

    def batches(
        self, threads: int | None = None, share: tuple[int, int] = (0, 1)
    ) -> Iterator[Batch]:
        """Yield rows in order. With `share=(i, n)`, only every n-th batch from the i-th."""
        titles = sum(part.layout.titles for part in self.parts if isinstance(part, TextPart))
        self.dropped = Counter(
            {f"{self.what}: title line": titles} if titles and not share[0] else {}
        )
        tasks = islice(self._tasks(), share[0], None, share[1])
        total = sum(part.size for part in self.parts) / share[1]
        with progress(f"reading {self.what}", total) as advance:
            workers = 1 if self.in_memory else thread_count(threads)
            for size, batch, dropped in _results(tasks, workers):
                if dropped and self.bad_rows == "error":
                    self._raise_first_fault(dropped)
                self.dropped.update({f"{self.what}: {why}": n for why, n in dropped.items()})
                advance(size)
                if len(next(iter(batch.values()))):
                    yield batch

    def _tasks(self) -> Iterator[Callable[[], tuple[int, Batch, Counter[str]]]]:
        for part, columns in zip(self.parts, self.columns, strict=True):
            with reading(part.name):
                for size, read in part.pieces(list(columns.values())):
                    yield partial(self._read, part, list(columns), size, read)

    def _read(
        self, part: Part, names: list[str], size: int, read: Callable[[], Rows]
    ) -> tuple[int, Batch, Counter[str]]:
        with reading(part.name):
            rows = read()
        batch, gaps = self._convert(names, rows)
        dropped = Counter(kind for _, kind, _ in rows.rejected)
        if rows.comments:
            dropped["commented out"] = rows.comments
        if gaps:
            missing = np.zeros(len(rows.columns[0]), bool)
            for role, gap in gaps.items():
                dropped[f"no {_NEEDED[role]}"] += int(np.count_nonzero(gap & ~missing))
                missing |= gap
            kept = Rows([decoded(column).filter(pa.array(~missing)) for column in rows.columns])
            batch, _ = self._convert(names, kept)
        return size, batch, +dropped

    def _convert(self, names: list[str], rows: Rows) -> tuple[Batch, dict[str, Any]]:
        """The columns in their working types, and for each one with gaps, where they are."""
        batch, gaps = {}, {}
        for role, column in zip(names, rows.columns, strict=True):
            numeric = role in ("time", "weight")
            if numeric or column.type == pa.string_view():
                column = decoded(column)
            if numeric and is_text(column.type) and not (role == "time" and self.time_format):
                column = parse_if_plain(column)
            batch[role] = column
            gap = _gaps(column, numeric) if role in _NEEDED else None
            if gap is not None:
                gaps[role] = gap
        return batch, gaps

    def _numbered(self) -> Iterator[tuple[Part, Any, Rows, dict[str, Any]]]:
        """Read again, slowly, to learn the line or row number of each row."""
        for part, columns in zip(self.parts, self.columns, strict=True):
            done = 0
            for _, read in part.pieces(list(columns.values()), numbered=True):
                rows = read()
                numbers = np.arange(done, done + len(rows.columns[0]))
                done += len(numbers)
                numbers = numbers if rows.lines is None else rows.lines
                yield part, numbers, rows, self._convert(list(columns), rows)[1]

    def _raise_first_fault(self, dropped: Counter[str]) -> None:
        if set(dropped) == {"commented out"}:
            return
        for part, numbers, rows, gaps in self._numbered():
            faults = [(line, fault) for line, _, fault in rows.rejected[:1]]
            for role, gap in gaps.items():
                faults.append((numbers[gap.argmax()], f"the row has no {_NEEDED[role]} in {role}"))
            if faults:
                number, fault = min(faults)
                fault = fault.replace("time in time", "time").replace("weight in weight", "weight")
                raise InputError(f"{_place(part, rows, number)}: {fault}{_DROP_ADVICE}")
        raise InputError(f"the {self.what} have a faulty row ({', '.join(dropped)}){_DROP_ADVICE}")

    @contextmanager
    def naming_lines(self, first_row: int = 0) -> Iterator[None]:
        """Put the file and line in a CellError whose row counts from `first_row`."""
        try:
            yield
        except CellError as error:
            row = first_row + error.row
            for part, numbers, rows, gaps in self._numbered():
                kept = numbers[~reduce(np.logical_or, gaps.values())] if gaps else numbers
                if row < len(kept):
                    raise InputError(f"{_place(part, rows, kept[row])}: {error}") from None
                row -= len(kept)
            raise

    def preview(self) -> str:
        """The first rows as they were understood."""
        part, columns = self.parts[0], self.columns[0]
        named = sorted(columns, key=columns.__getitem__)
        rows = zip(*(part.head(columns[role])[:3] for role in named), strict=False)
        lines = ("  ".join(f"{r}={v!r}" for r, v in zip(named, row, strict=True)) for row in rows)
        return f"The first rows of {part.name} were read as:\n  " + "\n  ".join(lines)


def _place(part: Part, rows: Rows, number: int) -> str:
    return f"{part.name}, " + (f"row {number} (from 0)" if rows.lines is None else f"line {number}")


def _gaps(column: Column, numeric: bool) -> Any:
    """Which values are missing, or None if none is."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        dictionaries = (pa.chunked_array([chunk.dictionary]) for chunk in column.chunks)
        if not column.null_count and all(_gaps(decoded(d), False) is None for d in dictionaries):
            return None
        return _gaps(decoded(column), numeric)
    if is_text(kind) and numeric:
        flags = pc.match_substring_regex(column, _NO_NUMBER)
    elif is_text(kind):
        offsets = (text_buffers(chunk)[0] for chunk in filter(len, column.chunks))
        if not column.null_count and not any((at[1:] == at[:-1]).any() for at in offsets):
            return None
        flags = pc.equal(column, "")
    elif pa.types.is_floating(kind) or column.null_count:
        flags = column.is_null(nan_is_null=True)
    else:
        return None
    if not column.null_count and not pc.any(flags).as_py():
        return None
    return np.asarray(flags.fill_null(True))


def weights_of(column: Column) -> Any:
    return to_numpy(require_numbers(column, "weight"))


def _results(tasks: Iterator[Callable[[], T]], threads: int) -> Iterator[T]:
    """A small file is one task, and not worth starting a thread for."""
    first = list(islice(tasks, 2 if threads > 1 else 0))
    alone = len(first) < 2
    tasks = chain(iter(first), tasks)
    return (task() for task in tasks) if alone else in_order(threads, tasks)
