"""How far `dynamic` can be trusted: its interval, and its level by chance."""

from collections.abc import Callable, Iterator

import numpy as np

from dynhom.classes import UNKNOWN
from dynhom.edges import EdgeBlock, Events, StepEdges
from dynhom.graph import Graph
from dynhom.scored_steps import ScoredStep, map_steps
from dynhom.scoring import Scoring
from dynhom.tally import Cells, Floats, count_block, ratio, sum_by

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
        from scipy.sparse import csr_array

        starts, senders, weights = step.adjacency.compress(step.threads)
        adjacency = csr_array((weights, senders, starts), shape=(len(step.nodes),) * 2)
        labelled = step.now != UNKNOWN
        in_pool = np.zeros_like(labelled)
        in_pool[senders] = True
        in_pool &= labelled
        pool = np.bincount(step.now[in_pool], minlength=classes)

        scored = np.flatnonzero(step.target != UNKNOWN)
        target, heard = step.target[scored].astype(np.intp), (adjacency @ labelled)[scored]
        stays, own = step.now[scored] == target, in_pool[scored]
        share = (pool[target] - (own & stays)) / np.maximum(pool.sum() - own, 1)
        hits, whole = stays + heard * share, labelled[scored] + heard
        if scoring.average == "edge":
            return step.row, ratio(sum_by(target, hits, classes), sum_by(target, whole, classes))
        members = np.bincount(target, minlength=classes)
        return step.row, ratio(sum_by(target, hits / whole, classes), members)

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
