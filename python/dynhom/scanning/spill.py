"""An external counting sort: runs are written to a temporary file and read back by range."""

import errno
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from dynhom.edges import Events
from dynhom.runs import Offsets, Run, Ticks
from dynhom.scanning.budget import size_text

_EVENTS_PER_STRETCH = 8192  # runs are joined up to this, so that reads are long


class Spill:
    """Each run is stored as its offset at every bound, and then its columns."""

    def __init__(self, file: BinaryIO, bounds: Ticks) -> None:
        self._file, self.bounds = file, bounds
        self._runs: list[tuple[int, int, Events]] = []  # where, how many, and of which kind
        self._end = 0
        self.before: Offsets = np.zeros(len(bounds), np.int64)  # the events before each bound

    @classmethod
    @contextmanager
    def of(
        cls, runs: Iterable[Run], bounds: Ticks, longest: int, folder: str | None
    ) -> Iterator["Spill"]:
        """The file has no name, so the system removes it even if the process is killed."""
        with tempfile.TemporaryFile(buffering=0, prefix="dynhom-", dir=folder) as file:
            spill = cls(file, bounds)
            try:
                spill._fill(runs, min(longest, _EVENTS_PER_STRETCH * len(bounds)))
            except OSError as error:
                if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                    raise
                raise OSError(
                    error.errno,
                    f"the disk of {folder or tempfile.gettempdir()} is full ({error.strerror}) "
                    f"after {size_text(spill._end)} of edges were spilled, at 8 bytes each or 16 "
                    "with weights; free some space, or name another folder with spill_dir",
                ) from None
            yield spill

    def _fill(self, runs: Iterable[Run], enough: int) -> None:
        waiting: list[Run] = []
        size = 0
        for run in runs:
            waiting.append(run)
            size += run.size
            if size >= enough:
                self._append(Run.joined(waiting, 1))
                waiting, size = [], 0
        if waiting:
            self._append(Run.joined(waiting, 1))

    def _append(self, run: Run) -> None:
        offsets = run.offsets(self.bounds)
        self.before += offsets
        weight = None if run.events.weight is None else np.empty(0)
        kind = run.events._replace(src=np.empty(0), dst=np.empty(0), weight=weight)
        self._runs.append((self._end, run.size, kind))
        for column in (offsets, *run.events[:3]):
            rest = memoryview(b"") if column is None else column.view(np.uint8).data
            while rest:
                written = self._file.write(rest)
                rest, self._end = rest[written:], self._end + written

    def read(self, first: int, last: int) -> Iterator[Run]:
        """The events from bounds[first] to bounds[last], a run at a time."""
        for place, size, kind in self._runs:
            starts = self._column(place, np.int64, first, last + 1)
            begin, end = int(starts[0]), int(starts[-1])
            if begin == end:
                continue
            place += 8 * len(self.bounds)
            src, dst = (self._column(place + at * size, np.int32, begin, end) for at in (0, 4))
            events = kind._replace(src=src, dst=dst)
            if kind.weight is not None:
                events = events._replace(weight=self._column(place + 8 * size, float, begin, end))
            yield Run(events, self.bounds[first:last], starts - begin).without_gaps()

    def _column(self, place: int, dtype: Any, begin: int, end: int) -> NDArray[Any]:
        values = np.empty(end - begin, dtype)
        self._file.seek(place + begin * values.itemsize)
        if self._file.readinto(values) != values.nbytes:  # type: ignore[attr-defined]
            raise OSError(errno.EIO, "the temporary file of edges was cut short")
        return values
