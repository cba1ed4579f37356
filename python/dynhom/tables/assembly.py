"""The arguments of `load` and `scan`, and the way from their tables to a graph."""

from collections.abc import Iterable, Mapping
from typing import Any

from numpy.typing import NDArray

from dynhom import _core
from dynhom.edges import checked_events, cut, time_span
from dynhom.errors import InputError
from dynhom.graph import TemporalGraph
from dynhom.tables.gathering import EdgeColumns, gather_edges
from dynhom.tables.graphs import graph_tables, is_plain_array
from dynhom.tables.ids import IdIndex
from dynhom.tables.labels import LabelRecords
from dynhom.tables.reader import Reader, open_edges, open_labels
from dynhom.threads import thread_count
from dynhom.time import Clock, StepRule, Timeline

STEPS = ("window", "step", "origin")
UNITS = ("time_unit", "time_format", "tz")
READING = ("time_format", "bad_rows")


class Assembly:
    """Opening it reads only the tables' first rows. `arguments` are all those of `load`."""

    def __init__(self, arguments: Mapping[str, Any]) -> None:
        self.arguments = dict(arguments)
        edges, self._labels = self.arguments.pop("edges"), self.arguments.pop("labels")
        self.weights, label = arguments["weights"], arguments["label"]
        self._listed_nodes = None
        attribute = label if self._labels is None else None
        graphs = graph_tables(edges, self.weights, attribute, arguments["directed"])
        if graphs is not None:
            edges, self._listed_nodes = graphs.edges, graphs.nodes
            self.weights = "weight" if "weight" in edges else self.weights
            if self._labels is None:
                self._labels, label = graphs.labels, None
        if self._labels is None:
            raise InputError("give a table of labels, or name their node attribute with label")
        columns = self._pick("src", "dst", "time", *READING)
        self.edges = open_edges(edges, weights=self.weights, **columns)

        positives = arguments["default_label"] is not None
        self.labels: Reader | None = None  # None for an array, which is indexed by id
        if positives or arguments["node"] is not None or not is_plain_array(self._labels):
            columns = self._pick("node", "label_time", *READING)
            self.labels = open_labels(self._labels, label=label, positives=positives, **columns)
            self._labels = None
        elif arguments["expiry"] is not None:
            raise InputError("expiry needs a table of labels with a time column")

    @property
    def threads(self) -> int:
        return thread_count(self.arguments["threads"])

    def new_index(self) -> IdIndex:
        """The index in which to encode the edges."""
        index = IdIndex()
        if self._listed_nodes is not None:
            index.encode(self._listed_nodes, self.threads)
        return index

    def load(self) -> TemporalGraph:
        index = self.new_index()
        return self.graph(index, gather_edges(self.edges, index, self.threads))

    def graph(
        self, index: IdIndex, table: EdgeColumns, unseen: Iterable[tuple[Any, Any]] = ()
    ) -> TemporalGraph:
        """If `table` is a sample, `unseen` yields the ends of all edges, should they be needed."""
        weights = self.weights if table.weights is None else table.weights
        if self.labels is None:
            return self._with_label_array(table.by_end(index.ids()), table, weights)
        threads = self.threads
        options = self._pick("unknown", "default_label")
        records = LabelRecords.read(self.labels, index, threads=threads, **options)
        nodes, rank = index.sorted(threads)
        labelled = records.labelled(len(index))
        reached = records.reach(table.by_end(labelled), table.src, table.dst)
        if not reached and not any(records.reach(labelled, *ends) for ends in unseen):
            raise records.unreached(self.edges)
        if not table.holds_positions(nodes):
            position = table.by_end(rank)
            for ends in (table.src, table.dst):
                _core.renumber(ends, position, threads)

        clock, ticks, label_ticks = Clock.read(table.times, records.times, **self._pick(*UNITS))
        options = {"size": len(nodes), "threads": threads, **self._pick("directed")}
        with self.edges.naming_lines():
            events, _, dropped = checked_events(table.src, table.dst, weights, **options)
        with (self.labels if ticks is None else self.edges).naming_lines():
            timeline, in_order = self._timeline(clock, label_ticks if ticks is None else ticks)
        expiry = self.arguments["expiry"]
        history = records.history(
            nodes, rank, label_ticks, timeline, expiry=expiry, threads=threads
        )
        lower, upper = timeline.lower, timeline.upper
        block = cut(events, ticks, lower, upper, in_order=in_order, threads=threads)
        dropped.update({**self.edges.dropped, **self.labels.dropped})
        features = self.arguments["features"]
        if features is not None:
            from dynhom.tables.features import read_features

            features, unused = read_features(
                features,
                index,
                nodes,
                rank,
                timeline,
                columns=self.arguments["feature_columns"],
                like_labels=self.labels,
                threads=threads,
            )
            dropped.update(unused)
        return TemporalGraph.from_parts(
            nodes=nodes,
            timeline=timeline,
            history=history,
            block=block,
            dropped=dropped,
            features=features,
        )

    def _with_label_array(
        self, ids: NDArray[Any], table: EdgeColumns, weights: Any
    ) -> TemporalGraph:
        if ids.dtype.kind != "i":
            raise InputError("an array of labels is indexed by id, so these ids need a table")
        options = self._pick("directed", "unknown", "features", "threads", *STEPS, *UNITS)
        graph = TemporalGraph(
            ids[table.src], ids[table.dst], table.times, self._labels, weights=weights, **options
        )
        graph.dropped.update(self.edges.dropped)
        return graph

    def _timeline(self, clock: Clock, ticks: Any) -> tuple[Timeline, bool]:
        """The steps that the ticks span, and whether the ticks are sorted."""
        steps = self._pick(*STEPS)
        if ticks is not None:
            first, last, in_order = time_span(ticks, self.threads)
            return StepRule.choose(clock, first, last, **steps).timeline(first, last), in_order
        if any(value is not None for value in steps.values()):
            raise InputError(
                "window, step and origin need times, and neither table has a time column; name it "
                f"with time or label_time. {self.edges.preview()}"
            )
        return Timeline.single(), True

    def _pick(self, *names: str) -> dict[str, Any]:
        return {name: self.arguments[name] for name in names}
