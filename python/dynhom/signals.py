"""What is propagated at a step, and the read-out that the steps before it allow."""

from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dynhom.features import Features, finite_features
from dynhom.ranking import Floats, compare, compare_classes
from dynhom.readout import Moments, project
from dynhom.scored_steps import ScoredStep


@dataclass(frozen=True, eq=False)
class Signal:
    """What is propagated at each step, and how."""

    features: Features | None
    classes: int
    layers: int
    norm: str = "mean"
    mu: float = 1.0
    sigma: float = 0.0
    draws: int = 1
    key: int = 0

    @property
    def needs_readout(self) -> bool:
        return self.features is not None or self.classes > 2

    @property
    def node_bytes(self) -> int:
        """About how much memory each active node of a step takes."""
        columns = 1 if self.classes == 2 else self.classes
        if self.features is not None:
            columns = self.features.at(0, np.zeros(1, np.int32)).shape[1]
        copies = (self.draws if self.sigma else 1) + (3 if self.needs_readout else 2)
        return 32 + 8 * columns * (self.layers + 1) * copies

    def inputs(self, step: ScoredStep) -> NDArray[Any]:
        """The features, or else the labels: -mu and mu, or mu in the column of each class."""
        if self.features is not None:
            return finite_features(self.features, step.row, step.nodes)
        if self.classes == 2:
            return np.array([[-self.mu], [self.mu], [0.0]]).take(step.now, axis=0)
        return (self.mu * np.eye(self.classes + 1, self.classes)).take(step.now, axis=0)

    def propagated(self, step: ScoredStep) -> list[NDArray[Any]]:
        """For each draw of the noise, an array of shape (layers + 1, nodes, d)."""
        inputs = self.inputs(step)
        if self.sigma == 0:
            return [step.propagate(inputs, self.layers, self.norm)]
        # Each step has its own stream, so neither threads nor other steps move its noise.
        rng = np.random.default_rng([self.key, step.row])
        noisy = (inputs + self.sigma * rng.standard_normal(inputs.shape) for _ in range(self.draws))
        return [step.propagate(draw, self.layers, self.norm) for draw in noisy]

    def moments(self, step: ScoredStep, draws: list[NDArray[Any]]) -> Moments:
        each = [Moments.of(draw, step.target, self.classes, step.threads) for draw in draws]
        return sum(each[1:], each[0])

    def measure(
        self, step: ScoredStep, draws: list[NDArray[Any]], weights: Floats | None
    ) -> Floats:
        """The fields of a Comparison at each depth, averaged over the draws."""
        each = []
        for draw in draws:
            scores = (
                draw.transpose(2, 0, 1) if weights is None else project(draw, weights, step.threads)
            )
            if self.classes == 2:
                each.append(compare(scores[0], step.target, step.threads))
            else:
                each.append(compare_classes(scores, step.target, step.threads))
        return np.array(each[0]) if len(each) == 1 else np.mean(each, axis=0)

    def describe(self) -> str:
        text = "The features" if self.features is not None else "The current labels"
        if self.sigma > 0:
            text += f", with noise of sigma {self.sigma:g} in {self.draws} draws,"
        text += f" are propagated with {self.norm} normalisation."
        if self.needs_readout:
            text += (
                " A linear read-out is fitted on the steps whose targets were known by then, so"
                " the first steps are undefined."
            )
        return text


class PastFit:
    """The read-out at each step, from the steps whose targets were known by its end."""

    def __init__(self, horizon: int) -> None:
        self._delay = max(horizon, 1)
        self._waiting: deque[tuple[int, Moments]] = deque()
        self._known: Moments | None = None

    def advance(self, row: int, moments: Moments) -> Moments | None:
        """Take a step's moments, in row order, and return those to fit its read-out on."""
        self._waiting.append((row, moments))
        while self._waiting[0][0] + self._delay <= row:
            settled = self._waiting.popleft()[1]
            self._known = settled if self._known is None else self._known + settled
        if self._known is None or not self._known.xy.any():
            return None
        return self._known
