"""Does the graph help predict the next label, at which depth and window, and until when?"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from dynhom.counting import homophily
from dynhom.diagnosis import windows
from dynhom.diagnosis.judging import base_rate_shifts, judge
from dynhom.diagnosis.measuring import Probe
from dynhom.diagnosis.result import Diagnosis
from dynhom.diagnosis.schedule import Schedule, step_weights
from dynhom.errors import confidence_level, whole_number
from dynhom.graph import Graph
from dynhom.homophily_result import Homophily
from dynhom.propagation import checked_layers
from dynhom.scoring import Scoring
from dynhom.separation import features_of, require_few_classes
from dynhom.threads import thread_count

__all__ = ["Diagnosis", "diagnose"]

MAX_LAYERS = 16
NO_CHANGES = "Too few changes: no label ever changes, so there is nothing to predict."


def diagnose(
    g: Graph | Mapping[Any, Graph],
    layers: int = 3,
    features: Any = None,
    *,
    horizon: int = 1,
    among: Any = None,
    mask: Any = None,
    isolated: bool = False,
    norm: str = "mean",
    confidence: float = 0.95,
    threads: int | None = None,
) -> Diagnosis:
    """Whether neighbourhoods add to a node's own label and features in predicting its next label.

    A depth from 1 to `layers` is chosen on the earlier steps and judged on the later ones. To have
    the window chosen too, pass a dict from each window's name to its graph, all with one `step`.
    Unless `among` is given, nodes in a class that nobody leaves are left out. The other arguments
    are those of `separability`.

    >>> import dynhom as dh
    >>> g = dh.simulate.planted(500, steps=8, h_pos=0.7, h_neg=0.7, flip=0.3, rng=0)
    >>> d = dh.diagnose(g)
    >>> d.helps, d.depth
    (True, 1)
    """
    graphs = windows.shortest_first(g if isinstance(g, Mapping) else {None: g})
    window, graph = next(iter(graphs.items()))
    require_few_classes(graph)
    layers = checked_layers(whole_number(layers, "layers", least=1, most=MAX_LAYERS), norm)
    horizon = whole_number(horizon, "horizon", least=1)
    confidence = confidence_level(confidence)
    probe = Probe(features_of(graph, features), layers, norm, thread_count(threads))
    for candidate in graphs.values():
        probe.require_room(candidate)

    scoring = Scoring.checked(horizon, among, mask, isolated=isolated)
    final, left_out = graph.history.absorbing, graph.classes[:0]
    if among is None and final.any() and not final.all():
        scoring = replace(scoring, among=tuple(graph.classes[~final].tolist()))
        left_out = graph.classes[final]

    contest = windows.on_everyone(graph, scoring) if len(graphs) > 1 else scoring
    counted = _count(graph, contest, probe.threads)
    weights = step_weights(counted)
    schedule = None if final.all() else Schedule.of(weights, horizon)
    lifts = {}
    if len(graphs) > 1:
        if schedule is not None:
            for name, candidate in graphs.items():
                lifts[name] = windows.earlier_lift(candidate, probe, contest, weights, schedule)
            window = windows.best_window(lifts)
        graph = graphs[window]
        counted = _count(graph, scoring, probe.threads)

    found = judge(graph, probe, scoring, counted, schedule, confidence)
    steps, lift = found.steps, found.lift
    interval = lift.interval(confidence) if lift else (np.nan, np.nan)
    auroc, precision = (
        steps.mean(figure[:, [0, found.depth or 0]], "judge").tolist() if lift else [np.nan, np.nan]
        for figure in (steps.auroc, steps.average_precision)
    )
    return Diagnosis(
        helps=interval[0] > 0 if lift else None,
        reason=NO_CHANGES if final.all() else found.reason,
        depth=found.depth,
        window=window if found.depth else None,
        windows=lifts,
        lift=lift.value if lift else np.nan,
        interval=interval,
        confidence=confidence,
        auroc=auroc[1],
        baseline_auroc=auroc[0],
        average_precision=precision[1],
        baseline_average_precision=precision[0],
        shifts=found.shifts,
        base_rate_shifts=base_rate_shifts(steps.base_rates, counted),
        left_out=left_out,
        labels_only=probe.features is None,
        steps=steps,
        homophily=counted,
    )


def _count(g: Graph, scoring: Scoring, threads: int) -> Homophily:
    return homophily(
        g, scoring.horizon, scoring.among, scoring.mask, isolated=scoring.isolated, threads=threads
    )
