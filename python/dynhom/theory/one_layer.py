"""The variances after one layer, with the degrees that the paper's recursion leaves out."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dynhom.conventions import Conventions
from dynhom.errors import InputError, magnitude
from dynhom.graph import Graph, require_graph
from dynhom.presentation import Result
from dynhom.scored_steps import ScoredStep, map_steps
from dynhom.scoring import Scoring
from dynhom.theory import recursion
from dynhom.threads import thread_count

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False, repr=False)
class DegreeAware(Result):
    """One value for each step. The larger class is the positive one."""

    start: NDArray[Any]
    separation: Floats
    var_pos: Floats
    var_neg: Floats
    auroc: Floats
    mu: float
    sigma: float
    conventions: Conventions

    @property
    def title(self) -> str:
        return f"The degree-aware form for one layer, with mu = {self.mu:g}, sigma = {self.sigma:g}"

    def columns(self) -> dict[str, NDArray[Any]]:
        names = ("start", "separation", "var_pos", "var_neg", "auroc")
        return {name: getattr(self, name) for name in names}

    def notes(self) -> list[str]:
        notes = [*self.conventions.notes(), "The AUROC takes each class's outputs to be Gaussian."]
        if np.isnan(self.auroc).any():
            notes.append("A step is undefined unless its scored nodes have both target classes.")
        return notes


def degree_aware(
    g: Graph,
    mu: float = 1.0,
    sigma: float = 1.0,
    *,
    horizon: int = 1,
    among: Any = None,
    mask: Any = None,
    isolated: bool = False,
    threads: int | None = None,
) -> DegreeAware:
    """What one layer makes of features ``Normal(y * mu, sigma)``, with no noise drawn.

    A class's variance is ``4 mu^2 Var(share of positives) + sigma^2 Mean(1 / (degree + 1))`` over
    its scored nodes, which are those of `homophily`. As in `separability`, a node with no label
    sends noise alone, and weights enter the mean.

    >>> import dynhom as dh
    >>> g = dh.simulate.planted(20_000, steps=1, h_pos=0.82, h_neg=0.82, flip=0, rng=0)
    >>> degree_aware(g, sigma=2).auroc.round(2)
    array([0.92])
    """
    require_graph(g)
    if len(g.classes) != 2:
        raise InputError(f"the formulas need two classes, not {len(g.classes)}; use separability")
    mu, sigma = magnitude(mu, "mu"), magnitude(sigma, "sigma")
    scoring, threads = (
        Scoring.checked(horizon, among, mask, isolated=isolated),
        thread_count(threads),
    )
    scoring.require_fit(g.classes, len(g), g.history.size)
    figures = np.full((3, 2, len(g)), np.nan)
    for row, found in map_steps(_by_class, g.blocks(threads=threads), g.history, scoring, threads):
        figures[..., row] = found
    means, spreads, noise_kept = figures
    separation = mu * (means[1] - means[0])
    var_neg, var_pos = mu**2 * spreads + sigma**2 * noise_kept
    # With h+ = h- = 1 or 0, the paper's layer only keeps or swaps two Gaussians.
    kept, spread = separation >= 0, np.sqrt((var_pos + var_neg) / 2)
    auroc = recursion.auroc(kept, kept, 1, abs(separation) / 2, spread, threads=threads)
    conventions = Conventions.of(g, scoring)
    return DegreeAware(g.start, separation, var_pos, var_neg, auroc, mu, sigma, conventions)


def _by_class(step: ScoredStep) -> tuple[int, Floats]:
    """For each class: the mean and variance of the averaged labels, and the share of noise kept."""
    signal = step.propagate(np.array([[-1.0], [1.0], [0.0]]).take(step.now, axis=0), 1, "mean")[
        1, :, 0
    ]
    noise_kept = step.adjacency.noise_kept(step.threads)
    figures = np.full((3, 2), np.nan)
    for code in (0, 1):
        members = (step.target == code).nonzero()[0]
        if len(members):
            own = signal.take(members)
            figures[:, code] = own.mean(), own.var(), noise_kept.take(members).mean()
    return step.row, figures
