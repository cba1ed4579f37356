"""The edges and label records that wait for their steps. Nothing here is changed in place."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from dynhom.runs import Run, Ticks, merged

Chunk = TypeVar("Chunk", bound="Run | Records")
_FEW_CHUNKS = 8
_LARGE_CHUNK = 1 << 16
_MERGE_EVERY = 4  # steps; a fixed schedule keeps rounding the same however rows were batched


class Records(NamedTuple):
    """Label records in order of time. A slot stands for a label; see `LiveLabels`."""

    node: NDArray[np.int32]
    tick: Ticks
    slot: NDArray[np.uint16]

    @classmethod
    def joined(cls, chunks: Sequence["Records"]) -> "Records":
        filled = [chunk for chunk in chunks if chunk.size] or [NO_RECORDS]
        if len(filled) == 1:
            return filled[0]
        return cls(*map(np.concatenate, zip(*filled, strict=True))).sorted()

    @property
    def size(self) -> int:
        return len(self.node)

    def take(self, rows: Any) -> "Records":
        return Records(self.node[rows], self.tick[rows], self.slot[rows])

    def sorted(self) -> "Records":
        in_order = not (self.tick[1:] < self.tick[:-1]).any()
        return self if in_order else self.take(self.tick.argsort(kind="stable"))

    def during(self, other: "Records") -> "Records":
        """Those from the other's first tick to its last."""
        begin, end = (
            self.tick.searchsorted(other.tick[0]),
            self.tick.searchsorted(other.tick[-1], "right"),
        )
        return self.take(slice(begin, end))

    def split(self, tick: Any) -> tuple["Records", "Records"]:
        """Those before the tick, and the rest."""
        place = self.tick.searchsorted(tick)
        return self.take(slice(place)), self.take(slice(place, None))


NO_RECORDS = Records(np.empty(0, np.int32), np.empty(0, np.int64), np.empty(0, np.uint16))


def appended(
    chunks: tuple[Chunk, ...], chunk: Chunk, join: Callable[[Sequence[Chunk]], Chunk]
) -> tuple[Chunk, ...]:
    """Small chunks are joined as they double, so a feed of single rows leaves only a few."""
    if len(chunks) < _FEW_CHUNKS:
        return (*chunks, chunk) if chunk.size else chunks
    kept = len(chunks)
    size = chunk.size
    while kept and chunks[kept - 1].size <= min(2 * size, _LARGE_CHUNK - size):
        kept -= 1
        size += chunks[kept].size
    return (*chunks[:kept], join([*chunks[kept:], chunk])) if chunk.size else chunks


def from_tick(runs: Sequence[Run], tick: Any) -> tuple[Run, ...]:
    return tuple(rest for run in runs if (rest := run.between(tick)).size)


def stages(first: int, last: int, cumulative: bool) -> Iterator[tuple[int, int, bool]]:
    """Ranges of steps to count together, and whether to merge repeats after each."""
    while first <= last:
        due = first + -first % _MERGE_EVERY if cumulative else last
        yield first, min(due, last), cumulative and due <= last
        first = due + 1


def with_repeats_merged(run: Run, nodes: int, threads: int) -> Run:
    """For events that all lie in every step to come."""
    events = merged([run.events], nodes, threads)
    return Run(events, run.ticks[:1].copy(), np.array([0, len(events.src)])).without_gaps()
