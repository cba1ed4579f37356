"""Graphs: labelled nodes, a timeline, and a source of each step's edges."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dynhom.arrays import as_array, column
from dynhom.classes import AUTO
from dynhom.cluster import T, Work, map_block
from dynhom.edges import EdgeBlock, checked_events, cut, time_span
from dynhom.errors import CellError, InputError
from dynhom.features import FeatureArray, Features
from dynhom.labels import LabelHistory
from dynhom.snapshot import Snapshot
from dynhom.threads import thread_count
from dynhom.time import Clock, StepRule, Timeline


class Graph(ABC):
    """What every measure takes. Subclasses differ only in where a step's edges come from."""

    timeline: Timeline
    history: LabelHistory
    directed: bool
    weighted: bool
    dropped: dict[str, int]  # rows, by reason
    features: Features | None

    @abstractmethod
    def blocks(
        self, *, whole_steps: bool = True, threads: int | None = None
    ) -> Iterator[EdgeBlock]:
        """Every row's edges, in order. Unless `whole_steps`, a row may be split by receiver."""

    @abstractmethod
    def block_of(self, row: int) -> EdgeBlock:
        """A block that holds the whole of one row."""

    def prepare(self, client: Any = None, threads: int | None = None) -> None:  # noqa: B027
        """Do whatever reading was put off until the graph's first use."""

    def require_room(self, node_bytes: int) -> None:  # noqa: B027
        """Refuse a measure that takes steps whole, if one of them would exceed a memory budget."""

    def map_blocks(
        self, work: Work[T], *, whole_steps: bool, client: Any, threads: int | None
    ) -> Iterator[T]:
        """Yield work(block, threads) in order, from here or from the workers of a Dask client."""
        for block in self.blocks(whole_steps=whole_steps, threads=threads):
            if client is None:
                yield work(block, thread_count(threads))
            else:
                yield from map_block(work, block, client, threads)

    @cached_property
    def nodes(self) -> NDArray[Any]:
        """The ids, sorted. Every per-node array follows this order."""
        return np.arange(self.history.size)

    @property
    def classes(self) -> NDArray[Any]:
        """The labels that occur, sorted."""
        return self.history.classes

    @property
    def start(self) -> NDArray[Any]:
        """When each step begins."""
        return self.timeline.start

    def __len__(self) -> int:
        return len(self.timeline)

    def __getitem__(self, t: int) -> Snapshot:
        if not isinstance(t, Integral):
            raise TypeError(f"a graph is indexed by the number of a step, not by {t!r}")
        if not -len(self) <= t < len(self):
            raise IndexError(f"there is no step {t}: the graph has {len(self):,}")
        row = int(t) % len(self)
        block = self.block_of(row)
        return Snapshot(self, row, block.step(row - int(block.rows[0]), self.history.size))

    def __iter__(self) -> Iterator[Snapshot]:
        return (self[t] for t in range(len(self)))

    def __repr__(self) -> str:
        return (
            f"<{type(self).__name__}: {self.history.size:,} nodes, {len(self.classes):,} classes, "
            f"{len(self):,} steps ({self.timeline.description})>"
        )


class TemporalGraph(Graph):
    """A stream of edges among nodes 0 to n - 1, cut into steps, with the nodes' labels.

    `time` may be None for a graph that is the same at every step. `labels` has shape (n,), or
    (steps, n) where row k is step k. `weights` is "count" or an array. int32 and int64 arrays are
    read in place, so leave them unchanged. For files, frames and other ids, use `load`.

    >>> g = TemporalGraph([0, 1, 2], [1, 2, 3], [0, 0, 1], [[0, 0, 1, 1], [0, 1, 1, 1]])
    >>> len(g), g.classes.tolist()
    (2, [0, 1])
    """

    def __init__(
        self,
        src: Any,
        dst: Any,
        time: Any = None,
        labels: Any = None,
        *,
        window: Any = None,
        step: Any = None,
        origin: Any = None,
        tz: Any = None,
        time_unit: str | None = None,
        time_format: str | None = None,
        directed: bool = False,
        weights: Any = None,
        unknown: Any = AUTO,
        features: Any = None,
        threads: int | None = None,
    ) -> None:
        threads = thread_count(threads)
        matrix, timeless = _label_matrix(labels)
        try:
            size = None if matrix is None else matrix.shape[1]
            events, size, dropped = checked_events(
                src, dst, weights, size=size, directed=directed, threads=threads
            )
        except CellError as error:
            if matrix is None or timeless or not str(error).startswith("edge"):
                raise
            raise InputError(
                f"{error}. Labels of shape {matrix.shape} are read as (steps, nodes); one-hot and "
                "multi-label rows are not supported"
            ) from None
        if len(events.src) == 0:
            raise InputError("there are no edges")
        if matrix is None:
            matrix, unknown = np.full((1, size), -1, np.int8), -1

        ticks, in_order = None, True
        if time is not None:
            times = column(time, "time") if isinstance(time, np.ndarray) else time
            clock, ticks, _ = Clock.read(times, time_unit=time_unit, time_format=time_format, tz=tz)
            if len(ticks) != len(events.src):
                raise InputError(
                    f"src and time differ in length: {len(events.src):,} and {len(ticks):,}"
                )
            first, last, in_order = time_span(ticks, threads)
            rule = StepRule.choose(clock, first, last, window=window, step=step, origin=origin)
            timeline = rule.timeline(first, last)
        elif origin is not None or any(str(own) not in ("None", "1") for own in (window, step)):
            raise InputError("window, step and origin need the edges' times, and time is None")
        elif timeless:
            timeline = Timeline.single()
        else:
            timeline = StepRule.choose(Clock(), 0, 0, window=1).timeline(0, len(matrix) - 1)

        row0, last_row = 0, None
        if not timeless:
            row0, last_row = timeline.label_row0, _last_label_row(len(matrix), timeline)
        self._assemble(
            timeline,
            LabelHistory.from_matrix(matrix, row0, last_row, unknown, threads),
            cut(events, ticks, timeline.lower, timeline.upper, in_order=in_order, threads=threads),
            dropped,
            None if features is None else FeatureArray.checked(features, size, timeline),
        )

    @classmethod
    def from_parts(
        cls,
        *,
        nodes: NDArray[Any],
        timeline: Timeline,
        history: LabelHistory,
        block: EdgeBlock,
        dropped: dict[str, int],
        features: Features | None = None,
    ) -> "TemporalGraph":
        """For readers, which have checked the parts."""
        graph = cls.__new__(cls)
        graph.nodes = nodes
        graph._assemble(timeline, history, block, dropped, features)
        return graph

    def _assemble(
        self,
        timeline: Timeline,
        history: LabelHistory,
        block: EdgeBlock,
        dropped: dict[str, int],
        features: Features | None,
    ) -> None:
        self.timeline, self.history, self.features = timeline, history, features
        self.directed, self.weighted = block.events.directed, block.events.weighted
        self._block = block
        self.dropped = {**dropped, "edges in no window": block.unused} if block.unused else dropped

    def blocks(
        self, *, whole_steps: bool = True, threads: int | None = None
    ) -> Iterator[EdgeBlock]:
        yield self._block

    def block_of(self, row: int) -> EdgeBlock:
        return self._block


def require_graph(g: object, client: Any = None, threads: int | None = None) -> None:
    """Refuse anything but a graph with two classes or more, reading it first if need be."""
    if not isinstance(g, Graph):
        raise InputError(
            f"expected a graph from load(), scan() or TemporalGraph(), not {type(g).__name__}"
        )
    g.prepare(client, threads)
    if len(g.classes) == 0:
        raise InputError("no node has a label")
    if len(g.classes) == 1:
        raise InputError(
            f"the labels have one class only, {g.classes.tolist()[0]!r}, and this needs two; "
            "for a list of positives, name the other class with default_label"
        )


def _label_matrix(labels: Any) -> tuple[NDArray[Any] | None, bool]:
    """The labels with a row for each step, and whether the one row holds at every step."""
    if labels is None:
        return None, True
    matrix = as_array(labels, "labels")
    if matrix.ndim in (2, 3) and matrix.shape[-1] == 1:
        matrix = matrix[..., 0]
    if matrix.ndim not in (1, 2) or matrix.size == 0:
        raise InputError(
            f"labels must have shape (nodes,) or (steps, nodes), not {matrix.shape}"
            + ("; multi-label input is not supported" if matrix.ndim > 2 else "")
        )
    return (matrix[None], True) if matrix.ndim == 1 else (matrix, False)


def _last_label_row(rows: int, timeline: Timeline) -> int:
    first, last = timeline.label_row0, timeline.label_row0 + len(timeline) - 1
    if first < 0 or last >= rows:
        raise InputError(
            f"the label matrix is too short: its rows are steps 0 to {rows - 1:,}, and the edges "
            f"lie in steps {first:,} to {last:,}"
            + ("; set origin to the time at which row 0 begins" if first != 0 else "")
        )
    defined = timeline.last_defined_row
    return rows - 1 - first if defined is None else min(rows - 1 - first, defined)
