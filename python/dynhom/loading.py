"""`load`: from users' tables to a graph in memory."""

from typing import Any

from dynhom.classes import AUTO
from dynhom.graph import TemporalGraph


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
    arguments = locals().copy()
    from dynhom.tables.assembly import Assembly

    return Assembly(arguments).load()
