"""A table of node features, keyed by node and, if they change, by time."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dynhom.cells import require_numbers, to_numpy
from dynhom.errors import CellError, InputError
from dynhom.features import FeatureArray, Features
from dynhom.tables import names, roles
from dynhom.tables.gathering import gather_by_node
from dynhom.tables.graphs import is_plain_array
from dynhom.tables.ids import Codes, IdIndex
from dynhom.tables.reader import Reader
from dynhom.time import Timeline
from dynhom.time.columns import Times, read_times


@dataclass(frozen=True, eq=False)
class FeatureTable:
    """Records sorted by node and then by the first result row in which they are in force."""

    names: list[str]
    keys: NDArray[np.int64]  # node * steps + row
    values: NDArray[np.float64]
    nodes: NDArray[Any]
    timeline: Timeline

    def at(self, row: int, nodes: NDArray[Any]) -> NDArray[np.float64]:
        """The features of the nodes (positions in `g.nodes`) just before the row's step ends."""
        first = np.asarray(nodes, np.int64) * len(self.timeline)
        latest = np.searchsorted(self.keys, first + row, "right") - 1
        absent = (latest < 0) | (self.keys[latest] < first)
        if absent.any():
            node = self.nodes[nodes[absent.argmax() :][:1]].tolist()[0]
            raise InputError(
                f"node {node!r} has no features in the step that starts at "
                f"{self.timeline.start[row]}; give every node with an edge or a label a row, "
                "dated no later than that"
            )
        return self.values.take(latest, axis=0)


def read_features(
    source: Any,
    index: IdIndex,
    nodes: NDArray[Any],
    rank: Codes,
    timeline: Timeline,
    *,
    columns: Any = None,
    like_labels: Reader,
    threads: int,
) -> tuple[Features, dict[str, int]]:
    """The table, and the rows dropped. It may name its keys as the labels do."""
    if is_plain_array(source):
        return FeatureArray.checked(source, len(nodes), timeline), {}
    reader, titles = _open(source, columns, like_labels)
    codes, cells = gather_by_node(reader, index, threads)
    index.truncate(len(nodes))
    values = np.empty((len(codes), len(titles)))
    ticks = rows = np.zeros(len(values), np.int64)
    with reader.naming_lines():
        for at, title in enumerate(titles):
            values[:, at] = _finite(cells[f"feature {at}"], title)
        if "time" in cells:
            ticks, rows = _ticks_and_rows(read_times(cells["time"], reader.time_format), timeline)

    in_graph = codes < len(nodes)
    if not in_graph.any():
        raise InputError(f"no node of the features is in the edges or labels. {reader.preview()}")
    used = np.flatnonzero(in_graph & (rows < len(timeline)))
    if not len(used):
        raise InputError(f"all features are dated after the last step. {reader.preview()}")
    node = rank[codes[used]].astype(np.int64)
    order = np.lexsort((ticks[used], node))
    node, used = node[order], used[order]
    twice = np.flatnonzero((node[1:] == node[:-1]) & (ticks[used][1:] == ticks[used][:-1]))
    differ = twice[(values[used[twice]] != values[used[twice + 1]]).any(axis=1)]
    if len(differ):
        name = nodes[node[differ[:1]]].tolist()[0]
        with reader.naming_lines():
            fault = "at one instant" if "time" in cells else "and the table has no time column"
            raise CellError(
                f"node {name!r} has two different rows of features {fault}", used[differ[0] + 1]
            )
    keys = node * len(timeline) + np.maximum(rows[used], 0)
    reader.dropped["features: node not in the graph"] = int(np.count_nonzero(~in_graph))
    return FeatureTable(titles, keys, values[used], nodes, timeline), +reader.dropped


def _ticks_and_rows(times: Times, timeline: Timeline) -> tuple[NDArray[Any], NDArray[Any]]:
    rule, first = timeline.rule, timeline.first_step
    clock = rule.clock.widened(times)
    ticks = clock.ticks(times)
    if clock == rule.clock:
        return ticks, timeline.rows_of(ticks)
    # These times have fractions and the edges' have none, so the ends must not be rounded.
    return ticks, rule.starts(first + 1, first + len(timeline)).searchsorted(ticks, "right")


def _open(source: Any, columns: Any, labels: Reader) -> tuple[Reader, list[str]]:
    given = {"node": None, "time": None}
    titles, found = labels.parts[0].names, labels.columns[0]
    hints = [titles[found[role]] if titles and role in found else None for role in given]
    reader = Reader(source, roles.FEATURES, given, labels.time_format, labels.bad_rows, hints)
    part, keys = reader.parts[0], set(reader.columns[0].values())
    titles = part.names or [str(position) for position in range(part.width)]
    if columns is None:
        spare = [at for at in range(part.width) if at not in keys]
        spare = [at for at in spare if not names.is_row_number(titles[at])]
        columns = spare if part.names is None else [titles[at] for at in spare]
    elif isinstance(columns, str | int):
        columns = [columns]
    if not len(columns):
        raise InputError(f"{part.name} has no column of features. {roles.describe(part)}")
    for part, chosen in zip(reader.parts, reader.columns, strict=True):
        for at, choice in enumerate(columns):
            chosen[f"feature {at}"] = roles.position_of(part, "feature_columns", choice)
        if len(set(chosen.values())) < len(chosen):
            raise InputError("feature_columns names a column twice, or the node or the time")
    return reader, [titles[reader.columns[0][f"feature {at}"]] for at in range(len(columns))]


def _finite(column: Any, title: str) -> NDArray[Any]:
    try:
        numbers = require_numbers(column, f"feature {title!r}")
    except InputError as error:
        advice = "; choose the numeric columns with feature_columns"
        raise CellError(f"{error}{advice}", getattr(error, "row", 0)) from None
    values = np.asarray(numbers) if numbers.null_count else to_numpy(numbers)
    if not np.isfinite(values).all():
        row = int(np.argmin(np.isfinite(values)))
        raise CellError(f"the feature {title!r} is missing or not finite; fill it in", row)
    return values
