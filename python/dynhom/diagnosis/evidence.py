"""The lift over a run of steps, with an interval that allows for recurring nodes.

Errors are clustered both by node and by step (Cameron, Gelbach and Miller 2011): a node that is
ranked well by luck stays lucky, and a shock to one step moves all its nodes at once.
"""

from dataclasses import dataclass
from math import sqrt

import numpy as np
from numpy.typing import NDArray

from dynhom import _core
from dynhom.diagnosis.measuring import StepScores

Floats = NDArray[np.float64]

TIE = 0.002  # in AUROC
TIE_IN_ERRORS = 1.5

# Lasting luck lies on an edge and so moves both its ends together, which clustering by node misses.
# Counting each end for the pair, as deleting a node would, doubles that part of the error.
RECURRENCE_FACTOR = 2**2


@dataclass(frozen=True)
class Estimate:
    value: float
    error: float
    degrees_of_freedom: float
    optimism: float  # how much lasting luck the read-out may have learnt from these same nodes

    def interval(self, confidence: float) -> tuple[float, float]:
        from scipy.special import stdtrit

        reach = float(stdtrit(self.degrees_of_freedom, (1 + confidence) / 2)) * self.error
        return self.value - reach - self.optimism, self.value + reach


class Evidence:
    """Gathers steps' AUROCs at every depth; memory follows the nodes, not the steps' sizes."""

    def __init__(self, nodes: int, depths: int) -> None:
        self._by_node = np.zeros((nodes, depths), np.float32)
        self._independent = np.zeros((depths, depths))
        self._aurocs: list[Floats] = []
        self._weights: list[float] = []
        self.changes = 0

    def __len__(self) -> int:
        return len(self._weights)

    def add(self, step: StepScores, weight: float) -> None:
        _core.add_by_node(self._by_node, step.nodes, step.influence, len(step.auroc), weight)
        self._independent += weight**2 * step.covariance
        self._aurocs.append(step.auroc)
        self._weights.append(weight)
        self.changes += step.changes

    def best_depth(self) -> int:
        """The shallowest depth from 1 on that is not clearly worse than the best."""
        best = 1 + int(np.average(self._aurocs, axis=0, weights=self._weights)[1:].argmax())
        for depth in range(1, best):
            shortfall = self.gain(best, over=depth)
            if shortfall.value <= max(TIE, TIE_IN_ERRORS * shortfall.error):
                return depth
        return best

    def gain(self, depth: int, over: int = 0) -> Estimate:
        """The mean AUROC at `depth` less that at depth `over`. Needs two steps or more."""
        weights, steps = np.array(self._weights), len(self._weights)
        total = weights.sum()
        gains = np.array([auroc[depth] - auroc[over] for auroc in self._aurocs])
        mean = float(np.average(gains, weights=weights))

        cov = self._independent
        independent = (cov[depth, depth] + cov[over, over] - 2 * cov[depth, over]) / total**2
        by_node = (
            np.square(self._by_node[:, depth] - self._by_node[:, over], dtype=float).sum()
            / total**2
        )
        shares = weights / total
        by_step = np.sum((shares * (gains - mean)) ** 2 / (1 - shares))
        recurring = max(0.0, by_node - independent)
        between_steps = max(0.0, by_step - independent)
        variance = independent + RECURRENCE_FACTOR * recurring + between_steps

        # Satterthwaite: only the part that is estimated from the steps has few degrees of freedom.
        freedom = (steps - 1) * (variance / by_step) ** 2 if between_steps else np.inf
        return Estimate(mean, sqrt(variance), max(steps - 1.0, freedom), sqrt(recurring))
