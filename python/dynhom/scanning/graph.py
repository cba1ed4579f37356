"""The graph that `scan` returns."""

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from dynhom.cluster import T, Work, map_shares, map_shuffled
from dynhom.edges import EdgeBlock
from dynhom.errors import InputError
from dynhom.graph import Graph
from dynhom.runs import Offsets
from dynhom.scanning.blocks import Order, Pass
from dynhom.scanning.budget import DEFAULT_NODE_BYTES, Budget
from dynhom.scanning.source import EdgeSource, stamps_of
from dynhom.scanning.survey import Survey, all_ends
from dynhom.snapshot import Snapshot
from dynhom.tables import Reader
from dynhom.tables.assembly import Assembly
from dynhom.threads import thread_count

_SURVEYED = ("timeline", "history", "features", "dropped")


class ScannedGraph(Graph):
    """It holds no edges and no temporary files between calls."""

    def __init__(self, assembly: Assembly, memory: int, spill_dir: str | None) -> None:
        if spill_dir is not None and not os.path.isdir(spill_dir):
            raise InputError(f"spill_dir must be a folder, and {spill_dir} is not one")
        self.directed = bool(assembly.arguments["directed"])
        self.weighted = assembly.weights is not None
        self._assembly: Assembly | None = assembly  # until the edges have been surveyed
        self._reader, self._spill_dir = assembly.edges, spill_dir
        self._stamps = stamps_of(assembly.edges)
        records = 0 if assembly.labels is None else assembly.labels.row_estimate
        weighted, id_length = "weight" in assembly.edges.roles, _id_length(assembly.edges)
        self._budget = Budget(memory, weighted, records=records, id_length=id_length)
        self._budget.require_nodes()

    def __getattr__(self, name: str) -> Any:
        if name not in _SURVEYED:
            raise AttributeError(f"a scanned graph has no attribute {name!r}")
        self.prepare()
        return self.__dict__[name]

    def __repr__(self) -> str:
        if self._assembly is None:
            return super().__repr__()
        return f"<ScannedGraph: about {self._reader.row_estimate:,} edges, not yet read>"

    def prepare(self, client: Any = None, threads: int | None = None) -> None:
        assembly = self._assembly
        if assembly is None:
            return
        self._require_unchanged()
        threads = assembly.arguments["threads"] if threads is None else threads
        reader, by_id = self._reader, assembly.labels is None
        work = partial(Survey.of, reader, self._budget)
        surveys = map_shares(work, client, threads)
        survey = next(surveys)
        for other in surveys:
            survey.absorb(other)
        if not survey.rows:
            raise InputError(f"there are no usable rows in {reader.parts[0].name}")
        survey.index.encode_stored(assembly.new_index().to_arrays())
        replace(self._budget, nodes=len(survey.index)).require_nodes()

        digest = survey.digest(by_id, self._budget.weighted)
        model = assembly.graph(survey.index, digest, all_ends(reader, survey.index, 1))
        nodes, timeline = model.nodes, model.timeline
        own_positions = by_id or (
            nodes.dtype.kind == "i" and nodes[0] == 0 == nodes[-1] + 1 - len(nodes)
        )
        lower, upper, clock = timeline.lower, timeline.upper, timeline.rule.clock
        if digest.times is None:
            lower, upper = np.zeros(len(timeline), np.int64), np.ones(len(timeline), np.int64)
            ticks = np.zeros(3 * len(survey.rows) + len(digest.src), np.int64)
        else:
            ticks = clock.ticks(digest.times)
            lower = np.maximum(lower, ticks.min())  # cumulative windows begin at minus infinity
        numbering = None if own_positions else (survey.index, survey.index.sorted(threads)[1])
        source = EdgeSource(
            reader, len(nodes), numbering, clock, lower, upper, self.directed, self.weighted
        )

        spans, sample = np.split(ticks, [3 * len(survey.rows)])
        sample = np.sort(sample)
        self._begin, self._end = (
            (sample.searchsorted(side) / survey.rate).astype(np.int64) for side in (lower, upper)
        )
        self._order = Order.of(survey.rows, spans[0::3], spans[1::3], source)
        if not survey.in_file_order:
            self._order = Order(np.zeros(0, np.int64), 2**62)
        of_sample = ("self-loops", "edges in no window")
        dropped = {why: rows for why, rows in model.dropped.items() if why not in of_sample}
        dropped.update(survey.dropped)
        if (lower[1:] > upper[:-1]).any() or spans.min() < lower[0] or spans.max() >= upper[-1]:
            outside = sum(map_shares(source.count_outside, client, threads))
            dropped.update({"edges in no window": outside} if outside else {})

        self._source, self._budget = source, replace(self._budget, nodes=len(nodes))
        self.timeline, self.history, self.features = timeline, model.history, model.features
        self._nodes, self.dropped, self._assembly = nodes, dropped, None

    @property
    def nodes(self) -> Any:
        self.prepare()
        return self._nodes

    def require_room(self, node_bytes: int) -> None:
        self._require_step(int(self._step_sizes().argmax()), node_bytes)

    def blocks(
        self, *, whole_steps: bool = True, threads: int | None = None
    ) -> Iterator[EdgeBlock]:
        if whole_steps:
            self.require_room(DEFAULT_NODE_BYTES)
        reading = self._pass(threads)
        if self._order.held <= self._budget.capacity:
            yield from reading.streamed(self._order)
        else:
            yield from reading.spilled(whole_steps)
        self._require_unchanged()

    def block_of(self, row: int) -> EdgeBlock:
        reading = self._pass(None)
        self._require_step(row, 0)
        lower, upper = self._source.lower[row], self._source.upper[row]
        runs = (run.between(lower, upper).copy() for run in reading.runs())
        return reading.block(runs, row, row + 1)

    def __iter__(self) -> Iterator[Snapshot]:
        for block in self.blocks():
            for nth, row in enumerate(block.rows.tolist()):
                yield Snapshot(self, row, block.step(nth, self.history.size))

    def map_blocks(
        self, work: Work[T], *, whole_steps: bool, client: Any, threads: int | None
    ) -> Iterator[T]:
        if client is None:
            return super().map_blocks(work, whole_steps=whole_steps, client=None, threads=threads)
        self._require_unchanged()
        sizes = self._begin, self._end
        capacity = self._budget.capacity
        return map_shuffled(work, self._source, sizes, capacity, whole_steps, client, threads)

    def _pass(self, threads: int | None) -> Pass:
        self.prepare(threads=threads)
        self._require_unchanged()
        return Pass(self._source, self._budget, self._spill_dir, thread_count(threads))

    def _step_sizes(self) -> Offsets:
        """Estimated from the sample."""
        self.prepare()
        return self._end - self._begin

    def _require_step(self, row: int, node_bytes: int) -> None:
        self._budget.require_step(int(self._step_sizes()[row]), node_bytes, f"step {row:,}")

    def _require_unchanged(self) -> None:
        now = stamps_of(self._reader)
        for name in self._stamps:
            if now.get(name) != self._stamps[name]:
                raise InputError(f"{name} has changed since it was scanned; call scan again")


def _id_length(reader: Reader) -> int:
    """The longest of the first few ids that are text, or 0."""
    first = map(str, reader.parts[0].head(reader.columns[0]["src"]))
    return max((len(own) for own in first if len(own) > 18 or not own.isdigit()), default=0)
