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


SHAPES = {
    "heavy tail": lambda rng, n: rng.standard_cauchy(n) ** 5,
    "many magnitudes": lambda rng, n: 10 ** rng.uniform(-300, 300, n) * rng.choice([-1, 1], n),
    "nearly equal": lambda rng, n: 1 + rng.integers(3000, size=n) * 2.0**-52,
    "subnormal": lambda rng, n: rng.integers(-50, 50, size=n) * 5e-324,
    "common values": lambda rng, n: np.where(
        rng.random(n) < 0.7, rng.choice([-1, -0.0, 0.0, 1 / 3, 1], n), rng.uniform(-1, 1, n)
    ),
    "infinities": lambda rng, n: rng.choice([-np.inf, -1e308, 0, 1, 1e308, np.inf], n),
    "all of int64": lambda rng, n: (
        rng.integers(-(2**63), 2**63, size=n) >> rng.integers(64, size=n)
    ),
    "sorted": lambda rng, n: np.arange(n, dtype=np.float32),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("size", [200, 3_000, 40_000])
def test_any_shape_of_scores_ranks_alike(shape, size, simd):
    rng = np.random.default_rng(size)
    scores, y, mask = SHAPES[shape](rng, size), rng.random(size) < 0.4, rng.random(size) < 0.9
    ranks = np.unique(scores, return_inverse=True)[1]
    for ours, theirs in PAIRS:
        assert ours(y, scores, mask) == pytest.approx(theirs(y[mask], ranks[mask]), abs=1e-12)


@pytest.mark.parametrize("nan", [np.nan, -np.nan])
def test_one_nan_among_many_is_refused_unless_masked(nan):
    y, scores = np.arange(50_000) % 2, np.arange(50_000.0) // 7
    scores[31_234] = nan
    with pytest.raises(dh.InputError, match="NaN"):
        dh.auroc(y, scores)
    assert dh.auroc(y, scores, ~np.isnan(scores)) == pytest.approx(0.5, abs=1e-3)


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
