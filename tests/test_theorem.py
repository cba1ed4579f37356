"""The formulas against what propagation measures."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

import dynhom as dh
from dynhom.simulate import planted


def any_graph(seed, directed, weighted, unlabelled=0.0):
    rng = np.random.default_rng(seed)
    src, dst = (30 * rng.random((2, 200)) ** 2).astype(int)
    labels = np.ma.array(rng.integers(2, size=(4, 30)), mask=rng.random((4, 30)) < unlabelled)
    weights = rng.exponential(size=200) if weighted else None
    return dh.TemporalGraph(
        src, dst, np.arange(200) % 3, labels, directed=directed, weights=weights
    )


@given(st.integers(0, 2**32), st.booleans(), st.booleans(), st.sampled_from([None, 0]))
def test_one_layer_separates_as_the_theorem_says_on_any_graph(seed, directed, weighted, among):
    graph = any_graph(seed, directed, weighted)
    h_neg, h_pos = dh.homophily(graph, among=among).by_class.T
    measured = dh.separability(graph, layers=1, mu=1.5, among=among).separation[:, 1]
    assert np.isfinite(measured).any()
    np.testing.assert_allclose(measured, dh.theory.separation(h_pos, h_neg, 1, 1.5), atol=1e-12)


@pytest.mark.parametrize(("h_pos", "h_neg"), [(0.82, 0.82), (0.95, 0.7), (0.2, 0.15)])
def test_deeper_layers_approach_the_theorem_while_labels_stay_put(h_pos, h_neg):
    def error(nodes):
        result = dh.separability(planted(nodes, 3, h_pos=h_pos, h_neg=h_neg, flip=0, rng=0), 4)
        return abs(result.separation - result.formulas.separation).max()

    assert error(30_000) < min(0.003, error(100))


def test_deeper_layers_leave_the_theorem_once_labels_flip():
    result = dh.separability(planted(30_000, 1, h_pos=0.79, h_neg=0.79, flip=0.3, rng=0), 3)
    np.testing.assert_allclose(result.formulas.separation[0, 3], 0.39, atol=0.01)
    np.testing.assert_allclose(result.separation[0, 3], 0.14, atol=0.01)


def test_the_formula_is_no_upper_bound():
    graph = planted(30_000, 1, h_pos=9 / 11, h_neg=9 / 11, flip=0, rng=0)
    result = dh.separability(graph, 3, sigma=2, rng=0)
    np.testing.assert_allclose(result.formulas.auroc[0, [1, 3]], [0.704, 0.621], atol=0.005)
    np.testing.assert_allclose(result.auroc[0, [1, 3]], [0.917, 0.994], atol=0.005)


@pytest.mark.parametrize(
    ("h_pos", "h_neg", "degree", "flip", "sigma"),
    [
        (0.82, 0.82, 10, 0, 2),
        (0.79, 0.79, 10, 0.3, 2),
        (0.8, 0.6, 2, 0.1, 1),
        (0.55, 0.52, 40, 0.5, 0.5),
        (0.3, 0.2, 5, 0.2, 3),
        (0.9, 0.4, 5, 0, 1),
    ],
)
def test_the_degree_aware_auroc_is_the_measured_one(h_pos, h_neg, degree, flip, sigma):
    graph = planted(20_000, 1, h_pos=h_pos, h_neg=h_neg, degree=degree, flip=flip, rng=0)
    measured = dh.separability(graph, 1, sigma=sigma, rng=0).auroc[:, 1]
    np.testing.assert_allclose(
        dh.theory.degree_aware(graph, sigma=sigma).auroc, measured, atol=0.01
    )


@given(st.integers(0, 2**32), st.booleans(), st.booleans(), st.sampled_from([0, 0.2]))
def test_the_degree_aware_form_is_as_written(seed, directed, weighted, unlabelled):
    graph = any_graph(seed, directed, weighted, unlabelled)
    result = dh.theory.degree_aware(graph, mu=0.7, sigma=1.3)
    sent = graph[0].to_scipy().toarray().T
    averaging = (sent + np.eye(30)) / (sent.sum(axis=1) + 1)[:, None]
    now, after = graph[0].labels, graph[1].labels.filled(-1)
    signal = averaging @ (0.7 * (2 * now - 1)).filled(0)
    neg, pos = ((after == label) & (sent @ ~now.mask > 0) for label in (0, 1))
    assert result.separation[0] == pytest.approx(signal[pos].mean() - signal[neg].mean())
    for members, variance in ((pos, result.var_pos), (neg, result.var_neg)):
        noise = 1.3**2 * (averaging[members] ** 2).sum(axis=1).mean()
        assert variance[0] == pytest.approx(signal[members].var() + noise)


def test_the_degree_aware_result_explains_itself():
    graph = dh.TemporalGraph([0, 2], [1, 3], None, [[0, 0, 1, 1], [0, 0, 1, 1], [1, 1, 1, 1]])
    result = pickle.loads(pickle.dumps(dh.theory.degree_aware(graph, sigma=0)))
    np.testing.assert_equal(result.to_frame()["auroc"].to_numpy(), [1, np.nan, np.nan])
    assert "both target classes" in repr(result)
    assert result.plot(Figure().add_subplot()).lines


def test_the_degree_aware_form_needs_two_classes():
    with pytest.raises(dh.InputError, match="two classes, not 3"):
        dh.theory.degree_aware(dh.TemporalGraph([0, 1], [1, 2], None, [0, 1, 2]))
