"""The measures that stand in for a trained model, and how closely each follows its AUROC."""

import numpy as np
from epidemics import Run
from scipy.stats import rankdata

import dynhom as dh

DEPTHS = (1, 2, 3)
FEWEST_NEW_CASES = 10
PREDICTORS = ("static", "dynamic", "theory", "separability", "separability_labels")


def separability(run: Run) -> np.ndarray:
    """These settings were fixed on the validation runs."""
    options = {"features": run.features, "norm": "symmetric", "among": 0, "threads": 1}
    return dh.separability(run.graph, max(DEPTHS), **options).auroc


def advised_depth(run: Run) -> int | None:
    return dh.diagnose(run.graph, layers=max(DEPTHS), features=run.features, among=0).depth


def predict(run: Run) -> dict[str, np.ndarray]:
    """Each predictor's values, of shape (depths, steps)."""
    h = dh.homophily(run.graph, among=0)
    h_neg, h_pos = h.by_class.T
    columns = (
        np.tile(h.static, (len(DEPTHS), 1)),
        np.tile(h.dynamic, (len(DEPTHS), 1)),
        dh.theory.auroc(h_pos, h_neg, np.array(DEPTHS)[:, None]),
        separability(run).T[1:],
        dh.separability(run.graph, max(DEPTHS), among=0).auroc.T[1:],
    )
    return {name: values[:, :-1] for name, values in zip(PREDICTORS, columns, strict=True)}


def on_busy_steps(aurocs: np.ndarray, runs: list[Run]) -> np.ndarray:
    """Blank the steps with too few new cases in an array of shape (..., runs, steps)."""
    return np.where([run.new_cases >= FEWEST_NEW_CASES for run in runs], aurocs, np.nan)


def best_position(aurocs: np.ndarray) -> int:
    """Which of the depths, on the first axis, has the highest mean AUROC."""
    return int(np.nanmean(aurocs.reshape(len(DEPTHS), -1), axis=1).argmax())


def spearman(first: np.ndarray, second: np.ndarray) -> float:
    """Over the steps at which both are defined; NaN with fewer than three, or with no variation."""
    both = np.isfinite(first) & np.isfinite(second)
    if both.sum() < 3 or np.ptp(first[both]) == 0 or np.ptp(second[both]) == 0:
        return np.nan
    return float(np.corrcoef(rankdata(first[both]), rankdata(second[both]))[0, 1])
