"""From the arguments `window`, `step` and `origin` to a grid, or to a suggestion."""

import math
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np

from dynhom.errors import InputError
from dynhom.time import zones
from dynhom.time.clock import DEFAULT_SPAN, Clock
from dynhom.time.durations import (
    CALENDAR_SECONDS,
    DAY,
    HOUR,
    Duration,
    read_length,
    require_dates,
    unit_if_since_1970,
)
from dynhom.time.grids import CalendarGrid, EvenGrid, Grid, ListedGrid

_FIRST_MONDAY = 4 * DAY
_MOST_SUGGESTED_STEPS = 100
_ROUND_DURATIONS = ("1ms", "1s", "10s", "1min", "10min", "1h", "6h", "1d", "7d", "1mo", "1y", "10y")


def suggestion(clock: Clock, first: float, last: float, name: str = "window") -> str:
    """An argument that gives at most a hundred steps."""
    least = (Fraction(last) - Fraction(first)) / _MOST_SUGGESTED_STEPS
    unit = clock.unit or unit_if_since_1970(first, last)
    if unit is not None:
        for text in _ROUND_DURATIONS:
            if Clock(unit=unit).length(text, name) >= least:
                with_unit = "" if clock.unit else f" with time_unit={unit!r}"
                return f"{name}={text!r}{with_unit}"
    if least == 0 or (clock.whole and least < 1):
        return f"{name}=1"
    power = 10 ** Fraction(math.floor(math.log10(least)))
    size = next(power * digit for digit in (1, 2, 5, 10, 20) if power * digit >= least)
    return f"{name}={int(size) if 1 <= size < 1e19 else float(size)}"


def default_step(clock: Clock, first: float, last: float, name: str) -> int:
    whole = clock.whole and first % 1 == 0 and last % 1 == 0
    if clock.shown is None and whole and last - first < DEFAULT_SPAN:
        return 1
    since, until = clock.times(np.array([first, last]))
    raise InputError(
        f"the times run from {since} to {until}, so say how long a step is: "
        f"try {suggestion(clock, first, last, name)}"
    )


def listed_grid(clock: Clock, boundaries: Any) -> ListedGrid:
    values = boundaries if isinstance(boundaries, list | tuple) else np.asarray(boundaries)
    exact = [clock.moment(value, "a boundary") for value in values]
    if len(exact) < 2 or any(a >= b for a, b in pairwise(exact)):
        raise InputError("boundaries must be two or more times in increasing order")
    if clock.floating:
        floats = np.array(exact, np.float64)
        return ListedGrid(floats, floats)
    if max(-exact[0], exact[-1]) > 2**63 - 1:
        raise InputError("the boundaries lie outside the range of 64-bit times")
    rounded = np.array([math.ceil(value) for value in exact], np.int64)
    whole = clock.shown is not None or all(value.denominator == 1 for value in exact)
    return ListedGrid(rounded, rounded if whole else np.array(exact, np.float64))


def on_calendar(clock: Clock, step: object) -> bool:
    return clock.shown is not None or isinstance(read_length(step, "step"), Duration)


def regular_grid(
    clock: Clock, first: float, last: float, window: object, step: object, origin: object
) -> Grid:
    lengths = []
    for name, value in (("window", window), ("step", step)):
        lengths.append(clock.length(value, name))
        if not 1e-200 < lengths[-1] < 1e200:
            raise InputError(f"{name} must be a positive length of time, not {value!r}")
    window_ticks, step_ticks = lengths
    start = None if origin is None else clock.moment(origin, "origin")
    window_length = read_length(window, "window")
    if not on_calendar(clock, step) and not getattr(window_length, "months", 0):
        return EvenGrid(start or 0, step_ticks, window_ticks, clock.floating)

    tick = clock.seconds_per_tick("")
    require_dates(str(clock.unit), first, last, start or 0)
    each, span = clock.duration(step, "step"), clock.duration(window, "window")
    default_origin = _FIRST_MONDAY if each.in_weeks else 0
    # Steps of an hour or less keep their length when the clocks change.
    if not (each.months or span.months) and (clock.tz is None or each.seconds <= HOUR):
        if start is None:
            start = (default_origin - _offset_within_hour(clock, first * tick)) / tick
        return EvenGrid(start, step_ticks, window_ticks, clock.floating)

    if span.months and each.seconds % DAY:
        raise InputError(f"window={window!r} counts months, so step must be whole days or months")
    if max(each.mean_seconds, span.mean_seconds) > CALENDAR_SECONDS[1]:
        raise InputError("window and step must be shorter than 8,000 years")
    wall = default_origin * 10**6 if start is None else _wall_microseconds(clock, start * tick)
    return CalendarGrid(wall, each, span, clock.tz, tick, clock.floating)


def _wall_microseconds(clock: Clock, seconds: Fraction | float) -> int:
    instant = np.array([math.floor(seconds * 10**6)], "datetime64[us]")
    return int(zones.to_wall(instant, clock.tz).view(np.int64)[0])


def _offset_within_hour(clock: Clock, seconds: Fraction | float) -> int:
    whole = math.floor(seconds)
    return (_wall_microseconds(clock, whole) // 10**6 - whole) % HOUR
