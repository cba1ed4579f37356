"""`diagnose`, the chance level of `homophily`, and the command from start to exit.

The peer of `diagnose` gives each step's AUROCs and each node's terms for the interval. It leaves
out average precision, the choice of depth and the shifts.
"""

import io
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

import dynhom as dh
import numpy_peer
from dynhom.readout import RIDGE
from harness import Case
from workloads import Workload, make_workload

K, M = 1_000, 1_000_000
LAYERS = 3
Contenders = dict[str, Callable[[], Any]]


def design(w: Workload, span: slice, step: int, classes: int) -> tuple[Any, Any, Any]:
    """The active nodes, their labels at depths 0 to 3, centred, and their targets."""
    a, b = numpy_peer.distinct_pairs(w.src[span], w.dst[span])
    active, ends = numpy_peer.compacted(np.concatenate((a, b)))
    ends = ends.astype(np.int32)
    pairs = (ends[: len(a)], ends[len(a) :])
    upper = sparse.coo_array((np.ones(len(a)), pairs), shape=(len(active),) * 2)
    lower, scale = upper.T, 1 / (np.bincount(ends)[:, None] + 1)
    kept = slice(1 if classes == 2 else 0, None)
    now, target = (np.eye(classes)[:, kept].take(w.labels[step + t][active], 0) for t in (0, 1))
    depths = [now]
    for _ in range(LAYERS):
        x = depths[-1] if classes > 2 else depths[-1][:, 0]
        depths.append((upper @ x + lower @ x + x).reshape(now.shape) * scale)
    inputs = np.vstack([depth.T for depth in depths])
    return active, inputs - inputs.mean(axis=1, keepdims=True), target.T


def delong(positive: Any, score: Any) -> tuple[float, Any]:
    """The AUROC and each node's term in its error, from one sort of packed integers."""
    bits = score.view(np.int32)
    key = (bits ^ ((bits >> 31) & 0x7FFFFFFF)).astype(np.int64) << 32
    key |= 2 * np.arange(len(score)) + positive
    key.sort()
    is_positive, value = key & 1, key >> 32
    starts = np.flatnonzero(np.concatenate(([True], value[1:] != value[:-1])))
    sizes = np.diff(starts, append=len(key))
    positives = np.add.reduceat(is_positive, starts)
    negatives = sizes - positives
    beaten = (negatives.cumsum() - negatives / 2) / negatives.sum()
    beaten_by = 1 - (positives.cumsum() - positives / 2) / positives.sum()
    area = (beaten * positives).sum() / positives.sum()
    by_tie = [(beaten_by - area) / negatives.sum(), (beaten - area) / positives.sum()]
    terms = np.empty(len(key))
    tie = np.repeat(np.arange(len(starts)), sizes)
    terms[(key & 0xFFFFFFFF) >> 1] = np.concatenate(by_tie).take(tie + len(starts) * is_positive)
    return area, terms


def with_scipy(w: Workload, classes: int) -> Any:
    steps = len(w.labels) - 1
    starts = w.time.searchsorted(np.arange(steps + 1))
    designs, by_node, turn = {}, np.zeros((LAYERS + 1, w.labels.shape[1])), Lock()

    def moments(step: int) -> Any:
        _, x, y = designs[step] = design(w, slice(*starts[step : step + 2]), step, classes)
        return x @ np.vstack((x, y)).T

    past = np.stack(numpy_peer.over_steps(moments, steps, len(w.src)), axis=1).cumsum(axis=0)

    def aurocs(step: int) -> list[float]:
        (active, x, y), known = designs[step + 1], past[step]
        found = []
        for depth in range(LAYERS + 1):
            width = (depth + 1) * len(y)
            xx = known[:width, :width]
            weights = np.linalg.solve(xx + RIDGE * np.diag(xx.diagonal()), known[:width, len(x) :])
            scores = (weights.T @ x[:width]).astype(np.float32)
            areas, terms = zip(*map(delong, y > 0, scores), strict=True)
            with turn:
                np.add.at(by_node[depth], active, sum(terms))
            found.append(np.mean(areas))
        return found

    return np.transpose(numpy_peer.over_steps(aurocs, steps - 1, len(w.src)))


def diagnose(events: int, nodes: int, steps: int, classes: int = 2) -> Contenders:
    w = make_workload(events, nodes, steps, classes=classes)
    return {
        "dynhom": lambda: dh.diagnose(dh.TemporalGraph(w.src, w.dst, w.time, w.labels)).steps.auroc[
            1:
        ],
        "SciPy": partial(with_scipy, w, classes),
    }


def chance(events: int, nodes: int, steps: int) -> Contenders:
    w = make_workload(events, nodes, steps)

    def ours() -> Any:
        h = dh.homophily(dh.TemporalGraph(w.src, w.dst, w.time, w.labels), chance=True)
        return h.dynamic, h.chance

    def with_numpy() -> Any:
        starts = w.time.searchsorted(np.arange(steps + 1))

        def work(step: int) -> tuple[float, float]:
            span, labels = slice(*starts[step : step + 2]), w.labels[step : step + 2]
            pairs = numpy_peer.distinct_pairs(w.src[span], w.dst[span])
            degree = np.bincount(np.concatenate(pairs))
            active = np.flatnonzero(degree)
            degree, (now, target) = degree[active], labels.take(active, 1)
            hits = degree * (np.bincount(now)[target] - (now == target)) / (len(active) - 1)
            level = numpy_peer.reduce_counts(degree, hits, hits, now, target)[0]
            return numpy_peer.step_homophily(*pairs, *labels, 2)[0], level

        return numpy_peer.over_steps(work, steps, events)

    return {"dynhom": ours, "NumPy": with_numpy}


def command(events: int, nodes: int, steps: int) -> Contenders:
    w, folder = make_workload(events, nodes, steps), TemporaryDirectory()
    files = [Path(folder.name, name) for name in ("edges.csv", "labels.csv")]
    row, node = np.nonzero(np.diff(w.labels, axis=0, prepend=-1))
    pl.DataFrame({"src": w.src, "dst": w.dst, "time": w.time}).write_csv(files[0])
    pl.DataFrame({"node": node, "time": row, "label": w.labels[row, node]}).write_csv(files[1])
    cached = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}  # as in an installed package

    def run(*program: Any, _keep: object = folder) -> Any:
        done = subprocess.run(
            [sys.executable, *program, *files], capture_output=True, check=True, env=cached
        )
        return pl.read_csv(io.BytesIO(done.stdout))["dynamic", "static"].to_numpy()

    return {
        "dynhom": partial(run, "-m", "dynhom", "analyze", "--format", "csv"),
        "polars + NumPy": partial(run, Path(__file__).parents[1] / "polars_script.py"),
    }


def cases(data: Path | None) -> Iterator[Case]:
    # The peer rounds differently, and so breaks some ties between nodes the other way.
    for name, size, target in [
        ("20M events, 1M nodes, 20 steps", (20 * M, M, 20), 2),
        ("5M events, 200k nodes, 1,000 steps", (5 * M, 200 * K, K), 2),
        ("2M events, 10 classes", (2 * M, 100 * K, 10, 10), 2),
        ("20,000 events", (20 * K, K, 20), 1),
    ]:
        yield Case(f"diagnose, {name}", partial(diagnose, *size), target, 0.01, size[0])
    yield Case("chance level, 5M events", partial(chance, 5 * M, 200 * K, 20), 2, events=5 * M)
    yield Case("dynhom analyze, CSV, 10M events", partial(command, 10 * M, M, 10), 1)
    yield Case("dynhom analyze, CSV, 10,000 events", partial(command, 10 * K, K, 10), 1)
