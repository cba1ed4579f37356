"""Drawings of what counting gives: homophily, compatibility and neighbours by class."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from dynhom.presentation.plots import style

if TYPE_CHECKING:
    from dynhom.counting import NeighborCounts
    from dynhom.homophily_result import Homophily

MOST_ANNOTATED_CLASSES = 10
MOST_NAMED_CLASSES = 20
MOST_BINS = 40
LEAST_SPAN = 0.2  # of the homophily axis, so that noise does not pass for movement


def homophily_over_time(result: Homophily, ax: Axes) -> None:
    start = result.start
    style.draw_series(ax, start, result.dynamic, "dynamic", 0, linewidth=2, zorder=3)
    style.draw_series(ax, start, result.static, "static", 1, linewidth=2)
    if len(result.classes) == 2:
        for code, label in enumerate(result.classes):
            name = f"next label {style.class_name(label)}"
            style.draw_series(ax, start, result.by_class[:, code], name, 2 + 2 * code, lw=1, ls=":")
    if result.interval is not None:
        style.draw_band(
            ax, start, result.interval[:, 0], result.interval[:, 1], "interval of dynamic"
        )
    if result.chance is not None:
        style.draw_series(ax, start, result.chance, "chance", 6, color=style.GREY, lw=1, ls="--")
    low, high = ax.get_ylim()
    margin = max(LEAST_SPAN - (high - low), 0) / 2
    ax.set_ylim(max(low - margin, -0.03), min(high + margin, 1.03))
    style.label_time_axis(ax, start)
    style.finish(ax, "Homophily over time", "homophily")


def compatibility(result: Homophily, ax: Axes) -> None:
    shares = style.defined_mean(result.compatibility)
    classes = len(shares)
    image = ax.imshow(shares, cmap=style.COLOUR_MAP, vmin=0, vmax=1, aspect="auto")
    ax.figure.colorbar(image, ax=ax, label="share of the neighbourhood")

    named = range(0, classes, -(-classes // MOST_NAMED_CLASSES))
    names = [style.class_name(result.classes[code]) for code in named]
    slanted = sum(map(len, names)) > 30
    ax.set_xticks(named, names, rotation=30 * slanted, ha="right" if slanted else "center")
    ax.set_yticks(named, names)
    if classes <= MOST_ANNOTATED_CLASSES:
        for (row, column), share in np.ndenumerate(shares):
            text = "-" if np.isnan(share) else f"{share:.2f}"
            colour = "white" if share < 0.5 else "black"
            ax.text(column, row, text, ha="center", va="center", color=colour, fontsize="small")
    ax.set_xlabel("current label in the neighbourhood")
    style.finish(ax, "Compatibility, mean over steps", "node's next label", grid=False)


def neighbor_histogram(result: NeighborCounts, ax: Axes) -> None:
    most = max(1, int(np.ceil(result.counts.max(initial=0))))
    width = -(-(most + 1) // MOST_BINS)
    edges = np.arange(0, most + width + 1, width) - 0.5
    for index, code in enumerate(style.commonest(result.counts.sum(axis=0))):
        nodes = np.histogram(result.counts[:, code], edges)[0]
        ax.plot(
            (edges[1:] + edges[:-1]) / 2,
            nodes,
            color=style.PALETTE[index],
            marker=style.MARKERS[index],
            markersize=4,
            label=f"class {style.class_name(result.classes[code])}",
        )
    ax.set_yscale("symlog", linthresh=1)
    ax.set_ylim(bottom=0)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set_xlabel("neighbours of the class")
    style.finish(ax, "Neighbours by class" + style.omitted(len(result.classes)), "nodes")
