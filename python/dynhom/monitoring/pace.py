"""How far each feed has come, and so which rows are late and which steps are settled."""

import math
from bisect import bisect_right
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dynhom.errors import InputError
from dynhom.monitoring.settings import Settings
from dynhom.runs import Ticks, step_bounds
from dynhom.time import Clock, StepRule
from dynhom.time.columns import Times
from dynhom.time.rule import MAX_STEPS

EVERY_STEP = 2**62
_AHEAD = 32  # steps whose bounds are worked out in advance


class Windows(NamedTuple):
    lower: Ticks
    upper: Ticks
    bounds: Ticks  # both, sorted
    gaps: bool  # between windows


@dataclass(frozen=True)
class Pace:
    """The ticks that one feed has shown. Rows with no time show none."""

    first: float | None = None
    newest: float | None = None
    timeless: bool = False

    def after(self, first: float, last: float) -> "Pace":
        if self.first is None or self.newest is None:
            return Pace(first, last)
        return Pace(min(self.first, first), max(self.newest, last))


@dataclass(frozen=True)
class Steps:
    """The rule for steps, which is chosen at the first time seen, its `anchor`."""

    settings: Settings
    clock: Clock
    anchor: float
    # Each batch asks about much the same steps as the last, and the rule is slow for single ticks.
    _recent: list[tuple[int, list[Any]]] = field(default_factory=list, init=False, compare=False)
    _windows: list[tuple[Any, Any, Windows]] = field(
        default_factory=list, init=False, compare=False
    )

    @classmethod
    def for_times(cls, settings: Settings, times: Times) -> "Steps":
        clock = Clock.read(times, **settings.pick("time_unit", "time_format", "tz"))[0]
        if clock.shown is not None and clock.unit != "ns":
            clock = replace(clock, unit="us")  # later times may be finer than the first
        return cls(settings, clock, clock.ticks(Times(times.values[:1], times.zoned))[0].item())

    @cached_property
    def rule(self) -> StepRule:
        return self.choose(self.anchor, self.anchor)

    def choose(self, first: float, last: float) -> StepRule:
        options = self.settings.pick("window", "step", "origin")
        return StepRule.choose(self.clock, first, last, **options)

    @cached_property
    def lateness(self) -> float:
        length = min(self.clock.length(self.settings.lateness, "lateness"), EVERY_STEP)
        return float(length) if self.clock.floating else math.floor(length)

    @property
    def dtype(self) -> Any:
        return np.float64 if self.clock.floating else np.int64

    @cached_property
    def no_starts(self) -> NDArray[Any]:
        step = self.clipped(self.step_of(self.anchor))
        return self.rule.starts(step, step)[:0]

    def step_of(self, tick: Any) -> int:
        for first, ends in self._recent:
            if ends[0] <= tick < ends[-1]:
                return first + bisect_right(ends, tick)
        step = int(self.rule.step_of(np.array([tick], self.dtype))[0])
        first, last = self.clipped(step - 1), self.clipped(step + _AHEAD)
        self._recent[:] = [(first, self.rule.bounds(first, last)[1].tolist()), *self._recent[:3]]
        return step

    def clipped(self, step: int) -> int:
        """The nearest step that exists."""
        last = self.rule.last_step
        return step if last is None else min(max(step, 0), last)

    def end_of(self, step: int) -> Any:
        return self.rule.bounds(self.clipped(step), self.clipped(step))[1][0]

    def late_rows(self, pace: Pace, ticks: Ticks, first: float, one_by_one: bool) -> Any:
        """Flags for the rows that are late, or None. `first` is the least of the ticks."""
        late: NDArray[np.bool_] | None = None
        if one_by_one:
            newest = np.maximum.accumulate(ticks, dtype=self.dtype)
            newest = newest if pace.newest is None else np.maximum(newest, pace.newest)
            late = ticks < np.maximum(newest, -EVERY_STEP) - self.lateness
        elif pace.newest is not None and first < pace.newest - self.lateness:
            late = ticks.astype(self.dtype, copy=False) < pace.newest - self.lateness
        return late if late is not None and late.any() else None

    def last_complete(self, pace: Pace) -> int:
        """The last step into which no more rows of a feed can come."""
        if pace.first is None or pace.newest is None:
            return EVERY_STEP if pace.timeless else -EVERY_STEP
        step = self.step_of(max(pace.newest - self.lateness, min(pace.first, -EVERY_STEP)))
        last = self.rule.last_step
        return EVERY_STEP if last is not None and step > last else step - 1

    def require_span(self, pace: Pace, next_step: int | None) -> None:
        """Refuse a time so far from the others that it would make a flood of steps."""
        assert pace.first is not None
        assert pace.newest is not None
        if self.settings.step is None and self.settings.window in (None, "all"):
            self.choose(pace.first, pace.newest)  # the default suits only a short span
        first = self.step_of(pace.first) if next_step is None else next_step
        count = self.step_of(pace.newest) - first
        if count > MAX_STEPS:
            since, until = self.clock.times(np.array([pace.first, pace.newest], self.dtype))
            raise InputError(
                f"the times {since} and {until} would leave {count:,} steps open at once, and the "
                f"limit is {MAX_STEPS:,}; correct the time, or give a longer window"
            )

    def windows_over(self, first: float, last: float) -> Windows:
        """Every step that can hold a tick from first to last, and some more."""
        kept = self._windows
        if kept and kept[0][0] <= first and last < kept[0][1]:
            return kept[0][2]
        rule, since, until = self.rule, self.step_of(first), self.step_of(last)
        reach = _AHEAD
        while reach <= MAX_STEPS:
            lower, upper = rule.bounds(self.clipped(since), self.clipped(until + reach))
            good_until = upper[-1] if rule.cumulative else lower[-1]
            if good_until > last or rule.last_step is not None:
                gaps = bool((lower[1:] > upper[:-1]).any())
                found = Windows(lower, upper, step_bounds(lower, upper), gaps)
                kept[:] = [(first, good_until.item(), found)]
                return found
            if upper[-1] == upper[-2]:  # the steps have run into the largest tick
                break
            reach *= 4
        raise InputError(f"the time {last} is too far from the origin, or the window from the step")
