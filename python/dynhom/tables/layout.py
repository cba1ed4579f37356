"""From the first lines of a text file: its separator, its header, and where its rows begin."""

import csv
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from dynhom.errors import InputError
from dynhom.tables.names import is_usual, simplified

SPACES = " "  # as a separator: any run of spaces and tabs
_SEPARATORS = ("\t", ";", "|", ",")
_SAMPLE_ROWS = 24
_NUMBER_OR_DATE = re.compile(r"[-+]?\.?\d[-\d.,:/+ eETZ]*")
_UNLIKE_A_POSITION = re.compile(r"\d{9}|\d+-\d|[^\W\d]")  # a timestamp, a date or a word
_NO_VALUE = {"", "na", "nan", "null", "none", "true", "false"}
# Ids may begin with # or %, so between other separators a comment needs a space or a second mark.
COMMENT = r"^\s*[#%]([\s#%]|$)"
COMMENT_AMONG_SPACES = r"^\s*[#%]"


@dataclass(frozen=True)
class Layout:
    separator: str
    width: int
    names: list[str] | None
    skipped: int  # lines before the first row
    titles: int  # those of them that, with no header below, might have been meant as rows
    head: list[list[str]]


class _Row(NamedTuple):
    line: int
    cells: list[str]
    end: int  # the line after it


def find_layout(lines: list[str], wanted: Collection[str]) -> Layout:
    """`wanted` holds the column names that the user gave, which mark the header."""
    separator, width, rows = _find_separator(lines)
    wanted = {simplified(name) for name in wanted}
    first = next((at for at, row in enumerate(rows) if _is_full(row.cells, width)), 0)
    header = _find_header(rows, first, width, wanted)
    if header is not None:
        names, body = rows[header].cells, rows[header + 1 :]
        if body and len(names) == width - 1:
            if not any(row.cells[-1] for row in body):  # each row ends with a separator
                names = [*names, ""]
            elif all(row.cells[0] == str(at) for at, row in enumerate(body, 1)):  # R's row numbers
                names = ["", *names]
        names[0] = names[0].lstrip("#% ")
        return Layout(separator, len(names), names, rows[header].end, 0, _head(body, len(names)))

    # A short or long first row is a fault to report, unless it reads as a title.
    for at, row in enumerate(rows[:first]):
        alike = abs(len(row.cells) - width) <= 1 and any(map(_is_value, row.cells))
        if not _is_marked(row) and (
            alike or _is_value(row.cells[0]) or _recur([row], rows[first:])
        ):
            first = at
            break
    if rows and _numbers_columns(rows[first].cells, _head(rows[first + 1 :], width), separator):
        first += 1
    skipped = rows[first].line if rows else len(lines)
    titles = sum(not _is_marked(row) for row in rows[:first])
    commented = _commented_header(lines[:skipped], separator, width, wanted)
    return Layout(separator, width, commented, skipped, titles, _head(rows[first:], width))


def _head(rows: list[_Row], width: int) -> list[list[str]]:
    return [row.cells for row in rows if len(row.cells) == width]


def _split(lines: list[str], separator: str) -> list[_Row]:
    """The first rows that are neither blank nor comments."""
    comment = re.compile(COMMENT_AMONG_SPACES if separator == SPACES else COMMENT)
    kept = ("" if comment.match(line) else line for line in lines)
    if separator == SPACES:
        kept = (line.replace("\t", " ").strip() for line in kept)
    reader = csv.reader(kept, delimiter=separator, skipinitialspace=True)
    rows: list[_Row] = []
    begin = 0
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            if any(cells):
                rows.append(_Row(begin, cells, reader.line_num))
            begin = reader.line_num
            if len(rows) == _SAMPLE_ROWS:
                break
    except csv.Error:
        pass  # the rows so far decide, and the parser reports the fault with its line
    return rows


def _named_width(rows: list[_Row]) -> int:
    """The number of cells in a header of usual names, or 0 if there is none."""
    for row in rows:
        if not _is_value(row.cells[0]) and _known_names(row.cells, ()) >= 2:
            return len(row.cells)
    return 0


def _usual_width(rows: list[_Row]) -> tuple[int, float]:
    """The commonest number of cells, and the share of rows that have it once titles are past."""
    widths = [len(row.cells) for row in rows]
    if not widths:
        return 1, 0.0
    counts = Counter(widths)
    named = _named_width(rows)
    if named and (counts[named] > 1 or counts[named + 1] == 0):
        return named, 1.0
    width = max(counts, key=lambda width: (counts[width], width > 1, -widths.index(width)))
    return width, counts[width] / (len(widths) - min(widths.index(width), len(widths) // 2))


def _find_separator(lines: list[str]) -> tuple[str, int, list[_Row]]:
    text = "".join(lines)
    candidates: list[tuple[tuple[bool, float], str, int, list[_Row]]] = []
    for separator in (*_SEPARATORS, SPACES):
        if separator == SPACES and candidates:
            break
        if separator not in text and not (separator == SPACES and "\t" in text):
            continue
        rows = _split(lines, separator)
        width, share = _usual_width(rows)
        if width == 1 or share < 0.5 or (separator != SPACES and _spaced(rows, separator)):
            continue
        named = _named_width(rows) > 0
        candidates.append(((named, share), separator, width, rows))
        if named:
            break
    if not candidates:
        return ",", 1, _split(lines, ",")
    return max(candidates, key=lambda candidate: candidate[0])[1:]


def _spaced(rows: list[_Row], separator: str) -> bool:
    """Whether the rows are numbers lined up with white space, and the separator is incidental."""
    if separator == "\t" and len({len(row.cells) for row in rows}) > 1:
        filled = {sum(map(bool, row.cells)) for row in rows}
        if len(filled) == 1:
            return True
    return all(
        any(re.fullmatch(r"-?\d+( +-?\d+)+", cell) for cell in row.cells[:2])
        and not re.fullmatch(r"\d{1,3}( \d{3})+", row.cells[0])
        for row in rows
    )


def _is_value(cell: str) -> bool:
    return _NUMBER_OR_DATE.fullmatch(cell) is not None


def _is_marked(row: _Row) -> bool:
    return row.cells[0].startswith(("#", "%"))


def _is_full(cells: list[str], width: int) -> bool:
    return len(cells) == width and sum(map(bool, cells)) >= min(width, 2)


def _known_names(cells: list[str], wanted: Collection[str], letters: bool = False) -> int:
    """Single `letters` such as i and j name columns, but also nodes."""
    return sum(
        simplified(cell) in wanted or (is_usual(cell) and (letters or len(cell) > 1))
        for cell in cells
        if cell
    )


def _recur(rows: list[_Row], later: list[_Row]) -> bool:
    """Whether the rows begin with ids that are seen again, as data do and headings do not."""
    ids = {cell for row in later for cell in row.cells[:2]}
    return any(cell in ids for row in rows for cell in row.cells[:2] if cell)


def _find_header(rows: list[_Row], first: int, width: int, wanted: Collection[str]) -> int | None:
    """`first` is the first row of the usual width."""
    enough = min(2, width)
    for at, row in enumerate(rows):
        if at >= first and _is_value(row.cells[0]):
            break
        if len(row.cells) in (width, width - 1) and _known_names(row.cells, wanted) >= enough:
            if at + 1 < len(rows) and _known_names(rows[at + 1].cells, wanted) >= enough:
                continue
            if at > first and _recur(rows[first:at], rows[at + 1 :]):
                break
            return at
    if not rows or len(rows[first].cells) != width:
        return None
    cells, body = rows[first].cells, rows[first + 1 :]
    if simplified(cells[0]) in ("node", "id") or cells == ["", *map(str, range(width - 1))]:
        return first
    if any(map(_is_value, cells)) or _recur([rows[first]], body):
        return None
    if _known_names(cells, wanted) or _known_names(cells, wanted, letters=True) == width:
        return first
    # With unusual names, a header is a row of words above a column of numbers or dates.
    if any(cell.lower() in _NO_VALUE for cell in cells if cell):
        return None
    for position, cell in enumerate(cells):
        values = [row[position] for row in _head(body, width)]
        values = [value for value in values if value.lower() not in _NO_VALUE]
        if cell and values and all(map(_is_value, values)):
            return first
    return None


def _numbers_columns(cells: list[str], body: list[list[str]], separator: str) -> bool:
    """Whether the row is the 0, 1, 2 that pandas writes above columns with no names."""
    if separator == SPACES or len(body) < 3 or cells != [str(at) for at in range(len(body[0]))]:
        return False
    columns = list(zip(*body, strict=True))
    for column in columns:
        if all(_UNLIKE_A_POSITION.match(cell) and cell.lower() not in _NO_VALUE for cell in column):
            return True
    if len(cells) > 2 and all(cell.isdecimal() and len(cell) < 10 for cell in columns[2]):
        third = list(map(int, columns[2]))
        if max(third) < 2 or (third[0] < 2 and third == sorted(third)):
            raise InputError(
                f"the first row, {separator.join(cells)!r}, could be data or the column numbers "
                "that pandas writes: save the file with the columns' names above its rows"
            )
    return False


def _commented_header(
    lines: list[str], separator: str, width: int, wanted: Collection[str]
) -> list[str] | None:
    """Names in the last comment, as SNAP and numpy.savetxt write them."""
    last = next((line for line in reversed(lines) if line.strip()), "")
    for row in _split([last.lstrip("#% \t")], separator):
        if len(row.cells) == width and _known_names(row.cells, wanted, letters=True) >= min(
            2, width
        ):
            return row.cells
    return None
