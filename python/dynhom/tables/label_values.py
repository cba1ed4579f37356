"""From a column of labels, perhaps read as text, to sorted classes and codes."""

import re
import unicodedata
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dynhom import _core
from dynhom.cells import Column, decoded, is_text, to_numpy
from dynhom.classes import AUTO, name_classes
from dynhom.errors import InputError
from dynhom.tables.ids import IdIndex

_WHOLE = re.compile(r"([+-]?(?:0|[1-9][0-9]{0,17}))(?:[.,]0+)?")
_FRACTIONAL = re.compile(r"[+-]?(?:[0-9]*\.[0-9]+(?:[eE][+-]?[0-9]+)?|[0-9][eE][+-][0-9]+)")
_BOOLEANS = {"true": True, "false": False}
_NEVER_A_CLASS = {"", "nan", "<na>", "\\n", "#n/a", "#div/0!", "#value!", "#ref!", "#name?"}
_MAYBE_A_CLASS = {"na", "n/a", "null"}  # NA is also North America
_NOT_A_NUMBER = _NEVER_A_CLASS | _MAYBE_A_CLASS | {"none"}


def encode_column(
    column: Column, *, from_text: bool, unknown: Any = AUTO, default_label: Any = None
) -> tuple[NDArray[Any], NDArray[np.int16], int]:
    """The classes, each row's code, and the code of `default_label` or -1.

    Labels `from_text` files are numbers or booleans if all of them read as such. `unknown` and
    `default_label` may be text as typed.
    """
    if pa.types.is_nested(column.type):
        raise InputError("each node has a list of labels, and multi-label input is not supported")
    values, positions = _distinct(decoded(column))
    if any(isinstance(value, str) for value in values):
        blank = {""} if unknown is AUTO or unknown is None else {"", str(unknown)}
        values = [None if value in blank else value for value in values]
        if from_text:
            values = _typed(values, unknown)
    known = [value for value in values if value is not None]
    like = known[0] if known else default_label
    if unknown is not AUTO and unknown is not None:
        unknown = _in_kind(unknown, like)
    if default_label is not None:
        default = _in_kind(default_label, like)
        if default is None:
            raise InputError(f"default_label={default_label!r} is not a label like {like!r}")
        values.append(default)

    classes, codes = name_classes(np.array(values, object), np.arange(len(values)), unknown)
    return classes, codes.take(positions), -1 if default_label is None else int(codes[-1])


def _distinct(column: Column) -> tuple[list[Any], NDArray[Any]]:
    """The values that occur, and each row's position among them."""
    kind = column.type
    if not column.null_count and (is_text(kind) or pa.types.is_integer(kind)):
        index = IdIndex()
        positions = index.encode(column, threads=1)
        _check_count(len(index))
        return index.texts() if is_text(kind) else index.ids().tolist(), positions
    if pa.types.is_null(kind):
        column = column.cast(pa.int8())
    elif pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        column = column.cast(pa.float64())
    elif pa.types.is_temporal(kind) or pa.types.is_binary(kind):
        column = column.cast(pa.string())
    chunks = column.dictionary_encode("encode").chunks
    _check_count(len(chunks[-1].dictionary))
    positions = to_numpy(pa.chunked_array([chunk.indices for chunk in chunks]))
    return chunks[-1].dictionary.to_pylist(), positions


def _check_count(values: int) -> None:
    """Several spellings may be one class, so this only stops what is far too many."""
    if values > 2 * _core.MAX_CLASSES:
        raise InputError(
            f"the labels take {values:,} values, and the limit is {_core.MAX_CLASSES:,} classes; "
            "check that label names the right column, or group the values into fewer classes"
        )


def _typed(texts: list[str | None], unknown: Any) -> list[Any]:
    words = [None if text is None or text.lower() in _NOT_A_NUMBER else text for text in texts]
    present = [word for word in words if word is not None]
    for read in (_whole, _number, _boolean):
        if present and all(read(word) is not None for word in present):
            if "none" in texts:  # "1, 2, none" names a class, where Python's None would not
                break
            return [None if word is None else read(word) for word in words]
    for text in texts:
        if unknown is AUTO and text is not None and text.lower() in _MAYBE_A_CLASS:
            raise InputError(
                f"the label {text!r} could be a class or a missing value: give "
                f"unknown={text!r} if it is missing, or unknown=None if it is a class"
            )
    names = [None if text is None or text.lower() in _NEVER_A_CLASS else text for text in texts]
    _refuse_twins([name for name in names if name is not None and len(name) > 1])
    return names


def _refuse_twins(names: list[str]) -> None:
    """A class that was typed in two ways would silently be two."""
    spelled: dict[str, str] = {}
    for name in names:
        other = spelled.setdefault(unicodedata.normalize("NFKC", name).casefold(), name)
        if other != name:
            raise InputError(
                f"the labels {other!a} and {name!a} look like one class written in two ways; "
                "write them alike, or name them apart"
            )


def _whole(text: str) -> int | None:
    match = _WHOLE.fullmatch(text.replace("\u2212", "-"))
    return int(match[1]) if match else None


def _number(text: str) -> float | None:
    return float(text) if _FRACTIONAL.fullmatch(text) else _whole(text)


def _boolean(text: str) -> bool | None:
    return _BOOLEANS.get(text.lower())


def _in_kind(value: Any, like: Any) -> Any:
    """`value` as the same kind of label as `like`, or None if it cannot be one."""
    if isinstance(like, str):
        return str(value)
    if isinstance(value, str):
        value = _boolean(value) if _number(value) is None else _number(value)
    return bool(value) if isinstance(like, bool) and value in (0, 1) else value


def opposite(default_label: Any) -> tuple[Any, Any]:
    """The label of the nodes in a list of positives, and the default in the same kind."""
    default = _in_kind(default_label, 0)
    if isinstance(default, bool | np.bool_):
        return not default, default
    if default in (0, -1, 1):
        return int(default != 1), default
    return f"not {default_label}", str(default_label)
