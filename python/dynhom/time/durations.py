"""Lengths of time as users give them: numbers, text such as "6h", and timedeltas."""

import datetime
import math
import re
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Real

import numpy as np

from dynhom.errors import InputError

Exact = int | Fraction
HOUR = 3600
DAY = 24 * HOUR
MEAN_MONTH = 2_629_746
CALENDAR_SECONDS = (-62_135_596_800, 253_402_300_800)  # the years 1 to 9999
SECONDS = {
    "ns": Fraction(1, 10**9),
    "us": Fraction(1, 10**6),
    "ms": Fraction(1, 10**3),
    "s": Fraction(1),
    "min": Fraction(60),
    "h": Fraction(HOUR),
    "d": Fraction(DAY),
    "w": Fraction(7 * DAY),
}
_MONTHS = {"mo": 1, "q": 3, "y": 12}
_SPELLINGS = {
    "nanosecond": "ns", "microsecond": "us", "µs": "us", "millisecond": "ms",
    "sec": "s", "second": "s", "minute": "min", "hr": "h", "hour": "h", "day": "d",
    "wk": "w", "week": "w", "month": "mo", "quarter": "q", "yr": "y", "year": "y",
}  # fmt: skip
_NUMBER = r"[+-]?(?:\d{1,40}\.?\d{0,40}|\.\d{1,40})(?:[eE][+-]?\d{1,2})?"


@dataclass(frozen=True)
class Duration:
    """Whole calendar months, or a number of seconds."""

    months: int = 0
    seconds: Fraction = Fraction(0)
    in_weeks: bool = False

    @property
    def mean_seconds(self) -> Fraction:
        return self.months * MEAN_MONTH + self.seconds


def unit_name(text: str) -> str:
    word = text.strip().lower()
    if word in SECONDS:
        return word
    singular = word.removesuffix("s")
    return _SPELLINGS.get(word) or _SPELLINGS.get(singular) or singular


def exact_number(value: object) -> Exact | None:
    """The number that the user meant (0.1 is a tenth), or None if `value` is not a number."""
    if type(value) is int:
        return value
    if isinstance(value, str):
        return Fraction(value.strip()) if re.fullmatch(_NUMBER, value.strip()) else None
    if isinstance(value, bool | np.timedelta64) or not isinstance(value, Real | Decimal):
        return None
    if isinstance(value, Integral):
        return int(value)
    if not math.isfinite(value):
        return None
    number = float(str(value)) if isinstance(value, np.floating) else float(value)
    simple = Fraction(number).limit_denominator(1000)
    return simple if float(simple) == number else Fraction(repr(number))


def read_length(value: object, name: str) -> Exact | Duration:
    """A number of ticks or a duration; it may be zero or negative."""
    number = exact_number(value)
    if number is not None:
        return number
    if isinstance(value, datetime.timedelta):
        return Duration(seconds=(value // datetime.timedelta(microseconds=1)) * SECONDS["us"])
    if isinstance(value, np.timedelta64) and not np.isnat(value):
        code, multiple = np.datetime_data(value.dtype)
        word = {"M": "mo", "m": "min", "generic": ""}.get(code, code)
        return read_length(f"{int(value.astype(np.int64)) * multiple}{word}", name)
    match = re.fullmatch(rf"\s*({_NUMBER})?\s*([^\W\d]+)\s*", str(value))
    if match and isinstance(value, str):
        count, unit = Fraction(match[1] or 1), unit_name(match[2])
        if unit in SECONDS:
            return Duration(seconds=count * SECONDS[unit], in_weeks=unit == "w")
        if unit in _MONTHS and (count * _MONTHS[unit]).denominator == 1:
            return Duration(months=int(count * _MONTHS[unit]))
        if unit == "m":
            raise InputError(f"{name}={value!r} could be minutes or months: write 'min' or 'mo'")
    raise InputError(
        f"{name} must be a number or a duration such as '30s', '15min', '6h', '7d', '1w', '1mo' "
        f"or '1y', not {value!r}"
    )


def unit_if_since_1970(first: float, last: float) -> str | None:
    """The unit in which the numbers would be dates from 1990 to 2065."""
    for unit in ("s", "ms", "us", "ns"):
        if first * SECONDS[unit] > 6.3e8 and last * SECONDS[unit] < 3e9:
            return unit
    return None


def require_dates(unit: str, first: float, last: float, origin: Exact = 0) -> None:
    """Numbers read in too large a unit would silently make a thousand times the steps."""
    for moment in (first, last, origin):
        if not CALENDAR_SECONDS[0] <= moment * SECONDS[unit] < CALENDAR_SECONDS[1]:
            likely = unit_if_since_1970(first, last)
            raise InputError(
                f"with time_unit={unit!r} the time {moment} is not in the years 1 to 9999"
                + (f"; try time_unit={likely!r}" if likely else "")
            )
