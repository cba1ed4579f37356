"""`load`: from users' tables to a graph in memory."""

from typing import Any

from dynhom import _core
from dynhom.classes import AUTO
from dynhom.edges import checked_events, cut, time_span
from dynhom.errors import InputError
from dynhom.graph import TemporalGraph
from dynhom.threads import thread_count
from dynhom.time import Clock, StepRule, Timeline


def load(
    edges: Any,
    labels: Any = None,
    *,
    window: Any = None,
    step: Any = None,
    origin: Any = None,
    time_unit: str | None = None,
    time_format: str | None = None,
    tz: Any = None,
    src: str | int | None = None,
    dst: str | int | None = None,
    time: str | int | None = None,
    weights: str | int | None = None,
    directed: bool = False,
    node: str | int | None = None,
    label_time: str | int | None = None,
    label: str | int | None = None,
    unknown: Any = AUTO,
    default_label: Any = None,
    expiry: Any = None,
    features: Any = None,
    feature_columns: Any = None,
    bad_rows: str = "error",
    threads: int | None = None,
) -> TemporalGraph:
    """Read a table of edges and a table of labels, with ids of any kind, and cut them into steps.

    A table is a file (CSV, TSV, an edge list or Parquet), a glob, a folder, a pandas, polars or
    Arrow table, or a dict of columns. The edges may also be networkx graphs, SciPy matrices or PyG
    data; `labels` may then be left out if the graphs carry them.

    Args:
        window: How much time a step's graph covers: a number, a duration such as "7d", "all" for
            everything so far, or a list of boundaries.
        step: How far apart the steps end; `window` by default.
        origin: A time at which a step begins.
        time_unit: What numeric times count, such as "s"; a duration needs it.
        time_format: A `strptime` pattern, for dates that can be read in more than one way.
        tz: The zone of the calendar, and of times that name no offset; UTC by default.
        src, dst, time: Columns of the edges, by name or position from 0, if their names are not
            the usual ones. `time=False` says that there is none.
        weights: A column of the edges, or "count" to let repeats add up.
        directed: Count only the sources of the edges into a node as its neighbours.
        node, label_time, label: Columns of the labels, likewise.
        unknown: A label that means "not known", or None if every value is a class.
        default_label: The label of every node that has no record yet.
        expiry: How long a label record stays in force; for ever by default.
        features: A table of numbers keyed by node, and by time if they change.
        feature_columns: Which of its columns to use; all but the keys by default.
        bad_rows: "drop" leaves out and counts ragged rows and rows with no id or time.
        threads: How many threads to use; all cores by default.

    Example:
        >>> import dynhom as dh
        >>> edges = {"from": ["ann", "bo", "cy"], "to": ["bo", "cy", "ann"], "time": [0, 10, 24]}
        >>> labels = {"node": ["ann", "bo", "cy"], "label": ["red", "red", "blue"]}
        >>> g = dh.load(edges, labels, window=10)
        >>> len(g), g.nodes.tolist(), g.classes.tolist()
        (3, ['ann', 'bo', 'cy'], ['blue', 'red'])
    """
    from dynhom.tables import IdIndex, open_edges, open_labels
    from dynhom.tables.gathering import gather_edges
    from dynhom.tables.graphs import graph_tables, is_plain_array
    from dynhom.tables.labels import LabelRecords

    threads = thread_count(threads)
    index = IdIndex()
    graphs = graph_tables(edges, weights, label if labels is None else None, directed)
    if graphs is not None:
        edges, weights = graphs.edges, "weight" if "weight" in graphs.edges else weights
        index.encode(graphs.nodes, threads)
        if labels is None:
            labels, label = graphs.labels, None
    if labels is None:
        raise InputError("give a table of labels, or name their node attribute with label")
    reading: dict[str, Any] = {"time_format": time_format, "bad_rows": bad_rows}
    steps = {"window": window, "step": step, "origin": origin}
    units: dict[str, Any] = {"time_unit": time_unit, "time_format": time_format, "tz": tz}
    edge_reader = open_edges(edges, src=src, dst=dst, time=time, weights=weights, **reading)

    positives = default_label is not None
    if not positives and node is None and is_plain_array(labels):
        if expiry is not None:
            raise InputError("expiry needs a table of labels with a time column")
        table = gather_edges(edge_reader, index, threads)
        ids = index.ids()
        if ids.dtype.kind != "i":
            raise InputError("an array of labels is indexed by id, so these ids need a table")
        options = {"directed": directed, "unknown": unknown, "features": features, **steps, **units}
        weights = weights if table.weights is None else table.weights
        graph = TemporalGraph(
            ids[table.src],
            ids[table.dst],
            table.times,
            labels,
            weights=weights,
            threads=threads,
            **options,
        )
        graph.dropped.update(edge_reader.dropped)
        return graph

    label_reader = open_labels(
        labels, node=node, label_time=label_time, label=label, positives=positives, **reading
    )
    table = gather_edges(edge_reader, index, threads)
    records = LabelRecords.read(
        label_reader, index, unknown=unknown, default_label=default_label, threads=threads
    )
    nodes, rank = index.sorted(threads)
    if not records.reach(records.labelled(len(index)), table.src, table.dst):
        raise records.unreached(edge_reader)
    for codes in (table.src, table.dst):
        _core.renumber(codes, rank, threads)

    clock, ticks, label_ticks = Clock.read(table.times, records.times, **units)
    weights = weights if table.weights is None else table.weights
    with edge_reader.naming_lines():
        events, _, dropped = checked_events(
            table.src, table.dst, weights, size=len(nodes), directed=directed, threads=threads
        )
    in_order = True
    if ticks is not None or label_ticks is not None:
        with (label_reader if ticks is None else edge_reader).naming_lines():
            first, last, in_order = time_span(label_ticks if ticks is None else ticks, threads)
        timeline = StepRule.choose(clock, first, last, **steps).timeline(first, last)
    elif any(value is not None for value in steps.values()):
        raise InputError(
            "window, step and origin need times, and neither table has a time column; name it "
            f"with time or label_time. {edge_reader.preview()}"
        )
    else:
        timeline = Timeline.single()

    history = records.history(nodes, rank, label_ticks, timeline, expiry=expiry, threads=threads)
    block = cut(events, ticks, timeline.lower, timeline.upper, in_order=in_order, threads=threads)
    dropped.update({**edge_reader.dropped, **label_reader.dropped})
    if features is not None:
        from dynhom.tables.features import read_features

        features, unused = read_features(
            features,
            index,
            nodes,
            rank,
            timeline,
            columns=feature_columns,
            like_labels=label_reader,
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
