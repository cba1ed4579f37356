"""A text file, cut at line ends into blocks that Arrow parses on any thread.

Every cell is read as text, since guessing types merges ids such as 007 and 7. A block of tidy rows
takes one call. Any other block is first split into lines, which finds comments, runs of spaces,
ragged rows and their line numbers.
"""

import codecs
import re
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from dynhom.cells import Column, first_true, to_numpy
from dynhom.errors import InputError
from dynhom.tables.layout import COMMENT, COMMENT_AMONG_SPACES, SPACES, find_layout
from dynhom.tables.parts import HEAD_ROWS, Piece, Rows

BLOCK_BYTES = 1 << 21
LONGEST_ROW = 1 << 26
_HEAD_BYTES = 1 << 13
_UNIT_SEPARATOR = "\x1f"
_MOST_QUOTED_LINES = 1000


class TextPart:
    def __init__(self, name: str, location: Any, size: int, wanted: Collection[str]) -> None:
        self.name, self._location, self.size = name, location, size
        length = _HEAD_BYTES
        while True:
            with pa.input_stream(location) as stream:
                head = stream.read(length)
            marked = len(codecs.BOM_UTF8) * head.startswith(codecs.BOM_UTF8)
            lines = head[marked:].splitlines(keepends=True)
            complete = len(head) < length
            lines = lines if complete else lines[:-1]
            if b"\0" in head[:_HEAD_BYTES]:
                raise self._not_text()
            self.layout = find_layout(self._decoded(lines), wanted)
            if complete or len(self.layout.head) >= 2 * HEAD_ROWS or length >= LONGEST_ROW:
                break
            length *= 8
        self.names, self.width = self.layout.names, self.layout.width
        self._start = marked + sum(map(len, lines[: self.layout.skipped]))
        self.row_estimate = size * len(lines) // max(len(head), 1)

    def _decoded(self, lines: list[bytes]) -> list[str]:
        try:
            return list(map(bytes.decode, lines))
        except UnicodeDecodeError:
            raise self._not_text() from None

    def _not_text(self) -> InputError:
        return InputError(f"{self.name} is not UTF-8 text or Parquet; save it as 'CSV UTF-8'")

    def head(self, position: int) -> list[Any]:
        return [row[position] for row in self.layout.head[:HEAD_ROWS]]

    def pieces(self, positions: Sequence[int], numbered: bool = False) -> Iterator[Piece]:
        """Line numbers are right only if `numbered`, which takes longer."""
        line = self.layout.skipped + 1
        for block, end, size in self._blocks():
            yield size, partial(self._parse, block, end, positions, line if numbered else None)
            if numbered:
                line += _plain_line_ends(block[:end]).count(b"\n")

    def _blocks(self) -> Iterator[tuple[bytearray, int, int]]:
        """Blocks whose first `end` bytes are whole rows, and the bytes of the file they took."""
        compressed = isinstance(self._location, str) and _is_compressed(self._location)
        with (
            pa.input_stream(self._location, compression=None) as raw,
            pa.input_stream(raw, compression=compressed or None) as stream,
        ):
            stream.read(self._start)
            rest, taken = bytearray(), 0
            while True:
                length = BLOCK_BYTES if compressed else min(BLOCK_BYTES, self.size + 1)
                block = bytearray(len(rest) + length)
                block[: len(rest)] = rest
                filled = len(rest) + stream.readinto(memoryview(block)[len(rest) :])
                last = filled < len(block)
                end = filled if last else _end_of_rows(block)
                rest = block[end:filled]
                if len(rest) > LONGEST_ROW:
                    raise InputError(f"{self.name} has a line of more than 64 MiB")
                if end:
                    yield block, end, raw.tell() - taken
                    taken = raw.tell()
                if last:
                    return

    def _parse(
        self, block: bytearray, end: int, positions: Sequence[int], first_line: int | None
    ) -> Rows:
        ascii_only = np.frombuffer(block, np.uint8, end).max() < 128
        if not ascii_only:
            try:
                str(memoryview(block)[:end], "utf-8")
            except UnicodeDecodeError:
                raise self._not_text() from None
        separator = self.layout.separator
        if first_line is None and not self._needs_lines(block, end):
            try:
                table = _read(memoryview(block)[:end], separator, self.width, positions)
            except pa.ArrowInvalid:
                pass
            else:
                padded = not ascii_only or any(
                    block.find(space, 0, end) >= 0 for space in {b" ", b"\t"} - {separator.encode()}
                )
                columns = [_trimmed(column) if padded else column for column in table.columns]
                # A row that is empty in all these columns may be blank or a fault; the rest decide.
                if not all(column.null_count for column in columns):
                    return Rows(columns)
        return self._parse_lines(_plain_line_ends(block[:end]), positions, first_line or 0)

    def _needs_lines(self, block: bytearray, end: int) -> bool:
        spaces = self.layout.separator == SPACES
        if spaces and block.find(b"\t", 0, end) >= 0:
            return True
        codes = np.frombuffer(block, np.uint8, end)
        if spaces:  # two spaces, or one at either end of a line, would make an empty cell
            gaps, blanks = codes <= 32, codes == 32
            if blanks[0] or (gaps[1:] & blanks[:-1]).any() or (blanks[1:] & gaps[:-1]).any():
                return True
        for mark in (b"#", b"%"):
            if block.find(mark, 0, end) >= 0:
                at = np.flatnonzero(codes == ord(mark))
                if at[0] == 0 or (codes[at - 1] <= 32).any():
                    return True
        return _quotes(block, end) % 2 == 1

    def _parse_lines(self, block: bytearray, positions: Sequence[int], first_line: int) -> Rows:
        separator = self.layout.separator
        records, lines, unclosed = _records(block, separator)
        lines += first_line
        rejected = [
            (int(lines[at]), "unclosed quote", f"a quote is not closed in {_shown(records[at])}")
            for at in np.flatnonzero(unclosed)
        ]
        comment = _matches(records, COMMENT_AMONG_SPACES if separator == SPACES else COMMENT)
        like_rows = _matches(records.filter(comment), r"^\s*[#%]+\s*-?\d\S*[\s,;|]+-?\d").sum()
        blank = _matches(records, rf'^[\s\x{{a0}}\x1a"{re.escape(separator)}]*$')
        keep = ~(comment | blank | unclosed)
        records, lines = records.filter(keep), lines[keep]
        cells = records
        if separator == SPACES:
            cells, separator = _between_spaces(records), _UNIT_SEPARATOR
        elif b' "' in block:  # a quote opens a cell only if it comes first
            mark = re.escape(separator)
            cells = pc.replace_substring_regex(records, rf'(^|{mark}) +("[^"]*")', r"\1\2")

        ragged: dict[int, int] = {}

        def skip(row: Any) -> str:
            ragged[row.number - 1] = row.actual_columns
            return "skip"

        if not len(cells):
            columns = [pa.chunked_array([], pa.string()) for _ in positions]
        else:
            joined = cells.buffers()[2][: pc.sum(pc.binary_length(cells)).as_py()]
            table = _read(joined, separator, self.width, positions, skip)
            columns = [_trimmed(column) for column in table.columns]
        if len(columns[0]) + len(ragged) != len(records):
            raise InputError(f"{self.name} has quotes that do not pair up; quote whole cells only")
        for at, count in ragged.items():
            if not re.match(COMMENT_AMONG_SPACES, records[at].as_py()):
                fault = f"{_shown(records[at])} has {count} cells, not {self.width} like the others"
                rejected.append((int(lines[at]), "ragged row", fault))
        return Rows(columns, np.delete(lines, list(ragged)), sorted(rejected), int(like_rows))


def _is_compressed(path: str) -> str | None:
    suffix = path.rpartition(".")[2]
    return {"gz": "gzip", "bz2": "bz2", "zst": "zstd", "lz4": "lz4"}.get(suffix)


def _read(
    data: Any, separator: str, width: int, positions: Sequence[int], on_ragged: Any = None
) -> Any:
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
            null_values=[""],
            strings_can_be_null=True,
        ),
    )


def _trimmed(column: Column) -> Column:
    column = pc.utf8_trim_whitespace(column)
    if pc.min(pc.binary_length(column)).as_py() != 0:
        return column
    return pc.if_else(pc.equal(column, ""), pa.scalar(None, column.type), column)


def _quotes(block: bytearray, end: int) -> int:
    if block.find(b'"', 0, end) < 0:
        return 0
    return int(np.count_nonzero(np.frombuffer(block, np.uint8, end) == ord('"')))


def _end_of_rows(block: bytearray) -> int:
    """Where the last whole row ends: at a line end outside quotes, if one is near."""
    mark = b"\n" if b"\n" in block else b"\r"
    last = end = block.rfind(mark, 0, len(block) - 1) + 1
    quotes = _quotes(block, end)
    for _ in range(_MOST_QUOTED_LINES):
        if quotes % 2 == 0:
            return end
        earlier = block.rfind(mark, 0, end - 1) + 1
        quotes -= block.count(b'"', earlier, end)
        end = earlier
    return last


def _plain_line_ends(block: bytearray) -> bytearray:
    return block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in block else block


def _records(block: bytearray, separator: str) -> tuple[Column, Any, Any]:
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
        # As in Arrow, a quote counts only at the start of a cell.
        mark = r"\s" if separator == SPACES else re.escape(separator)
        quoted, tail = r'(?:[^"]|"")*', rf'(?:[^"{mark}][^{mark}]*)?'
        cells = rf'(?:(?:"{quoted}")?{tail}[{mark}])*'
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
