"""Steps over their active nodes alone, with labels and targets, worked on in parallel."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from dynhom import _core
from dynhom.classes import UNKNOWN, Codes
from dynhom.edges import EdgeBlock, StepEdges
from dynhom.labels import LabelHistory
from dynhom.propagation import run_layers
from dynhom.recycling import Recycling
from dynhom.scoring import Scoring
from dynhom.threads import in_order

T = TypeVar("T")
_EVENTS_IN_FLIGHT = 1 << 23  # bounds the memory of the steps that run side by side
_WORTH_A_THREAD = 4_000  # events; for fewer, threads would mostly wait for the GIL


@dataclass(frozen=True, eq=False)
class ScoredStep:
    """Arrays have one item for each of `nodes`, which are positions in `g.nodes`, ascending."""

    row: int
    nodes: NDArray[np.int32]
    now: Codes
    target: Codes  # -1 for a node that is not scored
    adjacency: _core.Adjacency
    threads: int  # this step's share

    def propagate(self, values: NDArray[Any], layers: int, norm: str) -> NDArray[Any]:
        """Depths 0 to `layers`, along a new first axis."""
        return run_layers(self.adjacency, values, layers, norm, True, True, self.threads)


def map_steps(
    work: Callable[[ScoredStep], T],
    blocks: Iterable[EdgeBlock],
    history: LabelHistory,
    scoring: Scoring,
    threads: int,
) -> Iterator[T]:
    """Yield work(step) in row order, for each step that has a scored node."""
    options = scoring.for_core(history.classes)
    last = history.last_row

    def run(row: int, edges: StepEdges, share: int) -> list[T]:
        if scoring.isolated:
            nodes, adjacency = np.arange(edges.size, dtype=np.int32), edges.adjacency(share)
        else:
            nodes, adjacency = edges.active_adjacency(share)
        now, target = history.core.look_ahead(row, nodes, options, share)
        scored = adjacency.has_labelled_neighbor(now, share)
        if scoring.isolated:
            scored |= now != UNKNOWN
        target |= scored.view(np.int8) - 1
        if target.max(initial=UNKNOWN) == UNKNOWN:
            return []
        return [work(ScoredStep(row, nodes, now, target, adjacency, share))]

    for block in blocks:
        sizes = block.end - block.begin
        wanted = (sizes > 0) | scoring.isolated
        if last is not None:
            wanted &= block.rows + scoring.horizon <= last
        steps = wanted.nonzero()[0].tolist()
        jobs = ((int(block.rows[nth]), block.step(nth, history.size)) for nth in steps)
        largest = max(int(sizes.max(initial=1)), history.size if scoring.isolated else 1)
        lanes = min(threads, len(steps) // 2, _EVENTS_IN_FLIGHT // largest)
        if lanes < 2 or sizes.sum() < _WORTH_A_THREAD * len(steps):
            share = threads if largest > _WORTH_A_THREAD else 1
            results = (run(row, edges, share) for row, edges in jobs)
        else:
            results = in_order(lanes, (partial(run, *job, threads // lanes) for job in jobs))
        with Recycling(), closing(results):
            yield from chain.from_iterable(results)
