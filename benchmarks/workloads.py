"""Seeded edge streams for the benchmarks."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Workload:
    """int64 columns, in which the time is the step, and int8 labels of shape (steps + 1, nodes)."""

    src: NDArray[np.int64]
    dst: NDArray[np.int64]
    time: NDArray[np.int64]
    labels: NDArray[np.int8]


def make_edges(
    rng: np.random.Generator,
    events: int,
    nodes: int,
    shape: str = "heavy",
    repeats: float = 0.3,
    ids: NDArray[Any] | None = None,
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Ends drawn "uniform", "heavy"-tailed (degree exponent 2.5) or as a "star", ids shuffled.

    A share `repeats` of the events copy one of the 200 fresh pairs before them.
    """
    is_fresh = rng.random(events, np.float32) >= repeats
    is_fresh[0] = True
    source = np.cumsum(is_fresh, dtype=np.int64) - 1
    fresh = int(source[-1]) + 1
    source -= rng.integers(200, size=events, dtype=np.uint8) * ~is_fresh
    np.maximum(source, 0, out=source)
    ids = rng.permutation(nodes) if ids is None else ids

    def ends(power: int) -> NDArray[np.int64]:
        draw = rng.random(fresh)
        return ids[(nodes * (draw * draw * draw if power == 3 else draw)).astype(np.int64)][source]

    power = 3 if shape == "heavy" else 1
    return np.full(events, ids[0]) if shape == "star" else ends(power), ends(power)


def make_labels(
    rng: np.random.Generator, steps: int, nodes: int, classes: int = 2, redrawn: float = 0.1
) -> NDArray[np.int8]:
    """At each step a share `redrawn` of the nodes draw a new label."""
    labels = np.empty((steps, nodes), np.int8)
    labels[0] = rng.integers(classes, size=nodes)
    for step in range(1, steps):
        labels[step] = labels[step - 1]
        chosen = rng.integers(nodes, size=int(nodes * redrawn))
        labels[step, chosen] = rng.integers(classes, size=len(chosen))
    return labels


def make_workload(
    events: int,
    nodes: int,
    steps: int,
    *,
    classes: int = 2,
    shuffled: bool = False,
    seed: int = 0,
    **edges: Any,
) -> Workload:
    rng = np.random.default_rng([seed, events, nodes, steps])
    src, dst = make_edges(rng, events, nodes, **edges)
    time = np.arange(events) * steps // events
    if shuffled:
        order = rng.permutation(events)
        src, dst, time = src[order], dst[order], time[order]
    return Workload(src, dst, time, make_labels(rng, steps + 1, nodes, classes))
