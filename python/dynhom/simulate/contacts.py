"""The forms in which an epidemic's graph may be given, brought to one."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dynhom import _core
from dynhom.errors import InputError, whole_number

Ids = NDArray[np.signedinteger[Any]]

STATIC_STEPS = 30
MAX_STEPS = 10**6


@dataclass(frozen=True)
class Contacts:
    """Edges sorted by step; without `time`, every step has them all."""

    src: Ids
    dst: Ids
    time: Ids | None
    nodes: int
    steps: int

    def during(self, step: int) -> tuple[Ids, Ids]:
        if self.time is None:
            return self.src, self.dst
        begin, end = self.time.searchsorted(np.array([step, step + 1], self.time.dtype))
        return self.src[begin:end], self.dst[begin:end]


def read_contacts(graph: Any, *, nodes: int | None, steps: int | None) -> Contacts:
    """Read ``(src, dst)``, ``(src, dst, time)`` or a square SciPy sparse matrix."""
    if hasattr(graph, "tocoo"):
        if graph.shape != (graph.shape[0],) * 2:
            raise InputError(f"the adjacency matrix must be square, not of shape {graph.shape}")
        nodes = graph.shape[0] if nodes is None else nodes
        graph = graph.nonzero()
    if not isinstance(graph, tuple | list | np.ndarray) or len(graph) not in (2, 3):
        raise InputError(
            "graph must be (src, dst), (src, dst, time) or a SciPy sparse matrix; "
            "transpose an array that has one row per edge"
        )
    src, dst, *rest = map(_counting_numbers, graph, ("src", "dst", "time"))
    if any(len(column) != len(src) for column in (dst, *rest)):
        raise InputError(f"the edge arrays differ in length: {[len(c) for c in graph]}")
    if src.dtype != dst.dtype:
        src, dst = src.astype(np.int64), dst.astype(np.int64)
    seen = int(max(src.max(), dst.max())) + 1
    nodes = whole_number(
        seen if nodes is None else nodes, "the number of nodes", least=seen, most=_core.MAX_NODES
    )
    if not rest:
        steps = STATIC_STEPS if steps is None else steps
        return Contacts(
            src, dst, None, nodes, whole_number(steps, "steps", least=1, most=MAX_STEPS)
        )
    if steps is not None:
        raise InputError("steps= is for a graph without time; here the edges' times give the steps")
    time = rest[0]
    if (time[1:] < time[:-1]).any():
        order = time.argsort()
        src, dst, time = src[order], dst[order], time[order]
    if time[-1] >= MAX_STEPS:
        raise InputError(
            f"time must number the steps from 0 and stay below {MAX_STEPS:,}, but reaches "
            f"{time[-1]}; pass (time - time.min()) // window"
        )
    return Contacts(src, dst, time, nodes, int(time[-1]) + 1)


def _counting_numbers(values: Any, name: str) -> Ids:
    array = np.asarray(values)
    if array.ndim != 1 or not array.size or array.dtype.kind not in "iu" or np.ma.is_masked(values):
        raise InputError(
            f"{name} must be a one-dimensional array of integers with no gaps, not empty"
        )
    ids: Ids = np.require(array, np.int32 if array.dtype == np.int32 else np.int64, ["C", "A"])
    if ids.min() < 0:
        raise InputError(f"{name} must count from 0, but holds {array[ids.argmin()]}")
    return ids
