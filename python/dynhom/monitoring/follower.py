"""A monitor fed from a stream of bytes, with results that do not depend on how those arrive."""

import json
import re
import zlib
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

from dynhom.errors import InputError
from dynhom.homophily_result import Homophily
from dynhom.monitoring import Monitor
from dynhom.monitoring.lines import parse_lines
from dynhom.monitoring.settling import no_steps
from dynhom.presentation.cells import plain_value
from dynhom.presentation.records import records

LONGEST_LINE = 1 << 24
_HEAD = 64  # bytes that tell at once whether a stream is the same one
_ROW_OF_BATCH = re.compile(r"^the \w+, row \d+ \(from 0\): |\. The first rows of .*", re.DOTALL)


@dataclass(frozen=True)
class Position:
    """The part of the stream that the monitor has taken."""

    lines: int = 0
    size: int = 0
    crc: int = 0
    head: str = ""  # its first bytes, in hexadecimal

    @classmethod
    def stored(cls, position: Any) -> "Position":
        """That of a checkpoint; one that was saved from Python stands at the start."""
        start = cls()
        kinds = {name: type(value) for name, value in asdict(start).items()}
        if isinstance(position, dict) and {n: type(v) for n, v in position.items()} == kinds:
            return cls(**position)
        return start

    def after(self, data: bytes) -> "Position":
        head = self.head + data[: max(_HEAD - self.size, 0)].hex()
        lines = self.lines + data.count(b"\n")
        return Position(lines, self.size + len(data), zlib.crc32(data, self.crc), head)


class Follower:
    """With `replay`, the stream starts from its first line again, and what was taken is skipped."""

    def __init__(self, monitor: Monitor, emit: Callable[[str], None], replay: bool) -> None:
        self.monitor, self._emit = monitor, emit
        self.position = Position.stored(monitor.position)
        self._skipped = Position() if replay and self.position.size else None
        self._rest = b""
        self._classes: set[Any] = set()

    def take(self, data: bytes) -> None:
        data = self._rest + self._skip(data)
        end = data.rfind(b"\n") + 1
        self._rest = data[end:]
        if end:
            self._feed(data[:end])
        if len(self._rest) > LONGEST_LINE:
            raise InputError(f"line {self.position.lines + 1} is longer than 16 MiB")

    def end(self, close: bool) -> None:
        """Unless the feed is closed, a last line with no line end may be half of one."""
        if self._skipped is not None:
            raise self._other_stream()
        if close:
            if self._rest:
                self._feed(self._rest)
            self._write(self.monitor.close())

    def _skip(self, data: bytes) -> bytes:
        if self._skipped is None:
            return data
        wanted = self.position.size - self._skipped.size
        seen = self._skipped.after(data[:wanted])
        done = seen.size >= self.position.size
        if not self.position.head.startswith(seen.head) or (done and seen != self.position):
            raise self._other_stream()
        self._skipped = None if done else seen
        return data[wanted:]

    def _other_stream(self) -> InputError:
        return InputError(
            f"the input does not begin with the {self.position.lines:,} lines that the checkpoint "
            "has taken. Send the stream from its start, or from line "
            f"{self.position.lines + 1} with --no-replay"
        )

    def _feed(self, lines: bytes) -> None:
        """Lines that fail together are tried in halves, which finds the first one at fault."""
        middle = len(lines) // 2
        cut = lines.rfind(b"\n", 0, middle) + 1 or lines.find(b"\n", middle, -1) + 1
        try:
            result = self._update(lines, several=cut > 0)
        except InputError as error:
            if not cut:
                self._reject(error)
            result = None
        if result is None and cut:
            self._feed(lines[:cut])
            self._feed(lines[cut:])
            return
        if result is not None:
            self._write(result)
        self.position = self.position.after(lines)

    def _update(self, lines: bytes, several: bool) -> Homophily | None:
        state = self.monitor._state
        parsed = parse_lines(lines, state.settings)
        # A new class comes alone, so that a step's columns do not depend on the batching.
        if several and not parsed.classes <= self._classes:
            return None
        if not parsed.timed and state.steps is not None:
            raise InputError(
                "the record has no time; name its key with time=, or send such records first"
            )
        if not parsed.edges and not parsed.labels:
            return no_steps(state)
        result = self.monitor._advance(parsed.edges, parsed.labels, one_by_one=True)
        if self.monitor.dropped == state.dropped:
            self._classes |= parsed.classes
        return result

    def _reject(self, error: InputError) -> None:
        state, message = self.monitor._state, _ROW_OF_BATCH.sub("", str(error))
        if state.settings.bad_rows == "drop" and not (state.closed or "row is late" in message):
            self.monitor._state = state.dropping({"bad lines": 1})
            return
        raise InputError(f"line {self.position.lines + 1}: {message}") from None

    def _write(self, result: Homophily) -> None:
        if not len(result):
            return
        for start, row in zip(result.start, records(result.columns()), strict=True):
            row["start"] = plain_value(start)  # spelt alike whatever steps come with it
            if isinstance(row["start"], float) and row["start"].is_integer():
                row["start"] = int(row["start"])
            self._emit(json.dumps(row) + "\n")
