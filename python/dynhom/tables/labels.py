"""A table of labels: read, checked against the edges, and turned into a history."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dynhom.classes import AUTO
from dynhom.errors import InputError
from dynhom.labels import LabelHistory
from dynhom.tables import names
from dynhom.tables.gathering import gather_by_node
from dynhom.tables.ids import Codes, IdIndex
from dynhom.tables.label_values import encode_column, opposite
from dynhom.tables.reader import Reader
from dynhom.time import Timeline
from dynhom.time.columns import Times, read_times
from dynhom.time.expiry import expiry_records

_FAR = 100  # times the steps that the edges and the labels span
_FIRST_CHECK = 1 << 8
_LARGEST_CHECK = 1 << 20


@dataclass(frozen=True)
class LabelRecords:
    reader: Reader
    node: Codes  # in the order of the IdIndex, until `history` is given their ranks
    times: Times | None
    code: NDArray[np.int16]
    classes: NDArray[Any]
    default: int

    @classmethod
    def read(
        cls,
        reader: Reader,
        index: IdIndex,
        *,
        unknown: Any = AUTO,
        default_label: Any = None,
        threads: int,
    ) -> "LabelRecords":
        known_ids = len(index)
        node, columns = gather_by_node(reader, index, threads)
        with reader.naming_lines():
            times = read_times(columns["time"], reader.time_format) if "time" in columns else None
        if "label" in columns:
            column, from_text = columns["label"], reader.from_text
        else:
            positive, default_label = opposite(default_label)
            column, from_text = pa.chunked_array([pa.repeat(positive, len(node))]), False
        try:
            classes, code, default = encode_column(
                column, from_text=from_text, unknown=unknown, default_label=default_label
            )
        except InputError as error:
            raise InputError(f"{error}. {reader.preview()}") from None
        records = cls(reader, node, times, code, classes, default)
        records._check_guesses(known_ids)
        records._check_header_is_single(index)
        return records

    def _check_guesses(self, known_ids: int) -> None:
        """Refuse what could as well be a header, or the times of positives, as labels."""
        part, position = self.reader.parts[0], self.reader.columns[0].get("label")
        if position is None or self.reader.given["label"] is not None:
            return
        if part.names is not None and names.is_usual(part.names[position]):
            return
        numeric = self.classes.dtype.kind in "iu"
        if self.default >= 0 and self.times is None and numeric and len(self.classes) > 2:
            raise InputError(
                f"column {position} of {part.name} could hold labels or the times at which nodes "
                f"turn positive: give label={position} or label_time={position}"
            )
        if part.names is not None or not self.reader.from_text or numeric or len(self.code) < 6:
            return
        if 0 < known_ids <= self.node[0] and np.count_nonzero(self.code == self.code[0]) == 1:
            raise InputError(
                f"the first row of {part.name} could be a header: name its columns with node and "
                f"label, or give label={position} if it is data. {self.reader.preview()}"
            )

    def _check_header_is_single(self, index: IdIndex) -> None:
        """Files that were joined end to end repeat it, and it would become a class."""
        part, columns = self.reader.parts[0], self.reader.columns[0]
        if part.names is None or "label" not in columns or self.classes.dtype.kind != "U":
            return
        for code in np.flatnonzero(self.classes == part.names[columns["label"]]):
            if part.names[columns["node"]] in index.ids()[self.node[self.code == code]].tolist():
                raise InputError(
                    f"the header of {part.name} recurs among its rows; remove it there"
                )

    def labelled(self, size: int) -> NDArray[np.bool_]:
        """Which codes of the index have a record of a known label."""
        flags = np.zeros(size, bool)
        flags[self.node if self.code.min() >= 0 else self.node[self.code >= 0]] = True
        return flags

    def reach(self, labelled: NDArray[np.bool_], src: Codes, dst: Codes) -> bool:
        """Whether any of these edges joins two labelled nodes; the first few usually do."""
        combine = np.logical_and if self.default < 0 else np.logical_or
        begin, size = 0, _FIRST_CHECK
        while begin < len(src):
            a, b = src[begin : begin + size], dst[begin : begin + size]
            if (combine(labelled[a], labelled[b]) & (a != b)).any():
                return True
            begin, size = begin + size, min(2 * size, _LARGEST_CHECK)
        return False

    def unreached(self, edges: Reader) -> InputError:
        fault = "joins two labelled nodes" if self.default < 0 else "touches a node of the labels"
        return InputError(
            f"no edge {fault}. Check that both tables use the same ids, and choose the columns "
            f"with src, dst, time, node and label.\n{edges.preview()}\n{self.reader.preview()}"
        )

    def history(
        self,
        nodes: NDArray[Any],
        rank: Codes,
        ticks: Any,
        timeline: Timeline,
        *,
        expiry: Any = None,
        threads: int,
    ) -> LabelHistory:
        """`nodes` and `rank` come from `IdIndex.sorted`, and `ticks` from `Clock.read`."""
        node, code, row, last_row = rank.take(self.node), self.code, None, None
        if ticks is None and expiry is not None:
            raise InputError("expiry needs labels with a time column")
        if ticks is not None:
            with self.reader.naming_lines():
                row = timeline.rows_of(ticks)
            last_row = int(row.max())
            _require_overlap(timeline, ticks, int(row.min()), last_row)
            if timeline.last_defined_row is not None:
                last_row = min(last_row, timeline.last_defined_row)
        if expiry is not None:
            expired, when = expiry_records(timeline.rule.clock, node, ticks, expiry)
            node, ticks = np.concatenate([node, expired]), np.concatenate([ticks, when])
            code = np.concatenate([code, np.full(len(expired), self.default, np.int16)])
            row = timeline.rows_of(ticks)
        return LabelHistory.from_records(
            node,
            ticks,
            row,
            code,
            nodes=nodes,
            classes=self.classes,
            default=self.default,
            last_row=last_row,
            threads=threads,
        )


def _require_overlap(timeline: Timeline, ticks: Any, first_row: int, last_row: int) -> None:
    """Changing labels that end long before the edges begin are in another unit."""
    long_before = -last_row > _FAR * (len(timeline) + last_row - first_row)
    if first_row >= len(timeline) or (long_before and ticks.min() < ticks.max()):
        since, until = timeline.rule.clock.times(np.array([ticks.min(), ticks.max()]))
        raise InputError(
            f"the labels' times, {since} to {until}, miss the edges' steps, which start from "
            f"{timeline.start[0]} to {timeline.start[-1]}; give both tables the same kind of time"
        )
