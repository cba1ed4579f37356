"""The paper's formulas, evaluated at each step of a graph."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dynhom import theory
from dynhom.errors import whole_number
from dynhom.presentation import Result

Floats = NDArray[np.float64]
MAX_LAYERS = 10_000
FIGURES = ("separation", "var_pos", "var_neg", "auroc")


@dataclass(frozen=True, eq=False, repr=False)
class Formulas(Result):
    """The figures have shape (steps, layers + 1). The larger class is the positive one."""

    start: NDArray[Any]
    h_pos: Floats
    h_neg: Floats
    separation: Floats
    var_pos: Floats
    var_neg: Floats
    auroc: Floats
    mu: float
    sigma: float

    @classmethod
    def of(
        cls, start: NDArray[Any], h_pos: Floats, h_neg: Floats, layers: int, mu: float, sigma: float
    ) -> "Formulas":
        depths = np.arange(whole_number(layers, "layers", least=0, most=MAX_LAYERS) + 1)
        point = (h_pos[:, None], h_neg[:, None], depths)
        separation, variances = theory.separation(*point, mu), theory.variances(*point, sigma)
        auroc = theory.auroc(*point, mu, sigma)
        return cls(start, h_pos, h_neg, separation, *variances, auroc, mu, sigma)

    @property
    def title(self) -> str:
        return f"The paper's formulas, with mu = {self.mu:g} and sigma = {self.sigma:g}"

    def columns(self) -> dict[str, NDArray[Any]]:
        return by_step_and_depth(self.start, {name: getattr(self, name) for name in FIGURES})

    def notes(self) -> list[str]:
        return ["The formulas know nothing of degree, and are not bounds on this graph."]


def by_step_and_depth(start: NDArray[Any], figures: dict[str, Floats]) -> dict[str, NDArray[Any]]:
    """A table with a row for each step and depth."""
    depths = figures["auroc"].shape[1]
    index = {"start": start.repeat(depths), "layers": np.tile(np.arange(depths), len(start))}
    return index | {name: values.ravel() for name, values in figures.items()}
