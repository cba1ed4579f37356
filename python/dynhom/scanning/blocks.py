"""From the runs of a pass to blocks of steps that fit the budget."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from dynhom.edges import EdgeBlock, Events
from dynhom.progress import progress
from dynhom.runs import Offsets, Run, Ticks, all_in_rows, concatenated, half_edges, merged, packs
from dynhom.scanning.budget import Budget
from dynhom.scanning.source import EdgeSource
from dynhom.scanning.spill import Spill

_RANGES = 1024  # of receivers, into which a large step is first cut


@dataclass(frozen=True, eq=False)
class Order:
    """How nearly the file is sorted by time."""

    settled: Offsets  # after each batch, the rows that no later batch reaches
    held: int  # the most events that wait at once for the rest of their step

    @classmethod
    def of(cls, rows: list[int], first: Ticks, last: Ticks, source: EdgeSource) -> "Order":
        """From the size and the span of each batch."""
        to_come = np.minimum.accumulate(first[::-1])[::-1]
        settled = source.upper.searchsorted(to_come, "right")
        needed_from = source.lower[np.minimum(settled, len(source.lower) - 1)]
        oldest = np.maximum.accumulate(last).searchsorted(needed_from)
        before = np.concatenate(([0], np.cumsum(rows)))
        held = before[1:] - before[np.minimum(oldest, np.arange(len(rows)))]
        return cls(np.append(settled[1:], len(source.upper)), int(held.max()))


@dataclass(frozen=True, eq=False)
class Pass:
    source: EdgeSource
    budget: Budget
    folder: str | None
    threads: int

    def runs(self) -> Iterator[Run]:
        return self.source.runs(self.budget.readers(self.threads))

    def block(self, runs: Iterable[Run], first: int, stop: int) -> EdgeBlock:
        source = self.source
        run = Run.joined([source.nothing, *runs], self.threads)
        return run.block(source.lower[first:stop], source.upper[first:stop], first)

    def streamed(self, order: Order) -> Iterator[EdgeBlock]:
        """Hand on the steps as the file passes them."""
        lower, upper = self.source.lower, self.source.upper
        enough = min(self.budget.block, self.budget.capacity - order.held)
        held: list[Run] = []
        first = fresh = 0
        for run, stop in zip(self.runs(), order.settled.tolist(), strict=False):
            held.append(run)
            fresh += run.size
            if stop == first or (fresh < enough and stop < len(upper)):
                continue
            ready = (run.between(lower[first], upper[stop - 1]) for run in held)
            block = self.block(ready, first, stop)
            if stop < len(upper):
                held = [rest for run in held if (rest := run.between(lower[stop])).size]
            yield block
            if stop == len(upper):
                return
            first, fresh = stop, 0

    def spilled(self, whole_steps: bool) -> Iterator[EdgeBlock]:
        """Sort the events by step on disk first."""
        source, budget = self.source, self.budget
        with (
            Spill.of(self.runs(), source.bounds, budget.block, self.folder) as spill,
            progress("measuring", len(source.upper)) as advance,
        ):
            since, until = map(source.bounds.searchsorted, (source.lower, source.upper))
            begin, end = spill.before[since], spill.before[until]
            for first, stop in packs(begin, end, budget.block):
                runs = spill.read(since[first], until[stop - 1])
                if whole_steps or end[stop - 1] - begin[first] <= budget.capacity:
                    yield self.block(runs, first, stop)
                else:
                    halves = (half_edges(run.events) for run in runs)
                    for events in self._by_receiver(halves, 0, source.size):
                        yield all_in_rows(events, first, stop)
                advance(stop - first)

    def _by_receiver(self, halves: Iterable[Events], low: int, high: int) -> Iterator[Events]:
        """Parts that fit, each with all the half-edges into a range of nodes from low to high."""
        capacity = self.budget.capacity
        if high - low == 1:
            yield self._distinct(halves)
            return
        bounds = np.unique(np.linspace(low, high, _RANGES + 1).round().astype(np.int64))
        runs = (Run.of(events, events.dst, bounds, self.threads) for events in halves)
        with Spill.of(runs, bounds, self.budget.block, self.folder) as spill:
            begin, end = spill.before[:-1], spill.before[1:]
            for first, stop in packs(begin, end, capacity):
                size = end[stop - 1] - begin[first]
                parts = (run.events for run in spill.read(first, stop))
                if size > capacity:
                    yield from self._by_receiver(parts, int(bounds[first]), int(bounds[stop]))
                elif size:
                    yield concatenated(list(parts))

    def _distinct(self, halves: Iterable[Events]) -> Events:
        """One node's half-edges. Once repeats are merged, there are no more of them than nodes."""
        pieces: list[Events] = []
        kept = fresh = 0
        for events in halves:
            pieces.append(events)
            fresh += len(events.src)
            if fresh > max(self.budget.block, kept):
                pieces = [merged(pieces, self.source.size, self.threads)]
                kept, fresh = len(pieces[0].src), 0
        return concatenated(pieces)
