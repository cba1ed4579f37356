"""The plot of homophily and AUROC over time."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from dynhom.files import atomic_write

LINES = {
    "auroc": {"label": "trained GCN's AUROC", "color": "black", "linewidth": 2.5},
    "separability": {"label": "separability", "color": "#E69F00", "marker": "."},
    "dynamic": {"label": "dynamic homophily", "color": "#0072B2", "linestyle": "--"},
    "static": {"label": "static homophily", "color": "#009E73", "linestyle": ":"},
}


def draw_over_time(curves: list[dict[str, Any]], path: Path) -> None:
    figure = Figure(figsize=(10, 5.6), layout="constrained")
    panels = figure.subplots(2, 3, sharey=True).flat
    for axes, curve in zip(panels, curves, strict=False):
        lines = [axes.plot(curve[name], **style)[0] for name, style in LINES.items()]
        axes.set(title=curve["dataset"], xlabel="step")
        axes.locator_params(axis="x", integer=True)
    figure.legend(handles=lines, loc="outside upper center", ncols=len(LINES), frameon=False)
    with atomic_write(path) as file:
        figure.savefig(file, format="png", dpi=100)
