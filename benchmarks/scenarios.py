"""Simulated graphs for which the right verdict is known. Each function takes a NumPy generator."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit, logit

import dynhom as dh

NODES = 600
STEPS = 20
DEGREE = 6
CHANGE_STEP = 12

Pairs = NDArray[np.int64]
Labels = NDArray[np.int64]


@dataclass
class World:
    pairs: list[Pairs]
    labels: list[Labels]

    def graph(self, window: int = 1) -> "dh.TemporalGraph":
        src, dst = np.concatenate(self.pairs, axis=1)
        time = np.repeat(np.arange(len(self.pairs)), [pairs.shape[1] for pairs in self.pairs])
        return dh.TemporalGraph(src, dst, time, np.array(self.labels), window=window, step=1)


def random_pairs(rng: np.random.Generator, degree: int = DEGREE) -> Pairs:
    return rng.integers(NODES, size=(2, NODES * degree // 2))


def coins(rng: np.random.Generator, chance: float | NDArray[np.float64] = 0.5) -> Labels:
    return (rng.random(NODES) < chance).astype(np.int64)


def sticky_labels(
    rng: np.random.Generator, rates: NDArray[np.float64], stay: float
) -> list[Labels]:
    """Each node keeps its label with probability `stay`, or else draws it at that step's rate."""
    labels = [coins(rng, rates[0])]
    for rate in rates[1:]:
        labels.append(np.where(coins(rng, stay), labels[-1], coins(rng, rate)))
    return labels


def on_random_graphs(rng: np.random.Generator, labels: list[Labels]) -> World:
    return World([random_pairs(rng) for _ in range(STEPS)], labels)


def independent(rng: np.random.Generator) -> World:
    return on_random_graphs(rng, sticky_labels(rng, np.full(STEPS + 1, 0.5), stay=0))


def sticky(rng: np.random.Generator) -> World:
    labels = sticky_labels(rng, np.full(STEPS + 1, 0.3), stay=0.95)
    return World([random_pairs(rng)] * STEPS, labels)


def drifting(rng: np.random.Generator) -> World:
    return on_random_graphs(rng, sticky_labels(rng, np.linspace(0.05, 0.8, STEPS + 1), stay=0.5))


def edges_follow_labels(rng: np.random.Generator) -> World:
    labels = sticky_labels(rng, np.full(STEPS + 1, 0.4), stay=0.8)
    steps = []
    for now in labels[:-1]:
        pairs = random_pairs(rng, 2 * DEGREE)
        steps.append(
            pairs[:, (now[pairs[0]] == now[pairs[1]]) | (rng.random(pairs.shape[1]) < 0.1)]
        )
    return World(steps, labels)


def personal_rates(rng: np.random.Generator) -> World:
    """Each node has its own rate, on one fixed graph, so chance patterns recur at every step."""
    rates = rng.beta(0.5, 0.5, NODES)
    return World([random_pairs(rng)] * STEPS, [coins(rng, rates) for _ in range(STEPS + 1)])


def rare_adoption(rng: np.random.Generator) -> World:
    labels = np.maximum.accumulate([coins(rng, 0.01) for _ in range(STEPS + 1)])
    return World([random_pairs(rng)] * STEPS, list(labels))


def four_classes(rng: np.random.Generator) -> World:
    labels = [rng.integers(4, size=NODES)]
    for _ in range(STEPS):
        drawn = rng.choice(4, NODES, p=[0.5, 0.3, 0.15, 0.05])
        labels.append(np.where(coins(rng, 0.7), labels[-1], drawn))
    return on_random_graphs(rng, labels)


def base_rate_jump(rng: np.random.Generator) -> World:
    rates = np.where(np.arange(STEPS + 1) <= CHANGE_STEP, 0.2, 0.5)
    return on_random_graphs(rng, sticky_labels(rng, rates, stay=0))


def influenced(
    rng: np.random.Generator,
    strength: float | NDArray[np.float64],
    *,
    depth: int = 1,
    window: int = 1,
    degree: int = DEGREE,
) -> World:
    """A label's log-odds follow the node's own label and the mean label `depth` hops away."""
    pairs, labels = [], [coins(rng)]
    for pull in np.broadcast_to(strength, STEPS):
        pairs.append(random_pairs(rng, degree))
        src, dst = np.concatenate(pairs[-window:], axis=1)
        joined = sparse.coo_array((np.ones(len(src)), (src, dst)), shape=(NODES, NODES))
        adjacency = ((joined + joined.T) > 0).astype(float)
        signal = own = 2.0 * labels[-1] - 1
        for _ in range(depth):
            signal = adjacency @ signal / np.maximum(adjacency.sum(axis=1), 1)
        signal = (signal - signal.mean()) / signal.std()
        labels.append(coins(rng, expit(logit(0.7) * own + pull * signal)))
    return World(pairs, labels)


# With this strength the true log-odds rank 0.05 AUROC better than the node's own label does.
STRENGTH_OF_SMALL_LIFT = 0.43

UNRELATED = [
    independent,
    sticky,
    drifting,
    edges_follow_labels,
    personal_rates,
    rare_adoption,
    four_classes,
]
