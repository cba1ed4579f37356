"""How far `dynamic` can be trusted: each figure recounts the steps with their edges altered."""

from collections.abc import Callable, Iterator

import numpy as np

from dynhom.classes import UNKNOWN
from dynhom.edges import EdgeBlock, Events, StepEdges
from dynhom.graph import Graph
from dynhom.scoring import Scoring
from dynhom.tally import Cells, Floats, count_block, ratio

GROUPS = 20
MAX_SHUFFLES = 10_000

# Turns the counts of all steps, made with the given scoring, into `dynamic`.
Reduce = Callable[[list[list[Cells]], Scoring], Floats]


def jackknife_interval(
    g: Graph, scoring: Scoring, dynamic: Floats, confidence: float, reduce: Reduce, threads: int
) -> Floats:
    """Delete each of 20 groups of nodes in turn, with their edges.

    Shares that rest on the same neighbours are not independent, and deleting nodes allows for that.
    """
    from scipy.special import stdtrit

    group = (np.random.default_rng(0).permutation(g.history.size) % GROUPS).astype(np.uint8)
    scorings = [scoring.without(group == deleted) for deleted in range(GROUPS)]
    parts: list[list[list[Cells]]] = [[] for _ in scorings]
    for row, step in _steps(g, threads):
        events = step.events
        of_src, of_dst = group[events.src], group[events.dst]
        for deleted, own in enumerate(scorings):
            # Kernels skip self-loops.
            dst = np.where((of_src == deleted) | (of_dst == deleted), events.src, events.dst)
            parts[deleted].append(_count(g, row, events._replace(dst=dst), own, threads))
    replicates = [reduce(*replicate) for replicate in zip(parts, scorings, strict=True)]
    error = np.sqrt((GROUPS - 1) * np.var(replicates, axis=0))
    reach = stdtrit(GROUPS - 1, (1 + confidence) / 2) * error
    return np.column_stack([dynamic - reach, dynamic + reach]).clip(0, 1)


def chance_level(
    g: Graph, scoring: Scoring, shuffles: int, key: int, reduce: Reduce, threads: int
) -> Floats:
    """The mean of `dynamic` when each step's labelled nodes swap places at random.

    A node takes its target along, so the level includes what labels that merely persist give.
    """
    parts: list[list[list[Cells]]] = [[] for _ in range(shuffles)]
    place = np.arange(g.history.size, dtype=np.int32)
    for row, step in _steps(g, threads):
        events, active = step.events, step.active_adjacency(threads)[0]
        labelled = active[g.history.codes_at(row, active) != UNKNOWN]
        rng = np.random.default_rng([key, row])
        for own in parts:
            place[labelled] = rng.permutation(labelled)
            moved = events._replace(src=place[events.src], dst=place[events.dst])
            own.append(_count(g, row, moved, scoring, threads))
        place[labelled] = labelled
    replicates = np.array([reduce(own, scoring) for own in parts])
    return ratio(np.nansum(replicates, axis=0), np.isfinite(replicates).sum(axis=0))


def _steps(g: Graph, threads: int) -> Iterator[tuple[int, StepEdges]]:
    for block in g.blocks(threads=threads):
        for nth in np.flatnonzero(block.end > block.begin).tolist():
            yield int(block.rows[nth]), block.step(nth, g.history.size)


def _count(g: Graph, row: int, events: Events, scoring: Scoring, threads: int) -> list[Cells]:
    rows, begin, end = np.array([[row], [0], [len(events.src)]], np.int64)
    return count_block(EdgeBlock(events, rows, begin, end), g.history, scoring, threads)
