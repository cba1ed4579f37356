"""Blocks of text that are not plain: comments, quoted line ends and faulty rows.

The block is first cut into rows, so that each has a line number, and Arrow then parses them.
"""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from dynhom.cells import Column, first_true, to_numpy
from dynhom.errors import InputError
from dynhom.tables.layout import COMMENT, COMMENT_AMONG_SPACES, SPACES, Layout
from dynhom.tables.parts import Rows

_UNIT_SEPARATOR = "\x1f"


def parse_lines(
    block: bytes, name: str, layout: Layout, positions: Sequence[int], first_line: int
) -> Rows:
    separator = layout.separator
    block = plain_line_ends(block)
    records, lines, unclosed = _records(block, separator)
    lines += first_line
    rejected = [
        (int(lines[at]), "unclosed quote", f"a quote is not closed in {_shown(records[at])}")
        for at in np.flatnonzero(unclosed)
    ]
    comment = _matches(records, COMMENT_AMONG_SPACES if separator == SPACES else COMMENT)
    like_rows = _matches(records.filter(comment), r"^\s*[#%]+\s*-?\d\S*[\s,;|]+-?\d").sum()
    blank = _matches(records, rf'^(\s|""|{re.escape(separator)})*$')
    keep = ~(comment | blank | unclosed)
    records, lines = records.filter(keep), lines[keep]
    cells = records
    if separator == SPACES:
        cells, separator = _between_spaces(records), _UNIT_SEPARATOR
    elif re.search(f'[{_padding(separator)}]"'.encode(), block):
        # For Arrow, a quote opens a cell only if it comes first.
        padded = rf'(^|{re.escape(separator)})[{_padding(separator)}]*("(?:[^"]|"")*")'
        cells = pc.replace_substring_regex(records, padded, r"\1\2")

    ragged: dict[int, int] = {}

    def skip(row: Any) -> str:
        ragged[row.number - 1] = row.actual_columns
        return "skip"

    if not len(cells):
        columns = [pa.chunked_array([], pa.string()) for _ in positions]
    else:
        joined = cells.buffers()[2][: pc.sum(pc.binary_length(cells)).as_py()]
        table = _read(joined, separator, layout.width, positions, skip)
        columns = [pc.utf8_trim_whitespace(column) for column in table.columns]
    if len(columns[0]) + len(ragged) != len(records):
        raise InputError(f"{name} has quotes that do not pair up; quote whole cells only")
    for at, count in ragged.items():
        if not re.match(COMMENT_AMONG_SPACES, records[at].as_py()):
            fault = f"{_shown(records[at])} should have {layout.width} cells, not {count}"
            rejected.append((int(lines[at]), "ragged row", fault))
    return Rows(columns, np.delete(lines, list(ragged)), sorted(rejected), int(like_rows))


def _read(data: Any, separator: str, width: int, positions: Sequence[int], on_ragged: Any) -> Any:
    names = [str(position) for position in range(width)]
    chosen = [names[position] for position in positions]
    return csv.read_csv(
        pa.BufferReader(data),
        csv.ReadOptions(use_threads=False, block_size=len(data) + 2, column_names=names),
        csv.ParseOptions(delimiter=separator, invalid_row_handler=on_ragged),
        csv.ConvertOptions(
            check_utf8=False,
            column_types=dict.fromkeys(chosen, pa.string()),
            include_columns=chosen,
        ),
    )


def plain_line_ends(block: bytes) -> bytes:
    return block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in block else block


def _padding(separator: str) -> str:
    return " " if separator == "\t" else " \t"


def _records(block: bytes, separator: str) -> tuple[Column, Any, Any]:
    """Each row with its line end, the line it begins on, and whether it leaves a quote open."""
    data = block if block.endswith(b"\n") else block + b"\n"
    starts = np.concatenate([[0], np.flatnonzero(np.frombuffer(data, np.uint8) == 10) + 1])

    def cut(offsets: Any) -> Column:
        buffers = pa.py_buffer(offsets.astype(np.int32)), pa.py_buffer(data)
        return pa.StringArray.from_buffers(len(offsets) - 1, *buffers)

    lines = cut(starts)
    begins = np.ones(len(starts), bool)
    unclosed = np.zeros(len(lines), bool)
    if b'"' in data:
        # A quote counts only at the start of a cell, after any padding.
        mark = r"\s" if separator == SPACES else re.escape(separator)
        quoted, tail = r'(?:[^"]|"")*', rf'(?:[^"{mark}][^{mark}]*)?'
        pad = _padding(separator)
        cells = rf'(?:[{pad}]*(?:"{quoted}"{tail}|[^"{pad}{mark}][^{mark}]*)?[{mark}])*[{pad}]*'
        opens = _matches(lines, rf'^{cells}"{quoted}$') & ~_matches(lines, COMMENT)
        stays = _matches(lines, rf'^(?:{quoted}"{tail}[{mark}]{cells}")?{quoted}$')
        closers = np.flatnonzero(~stays)
        closes_well = _matches(lines, rf'^{quoted}" *(?:[{mark}]|\n$)')
        for line in np.flatnonzero(opens):
            if begins[line]:
                after = closers[np.searchsorted(closers, line, "right") :]
                if len(after) and closes_well[after[0]] and separator != SPACES:
                    begins[line + 1 : after[0] + 1] = False
                else:
                    unclosed[line] = True
    return cut(starts[begins]), np.flatnonzero(begins[:-1]), unclosed[begins[:-1]]


def _between_spaces(records: Column) -> Column:
    """The rows with one separator for each run of white space outside quotes."""
    records = pc.ascii_trim_whitespace(records)
    if first_true(pc.match_substring(records, '"')) < 0:
        joined = pc.binary_join(pc.ascii_split_whitespace(records), _UNIT_SEPARATOR)
    else:
        joined = pc.replace_substring_regex(records, r'("(?:[^"]|"")*"|\S+)\s*', "\\1\x1f")
        joined = pc.utf8_slice_codeunits(joined, 0, -1)
    return pc.binary_join_element_wise(joined, "\n", "")


def _matches(text: Column, pattern: str) -> Any:
    return to_numpy(pc.match_substring_regex(text, pattern).cast(pa.uint8())).view(bool)


def _shown(record: Any) -> str:
    text = record.as_py().rstrip("\n")
    return repr(text if len(text) <= 80 else text[:77] + "...")
