"""The steps that are settled are counted, and leave the backlog."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dynhom.conventions import Conventions
from dynhom.errors import InputError
from dynhom.homophily_result import Homophily
from dynhom.labels import LabelHistory
from dynhom.monitoring.backlog import Records, from_tick, stages, with_repeats_merged
from dynhom.monitoring.live_labels import NO_LABEL, UNSEEN
from dynhom.monitoring.pace import Steps
from dynhom.monitoring.state import State
from dynhom.runs import Run, Ticks, all_in_rows
from dynhom.tally import Cells, Tally, count_block, count_isolated
from dynhom.time.expiry import expiry_records

_NO_CELLS = Tally.total([], 0, 2).tables


def settle(state: State, threads: int) -> tuple[State, Homophily]:
    """Every step that is settled, or every step that is left if the state is closed."""
    steps, leading = state.steps, state.leading
    if steps is None or leading.first is None:
        if state.closed and state.runs:
            raise InputError("neither the edges nor the labels had a time; use load for one step")
        return state, no_steps(state)
    first, last = steps.step_of(leading.first), steps.step_of(leading.newest)
    if steps.rule.last_step is not None:
        first, last = max(first, 0), min(last, steps.rule.last_step)
    first = first if state.next_step is None else state.next_step
    if not state.closed:
        targets = steps.last_complete(state.labels) - state.settings.horizon
        last = min(last, steps.last_complete(state.edges), targets)
    if last < first:
        return state, no_steps(state)
    return _Settling(state, steps, first, last, threads).finish()


def no_steps(state: State) -> Homophily:
    classes = state.classes.encoded[0]
    width = max(len(classes), 2)
    start = np.empty(0, np.int64) if state.steps is None else state.steps.no_starts
    tally, census = Tally(_NO_CELLS, 0, width), np.zeros((0, width), np.int64)
    pooled = state.settings.average == "edge"
    return Homophily(start, classes, _conventions(state, False), tally, census, pooled, 0, None)


def _conventions(state: State, partial_last: bool) -> Conventions:
    settings = state.settings
    return Conventions(
        "none so far" if state.steps is None else state.steps.rule.description,
        settings.directed,
        settings.weights is not None,
        settings.scoring.describe(),
        dict(state.dropped),
        partial_last,
    )


class _Settling:
    """Steps `first` to `last`, which are rows 0 and up."""

    def __init__(self, state: State, steps: Steps, first: int, last: int, threads: int) -> None:
        self.state, self.steps, self.threads = state, steps, threads
        self.first, self.last, self.rows = first, last, last - first + 1
        self.lower, self.upper = steps.rule.bounds(first, last)

    def finish(self) -> tuple[State, Homophily]:
        state, rule, live = self.state, self.steps.rule, self.state.live
        scoring, nodes = state.settings.scoring, len(state.index)
        live.make_room(nodes, state.classes)
        records, changes = self._advance_labels()
        row = rule.step_of(changes.tick) - self.first
        absent = self._admit_newcomers(changes, row)
        window = changes, row, state.classes, absent, self._last_target(), nodes, self.threads
        with live.window(*window) as (every_node, log):
            runs, parts = self._count(every_node)
            if scoring.isolated:
                parts.append(count_isolated(self.rows, log, scoring))
            tally = Tally.total(parts, self.rows, log.width)
            conventions = _conventions(state, self._is_partial())
            start = rule.starts(self.first, self.last)
            result = Homophily.from_tally(tally, start, log, scoring, conventions)
        return replace(state, next_step=self.last + 1, runs=runs, records=records), result

    def _advance_labels(self) -> tuple[tuple[Records, ...], Records]:
        """Bring the labels up to the first row. Returns the backlog, and the changes to come."""
        state, expiry = self.state, self.state.settings.expiry
        if state.labels.timeless:
            given = Records.joined(state.records)
            state.live.assign(given)
            return (), given.take(slice(0))
        now, horizon = self.upper[0], self.steps.end_of(self.last + state.settings.horizon)
        needed_from = now
        halves = [chunk.split(now) for chunk in state.records]
        past = [before for before, _ in halves]
        coming = [after.split(horizon)[0] for _, after in halves]
        if expiry is not None and (known := Records.joined(past + coming)).size:
            clock = self.steps.clock
            node, tick = expiry_records(clock, known.node, known.tick, expiry)
            ends = Records(
                node, tick, np.full(len(node), state.classes.default, np.uint16)
            ).sorted()
            before, after = ends.split(now)
            past.append(before)
            coming.append(after.split(horizon)[0])
            # A record stays in the backlog for as long as it can still run out.
            each_end = expiry_records(clock, np.arange(known.size), known.tick, expiry)[1]
            needed_from = known.tick[each_end >= now].min(initial=now)
        state.live.assign(Records.joined(past))
        rest = (chunk.split(needed_from)[1] for chunk in state.records)
        return tuple(chunk for chunk in rest if chunk.size), Records.joined(coming)

    def _admit_newcomers(self, changes: Records, row: NDArray[np.int64]) -> NDArray[np.int64]:
        """Give the default label to nodes that these steps mention for the first time.

        Returns how many of them each row has yet to see.
        """
        state, slot = self.state, self.state.live.slot
        if state.classes.default == NO_LABEL:
            return np.zeros(self.rows, np.int64)
        mentions = [(changes.node, np.maximum(row - state.settings.horizon, 0))]
        for run in state.runs:
            own, first_row = run, np.zeros(len(run.ticks), np.int64)
            if not state.edges.timeless:
                own = run.between(self.lower[0], self.upper[-1])
                first_row = self.upper.searchsorted(own.ticks, "right")
                first_row[own.ticks < self.lower[first_row]] = self.rows  # between two windows
            mentions += [(ends, first_row.repeat(own.sizes)) for ends in own.events[:2]]
        new = [
            (node[fresh], at[fresh]) for node, at in mentions for fresh in [slot[node] == UNSEEN]
        ]
        node, at = map(np.concatenate, zip(*new, strict=True))
        order = at.argsort(kind="stable")[: np.count_nonzero(at < self.rows)]
        node, earliest = np.unique(node[order], return_index=True)
        state.live.assign(
            Records(node, earliest, np.full(len(node), state.classes.default, np.uint16))
        )
        seen: NDArray[np.int64] = np.bincount(at[order][earliest], minlength=self.rows).cumsum()
        return len(node) - seen

    def _last_target(self) -> int | None:
        if self.state.labels.timeless:
            return None
        newest = self.state.labels.newest
        if newest is None:
            return -1
        step, limit = self.steps.step_of(newest), self.steps.rule.last_step
        return (step if limit is None else min(step, limit)) - self.first

    def _count(self, history: LabelHistory) -> tuple[tuple[Run, ...], list[list[Cells]]]:
        """Returns the edges that later steps need, and the counts."""
        runs, rule, threads = self.state.runs, self.steps.rule, self.threads
        scoring, parts = self.state.settings.scoring, []
        if self.state.edges.timeless and runs:
            run = Run.joined(runs, threads)
            block = all_in_rows(run.events, 0, self.rows)
            return (run,), [count_block(block, history, scoring, threads)]
        for first, last, merge in stages(self.first, self.last, rule.cumulative):
            if not runs:
                break
            rows = slice(first - self.first, last + 1 - self.first)
            lower, upper = self.lower[rows], self.upper[rows]
            pieces = [own.between(lower[0], upper[-1]) for own in runs]
            run = Run.joined(pieces, threads, self.state.spares)
            parts.append(
                count_block(run.block(lower, upper, rows.start), history, scoring, threads)
            )
            if merge and run.size:
                runs = (
                    with_repeats_merged(run, history.size, threads),
                    *from_tick(runs, upper[-1]),
                )
        return from_tick(runs, self._next_lower()), parts

    def _next_lower(self) -> Any:
        if self.last == self.steps.rule.last_step:
            return self.upper[-1]
        lower: Ticks = self.steps.rule.bounds(self.last + 1, self.last + 1)[0]
        return lower[0]

    def _is_partial(self) -> bool:
        newest = self.state.leading.newest
        if not self.state.closed or newest is None or newest >= self.upper[-1]:
            return False
        return self.steps.rule.timeline(newest, newest).partial_last
