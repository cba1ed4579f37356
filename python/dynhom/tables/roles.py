"""Which column is which: as the user says, else by its name, else by its position."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

from dynhom.errors import InputError
from dynhom.tables import names as usual
from dynhom.tables.parts import Part

_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{4}")


@dataclass(frozen=True)
class Schema:
    """What one kind of table holds."""

    what: str
    order: tuple[str, ...]  # of the roles, in a file with no header
    required: tuple[str, ...]
    options: Mapping[str, str] = field(default_factory=dict)  # where not named after the role

    def option(self, role: str) -> str:
        return self.options.get(role, role)


EDGES = Schema("edges", ("src", "dst", "time"), ("src", "dst"), {"weight": "weights"})
LABELS = Schema("labels", ("node", "time", "label"), ("node", "label"), {"time": "label_time"})
POSITIVES = Schema("labels", ("node", "time", "label"), ("node",), {"time": "label_time"})
FEATURES = Schema("features", ("node",), ("node",))


def find_columns(part: Part, schema: Schema, given: Mapping[str, Any]) -> dict[str, int]:
    """The position of each role that the part has. A role given as False is absent."""
    if part.names is None and (not part.width or not part.size):
        raise InputError(f"there are no rows in {part.name}")
    found = {
        role: position_of(part, schema.option(role), choice)
        for role, choice in given.items()
        if choice is not None and choice is not False
    }
    if len(set(found.values())) < len(found):
        options = ", ".join(schema.option(role) for role in found)
        raise InputError(f"two of {options} name the same column of {part.name}")
    roles = [role for role in given if given[role] is None and role != "weight"]
    if part.names is None:
        _by_position(part, schema, roles, found)
    else:
        _by_name(part, part.names, schema, roles, found)
    missing = [role for role in schema.required if role not in found]
    if missing:
        raise _cannot_tell(part, schema, missing)
    return found


def position_of(part: Part, option: str, choice: Any) -> int:
    if isinstance(choice, str):
        for spell in (str, usual.simplified):
            matches = [
                at for at, name in enumerate(part.names or []) if spell(name) == spell(choice)
            ]
            if len(matches) == 1:
                return matches[0]
        if re.fullmatch(r"-?[0-9]{1,9}", choice):
            choice = int(choice)
    is_position = isinstance(choice, Integral) and choice is not True
    if is_position and -part.width <= int(choice) < part.width:
        return int(choice) % part.width
    raise InputError(f"{option}={choice!r} is not one column of {part.name}. {describe(part)}")


def _by_position(part: Part, schema: Schema, roles: list[str], found: dict[str, int]) -> None:
    free = [at for at in range(part.width) if at not in found.values()]
    while free and part.head(free[-1]) and all(v == "" for v in part.head(free[-1])):
        if len(free) <= len([role for role in roles if role != "time"]):
            break
        free.pop()  # a separator at the end of each line
    roles = [role for role in schema.order if role in roles]
    if schema is FEATURES:
        free = free[:1]
    if len(free) < len(roles) and "time" in roles:
        roles.remove("time")
    if len(free) > len(roles) > 0:
        raise _cannot_tell(part, schema, roles)
    found.update(zip(roles, free, strict=False))


def _by_name(
    part: Part, names: list[str], schema: Schema, roles: list[str], found: dict[str, int]
) -> None:
    free = {at: usual.simplified(name) for at, name in enumerate(names) if at not in found.values()}
    for role in roles:
        matches = usual.usual_positions(role, free)
        stored = getattr(part, "inner", part).width  # a folder's name only sums a column up
        matches = [at for at in matches if at < stored] or matches
        if len(matches) > 1:
            tied = " and ".join(repr(names[at]) for at in matches)
            raise InputError(
                f"{part.name} has the columns {tied}; say which to use with {schema.option(role)}"
            )
        if matches:
            found[role] = matches[0]
            del free[matches[0]]
    spare = [at for at in free if not usual.is_row_number(names[at])]
    lacks_time = "time" in roles and "time" not in found and schema is not FEATURES
    timelike = [at for at in spare if lacks_time and _might_be_time(part, names, at)]
    others = [at for at in spare if at not in timelike]
    if schema is EDGES:
        others = [at for at in others if free[at] not in usual.WEIGHT_NAMES]
    unnamed = [role for role in roles if role not in found and role != "time"]
    if unnamed[:1] == ["node"] and len(others) < len(unnamed):
        others[:0] = [at for at in free if at not in spare][:1]  # a frame's index
    if unnamed and schema is FEATURES:
        raise InputError(f"name the nodes' column of {part.name} 'node'. {describe(part)}")
    if unnamed and (len(others) == len(unnamed) or set(unnamed) <= set(schema.required)):
        if len(others) != len(unnamed):
            raise _cannot_tell(part, schema, unnamed + ["time"] * lacks_time)
        found.update(zip(unnamed, others, strict=True))
        others = []
    elif unnamed and others:
        if "node" in unnamed and len(others) == 1:
            found["node"] = others.pop()
        else:
            raise _cannot_tell(part, schema, unnamed)
    # Overlooking a time would silently pile all steps into one.
    if schema is EDGES and lacks_time and not timelike and len(others) == 1:
        timelike = [at for at in others if all(map(_is_number, part.head(at)))]
    if timelike:
        option, name = schema.option("time"), names[timelike[0]]
        raise InputError(
            f"no column of {part.name} has a usual name for the time: give {option}={name!r} if "
            f"that is it, or {option}=False if there is none. {describe(part)}"
        )


def _might_be_time(part: Part, names: list[str], position: int) -> bool:
    if usual.hints_at_time(names[position]):
        return True
    try:
        return any(_DATE.match(str(value)) for value in part.head(position))
    except InputError:
        return False


def _is_number(value: Any) -> bool:
    return re.fullmatch(r"-?\d+([.,]\d*)?", str(value)) is not None


def describe(part: Part) -> str:
    if part.names is not None:
        return f"Its columns are {', '.join(map(repr, part.names[:20]))}."
    first = [values[0] for at in range(min(part.width, 20)) if (values := part.head(at))]
    count = "1 column" if part.width == 1 else f"{part.width} columns"
    return f"It has {count} and no header, and its first row is {first}."


def _cannot_tell(part: Part, schema: Schema, roles: list[str]) -> InputError:
    if not part.width or (part.names is None and not part.head(0)):
        return InputError(f"there are no rows in {part.name}")
    options = ", ".join(schema.option(role) for role in roles)
    how = "by position from 0" if part.names is None else "by name or by position from 0"
    return InputError(
        f"cannot tell which columns of {part.name} to use: give {options} {how}. {describe(part)}"
    )
