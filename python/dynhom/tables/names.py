"""The usual names of columns. Within a role, an earlier group wins over a later one."""

import re
from functools import lru_cache

_TIME = (
    "time timestamp t date datetime ts",
    "step timestep unixtime epoch day week month year wave period snapshot when eventtime",
)
USUAL_NAMES = {
    "src": (
        "src source from",
        "sourceid srcid fromid fromnodeid fromnode sourcenode srcnode sender senderid "
        "u i node1 id1 user1 nodea ego",
    ),
    "dst": (
        "dst target to dest destination",
        "targetid dstid toid tonodeid tonode targetnode dstnode tgt receiver receiverid recipient "
        "v j node2 id2 user2 nodeb alter",
    ),
    "time": _TIME,
    "node": ("node nodeid", "id", "vertex user userid"),
    "label": ("label labels class", "y", "target state status category group"),
}
_GROUPS = {role: [set(group.split()) for group in groups] for role, groups in USUAL_NAMES.items()}
_ALL = {name for groups in _GROUPS.values() for group in groups for name in group}
WEIGHT_NAMES = {"weight", "weights", "w", "rating", "count", "amount", "value", "score", "sign"}
_INDEX_NAMES = {"", "index", "unnamed0", "indexlevel0"}
_TIME_HINT = re.compile(r"(?i:time|date|stamp|(\b|_)(at|on|ts|day|year|since)$)|[a-z](At|On)$")


@lru_cache(256)
def simplified(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def usual_positions(role: str, names: dict[int, str]) -> list[int]:
    """The columns with the most usual name for the role; more than one is a tie."""
    for group in _GROUPS[role]:
        found = [position for position, name in names.items() if name in group]
        if found:
            return found
    return []


def is_usual(name: str) -> bool:
    return simplified(name) in _ALL


def is_row_number(name: str) -> bool:
    """Whether this is what pandas or R call the index when they save a frame."""
    return simplified(name) in _INDEX_NAMES


def hints_at_time(name: str) -> bool:
    return _TIME_HINT.search(name) is not None
