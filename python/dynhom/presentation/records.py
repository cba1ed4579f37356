"""Tables for other programs: CSV and JSON, at full precision."""

import csv
import io
import json
import re
from collections.abc import Mapping
from typing import Any

from dynhom.presentation.cells import Columns, plain_values, printable

_FORMULA = re.compile(r"\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


def records(columns: Columns) -> list[dict[str, Any]]:
    """One dict for each row, ready for `json.dumps`."""
    rows = zip(*map(plain_values, columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def format_json(fields: Mapping[str, Any], columns: Columns) -> str:
    return json.dumps({**fields, "rows": records(columns)}, indent=2, allow_nan=False) + "\n"


def format_csv(columns: Columns) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_inert, columns))
    writer.writerows(map(_inert, row.values()) for row in records(columns))
    return text.getvalue()


def _inert(value: Any) -> Any:
    """Keep a spreadsheet from running text as a formula, and a terminal from obeying it."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
