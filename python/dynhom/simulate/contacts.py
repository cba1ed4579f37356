"""The forms in which an epidemic's graph may be given, brought to one."""

from typing import Any

import numpy as np

from dynhom import _core
from dynhom.edges import EdgeBlock, cut
from dynhom.errors import InputError, whole_number
from dynhom.graph import TemporalGraph
from dynhom.time import Clock, StepRule, Timeline

MAX_STEPS = 10**5


def contact_graph(graph: Any, nodes: int | None, directed: bool, threads: int) -> TemporalGraph:
    if isinstance(graph, TemporalGraph):
        if nodes not in (None, graph.history.size) or (directed and not graph.directed):
            raise InputError("a TemporalGraph brings its own nodes and direction; leave them out")
        return graph
    if hasattr(graph, "tocoo"):
        if graph.shape != (graph.shape[0],) * 2:
            raise InputError(f"the adjacency matrix must be square, not of shape {graph.shape}")
        nodes = graph.shape[0] if nodes is None else nodes
        graph = graph.nonzero()
    if not isinstance(graph, tuple | list) and getattr(graph, "ndim", 0) != 2:
        raise InputError(
            "graph must be (src, dst), (src, dst, time), a SciPy sparse matrix or a graph from "
            f"load() or TemporalGraph(), not {type(graph).__name__}"
        )
    if len(graph) not in (2, 3) or hasattr(graph, "columns"):
        raise InputError("graph must be (src, dst) or (src, dst, time), not a row for each edge")
    labels = None
    if nodes is not None:
        labels = np.zeros(whole_number(nodes, "nodes", least=1, most=_core.MAX_NODES), np.int8)
    src, dst, time = (*graph, None)[:3]
    try:
        return TemporalGraph(src, dst, time, labels, directed=directed, threads=threads)
    except InputError as error:
        if "window" not in str(error):
            raise
        raise InputError(f"{error}. Give that to TemporalGraph, and pass the graph here") from None


def repeated(block: EdgeBlock, steps: int) -> tuple[int, Timeline, EdgeBlock]:
    """The rounds, timeline and edges of an epidemic on a graph that never changes."""
    if np.ptp(block.begin) or np.ptp(block.end):
        raise InputError("steps is for a graph that never changes; this one has its own steps")
    steps = whole_number(steps, "steps", least=1, most=MAX_STEPS)
    timeline = numbered_steps(steps + 1)
    events = block.events.between(block.begin[0], block.end[0])
    return steps, timeline, cut(events, None, timeline.lower, timeline.upper, in_order=True)


def numbered_steps(steps: int) -> Timeline:
    return StepRule.choose(Clock(), 0, 0, window=1).timeline(0, steps - 1)
