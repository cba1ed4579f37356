"""How much memory there is, and how many events a budget leaves room for."""

import math
import os
import re
from dataclasses import dataclass
from numbers import Real
from pathlib import Path

from dynhom.errors import InputError

MIB = 1 << 20
_POWERS = "KMGT"

# Peak resident bytes, as measured and rounded up.
_PROGRAM = 200 * MIB  # the interpreter and its libraries
_READER = 64 * MIB  # the batches that one thread has in hand
_NODE_AT_FIRST, _NODE = 56, 40  # while labels are being read, and afterwards
_TEXT_ID = 110  # on top of its node, and of several copies of its text
_RECORD_AT_FIRST, _RECORD = 72, 16
_EVENT = 44
_WEIGHT = 52  # on top of its event
_ADJACENCY = 20  # likewise, for a step that is propagated over
_LOADED_EVENT = 56  # in `load`

DEFAULT_NODE_BYTES = 128  # what a measure keeps for each active node of a whole step
_LARGE_BLOCK = 1 << 22  # events; more at once gains nothing


def read_size(memory: object) -> int:
    """Bytes, from a number or from text such as "2G". The units are powers of 1,024."""
    number = memory
    if isinstance(memory, str):
        match = re.fullmatch(r"(\d{1,20}\.?\d*|\.\d+) *(?:([KMGT])I?)?B?", memory.strip().upper())
        if match:
            number = float(match[1]) * 1024 ** (_POWERS.index(match[2]) + 1 if match[2] else 0)
    if isinstance(number, Real) and not isinstance(number, bool) and 1 <= float(number) < 2**62:
        return int(float(number))
    raise InputError(f"memory must be a size such as '500M' or '2G', not {memory!r}")


def size_text(size: float) -> str:
    """As `read_size` takes it, rounded up."""
    power = min(max(int(math.log(max(size / 10, 1), 1024)), 1), len(_POWERS))
    return f"{math.ceil(size / 1024**power)}{_POWERS[power - 1]}"


def free_memory() -> int:
    """What this process could still take, within its container's limit if it has one."""
    sizes = [_number_in("/proc/meminfo", r"MemAvailable: *(\d+)", 1024)]
    if sizes[0] is None and hasattr(os, "sysconf"):
        sizes = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2]
    for limit in ("memory.max", "memory/memory.limit_in_bytes"):
        sizes.append(_number_in(f"/sys/fs/cgroup/{limit}", r"(\d+)"))
    return min((size for size in sizes if size is not None), default=4096 * MIB)


def default_memory() -> int:
    return free_memory() // 2


def fits_in_memory(events: int, weighted: bool) -> bool:
    """Whether `load` has room for so many events."""
    return events * (_LOADED_EVENT + _WEIGHT * weighted) < 0.75 * free_memory()


def _number_in(path: str, pattern: str, unit: int = 1) -> int | None:
    try:
        match = re.search(pattern, Path(path).read_text())
    except OSError:
        return None
    return int(match[1]) * unit if match else None


@dataclass(frozen=True)
class Budget:
    memory: int
    weighted: bool
    nodes: int = 0
    records: int = 0  # of labels
    id_length: int = 0  # of ids that are text

    def readers(self, threads: int) -> int:
        return max(min(threads, self.memory // (8 * _READER)), 1)

    @property
    def most_nodes(self) -> int:
        return min(self.memory // _NODE_AT_FIRST, 1 << 28)

    @property
    def capacity(self) -> int:
        """The most events that can be counted at once."""
        return max(self._room // self._per_event, 1)

    @property
    def block(self) -> int:
        """The events worth taking at once. Counting a block also costs a little for each node."""
        return max(min(self.capacity // 2, max(_LARGE_BLOCK, 2 * self.nodes)), 1)

    def require_nodes(self) -> None:
        """Refuse nodes and labels that leave no room for edges."""
        at_first = (_NODE_AT_FIRST + self._per_id) * self.nodes + _RECORD_AT_FIRST * self.records
        what = f"{self.nodes:,} nodes and " if self.nodes else ""
        need = max(at_first, self._resident + 16 * self._per_event)
        self._require(need, f"{what}{self.records:,} label records need at least")

    def require_step(self, events: int, node_bytes: int, what: str) -> None:
        """Refuse a step that has to be whole and does not fit."""
        active = min(self.nodes, 2 * events)
        need = self._resident + events * (self._per_event + _ADJACENCY) + active * node_bytes
        self._require(need, f"{what} has about {events:,} events and, taken whole, needs about")

    def _require(self, need: int, subject: str) -> None:
        total = need + min(need, _PROGRAM + 2 * _READER)
        if total > self.memory:
            raise InputError(
                f"{subject} {size_text(total)} of memory, and the budget is "
                f"{size_text(self.memory)}; give memory='{size_text(total * 1.1)}' or more"
            )

    @property
    def _per_event(self) -> int:
        return _EVENT + _WEIGHT * self.weighted

    @property
    def _per_id(self) -> int:
        return self.id_length and _TEXT_ID + 5 * self.id_length

    @property
    def _resident(self) -> int:
        return (_NODE + self._per_id) * self.nodes + _RECORD * self.records

    @property
    def _room(self) -> int:
        # A budget too small for the program itself is taken to be for the data alone.
        fixed = min(self.memory // 2, _PROGRAM + _READER * max(self.readers(1024) // 2, 2))
        return self.memory - fixed - self._resident
