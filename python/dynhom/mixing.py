"""The static measures that follow from each step's class mixing matrix."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dynhom.tally import Floats, Table, Tally, ratio, sum_by


class MixingMeasures(NamedTuple):
    edge: Floats
    class_insensitive: Floats
    adjusted: Floats
    label_informativeness: Floats
    unbiased: Floats


def mixing_measures(tally: Tally, census: NDArray[np.int64], directed: bool) -> MixingMeasures:
    """The matrices stay sparse, since with a thousand classes most of their cells are empty."""
    rows, width = tally.rows, tally.width
    given, value = tally.tables[Table.MIXING]
    key, place = np.unique(given, return_inverse=True)
    row, receiver, sender = key // width**2, key // width % width, key % width
    weight = sum_by(place, value, len(key))
    total = sum_by(row, weight, rows)
    share = weight / total[row]

    def by_class(values: Floats) -> Floats:
        return sum_by(key // width, values, rows * width).reshape(rows, width)

    q, diagonal = by_class(share), by_class(share * (receiver == sender))
    has_edges = np.where(total > 0, 1.0, np.nan)
    mixed = np.where((q > 0).sum(axis=1) > 1, 1.0, np.nan)
    edge = ratio(sum_by(row, weight * (receiver == sender), rows), total)

    sizes = census.astype(np.float64)
    excess = np.fmax(ratio(diagonal, q) - ratio(sizes, sizes.sum(axis=1, keepdims=True)), 0)
    class_insensitive = ratio(excess.sum(axis=1), (sizes > 0).sum(axis=1) - 1.0) * has_edges

    chance = (q**2).sum(axis=1)
    pair_entropy = sum_by(row, _entropy_terms(share), rows)
    roots = np.sqrt(diagonal).sum(axis=1) ** 2
    return MixingMeasures(
        edge,
        class_insensitive,
        ratio(edge - chance, (1 - chance) * mixed),
        2 - ratio(pair_entropy, _entropy_terms(q).sum(axis=1) * mixed),
        ratio(roots - 1, (roots + 1 - 2 * edge) * (np.nan if directed else mixed)),
    )


def _entropy_terms(share: Floats) -> Floats:
    terms: Floats = -share * np.log(np.where(share > 0, share, 1))
    return terms
