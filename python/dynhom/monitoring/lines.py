"""Lines of JSON as tables of edges and of labels."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from dynhom.errors import InputError
from dynhom.monitoring.settings import Settings
from dynhom.tables.label_values import opposite

Table = dict[str, list[Any]]
_ID, _TIME, _WEIGHT = {int, str}, {int, float, str}, {int, float}
_LABEL = {int, float, str, bool, type(None)}
_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")


class Parsed(NamedTuple):
    """The tables' columns have the names that the settings give them, or the usual ones."""

    edges: Table
    labels: Table
    timed: bool
    classes: set[Any]


def parse_lines(lines: Sequence[bytes], settings: Settings) -> Parsed:
    """Each line is one object, or blank. It fails if any line does, or if only some have a time."""
    records = _objects([line for line in lines if line.strip()])
    src, dst, node, label = (_key(settings, role) for role in ("src", "dst", "node", "label"))
    edge_rows = [own for own in records if src in own or dst in own]
    label_rows = [own for own in records if node in own and (label in own or src not in own)]
    if not all(src in own or dst in own or node in own for own in records):
        raise InputError(
            f"an edge has the keys {src!r} and {dst!r}, and a label has {node!r} and {label!r}; "
            "name other keys with src=, dst=, node= and label="
        )
    if settings.default_label is not None:
        positive = opposite(settings.default_label)[0]
        label_rows = [{label: positive, **own} for own in label_rows]

    edges = _table(edge_rows, {src: _ID, dst: _ID}, _key(settings, "time"))
    if edges and settings.weights not in (None, "count"):
        edges[settings.weights] = _column(edge_rows, settings.weights, _WEIGHT)
    time = _key(settings, "label_time", settings.time or "time")
    labels = _table(label_rows, {node: _ID, label: _LABEL}, time)
    timed = {key in own for own, key in ((edges, _key(settings, "time")), (labels, time)) if own}
    if len(timed) > 1:
        raise InputError("only some records have a time")
    return Parsed(edges, labels, False not in timed, set(labels.get(label, ())))


def _key(settings: Settings, role: str, usual: str | None = None) -> Any:
    given = getattr(settings, role)
    return (usual or role) if given is None else given


def _objects(lines: list[bytes]) -> list[dict[str, Any]]:
    try:
        records: list[Any] = json.loads(b"[%s]" % b",\n".join(lines).removeprefix(b"\xef\xbb\xbf"))
    except (ValueError, RecursionError):
        raise InputError("it is not JSON; write one object a line, in UTF-8") from None
    if len(records) != len(lines) or set(map(type, records)) - {dict}:
        raise InputError('it is not one JSON object, such as {"src": 1, "dst": 2, "time": 3}')
    return records


def _table(rows: list[dict[str, Any]], kinds: dict[str, set[Any]], time: Any) -> Table:
    if any(time in own for own in rows):
        kinds = {**kinds, time: _TIME}
    return {key: _column(rows, key, own) for key, own in kinds.items()} if rows else {}


def _column(rows: list[dict[str, Any]], key: str, allowed: set[Any]) -> list[Any]:
    try:
        values = [own[key] for own in rows]
    except KeyError:
        raise InputError(f"the record has no {key!r}") from None
    kinds = set(map(type, values))
    if kinds - allowed:
        value = next(value for value in values if type(value) not in allowed)
        raise InputError(f"{key!r} cannot be {json.dumps(value)[:80]}")
    if str in kinds and _HALF_A_CHARACTER.search("".join(map(str, values))):
        raise InputError(f"{key!r} has an escape that is not a whole Unicode character")
    if allowed is _ID:  # the integer 7 and the text "7" are one id
        fits = kinds == {str} or (kinds == {int} and -(2**63) <= min(values) <= max(values) < 2**63)
        return values if fits else list(map(str, values))
    if str in kinds and len(kinds - {type(None)}) > 1:
        raise InputError(f"{key!r} is text in some records and not in others")
    return values
