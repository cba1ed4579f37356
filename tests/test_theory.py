import csv
import math
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dynhom import InputError, theory

share = st.integers(0, 64).map(lambda k: k / 64)


def exact(h_pos, h_neg, layers, mu, sigma):
    """The recursion as written, in decimals, which do not underflow."""
    pos, neg = Decimal(h_pos), Decimal(h_neg)
    gap, v_pos, v_neg = 2 * Decimal(mu), Decimal(sigma) ** 2, Decimal(sigma) ** 2
    for _ in range(layers):
        gap *= pos + neg - 1
        v_pos, v_neg = (
            pos**2 * v_pos + (1 - pos) ** 2 * v_neg,
            neg**2 * v_neg + (1 - neg) ** 2 * v_pos,
        )
    z = float(gap / (v_pos + v_neg).sqrt())
    return float(gap), float(v_pos), float(v_neg), math.erfc(-z / math.sqrt(2)) / 2


def computed(h_pos, h_neg, layers, mu, sigma):
    return (
        theory.separation(h_pos, h_neg, layers, mu),
        *theory.variances(h_pos, h_neg, layers, sigma),
        theory.auroc(h_pos, h_neg, layers, mu, sigma),
    )


def test_matches_sixty_digit_values(data):
    with open(data / "expected" / "theory.csv") as file:
        table = np.array(list(csv.reader(file))[1:], float).T
    np.testing.assert_allclose(computed(*table[:5]), table[5:], rtol=1e-9, atol=0)


@given(share, share, st.integers(0, 6) | st.integers(0, 3000), st.floats(0, 3), st.floats(0.1, 3))
def test_matches_the_recursion(h_pos, h_neg, layers, mu, sigma):
    arguments = h_pos, h_neg, layers, mu, sigma
    np.testing.assert_allclose(computed(*arguments), exact(*arguments), rtol=1e-9, atol=1e-300)


def test_auroc_survives_the_underflow_of_its_terms():
    arguments = 0.999, 0.999, 400_000, 1e150, 2e-24
    assert theory.variances(0.999, 0.999, 400_000, 2e-24) == (0, 0)
    assert 0.6 < exact(*arguments)[3] < 1
    assert theory.auroc(*arguments) == pytest.approx(exact(*arguments)[3], rel=1e-8)
    assert theory.auroc(0.6, 0.7, 10**9) == 0.5


@given(share, share, st.integers(1, 8), st.sampled_from([0, 0.5, 2]))
def test_best_depth_is_the_first_maximum(h_pos, h_neg, max_layers, mu):
    scores = [exact(h_pos, h_neg, depth, mu, 2)[3] for depth in range(1, max_layers + 1)]
    assert theory.best_depth(h_pos, h_neg, max_layers, mu, 2) == np.argmax(scores) + 1


def test_without_noise_only_the_sign_matters():
    assert theory.auroc([0.9, 0.5, 0.1], 0.5, 1, sigma=0).tolist() == [1, 0.5, 0]
    assert theory.auroc(0.1, 0.5, [0, 2000, 2001], sigma=0).tolist() == [1, 1, 0]
    assert theory.auroc(0.9, 0.9, 1, mu=0, sigma=0) == 0.5


def test_every_argument_broadcasts():
    grids = np.ix_([0.2, 0.9], [0.1, 0.5, 1.0], [0, 1, 5, 70], [1.0], [0.5, 2.0])
    results = computed(*grids)
    assert results[3].shape == theory.best_depth(*grids[:2], grids[2] + 1, *grids[3:]).shape
    np.testing.assert_allclose(results[3], np.vectorize(exact)(*grids)[3])
    assert theory.variances([0.1, 0.2], 0.5, 0)[0].shape == (2,)
    assert theory.auroc([], 0.5, 3).shape == (0,)
    assert isinstance(theory.auroc(0.8, 0.8, 1), float)


@pytest.mark.parametrize("layers", [0, 1, 100])
@pytest.mark.parametrize("position", range(3))
def test_nan_passes_through(position, layers):
    arguments = [1.0, 1.0, layers, 1.0, 0.0]
    arguments[position] = [np.nan, arguments[position]]
    for values in computed(*arguments):
        assert np.isnan(values).tolist() == [True, False]


def test_best_depth_passes_nan_and_masks_through():
    h_pos = np.ma.array([np.nan, 0.9, 7.0], mask=[0, 0, 1])
    np.testing.assert_equal(theory.best_depth(h_pos, 0.9, 3), [np.nan, 1, np.nan])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"h_pos": [0.5, np.nan, 1.01]}, "h_pos must lie from 0 to 1, not 1.01"),
        ({"h_neg": -0.1}, "h_neg"),
        ({"h_neg": "0.5"}, "h_neg must be a number"),
        ({"h_neg": None}, "h_neg must be a number"),
        ({"layers": -1}, "layers"),
        ({"layers": 1.5}, "whole number"),
        ({"layers": np.inf}, "layers"),
        ({"mu": -1}, "mu"),
        ({"sigma": -1}, "sigma"),
        ({"h_pos": [0.1, 0.2], "layers": [1, 2, 3]}, "broadcast"),
    ],
)
def test_refuses_values_out_of_range(change, cause):
    with pytest.raises(InputError, match=cause):
        theory.auroc(**{"h_pos": 0.8, "h_neg": 0.8, "layers": 1} | change)


def test_best_depth_needs_a_layer():
    with pytest.raises(InputError, match="max_layers"):
        theory.best_depth(0.8, 0.8, 0)
