"""A batch of rows is checked and joins the backlog."""

from collections.abc import Iterator, Sized
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from numbers import Number
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dynhom.arrays import as_array
from dynhom.classes import UNKNOWN, encode_labels
from dynhom.edges import checked_events, time_span
from dynhom.errors import CellError, InputError
from dynhom.monitoring.backlog import Records, appended
from dynhom.monitoring.pace import Pace, Steps
from dynhom.monitoring.settings import Settings
from dynhom.monitoring.state import State
from dynhom.runs import Run, Span, Ticks
from dynhom.tables import Batch, open_edges, open_labels
from dynhom.tables.graphs import is_plain_array
from dynhom.tables.labels import LabelRecords
from dynhom.tables.reader import weights_of
from dynhom.tables.sources import is_path
from dynhom.time.columns import Times, read_times

_READING = ("time_format", "bad_rows")


class _Labels(NamedTuple):
    node: NDArray[np.int32]
    times: Times
    code: NDArray[np.int16]
    classes: NDArray[Any]
    default: int


@dataclass(frozen=True)
class Intake:
    threads: int
    one_by_one: bool  # a row is judged late by the rows above it too, and not only by past batches

    def edges(self, state: State, table: Any) -> State:
        if _is_empty(table):
            return state
        table = _as_rows(table, state.settings.key("src"))
        if (plain := _plain_columns(table, state.settings, "src", "dst", "time")) is not None:
            with _naming_rows("edges"):
                return self._edge_rows(state, plain, state.edges)
        columns = state.settings.pick("src", "dst", "time", "weights", *_READING)
        reader = open_edges(table, **columns)
        before, done = state.edges, 0
        for batch in reader.batches(self.threads):
            with reader.naming_lines(done):
                state = self._edge_rows(state, batch, state.edges if self.one_by_one else before)
            done += len(batch["src"])
        return state.dropping(reader.dropped)

    def _edge_rows(self, state: State, batch: Batch, before: Pace) -> State:
        settings, threads = state.settings, self.threads
        src, dst = (
            state.index.encode(batch[end], threads, state.spares.empty(len(batch[end])))
            for end in ("src", "dst")
        )
        # Nothing of the caller's arrays is kept, so they may be filled again.
        weights = weights_of(batch["weight"]).copy() if "weight" in batch else settings.weights
        times = read_times(batch["time"], settings.time_format) if "time" in batch else None
        options = {"size": len(state.index), "threads": threads, **settings.pick("directed")}
        events, _, dropped = checked_events(src, dst, weights, **options)
        late = None if state.next_step is None else np.ones(len(src), bool)
        state, ticks, span, late = self._timed(state, "edges", times, before, late)
        if late is not None:
            if late.all():
                return state
            weights = weights[~late] if "weight" in batch else weights
            events, _, dropped = checked_events(src[~late], dst[~late], weights, **options)
        if state.steps is None or ticks is None:
            run = Run.of(events, None, np.zeros(0, np.int64), threads)
        else:
            lower, upper, bounds, gaps = state.steps.windows_over(*span[:2])
            run = Run.of(events, ticks, bounds, threads, span)
            if gaps or span[0] < lower[0] or span[1] >= upper[-1]:
                dropped["edges in no window"] = run.outside(lower, upper)
                run = run.between(lower[0], upper[-1])
        runs = appended(state.runs, run, partial(Run.joined, threads=threads))
        return replace(state, runs=runs).dropping(dropped)

    def labels(self, state: State, table: Any) -> State:
        if _is_empty(table):
            return state
        settings = state.settings
        table = _as_rows(table, settings.key("node"))
        if settings.default_label is None and settings.node is None and is_plain_array(table):
            labels = as_array(table, "labels")
            if labels.ndim != 1:
                raise InputError("give labels that change as a table of node, time and label")
            table = {"node": np.arange(len(labels)), settings.key("label"): labels}
        plain = _plain_columns(table, settings, "node", "label_time", "label")
        if plain is not None and settings.default_label is None:
            node = state.index.encode(plain["node"], self.threads)
            classes, code = encode_labels(plain["label"], settings.unknown_label, self.threads)
            read = _Labels(node, read_times(plain["label_time"]), code, classes, UNKNOWN)
            with _naming_rows("labels"):
                return self._label_rows(state, read)
        columns = settings.pick("node", "label_time", "label", *_READING)
        reader = open_labels(table, positives=settings.default_label is not None, **columns)
        if (settings.bad_rows == "drop" or not reader.row_estimate) and not any(reader.batches()):
            return state.dropping(reader.dropped)
        options = {"unknown": settings.unknown_label, **settings.pick("default_label")}
        records = LabelRecords.read(reader, state.index, threads=self.threads, **options)
        with reader.naming_lines():
            return self._label_rows(state.dropping(reader.dropped), records)

    def _label_rows(self, state: State, read: "LabelRecords | _Labels") -> State:
        settings = state.settings
        state.live.make_room(len(state.index), state.classes)
        node, code = read.node, read.code
        if read.times is None and settings.expiry is not None:
            raise InputError("expiry needs labels with a time column")

        names = read.classes.tolist()
        late = None
        if read.times is None and state.next_step is not None:  # repeating a label is harmless
            slot = state.classes.including(names, None)[1][code]
            late = np.maximum(state.live.slot[node], 1) != slot
        state, ticks, _, late = self._timed(state, "labels", read.times, state.labels, late)
        if late is not None:
            node, code = node[~late], code[~late]
        if not len(node) or (ticks is None and state.next_step is not None):
            return state

        used = list(range(len(names)))
        if late is not None or read.default >= 0:
            used = np.flatnonzero(np.bincount(code + 1)[1:]).tolist()
        # Until some label is known, a default that was typed as text has no kind to take.
        used += [read.default] if used and read.default >= 0 else []
        classes, slots = state.classes.including([names[at] for at in used], settings.unknown_label)
        if used and read.default >= 0 and classes.default != slots[-2]:
            classes = replace(classes, default=int(slots[-2]))
        slot_of = np.full(len(names) + 1, slots[-1])
        slot_of[used] = slots[:-1]
        ticks = np.zeros(len(node), np.int64) if ticks is None else ticks
        dtype = np.int64 if state.steps is None else state.steps.dtype
        records = Records(node, ticks.astype(dtype), slot_of.take(code)).sorted()

        rivals = state.live.rivals(records, state.records)
        state.live.refuse_conflicts(
            rivals, read.times is not None, classes, state.index, self.threads
        )
        return replace(
            state, classes=classes, records=appended(state.records, records, Records.joined)
        )

    def _timed(
        self, state: State, feed: str, times: Times | None, before: Pace, late: Any
    ) -> tuple[State, Ticks | None, Span, Any]:
        """Move the feed on. Returns the kept rows' ticks and span, and flags for any late rows.

        `late` are those flags for rows with no time.
        """
        pace: Pace = getattr(state, feed)
        if pace.timeless if times is not None else pace.first is not None:
            raise InputError(f"some batches of {feed} have a time column, and some do not")
        if times is None:
            if late is not None and late.any():
                fault = "it has no time, so it would hold in steps that were returned already"
                state = _after_late(state, feed, late, fault, "send such rows first")
            return replace(state, **{feed: Pace(timeless=True)}), None, (0, 0, True), late  # type: ignore[arg-type]

        state, steps = _with_clock_for(state, times)
        ticks = steps.clock.ticks(times)
        span = time_span(ticks, self.threads)
        late = steps.late_rows(before, ticks, span[0], self.one_by_one)
        if late is not None:
            moment = steps.clock.times(ticks[late][:1].astype(steps.dtype))[0]
            allowed = state.settings.lateness
            fault = f"its time, {moment}, is more than {allowed} behind the newest of the {feed}"
            state = _after_late(state, feed, late, fault, "give a larger lateness")
            ticks = ticks[~late]
            if not len(ticks):
                return state, ticks, span, late
            span = time_span(ticks, self.threads)
        state = replace(state, **{feed: pace.after(*span[:2])})  # type: ignore[arg-type]
        if getattr(state, feed) is state.leading:
            steps.require_span(state.leading, state.next_step)
        return state, ticks, span, late


def _is_empty(table: Any) -> bool:
    return table is None or (isinstance(table, Sized) and not is_path(table) and not len(table))


def _as_rows(table: Any, key: Any) -> Any:
    """One record is a table of one row, and not a map from nodes to labels."""
    is_record = isinstance(table, dict) and isinstance(table.get(key), str | Number)
    return [table] if is_record else table


def _plain_columns(table: Any, settings: Settings, *roles: str) -> dict[str, Any] | None:
    """A dict of just these columns of integers has nothing to find, parse or drop."""
    if type(table) is not dict or len(table) != len(roles) or settings.time_format is not None:
        return None
    if "src" in roles and settings.weights not in (None, "count"):
        return None
    columns: dict[str, Any] = {role: table.get(settings.key(role)) for role in roles}
    if not all(type(own) is np.ndarray and own.dtype.kind == "i" for own in columns.values()):
        return None
    (shape, *others) = {own.shape for own in columns.values()}
    return columns if not others and len(shape) == 1 and shape[0] else None


@contextmanager
def _naming_rows(feed: str) -> Iterator[None]:
    try:
        yield
    except CellError as error:
        raise InputError(f"the {feed}, row {error.row} (from 0): {error}") from None


def _after_late(state: State, feed: str, late: Any, fault: str, advice: str) -> State:
    if state.settings.late == "error":
        raise CellError(
            f"the row is late: {fault}; {advice}, or drop and count late rows with late='drop'",
            int(late.argmax()),
        )
    return state.dropping({f"late {feed}": int(np.count_nonzero(late))})


def _with_clock_for(state: State, times: Times) -> tuple[State, Steps]:
    """Choose the clock at the first times, and go over to floats at the first fraction."""
    if state.steps is None:
        steps = Steps.for_times(state.settings, times)
        return replace(state, steps=steps), steps
    clock = state.steps.clock.widened(times)
    if clock is state.steps.clock:
        return state, state.steps
    steps = replace(state.steps, clock=clock)
    runs = tuple(run._replace(ticks=clock.ticks(run.ticks)) for run in state.runs)
    records = tuple(own._replace(tick=clock.ticks(own.tick)) for own in state.records)
    return replace(state, steps=steps, runs=runs, records=records), steps
