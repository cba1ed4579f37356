"""A text file, cut at line ends into blocks that any thread can parse.

No type is guessed for a cell, since that would merge ids such as 007 and 7.
"""

import codecs
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dynhom import _core
from dynhom.cells import Column, from_numpy, pc, text_array
from dynhom.errors import InputError
from dynhom.tables.layout import find_layout
from dynhom.tables.parts import HEAD_ROWS, Piece, Rows

BLOCK_BYTES = 1 << 21
LONGEST_ROW = 1 << 26
_HEAD_BYTES = 1 << 12
_MOST_QUOTED_LINES = 1000
_COMPRESSIONS = {b"\x1f\x8b\x08": "gzip", b"(\xb5/\xfd": "zstd", b"BZh9": "bz2"}


class TextPart:
    def __init__(
        self, name: str, location: Any, size: int, magic: bytes, wanted: Collection[str]
    ) -> None:
        """`location` is a path or an Arrow buffer, and `magic` its first bytes."""
        self.name, self._location, self.size = name, location, size
        self._compression = next(
            (kind for mark, kind in _COMPRESSIONS.items() if magic.startswith(mark)), None
        )
        length = _HEAD_BYTES
        while True:
            with pa.input_stream(location, self._compression) as stream:
                head = stream.read(length)
            marked = len(codecs.BOM_UTF8) * head.startswith(codecs.BOM_UTF8)
            lines = head[marked:].splitlines(keepends=True)
            complete = len(head) < length
            lines = lines if complete else lines[:-1]
            self.layout = find_layout(
                [self._decoded(line) for line in lines[: length // 64]], wanted
            )
            if len(self.layout.head) >= 2 * HEAD_ROWS or length >= LONGEST_ROW:
                break
            if complete and len(lines) <= length // 64:
                break
            length *= 8
        self.names, self.width = self.layout.names, self.layout.width
        self._start = marked + sum(map(len, lines[: self.layout.skipped]))
        self.row_estimate = size * len(lines) // max(len(head), 1)
        if self._compression:
            self.row_estimate *= 4  # about what tables of ids and times shrink by

    def _decoded(self, data: Any) -> str:
        try:
            text = str(data, "utf-8")
        except UnicodeDecodeError:
            text = "\0"
        if "\0" in text:
            raise InputError(f"{self.name} is not UTF-8 text or Parquet; save it as 'CSV UTF-8'")
        return text

    def head(self, position: int) -> list[Any]:
        return [row[position] for row in self.layout.head[:HEAD_ROWS]]

    def pieces(self, positions: Sequence[int], numbered: bool = False) -> Iterator[Piece]:
        """Line numbers are right only if `numbered`, which takes longer."""
        lines = range(self.layout.skipped + 1)
        for block, end, size in self._blocks():
            if numbered:
                count = block.count(b"\n", 0, end)
                if b"\r" in block:
                    count += block.count(b"\r", 0, end) - block.count(b"\r\n", 0, end)
                lines = range(lines.stop, lines.stop + count)
            yield size, partial(self._parse, block, end, positions, lines if numbered else None)

    def _blocks(self) -> Iterator[tuple[bytearray, int, int]]:
        """Padded blocks whose first `end` bytes are whole rows, and how far the file advanced."""
        length = BLOCK_BYTES if self._compression else min(BLOCK_BYTES, self.size + 1)
        with (
            pa.input_stream(self._location, None) as raw,
            pa.input_stream(raw, self._compression) as stream,
        ):
            stream.read(self._start)
            rest, taken, last = bytearray(), 0, False
            while not last:
                room = len(rest) + length
                block = bytearray(room + _core.ROW_PADDING)
                block[: len(rest)] = rest
                filled = len(rest) + stream.readinto(memoryview(block)[len(rest) : room])
                last = filled < room
                if last:
                    block[filled] = ord("\n")
                end = filled + 1 if last else _end_of_rows(block, filled)
                rest = block[end:filled]
                if len(rest) > LONGEST_ROW:
                    raise InputError(f"{self.name} has a line of more than 64 MiB")
                if end:
                    yield block, end, raw.tell() - taken
                    taken = raw.tell()

    def _parse(
        self, block: bytearray, end: int, positions: Sequence[int], lines: range | None
    ) -> Rows:
        ascii_only = np.frombuffer(block, np.uint8, end).max() < 128
        if not ascii_only and "\ufeff" in self._decoded(memoryview(block)[:end]):
            rows = block[:end].replace(codecs.BOM_UTF8, b"")  # left where files were joined
            block, end = rows + bytes(_core.ROW_PADDING), len(rows)
        codes = np.frombuffer(block, np.uint8)
        if end and codes[end - 1] == ord("\n"):
            wanted = np.array(positions, np.int64)
            split = _core.split_rows(codes, end, self.layout.separator, self.width, wanted)
            if split is not None:
                columns = [_column(*column, ascii_only) for column in split]
                if lines is None:
                    return Rows(columns)
                if len(lines) == len(columns[0]):
                    return Rows(columns, np.arange(lines.start, lines.stop))
        from dynhom.tables.lines import parse_lines

        first_line = 0 if lines is None else lines.start
        return parse_lines(bytes(block[:end]), self.name, self.layout, positions, first_line)


def _column(values: NDArray[np.int64], text: NDArray[np.uint8] | None, trimmed: Any) -> Column:
    if text is None:
        return pa.chunked_array([from_numpy(values)])
    cells = pa.chunked_array([text_array(values, text)])
    return cells if trimmed else pc.utf8_trim_whitespace(cells)


def _end_of_rows(block: bytearray, filled: int) -> int:
    """Where the last whole row ends: at a line end outside quotes, if one is near."""
    mark = b"\n" if b"\n" in block else b"\r"
    last = end = block.rfind(mark, 0, filled - 1) + 1
    if b'"' not in block:
        return end
    quotes = int(np.count_nonzero(np.frombuffer(block, np.uint8, end) == ord('"')))
    for _ in range(_MOST_QUOTED_LINES):
        if quotes % 2 == 0:
            return end
        earlier = block.rfind(mark, 0, end - 1) + 1
        quotes -= block.count(b'"', earlier, end)
        end = earlier
    return last
