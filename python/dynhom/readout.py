"""A closed-form linear read-out: ridge regression of each class against the rest.

Inputs and targets are centred within each step, so drifting base rates do not pass for signal.
For two classes the direction is that of linear discriminant analysis.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dynhom.classes import UNKNOWN, Codes

Floats = NDArray[np.float64]
RIDGE = 1e-4  # relative to each input's own variance, so units do not matter


@dataclass(frozen=True, eq=False)
class Moments:
    """Sums over scored nodes, which add up over steps. Leading axes hold separate fits."""

    xx: Floats  # (..., inputs, inputs)
    xy: Floats  # (..., inputs, outputs)

    @classmethod
    def of(cls, inputs: NDArray[Any], target: Codes, classes: int) -> "Moments":
        """`inputs` has shape (..., nodes, d). Two classes need one output, for the second."""
        scored = (target != UNKNOWN).nonzero()[0]
        x = inputs.take(scored, axis=-2).astype(np.float64, copy=False)
        x -= x[..., :1, :].copy()  # a constant input becomes exactly 0
        x -= (np.ones(len(scored)) @ x)[..., None, :] / len(scored)
        y = 2.0 * (target[scored, None] == np.arange(1 if classes == 2 else 0, classes))
        y -= y.mean(axis=0)
        across = x.swapaxes(-1, -2)
        return cls(across @ x, across @ y)

    def __add__(self, other: "Moments") -> "Moments":
        return Moments(self.xx + other.xx, self.xy + other.xy)

    def restricted(self, seen: NDArray[np.bool_]) -> "Moments":
        """A fit for each row of `seen`, in which the inputs that are not seen get no weight."""
        return Moments(self.xx * (seen[:, :, None] & seen[:, None, :]), self.xy * seen[:, :, None])

    def solve(self) -> Floats:
        """The weights, of shape (..., inputs, outputs)."""
        xx, xy = self.xx, self.xy
        spread = np.sqrt(np.diagonal(xx, axis1=-2, axis2=-1))
        spread = np.where(spread > 0, spread, 1)[..., None]
        correlation = xx / spread / spread.swapaxes(-1, -2)
        weights: Floats = np.linalg.solve(correlation + RIDGE * np.eye(xx.shape[-1]), xy / spread)
        return weights / spread
