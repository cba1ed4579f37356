"""Lines of JSON as tables of edges and of labels."""

import json
import re
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dynhom import _core
from dynhom.cells import from_numpy, text_array, to_numpy
from dynhom.errors import InputError
from dynhom.monitoring.settings import Settings
from dynhom.tables.label_values import opposite

Table = dict[str, Any]
Rows = NDArray[np.intp]
_ID, _TIME, _WEIGHT = {int, str}, {int, float, str}, {int, float}
_LABEL = {int, float, str, bool, type(None)}
_INTEGER, _DECIMAL, _STRING = 1, 2, 3  # as the core numbers them
_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")


class Parsed(NamedTuple):
    """The tables' columns have the names that the settings give them, or the usual ones."""

    edges: Table
    labels: Table
    timed: bool
    classes: set[Any]


def parse_lines(data: bytes, settings: Settings) -> Parsed:
    """Each line is one object, or blank. It fails if any line does, or if only some have a time."""
    src, dst, node, label, time = map(settings.key, ("src", "dst", "node", "label", "time"))
    label_time = (time or "time") if settings.label_time is None else settings.label_time
    weight = None if settings.weights == "count" else settings.weights
    fields = _Fields(data, [src, dst, node, label, time, label_time, weight])
    is_edge, has_node = fields.has(src) | fields.has(dst), fields.has(node)
    if not (is_edge | has_node).all():
        raise InputError(
            f"an edge has the keys {src!r} and {dst!r}, and a label has {node!r} and {label!r}; "
            "name other keys with src=, dst=, node= and label="
        )
    wanted = {src: _ID, dst: _ID} | ({} if weight is None else {weight: _WEIGHT})
    edges = fields.table(is_edge.nonzero()[0], wanted, time)
    rows = (has_node & (fields.has(label) | ~is_edge)).nonzero()[0]
    if settings.default_label is not None and len(rows) and not fields.has(label)[rows].any():
        labels = fields.table(rows, {node: _ID}, label_time)
        labels[label] = [opposite(settings.default_label)[0]] * len(rows)
    else:
        labels = fields.table(rows, {node: _ID, label: _LABEL}, label_time)
    timed = {key in own for own, key in ((edges, time), (labels, label_time)) if own}
    if len(timed) > 1:
        raise InputError("only some records have a time")
    given = labels.get(label, [])
    classes = set(given if isinstance(given, list) else given.tolist())
    return Parsed(edges, labels, False not in timed, classes)


class _Fields:
    """The core splits plain lines into columns. For anything else, `json` reads the lines."""

    def __init__(self, data: bytes, keys: list[Any]) -> None:
        self._data = data.removeprefix(b"\xef\xbb\xbf")
        names = list({key for key in keys if isinstance(key, str)})
        plain = self._data.isascii() or self._data.decode(errors="ignore").encode() == self._data
        split = _core.split_flat_json(self._data, names) if plain else None
        self._split = None if split is None else dict(zip(names, split, strict=True))

    @cached_property
    def _lines(self) -> list[bytes]:
        return [line for line in self._data.split(b"\n") if line.strip()]

    @cached_property
    def _records(self) -> list[dict[str, Any]]:
        return _objects(self._lines)

    def has(self, key: Any) -> NDArray[np.bool_]:
        if self._split is None:
            return np.array([key in own for own in self._records], bool)
        present: NDArray[np.bool_] = self._split[key][0] != 0
        return present

    def table(self, rows: Rows, kinds: dict[str, set[Any]], time: Any) -> Table:
        if not len(rows):
            return {}
        if isinstance(time, str) and self.has(time)[rows].any():
            kinds = {**kinds, time: _TIME}
        return {key: self._column(rows, key, allowed) for key, allowed in kinds.items()}

    def _column(self, rows: Rows, key: str, allowed: set[Any]) -> Any:
        if not self.has(key)[rows].all():
            raise InputError(f"the record has no {key!r}")
        if self._split is None:
            return _checked([self._records[row][key] for row in rows], key, allowed)
        kind, integer, offsets, text = self._split[key]
        kinds = set(np.bincount(kind[rows]).nonzero()[0].tolist())
        if kinds == {_INTEGER}:
            return integer[rows]
        spelt = text_array(offsets, text).take(from_numpy(rows))
        if (kinds == {_STRING} and str in allowed) or (
            kinds == {_INTEGER, _STRING} and allowed is _ID
        ):
            return spelt
        exact = np.abs(integer).max() <= 2**53
        if kinds <= {_INTEGER, _DECIMAL} and float in allowed and exact:
            return to_numpy(spelt.cast(pa.float64()))
        records = _objects([self._lines[row] for row in rows])
        return _checked([own[key] for own in records], key, allowed)


def _objects(lines: list[bytes]) -> list[dict[str, Any]]:
    try:
        records: list[Any] = json.loads((b"[%s]" % b",\n".join(lines)).decode())
    except (ValueError, RecursionError):
        raise InputError("it is not JSON; write one object a line, in UTF-8") from None
    if len(records) != len(lines) or set(map(type, records)) - {dict}:
        raise InputError('it is not one JSON object, such as {"src": 1, "dst": 2, "time": 3}')
    return records


def _checked(values: list[Any], key: str, allowed: set[Any]) -> list[Any]:
    kinds = set(map(type, values))
    if kinds - allowed:
        value = next(value for value in values if type(value) not in allowed)
        shown = "a list or an object" if isinstance(value, list | dict) else json.dumps(value)
        raise InputError(f"{key!r} cannot be {shown[:80]}")
    if str in kinds and _HALF_A_CHARACTER.search("".join(map(str, values))):
        raise InputError(f"{key!r} has an escape that is not a whole Unicode character")
    if allowed is _ID:  # the integer 7 and the text "7" are one id
        return list(map(str, values))
    if str in kinds and len(kinds - {type(None)}) > 1:
        raise InputError(f"{key!r} is text in some records and not in others")
    return values
