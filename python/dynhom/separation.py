"""Class separation, variances and AUROC, measured by propagating on the graph itself."""

from collections import deque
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
from dynhom.features import FeatureArray, Features, finite_features
from dynhom.formulas import FIGURES, Formulas, by_step_and_depth
from dynhom.graph import Graph, require_graph
from dynhom.homophily_result import Homophily
from dynhom.labels import LabelHistory
from dynhom.presentation import Result
from dynhom.propagation import checked_layers
from dynhom.ranking import Comparison, Floats, compare, compare_classes
from dynhom.readout import Moments, project
from dynhom.scored_steps import ScoredStep, map_steps
from dynhom.scoring import Scoring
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
