"""How much each node moves an AUROC (DeLong, DeLong and Clarke-Pearson 1988)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def auroc_influence(positive: NDArray[np.bool_], score: NDArray[Any]) -> NDArray[np.float64]:
    """Each node's term in the AUROC's sampling error; their squares sum to its variance.

    The term is the share of the other class that the node is ranked correctly against, less the
    AUROC, over the size of the node's class.
    """
    order = np.argsort(score)
    ranked, is_positive = score[order], positive[order]
    opens_tie = np.concatenate([[True], ranked[1:] != ranked[:-1]])
    tie = np.cumsum(opens_tie) - 1
    starts = np.flatnonzero(opens_tie)
    positives = np.add.reduceat(is_positive, starts, dtype=np.int64)
    negatives = np.diff(starts, append=len(score)) - positives

    n_positive, n_negative = positives.sum(), negatives.sum()
    beaten = (np.cumsum(negatives) - negatives / 2) / n_negative
    beaten_by = 1 - (np.cumsum(positives) - positives / 2) / n_positive
    area = (beaten * positives).sum() / n_positive
    terms = np.column_stack([beaten_by, beaten]) - area
    terms /= np.sqrt([size * max(size - 1.0, 1.0) for size in (n_negative, n_positive)])

    influence = np.empty(len(score))
    influence[order] = terms.ravel()[2 * tie + is_positive]
    return influence
