"""Dynamic and static homophily, and the neighbour counts behind them."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dynhom import _core
from dynhom.conventions import Conventions
from dynhom.edges import EdgeBlock
from dynhom.errors import InputError, confidence_level
from dynhom.graph import Graph, require_graph
from dynhom.homophily_result import Homophily, mean_over_classes
from dynhom.labels import LabelHistory
from dynhom.presentation import Result
from dynhom.resampling import chance_by_class, jackknife_interval
from dynhom.scoring import Scoring
from dynhom.snapshot import Snapshot
from dynhom.tally import Cells, Floats, Table, Tally, count_block, count_isolated
from dynhom.threads import thread_count

NO_LABELLED_EDGE = (
    "no edge joins two labelled nodes at any step: check that the edges and the labels use the "
    "same ids, and that the labels are recorded before the edges end"
)


def homophily(
    g: Graph,
    horizon: int = 1,
    among: Any = None,
    mask: Any = None,
    average: str = "node",
    isolated: bool = False,
    *,
    confidence: float | None = None,
    chance: bool = False,
    client: Any = None,
    threads: int | None = None,
) -> Homophily:
    """Dynamic and static homophily at each step (Ito, Koutra and Wiens, AISTATS 2025).

    A node is scored if it has a labelled neighbour, its label `horizon` steps later is known, its
    label now is one of `among`, and it passes `mask`. `isolated=True` also scores labelled nodes
    with no labelled neighbour. `average="edge"` pools the counts instead of averaging the shares.

    A `confidence` such as 0.95 adds `interval`, for `dynamic`. `chance=True` adds `chance`: what
    `dynamic` would be on average if the neighbours' labels were shuffled.

    With a Dask `client`, its workers do the counting.

    >>> import dynhom as dh
    >>> g = dh.TemporalGraph([0, 1, 2], [1, 2, 3], None, [[1, 0, 0, 0], [1, 1, 0, 0]])
    >>> dh.homophily(g).by_class[0].round(3).tolist()
    [1.0, 0.417]
    """
    require_graph(g, client, threads)
    scoring = Scoring.checked(horizon, among, mask, average, isolated)
    history, rows = g.history, len(g)
    scoring.require_fit(g.classes, rows, history.size)
    confidence = None if confidence is None else confidence_level(confidence)
    if confidence is not None or chance:
        if client is not None:
            raise InputError("confidence and chance do not run on a cluster; leave them out")
        g.require_room(0)
    work = partial(_count, history, scoring)
    parts = list(g.map_blocks(work, whole_steps=False, client=client, threads=threads))
    threads = thread_count(threads)
    tally = _total(g, parts, scoring)
    if not len(tally.tables[Table.STATIC_NODES][0]) and not len(tally.tables[Table.SCORED][0]):
        raise InputError(NO_LABELLED_EDGE)
    result = Homophily.from_tally(tally, g.start, history, scoring, Conventions.of(g, scoring))

    def recounted(parts: list[list[Cells]], scoring: Scoring) -> Floats:
        return replace(result, _tally=_total(g, parts, scoring)).dynamic

    if confidence is not None:
        interval = jackknife_interval(g, scoring, result.dynamic, confidence, recounted, threads)
        result = replace(result, interval=interval)
    if chance:
        result = replace(result, chance=mean_over_classes(chance_by_class(g, scoring, threads)))
    return result


def _count(history: LabelHistory, scoring: Scoring, block: EdgeBlock, threads: int) -> list[Cells]:
    return count_block(block, history, scoring, threads)


def _total(g: Graph, parts: list[list[Cells]], scoring: Scoring) -> Tally:
    if scoring.isolated:
        parts = [*parts, count_isolated(len(g), g.history, scoring)]
    return Tally.total(parts, len(g), g.history.width)


@dataclass(frozen=True, eq=False, repr=False)
class NeighborCounts(Result):
    """`counts[i, c]` is how many neighbours of nodes[i] are in classes[c], or what they weigh."""

    nodes: NDArray[Any]
    classes: NDArray[Any]
    counts: NDArray[Any]

    @property
    def title(self) -> str:
        return "Neighbours of each node, by class"

    def columns(self) -> dict[str, NDArray[Any]]:
        names = (f"count_{label}" for label in self.classes.tolist())
        return {"node": self.nodes, **dict(zip(names, self.counts.T, strict=True))}

    @property
    def shape(self) -> tuple[int, ...]:
        return self.counts.shape

    def __getitem__(self, index: Any) -> Any:
        return self.counts[index]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return self.counts.astype(dtype or self.counts.dtype, copy=bool(copy))


def neighbor_counts(step: Snapshot, *, threads: int | None = None) -> NeighborCounts:
    """For each node of `g[t]`, its labelled neighbours in each class, not counting itself.

    >>> import dynhom as dh
    >>> g = dh.TemporalGraph([0, 0, 0], [1, 2, 2], None, ["a", "a", "b"])
    >>> dh.neighbor_counts(g[0]).counts.tolist()
    [[1, 1], [1, 0], [1, 0]]
    """
    if not isinstance(step, Snapshot):
        raise InputError(f"expected one step of a graph, g[t], not {type(step).__name__}")
    g, history, threads = step.graph, step.graph.history, thread_count(threads)
    events = step.step_edges.events
    counts: NDArray[Any]
    if events.weight is None:
        counts = _core.count_neighbors(events, step.row, history.core, threads)
        counts = counts.reshape(history.size, history.width)
    else:
        one_hot = history.codes_at(step.row)[:, None] == np.arange(history.width)
        counts = step.to_scipy(threads=threads).T @ one_hot
    return NeighborCounts(g.nodes, g.classes, counts[:, : len(g.classes)])
