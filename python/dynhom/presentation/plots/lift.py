"""Drawings of a diagnosis."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from dynhom.presentation.plots import style

if TYPE_CHECKING:
    from dynhom.diagnosis import Diagnosis


def lift_over_time(result: Diagnosis, ax: Axes) -> None:
    steps = result.steps
    ax.axhline(0, color=style.GREY, linewidth=1)
    style.draw_series(ax, steps.start, steps.lift, "lift of the step", 0)
    if style.run_length(len(steps.start)) == 1:
        style.draw_band(ax, steps.start, steps.low, steps.high, "its interval")
    judged = steps.start[steps.role == "judge"]
    if len(judged) and not np.isnan(result.lift):
        label = "mean over the judged steps"
        ax.plot(judged[[0, -1]], [result.lift] * 2, color=style.BLACK, linewidth=2, label=label)
    _mark(ax, steps.start[result.shifts], "lift shifts", style.VERMILION, "--")
    _mark(ax, steps.start[result.base_rate_shifts], "base rates shift", style.GREY, ":")
    style.label_time_axis(ax, steps.start)
    style.finish(ax, "What neighbourhoods add", "AUROC added")


def auroc_by_depth(result: Diagnosis, ax: Axes) -> None:
    steps = result.steps
    depths = np.arange(steps.auroc.shape[1])
    for index, (role, label) in enumerate([("choose", "earlier steps"), ("judge", "later steps")]):
        look = {"color": style.PALETTE[1 - index], "marker": style.MARKERS[1 - index]}
        ax.plot(depths, steps.mean(steps.auroc, role), label=label, **look)  # type: ignore[arg-type]
    if result.depth is not None:
        _mark(ax, np.array([result.depth]), "chosen on the earlier steps", style.GREY, ":")
    ax.set_xticks(depths, ["no graph", *map(str, depths[1:])])
    ax.set_xlabel("layers")
    style.finish(ax, "AUROC by depth", "AUROC")


def base_rates(result: Diagnosis, ax: Axes) -> None:
    steps, classes = result.steps, result.homophily.classes
    for index, code in enumerate(style.commonest(np.nansum(steps.base_rates, axis=0))):
        name = f"class {style.class_name(classes[code])}"
        style.draw_series(ax, steps.start, steps.base_rates[:, code], name, index)
    _mark(ax, steps.start[result.base_rate_shifts], "base rates shift", style.GREY, ":")
    ax.set_ylim(bottom=0)
    style.label_time_axis(ax, steps.start)
    title = "Base rates of the next label" + style.omitted(len(classes))
    style.finish(ax, title, "share of the scored nodes")


def _mark(ax: Axes, places: NDArray[Any], label: str, colour: str, dashes: str) -> None:
    for index, place in enumerate(places):
        ax.axvline(place, color=colour, linestyle=dashes, label=None if index else label)
