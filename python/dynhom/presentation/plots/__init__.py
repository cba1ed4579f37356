"""The drawings of each result. Importing this package imports matplotlib."""

from collections.abc import Callable
from typing import Any

from matplotlib.axes import Axes

from dynhom.errors import InputError
from dynhom.presentation.plots import counts, depth, lift
from dynhom.presentation.plots.style import FIGURE_SIZE

# By class name, so that results depend on presentation and not the reverse. The first is default.
DRAWINGS: dict[str, dict[str, Callable[[Any, Axes], None]]] = {
    "Homophily": {"time": counts.homophily_over_time, "compatibility": counts.compatibility},
    "NeighborCounts": {"histogram": counts.neighbor_histogram},
    "Formulas": {
        "depth": depth.formula_by_depth,
        "map": depth.auroc_map,
        "best_depth": depth.best_depth_map,
    },
    "DegreeAware": {"time": depth.degree_aware_over_time},
    "Separability": {"depth": depth.measured_by_depth, "time": depth.measured_over_time},
    "Diagnosis": {
        "lift": lift.lift_over_time,
        "depth": lift.auroc_by_depth,
        "base_rates": lift.base_rates,
    },
}


def draw(result: object, ax: Axes | None, kind: str | None) -> Axes:
    drawings = DRAWINGS[type(result).__name__]
    if kind is None:
        kind = next(iter(drawings))
    if kind not in drawings:
        raise InputError(f"kind must be one of {', '.join(map(repr, drawings))}, not {kind!r}")
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=FIGURE_SIZE, layout="constrained").add_subplot()
    drawings[kind](result, ax)
    return ax
