"""Three ways to place the boundaries of steps. Step k runs from boundary k to boundary k + 1.

With integer ticks a boundary is rounded up, which keeps every `tick < boundary` exact.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dynhom.time import zones
from dynhom.time.clock import Ticks
from dynhom.time.durations import CALENDAR_SECONDS, DAY, SECONDS, Duration, Exact

Steps = NDArray[np.int64]
FARTHEST_STEP = 2**62 - 1  # so that the difference of two steps fits
_INT64 = np.iinfo(np.int64)


def scaled(
    values: NDArray[Any], times: int, plus: int, over: int, most: int = _INT64.max
) -> NDArray[np.int64]:
    """floor((values * times + plus) / over), exactly, held within -most to most."""
    if values.shape in ((1,), (2,)):  # as a live feed asks at every batch
        few = [(value * times + plus) // over for value in values.tolist()]
        return np.array([min(max(value, -most), most) for value in few], np.int64)
    reach = max(-int(values.min(initial=0)), int(values.max(initial=1))) * times + abs(plus)
    if max(reach, over) > _INT64.max:
        exact = (values.astype(object) * times + plus) // over
        return np.asarray(np.clip(exact, -most, most), np.int64)
    result = values.astype(np.int64)
    if times != 1:
        result *= times
    if plus != 0:
        result += plus
    if over != 1:
        result //= over
    return result if reach // over < most else np.clip(result, -most, most)


def line(k: NDArray[Any], slope: Exact, offset: Exact, floating: bool) -> Ticks:
    """offset + k * slope in ticks. One division makes 3 * 0.1 the float 0.3."""
    over = math.lcm(slope.denominator, offset.denominator)
    times, plus = int(slope * over), int(offset * over)
    if not floating:
        return scaled(k, times, plus + over - 1, over)
    if max(over, times, abs(plus)) > 2**53:
        return np.asarray(k * float(slope) + float(offset))
    return np.asarray((k * float(times) + float(plus)) / float(over))


@dataclass(frozen=True)
class EvenGrid:
    origin: Exact
    step: Exact
    window: Exact
    floating: bool

    def whole_steps(self, first: Any, last: Any) -> range | None:
        """The starts of the steps that cover these ticks, if small integers describe it all."""
        origin, step, window = self.origin, self.step, self.window
        if self.floating or type(origin) is not int or type(step) is not int:
            return None
        if type(window) is not int or max(-first, last, abs(origin), step, window) >= 2**61:
            return None
        return range(int(first) - (int(first) - origin) % step, int(last) + 1, step)

    def boundary(self, k: Steps) -> Ticks:
        return line(k, self.step, self.origin, self.floating)

    def window_start(self, k: Steps) -> Ticks:
        whole, rest = divmod(self.window, self.step)
        back = k + 1 - min(whole, FARTHEST_STEP)
        return line(back, self.step, self.origin - rest, self.floating)

    def exact_start(self, k: Steps) -> Ticks:
        whole = self.step.denominator == self.origin.denominator == 1
        return line(k, self.step, self.origin, self.floating or not whole)

    def step_of(self, ticks: Ticks) -> Steps:
        if not self.floating:
            over = math.lcm(self.step.denominator, self.origin.denominator)
            return scaled(
                ticks, over, -int(self.origin * over), int(self.step * over), FARTHEST_STEP
            )
        with np.errstate(over="ignore"):
            guess = np.floor((ticks - float(self.origin)) / float(self.step))
        k: Steps = np.clip(guess, -(2.0**61), 2.0**61).astype(np.int64)
        k -= ticks < self.boundary(k)
        k += ticks >= self.boundary(k + 1)
        return k


@dataclass(frozen=True)
class CalendarGrid:
    """Steps of months, or of days and hours on a wall clock that may change."""

    origin: int  # microseconds on the wall clock
    step: Duration
    window: Duration
    tz: str | None
    tick_seconds: Fraction
    floating: bool

    def boundary(self, k: Steps) -> Ticks:
        return self._ticks(self._wall(k))

    def window_start(self, k: Steps) -> Ticks:
        if self.step.months and self.window.months:
            months = (k + 1) * self.step.months - self.window.months
            return self._ticks(add_months(np.full(len(k), self.origin), months))
        wall = add_months(self._wall(k + 1), -self.window.months)
        return self._ticks(wall - int(self.window.seconds / SECONDS["us"]))

    def step_of(self, ticks: Ticks) -> Steps:
        if not ticks.size:
            return np.empty(0, np.int64)
        # A guess from the mean length is off by a month's unevenness or the zone's offset.
        slack = 2 + int(DAY / self.step.mean_seconds)
        low, high = self._guess(np.array([ticks.min(), ticks.max()]))
        if high - low <= max(len(ticks), 10_000):
            near = np.arange(low - slack, high + slack + 1)
        else:
            near = np.unique(np.unique(self._guess(ticks))[:, None] + np.arange(-slack, slack + 1))
        found: Steps = near[np.maximum(np.searchsorted(self.boundary(near), ticks, "right") - 1, 0)]
        return found

    def _guess(self, ticks: Ticks) -> Steps:
        seconds = np.clip(ticks * float(self.tick_seconds), *CALENDAR_SECONDS) - self.origin / 1e6
        return np.asarray(seconds // float(self.step.mean_seconds), np.int64)

    def _wall(self, k: Steps) -> NDArray[np.int64]:
        if self.step.months:
            return add_months(np.full(len(k), self.origin), k * self.step.months)
        return self.origin + k * int(self.step.seconds / SECONDS["us"])

    def _ticks(self, wall: NDArray[np.int64]) -> Ticks:
        instants = zones.to_instants(wall.view("datetime64[us]"), self.tz).view(np.int64)
        return line(instants, SECONDS["us"] / self.tick_seconds, 0, self.floating)


def add_months(wall: NDArray[np.int64], months: Any) -> NDArray[np.int64]:
    """The 31st becomes the last day of a shorter month."""
    moments = wall.view("datetime64[us]")
    day, month = moments.astype("datetime64[D]"), moments.astype("datetime64[M]")
    later = month + np.asarray(months, np.int64).view("timedelta64[M]")
    last_day = (later + np.timedelta64(1, "M")).astype("datetime64[D]") - np.timedelta64(1, "D")
    moved = np.minimum(later.astype("datetime64[D]") + (day - month), last_day)
    return np.asarray(moved + (moments - day)).view(np.int64)


@dataclass(frozen=True, eq=False)
class ListedGrid:
    """Boundaries given one by one. Times before them are in step -1, later ones past the last."""

    boundaries: Ticks
    given: Ticks  # before rounding up

    def boundary(self, k: Steps) -> Ticks:
        return self.boundaries[np.clip(k, 0, len(self.boundaries) - 1)]

    def window_start(self, k: Steps) -> Ticks:
        return self.boundary(k)

    def exact_start(self, k: Steps) -> Ticks:
        return self.given[k]

    def step_of(self, ticks: Ticks) -> Steps:
        return np.searchsorted(self.boundaries, ticks, "right").astype(np.int64) - 1


Grid = EvenGrid | CalendarGrid | ListedGrid
