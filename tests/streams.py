"""Seeded random graphs, with what the reference needs to work out each step."""

from dataclasses import dataclass

import numpy as np

import dynhom as dh
import reference
from dynhom.edges import checked_events, cut
from dynhom.labels import LabelHistory

FIGURES = (
    "dynamic",
    "static",
    "scored",
    "by_class",
    "compatibility",
    "edge",
    "class_insensitive",
    "adjusted",
    "label_informativeness",
    "unbiased",
    "persistence",
)


@dataclass
class Stream:
    src: np.ndarray
    dst: np.ndarray
    time: np.ndarray | None
    labels: np.ndarray  # (steps, nodes), with -1 for unknown
    weights: object = None
    directed: bool = False
    window: int | str = 1

    @classmethod
    def random(cls, rng, nodes=12, events=60, steps=4, classes=2, unknown=0.15, hubs=1.0):
        src, dst = (nodes * rng.random((2, events)) ** hubs).astype(rng.choice(["i4", "i8"]))
        time = rng.integers(steps, size=events)
        labels = rng.integers(classes, size=(steps + rng.integers(3), nodes))
        labels[rng.random(labels.shape) < unknown] = -1
        for row in range(1, len(labels)):
            labels[row] = np.where(rng.random(nodes) < 0.6, labels[row - 1], labels[row])
        src[:2], dst[:2], time[:2], labels[0, :2] = 0, 1, (0, steps - 1), (0, 1)
        order = np.argsort(time) if rng.random() < 0.5 else np.arange(events)
        return cls(src[order], dst[order], time[order], labels.astype(rng.choice(["i1", "i8"])))

    def vary(self, rng):
        """Choose the direction, the weights and the kind of window at random."""
        self.directed = rng.random() < 0.4
        drawn = rng.exponential(size=len(self.src)) * (rng.random(len(self.src)) > 0.1)
        drawn[(self.src == 0) & (self.dst == 1)] = 0.5
        self.weights = [None, None, "count", drawn][rng.integers(4)]
        self.window = [1, 1, 2, "all"][rng.integers(4)]
        if rng.random() < 0.15:
            self.time = None
        return self

    def graph(self, **options):
        steps = {} if self.time is None else {"window": self.window, "step": 1}
        options = {"directed": self.directed, "weights": self.weights, **steps, **options}
        return dh.TemporalGraph(self.src, self.dst, self.time, self.labels, unknown=-1, **options)

    def logged_graph(self):
        """The same graph, with its labels as a log of changes."""
        g = self.graph()
        changed = np.diff(self.labels, axis=0, prepend=-1) != 0
        changed[-1, 0] = True
        row, node = changed.nonzero()
        label = self.labels[row, node]
        code = np.where(label < 0, -1, g.classes.searchsorted(label)).astype(np.int16)
        history = LabelHistory.from_records(node, row, row, code, nodes=g.nodes, classes=g.classes)
        events, _, dropped = checked_events(
            self.src, self.dst, self.weights, size=len(g.nodes), directed=self.directed
        )
        block = cut(events, self.time, g.timeline.lower, g.timeline.upper, in_order=False)
        return dh.TemporalGraph.from_parts(
            nodes=g.nodes, timeline=g.timeline, history=history, block=block, dropped=dropped
        )

    def around(self, row):
        keep = np.ones(len(self.src), bool)
        if self.time is not None:
            first = 0 if self.window == "all" else row + 1 - self.window
            keep = (first <= self.time) & (self.time <= row)
        weights = self.weights[keep] if isinstance(self.weights, np.ndarray) else self.weights
        src, dst = self.src[keep].tolist(), self.dst[keep].tolist()
        return reference.neighborhoods(src, dst, self.directed, weights)

    def labels_at(self, row):
        if row >= len(self.labels):
            return [None] * self.labels.shape[1]
        return [None if label < 0 else label for label in self.labels[row].tolist()]


def random_scoring(rng, g):
    """Arguments for a measure."""
    shape = [None, None, (len(g.nodes),), (len(g), len(g.nodes))][rng.integers(4)]
    return {
        "horizon": int(rng.integers(1, 3)),
        "among": [None, None, [0], [0, 1]][rng.integers(4)],
        "mask": None if shape is None else rng.random(shape) < 0.8,
        "isolated": rng.random() < 0.3,
    }


def for_reference(stream, row, horizon=1, mask=None, **who):
    """The step's (neighbourhoods, labels, targets), and the arguments that pick scored nodes."""
    step = stream.around(row), stream.labels_at(row), stream.labels_at(row + horizon)
    return step, {"mask": mask[row] if mask is not None and mask.ndim == 2 else mask, **who}
