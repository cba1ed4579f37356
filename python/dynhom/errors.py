"""The error that every input fault raises, and the checks for numeric arguments."""

from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike, NDArray


class InputError(ValueError):
    """The data or the arguments are at fault; the message names the cause and the fix."""


def whole_number(value: object, name: str, *, least: int, most: int | None = None) -> int:
    """Return `value` as an int, if it is a whole number from `least` to `most`."""
    if type(value) is int or (isinstance(value, Integral) and not isinstance(value, bool)):
        number = int(value)
        if number >= least and (most is None or number <= most):
            return number
    bounds = f"of at least {least}" if most is None else f"from {least} to {most:,}"
    raise InputError(f"{name} must be a whole number {bounds}, not {value!r}")


class CellError(InputError):
    """One value of a column is at fault. Whoever knows the table turns `row` into a line."""

    def __init__(self, message: str, row: int = 0) -> None:
        super().__init__(message)
        self.row = row


def float_array(value: ArrayLike, name: str) -> NDArray[np.float64]:
    """Return `value` as a float array, with NaN for what is masked."""
    try:
        given = np.asanyarray(value)
        if given.dtype.kind not in "biufO" or value is None:
            raise TypeError
        array: NDArray[np.float64] = np.asarray(given, float)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must be a number or an array of numbers") from None
    return np.where(given.mask, np.nan, array) if hasattr(given, "mask") else array


def real_numbers(
    value: ArrayLike, name: str, *, least: float, most: float, allow_nan: bool = False
) -> NDArray[np.float64]:
    """Return `value` as a float array, if all of it lies from `least` to `most`."""
    array = float_array(value, name)
    if array.ndim == 0 and least <= float(array) <= most:
        return array
    lowest, highest = (np.fmin, np.fmax) if allow_nan else (np.minimum, np.maximum)
    for pick in (lowest, highest):
        extreme = pick.reduce(array, axis=None, initial=least)
        if not least <= extreme <= most:
            raise InputError(f"{name} must lie from {least:g} to {most:g}, not {extreme}")
    return array


def confidence_level(value: object) -> float:
    """Return `value` as a float, if it can be the level of an interval."""
    if isinstance(value, Real) and 0 < float(value) < 1:
        return float(value)
    raise InputError(f"confidence must lie between 0 and 1, such as 0.95, not {value!r}")


def magnitude(value: float, name: str) -> float:
    """Return `value` as a float, if it is one number, not negative, whose square is finite."""
    number = real_numbers(value, name, least=0, most=1e100)
    if number.ndim:
        raise InputError(f"{name} must be one number")
    return float(number)
