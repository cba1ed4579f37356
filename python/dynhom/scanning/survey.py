"""The first pass over the edges, which keeps their ids, their span of time and a sample."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dynhom.edges import checked_events, time_span
from dynhom.errors import InputError
from dynhom.scanning.budget import Budget
from dynhom.tables import IdIndex, Reader
from dynhom.tables.gathering import EdgeColumns, copy_small, encode_seen
from dynhom.tables.reader import weights_of
from dynhom.time.columns import Times, read_times

Share = tuple[int, int]  # every n-th batch from the i-th
WHOLE = (0, 1)
_SAMPLES_PER_BLOCK = 4096
_FEWEST_SAMPLES, _MOST_SAMPLES = 1 << 14, 1 << 20


@dataclass
class Survey:
    index: IdIndex
    rate: float  # the share of the rows that is sampled
    rows: list[int] = field(default_factory=list)  # of each batch
    spans: list[Times] = field(default_factory=list)  # its first, last and least whole time
    sample: list[EdgeColumns] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)
    in_file_order: bool = True
    seen: NDArray[np.uint8] | None = None  # while all ids are small, and stand for themselves

    @classmethod
    def of(cls, reader: Reader, budget: Budget, share: Share, threads: int) -> "Survey":
        rows = max(reader.row_estimate, 1)
        wanted = min(max(_SAMPLES_PER_BLOCK * rows / budget.block, _FEWEST_SAMPLES), _MOST_SAMPLES)
        survey = cls(IdIndex(), min(wanted / rows, 1), in_file_order=share == WHOLE)
        survey.seen = np.zeros(min(4 * rows, budget.most_nodes), np.uint8)
        rng, done = np.random.default_rng(share[0]), 0
        for batch in reader.batches(budget.readers(threads), share):
            with reader.naming_lines(done) if share == WHOLE else nullcontext():
                survey._add(batch, reader.time_format, rng)
            done += survey.rows[-1]
            replace(budget, nodes=len(survey.index)).require_nodes()
        survey._encode_seen()
        survey.dropped.update(reader.dropped)
        return survey

    def _add(self, batch: Any, time_format: str | None, rng: np.random.Generator) -> None:
        src, dst = self._ends(batch)
        weights = weights_of(batch["weight"]) if "weight" in batch else None
        self.dropped.update(checked_events(src, dst, weights, size=None, threads=1)[2])
        self.rows.append(len(src))
        # At random, since every n-th row might always fall in the same step.
        chosen = rng.choice(len(src), rng.binomial(len(src), self.rate), replace=False)
        times = None
        if "time" in batch:
            times = read_times(batch["time"], time_format)
            self.spans.append(Times(_telling_times(times.values), times.zoned))
            times = Times(times.values[chosen], times.zoned)
        self.sample.append(EdgeColumns(src[chosen], dst[chosen], times, None))

    def _ends(self, batch: Any) -> NDArray[np.int32]:
        """On one thread, since the others are reading ahead."""
        ends = np.empty((2, len(batch["src"])), np.int32)
        pairs = [(batch["src"], ends[0]), (batch["dst"], ends[1])]
        if self.seen is None or not all(copy_small(*pair, self.seen, 1) for pair in pairs):
            self._encode_seen()
            for ids, out in pairs:
                self.index.encode(ids, 1, out)
        return ends

    def _encode_seen(self) -> None:
        if self.seen is not None:
            self.sample, self.seen = (
                _recoded(self.sample, encode_seen(self.seen, self.index, 1)),
                None,
            )

    def absorb(self, other: "Survey") -> None:
        """Add the survey of another share."""
        code = self.index.encode_stored(other.index.to_arrays())
        self.sample += _recoded(other.sample, code)
        self.rows += other.rows
        self.spans += other.spans
        self.dropped.update(other.dropped)
        self.rate, self.in_file_order = other.rate, False

    def digest(self, by_id: bool, weighted: bool) -> EdgeColumns:
        """A small table of edges that gives the same clock and steps as the whole.

        Its times are the spans and then the sample. With `by_id` it has the extreme ids too.
        """
        times = None
        if self.spans:
            times = _joined([*self.spans, *(own.times for own in self.sample)])
        sampled = sum(len(own.src) for own in self.sample)
        filler = np.zeros(1 if times is None else len(times.values) - sampled, np.int32)
        src, dst = (np.concatenate([filler, *(own[end] for own in self.sample)]) for end in (0, 1))
        if by_id:
            ids = self.index.ids()
            src[0], dst[0] = ids.argmin(), ids.argmax()
        return EdgeColumns(src, dst, times, np.ones(len(src)) if weighted else None)


def all_ends(reader: Reader, index: IdIndex, threads: int) -> Iterator[tuple[Any, Any]]:
    for batch in reader.batches(threads):
        yield index.encode(batch["src"], threads), index.encode(batch["dst"], threads)


def _recoded(sample: list[EdgeColumns], code: NDArray[np.int32]) -> list[EdgeColumns]:
    return [own._replace(src=code[own.src], dst=code[own.dst]) for own in sample]


def _telling_times(values: NDArray[Any]) -> NDArray[Any]:
    numbers = values.view(np.int64) if values.dtype.kind in "mM" else values
    first, last, _ = time_span(numbers, 1)
    odd = numbers[np.argmax(numbers != np.floor(numbers))] if values.dtype.kind == "f" else first
    return np.array([first, last, odd], numbers.dtype).view(values.dtype)


def _joined(columns: Sequence[Any]) -> Times:
    kinds = {(own.values.dtype.kind.replace("f", "i"), own.zoned) for own in columns}
    if len(kinds) > 1:
        raise InputError(
            "the edges' times are not all of one kind: write all of them as numbers, as dates "
            "with an offset, or as dates without one"
        )
    return Times(np.concatenate([own.values for own in columns]), columns[0].zoned)
