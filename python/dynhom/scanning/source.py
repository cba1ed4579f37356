"""The later passes over the edges, which know the nodes and the steps."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dynhom import _core
from dynhom.cells import decoded, to_numpy
from dynhom.edges import Events, checked_events
from dynhom.errors import InputError
from dynhom.runs import Run, Ticks, no_events, step_bounds
from dynhom.scanning.survey import WHOLE, Share
from dynhom.tables import Batch, IdIndex, Reader
from dynhom.tables.reader import weights_of
from dynhom.time import Clock

Stamps = dict[str, tuple[int, int]]


def stamps_of(reader: Reader) -> Stamps:
    """The size and the time of the last change of each file."""
    found = {part.name: os.stat(part.name) for part in reader.parts if os.path.isfile(part.name)}
    return {name: (status.st_size, status.st_mtime_ns) for name, status in found.items()}


@dataclass(frozen=True, eq=False)
class EdgeSource:
    """Row r holds the events in [lower[r], upper[r]). Edges with no time all have tick 0."""

    reader: Reader
    size: int
    numbering: tuple[IdIndex, NDArray[np.int32]] | None  # None where each id is its own position
    clock: Clock
    lower: Ticks
    upper: Ticks
    directed: bool
    weighted: bool

    @cached_property
    def bounds(self) -> Ticks:
        return step_bounds(self.lower, self.upper)

    @property
    def nothing(self) -> Run:
        return no_events(self.directed, self.weighted)

    def runs(self, threads: int, share: Share = WHOLE) -> Iterator[Run]:
        """One for each batch. This thread groups, while the others read ahead."""
        for batch in self.reader.batches(threads, share):
            ticks = self.clock.ticks(batch["time"]) if "time" in batch else None
            yield Run.of(self._events(batch), ticks, self.bounds, 1)

    def count_outside(self, share: Share, threads: int) -> int:
        return sum(run.outside(self.lower, self.upper) for run in self.runs(threads, share))

    def _events(self, batch: Batch) -> Events:
        src, dst = self._positions(batch["src"]), self._positions(batch["dst"])
        weights: Any = "count" if self.weighted else None
        if "weight" in batch:
            weights = weights_of(batch["weight"])
        options: dict[str, Any] = {"size": self.size, "directed": self.directed, "threads": 1}
        return checked_events(src, dst, weights, **options)[0]

    def _positions(self, ids: Any) -> NDArray[Any]:
        if self.numbering is None:
            plain = ids if ids.type in (pa.int32(), pa.int64()) else decoded(ids).cast(pa.int64())
            return to_numpy(plain)
        index, rank = self.numbering
        codes = index.encode(ids, 1)
        if len(index) > len(rank):
            index.truncate(len(rank))
            raise InputError("the edges have changed since they were scanned; call scan again")
        _core.renumber(codes, rank, 1)
        return codes
