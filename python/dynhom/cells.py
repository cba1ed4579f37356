"""Arrow columns from whatever users hold, and numbers from text as people write them."""

from importlib import import_module
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dynhom.arrays import packed
from dynhom.errors import CellError, InputError

Column = Any  # a pyarrow ChunkedArray; pyarrow has no type stubs

_PLAIN = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_SPACERS = "[ '_\u00a0\u202f\u2019]"
# Each style: what all values look like, the marks to drop, and the decimal mark.
_STYLES = (
    (r"^[+-]?(\d+|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?$", ",", "."),
    (r"^[+-]?(\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?([eE][+-]?\d+)?$", r"\.", ","),
    (rf"^[+-]?(\d+|[1-9]\d{{0,2}}({_SPACERS}\d{{3}})+)([.,]\d*)?$", _SPACERS, ","),
)


class _Compute:
    """pyarrow.compute, which takes 70 ms to import and which plain tables never need."""

    def __getattr__(self, name: str) -> Any:
        return getattr(import_module("pyarrow.compute"), name)


pc = _Compute()


def is_text(kind: Any) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def first_true(flags: Column) -> int:
    return int(pc.index(flags, True).as_py())


def to_numpy(column: Column) -> NDArray[Any]:
    """A column without nulls. Numbers go by their buffers, since Arrow's way imports pandas."""
    kind = column.type
    if pa.types.is_timestamp(kind):
        dtype = f"datetime64[{kind.unit}]"
    elif pa.types.is_floating(kind):
        dtype = f"float{kind.bit_width}"
    elif pa.types.is_integer(kind):
        dtype = f"{'i' if pa.types.is_signed_integer(kind) else 'u'}{kind.byte_width}"
    else:
        return np.asarray(column)
    runs: list[list[Any]] = []  # buffer, first item and count; slices of one array join up again
    for chunk in filter(len, getattr(column, "chunks", [column])):
        buffer = chunk.buffers()[1]
        if runs and runs[-1][0].address == buffer.address and sum(runs[-1][1:]) == chunk.offset:
            runs[-1] = [buffer, runs[-1][1], runs[-1][2] + len(chunk)]
        else:
            runs.append([buffer, chunk.offset, len(chunk)])
    parts = [np.frombuffer(data, dtype, n, first * kind.byte_width) for data, first, n in runs]
    return parts[0] if len(parts) == 1 else np.concatenate([np.empty(0, dtype), *parts])


def from_numpy(values: NDArray[Any]) -> Column:
    """An Arrow array over numbers, again without importing pandas."""
    buffers = [None, pa.py_buffer(packed(values, values.dtype))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def text_array(offsets: NDArray[np.int64], text: NDArray[np.uint8]) -> Column:
    buffers = pa.py_buffer(offsets), pa.py_buffer(text)
    return pa.LargeStringArray.from_buffers(len(offsets) - 1, *buffers)


def text_buffers(chunk: Any) -> tuple[NDArray[Any], NDArray[np.uint8]]:
    _, offsets, data = chunk.buffers()
    dtype = np.dtype(np.int32 if chunk.type == pa.string() else np.int64)
    positions = np.frombuffer(offsets, dtype, len(chunk) + 1, chunk.offset * dtype.itemsize)
    return packed(positions, dtype), np.frombuffer(data or b"", np.uint8)


def decoded(column: Column) -> Column:
    """Without a dictionary, and with text in a layout that every Arrow function takes."""
    if pa.types.is_dictionary(column.type):
        chunks = [decoded(chunk.dictionary).take(chunk.indices) for chunk in column.chunks]
        return pa.chunked_array(chunks, None if chunks else pa.null())
    return column.cast(pa.large_string()) if column.type == pa.string_view() else column


def as_column(values: Any, name: str) -> Column:
    """A ChunkedArray, without a copy where the layout allows."""
    if isinstance(values, pa.ChunkedArray):
        return values
    if isinstance(values, pa.Array):
        return pa.chunked_array([values])
    library = type(values).__module__.partition(".")[0]
    if library == "torch":
        values = values.detach().cpu().numpy()
    elif library == "pandas" and isinstance(values.dtype, np.dtype) and values.dtype.kind in "iu":
        values = values.to_numpy()
    elif library == "pandas" and str(values.dtype).startswith("period"):
        values = values.array.to_timestamp().to_numpy()
    elif library != "pandas" and hasattr(values, "__arrow_c_stream__"):
        return pa.chunked_array(values)
    if isinstance(values, np.ndarray):
        if values.shape[1:] == (1,):
            values = values[:, 0]
        if values.ndim != 1:
            raise InputError(
                f"{name} must be one column, not of shape {values.shape} (as labels, that would be "
                "multi-label input, which is not supported)"
            )
        if values.dtype.kind == "T":
            values = values.astype(object)
        elif not values.dtype.isnative:
            values = values.astype(values.dtype.newbyteorder("="))
        if values.dtype.kind in "iu" and type(values) is np.ndarray:
            return pa.chunked_array([from_numpy(values)])
        if values.dtype.kind == "M" and np.datetime_data(values.dtype)[0] in "YMWhm":
            values = values.astype("datetime64[s]")
    if isinstance(values, str | bytes) or not hasattr(values, "__len__"):
        raise InputError(f"{name} must be a column of values, not {type(values).__name__}")
    first: Any = (
        next(iter(values), None) if _holds_objects(values) and library != "pandas" else None
    )
    # Arrow would cut pandas' timestamps to microseconds.
    kind = pa.timestamp("ns", first.tzinfo and "UTC") if hasattr(first, "nanosecond") else None
    try:
        column = pa.array(values, kind, from_pandas=library == "pandas" or _holds_objects(values))
    except (pa.ArrowException, OverflowError, TypeError):
        # Text beside numbers, or integers beyond 64 bits: text holds them all exactly.
        column = pa.array(list(map(_spelled, values)), pa.string())
    return as_column(column, name)


def _holds_objects(values: Any) -> bool:
    return not isinstance(values, np.ndarray) or values.dtype.kind == "O"


def _spelled(value: Any) -> str | None:
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, float | np.floating):
        return None if np.isnan(value) else str(value).removesuffix(".0")
    return str(value)


def all_match(text: Column, pattern: str) -> bool:
    return bool(pc.all(pc.match_substring_regex(text, pattern), min_count=0).as_py())


def try_cast(column: Column, kind: Any) -> Column | None:
    """The column as `kind`, or None. A failing cast is slow, so a few values go first."""
    try:
        column[:16].cast(kind)
        return column.cast(kind)
    except pa.ArrowInvalid:
        return None


def parse_numbers(text: Column, name: str) -> Column | None:
    """int64 if all values are whole and else float64, or None if they are not all numbers."""
    numbers = try_cast(text, pa.int64())
    if numbers is not None:
        return numbers
    numbers = try_cast(text, pa.float64())
    if numbers is not None:
        if not (pc.max(pc.abs(numbers)).as_py() or 0) >= 2**53:
            return numbers
        whole = try_cast(pc.replace_substring_regex(text, r"^\+|\.0*$", ""), pa.int64())
        return numbers if whole is None else whole
    if not all_match(text[:16], r"^[^a-df-zA-DF-Z:/]*$"):
        return None
    text = pc.replace_substring(text, "\u2212", "-")
    if all_match(text, _PLAIN):
        return parse_numbers(text, name) if try_cast(text, pa.float64()) is not None else None
    fitting = [style for style in _STYLES if all_match(text, style[0])]
    if not fitting:
        return None
    if fitting[:2] == list(_STYLES[:2]):
        row = first_true(pc.match_substring(text, ","))
        raise CellError(
            f"the comma in the {name} {text[row].as_py()!r} could mark thousands or decimals; "
            "save the numbers with a decimal point and no thousands separator",
            row,
        )
    _, marks, decimal = fitting[0]
    plain = pc.replace_substring(pc.replace_substring_regex(text, marks, ""), decimal, ".")
    return parse_numbers(plain, name)


def require_numbers(column: Column, name: str) -> Column:
    """The column as float64, whatever it was stored as."""
    column = decoded(column)
    if is_text(column.type):
        text = pc.utf8_trim_whitespace(column)
        column = parse_numbers(text, name)
        if column is None:
            row = first_non_number(text)
            raise CellError(f"the {name} {text[row].as_py()!r} is not a number", row)
    try:
        return column.cast(pa.float64(), safe=False)
    except pa.ArrowException:
        raise InputError(f"a {name} must be a number, not {column.type}") from None


def first_non_number(text: Column) -> int:
    return max(first_true(pc.invert(pc.match_substring_regex(text, _PLAIN))), 0)
