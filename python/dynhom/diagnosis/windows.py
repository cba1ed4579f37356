"""The choice among graphs that differ only in their window."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import takewhile
from typing import Any

import numpy as np

from dynhom.diagnosis.evidence import Evidence
from dynhom.diagnosis.measuring import Probe
from dynhom.diagnosis.schedule import FEWEST_STEPS, Schedule
from dynhom.errors import InputError
from dynhom.graph import Graph, require_graph
from dynhom.scoring import Scoring
from dynhom.tally import Floats

TIE = 0.02  # as a share of the best lift


def shortest_first(graphs: Mapping[Any, Graph]) -> dict[Any, Graph]:
    if not graphs:
        raise InputError("no graph was given")
    first = next(iter(graphs.values()))
    for g in graphs.values():
        require_graph(g)
        if not np.array_equal(g.timeline.upper, first.timeline.upper):
            raise InputError("windows can be compared only at one step: give all the same step=")
        if not (np.array_equal(g.nodes, first.nodes) and np.array_equal(g.classes, first.classes)):
            raise InputError("windows can be compared only on the same nodes and classes")
    return dict(sorted(graphs.items(), key=lambda item: -item[1].timeline.lower[-1].item()))


def on_everyone(g: Graph, scoring: Scoring) -> Scoring:
    """A longer window gives more nodes a neighbour, so a fair contest scores all labelled nodes."""
    return replace(scoring, isolated=True, among=scoring.among or tuple(g.classes.tolist()))


def earlier_lift(
    g: Graph, probe: Probe, scoring: Scoring, weights: Floats, schedule: Schedule
) -> float:
    evidence = Evidence(g.history.size, probe.layers + 1)
    for step in takewhile(lambda s: s.row <= schedule.last_chosen, probe.scores(g, scoring)):
        evidence.add(step, weights[step.row])
    return evidence.gain(evidence.best_depth()).value if len(evidence) >= FEWEST_STEPS else 0.0


def best_window(lifts: Mapping[Any, float]) -> Any:
    """The first that ties with the best."""
    best = max(lifts.values())
    return next(name for name, lift in lifts.items() if lift >= best - TIE * abs(best))
