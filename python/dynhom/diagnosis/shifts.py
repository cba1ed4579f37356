"""Steps at which the level of a noisy series moves: binary segmentation with known variances."""

import numpy as np
from numpy.typing import NDArray

FALSE_ALARM_RATE = 0.01
SHORTEST_RUN = 2
SHARE_OF_LARGEST_MOVE = 0.4
_MEDIAN_OF_HALF_NORMAL = 0.6745


def find_shifts(
    values: NDArray[np.float64], variances: NDArray[np.float64], smallest: float
) -> list[int]:
    """The first position of each new level, for (steps, series) arrays that shift together.

    A move below `smallest` is passed over however certain it is, since on a large graph every
    wobble is certain. So is one that is small beside a move already found.
    """
    from statistics import NormalDist

    steps, series = values.shape
    if steps < 2 * SHORTEST_RUN:
        return []
    weights = 1 / _widened(values, np.maximum(variances, 1e-12))
    threshold = -NormalDist().inv_cdf(FALSE_ALARM_RATE / (2 * steps * series))
    values = _without_spikes(values)

    shifts = []
    runs = [(0, steps)]
    while runs:
        begin, end = runs.pop()
        if end - begin < 2 * SHORTEST_RUN:
            continue
        move, error = _moves(values[begin:end], weights[begin:end])
        strength = np.where(move >= smallest, move / error, 0).max(axis=1)
        if strength.max() > threshold:
            best = int(strength.argmax())
            smallest = max(smallest, float(move[best].max()) * SHARE_OF_LARGEST_MOVE)
            cut = begin + SHORTEST_RUN + best
            shifts.append(cut)
            runs += [(begin, cut), (cut, end)]
    return sorted(shifts)


def _widened(values: NDArray[np.float64], variances: NDArray[np.float64]) -> NDArray[np.float64]:
    """Scale the variances up where consecutive steps differ by more than sampling explains."""
    jumps = np.abs(np.diff(values, axis=0)) / np.sqrt(variances[1:] + variances[:-1])
    spread = np.median(jumps, axis=0) / _MEDIAN_OF_HALF_NORMAL
    return np.asarray(variances * np.maximum(spread, 1) ** 2)


def _without_spikes(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """A running median of three, which removes one odd step and leaves a lasting move sharp."""
    medians = np.median([values[:-2], values[1:-1], values[2:]], axis=0)
    return np.pad(medians, ((1, 1), (0, 0)), mode="edge")


def _moves(
    values: NDArray[np.float64], weights: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """For each allowed cut, the gap between the means on its two sides and its standard error."""
    cuts = slice(SHORTEST_RUN - 1, len(values) - SHORTEST_RUN)

    def before_and_after(terms: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.stack([terms.cumsum(axis=0)[cuts], terms[::-1].cumsum(axis=0)[-2::-1][cuts]])

    weight = before_and_after(weights)
    before, after = before_and_after(weights * values) / weight
    return np.abs(after - before), np.sqrt((1 / weight).sum(axis=0))
