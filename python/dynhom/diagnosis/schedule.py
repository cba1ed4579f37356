"""How much each step counts, and which steps choose and which judge."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dynhom.homophily_result import Homophily
from dynhom.tally import Floats, ratio

FEWEST_STEPS = 2  # to choose on, and again to judge on
LEAST_SHARE_JUDGED = 0.25


def step_weights(counted: Homophily) -> Floats:
    """Inverse to the variance of a step's AUROC, and 0 where it has fewer than two classes."""
    members = counted.scored_by_class.astype(np.float64)
    total = members.sum(axis=1, keepdims=True)
    variances = ratio(total, members * (total - members))
    classes = np.isfinite(variances).sum(axis=1)
    return np.nan_to_num(ratio(classes, np.nansum(variances, axis=1)))


@dataclass(frozen=True)
class Schedule:
    last_chosen: int
    first_judged: int

    @classmethod
    def of(cls, weights: Floats, horizon: int) -> "Schedule | None":
        """Judge on the later half of the steps, or on more if little happens there.

        Every target that bears on the choice is known by the end of the first judged step.
        """
        rows: NDArray[np.intp] = np.flatnonzero(weights)
        rows = rows[rows >= rows[:1].sum() + horizon]  # the first have no past to fit on
        if len(rows) < 2 * FEWEST_STEPS:
            return None
        earliest = int(np.searchsorted(rows, rows[FEWEST_STEPS - 1] + horizon))
        remaining = weights[rows][::-1].cumsum()[::-1]
        latest = int(np.count_nonzero(remaining >= LEAST_SHARE_JUDGED * remaining[0])) - 1
        split = max(earliest, min(len(rows) // 2, latest))
        if len(rows) - split < FEWEST_STEPS:
            return None
        return cls(int(rows[split]) - horizon, int(rows[split]))

    def role(self, row: int) -> str:
        return "choose" if row <= self.last_chosen else "judge" if row >= self.first_judged else ""
