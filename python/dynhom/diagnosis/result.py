"""What `diagnose` returns."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dynhom.diagnosis import wording
from dynhom.homophily_result import Homophily
from dynhom.presentation import Result

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Steps:
    """The evidence, with one row for each step of the graph and NaN where a step has none.

    `role` is "choose", "judge" or "". `auroc` and `average_precision` have a column for each depth
    from 0, and `base_rates` one for each class. `lift`, `low` and `high` are at the chosen depth.
    """

    start: NDArray[Any]
    role: NDArray[np.str_]
    weight: Floats
    auroc: Floats
    average_precision: Floats
    base_rates: Floats
    lift: Floats
    low: Floats
    high: Floats

    def mean(self, values: Floats, rows: str | NDArray[np.bool_]) -> Any:
        """The weighted mean of per-step `values` over the steps of a role, or over a mask."""
        used = (self.role == rows if isinstance(rows, str) else rows) & (self.weight > 0)
        if not used.any():
            return np.full(values.shape[1:], np.nan)
        return np.average(values[used], axis=0, weights=self.weight[used])


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis(Result):
    """Whether neighbourhoods improve the prediction of the next label.

    `helps` is True if `interval` lies above zero, and None, with a `reason`, if the data cannot
    tell. `lift` is `auroc` at `depth` less `baseline_auroc`, on the later steps. `shifts` and
    `base_rate_shifts` are the rows at which a new level starts.
    """

    helps: bool | None
    reason: str | None
    depth: int | None
    window: object
    windows: dict[object, float]
    lift: float
    interval: tuple[float, float]
    confidence: float
    auroc: float
    baseline_auroc: float
    average_precision: float
    baseline_average_precision: float
    shifts: NDArray[np.intp]
    base_rate_shifts: NDArray[np.intp]
    left_out: NDArray[Any]
    labels_only: bool
    steps: Steps
    homophily: Homophily

    @property
    def levels(self) -> Floats:
        """The mean lift before the first of `shifts`, and from each of them on."""
        runs = np.searchsorted(self.shifts, np.arange(len(self.steps.start)), side="right")
        return np.array(
            [self.steps.mean(self.steps.lift, runs == run) for run in range(len(self.shifts) + 1)]
        )

    @property
    def stopped(self) -> int | None:
        """The row at which the lift fell to next to nothing for good, if it did."""
        levels = self.levels
        useful = np.flatnonzero(levels >= wording.USEFUL_LIFT)
        if not len(useful) or useful[-1] == len(self.shifts):
            return None
        # A fall from 0.03 to 0.01 on a large graph leaves a lift that is small but certain.
        since = np.arange(len(self.steps.start)) >= self.shifts[useful[-1]]
        if self.steps.mean(self.steps.low, since) > 0:
            return None
        return int(self.shifts[useful[-1]])

    @property
    def title(self) -> str:
        return wording.headline(self)

    def findings(self) -> list[str]:
        return wording.findings(self)

    def notes(self) -> list[str]:
        counted = self.homophily
        return [*wording.method(self), *counted.conventions.notes(), *counted.label_notes()]

    def columns(self) -> dict[str, NDArray[Any]]:
        steps, rows = self.steps, np.arange(len(self.steps.start))
        depth = self.depth or 0
        return {
            "start": steps.start,
            "role": steps.role,
            "scored": self.homophily.scored,
            "dynamic": self.homophily.dynamic,
            "static": self.homophily.static,
            "baseline_auroc": steps.auroc[:, 0],
            "auroc": steps.auroc[:, depth],
            "lift": steps.lift,
            "low": steps.low,
            "high": steps.high,
            "baseline_average_precision": steps.average_precision[:, 0],
            "average_precision": steps.average_precision[:, depth],
            "shift": np.isin(rows, self.shifts),
            "base_rate_shift": np.isin(rows, self.base_rate_shifts),
        }

    def to_html(self, path: str | os.PathLike[str]) -> None:
        """Write the report, as one page that needs no network."""
        from dynhom.files import atomic_write
        from dynhom.presentation.report import render_page

        plots: list[tuple[Result, str]] = []
        if self.depth is not None:
            plots += [(self, "lift"), (self, "depth")]
        plots += [(self.homophily, "time"), (self.homophily, "compatibility"), (self, "base_rates")]
        page = render_page(self, plots)
        with atomic_write(path) as file:
            file.write(page.encode())
