"""The six graphs of the paper's protocol, and the seeded epidemics simulated on them."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import networkx as nx
import numpy as np

import dynhom as dh

SPLITS = ("train", "validation", "test")
STATIC_STEPS = 30
WINDOWS = 20
SEEDS_ON_REAL_GRAPHS = 10

# The Beta distributions of infectiousness and of susceptibility.
DATASETS = {
    "regular": ((6, 1), (2, 2)),
    "powerlaw": ((3, 6), (3, 6)),
    "random": ((2, 5), (2, 5)),
    "block": ((3, 6), (3, 6)),
    "collegemsg": ((2, 4), (2, 2)),
    "bitcoin-otc": ((4, 2), (4, 2)),
}
GENERATORS = {
    "regular": lambda seed: nx.random_regular_graph(3, 1000, seed),
    "powerlaw": lambda seed: nx.barabasi_albert_graph(1000, 3, seed),
    "random": lambda seed: nx.fast_gnp_random_graph(1000, 0.01, seed),
    "block": lambda seed: nx.random_partition_graph([20] * 50, 0.5, 0.001, seed),
}
# The file, its delimiter, its columns and the distinct timestamps in a window.
REAL_GRAPHS = {
    "collegemsg": ("CollegeMsg.txt", None, (0, 1, 2), 2000),
    "bitcoin-otc": ("soc-sign-bitcoinotc.csv", ",", (0, 1, 3), 1000),
}


@dataclass(frozen=True)
class Run:
    """A graph with labels 0 and 1. Its last step only supplies the targets of the one before."""

    graph: dh.TemporalGraph
    labels: np.ndarray  # (steps + 1, nodes), -1 where unknown
    features: np.ndarray  # (steps + 1, nodes, columns)

    @property
    def new_cases(self) -> np.ndarray:
        return ((self.labels[:-1] == 0) & (self.labels[1:] == 1)).sum(axis=1)


def simulate(dataset: str, split: str, runs: int, data: Path) -> list[Run]:
    prefix = [list(DATASETS).index(dataset), SPLITS.index(split)]
    return [_one_run(dataset, np.random.default_rng([*prefix, run]), data) for run in range(runs)]


def _one_run(dataset: str, rng: np.random.Generator, data: Path) -> Run:
    if dataset in GENERATORS:
        edges = np.array(GENERATORS[dataset](int(rng.integers(2**31))).edges).T
        nodes, options = 1000, {"steps": STATIC_STEPS}
    else:
        edges = _windowed(dataset, data)
        nodes = int(edges[:2].max()) + 1
        present_at_first = np.unique(edges[:2, edges[2] == 0])
        options = {"seeds": rng.choice(present_at_first, SEEDS_ON_REAL_GRAPHS, replace=False)}
    gives, takes = (rng.beta(*shape, nodes) for shape in DATASETS[dataset])
    graph = dh.simulate.si(
        edges, nodes=nodes, infectiousness=gives, susceptibility=takes, rng=rng, **options
    )
    labels = np.array([step.labels for step in graph])
    features = np.stack(np.broadcast_arrays(2.0 * labels - 1, gives, takes), axis=-1)
    return Run(graph, labels, features)


@cache
def _windowed(dataset: str, data: Path) -> np.ndarray:
    """Rows of source, target and window, with ids from 0."""
    name, delimiter, columns, stamps = REAL_GRAPHS[dataset]
    table = np.loadtxt(data / dataset / name, delimiter=delimiter, usecols=columns).T
    window = np.unique(table[2], return_inverse=True)[1] // stamps
    kept = window <= WINDOWS
    ids = np.unique(table[:2, kept], return_inverse=True)[1].reshape(2, -1)
    return np.vstack([ids, window[kept]])
