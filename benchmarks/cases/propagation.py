"""Propagation, AUROC and separability, beside SciPy, PyTorch, MKL, scikit-learn and NumPy."""

import os
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

import dynhom as dh
import numpy_peer
from harness import Case
from numpy_peer import Array
from workloads import Workload, make_workload

K, M = 1_000, 1_000_000
LAYERS = 3
Contenders = dict[str, Callable[[], Any]]
workload = lru_cache(1)(make_workload)


def mean_matrix(a: Array, b: Array, size: int, dtype: Any = np.float32) -> sparse.csr_array:
    """The row-normalised adjacency of distinct pairs, with self-loops."""
    own = np.arange(size, dtype=np.int32)
    rows = np.concatenate((a, b, own), dtype=np.int32)
    key = rows.astype(np.int64) << 32
    key |= np.concatenate((b, a, own), dtype=np.int32)
    key.sort()
    degree = np.bincount(rows, minlength=size)
    starts = np.concatenate(([0], np.cumsum(degree)), dtype=np.int32)
    values = np.repeat((1 / degree).astype(dtype), degree)
    return sparse.csr_array((values, key.astype(np.int32), starts), shape=(size, size))


def multipliers() -> dict[str, Callable[[sparse.csr_array], Callable[[Array], Array]]]:
    """For each library, from a matrix to the function that multiplies by it."""
    import torch

    runtime = next(Path(sys.prefix).glob("lib/libmkl_rt.so*"))
    os.environ.setdefault("MKL_RT", str(runtime))
    from sparse_dot_mkl import dot_product_mkl

    def with_torch(matrix: sparse.csr_array) -> Callable[[Array], Array]:
        parts = map(torch.from_numpy, (matrix.indptr, matrix.indices, matrix.data))
        with warnings.catch_warnings(action="ignore"):
            tensor = torch.sparse_csr_tensor(*parts, size=matrix.shape)
        return lambda x: (tensor @ torch.from_numpy(x)).numpy()

    return {
        "SciPy": lambda matrix: matrix.__matmul__,
        "PyTorch": with_torch,
        "MKL": lambda matrix: partial(dot_product_mkl, matrix),
    }


def layered(multiply: Callable[[Array], Array], x: Array) -> Array:
    for _ in range(LAYERS):
        x = multiply(x)
    return x


def propagate(
    events: int, nodes: int, columns: int, source: str = "built", **shape: Any
) -> Contenders:
    """`source` is "built" beforehand, raw "events", or a SciPy "matrix" of zeros and ones."""
    w = workload(events, nodes, 1, **shape)
    x = np.random.default_rng(0).random((nodes, columns) if columns > 1 else nodes, np.float32)

    def from_events() -> sparse.csr_array:
        return mean_matrix(*numpy_peer.distinct_pairs(w.src, w.dst), nodes)

    def step() -> Any:
        return dh.TemporalGraph(w.src, w.dst, None, w.labels[0])[0]

    if source == "built":
        ready, matrix = step(), from_events()
        dh.propagate(ready, x)
        peers = {name: partial(layered, make(matrix), x) for name, make in multipliers().items()}
        return {"dynhom": partial(dh.propagate, ready, x, LAYERS), **peers}
    build = from_events
    if source == "matrix":
        given = step().to_scipy().astype(np.float32)

        def step() -> Any:
            return given

        def build() -> sparse.csr_array:
            matrix = given + sparse.eye_array(nodes, dtype=np.float32, format="csr")
            degree = np.diff(matrix.indptr)
            matrix.data = np.repeat((1 / degree).astype(np.float32), degree)
            return matrix

    peers = {n: lambda make=make: layered(make(build()), x) for n, make in multipliers().items()}
    return {"dynhom": lambda: dh.propagate(step(), x, LAYERS), **peers}


def sorted_auroc(positive: Array, negative: Array) -> float:
    positive.sort()
    negative.sort()
    wins = negative.searchsorted(positive).sum() + negative.searchsorted(positive, "right").sum()
    return wins / (2 * len(positive) * len(negative))


def ranking(size: int, peer: str, measure: str = "auroc", base_rate: float = 0.3) -> Contenders:
    from sklearn import metrics

    rng = np.random.default_rng(0)
    y = (rng.random(size) < base_rate).astype(np.int64)
    score = rng.standard_normal(size) + y

    def with_numpy() -> float:
        is_positive = y == 1
        positive, negative = score.compress(is_positive), score.compress(~is_positive)
        if measure == "auroc":
            return sorted_auroc(positive, negative)
        positive.sort()
        negative.sort()
        hits = len(positive) - positive.searchsorted(positive)
        return (hits / (hits + len(negative) - negative.searchsorted(positive))).mean()

    outside = metrics.roc_auc_score if measure == "auroc" else metrics.average_precision_score
    peers = {"NumPy": with_numpy, "scikit-learn": partial(outside, y, score)}
    return {"dynhom": partial(getattr(dh, measure), y, score), peer: peers[peer]}


def scipy_separability(w: Workload, layers: int) -> tuple[Array, ...]:
    steps = len(w.labels) - 1
    starts, src, dst = numpy_peer.group_by_step(w.time, steps, w.src, w.dst)

    def work(t: int) -> Array:
        a, b = numpy_peer.distinct_pairs(*(end[starts[t] : starts[t + 1]] for end in (src, dst)))
        active, local = numpy_peer.compacted(np.concatenate((a, b)))
        matrix = mean_matrix(local[: len(a)], local[len(a) :], len(active), np.float64)
        z = 2.0 * w.labels[t].take(active) - 1
        is_positive = w.labels[t + 1].take(active) == 1
        sides = np.flatnonzero(is_positive), np.flatnonzero(~is_positive)
        figures = []
        for depth in range(layers + 1):
            z = matrix @ z if depth else z
            positive, negative = (z.take(side) for side in sides)
            moments = (positive.mean() - negative.mean(), positive.var(), negative.var())
            figures.append((*moments, sorted_auroc(positive, negative)))
        return np.transpose(figures)

    return numpy_peer.over_steps(work, steps, len(src))


def separability(events: int, nodes: int, steps: int) -> Contenders:
    w = make_workload(events, nodes, steps)

    def ours() -> tuple[Array, ...]:
        s = dh.separability(dh.TemporalGraph(w.src, w.dst, w.time, w.labels), layers=4)
        return s.separation, s.var_pos, s.var_neg, s.auroc

    peer = partial(scipy_separability, w, 4)
    peers = numpy_peer.on_one_and_two_threads("SciPy", peer)
    return {"dynhom": ours, **(peers if events < 50 * K * steps else {"SciPy": peer})}


def cases(data: Path | None) -> Iterator[Case]:
    large = partial(propagate, 10 * M, M)
    spread = partial(Case, tolerance=2e-3)  # the peers sum a hub's row in plain float32
    for columns in (1, 3, 16, 64, 100):
        name = f"propagate, 10M events, 1M nodes, width {columns}"
        yield spread(name, partial(large, columns), 1 if columns == 1 else 2)
    yield spread("propagate, width 16, from raw events", partial(large, 16, "events"), 3)
    yield spread("propagate, width 16, from a SciPy matrix", partial(large, 16, "matrix"))
    yield spread("propagate, width 16, uniform degrees", partial(large, 16, shape="uniform"))
    yield spread("propagate, width 16, star", partial(large, 16, shape="star"))
    yield spread("propagate, 1,000 events, width 16", partial(propagate, K, 100, 16), 1)
    workload.cache_clear()

    yield Case("auroc, 5M scores", partial(ranking, 5 * M, "NumPy"), 1)
    yield Case("auroc, 5M scores", partial(ranking, 5 * M, "scikit-learn"), 10)
    yield Case("auroc, 5M scores, 1% positive", partial(ranking, 5 * M, "NumPy", base_rate=0.01), 1)
    yield Case("auroc, 1,000 scores", partial(ranking, K, "NumPy"), 1)
    yield Case(
        "average_precision, 5M scores", partial(ranking, 5 * M, "NumPy", "average_precision"), 1
    )

    # Rounding breaks exact ties between scores in different ways, which moves AUROC a little.
    measured = partial(Case, target=4, tolerance=0.02)
    yield measured(
        "separability, 10M events, 1M nodes, 10 steps", partial(separability, 10 * M, M, 10)
    )
    yield measured(
        "separability, 2M events, 200k nodes, 400 steps", partial(separability, 2 * M, 200 * K, 400)
    )
    yield measured(
        "separability, 1,000 events, 10 steps", partial(separability, K, 100, 10), target=1
    )
