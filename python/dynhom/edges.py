"""Checked edge columns, and the range of them that each step holds."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dynhom import _core
from dynhom.arrays import column, packed, reals
from dynhom.errors import CellError, InputError
from dynhom.threads import thread_count


class Events(NamedTuple):
    """Edges as kernels take them. Ends are node positions, both int32 or both int64."""

    src: NDArray[Any]
    dst: NDArray[Any]
    weight: NDArray[np.float64] | None
    directed: bool
    weighted: bool  # repeats add up, even with no column of weights

    def between(self, begin: int, end: int) -> "Events":
        weight = None if self.weight is None else self.weight[begin:end]
        return Events(
            self.src[begin:end], self.dst[begin:end], weight, self.directed, self.weighted
        )


class StepEdges:
    """One step's events among `size` nodes. Each form of its adjacency is built at most once."""

    def __init__(self, events: Events, size: int) -> None:
        self.events, self.size = events, size
        self._whole: _core.Adjacency | None = None
        self._active: tuple[NDArray[np.int32], _core.Adjacency] | None = None

    def adjacency(self, threads: int) -> _core.Adjacency:
        if self._whole is None:
            self._whole = _core.Adjacency(self.events, self.size, threads)
        return self._whole

    def active_adjacency(self, threads: int) -> tuple[NDArray[np.int32], _core.Adjacency]:
        """The nodes that have an edge, in order, and the adjacency over their positions."""
        if self._active is None:
            self._active = _core.active_adjacency(self.events, self.size, threads)
        return self._active

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.events, self.size)


@dataclass(frozen=True, eq=False)
class EdgeBlock:
    """Result row rows[k] holds the events from begin[k] to end[k]. Rows ascend."""

    events: Events
    rows: NDArray[np.int64]
    begin: NDArray[np.int64]
    end: NDArray[np.int64]
    _latest: dict[tuple[int, int], StepEdges] = field(default_factory=dict, init=False, repr=False)

    def step(self, nth: int, size: int) -> StepEdges:
        """The latest step is kept, so edges with no time are built once for all steps."""
        span = (int(self.begin[nth]), int(self.end[nth]))
        edges = self._latest.get(span)
        if edges is None:
            self._latest.clear()
            edges = self._latest[span] = StepEdges(self.events.between(*span), size)
        return edges

    @cached_property
    def unused(self) -> int:
        """The events that lie in no step."""
        fresh = self.end - np.maximum(self.begin, np.concatenate((self.begin[:1], self.end[:-1])))
        return len(self.events.src) - int(fresh.sum())


def checked_events(
    src: Any,
    dst: Any,
    weights: Any = None,
    *,
    size: int | None,
    directed: bool = False,
    threads: int | None = None,
) -> tuple[Events, int, dict[str, int]]:
    """Check node positions and weights. Returns the events, the node count and the rows dropped.

    With no `size`, the largest id gives it. Kernels skip the dropped rows.
    """
    src, dst = _positions(src, "src"), _positions(dst, "dst")
    if len(src) != len(dst):
        raise InputError(f"src and dst differ in length: {len(src):,} and {len(dst):,}")
    if src.dtype != dst.dtype:
        src, dst = packed(src, np.int64), packed(dst, np.int64)
    largest, loops = _core.survey_ends(src, dst, thread_count(threads))
    limit = _core.MAX_NODES if size is None else size
    if len(src) and largest >= limit:
        row = int(np.argmax((src < 0) | (src >= limit) | (dst < 0) | (dst >= limit)))
        raise CellError(
            f"edge {row} joins nodes {src[row]} and {dst[row]}, and ids outside 0 to "
            f"{limit - 1:,} are out of range; use load() for other ids",
            row,
        )
    dropped = {"self-loops": loops} if loops else {}
    weight = None
    if isinstance(weights, str):
        if weights != "count":
            raise InputError(f"weights must be 'count' or an array of numbers, not {weights!r}")
    elif weights is not None:
        weight = packed(reals(column(weights, "weights"), "weights"), np.float64)
        if len(weight) != len(src):
            raise InputError(f"src and weights differ in length: {len(src):,} and {len(weight):,}")
        if len(weight) and _least_weight(weight, thread_count(threads)) == 0:
            dropped["edges of weight 0"] = int(np.count_nonzero((weight == 0) & (src != dst)))
    events = Events(src, dst, weight, bool(directed), weights is not None)
    return events, largest + 1 if size is None else size, dropped


def time_span(ticks: NDArray[Any], threads: int | None = None) -> tuple[Any, Any, bool]:
    """The first and last of the times, and whether they are sorted."""
    first, last, in_order, has_nan = _core.extent(ticks, thread_count(threads))
    if has_nan or first == -np.inf or last == np.inf:
        row = int(np.argmin(np.isfinite(ticks)))
        raise CellError(f"time {row} is {ticks[row]}; times must be finite, not NaN", row)
    return first, last, in_order


def cut(
    events: Events,
    ticks: NDArray[Any] | None,
    lower: NDArray[Any],
    upper: NDArray[Any],
    *,
    in_order: bool,
    first_row: int = 0,
    threads: int | None = None,
) -> EdgeBlock:
    """Find the events in each [lower, upper). Sorted ones stay in place; no ticks means all."""
    rows = np.arange(first_row, first_row + len(upper), dtype=np.int64)
    if ticks is None:
        return EdgeBlock(events, rows, np.zeros_like(rows), np.full_like(rows, len(events.src)))
    if in_order:
        return EdgeBlock(events, rows, _search(ticks, lower), _search(ticks, upper))
    bounds = np.unique(np.concatenate((lower, upper)))
    src, dst, weight, starts = _core.group_by_time(
        events.src, events.dst, events.weight, ticks, bounds, thread_count(threads)
    )
    grouped = events._replace(src=src, dst=dst, weight=None if events.weight is None else weight)
    begin, end = (starts[bounds.searchsorted(side) + 1] for side in (lower, upper))
    return EdgeBlock(grouped, rows, begin, end)


def _search(ticks: NDArray[Any], bounds: NDArray[Any]) -> NDArray[np.int64]:
    if ticks.dtype != np.int32:
        return ticks.searchsorted(bounds)
    # NumPy would widen all of the ticks to match the bounds.
    places = ticks.searchsorted(bounds.clip(-(2**31), 2**31 - 1).astype(np.int32))
    return np.where(bounds >= 2**31, len(ticks), places)


def _positions(values: Any, name: str) -> NDArray[Any]:
    ids = column(values, name)
    if ids.dtype.kind == "f":
        faulty = (ids != np.floor(ids)) | (np.abs(ids) > _core.MAX_NODES)
        if faulty.any():
            row = int(np.argmax(faulty))
            raise CellError(
                f"{name}[{row}] is {ids[row]}, which is fractional, missing or out of range; "
                "ids must be whole numbers",
                row,
            )
    elif ids.dtype.kind not in "iu":
        raise InputError(
            f"{name} must hold whole numbers from 0 on, not {ids.dtype}; use load() for other ids"
        )
    narrow = ids.itemsize < 4 or (ids.itemsize == 4 and ids.dtype.kind == "i")
    return packed(ids, np.int32 if narrow else np.int64)


def _least_weight(weight: NDArray[np.float64], threads: int) -> float:
    least, most, _, has_nan = _core.extent(weight, threads)
    if has_nan or least < 0 or most > _core.MAX_WEIGHT:
        row = int(np.argmin((weight >= 0) & (weight <= _core.MAX_WEIGHT)))
        raise CellError(
            f"weight {row} is {weight[row]}; weights must not be negative, NaN or above "
            f"{_core.MAX_WEIGHT:g}",
            row,
        )
    return float(least)
