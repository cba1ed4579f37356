import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import average_precision_score, roc_auc_score

import dynhom as dh

PAIRS = [(dh.auroc, roc_auc_score), (dh.average_precision, average_precision_score)]


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize(("ours", "theirs"), PAIRS)
def test_two_classes_equal_scikit_learn(ours, theirs, seed, simd):
    rng = np.random.default_rng(seed)
    size = 150_000 if seed == 0 else rng.choice([5, 40, 3_000])
    y = rng.random(size) < rng.choice([0.02, 0.5, 0.95])
    mask = rng.random(size) < 0.8
    y[:2], mask[:2] = (False, True), True
    levels = rng.choice([1, 4, 1e6])
    scores = np.round((rng.standard_normal((size, 2)) + y[:, None]) * levels)
    given = scores.astype(rng.choice(["f4", "f8", "i4", "i8"]))  # whole numbers, so exact in each
    assert ours(y, given[:, 0]) == pytest.approx(theirs(y, scores[:, 0]), abs=1e-12)
    expected = [theirs(y[mask], column[mask]) for column in scores.T]
    assert_allclose(ours(y, given, mask), expected, atol=1e-12)


@pytest.mark.parametrize(("ours", "theirs"), PAIRS)
def test_several_classes_are_averaged_one_against_the_rest(ours, theirs):
    rng = np.random.default_rng(0)
    code = rng.integers(4, size=500)
    scores = (rng.random((500, 4)) + 0.3 * np.eye(4)[code]).round(1)
    expected = theirs(np.eye(4)[code], scores, average="macro")
    assert ours(np.array(list("abcd"))[code], scores) == pytest.approx(expected, abs=1e-12)


def test_extreme_scores_keep_their_order():
    assert dh.auroc([0, 1], [2**62, 2**62 + 1]) == 1
    assert dh.auroc([0, 1], np.array([1, 2**63 + 1], np.uint64)) == 1
    assert dh.auroc([0, 0, 1, 1], [-np.inf, 0.0, -0.0, np.inf]) == 0.875


def test_unknown_labels_and_masked_scores_are_left_out():
    assert dh.auroc([0, np.nan, 1], [0, 9, 1]) == 1
    assert dh.auroc([0, -1, 1], [0, 9, 1], unknown=-1) == 1
    assert dh.auroc([-1, -1, 1], [0, np.nan, 1], [True, False, True]) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0, 1, 1], [0.1, np.nan, 0.3]), "NaN"),
        (([1, 1], [0.1, 0.2]), "one class"),
        (([0, 1], [0.1, 0.2], [True, False]), "one class"),
        (([0, 1], [0.1]), "a row for each"),
        (([0, 1, 2], [0.1, 0.2, 0.3]), "a column for each"),
        (([[0, 1], [1, 0]], [0.1, 0.2]), "multi-label"),
        (([0, 1, 1], [0.1, 0.2, 0.3], [0, 2, 1]), "True and False"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(dh.InputError, match=message):
        dh.auroc(*arguments)
