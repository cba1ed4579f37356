"""A closed-form linear read-out: ridge regression of each class against the rest.

Inputs and targets are centred within each step, so drifting base rates do not pass for signal.
For two classes the direction is that of linear discriminant analysis.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dynhom import _core
from dynhom.arrays import packed
from dynhom.classes import Codes

Floats = NDArray[np.float64]
RIDGE = 1e-4  # relative to each input's own variance, so units do not matter


@dataclass(frozen=True, eq=False)
class Moments:
    """Sums over scored nodes, which add up over steps. Leading axes hold separate fits."""

    xx: Floats  # (..., inputs, inputs)
    xy: Floats  # (..., inputs, outputs)

    @classmethod
    def of(cls, inputs: NDArray[Any], target: Codes, classes: int, threads: int = 1) -> "Moments":
        """`inputs` has shape (..., nodes, d). Two classes need one output, for the second."""
        *fits, _, width = inputs.shape
        rows, by_class = _core.centre(packed(inputs, inputs.dtype), target, width, classes, threads)
        rows = rows.reshape(*fits, -1, width)
        by_class = by_class.reshape(*fits, width, classes)[..., 1 if classes == 2 else 0 :]
        return cls(rows.swapaxes(-1, -2) @ rows, 2 * by_class)  # targets are -1 and +1

    def __add__(self, other: "Moments") -> "Moments":
        return Moments(self.xx + other.xx, self.xy + other.xy)

    def restricted(self, seen: NDArray[np.bool_]) -> "Moments":
        """A fit for each row of `seen`, in which the inputs that are not seen get no weight."""
        return Moments(self.xx * (seen[:, :, None] & seen[:, None, :]), self.xy * seen[:, :, None])

    def solve(self) -> Floats:
        """The weights, of shape (..., inputs, outputs)."""
        weights = _core.solve_ridge(packed(self.xx, float), packed(self.xy, float), RIDGE)
        return weights.reshape(self.xy.shape)


def project(inputs: NDArray[Any], weights: Floats, threads: int = 1) -> Floats:
    """From (fits, nodes, d) and (fits, d, outputs), the scores of shape (outputs, fits, nodes)."""
    scores = _core.project(packed(inputs, inputs.dtype), packed(weights, float), threads)
    return scores.reshape(weights.shape[-1], *inputs.shape[:-1])
