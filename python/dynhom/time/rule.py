"""The rule that cuts time into steps, and the steps that one result covers."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dynhom.errors import CellError, InputError
from dynhom.time import choosing, zones
from dynhom.time.clock import Clock, Ticks
from dynhom.time.durations import DAY
from dynhom.time.grids import CalendarGrid, EvenGrid, Grid, ListedGrid, Steps

MAX_STEPS = 1_000_000


@dataclass(frozen=True)
class StepRule:
    """Where every step begins and ends. Once chosen it does not depend on the data."""

    clock: Clock
    grid: Grid
    description: str
    cumulative: bool = False
    numbered: bool = True  # step 0 means something to the user; it does not on the calendar

    @classmethod
    def choose(
        cls,
        clock: Clock,
        first_tick: float,
        last_tick: float,
        *,
        window: Any = None,
        step: Any = None,
        origin: Any = None,
    ) -> "StepRule":
        """Apply the defaults and check the arguments, which may be text as typed."""
        first, last = _plain(first_tick), _plain(last_tick)
        cumulative = isinstance(window, str) and window.strip().lower() == "all"
        if _is_list(window) or _is_list(step):
            alone = step is None if _is_list(window) else window is None or cumulative
            if origin is not None or not alone:
                raise InputError("boundaries stand in for window, step and origin: give them alone")
            listed = choosing.listed_grid(clock, window if step is None else step)
            kind = "cumulative windows" if cumulative else "windows"
            return cls(clock, listed, f"{kind} between the given boundaries", cumulative)

        if step is None and (window is None or cumulative):
            step = choosing.default_step(clock, first, last, "step" if cumulative else "window")
        step = window if step is None else step
        window = step if window is None or cumulative else window
        grid = choosing.regular_grid(clock, first, last, window, step, origin)
        calendar = choosing.on_calendar(clock, step)
        description = "cumulative windows" if cumulative else f"windows of {window}"
        if cumulative or str(step) != str(window):
            description += f" every {step}"
        if origin is not None:
            description += f" from {origin}"
        if calendar:
            description += f" in {clock.tz or 'UTC'}"
            if clock.zoned and clock.tz not in (None, "UTC"):
                description += ", with start shown in UTC"
        return cls(clock, grid, description, cumulative, origin is not None or not calendar)

    @property
    def last_step(self) -> int | None:
        """The last step that exists, if the boundaries were listed."""
        return len(self.grid.boundaries) - 2 if isinstance(self.grid, ListedGrid) else None

    def step_of(self, ticks: Any) -> Steps:
        """For each tick, the first step that ends after it."""
        ticks = np.asarray(ticks)
        if ticks.dtype.kind == "f" and not np.isfinite(ticks).all():
            row = int(np.argmin(np.isfinite(ticks)))
            raise CellError(f"a time is {ticks.flat[row]}; times must be finite, not NaN", row)
        return self.grid.step_of(ticks.reshape(-1)).reshape(ticks.shape)

    def bounds(self, first_k: int, last_k: int) -> tuple[Ticks, Ticks]:
        """The ticks [lower, upper) of the edges of each step from first_k to last_k inclusive."""
        k = np.arange(first_k, last_k + 1, dtype=np.int64)
        upper = self.grid.boundary(k + 1)
        if not self.cumulative:
            return self.grid.window_start(k), upper
        if isinstance(self.grid, ListedGrid):
            return np.full_like(upper, self.grid.boundaries[0]), upper
        return np.full_like(upper, -np.inf if self.clock.floating else -(2**63)), upper

    def starts(self, first_k: int, last_k: int) -> NDArray[Any]:
        """When each of those steps begins, in the user's kind of time."""
        k = np.arange(first_k, last_k + 1, dtype=np.int64)
        if self.clock.shown is not None or isinstance(self.grid, CalendarGrid):
            return self.clock.times(self.grid.boundary(k))
        return self.grid.exact_start(k)

    def timeline(self, first_tick: float, last_tick: float) -> "Timeline":
        """The steps from that of the first tick to that of the last."""
        first, last = _plain(first_tick), _plain(last_tick)
        grid = self.grid
        # The usual case by plain arithmetic: on a small graph, the rest costs more than counting.
        if isinstance(grid, EvenGrid) and not self.cumulative and self.clock.shown is None:
            starts = grid.whole_steps(first, last)
            if starts is not None and len(starts) <= MAX_STEPS:
                start = np.arange(len(starts), dtype=np.int64) * starts.step + starts.start
                upper = start + starts.step
                first_k = (starts.start - grid.origin) // starts.step
                partial = last + 1 < starts[-1] + starts.step
                return Timeline(upper - int(grid.window), upper, start, first_k, partial, self)
        ends = np.array([first, last], np.float64 if self.clock.floating else np.int64)
        first_k, last_k = self.step_of(ends).tolist()
        if self.last_step is not None:
            first_k, last_k = max(first_k, 0), min(last_k, self.last_step)
            if first_k > last_k:
                since, until = self.clock.times(ends)
                raise InputError(f"the times, {since} to {until}, all lie outside the boundaries")
        self._check_size(ends, last_k - first_k + 1)
        lower, upper = self.bounds(first_k, last_k)
        if self.last_step is None and not self.grid.boundary(np.array([first_k]))[0] <= first:
            raise InputError(f"the time {first} is too far from the origin; move origin nearer")
        if self.last_step is None and not last < upper[-1]:
            raise InputError(f"the time {last} is too far from the origin; move origin nearer")
        start = self.starts(first_k, last_k)
        partial = self._falls_short(ends, upper[-1].item())
        return Timeline(lower, upper, start, first_k, partial, self)

    def _check_size(self, ends: Ticks, steps: int) -> None:
        if steps > MAX_STEPS:
            since, until = self.clock.times(ends)
            fault = f"{steps:,} steps from {since} to {until}, and the limit is {MAX_STEPS:,}"
        elif (
            self.clock.floating
            and isinstance(self.grid, EvenGrid)
            and self.grid.step < 4 * math.ulp(max(np.abs(ends).max(), abs(float(self.grid.origin))))
        ):
            fault = "steps too short for floats of this size to tell apart"
        else:
            return
        name = "step" if " every " in self.description else "window"
        advice = choosing.suggestion(self.clock, ends[0].item(), ends[1].item(), name)
        raise InputError(f"{self.description} make {fault}; try {advice}")

    def _falls_short(self, ends: Ticks, end: float) -> bool:
        """Whether the data stop before the last step does, as finely as they tell time."""
        clock, last = self.clock, ends[1].item()
        if clock.shown is not None and clock.shown.startswith("datetime"):
            moments = np.array([*ends, end], np.int64).view(f"datetime64[{clock.unit}]")
            wall = zones.to_wall(moments, clock.tz)
            days = wall.astype("datetime64[D]")
            dates_only = np.array_equal(days[:2], wall[:2])
            return bool(wall[1] + np.timedelta64(DAY if dates_only else 1, "s") < wall[2])
        return bool(last + (1 if clock.whole else 0) < end)


@dataclass(frozen=True, eq=False)
class Timeline:
    """The steps of a result, one a row. Row r holds the edges in [lower[r], upper[r])."""

    lower: Ticks
    upper: Ticks
    start: NDArray[Any]
    first_step: int
    partial_last: bool
    rule: StepRule = field(repr=False)

    @classmethod
    def single(cls) -> "Timeline":
        """The one step of a graph with no time at all."""
        return StepRule(Clock(), EvenGrid(0, 1, 1, False), "one step, with no times").timeline(0, 0)

    def __len__(self) -> int:
        return len(self.upper)

    @property
    def description(self) -> str:
        return self.rule.description

    @property
    def label_row0(self) -> int:
        """The row of a (steps, nodes) label matrix that belongs to result row 0."""
        return self.first_step if self.rule.numbered else 0

    @property
    def last_defined_row(self) -> int | None:
        """The last row that has an end, if the boundaries were listed. No target lies past it."""
        last = self.rule.last_step
        return None if last is None else last - self.first_step

    def rows_of(self, ticks: Any) -> Steps:
        """The first row that ends after each tick; it may be negative or past the last."""
        rows = self.rule.step_of(ticks)
        rows -= self.first_step
        return rows


def _plain(tick: Any) -> Any:
    number = tick.item() if isinstance(tick, np.generic) else tick
    if not math.isfinite(number):
        raise InputError(f"a time is {number}; times must be finite, not NaN")
    return number


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or len(getattr(value, "shape", ())) > 0
