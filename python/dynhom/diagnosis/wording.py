"""A diagnosis in plain words."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from dynhom.presentation.cells import plain_values

if TYPE_CHECKING:
    from dynhom.diagnosis.result import Diagnosis

MOST_LISTED = 5
COINCIDING_STEPS = 2
USEFUL_LIFT = 0.02


def headline(result: Diagnosis) -> str:
    if result.helps is None:
        return "Cannot tell whether the graph helps"
    if result.stopped is not None:
        return f"The graph stopped helping at {_listed(result.steps.start[[result.stopped]])}"
    if not result.helps:
        ruled_out = result.interval[1] < USEFUL_LIFT
        return "The graph does not help" if ruled_out else "No sign that the graph helps"
    window = "" if result.window is None else f" and window {result.window}"
    amount = " a little" if result.lift < USEFUL_LIFT else ""
    return f"The graph helps{amount}, at depth {result.depth}{window}"


def findings(result: Diagnosis) -> list[str]:
    said = [result.reason] if result.reason else [*_figures(result), *_shifts(result)]
    if len(result.left_out):
        said.append(
            f"Nodes are left out once their label is {_listed(result.left_out, 'or')}, "
            "since nobody ever changes from it."
        )
    if result.labels_only:
        said.append("This has seen labels only. With node features, the answer may differ.")
    return said


def method(result: Diagnosis) -> list[str]:
    steps = result.steps
    own = "own label" if result.labels_only else "own label and features"
    said = [
        f"With no graph, a linear read-out sees each node's {own}; at depth l it also sees their "
        "averages over 1 to l hops. It is fitted only on steps whose targets were known by then.",
        "Steps count by the information they hold, so one with few nodes of a class counts little.",
    ]
    if np.isnan(steps.lift).any():
        said.append("A step has no lift without two target classes and an earlier step to fit on.")
    if result.depth is not None:
        chosen = "Depth" if result.window is None else "Window and depth"
        said.append(f"{chosen} chosen on {_span(steps.start[steps.role == 'choose'])}.")
    if result.windows:
        tried = ", ".join(f"{name}: {lift:+.3f}" for name, lift in result.windows.items())
        said.append(f"Lift by window on those steps, over every labelled node: {tried}.")
    return said


def _figures(result: Diagnosis) -> list[str]:
    steps = result.steps
    lift, low, high = map(_signed, (result.lift, *result.interval))
    return [
        f"Over {_span(steps.start[steps.role == 'judge'])}, the AUROC is "
        f"{result.baseline_auroc:.3f} with no graph and {result.auroc:.3f} at depth "
        f"{result.depth}: a lift of {lift} ({100 * result.confidence:g}% interval {low} to "
        f"{high}). Average precision goes from {result.baseline_average_precision:.3f} to "
        f"{result.average_precision:.3f}."
    ]


def _signed(value: float) -> str:
    """Near zero the sign decides the verdict, so a digit of the value must show."""
    return f"{value:+.1g}" if 0 < abs(value) < 5e-4 else f"{value:+.3f}"


def _shifts(result: Diagnosis) -> list[str]:
    steps, shifts, rate_shifts = result.steps, result.shifts, result.base_rate_shifts
    levels = result.levels
    said = []
    if len(shifts) > MOST_LISTED:
        said.append(f"The lift shifts {len(shifts):,} times; these are the latest.")
    for index in range(len(shifts))[-MOST_LISTED:]:
        before, after = levels[index : index + 2]
        together = (np.abs(rate_shifts - shifts[index]) <= COINCIDING_STEPS).any()
        said.append(
            f"At {_listed(steps.start[shifts[[index]]])} the lift "
            f"{'rises' if after > before else 'falls'} from {before:+.3f} to {after:+.3f}, "
            + (
                "and the classes' base rates shift too."
                if together
                else "with no shift in base rates."
            )
        )
    if result.stopped is not None and result.helps:
        said.append("So the lift over the later steps stems from those before the fall.")
    if len(shifts) and levels[-1] <= -USEFUL_LIFT:
        said.append(
            "What was learnt from the neighbourhoods before that now misleads. They may predict "
            "in a new way: diagnose the steps since then on their own."
        )
    if not len(shifts):
        said.append("No shift in the lift was found.")
    if len(rate_shifts):
        said.append(f"The classes' base rates shift at {_listed(steps.start[rate_shifts])}.")
    return said


def _span(start: NDArray[Any]) -> str:
    first, last = plain_values(start[[0, -1]])
    return f"{len(start):,} steps from {first} to {last}"


def _listed(values: NDArray[Any], conjunction: str = "and") -> str:
    names = [str(value) for value in plain_values(values[:MOST_LISTED])]
    if len(values) > MOST_LISTED:
        names.append(f"{len(values) - MOST_LISTED:,} more")
    *rest, last = names
    return f"{', '.join(rest)} {conjunction} {last}" if rest else last
