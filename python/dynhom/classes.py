"""From users' labels to sorted classes, and a small code for each label."""

from enum import Enum
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dynhom import _core
from dynhom.arrays import as_array, packed
from dynhom.errors import InputError
from dynhom.threads import thread_count

Codes = NDArray[np.int16]
UNKNOWN = -1


class Unset(Enum):
    """The default of `unknown=`, since None there means that every value is a class."""

    AUTO = "auto"

    def __repr__(self) -> str:
        return "<not given>"


AUTO = Unset.AUTO
_MULTI_LABEL = "multi-label input is not supported: give each node one label at a time"


def encode_labels(
    values: Any, unknown: Any = AUTO, threads: int | None = None
) -> tuple[NDArray[Any], Codes]:
    """The sorted classes, and each label's position among them, or -1 if it is unknown."""
    distinct, index = factorize(as_array(values, "labels"), thread_count(threads))
    if index.dtype == np.uint8 and index.size:
        present = np.unique(_core.count_bytes(index, index.size, thread_count(threads))[0])
    else:
        present = np.arange(len(distinct) if index.size else 0)
    classes, code_of = name_classes(distinct, present, unknown)
    return classes, code_of.take(index)


def factorize(values: NDArray[Any], threads: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """Values `distinct` and an index into them, which is of bytes wherever that can be."""
    if hasattr(values, "mask"):
        missing = np.ma.getmaskarray(values)
        distinct, known = factorize(np.asarray(values)[~missing], threads)
        index = np.full(values.shape, len(distinct), np.int16)
        index[~missing] = known
        return np.array([*distinct.tolist(), None], object), index
    if values.dtype.kind not in "biufOUST":
        raise InputError(f"labels must be integers, booleans or text, not {values.dtype}")
    values = packed(values, values.dtype)
    if values.dtype.kind in "biu" and values.itemsize == 1:
        return np.arange(256, dtype=np.uint8).view(values.dtype), values.view(np.uint8)
    if values.dtype.kind in "iufUS" and values.itemsize in (2, 4, 8):
        encoded = _core.encode_bytes(values.view(f"u{values.itemsize}"), threads)
        if encoded is not None:
            return encoded[0].view(values.dtype), encoded[1].reshape(values.shape)
    return _factorize_any(values)


def _factorize_any(values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """A chunk at a time, so that a column of measurements is refused before it is all read."""
    flat = values.reshape(-1)
    index = np.empty(flat.shape, np.int16)
    seen: dict[Any, int] = {}
    for begin in range(0, len(flat), 1 << 16):
        chunk = flat[begin : begin + (1 << 16)]
        if chunk.dtype.kind == "O":
            items, inverse = chunk.tolist(), None
        else:
            found, inverse = np.unique(chunk, return_inverse=True)
            items = found.tolist()
        try:
            local = dict.fromkeys(items, 0)
        except TypeError:
            raise InputError(_MULTI_LABEL) from None
        for item in local:
            local[item] = seen.setdefault(None if _is_null(item) else item, len(seen))
        _check_count(len(seen) - 2)  # less the nulls and the value that means unknown
        places = np.fromiter(map(local.__getitem__, items), np.int16, len(items))
        index[begin : begin + len(chunk)] = places if inverse is None else places[inverse]
    return np.fromiter(seen, object, len(seen)), index.reshape(values.shape)


def name_classes(
    distinct: NDArray[Any], present: NDArray[Any], unknown: Any
) -> tuple[NDArray[Any], Codes]:
    """The classes among distinct[present], and the code of each item of `distinct`."""
    labels = [_plain(value) for value in distinct[present].tolist()]
    known = {label for label in labels if label is not None}
    if unknown is AUTO:
        if {-1, 0} <= known or {"-1", "0"} <= known:
            raise InputError(
                "the labels hold both -1 and 0: pass unknown=-1 if -1 marks a node with no label, "
                "or unknown=None if it is a class"
            )
    elif unknown is not None:
        known = {label for label in known if not same_label(label, unknown)}
    _check_count(len(known))
    classes = _sorted_classes(known)
    place = {label: code for code, label in enumerate(classes.tolist())}
    code_of = np.full(len(distinct), UNKNOWN, np.int16)
    code_of[present] = [place.get(label, UNKNOWN) for label in labels]
    return classes, code_of


def same_label(label: Any, given: Any) -> bool:
    """Whether `given`, which may be text as typed on a command line, names the label."""
    given = _plain(given)
    if isinstance(label, str) == isinstance(given, str):
        return bool(label == given)
    text, number = (label, given) if isinstance(label, str) else (given, label)
    if isinstance(number, bool):
        return text.lower() in (str(number).lower(), str(int(number)))
    return text.removeprefix("+") == str(number)


def _sorted_classes(known: set[Any]) -> NDArray[Any]:
    kinds = {type(label) for label in known}
    if float in kinds:
        example = next(label for label in known if isinstance(label, float))
        raise InputError(
            f"the label {example} is not a whole number; labels are classes, so bin measurements"
        )
    if kinds == {str}:
        return np.array(sorted(known), object).astype(str)
    if not kinds <= {int, bool}:
        names = " and ".join(sorted(kind.__name__ for kind in kinds))
        raise InputError(f"labels must be all integers, all booleans or all text, not {names}")
    if kinds == {bool}:
        return np.array(sorted(known))
    fits = all(-(2**63) <= label < 2**63 for label in known)
    return np.array(sorted(known), np.int64 if fits else object)


def _plain(value: Any) -> Any:
    if type(value) is int:
        return value
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, tuple | frozenset):
        raise InputError(_MULTI_LABEL)
    if _is_null(value):
        return None
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return str(value) if isinstance(value, str) else value


def _is_null(value: Any) -> bool:
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return True
    return isinstance(value, Real) and value != value


def _check_count(classes: int) -> None:
    if classes > _core.MAX_CLASSES:
        raise InputError(
            f"the labels have more than {_core.MAX_CLASSES:,} classes, which is the limit: check "
            "that this is the label column, and group rare classes or bin measurements"
        )
