"""Whatever the user passes as a table, as a list of parts."""

import glob
import os
import stat
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from dynhom.errors import InputError
from dynhom.tables.delimited import TextPart
from dynhom.tables.names import simplified, usual_positions
from dynhom.tables.parts import MemoryPart, Part, Piece, Rows

_OTHER_FORMATS = {
    b"PK\x03\x04": "a zip archive or a workbook; unpack it or save it as CSV",
    b"\xd0\xcf\x11\xe0": "an Excel workbook; save it as CSV",
    b"\xfd7zX": "compressed with xz; unpack it or use gzip",
}


def library_of(value: object) -> str:
    return type(value).__module__.partition(".")[0]


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def plain_ids(nodes: Any) -> Any:
    """Any hashable can be a node, such as the tuples of a grid; those go by their text."""
    if {tuple, frozenset} & set(map(type, nodes)):
        return list(map(str, nodes))
    return nodes


def open_parts(source: Any, what: str, wanted: Collection[str]) -> list[Part]:
    """`what` names the table in messages, and `wanted` holds the column names the user gave."""
    if is_path(source):
        source = [source]
    if isinstance(source, list | tuple) and source and all(map(is_path, source)):
        return [
            _with_keys(_open_file(path, wanted), keys)
            for pattern in source
            for path, keys in expand(os.path.expanduser(pattern))
        ]
    if hasattr(type(source), "read"):
        data = source.read()
        data = data.encode() if isinstance(data, str) else data
        return [_open_file(f"the table of {what}", wanted, data)]
    return [MemoryPart(f"the table of {what}", *_columns_of(source, what))]


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Name the file in the errors of a damaged one."""
    try:
        yield
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, OSError) as error:
        raise InputError(f"cannot read {name}: {error}") from None


def expand(pattern: str) -> list[tuple[str, dict[str, str]]]:
    """The files of a path, folder or glob, each with the keys in its folders' names."""
    if os.path.exists(pattern) and not os.path.isdir(pattern):
        return [(pattern, {})]
    matches = [pattern] if os.path.isdir(pattern) else glob.glob(pattern, recursive=True)
    files: dict[str, dict[str, str]] = {}
    for match in map(Path, matches):
        for path in match.rglob("*") if match.is_dir() else [match]:
            hidden = any(name[0] in "._" for name in path.parts[len(match.parts) :])
            if not hidden and path.is_file():
                pairs = (name.split("=", 1) for name in path.parts[:-1] if "=" in name)
                files[str(path)] = {key: unquote(value) for key, value in pairs}
    if not files:
        raise InputError(f"no such file: {pattern}" if not matches else f"no files in {pattern}")
    return sorted(files.items())


def _open_file(name: str, wanted: Collection[str], data: bytes | None = None) -> Part:
    with reading(name):
        if data is None:
            with open(name, "rb") as file:
                status = os.fstat(file.fileno())
                magic, size = file.read(4), status.st_size
                if not stat.S_ISREG(status.st_mode):  # a pipe can be read only once
                    data = magic + file.read()
        location = name
        if data is not None:
            location, magic, size = pa.py_buffer(data), data[:4], len(data)
        if magic in _OTHER_FORMATS:
            raise InputError(f"{name} is {_OTHER_FORMATS[magic]}")
        if magic == b"PAR1":
            from dynhom.tables.parquet import ParquetPart

            return ParquetPart(name, location)
        return TextPart(name, location, size, magic, wanted)


def _with_keys(part: Part, keys: dict[str, str]) -> Part:
    if part.names is None:
        return part
    keys = {key: value for key, value in keys.items() if key not in part.names}
    return PartitionPart(part, keys) if keys else part


class PartitionPart:
    """A file under folders such as day=3, whose values are further columns."""

    def __init__(self, inner: Part, keys: dict[str, str]) -> None:
        self.inner = inner
        self._values = [None if v == "__HIVE_DEFAULT_PARTITION__" else v for v in keys.values()]
        self.name, self.size, self.row_estimate = inner.name, inner.size, inner.row_estimate
        self.names: list[str] | None = [*(inner.names or []), *keys]
        self.width = inner.width + len(keys)

    def head(self, position: int) -> list[Any]:
        if position < self.inner.width:
            return self.inner.head(position)
        return [self._values[position - self.inner.width]] * len(self.inner.head(0))

    def pieces(self, positions: Sequence[int], numbered: bool = False) -> Iterator[Piece]:
        stored = [position for position in positions if position < self.inner.width] or [0]
        for size, read in self.inner.pieces(stored, numbered):
            yield size, partial(self._complete, read, positions)

    def _complete(self, read: Any, positions: Sequence[int]) -> Rows:
        rows: Rows = read()
        count, stored = len(rows.columns[0]), iter(rows.columns)
        constants = [pa.scalar(value, pa.string()) for value in self._values]
        rows.columns = [
            next(stored)
            if position < self.inner.width
            else pa.chunked_array([pa.repeat(constants[position - self.inner.width], count)])
            for position in positions
        ]
        return rows


def _columns_of(source: Any, what: str) -> tuple[list[str] | None, Sequence[Any]]:
    library = library_of(source)
    if library == "polars" and hasattr(source, "collect"):
        source = source.collect()
    if library == "pandas" or hasattr(source, "iloc"):
        return _pandas_columns(source, what)
    if hasattr(source, "__arrow_c_stream__"):
        if isinstance(source, pa.ChunkedArray) or type(source).__name__ == "Series":
            return None, [source]
        with reading(f"the table of {what}"):
            table = source if isinstance(source, pa.Table) else pa.table(source)
        return table.column_names, table.columns
    if isinstance(source, Mapping):
        if what == "labels" and all(np.ndim(value) == 0 for value in source.values()):
            return ["node", "label"], [plain_ids(list(source)), list(source.values())]
        return [str(name) for name in source], list(source.values())
    if library == "torch":
        source = source.detach().cpu().numpy()
    if isinstance(source, np.ndarray):
        if source.dtype.names:
            return list(source.dtype.names), [source[name] for name in source.dtype.names]
        if source.ndim == 2:  # PyG's edge_index has a row for each end
            by_end = len(source) == 2 and (library == "torch" or source.shape[1] > 4)
            return None, list(source if by_end else source.T)
        return None, [source]
    if isinstance(source, list | tuple | set | frozenset | range):
        return _sequence_columns(source, what)
    raise InputError(
        f"the {what} must be a path, a data frame, an Arrow table or a dict of columns, "
        f"not {type(source).__name__}"
    )


def _pandas_columns(frame: Any, what: str) -> tuple[list[str] | None, Sequence[Any]]:
    if frame.ndim == 1:
        name = str(frame.name)
        if usual_positions("node", {0: simplified(name)}):  # a column of positives
            return ["node"], [frame]
        is_label = usual_positions("label", {0: simplified(name)})
        return ["node", name if is_label else "value"], [frame.index, frame]
    columns = [column for _, column in frame.items()]
    if all(isinstance(name, int) for name in frame.columns):
        return None, columns
    if what == "labels" and len(columns) == 1 and frame.index.names == [None]:
        return [str(frame.columns[0]), ""], [*columns, frame.index]
    levels = [name for name in frame.index.names if name is not None and name not in frame]
    names = [str(name) for name in (*frame.columns, *levels)]
    return names, columns + [frame.index.get_level_values(name) for name in levels]


def _sequence_columns(source: Any, what: str) -> tuple[list[str] | None, Sequence[Any]]:
    """A list holds rows; a tuple, or a list of arrays, holds columns."""
    items = list(source)
    if not items or isinstance(items[0], str) or not hasattr(items[0], "__len__"):
        return None, [items]
    if isinstance(items[0], Mapping):
        names = list(dict.fromkeys(name for row in items for name in row))
        return list(map(str, names)), [[row.get(name) for row in items] for name in names]
    holds_arrays = hasattr(items[0], "shape") or isinstance(source, tuple)
    if holds_arrays and not isinstance(items[0], tuple) and len(items) <= 4:
        return None, items
    try:
        return None, list(zip(*items, strict=True))
    except (TypeError, ValueError):
        raise InputError(f"the rows of the {what} have unequal lengths") from None
