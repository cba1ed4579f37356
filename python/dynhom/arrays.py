"""From whatever array a caller has to the exact arrays that kernels read."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dynhom.errors import InputError


def as_array(values: Any, name: str) -> NDArray[Any]:
    """The values as an array that keeps its mask, if it has one."""
    if isinstance(values, np.ndarray):
        return np.asarray(values) if isinstance(values, np.matrix) else values
    if hasattr(values, "detach"):
        values = values.detach().cpu()
    try:
        array = np.asarray(values)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} is not a rectangular array: {error}") from None
    # NumPy would spell a NaN or a number in a list of text as text.
    return np.array(values, object) if array.dtype.kind == "U" else array


def unmasked(values: Any, name: str) -> NDArray[Any]:
    """The values as a plain array; none may be masked."""
    array = as_array(values, name)
    if hasattr(array, "mask"):
        if array.mask.any():
            raise InputError(f"{name} has masked values; leave those rows out")
        return np.asarray(array)
    return array


def in_node_order(values: Any, name: str) -> Any:
    """Refuse a frame that is keyed by node, since its rows would be taken by position."""
    names = getattr(values, "column_names", None) or getattr(values, "columns", ())
    keyed = any(str(own).lower() in ("node", "id") for own in names)
    if keyed or not getattr(getattr(values, "index", None), "is_monotonic_increasing", True):
        raise InputError(
            f"{name} is keyed by node, and here its rows must follow g.nodes: index it by node "
            "and pass frame.loc[g.nodes].to_numpy(), or give a table of features to load()"
        )
    return values


def column(values: Any, name: str) -> NDArray[Any]:
    array = unmasked(values, name)
    if array.ndim == 2 and array.shape[1] == 1:
        return array[:, 0]
    if array.ndim != 1:
        raise InputError(f"{name} must be one-dimensional, not of shape {array.shape}")
    return array


def packed(array: NDArray[Any], dtype: Any) -> NDArray[Any]:
    """The array itself if kernels can read it as `dtype`, and otherwise a copy."""
    flags = array.flags
    if array.dtype == dtype and flags.c_contiguous and flags.aligned:
        return array
    return np.array(array, dtype, order="C")


def reals(values: Any, name: str) -> NDArray[Any]:
    """The values as float32 if they are that or narrower, and otherwise as float64."""
    array = unmasked(values.toarray() if hasattr(values, "toarray") else values, name)
    narrow = array.dtype.kind == "f" and array.itemsize <= 4
    if array.dtype.kind in "biufO":
        try:
            return packed(array, np.float32 if narrow else np.float64)
        except (TypeError, ValueError, OverflowError):
            pass
    raise InputError(f"{name} must hold real numbers, not values of type {array.dtype}")


def flags(values: Any, name: str) -> NDArray[np.bool_]:
    array = unmasked(values, name)
    if array.dtype != bool and (array.dtype.kind not in "iuf" or not np.isin(array, (0, 1)).all()):
        raise InputError(f"{name} must hold True and False, one for each node, and not positions")
    return packed(array, np.bool_)
