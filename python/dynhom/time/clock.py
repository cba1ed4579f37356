"""One scale for the times of edges and labels, and the way back to the user's kind of time."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dynhom.arrays import packed
from dynhom.errors import CellError, InputError
from dynhom.time import zones
from dynhom.time.columns import TICK_UNITS, Times, read_times
from dynhom.time.durations import (
    SECONDS,
    Duration,
    Exact,
    exact_number,
    read_length,
    require_dates,
    unit_name,
)

Ticks = NDArray[Any]
DEFAULT_SPAN = 10_000  # whole-number times that span no more steps need no window
_EXACT_IN_FLOAT = 2**53


@dataclass(frozen=True)
class Clock:
    """What a tick is. Every field is plain, so a clock can be stored as JSON."""

    floating: bool = False  # ticks are float64, not integers
    whole: bool = True  # the times seen were whole numbers; exact only over a short span
    unit: str | None = None  # of a tick; datetimes count from 1970 in UTC
    shown: str | None = None  # the user's dtype, if that is a datetime or a timedelta
    zoned: bool = False
    tz: str | None = None
    time_unit: str | None = None
    time_format: str | None = None

    @classmethod
    def read(
        cls,
        edge_times: Any,
        label_times: Any = None,
        *,
        time_unit: str | None = None,
        time_format: str | None = None,
        tz: object = None,
    ) -> "tuple[Clock, Any, Any]":
        """Choose the scale; return it with both columns as ticks, or None for None."""
        if time_unit is not None:
            time_unit = unit_name(str(time_unit))
            if time_unit not in SECONDS:
                raise InputError(f"time_unit must be one of {', '.join(SECONDS)}")
        columns = [
            None if column is None else read_times(column, time_format)
            for column in (edge_times, label_times)
        ]
        clock = cls(
            unit=time_unit, tz=zones.zone_name(tz), time_unit=time_unit, time_format=time_format
        )
        present = [times for times in columns if times is not None and times.values.size]
        if any(times.values.dtype.kind in "mM" for times in present):
            clock = clock._for_datetimes(present)
        elif present:
            clock = clock._for_numbers([times.values for times in present])
        edges, labels = (None if times is None else clock.ticks(times) for times in columns)
        return clock, edges, labels

    def _for_numbers(self, columns: list[Ticks]) -> "Clock":
        leading = columns[0]
        if leading.dtype.kind == "f":
            sample = leading[:: len(leading) // 64 + 1]
            long = float(sample.max()) - float(sample.min()) > DEFAULT_SPAN
            return replace(self, floating=True, whole=_all_whole(sample if long else leading))
        return self if _all_whole(columns[-1]) else replace(self, floating=True)

    def _for_datetimes(self, columns: list[Times]) -> "Clock":
        dated = [times for times in columns if times.values.dtype.kind in "mM"]
        if len({times.values.dtype.kind for times in dated}) > 1:
            raise InputError("one table's times are dates and the other's are durations")
        units = [np.datetime_data(times.values.dtype)[0] for times in dated]
        if len(dated) < len(columns):
            units += [self.time_unit or "s", "us"]
        unit = max((unit for unit in ["s", *units] if unit in TICK_UNITS), key=TICK_UNITS.index)
        return replace(self, unit=unit, shown=str(dated[0].values.dtype), zoned=dated[0].zoned)

    def widened(self, values: Any) -> "Clock":
        """This clock, or one with float ticks if a later batch of numbers has fractions."""
        if self.floating or self.shown or _all_whole(read_times(values, self.time_format).values):
            return self
        return replace(self, floating=True, whole=False)

    def ticks(self, values: Any) -> Ticks:
        """Put a column of times on this scale."""
        times = read_times(values, self.time_format)
        array = times.values
        if not array.size:
            return np.empty(0, np.float64 if self.floating else np.int64)
        if array.dtype.kind in "mM":
            return self._datetime_ticks(times)
        if self.shown is None:
            return _as_floats(array) if self.floating else _as_integers(array)
        if self.time_unit is None:
            raise self._needs_unit("some times are numbers and others are dates")
        scale = SECONDS[self.time_unit] / self.seconds_per_tick("")
        first, last = array.min().item(), array.max().item()
        require_dates(self.time_unit, first, last)
        if max(-first, last) * scale >= 2**63 - 1:
            raise InputError("some times lie too far from 1970 to be counted in nanoseconds")
        whole, part = np.divmod(array, 1) if array.dtype.kind == "f" else (array, 0)
        ticks = whole.astype(np.int64) * scale.numerator // scale.denominator
        return ticks + np.rint(part * float(scale)).astype(np.int64)

    def _datetime_ticks(self, times: Times) -> Ticks:
        if self.shown is None:
            raise InputError("these times are dates, but the earlier ones were numbers")
        values = times.values.astype(f"{times.values.dtype.kind}8[{self.unit}]", copy=False)
        if values.dtype != times.values.dtype:
            lost = values.astype(times.values.dtype) != times.values
            if lost.any():
                row = int(np.argmax(lost))
                raise CellError(
                    f"the time {times.values[row]} does not fit the other times' unit "
                    f"({self.unit}); give all times in one unit",
                    row,
                )
        if values.dtype.kind == "M" and not times.zoned:
            values = zones.to_instants(values, self.tz)
        return packed(values.view(np.int64), np.int64)

    def moment(self, value: Any, name: str) -> Exact:
        """One time, such as an origin, as an exact number of ticks."""
        number = exact_number(value)
        if number is not None and self.shown is None and self.time_format is None:
            return number
        column = np.array([value.to_datetime64() if _is_naive_pandas(value) else value])
        try:
            try:
                times = read_times(column, self.time_format)
            except InputError:
                times = read_times(column)
        except InputError as error:
            raise InputError(f"{name}={value!r} is not a time: {error}") from None
        if times.values.dtype.kind not in "mM":
            if number is None:
                raise InputError(f"{name}={value!r} is not a time")
            if self.time_unit is None:
                raise InputError(f"the times are dates, so {name} must be one, not {value!r}")
            return number * SECONDS[self.time_unit] / self.seconds_per_tick("")
        own = Clock(tz=self.tz)._for_datetimes([times])
        seconds = int(own.ticks(times)[0]) * own.seconds_per_tick("")
        return seconds / self.seconds_per_tick(f"{name}={value!r} is a date")

    def length(self, value: object, name: str) -> Exact:
        """A number or a duration as an exact number of ticks; a month has its mean length."""
        length = read_length(value, name)
        if not isinstance(length, Duration) and self.shown is None:
            return length
        seconds = self.duration(value, name).mean_seconds
        return seconds / self.seconds_per_tick(f"{name}={value!r} is a duration")

    def duration(self, value: object, name: str) -> Duration:
        length = read_length(value, name)
        if isinstance(length, Duration):
            return length
        if self.time_unit is None and length != 0:
            if self.shown is None:
                raise self._needs_unit("a duration is given")
            raise InputError(
                f"the times are dates, so {name} must be a duration such as '7d', not {value!r}"
            )
        return Duration(seconds=length * SECONDS[self.time_unit or "s"])

    def seconds_per_tick(self, needed_because: str) -> Fraction:
        if self.unit is None:
            raise self._needs_unit(f"{needed_because} and the times are bare numbers")
        return SECONDS[self.unit]

    @staticmethod
    def _needs_unit(reason: str) -> InputError:
        return InputError(
            f"{reason}: say what the numbers count since 1970 with time_unit, such as 's' or 'ms'"
        )

    def times(self, ticks: Ticks) -> NDArray[Any]:
        """Ticks in the user's kind of time. Zoned datetimes come back in UTC."""
        if self.shown is None:
            return ticks
        dtype = np.dtype(self.shown)
        values = np.asarray(ticks, np.int64).view(f"{dtype.kind}8[{self.unit}]")
        if dtype.kind == "M" and not self.zoned:
            values = zones.to_wall(values, self.tz)
        coarse = values.astype(dtype)
        return coarse if np.array_equal(coarse, values) else values


def _is_naive_pandas(value: Any) -> Any:
    return hasattr(value, "to_datetime64") and value.tzinfo is None


def _all_whole(values: Ticks) -> bool:
    if values.dtype.kind != "f":
        return True
    return bool((values == np.floor(values)).all() and (np.abs(values) < 2.0**63).all())


def _as_integers(values: Ticks) -> Ticks:
    if values.dtype.kind != "f":
        return values
    if not _all_whole(values):
        row = int(np.argmax((values != np.floor(values)) | (np.abs(values) >= 2.0**63)))
        raise CellError(f"the time {values[row]} is not a whole number like the earlier ones", row)
    return values.astype(np.int64)


def _as_floats(values: Ticks) -> Ticks:
    if values.dtype.kind == "f":
        return values
    if max(-int(values.min()), int(values.max())) > _EXACT_IN_FLOAT:
        raise InputError(
            "some times are floats and others are integers too large for a float to hold exactly; "
            "give all of them as integers"
        )
    return values.astype(np.float64)
