"""Training one GNN on steps of a graph, and its AUROC on other steps."""

import copy
import itertools
import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
import torch
from epidemics import Run
from models import Network, graph_input
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.optim.lr_scheduler import OneCycleLR

import dynhom as dh

CHECKPOINTS = 6
LEARNING_RATE = {"SGC": 0.3, "GIN": 0.01}  # the peak of the schedule; 0.02 for the rest


@dataclass(frozen=True)
class Example:
    """One step, over the nodes that have an edge in it. Healthy nodes are scored."""

    adjacency: sp.csr_array
    features: np.ndarray
    scored: np.ndarray
    target: np.ndarray

    @property
    def has_both_classes(self) -> bool:
        return 0 < self.target.sum() < len(self.target)


@dataclass(frozen=True)
class Batch:
    graph: tuple[Tensor, ...]
    features: Tensor
    scored: Tensor
    target: Tensor

    def scores(self, network: Network) -> Tensor:
        return network(self.features, self.graph)[self.scored]

    def loss(self, network: Network) -> Tensor:
        return binary_cross_entropy_with_logits(self.scores(network), self.target)


def examples_of(run: Run) -> list[Example]:
    examples = []
    for step, (now, after) in enumerate(itertools.pairwise(run.labels)):
        adjacency = sp.csr_array(run.graph[step].to_scipy())
        active = np.flatnonzero(np.diff(adjacency.indptr))
        scored = ((now == 0) & (after >= 0) & (adjacency @ (now >= 0) > 0))[active]
        examples.append(
            Example(
                adjacency[active][:, active],
                run.features[step, active],
                scored,
                after[active][scored],
            )
        )
    return examples


def batch_of(model: str, example: Example) -> Batch:
    return Batch(
        graph_input(model, example.adjacency),
        torch.from_numpy(example.features).float(),
        torch.from_numpy(np.flatnonzero(example.scored)),
        torch.from_numpy(example.target).float(),
    )


def shuffled_batches(model: str, examples: list[Example], most: int | None = None) -> list[Batch]:
    usable = [example for example in examples if example.has_both_classes]
    order = np.random.default_rng(0).permutation(len(usable))
    return [batch_of(model, usable[at]) for at in order[:most]]


def train(
    model: str,
    depth: int,
    training: list[Batch],
    validation: list[Batch],
    updates: int,
    peak: float | None = None,
) -> tuple[Network, float]:
    """The checkpoint with the lowest loss on `validation`, and the CPU seconds of training."""
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # the moments of dead units decay into slow arithmetic
    torch.manual_seed(depth)
    network = Network(model, depth, training[0].features.shape[1])
    peak = peak or LEARNING_RATE.get(model, 0.02)
    optimiser = torch.optim.Adam(network.parameters(), betas=(0.9, 0.99), fused=True)
    schedule = OneCycleLR(optimiser, peak, updates, pct_start=0.1, cycle_momentum=False)
    batches = itertools.cycle(training)
    best, lowest = network, np.inf
    began = time.process_time()
    for _ in range(CHECKPOINTS):
        for batch in itertools.islice(batches, updates // CHECKPOINTS):
            optimiser.zero_grad()
            batch.loss(network).backward()
            optimiser.step()
            schedule.step()
        with torch.no_grad():
            loss = np.mean([batch.loss(network).item() for batch in validation])
        if loss < lowest:
            best, lowest = copy.deepcopy(network), loss
    return best, time.process_time() - began


@torch.no_grad()
def aurocs_of(model: str, networks: Sequence[Network], example: Example) -> list[float]:
    batch = batch_of(model, example)
    scores = torch.stack([batch.scores(network) for network in networks], dim=1)
    return dh.auroc(example.target, scores.numpy(), threads=1).tolist()
