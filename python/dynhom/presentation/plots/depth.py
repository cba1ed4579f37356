"""Drawings of AUROC against depth, measured and from the formulas."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from dynhom import theory
from dynhom.errors import InputError
from dynhom.presentation.plots import style

if TYPE_CHECKING:
    from dynhom.formulas import Formulas
    from dynhom.separation import Separability

GRID = (np.arange(200) + 0.5) / 200


def formula_by_depth(result: Formulas, ax: Axes) -> None:
    _draw_depths(ax, result.auroc, _formula_label(result), 1)
    _finish_depths(ax)


def measured_by_depth(result: Separability, ax: Axes) -> None:
    _draw_depths(ax, result.auroc, "measured", 0)
    if result.formulas is not None:
        _draw_depths(ax, result.formulas.auroc, _formula_label(result.formulas), 1)
    _finish_depths(ax)


def measured_over_time(result: Separability, ax: Axes) -> None:
    depths = result.auroc.shape[1]
    shown = np.linspace(0, depths - 1, min(depths, len(style.PALETTE))).round().astype(int)
    for index, depth in enumerate(shown):
        style.draw_series(ax, result.start, result.auroc[:, depth], f"depth {depth}", index)
    style.label_time_axis(ax, result.start)
    style.finish(ax, "Measured AUROC over time", "AUROC")


def degree_aware_over_time(result: theory.DegreeAware, ax: Axes) -> None:
    style.draw_series(ax, result.start, result.auroc, "one layer", 0)
    style.label_time_axis(ax, result.start)
    style.finish(ax, "The degree-aware form's AUROC over time", "AUROC")


def auroc_map(result: Formulas, ax: Axes) -> None:
    layers = _deepest(result)
    point = (GRID[None, :], GRID[:, None])
    best = theory.best_depth(*point, layers, result.mu, result.sigma)
    image = _draw_map(
        ax, result, theory.auroc(*point, best, result.mu, result.sigma), style.COLOUR_MAP
    )
    ax.figure.colorbar(image, ax=ax, label="AUROC")
    style.finish(ax, "The formula's AUROC at its best depth", "h-", grid=False)


def best_depth_map(result: Formulas, ax: Axes) -> None:
    layers = _deepest(result)
    best = theory.best_depth(GRID[None, :], GRID[:, None], layers, result.mu, result.sigma)
    depths = np.arange(1, int(best.max()) + 1)
    image = _draw_map(ax, result, best, ListedColormap(style.PALETTE[: len(depths)]))
    image.set_clim(0.5, len(depths) + 0.5)
    ax.figure.colorbar(image, ax=ax, label="layers", ticks=depths)
    style.finish(ax, f"The formula's best depth, of 1 to {layers}", "h-", grid=False)


def _deepest(result: Formulas) -> int:
    if result.auroc.shape[1] < 2:
        raise InputError("the map needs layers of at least 1")
    return int(result.auroc.shape[1]) - 1


def _draw_map(ax: Axes, result: Formulas, values: NDArray[Any], colours: Any) -> Any:
    image = ax.imshow(values, colours, origin="lower", extent=(0, 1, 0, 1), aspect="auto")
    size = 22 if len(result.start) <= style.MOST_DRAWN_STEPS else 6
    look: dict[str, Any] = {
        "c": "white",
        "edgecolors": "black",
        "linewidths": 0.5,
        "clip_on": False,
    }
    ax.scatter(result.h_pos, result.h_neg, size, label="this graph's steps", **look)
    ax.set(xlabel="h+", xlim=(0, 1), ylim=(0, 1))
    return image


def _formula_label(result: Formulas) -> str:
    return f"formula (mu {result.mu:g}, sigma {result.sigma:g})"


def _draw_depths(ax: Axes, auroc: NDArray[np.float64], label: str, index: int) -> None:
    defined = auroc[~np.isnan(auroc).any(axis=1)]
    if not len(defined):
        return
    depths, colour = np.arange(auroc.shape[1]), style.PALETTE[index]
    ax.fill_between(
        depths, *np.percentile(defined, [25, 75], axis=0), color=colour, alpha=0.18, lw=0
    )
    ax.plot(
        depths, np.median(defined, axis=0), color=colour, marker=style.MARKERS[index], label=label
    )


def _finish_depths(ax: Axes) -> None:
    ax.axhline(0.5, color=style.GREY, linewidth=1, linestyle=":")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set_xlabel("layers")
    style.finish(ax, "AUROC by depth: median and middle half of the steps", "AUROC")
