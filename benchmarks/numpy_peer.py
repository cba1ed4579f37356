"""Dynamic and static homophily as an expert would write it in NumPy, for fully labelled nodes.

Pairs are packed into one integer and merged by NumPy's vector sort, bincount does the counting, and
steps are spread over two threads.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from unittest import mock

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
THREADS = 2


def distinct_pairs(src: Array, dst: Array) -> tuple[Array, Array]:
    key = np.minimum(src, dst).astype(np.int64, copy=False)
    key <<= 32
    key |= np.maximum(src, dst)
    key.sort()
    fresh = np.empty(len(key), bool)
    fresh[:1] = True
    np.not_equal(key[1:], key[:-1], out=fresh[1:])
    key = key.compress(fresh)
    return without_loops(key >> 32, key & 0xFFFFFFFF)


def without_loops(a: Array, b: Array, *others: Array) -> tuple[Array, ...]:
    keep = a != b
    return tuple(column[keep] for column in (a, b, *others))


def compacted(ends: Array) -> tuple[Array, Array]:
    """np.unique with its inverse, by one sort of packed integers instead of an argsort."""
    key = ends.astype(np.int64) << 32
    key |= np.arange(len(ends))
    key.sort()
    ordered = key >> 32
    fresh = np.empty(len(key), bool)
    fresh[:1] = True
    np.not_equal(ordered[1:], ordered[:-1], out=fresh[1:])
    local = np.empty(len(key), np.int64)
    local[key & 0xFFFFFFFF] = np.cumsum(fresh) - 1
    return ordered.compress(fresh), local


def step_homophily(
    a: Array, b: Array, now: Array, target: Array, classes: int, weight: Array | None = None
) -> tuple[float, float]:
    """(dynamic, static) of one step's distinct or weighted pairs."""
    receiver, heard = np.concatenate((a, b)), now.take(np.concatenate((b, a)))
    weight = None if weight is None else np.concatenate((weight, weight))
    active, size = None, len(now)
    if 8 * len(receiver) < size:
        active, receiver = compacted(receiver)
        now, target, size = now.take(active), target.take(active), len(active)
    if classes == 2:
        receiver *= 2
        receiver += heard
        counts = np.bincount(receiver, weight, 2 * size)
        first, second = counts[::2], counts[1::2]
        if active is None:
            active = np.flatnonzero((first + second) > 0)
            first, second, now, target = (x[active] for x in (first, second, now, target))
        degree, gap = first + second, second - first
        same, hits = first + gap * now, first + gap * target
    else:
        receiver_key = 4 * receiver + (heard == now.take(receiver))
        receiver_key += 2 * (heard == target.take(receiver))
        counts = np.bincount(receiver_key, weight, 4 * size).reshape(-1, 4)
        degree = counts[:, 0] + counts[:, 1] + counts[:, 2] + counts[:, 3]
        if active is None:
            active = np.flatnonzero(degree > 0)
            counts, degree, now, target = (x.take(active, 0) for x in (counts, degree, now, target))
        same, hits = counts[:, 1] + counts[:, 3], counts[:, 2] + counts[:, 3]
    if len(degree) == 0:
        return np.nan, np.nan
    return reduce_counts(degree, same, hits, now, target)


def reduce_counts(
    degree: Array, same: Array, hits: Array, now: Array, target: Array
) -> tuple[float, float]:
    share = (hits + (now == target)) / (degree + 1)
    target = target.astype(np.intp)
    sizes = np.bincount(target)
    by_class = np.bincount(target, share)[sizes > 0] / sizes[sizes > 0]
    return by_class.mean() if len(by_class) > 1 else np.nan, (same / degree).mean()


def group_by_step(step: Array, steps: int, *columns: Array) -> tuple[Array, ...]:
    """Where each step starts, and the columns in order of step."""
    if (step[1:] < step[:-1]).any():
        order = np.argsort(step.astype(np.uint8 if steps <= 256 else np.uint16), kind="stable")
        with ThreadPoolExecutor(THREADS) as pool:
            step, *columns = pool.map(lambda column: column.take(order), (step, *columns))
    return step.searchsorted(np.arange(steps + 1)), *columns


def over_steps(work: Callable[[int], Any], steps: int, events: int) -> tuple[Array, ...]:
    """Each of work(step)'s figures as an array. Threads only pay for steps of some size."""
    if THREADS == 1 or events < 2_000 * steps or steps == 1:
        return tuple(np.array([work(step) for step in range(steps)]).swapaxes(0, 1))
    with ThreadPoolExecutor(THREADS) as pool:
        return tuple(np.array(list(pool.map(work, range(steps)))).swapaxes(0, 1))


def on_one_and_two_threads(name: str, peer: Callable[[], Any]) -> dict[str, Callable[[], Any]]:
    """For small steps, where the GIL may make two threads the slower."""
    return {name: peer, f"{name}, one thread": mock.patch(f"{__name__}.THREADS", 1)(peer)}


def homophily(
    src: Array,
    dst: Array,
    step: Array | None,
    labels: Array,
    classes: int = 2,
    *,
    window: int = 1,
    weights: Array | None = None,
) -> tuple[Array, ...]:
    """(dynamic, static) for each step but the last row of `labels`. No `step` means fixed edges."""
    steps = len(labels) - 1
    if step is None:
        pairs = distinct_pairs(src, dst)
        return over_steps(
            lambda t: step_homophily(*pairs, labels[t], labels[t + 1], classes),
            steps,
            len(src) * steps,
        )
    starts, *columns = group_by_step(step, steps, src, dst, *([] if weights is None else [weights]))

    def work(t: int) -> tuple[float, float]:
        own = [column[starts[max(t + 1 - window, 0)] : starts[t + 1]] for column in columns]
        a, b, *weight = distinct_pairs(*own) if weights is None else without_loops(*own)
        return step_homophily(a, b, labels[t], labels[t + 1], classes, *weight)

    return over_steps(work, steps, len(src))
