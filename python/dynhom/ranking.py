"""Exact AUROC and average precision."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dynhom import _core
from dynhom.arrays import as_array, flags, packed, reals, unmasked
from dynhom.classes import AUTO, UNKNOWN, Codes, encode_labels
from dynhom.errors import InputError
from dynhom.threads import thread_count

Floats = NDArray[np.float64]


class Comparison(NamedTuple):
    """The positives' scores against the negatives', with one value for each column."""

    auroc: Floats
    average_precision: Floats
    mean_pos: Floats
    mean_neg: Floats
    var_pos: Floats
    var_neg: Floats


def auroc(
    y_true: Any, score: Any, mask: Any = None, *, unknown: Any = AUTO, threads: int | None = None
) -> Any:
    """The chance that a positive outscores a negative, with a tie counting half.

    With two classes the larger is positive, and a `score` of shape (n, k) gives k values. With
    more, `score` has a column for each sorted class, and the result is the macro one-vs-rest mean.
    Items outside `mask` and those with an unknown label are left out.

    >>> auroc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    0.75
    """
    return _figure("auroc", y_true, score, mask, unknown, thread_count(threads))


def average_precision(
    y_true: Any, score: Any, mask: Any = None, *, unknown: Any = AUTO, threads: int | None = None
) -> Any:
    """The mean precision at each positive's score. The arguments are those of `auroc`.

    >>> average_precision([0, 1, 1], [0.5, 0.5, 0.5]) == 2 / 3
    True
    """
    return _figure("average_precision", y_true, score, mask, unknown, thread_count(threads))


def compare(scores: NDArray[Any], side: NDArray[Any], threads: int) -> Comparison:
    """Compare each row of `scores`, where `side` is 1, 0, or -1 to skip the item."""
    return _compared(scores, side, False, threads)[0]


def compare_with_influence(
    scores: Floats, positive: NDArray[np.bool_], threads: int
) -> tuple[Comparison, NDArray[np.float32]]:
    """Also each item's term in the error of each AUROC; their squares sum to its variance."""
    found, terms = _compared(scores, positive.view(np.int8), True, threads)
    return found, terms.reshape(scores.shape)


def _compared(
    scores: NDArray[Any], side: NDArray[Any], influence: bool, threads: int
) -> tuple[Comparison, NDArray[np.float32]]:
    found = _core.compare_scores(
        packed(scores, scores.dtype), packed(side, np.int8), len(scores), influence, threads
    )
    if found is None:
        raise InputError("a score is NaN; fill it in, or leave it out with mask")
    return Comparison(*found[0].reshape(-1, 6).T), found[1]


def compare_classes(scores: NDArray[Any], target: Codes, threads: int) -> Comparison:
    """Each class against the rest, averaged over those that have a positive and a negative.

    `scores` has shape (classes, columns, items), and a target of -1 skips the item.
    """
    skipped = target == UNKNOWN
    present = np.bincount(target + 1)[1:].nonzero()[0]
    if len(present) < 2:
        return Comparison(*np.full((6, scores.shape[1]), np.nan))
    each = [
        compare(scores[code], np.where(skipped, -1, target == code), threads) for code in present
    ]
    return Comparison(*np.mean(each, axis=0))


def _figure(name: str, y_true: Any, score: Any, mask: Any, unknown: Any, threads: int) -> Any:
    labels, scores = as_array(y_true, "y_true"), unmasked(score, "score")
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise InputError(
            f"y_true must have shape (n,), not {labels.shape}; multi-label input is not supported"
        )
    if scores.ndim not in (1, 2) or len(scores) != len(labels) or scores.size == 0:
        raise InputError(
            f"score needs a row for each of {len(labels):,} labels, not shape {scores.shape}"
        )
    classes, target = encode_labels(labels, unknown, threads)
    if mask is not None:
        kept = flags(mask, "mask")
        if kept.shape != labels.shape:
            raise InputError(f"mask must have shape {labels.shape}, not {kept.shape}")
        target |= kept.view(np.int8) - 1

    columns = _exact(scores).reshape(len(scores), -1).T
    if len(classes) <= 2:
        values = getattr(compare(columns, target, threads), name)
    elif len(columns) == len(classes):
        values = getattr(compare_classes(columns[:, None], target, threads), name)
    else:
        raise InputError(
            f"y_true has {len(classes)} classes, so score needs a column for each, not "
            f"{len(columns)}"
        )
    if np.isnan(values[0]):
        raise InputError("the scored items have one class only, or none, and this needs two")
    return values if scores.ndim == 2 and len(classes) == 2 else float(values[0])


def _exact(scores: NDArray[Any]) -> NDArray[Any]:
    """The scores in a type that kernels take, with no two made equal."""
    if scores.dtype == np.uint64:
        return np.asarray(scores ^ np.uint64(2**63)).view(np.int64)
    return scores if scores.dtype == np.int64 else reals(scores, "score")
