"""The error that every input fault raises, and the check for whole-number arguments."""

from numbers import Integral


class InputError(ValueError):
    """The data or the arguments are at fault; the message names the cause and the fix."""


def whole_number(value: object, name: str, *, least: int, most: int | None = None) -> int:
    """Return `value` as an int, if it is a whole number from `least` to `most`."""
    if isinstance(value, Integral) and not isinstance(value, bool):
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
