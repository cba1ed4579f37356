"""How far `dynamic` can be trusted: its interval, and its level by chance."""

from collections.abc import Callable, Iterator

import numpy as np

from dynhom.edges import EdgeBlock, Events, StepEdges
from dynhom.graph import Graph
from dynhom.scored_steps import ScoredStep, map_steps
from dynhom.scoring import Scoring
from dynhom.tally import Cells, Floats, count_block, ratio

GROUPS = 20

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


def chance_by_class(g: Graph, scoring: Scoring, threads: int) -> Floats:
    """The mean of `by_class` over all shuffles of the other labelled neighbours' labels, exactly.

    A node keeps its own label, so the level includes what labels that merely persist give.
    """
    classes = len(g.classes)

    def expected(step: ScoredStep) -> tuple[int, Floats]:
        sums = step.adjacency.chance_sums(step.now, step.target, classes, scoring.average == "edge")
        return step.row, ratio(sums[:classes], sums[classes:])

    by_class = np.full((len(g), classes), np.nan)
    for row, values in map_steps(expected, g.blocks(threads=threads), g.history, scoring, threads):
        by_class[row] = values
    return by_class


def _steps(g: Graph, threads: int) -> Iterator[tuple[int, StepEdges]]:
    for block in g.blocks(threads=threads):
        for nth in np.flatnonzero(block.end > block.begin).tolist():
            yield int(block.rows[nth]), block.step(nth, g.history.size)


def _count(g: Graph, row: int, events: Events, scoring: Scoring, threads: int) -> list[Cells]:
    rows, begin, end = np.array([[row], [0], [len(events.src)]], np.int64)
    return count_block(EdgeBlock(events, rows, begin, end), g.history, scoring, threads)
