"""Runs: events grouped by time, the form in which a stream is held, spilled and sent."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dynhom import _core
from dynhom.arrays import packed
from dynhom.edges import EdgeBlock, Events, StepEdges, cut, time_span
from dynhom.recycling import Spares

Ticks = NDArray[Any]
Offsets = NDArray[np.int64]
Span = tuple[Any, Any, bool]  # what `time_span` returns
_WORTH_THREADS = 1 << 17  # events in a piece
_WORTH_A_SLICE = 512  # events; shorter stretches are cheaper to sort than to copy one by one


class Run(NamedTuple):
    """Stretch k holds the events from starts[k] to starts[k + 1].

    No step begins or ends inside a stretch, so one tick stands for all of its events. Ticks ascend.
    """

    events: Events
    ticks: Ticks
    starts: Offsets

    @classmethod
    def of(
        cls,
        events: Events,
        ticks: Ticks | None,
        bounds: Ticks,
        threads: int,
        span: Span | None = None,
    ) -> "Run":
        """Group one event or more. `bounds` are the sorted ticks at which steps begin or end."""
        first, last, in_order = (0, 0, True) if ticks is None else span or time_span(ticks, threads)
        inner = bounds[bounds.searchsorted(first, "right") : bounds.searchsorted(last, "right")]
        own = np.concatenate((np.array([first], bounds.dtype), inner))
        starts = np.array([0, len(events.src)], np.int64)
        if len(inner):
            block = cut(events, ticks, own, own, in_order=in_order, threads=threads)
            events, starts = block.events, np.append(block.begin, len(events.src))
        if events.src.dtype != np.int32:
            events = events._replace(
                src=events.src.astype(np.int32), dst=events.dst.astype(np.int32)
            )
        return cls(events, own, starts).without_gaps() if len(inner) else cls(events, own, starts)

    @classmethod
    def joined(cls, runs: Sequence["Run"], threads: int, spares: Spares | None = None) -> "Run":
        """One run with the events of one or more."""
        runs = [run for run in runs if run.size] or runs[:1]
        if len(runs) == 1:
            return runs[0]
        ticks = np.concatenate([run.ticks for run in runs])
        sizes = np.concatenate([run.sizes for run in runs])
        pieces = [run.events for run in runs]
        if (ticks[1:] < ticks[:-1]).any():
            if len(ticks) * _WORTH_A_SLICE > sizes.sum():
                return cls.of(concatenated(pieces), ticks.repeat(sizes), np.unique(ticks), threads)
            stretches = [
                run.events.between(*run.starts[at : at + 2])
                for run in runs
                for at in range(len(run.ticks))
            ]
            order = ticks.argsort(kind="stable")
            ticks, sizes, pieces = ticks[order], sizes[order], [stretches[at] for at in order]
        return cls(
            concatenated(pieces, threads, spares), ticks, np.concatenate(([0], sizes.cumsum()))
        )

    @property
    def size(self) -> int:
        return len(self.events.src)

    @property
    def sizes(self) -> Offsets:
        return self.starts[1:] - self.starts[:-1]

    def without_gaps(self) -> "Run":
        filled = np.flatnonzero(self.sizes)
        return Run(self.events, self.ticks[filled], np.append(self.starts[filled], self.size))

    def offsets(self, bounds: Any) -> Offsets:
        """How many events lie before each bound."""
        offsets: Offsets = self.starts[self.ticks.searchsorted(bounds)]
        return offsets

    def between(self, lower: Any, upper: Any = None) -> "Run":
        """A view of the events from one bound to another, or to the end."""
        first = self.ticks.searchsorted(lower)
        end = len(self.ticks) if upper is None else max(self.ticks.searchsorted(upper), first)
        starts = self.starts[first : end + 1]
        events = self.events.between(starts[0], starts[-1])
        return Run(events, self.ticks[first:end], starts - starts[0])

    def copy(self) -> "Run":
        """Unlike a view, it lets go of the rest of its run."""
        return Run(concatenated([self.events]), self.ticks.copy(), self.starts)

    def block(self, lower: Ticks, upper: Ticks, first_row: int) -> EdgeBlock:
        rows = np.arange(first_row, first_row + len(upper), dtype=np.int64)
        return EdgeBlock(self.events, rows, self.offsets(lower), self.offsets(upper))

    def outside(self, lower: Ticks, upper: Ticks) -> int:
        """How many events lie in none of these steps."""
        return self.block(lower, upper, 0).unused


def no_events(directed: bool, weighted: bool) -> Run:
    nothing = np.empty(0, np.int32)
    events = Events(nothing, nothing, None, directed, weighted)
    return Run(events, np.empty(0, np.int64), np.zeros(1, np.int64))


def step_bounds(lower: Ticks, upper: Ticks) -> Ticks:
    return np.unique(np.concatenate((lower, upper)))


def packs(begin: Offsets, end: Offsets, most: float) -> Iterator[tuple[int, int]]:
    """Ranges of rows with at most `most` events, or else of rows with the very same events."""
    first = 0
    while first < len(begin):
        stop = int(end.searchsorted(begin[first] + most, "right"))
        if stop <= first:
            stop = int(min(side.searchsorted(side[first], "right") for side in (begin, end)))
        yield first, stop
        first = stop


def all_in_rows(events: Events, first: int, stop: int) -> EdgeBlock:
    rows = np.arange(first, stop, dtype=np.int64)
    return EdgeBlock(events, rows, np.zeros_like(rows), np.full_like(rows, len(events.src)))


def half_edges(events: Events) -> Events:
    """Directed events that give every node the same neighbours, so they split by receiver."""
    if events.directed:
        return events
    mirrored = events._replace(src=events.dst, dst=events.src)
    return concatenated([events, mirrored])._replace(directed=True)


def merged(pieces: Sequence[Events], size: int, threads: int) -> Events:
    """One event for each distinct pair of the `size` nodes, with the weight of all its repeats."""
    events = concatenated(pieces)
    if not events.directed:
        ends = np.minimum(events.src, events.dst), np.maximum(events.src, events.dst)
        events = events._replace(src=ends[0], dst=ends[1])
    nodes, adjacency = StepEdges(events._replace(directed=True), size).active_adjacency(threads)
    starts, senders, weights = adjacency.compress(threads)
    weight = weights if events.weighted else None
    return events._replace(src=nodes[senders], dst=nodes.repeat(np.diff(starts)), weight=weight)


def concatenated(
    pieces: Sequence[Events], threads: int = 1, spares: Spares | None = None
) -> Events:
    weight = None
    if any(piece.weight is not None for piece in pieces):  # merged counts have become weights
        weight = np.concatenate(
            [np.ones(len(piece.src)) if piece.weight is None else piece.weight for piece in pieces]
        )
    src, dst = (_joined_ends([piece[end] for piece in pieces], threads, spares) for end in (0, 1))
    return pieces[0]._replace(src=src, dst=dst, weight=weight)


def _joined_ends(pieces: list[Any], threads: int, spares: Spares | None) -> NDArray[np.int32]:
    size = sum(map(len, pieces))
    joined, done = np.empty(size, np.int32) if spares is None else spares.empty(size), 0
    if threads == 1 or size < _WORTH_THREADS * len(pieces):
        return np.concatenate(pieces, out=joined)
    for piece in pieces:
        _core.narrow_ids(packed(piece, np.int32), joined[done : done + len(piece)], threads)
        done += len(piece)
    return joined
