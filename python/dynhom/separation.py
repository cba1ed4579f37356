"""Class separation, variances and AUROC, measured by propagating on the graph itself."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dynhom.conventions import Conventions
from dynhom.counting import homophily
from dynhom.edges import EdgeBlock
from dynhom.errors import InputError, magnitude, whole_number
from dynhom.features import FeatureArray, Features
from dynhom.formulas import FIGURES, Formulas, by_step_and_depth
from dynhom.graph import Graph, require_graph
from dynhom.homophily_result import Homophily
from dynhom.labels import LabelHistory
from dynhom.presentation import Result
from dynhom.propagation import checked_layers
from dynhom.ranking import Comparison, Floats
from dynhom.readout import Moments
from dynhom.scored_steps import ScoredStep, map_steps
from dynhom.scoring import Scoring
from dynhom.signals import PastFit, Signal
from dynhom.simulate.randomness import Seed, draw_key, generator
from dynhom.threads import thread_count

MAX_READOUT_CLASSES = 100


@dataclass(frozen=True, eq=False, repr=False)
class Separability(Result):
    """Measured figures of shape (steps, layers + 1). The larger of two classes is positive."""

    start: NDArray[Any]
    auroc: Floats
    average_precision: Floats
    separation: Floats
    var_pos: Floats
    var_neg: Floats
    homophily: Homophily
    mu: float
    sigma: float
    method: str

    @property
    def scored(self) -> NDArray[np.int64]:
        return self.homophily.scored

    @property
    def conventions(self) -> Conventions:
        return self.homophily.conventions

    @cached_property
    def formulas(self) -> Formulas | None:
        """The paper's values for the same steps, if there are two classes."""
        if len(self.homophily.classes) != 2:
            return None
        return self.homophily.theory(self.auroc.shape[1] - 1, self.mu, self.sigma)

    @property
    def title(self) -> str:
        return f"Separability measured at depths 0 to {self.auroc.shape[1] - 1}"

    def columns(self) -> dict[str, NDArray[Any]]:
        figures = {name: getattr(self, name) for name in (*FIGURES, "average_precision")}
        if self.formulas is not None:
            figures |= {f"theory_{name}": getattr(self.formulas, name) for name in FIGURES}
        return by_step_and_depth(self.start, figures)

    def notes(self) -> list[str]:
        notes = [*self.conventions.notes(), self.method]
        if np.isnan(self.auroc).any():
            notes.append("A step is undefined unless its scored nodes have two target classes.")
        return notes + (self.formulas.notes() if self.formulas is not None else [])


def separability(
    g: Graph,
    layers: int = 4,
    features: Any = None,
    mu: float = 1.0,
    sigma: float = 0.0,
    norm: str = "mean",
    among: Any = None,
    rng: Seed = None,
    *,
    horizon: int = 1,
    mask: Any = None,
    isolated: bool = False,
    draws: int = 4,
    client: Any = None,
    threads: int | None = None,
) -> Separability:
    """How well a linear GCN of each depth separates the future classes, at each step.

    It scores the same nodes as `homophily`. With no features it propagates the labels, as -mu and
    mu, plus Gaussian noise of `sigma`, averaged over `draws`. With features, or more than two
    classes, it scores by a linear read-out fitted only on steps whose targets were known by then.
    With a Dask `client`, its workers do the measuring.

    >>> import dynhom as dh
    >>> g = dh.TemporalGraph([0, 1, 2], [1, 2, 3], None, [[1, 0, 0, 0], [1, 1, 0, 0]])
    >>> dh.separability(g, layers=1).auroc[0].tolist()
    [0.75, 1.0]
    """
    require_graph(g, client, threads)
    sigma = magnitude(sigma, "sigma")
    signal = Signal(
        features_of(g, features),
        len(g.classes),
        checked_layers(layers, norm),
        norm,
        magnitude(mu, "mu"),
        sigma,
        whole_number(draws, "draws", least=1, most=10_000),
        draw_key(generator(rng)) if sigma > 0 else 0,
    )
    require_few_classes(g)
    g.require_room(signal.node_bytes)
    counted = homophily(g, horizon, among, mask, isolated=isolated, client=client, threads=threads)
    scoring = Scoring.checked(horizon, among, mask, isolated=isolated)
    figures = np.full((len(Comparison._fields), len(g), signal.layers + 1), np.nan)
    if client is None:
        steps = _measured(g, signal, scoring, thread_count(threads))
    else:
        steps = _measured_on_cluster(g, signal, scoring, client, threads)
    for row, measured in steps:
        figures[:, row] = measured
    found = Comparison(*figures)
    return Separability(
        g.start,
        found.auroc,
        found.average_precision,
        found.mean_pos - found.mean_neg,
        found.var_pos,
        found.var_neg,
        counted,
        signal.mu,
        sigma,
        signal.describe(),
    )


def require_few_classes(g: Graph) -> None:
    if len(g.classes) > MAX_READOUT_CLASSES:
        raise InputError(
            f"the read-out takes at most {MAX_READOUT_CLASSES} classes, and there are "
            f"{len(g.classes):,}; group the rare ones"
        )


def features_of(g: Graph, features: Any) -> Features | None:
    """The given features, or else the graph's own."""
    if features is None:
        return g.features
    return FeatureArray.checked(features, g.history.size, g.timeline)


def _measured(
    g: Graph, signal: Signal, scoring: Scoring, threads: int
) -> Iterator[tuple[int, Floats]]:
    rest = (g.blocks(threads=threads), g.history, scoring, threads)
    if not signal.needs_readout:
        yield from map_steps(
            lambda step: (step.row, signal.measure(step, signal.propagated(step), None)), *rest
        )
        return

    def prepare(step: ScoredStep) -> tuple[ScoredStep, list[NDArray[Any]], Moments]:
        draws = signal.propagated(step)
        return step, draws, signal.moments(step, draws)

    fit = PastFit(scoring.horizon)
    for step, draws, moments in map_steps(prepare, *rest):
        known = fit.advance(step.row, moments)
        if known is not None:
            yield step.row, signal.measure(step, draws, known.solve())


def _measured_on_cluster(
    g: Graph, signal: Signal, scoring: Scoring, client: Any, threads: int | None
) -> Iterator[tuple[int, Floats]]:
    """A read-out needs the steps before it, so a first pass gathers every step's moments."""

    def over_steps(work: Callable[[ScoredStep], Any]) -> Iterator[Any]:
        on_block = partial(_on_block, work, g.history, scoring)
        for found in g.map_blocks(on_block, whole_steps=True, client=client, threads=threads):
            yield from filter(None, found)

    weights = None
    if signal.needs_readout:
        fit, weights = PastFit(scoring.horizon), {}
        for row, moments in over_steps(partial(_step_moments, signal)):
            if (known := fit.advance(row, moments)) is not None:
                weights[row] = known.solve()
    return over_steps(partial(_step_figures, signal, weights))


def _on_block(
    work: Callable[[ScoredStep], Any],
    history: LabelHistory,
    scoring: Scoring,
    block: EdgeBlock,
    threads: int,
) -> list[Any]:
    return list(map_steps(work, [block], history, scoring, threads))


def _step_moments(signal: Signal, step: ScoredStep) -> tuple[int, Moments]:
    return step.row, signal.moments(step, signal.propagated(step))


def _step_figures(
    signal: Signal, weights: dict[int, Floats] | None, step: ScoredStep
) -> tuple[int, Floats] | None:
    if weights is not None and step.row not in weights:
        return None
    own = None if weights is None else weights[step.row]
    return step.row, signal.measure(step, signal.propagated(step), own)
