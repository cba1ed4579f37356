"""One pass over the steps: choose a depth on the earlier ones, and judge it on the later."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dynhom.diagnosis.evidence import Estimate, Evidence
from dynhom.diagnosis.measuring import Probe
from dynhom.diagnosis.result import Steps
from dynhom.diagnosis.schedule import FEWEST_STEPS, Schedule, step_weights
from dynhom.diagnosis.shifts import find_shifts
from dynhom.graph import Graph
from dynhom.homophily_result import Homophily
from dynhom.progress import progress
from dynhom.scoring import Scoring
from dynhom.tally import Floats, ratio

FEWEST_CHANGES = 20
LEAST_WEIGHT = 5  # what five nodes of a rare class give
SMALLEST_SHIFT = 0.02


@dataclass(frozen=True, eq=False)
class Judgement:
    steps: Steps
    depth: int | None
    lift: Estimate | None
    reason: str | None  # why there is no lift
    shifts: NDArray[np.intp]


def judge(
    g: Graph,
    probe: Probe,
    scoring: Scoring,
    counted: Homophily,
    schedule: Schedule | None,
    confidence: float,
) -> Judgement:
    from statistics import NormalDist

    rows, depths = len(g), probe.layers + 1
    weights, role = step_weights(counted), np.full(rows, "", "U6")
    auroc, precision, variance = np.full((3, rows, depths), np.nan)
    evidence = {name: Evidence(g.history.size, depths) for name in ("choose", "judge")}
    if schedule is not None:
        with progress("scoring steps", int(np.count_nonzero(weights))) as advance:
            for step in probe.scores(g, scoring):
                row, cov = step.row, step.covariance
                auroc[row], precision[row] = step.auroc, step.average_precision
                variance[row] = np.diagonal(cov) + cov[0, 0] - 2 * cov[0]
                role[row] = schedule.role(row)
                if role[row]:
                    evidence[role[row]].add(step, weights[row])
                advance(1)

    reason = _too_few_steps(evidence, weights, scoring.horizon)
    depth = None if reason else evidence["choose"].best_depth()
    reason = reason or _too_few_changes(evidence["judge"], weights[role == "judge"])
    weights[np.isnan(auroc[:, 0])] = 0

    lift, error = np.full((2, rows), np.nan)
    shifts = np.empty(0, np.intp)
    if depth is not None:
        used = np.flatnonzero(weights)
        lift = auroc[:, depth] - auroc[:, 0]
        error[used] = np.sqrt(_steadied(variance[used, depth], weights[used]))
        if reason is None:
            shifts = used[find_shifts(lift[used, None], error[used, None] ** 2, SMALLEST_SHIFT)]
    reach = NormalDist().inv_cdf((1 + confidence) / 2) * error
    rates = ratio(counted.scored_by_class, counted.scored[:, None])
    low, high = np.clip([lift - reach, lift + reach], -auroc[:, 0], 1 - auroc[:, 0])
    steps = Steps(g.start, role, weights, auroc, precision, rates, lift, low, high)
    overall = evidence["judge"].gain(depth) if depth and not reason else None
    return Judgement(steps, depth, overall, reason, shifts)


def base_rate_shifts(rates: Floats, counted: Homophily) -> NDArray[np.intp]:
    used = np.flatnonzero(counted.scored)
    if not len(used):
        return used
    rates = rates[used]
    # Labels that persist carry their sampling error along, so a run of steps holds less news.
    by_chance = (rates**2).sum(axis=1).mean()
    stays = np.nan_to_num(counted.persistence[used]).mean()
    memory = np.clip((stays - by_chance) / max(1 - by_chance, 1e-9), 0, 0.999)
    # On the arcsine scale a share's variance does not depend on the share.
    variance = (1 + memory) / (1 - memory) / (4 * counted.scored[used, None])
    return used[find_shifts(np.arcsin(np.sqrt(rates)), variance, SMALLEST_SHIFT)]


def _steadied(variances: Floats, weights: Floats) -> Floats:
    """A step with few nodes in a class often understates its variance; the others set a floor."""
    return np.maximum(variances, max(np.average(variances * weights, weights=weights), 0) / weights)


def _too_few_steps(evidence: dict[str, Evidence], weights: Floats, horizon: int) -> str | None:
    if min(map(len, evidence.values())) >= FEWEST_STEPS:
        return None
    return (
        f"Too few steps: {np.count_nonzero(weights):,} have scored nodes of two target classes. It "
        f"takes at least {2 * (FEWEST_STEPS + horizon) - 1}, to fit a read-out on the first, "
        "choose a depth on the next and judge it on the last."
    )


def _too_few_changes(later: Evidence, weights: Floats) -> str | None:
    if later.changes < FEWEST_CHANGES:
        return (
            f"Too few changes: labels change {later.changes} times among the scored nodes of the "
            f"later steps, and it takes at least {FEWEST_CHANGES}."
        )
    if weights.sum() < LEAST_WEIGHT:
        return "Too few nodes: in the later steps, nearly all scored nodes have one target class."
    return None
