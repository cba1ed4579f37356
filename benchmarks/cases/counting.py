"""Homophily from arrays to result, construction and checks included, and neighbour counts."""

import importlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import dynhom as dh
import numpy_peer
from harness import Case
from workloads import make_workload

K, M = 1_000, 1_000_000
Contenders = dict[str, Callable[[], Any]]


def homophily(
    events: int,
    nodes: int,
    steps: int,
    *,
    classes: int = 2,
    window: int = 1,
    weighted: bool = False,
    timed: bool = True,
    libraries: bool = False,
    **shape: Any,
) -> Contenders:
    w = make_workload(events, nodes, steps, classes=classes, **shape)
    time = w.time if timed else None
    weights = np.random.default_rng(1).exponential(size=events) if weighted else None

    def ours() -> Any:
        g = dh.TemporalGraph(w.src, w.dst, time, w.labels, window=window, step=1, weights=weights)
        h = dh.homophily(g)
        return h.dynamic[:steps], h.static[:steps]

    options = {"classes": classes, "window": window, "weights": weights}
    others = importlib.import_module("library_peers").contenders(w) if libraries else {}
    peer = partial(numpy_peer.homophily, w.src, w.dst, time, w.labels, **options)
    peers = numpy_peer.on_one_and_two_threads("NumPy", peer)
    return {"dynhom": ours, **others, **(peers if events < 50 * K * steps else {"NumPy": peer})}


def neighbor_counts(events: int, nodes: int) -> Contenders:
    w = make_workload(events, nodes, 1)
    labels = w.labels[0]

    def with_numpy() -> Any:
        a, b = numpy_peer.distinct_pairs(w.src, w.dst)
        cell = np.concatenate((2 * a + labels.take(b), 2 * b + labels.take(a)))
        return np.bincount(cell, minlength=2 * nodes).reshape(-1, 2)

    return {
        "dynhom": lambda: (
            dh.neighbor_counts(dh.TemporalGraph(w.src, w.dst, None, labels)[0]).counts
        ),
        "NumPy": with_numpy,
    }


def cases(data: Path | None) -> Iterator[Case]:
    def case(name: str, events: int, *size: int, target: float = 2, **options: Any) -> Case:
        prepare = partial(homophily, events, *size, **options)
        return Case(f"homophily, {name}", prepare, target if events >= M else 1, events=events)

    yield case("20M events, 1M nodes, 20 steps", 20 * M, M, 20, target=5)
    yield case("5M events, 200k nodes, 1,000 steps", 5 * M, 200 * K, K, target=5)
    yield case("1,000 events, 1 step", K, 100, 1)
    yield case("1,000 events, 10 steps", K, 100, 10)
    yield case("100k events, 10 steps", 100 * K, 10 * K, 10)
    yield case("100M events, 5M nodes, 10 steps", 100 * M, 5 * M, 10)
    yield case("10M events in one step", 10 * M, M, 1)
    yield case("4M events in 10,000 steps", 4 * M, 20 * K, 10 * K)
    yield case("1M events, 10M nodes, 100 tiny steps", M, 10 * M, 100)
    for name, options in {
        "beside six libraries": {"libraries": True},
        "shuffled time": {"shuffled": True},
        "uniform degrees": {"shape": "uniform"},
        "star": {"shape": "star"},
        "no repeats": {"repeats": 0.0},
        "90% repeats": {"repeats": 0.9},
        "10 classes": {"classes": 10},
        "100 classes": {"classes": 100},
        "weights": {"weighted": True},
        "windows of 3 steps": {"window": 3},
    }.items():
        yield case(f"6M events, 12 steps, {name}", 6 * M, 400 * K, 12, **options)
    yield case("2M static edges, 12 steps", 2 * M, 400 * K, 12, timed=False)
    yield Case("neighbor_counts, 1,000 events", partial(neighbor_counts, K, 100), 1)
    yield Case("neighbor_counts, 5M events", partial(neighbor_counts, 5 * M, M), events=5 * M)
