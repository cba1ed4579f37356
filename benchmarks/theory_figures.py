"""Regenerate the tables and the figure of docs/theory.md.

python benchmarks/theory_figures.py
"""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import dynhom as dh
from dynhom.files import atomic_write

NODES, SIGMA, LAYERS, AGREEMENT = 100_000, 2.0, 5, 0.8
SETTINGS = [(10, 0.0), (10, 0.3), (2, 0.0)]  # degree, and the share of labels that flip
TABLE_DEPTHS = (0, 1, 3)
PICTURE = Path(__file__).resolve().parents[1] / "docs" / "images" / "theory.png"


def compare_by_depth() -> None:
    figure = Figure(figsize=(10, 3.4), layout="constrained")
    panels = figure.subplots(1, len(SETTINGS), sharey=True)
    print("| Degree | Flips | h+ = h- | Layers | Separation | v+ | AUROC | Degree-aware AUROC |")
    print("|--:|--:|--:|--:|--:|--:|--:|--:|")
    for axes, (degree, flip) in zip(panels, SETTINGS, strict=True):
        h = (1 - flip + AGREEMENT * degree) / (degree + 1)
        graph = dh.simulate.planted(NODES, 1, h_pos=h, h_neg=h, degree=degree, flip=flip, rng=0)
        measured = dh.separability(graph, LAYERS, sigma=SIGMA, rng=0)
        formulas, aware = measured.formulas, dh.theory.degree_aware(graph, sigma=SIGMA).auroc[0]
        for depth in TABLE_DEPTHS:
            pairs = [
                " / ".join(f"{getattr(one, name)[0, depth]:.3f}" for one in (formulas, measured))
                for name in ("separation", "var_pos", "auroc")
            ]
            last = f"{aware:.3f}" if depth == 1 else ""
            print(f"| {degree} | {flip:.0%} | {h:.2f} | {depth} | {' | '.join(pairs)} | {last} |")

        axes.plot(measured.auroc[0], "o-", color="#0072B2", label="measured")
        axes.plot(formulas.auroc[0], "s--", color="#E69F00", label="the paper's formula")
        axes.plot(1, aware, "kx", markersize=11, label="degree-aware form")
        axes.set(title=f"degree {degree}, {flip:.0%} of labels flip", xlabel="layers")
        axes.set_xticks(np.arange(LAYERS + 1))
    panels[0].set(ylabel="AUROC", ylim=(0.5, 1.02))
    labelled = panels[0].get_legend_handles_labels()
    figure.legend(*labelled, loc="outside lower center", ncols=3, frameon=False)
    with atomic_write(PICTURE) as file:
        figure.savefig(file, format="png", dpi=90)


def degree_aware_errors() -> None:
    """The largest gap to the measured AUROC, over four homophilies and two rates of flips."""
    sigmas = (0, 0.25, 0.5, 1, 2)
    print("\n| Degree |", " | ".join(f"sigma = {sigma}" for sigma in sigmas), "|")
    print("|--:" * (len(sigmas) + 1) + "|")
    for degree in (2, 10):
        graphs = [
            dh.simulate.planted(
                NODES // 5, 1, h_pos=pos, h_neg=neg, degree=degree, flip=flip, rng=0
            )
            for pos, neg in ((0.8, 0.8), (0.85, 0.5), (0.35, 0.4), (0.6, 0.55))
            for flip in (0, 0.3)
        ]
        worst = [max(_error(graph, sigma) for graph in graphs) for sigma in sigmas]
        print(f"| {degree} |", " | ".join(f"{error:.3f}" for error in worst), "|")


def _error(graph: dh.TemporalGraph, sigma: float) -> float:
    measured = dh.separability(graph, 1, sigma=sigma, rng=0).auroc[0, 1]
    return abs(dh.theory.degree_aware(graph, sigma=sigma).auroc[0] - measured)


if __name__ == "__main__":
    compare_by_depth()
    degree_aware_errors()
