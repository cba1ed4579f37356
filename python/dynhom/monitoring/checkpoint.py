"""A monitor's state in the checkpoint format, which docs/streams.md lays down.

Every later release must read version 1, so the stored names are spelt out here, and do not follow
those of the classes.
"""

import json
import math
import os
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dynhom.classes import AUTO
from dynhom.edges import checked_events
from dynhom.errors import InputError
from dynhom.monitoring.backlog import Records
from dynhom.monitoring.container import Arrays, damaged, read_container, write_container
from dynhom.monitoring.live_ids import LiveIds
from dynhom.monitoring.live_labels import FIRST_CLASS, NO_LABEL, UNSEEN, Classes, LiveLabels
from dynhom.monitoring.pace import EVERY_STEP, Pace, Steps
from dynhom.monitoring.settings import Settings
from dynhom.monitoring.state import State
from dynhom.runs import Run, no_events
from dynhom.time import Clock
from dynhom.time.columns import TICK_UNITS

_SETTINGS = (
    *("window", "step", "origin", "lateness", "late", "horizon", "among", "average", "isolated"),
    *("time_unit", "time_format", "tz", "src", "dst", "time", "weights", "directed", "node"),
    *("label_time", "label", "unknown", "default_label", "expiry", "bad_rows"),
)
_CLOCK = ("floating", "whole", "unit", "shown", "zoned")
_PACE = ("first", "newest", "timeless")
_IDS = ("integers", "offsets", "text")


def write_checkpoint(path: str | os.PathLike[str], state: State, position: Any) -> None:
    try:
        position = json.loads(json.dumps(position, allow_nan=False, default=np.generic.item))
    except (TypeError, ValueError):
        raise InputError(f"position must be a value that JSON holds, not {position!r}") from None
    steps, nodes = state.steps, len(state.index)
    header = {
        "settings": state.settings.pick(*_SETTINGS),
        "clock": steps and {**_fields(steps.clock, _CLOCK), "anchor": steps.anchor},
        "edges": _fields(state.edges, _PACE),
        "labels": _fields(state.labels, _PACE),
        "next_step": state.next_step,
        "classes": state.classes.labels,
        "default": state.classes.default,
        "dropped": state.dropped,
        "closed": state.closed,
        "position": position,
    }
    state.live.make_room(nodes, state.classes)
    tick = np.int64 if steps is None else steps.dtype
    runs = state.runs or (no_events(False, False),)
    records = Records.joined(state.records)
    arrays: dict[str, Any] = {f"id_{name}": [own] for name, own in state.index.to_arrays().items()}
    arrays |= {
        "slot": [state.live.slot[:nodes].astype(np.uint16)],
        "record_node": [records.node],
        "record_tick": [records.tick.astype(tick, copy=False)],
        "record_slot": [records.slot],
        "group_tick": [run.ticks.astype(tick, copy=False) for run in runs],
        "group_size": [run.sizes for run in runs],
        "src": [run.events.src for run in runs],
        "dst": [run.events.dst for run in runs],
    }
    if any(run.events.weight is not None for run in runs):
        arrays["weight"] = [
            np.ones(run.size) if run.events.weight is None else run.events.weight for run in runs
        ]
    write_container(path, header, arrays)


def read_checkpoint(path: str | os.PathLike[str]) -> tuple[State, Any]:
    """The state and the position. A right checksum does not vouch for the content."""
    header, arrays = read_container(path)
    try:
        return _state(header, arrays), header["position"]
    except KeyError as error:
        raise damaged(path, f"it lacks {error}") from None
    except (ValueError, TypeError, IndexError, ArithmeticError, RecursionError) as error:
        raise damaged(path, str(error)) from None


def _state(header: dict[str, Any], arrays: Arrays) -> State:
    given = {name: header["settings"][name] for name in _SETTINGS}
    (given["unknown"],) = given["unknown"] or [AUTO]
    settings = Settings.checked(given)
    steps = None if header["clock"] is None else _steps(header["clock"], settings)
    edges, labels = (_pace(header[feed], steps) for feed in ("edges", "labels"))
    classes = _classes(header["classes"], header["default"], settings)
    ids = {name: arrays[f"id_{name}"] for name in _IDS if f"id_{name}" in arrays}
    _require(all(own.dtype.kind in "iu" for own in ids.values()), "ids")
    index = LiveIds.from_arrays(ids)

    slot = _codes(arrays, "slot", UNSEEN, classes.slots, np.uint16)
    _require(len(slot) == len(index), "slot")
    live = LiveLabels(slot.astype(np.uint8) if classes.slots < 256 else slot)
    records = Records(
        _codes(arrays, "record_node", 0, len(index)),
        _ticks(arrays, "record_tick", steps, labels),
        _codes(arrays, "record_slot", NO_LABEL, classes.slots, np.uint16),
    )
    _require(len(set(map(len, records))) == 1 and records.sorted() is records, "label records")
    runs = _runs(arrays, _ticks(arrays, "group_tick", steps, edges), len(index), settings)

    next_step, dropped, closed = header["next_step"], dict(header["dropped"]), header["closed"]
    _require(next_step is None or (type(next_step) is int and steps is not None), "next_step")
    _require(all(type(rows) is int for rows in dropped.values()), "dropped")
    _require(all(type(why) is str for why in dropped) and type(closed) is bool, "closed")
    held = (records,) if records.size else ()
    state = State(
        settings, index, live, steps, next_step, edges, labels, runs, held, classes, dropped, closed
    )
    if steps is not None and state.leading.first is not None:
        steps.require_span(state.leading, next_step)
        first, last = map(steps.step_of, (state.leading.first, state.leading.newest))
        _require(next_step is None or first < next_step <= last + 1, "next_step")
    return state


def _steps(stored: dict[str, Any], settings: Settings) -> Steps:
    given = {name: stored[name] for name in _CLOCK}
    clock = Clock(**given, **settings.pick("tz", "time_unit", "time_format"))
    _require(all(type(given[name]) is bool for name in ("floating", "whole", "zoned")), "clock")
    if clock.shown is None:
        _require(clock.unit == clock.time_unit, "clock")
    else:
        _require(clock.shown in _time_types() and clock.unit in TICK_UNITS, "clock")
        _require(not clock.floating, "clock")
    steps = Steps(settings, clock, _tick(stored["anchor"], clock))
    steps.last_complete(Pace(steps.anchor, steps.anchor))  # the settings must suit the clock
    return steps


def _time_types() -> list[str]:
    units = ("Y", "M", "W", "D", "h", "m", *TICK_UNITS)
    return [f"{kind}64[{unit}]" for kind in ("datetime", "timedelta") for unit in units]


def _pace(stored: dict[str, Any], steps: Steps | None) -> Pace:
    first, newest, timeless = (stored[name] for name in _PACE)
    _require(type(timeless) is bool, "feed")
    if first is None and newest is None:
        return Pace(timeless=timeless)
    if steps is None or timeless or _tick(first, steps.clock) > _tick(newest, steps.clock):
        raise ValueError("its feed is not valid")
    return Pace(first, newest)


def _tick(value: Any, clock: Clock) -> float:
    if clock.floating:
        _require(type(value) in (int, float) and math.isfinite(value), "time")
    else:
        _require(type(value) is int and -2 * EVERY_STEP <= value < 2 * EVERY_STEP, "time")
    tick: float = value
    return tick


def _classes(labels: list[Any], default: Any, settings: Settings) -> Classes:
    _require(
        type(labels) is list and all(type(own) in (bool, int, str) for own in labels), "classes"
    )
    classes = Classes().including(labels, settings.unknown_label)[0]
    _require(classes.slots == FIRST_CLASS + len(labels), "classes")
    _require(type(default) is int and NO_LABEL <= default < classes.slots, "default")
    return Classes(classes.labels, default)


def _runs(arrays: Arrays, ticks: NDArray[Any], nodes: int, settings: Settings) -> tuple[Run, ...]:
    """Groups are stored as they were held, and a run ends wherever the ticks go back."""
    src, dst = (_codes(arrays, end, 0, nodes) for end in ("src", "dst"))
    sizes = arrays["group_size"]
    _require(sizes.dtype == np.int64 and len(sizes) == len(ticks), "group_size")
    _require(bool(((sizes > 0) & (sizes <= len(src))).all()) and sizes.sum() == len(src), "groups")
    weights = None if settings.weights is None else "count"
    _require(weights is not None or "weight" not in arrays, "weight")
    events = checked_events(
        src, dst, arrays.get("weight", weights), size=nodes, directed=settings.directed
    )[0]
    starts = np.concatenate(([0], sizes.cumsum()))
    cuts = [0, *(np.flatnonzero(ticks[1:] < ticks[:-1]) + 1), len(ticks)]
    return tuple(
        Run(events.between(starts[a], starts[b]), ticks[a:b], starts[a : b + 1] - starts[a])
        for a, b in pairwise(cuts)
        if a < b
    )


def _codes(
    arrays: Arrays, name: str, least: int, limit: int, dtype: Any = np.int32
) -> NDArray[Any]:
    codes = arrays[name]
    _require(codes.dtype == dtype, name)
    _require(not len(codes) or least <= codes.min() <= codes.max() < limit, name)
    return codes


def _ticks(arrays: Arrays, name: str, steps: Steps | None, pace: Pace) -> NDArray[Any]:
    ticks = arrays[name]
    _require(ticks.dtype == (np.int64 if steps is None else steps.dtype), name)
    if len(ticks):
        first, newest = (0, 0) if pace.timeless else (pace.first, pace.newest)
        _require(first is not None and first <= ticks.min() <= ticks.max() <= newest, name)
    return ticks


def _fields(value: object, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: getattr(value, name) for name in names}


def _require(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(f"its {what} is not valid")
