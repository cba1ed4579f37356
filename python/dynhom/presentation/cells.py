"""Single values as plain Python objects and as text for people."""

import math
from collections.abc import Mapping
from datetime import date
from typing import Any

import numpy as np
from numpy.typing import NDArray

Columns = Mapping[str, NDArray[Any]]

# Columns that identify a row, so that rounding them would mislead.
EXACT_COLUMNS = frozenset({"start", "node"})


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey or hide."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def plain_values(column: NDArray[Any]) -> list[Any]:
    """A column as numbers, booleans and text, with ISO times and None for what is undefined."""
    if column.dtype.kind == "M":
        column = np.datetime_as_string(column, unit=_coarsest_exact_unit(column))
    return [plain_value(value) for value in column.tolist()]


def plain_value(value: Any) -> Any:
    if isinstance(value, np.generic):
        return plain_values(np.array([value]))[0]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, date):
        return value.isoformat()
    return value if value is None or isinstance(value, int | str) else str(value)


def readable_values(name: str, column: NDArray[Any]) -> list[str]:
    """A column as short text, in which a dash stands for an undefined value."""
    values = plain_values(column)
    if column.dtype.kind == "b":
        return ["yes" if value else "" for value in values]
    if column.dtype.kind == "f" and name not in EXACT_COLUMNS:
        largest = max((abs(value) for value in values if value), default=1)
        spec = ".3f" if 1e-3 <= largest < 1e6 else ".2e"
        return ["-" if value is None else format(value, spec) for value in values]
    return ["-" if value is None else printable(str(value)) for value in values]


def row_count(columns: Columns) -> int:
    return len(next(iter(columns.values()), ()))


def readable_rows(columns: Columns, max_rows: int | None) -> dict[str, list[str]]:
    """Each column as text; past `max_rows`, the first and last rows with dots between."""
    if max_rows is None or row_count(columns) <= max_rows:
        return {name: readable_values(name, column) for name, column in columns.items()}
    half = max_rows // 2
    cells = {}
    for name, column in columns.items():
        ends = readable_values(name, np.concatenate([column[:half], column[-half:]]))
        cells[name] = [*ends[:half], "...", *ends[half:]]
    return cells


def _coarsest_exact_unit(times: NDArray[np.datetime64]) -> Any:
    exact = (u for u in ("D", "s", "ms", "us") if (times.astype(f"M8[{u}]") == times).all())
    return next(exact, None)
