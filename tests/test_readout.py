import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge

from dynhom.readout import RIDGE, Moments, project


def problem(seed, nodes, width, classes):
    rng = np.random.default_rng(seed)
    target = rng.permutation(np.arange(nodes) % (classes + 1) - 1).astype(np.int16)
    return rng.normal(size=(2, nodes, width)) + target[:, None] * rng.normal(size=width), target


@given(st.integers(0, 2**32), st.integers(1, 9), st.integers(2, 4), st.booleans())
def test_weights_are_those_of_ridge_regression(seed, width, classes, single):
    inputs, target = problem(seed, 60, width, classes)
    inputs = inputs.astype(np.float32 if single else float)
    x = inputs[1, target >= 0].astype(float)
    y = 2.0 * np.eye(classes)[target[target >= 0], int(classes == 2) :]
    ridge = Ridge(alpha=RIDGE * len(x)).fit(x / x.std(axis=0), y)
    expected = np.atleast_2d(ridge.coef_ / x.std(axis=0)).T
    np.testing.assert_allclose(Moments.of(inputs, target, classes).solve()[1], expected, atol=1e-9)


def test_two_classes_give_the_discriminant_direction_at_any_thread_count():
    inputs, target = problem(0, 50_000, 3, 2)
    one, three = (Moments.of(inputs[0], target, 2, threads).solve() for threads in (1, 3))
    np.testing.assert_array_equal(one, three)
    direction = LinearDiscriminantAnalysis().fit(inputs[0, target >= 0], target[target >= 0]).coef_
    np.testing.assert_allclose(one.T / one[2], direction / direction[0, 2], rtol=1e-3)


def test_units_offsets_and_useless_inputs_change_nothing():
    inputs, target = problem(1, 200, 2, 2)
    plain = Moments.of(inputs[0], target, 2).solve()
    units = np.array([1e-60, 1e60])
    moved = np.c_[(inputs[0] + 1e4) * units, np.full(200, 0.1)]
    weights = Moments.of(moved, target, 2).solve()
    np.testing.assert_allclose(weights[:2] * units[:, None], plain, rtol=1e-9)
    assert weights[2] == 0
    seen = np.array([[False, True, True]])
    alone = Moments.of(moved[:, 1:2], target, 2).solve()[0, 0]
    restricted = Moments.of(moved, target, 2).restricted(seen).solve()
    np.testing.assert_allclose(restricted.ravel(), [0, alone, 0])
    twice = Moments.of(inputs[0][:, [0, 1, 1]], target, 2).solve()
    assert twice[1] + twice[2] == pytest.approx(plain[1], rel=1e-3)


def test_a_step_with_one_class_teaches_nothing():
    inputs, target = problem(2, 40_000, 2, 2)
    assert not Moments.of(inputs, np.where(target < 0, target, 1), 2).xy.any()


@given(st.integers(1, 200), st.integers(1, 40), st.integers(1, 5), st.booleans())
def test_scores_are_the_product_and_keep_ties(nodes, width, outputs, single):
    rng = np.random.default_rng(nodes)
    inputs = rng.normal(size=(3, 2, width)).astype(np.float32 if single else float)
    inputs, weights = inputs[:, np.arange(nodes) % 2], rng.normal(size=(3, width, outputs))
    scores = project(inputs, weights, threads=2)
    np.testing.assert_allclose(scores, np.einsum("fnd,fdo->ofn", inputs, weights), atol=1e-12)
    np.testing.assert_array_equal(scores, scores[..., np.arange(nodes) % 2])
