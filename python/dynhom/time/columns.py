"""Any column of times as a NumPy array of numbers, datetimes or timedeltas."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dynhom.arrays import packed
from dynhom.errors import CellError, InputError

TICK_UNITS = ("s", "ms", "us", "ns")


class Times(NamedTuple):
    values: NDArray[Any]
    zoned: bool = False  # datetimes that are instants (in UTC), not readings of a wall clock


def read_times(column: Any, time_format: str | None = None) -> Times:
    """Numbers come out as C-contiguous int32, int64 or float64, in place if they already are."""
    if isinstance(column, Times):
        return column
    if type(column).__module__.startswith("pyarrow") or hasattr(column, "__arrow_c_stream__"):
        return _from_arrow(column, time_format)
    if hasattr(column, "recordmask") and column.mask.any():  # numpy.ma is slow to import
        raise CellError("a time is missing", int(np.argmax(column.mask)))
    values = np.asarray(column)
    if values.ndim != 1:
        raise InputError(f"times must be one-dimensional, not of shape {values.shape}")
    if values.dtype.kind in "OUST" or (time_format and values.dtype.kind in "iu"):
        return _from_arrow(values, time_format)
    return Times(_from_numpy(values))


def _from_numpy(values: NDArray[Any]) -> NDArray[Any]:
    kind, size = values.dtype.kind, values.dtype.itemsize
    if kind in "mM":
        if np.isnat(values).any():
            raise CellError("a time is missing (NaT)", int(np.argmax(np.isnat(values))))
        return values.astype(values.dtype.newbyteorder("="), copy=False)
    if kind not in "iuf":
        raise InputError(f"times must be numbers, datetimes or text, not {values.dtype}")
    if kind == "u" and size == 8 and values.size and values.max() >= 2**63:
        raise CellError(f"the time {values.max()} does not fit 64 bits", int(values.argmax()))
    narrow = size < 4 or (kind, size) == ("i", 4)
    dtype = np.float64 if kind == "f" else np.int32 if narrow else np.int64
    return packed(values, dtype)


def _from_arrow(column: Any, time_format: str | None) -> Times:
    import pyarrow as pa

    from dynhom.cells import as_column, decoded, first_true, is_text, to_numpy
    from dynhom.time.text import parse_times

    column = decoded(as_column(column, "times"))
    if column.null_count:
        raise CellError("a time is missing", first_true(column.is_null()))
    if not len(column):
        return Times(np.empty(0, np.int64))
    if pa.types.is_decimal(column.type) or (time_format and pa.types.is_integer(column.type)):
        column = column.cast(pa.string())
    if is_text(column.type):
        column = parse_times(column, time_format)
    zoned = pa.types.is_timestamp(column.type) and column.type.tz is not None
    return Times(_from_numpy(to_numpy(column)), zoned)
