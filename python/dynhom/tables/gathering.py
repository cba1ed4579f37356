"""A whole table in memory, with its ids replaced by codes as the batches arrive."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dynhom.cells import Column, decoded
from dynhom.errors import InputError
from dynhom.tables.ids import Codes, IdIndex
from dynhom.tables.reader import Reader, weights_of
from dynhom.time.columns import Times, read_times

_ID_ROLES = ("src", "dst", "node")


class EdgeColumns(NamedTuple):
    src: Codes
    dst: Codes
    times: Times | None
    weights: NDArray[np.float64] | None


def gather_edges(reader: Reader, index: IdIndex, threads: int) -> EdgeColumns:
    ends, columns = gather(reader, index, threads)
    with reader.naming_lines():
        times = read_times(columns["time"], reader.time_format) if "time" in columns else None
        weights = weights_of(columns["weight"]) if "weight" in columns else None
    return EdgeColumns(ends["src"], ends["dst"], times, weights)


def gather(
    reader: Reader, index: IdIndex, threads: int
) -> tuple[dict[str, Codes], dict[str, Column]]:
    """Return the id columns as codes of `index`, and the other columns as they are."""
    room = reader.row_estimate * 5 // 4  # pages that stay untouched cost nothing
    codes = {role: np.empty(room, np.int32) for role in _ID_ROLES if role in reader.roles}
    others: dict[Any, list[Column]] = {role: [] for role in reader.roles if role not in codes}
    # While other threads parse a file, half of the cores are theirs.
    encoders = threads if reader.in_memory else max(1, threads // 2)
    done = 0
    for batch in reader.batches(threads):
        end = done + len(next(iter(batch.values())))
        if end > room:
            room = 2 * end
            codes = {role: _with_room(column[:done], room) for role, column in codes.items()}
        with reader.naming_lines(done):
            for role, column in codes.items():
                index.encode(batch[role], encoders, column[done:end])
        for role, pieces in others.items():
            pieces.append(batch[role])
        done = end
    if not done:
        raise InputError(f"there are no usable rows in {reader.parts[0].name}")
    return (
        {role: column[:done] for role, column in codes.items()},
        {role: joined(pieces) for role, pieces in others.items()},
    )


def _with_room(codes: Codes, room: int) -> Codes:
    larger = np.empty(room, np.int32)
    larger[: len(codes)] = codes
    return larger


def joined(columns: list[Column]) -> Column:
    """One column from those of several batches. If their types differ, text holds them all."""
    if len({column.type for column in columns}) > 1:
        columns = [decoded(column) for column in columns]
    kinds = {column.type for column in columns}
    if len(kinds) > 1:
        common = pa.int64() if all(map(pa.types.is_integer, kinds)) else pa.large_string()
        columns = [column.cast(common) for column in columns]
    chunks = [chunk for column in columns for chunk in column.chunks]
    return pa.chunked_array(chunks, columns[0].type)
