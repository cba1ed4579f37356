"""When labels run out."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dynhom.errors import InputError
from dynhom.time import zones
from dynhom.time.clock import Clock, Ticks
from dynhom.time.durations import (
    CALENDAR_SECONDS,
    DAY,
    SECONDS,
    Duration,
    read_length,
    require_dates,
)
from dynhom.time.grids import add_months, line, scaled


def expiry_records(
    clock: Clock, node: NDArray[Any], ticks: Ticks, expiry: object
) -> tuple[NDArray[Any], Ticks]:
    """The nodes and ticks at which a record runs out before the next one replaces it."""
    order = np.lexsort((ticks, node))
    node, ticks = node[order], ticks[order]
    ends = _later(clock, ticks, expiry)
    runs_out = np.ones(len(node), bool)
    runs_out[:-1] = (node[1:] != node[:-1]) | (ticks[1:] > ends[:-1])
    return node[runs_out], ends[runs_out]


def _later(clock: Clock, ticks: Ticks, expiry: object) -> Ticks:
    """Months and days pass on the wall clock, as they do for steps."""
    length, given = clock.length(expiry, "expiry"), read_length(expiry, "expiry")
    if not 0 < length < 2**62:
        raise InputError(f"expiry must be a positive length of time, not {expiry!r}")
    if isinstance(given, Duration) and (given.months or (clock.tz and given.seconds % DAY == 0)):
        require_dates(str(clock.unit), ticks.min().item(), ticks.max().item())
        if given.mean_seconds > CALENDAR_SECONDS[1]:
            raise InputError("expiry must be shorter than 8,000 years")
        micros = clock.seconds_per_tick("") / SECONDS["us"]
        if clock.floating:
            instants = np.rint(ticks * float(micros)).astype(np.int64)
        else:
            instants = scaled(ticks, micros.numerator, 0, micros.denominator)
        wall = zones.to_wall(instants.view("datetime64[us]"), clock.tz).view(np.int64)
        wall = add_months(wall, given.months) + int(given.seconds / SECONDS["us"])
        instants = zones.to_instants(wall.view("datetime64[us]"), clock.tz).view(np.int64)
        return line(instants, 1 / micros, 0, clock.floating)
    if clock.floating:
        return np.maximum(ticks + float(length), np.nextafter(ticks, np.inf))
    return scaled(ticks, 1, math.ceil(length), 1)
