"""The formulas beside the recursion written out in NumPy, and the degree-aware form."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import ndtr

import dynhom as dh
import numpy_peer
from harness import Case
from workloads import make_workload

K, M = 1_000, 1_000_000
Contenders = dict[str, Callable[[], Any]]


def formula(name: str, points: int, layers: int) -> Contenders:
    pos, neg = np.random.default_rng(0).random((2, points))

    def separation() -> Any:
        contrast = pos + neg - 1
        power = abs(contrast) ** layers  # NumPy is far slower on negative bases
        return 2 * (np.copysign(power, contrast) if layers % 2 else power)

    def variances(depth: int = layers) -> Any:
        a, b, c, d = pos**2, (1 - pos) ** 2, (1 - neg) ** 2, neg**2
        v_pos = v_neg = 1.0
        for _ in range(depth):
            v_pos, v_neg = a * v_pos + b * v_neg, c * v_pos + d * v_neg
        return v_pos, v_neg

    def auroc() -> Any:
        return ndtr(separation() / np.sqrt(np.add(*variances())))

    def best_depth() -> Any:
        depths = range(1, layers + 1)
        gaps = np.cumprod([pos + neg - 1] * layers, axis=0)
        return 1 + np.argmax(gaps / np.sqrt([np.add(*variances(d)) for d in depths]), axis=0)

    peer = {work.__name__: work for work in (separation, variances, auroc, best_depth)}[name]
    return {"dynhom": partial(getattr(dh.theory, name), pos, neg, layers), "NumPy": peer}


def degree_aware(events: int, nodes: int, steps: int) -> Contenders:
    w = make_workload(events, nodes, steps)
    bounds = np.searchsorted(w.time, np.arange(steps + 1))

    def one_step(step: int) -> float:
        span, now = slice(bounds[step], bounds[step + 1]), w.labels[step]
        a, b = numpy_peer.distinct_pairs(w.src[span], w.dst[span])
        cell = np.concatenate((2 * a + now.take(b), 2 * b + now.take(a)))
        negative, positive = np.bincount(cell, minlength=2 * nodes).reshape(-1, 2).T
        scored = (negative + positive).nonzero()[0]
        inverse = 1 / (negative.take(scored) + positive.take(scored) + 1)
        share = (positive.take(scored) + now.take(scored)) * inverse
        target = w.labels[step + 1].take(scored)
        neg, pos = ((target == label).nonzero()[0] for label in (0, 1))
        spread = sum(4 * share.take(own).var() + inverse.take(own).mean() for own in (neg, pos))
        return ndtr(2 * (share.take(pos).mean() - share.take(neg).mean()) / np.sqrt(spread))

    def with_numpy() -> Any:
        with ThreadPoolExecutor(2) as pool:
            return np.array(list(pool.map(one_step, range(steps))))

    def ours() -> Any:
        return dh.theory.degree_aware(dh.TemporalGraph(w.src, w.dst, w.time, w.labels)).auroc

    return {"dynhom": ours, "NumPy": with_numpy}


def cases(data: Path | None) -> Iterator[Case]:
    for name in ("separation", "variances", "auroc", "best_depth"):
        yield Case(f"theory.{name}, 1M points, 3 layers", partial(formula, name, M, 3))
    yield Case("theory.auroc, 100,000 points, 100 layers", partial(formula, "auroc", 100 * K, 100))
    yield Case("theory.auroc, 100 points, 3 layers", partial(formula, "auroc", 100, 3), 1)
    large = partial(degree_aware, 10 * M, M, 10)
    yield Case("theory.degree_aware, 10M events, 1M nodes, 10 steps", large, events=10 * M)
