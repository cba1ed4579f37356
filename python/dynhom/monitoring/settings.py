"""A monitor's arguments, checked and held as values that JSON stores exactly."""

import datetime
import math
from dataclasses import dataclass, fields
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np

from dynhom.classes import AUTO
from dynhom.errors import InputError
from dynhom.scoring import Scoring
from dynhom.time import Clock
from dynhom.time.durations import Duration, read_length

_LISTS = ("window", "step", "among", "unknown")


@dataclass(frozen=True)
class Settings:
    window: Any
    step: Any
    origin: Any
    lateness: Any
    late: str
    horizon: int
    among: Any
    average: str
    isolated: bool
    time_unit: str | None
    time_format: str | None
    tz: str | None
    src: Any
    dst: Any
    time: Any
    weights: Any
    directed: bool
    node: Any
    label_time: Any
    label: Any
    unknown: list[Any]  # empty if it was not given
    default_label: Any
    expiry: Any
    bad_rows: str

    @classmethod
    def checked(cls, arguments: dict[str, Any]) -> "Settings":
        given = {field.name: arguments[field.name] for field in fields(cls)}
        scoring = Scoring.checked(given["horizon"], given["among"], None, given["average"])
        clock = Clock.read(None, time_unit=given["time_unit"], tz=given["tz"])[0]
        given |= {"among": scoring.among, "tz": clock.tz, "time_unit": clock.time_unit}
        given |= {name: bool(given[name]) for name in ("isolated", "directed")}
        given["unknown"] = [] if given["unknown"] is AUTO else [given["unknown"]]
        settings = cls(
            **{name: _plain(value, name, name in _LISTS) for name, value in given.items()}
        )
        for name in ("late", "bad_rows"):
            if given[name] not in ("error", "drop"):
                raise InputError(f"{name} must be 'error' or 'drop', not {given[name]!r}")
        for name in ("window", "step", "lateness", "expiry"):
            _check_length(getattr(settings, name), name)
        if not isinstance(settings.time_format, str | None):
            raise InputError(f"time_format must be text, not {settings.time_format!r}")
        return settings

    @cached_property
    def scoring(self) -> Scoring:
        return Scoring.checked(self.horizon, self.among, None, self.average, self.isolated)

    @property
    def unknown_label(self) -> Any:
        return self.unknown[0] if self.unknown else AUTO

    def key(self, role: str) -> Any:
        """The column that was given for a role, or else its usual name."""
        given = getattr(self, role)
        return role.removeprefix("label_") if given is None else given

    def pick(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names}


def _check_length(value: Any, name: str) -> None:
    if value is None and name != "lateness":
        return
    if name in ("window", "step") and (isinstance(value, list) or str(value).lower() == "all"):
        return
    length = read_length(value, name)
    size = length.mean_seconds if isinstance(length, Duration) else length
    if size < 0 or (size == 0 and name != "lateness"):
        raise InputError(f"{name} must be a positive length of time, not {value!r}")


def _plain(value: Any, name: str, several: bool) -> Any:
    if isinstance(value, np.datetime64):
        return str(value)
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, datetime.timedelta | np.timedelta64):
        return _spelt(read_length(value, name))
    if isinstance(value, list | tuple | range) or np.ndim(value) > 0:
        if not several:
            raise InputError(f"{name} takes a single value, not {value!r}")
        return [_plain(item, name, False) for item in value]
    if value is None or isinstance(value, bool | np.bool_):
        return None if value is None else bool(value)
    if isinstance(value, str):
        return str(value)
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real) and math.isfinite(value):
        return float(str(value)) if isinstance(value, np.floating) else float(value)
    raise InputError(f"{name} cannot be {value!r}")


def _spelt(length: Any) -> Any:
    if not isinstance(length, Duration):
        return int(length)
    if length.months:
        return f"{length.months}mo"
    if length.in_weeks:
        return f"{length.seconds // (7 * 86400)}w"
    return f"{length.seconds}s" if length.seconds % 1 == 0 else f"{int(length.seconds * 10**9)}ns"
