"""Work on a Dask cluster, as graphs of tasks that Dask schedules, moves and retries."""

from __future__ import annotations

import math
import pickle
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from dynhom.edges import EdgeBlock
from dynhom.errors import InputError
from dynhom.runs import Offsets, Run, all_in_rows, concatenated, half_edges, packs
from dynhom.threads import thread_count

if TYPE_CHECKING:
    from dynhom.scanning.source import EdgeSource
    from dynhom.scanning.survey import Share

T = TypeVar("T")
Work = Callable[[EdgeBlock, int], T]  # takes a block and a number of threads; it must pickle

_LARGEST_TASK = 1 << 25  # events
_SMALLEST_SHARE = 1 << 18
_TASKS_PER_THREAD = 4
_FIRST_WORKER_SECONDS = 60


def connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise ImportError("a cluster needs Dask: pip install 'dynhom[dask]'") from None
    return Client(address, set_as_default=False)


def map_shares(
    work: Callable[[Share, int], T], client: Any, threads: int | None = None
) -> Iterator[T]:
    """Yield work(share, threads) for a share of the file on each thread of the cluster, or here."""
    if client is None:
        yield work((0, 1), thread_count(threads))
        return
    count = _slots(client)
    # Not a task of its own, or Dask would put every share on the worker that holds it.
    shared = _Parcel(pickle.dumps(work))
    tasks = [_task("read", _call, shared, (nth, count), threads or 1) for nth in range(count)]
    yield from _results(client, tasks)


def map_block(work: Work[T], block: EdgeBlock, client: Any, threads: int | None) -> Iterator[T]:
    """Send the rows of a block that is in memory to the workers."""
    most = _task_size(len(block.events.src), _LARGEST_TASK, client)
    shared, tasks = _shipped(work), []
    for first, stop in packs(block.begin, block.end, most):
        rows, offset = slice(first, stop), block.begin[first]
        events = block.events.between(offset, block.end[stop - 1])
        own = EdgeBlock(
            events, block.rows[rows], block.begin[rows] - offset, block.end[rows] - offset
        )
        tasks.append(_task("measure", _given, shared, _shipped(own), threads or 1))
    return _results(client, tasks)


def map_shuffled(
    work: Work[T],
    source: EdgeSource,
    sizes: tuple[Offsets, Offsets],
    capacity: int,
    whole_steps: bool,
    client: Any,
    threads: int | None,
) -> Iterator[T]:
    """Workers read shares of the file, and exchange the pieces of each range of steps.

    `sizes` estimates the events before each row's beginning and end.
    """
    (begin, end), events, threads = sizes, source.reader.row_estimate, threads or 1
    most = _task_size(events, capacity, client)
    count = math.ceil(events / max(most, _SMALLEST_SHARE))
    shared_work, shared_source = _shipped(work), _shipped(source)
    shares = [_task("read", _read, shared_source, (nth, count), threads) for nth in range(count)]

    # The pieces are disjoint in time, so windows that overlap share them.
    ranges = []
    for first, stop in packs(begin, end, most):
        # Large rows that look alike in the estimate are the same only if their bounds are.
        large = end[stop - 1] - begin[first] > most
        apart = large and source.upper[first] < source.upper[stop - 1]
        ranges += [(row, row + 1) for row in range(first, stop)] if apart else [(first, stop)]
    cuts = np.unique([source.lower[0], *(source.upper[stop - 1] for _, stop in ranges)])
    pieces = [
        [_task("split-shuffle", _piece, share, *cuts[at : at + 2]) for share in shares]
        for at in range(len(cuts) - 1)
    ]
    tasks = []
    for first, stop in ranges:
        since = cuts.searchsorted(source.lower[first], "right") - 1
        until = cuts.searchsorted(source.upper[stop - 1])
        needed = [piece for own in pieces[since:until] for piece in own]
        span = source.lower[first:stop], source.upper[first:stop]
        size = int(end[stop - 1] - begin[first])
        if whole_steps or size <= min(capacity, _TASKS_PER_THREAD * most):
            tasks.append(_task("measure", _whole, shared_work, needed, span, first, threads))
            continue
        parts = math.ceil(size / most)
        for part in range(parts):
            halves = [_task("split-shuffle", _halves, run, span, part, parts) for run in needed]
            tasks.append(_task("measure", _split, shared_work, halves, first, stop, threads))
    return _results(client, tasks)


class _Parcel:
    """Travels as bytes, and is opened once on each worker that needs it."""

    def __init__(self, pickled: bytes) -> None:
        self._pickled = pickled

    @cached_property
    def value(self) -> Any:
        return pickle.loads(self._pickled)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Parcel, (self._pickled,)

    def __sizeof__(self) -> int:
        return len(self._pickled)


def _call(work: _Parcel, share: Share, threads: int) -> Any:
    return work.value(share, threads)


def _given(work: _Parcel, block: _Parcel, threads: int) -> Any:
    return work.value(block.value, threads)


def _read(parcel: _Parcel, share: Share, threads: int) -> Run:
    source: EdgeSource = parcel.value
    return Run.joined([source.nothing, *source.runs(threads, share)], threads)


def _piece(run: Run, lower: Any, upper: Any) -> Run:
    return run.between(lower, upper).copy()


def _whole(work: _Parcel, pieces: list[Run], span: Any, first: int, threads: int) -> Any:
    lower, upper = span
    run = Run.joined([piece.between(lower[0], upper[-1]) for piece in pieces], threads)
    if not all(column.flags.aligned for column in run.events[:3] if column is not None):
        run = run.copy()  # it is still in the buffer that it arrived in
    return work.value(run.block(lower, upper, first), threads)


def _halves(run: Run, span: Any, part: int, parts: int) -> Any:
    """The half-edges into one of several sets of nodes."""
    lower, upper = span
    halves = half_edges(run.between(lower[0], upper[-1]).events)
    own = np.flatnonzero(halves.dst % parts == part)
    weight = None if halves.weight is None else halves.weight[own]
    return halves._replace(src=halves.src[own], dst=halves.dst[own], weight=weight)


def _split(work: _Parcel, halves: list[Any], first: int, stop: int, threads: int) -> Any:
    return work.value(all_in_rows(concatenated(halves), first, stop), threads)


def _slots(client: Any) -> int:
    """The threads of all the workers."""
    if not hasattr(client, "wait_for_workers"):
        raise InputError(f"client must be a dask.distributed.Client, not {type(client).__name__}")
    if not client.nthreads():
        client.wait_for_workers(1, timeout=_FIRST_WORKER_SECONDS)
    return max(int(sum(client.nthreads().values())), 1)


def _task_size(events: int, capacity: int, client: Any) -> int:
    even = math.ceil(events / (_TASKS_PER_THREAD * _slots(client)))
    return max(min(even, capacity, _LARGEST_TASK), 1)


def _task(name: str, function: Callable[..., Any], *arguments: Any) -> Any:
    """Dask groups tasks by name, and knows to leave a "split-shuffle" where its input is."""
    from uuid import uuid4

    from dask import delayed

    return delayed(function)(*arguments, dask_key_name=f"{name}-{uuid4().hex}")


def _shipped(value: object) -> Any:
    """A task, since Dask can repeat one when a worker dies, and cannot repeat a scatter."""
    return _task("parcel", _Parcel, pickle.dumps(value, pickle.HIGHEST_PROTOCOL))


def _results(client: Any, tasks: list[Any]) -> Iterator[Any]:
    import dask

    # The graph is large on purpose: it carries the labels.
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1PB"}):
        futures = client.compute(tasks, optimize_graph=False)[::-1]
    try:
        while futures:
            yield futures[-1].result()
            futures.pop()
    finally:
        for future in futures:
            future.release()
