"""The simulators, from arrays to labels. The peers stop at arrays, and build no graph."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

import dynhom as dh
import numpy_peer
from harness import Case
from workloads import make_workload

K, M = 1_000, 1_000_000
SEEDS = 10
Contenders = dict[str, Callable[[], Any]]


def epidemic(events: int, nodes: int, steps: int, *, timed: bool, recovery: float) -> Contenders:
    w = make_workload(events, nodes, steps)
    gives, takes = np.random.default_rng(0).beta(2, 3, (2, nodes))
    seeds = w.src[:SEEDS]
    bounds = np.searchsorted(w.time, np.arange(steps + 1))

    def ours() -> Any:
        graph, own = ((w.src, w.dst, w.time), None) if timed else ((w.src, w.dst), steps)
        rates = {"infectiousness": gives, "susceptibility": takes, "recovery": recovery}
        return dh.simulate.sis(graph, steps=own, seeds=seeds, nodes=nodes, rng=0, **rates)

    def run(exposures: Callable[[int, np.ndarray], tuple[np.ndarray, np.ndarray]]) -> Any:
        rng = np.random.default_rng(0)
        labels = np.zeros((steps + 1, nodes), bool)
        labels[0, seeds] = True
        for step in range(steps):
            now, after = labels[step], labels[step + 1]
            after[:] = now & (rng.random(nodes, np.float32) >= recovery) if recovery else now
            ill, healthy = exposures(step, now)
            after[healthy[rng.random(len(ill)) < gives.take(ill) * takes.take(healthy)]] = True
        return labels

    def with_numpy() -> Any:
        static = None if timed else numpy_peer.distinct_pairs(w.src, w.dst)

        def exposures(step: int, now: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            span = slice(bounds[step], bounds[step + 1])
            a, b = static or (w.src[span], w.dst[span])
            crossing = (now.take(a) != now.take(b)).nonzero()[0]
            a, b = a.take(crossing), b.take(crossing)
            if timed and len(a):
                a, b = numpy_peer.distinct_pairs(a, b)
            ill = np.where(now.take(a), a, b)
            return ill, a + b - ill

        return run(exposures)

    def with_scipy() -> Any:
        matrix = sp.csr_array((np.ones(events, bool), (w.src, w.dst)), shape=(nodes, nodes))
        matrix += matrix.T

        def exposures(_: int, now: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            from_ill = now.mean() < 0.5  # walk the rows of the smaller class
            members = (now == from_ill).nonzero()[0]
            rows = matrix[members].tocoo()
            crossing = (now.take(rows.col) != from_ill).nonzero()[0]
            own, other = members.take(rows.row.take(crossing)), rows.col.take(crossing)
            return (own, other) if from_ill else (other, own)

        return run(exposures)

    return {"dynhom": ours, "NumPy": with_numpy} | ({} if timed else {"SciPy": with_scipy})


def planted(nodes: int, steps: int, degree: int = 10, flip: float = 0.1) -> Contenders:
    agree = (0.8 * (degree + 1) - (1 - flip)) / degree

    def with_numpy() -> Any:
        rng = np.random.default_rng(0)
        labels = np.empty((steps + 1, nodes), bool)
        labels[0] = rng.random(nodes, np.float32) < 0.5
        src = np.empty((steps, nodes, degree), np.int32)
        for step in range(steps):
            labels[step + 1] = labels[step] ^ (rng.random(nodes, np.float32) < flip)
            by_class = labels[step].argsort(kind="stable").astype(np.int32)
            positives = np.int32(labels[step].sum())
            positive = (rng.random(src.shape[1:], np.float32) < agree) == labels[step + 1, :, None]
            pick = rng.integers(
                min(positives, nodes - positives), size=positive.shape, dtype=np.int32
            )
            by_class.take(pick + positive * (nodes - positives), out=src[step], mode="clip")
        dst = np.tile(np.arange(nodes, dtype=np.int32).repeat(degree), steps)
        return src, dst, np.arange(steps, dtype=np.int32).repeat(nodes * degree), labels

    ours = partial(dh.simulate.planted, nodes, steps, degree=degree, flip=flip, rng=0)
    return {"dynhom": ours, "NumPy": with_numpy}


def cases(data: Path | None) -> Iterator[Case]:
    def case(name: str, work: Callable[..., Contenders], *size: int, **options: Any) -> Case:
        target = 1 if "1,000 nodes" in name else 2
        return Case(name, partial(work, *size, **options), target, tolerance=None)

    for name, recovery in (("si", 0.0), ("sis", 0.2)):
        static = {"timed": False, "recovery": recovery}
        yield case(f"{name}, 1M nodes, 5M static edges, 30 steps", epidemic, 5 * M, M, 30, **static)
        yield case(f"{name}, 1,000 nodes, 5,000 static edges", epidemic, 5 * K, K, 30, **static)
    changing = {"timed": True, "recovery": 0.0}
    yield case("si, 1M nodes, 20M events, 20 steps", epidemic, 20 * M, M, 20, **changing)
    yield case("planted, 1M nodes, degree 10, 2 steps", planted, M, 2)
    yield case("planted, 1,000 nodes, degree 10, 10 steps", planted, K, 10)
