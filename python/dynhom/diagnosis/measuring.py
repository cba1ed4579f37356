"""Each step's AUROC with no graph and at every depth, by one read-out fitted on the past.

At depth l the read-out sees depths 0 to l side by side. So it never loses sight of the node's own
label, and a neighbourhood that predicts the opposite label simply gets a negative weight.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dynhom.classes import UNKNOWN, Codes
from dynhom.features import Features, finite_features
from dynhom.graph import Graph
from dynhom.ranking import Floats, compare_with_influence
from dynhom.readout import Moments, project
from dynhom.scored_steps import ScoredStep, map_steps
from dynhom.scoring import Scoring
from dynhom.signals import PastFit, Signal
from dynhom.threads import in_order

_WORTH_THREADS = 10_000  # scored nodes

_Figures = tuple[Floats, Floats, NDArray[np.float32]]


@dataclass(frozen=True, eq=False)
class StepScores:
    row: int
    nodes: NDArray[np.int32]  # the scored ones
    changes: int  # how many of them have a target other than their label
    auroc: Floats  # by depth, as are the rest
    average_precision: Floats
    influence: NDArray[np.float32]  # (depths, nodes)

    @cached_property
    def covariance(self) -> Floats:
        """Of the AUROCs, if nodes are independent."""
        return (self.influence @ self.influence.T).astype(np.float64)


@dataclass(frozen=True, eq=False)
class _Design:
    row: int
    nodes: NDArray[np.int32]
    target: Codes
    present: NDArray[np.intp]  # the classes among the targets
    changes: int
    inputs: NDArray[Any]  # (nodes, depths * width), shallowest first
    moments: Moments


@dataclass(frozen=True, eq=False)
class Probe:
    """What the read-out is given."""

    features: Features | None
    layers: int
    norm: str
    threads: int

    def require_room(self, g: Graph) -> None:
        """The labels and the features each take what they would in `separability`."""
        kinds = [None] if self.features is None else [None, self.features]
        signals = [Signal(own, len(g.classes), self.layers) for own in kinds]
        g.require_room(sum(signal.node_bytes for signal in signals) + 32 * (self.layers + 1))

    def scores(self, g: Graph, scoring: Scoring) -> Iterator[StepScores]:
        """In row order, for the steps that have two target classes and a past to fit on."""
        labels = Signal(None, len(g.classes), self.layers)
        blocks, fit = g.blocks(threads=self.threads), PastFit(scoring.horizon)
        designs = map_steps(
            lambda step: self._design(step, labels), blocks, g.history, scoring, self.threads
        )
        for design in designs:
            known = fit.advance(design.row, design.moments)
            present = design.present
            if known is not None and len(present) > 1:
                yield self._score(design, known, present if labels.classes > 2 else present[1:])

    def _design(self, step: ScoredStep, labels: Signal) -> _Design:
        own = labels.inputs(step).astype(np.float32)
        if self.features is not None:
            own = np.hstack([own, finite_features(self.features, step.row, step.nodes)])
        inputs = np.concatenate(step.propagate(own, self.layers, self.norm), axis=1)
        nodes, now, target = step.nodes, step.now, step.target
        if target.min() == UNKNOWN:
            scored = np.flatnonzero(target != UNKNOWN)
            inputs = inputs.take(scored, axis=0)
            nodes, now, target = nodes[scored], now[scored], target[scored]
        changes = int(np.count_nonzero(now != target))
        moments = Moments.of(inputs, target, labels.classes, step.threads)
        present = np.bincount(target).nonzero()[0]
        return _Design(step.row, nodes, target, present, changes, inputs, moments)

    def _score(self, design: _Design, known: Moments, classes: NDArray[np.intp]) -> StepScores:
        """The mean over `classes` of each against the rest."""
        depths = self.layers + 1
        width = design.inputs.shape[1] // depths
        seen = np.arange(depths * width) // width <= np.arange(depths)[:, None]
        weights = known.restricted(seen).solve().transpose(1, 2, 0).reshape(1, depths * width, -1)
        scores = project(design.inputs[None], weights, self.threads)
        scores = scores.reshape(-1, depths, len(design.nodes))

        def against_rest(code: int, threads: int) -> _Figures:
            own = scores[code if len(scores) > 1 else 0]
            found, terms = compare_with_influence(own, design.target == code, threads)
            return found.auroc, found.average_precision, terms

        if len(classes) == 1:
            figures = against_rest(classes[0], self.threads)
        else:
            jobs = (partial(against_rest, code, 1) for code in classes)
            parallel = self.threads > 1 and len(design.nodes) > _WORTH_THREADS
            each = in_order(self.threads, jobs) if parallel else (job() for job in jobs)
            figures = _mean(each, len(classes))
        return StepScores(design.row, design.nodes, design.changes, *figures)


def _mean(each: Iterator[_Figures], count: int) -> _Figures:
    """Added up in place and in order, so that neither memory nor rounding follows the threads."""
    auroc, precision, influence = next(each)
    for figures in each:
        auroc += figures[0]
        precision += figures[1]
        influence += figures[2]
    influence /= count
    return auroc / count, precision / count, influence
