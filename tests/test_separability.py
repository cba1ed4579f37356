import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import dynhom as dh
import reference
from streams import Stream, for_reference, random_scoring

MEASURED = ("auroc", "average_precision", "separation", "var_pos", "var_neg")


@pytest.mark.parametrize("seed", range(40))
def test_propagated_labels_match_the_reference(seed):
    rng = np.random.default_rng(seed)
    nodes, events = [(14, 60), (60, 40)][seed % 2]
    stream = Stream.random(rng, nodes, events).vary(rng)
    g = stream.graph() if seed % 3 else stream.logged_graph()
    scoring, norm = random_scoring(rng, g), rng.choice(["mean", "symmetric"])
    s = dh.separability(g, layers=2, mu=0.5, norm=norm, **scoring)
    for row in range(len(g)):
        (around, now, target), who = for_reference(stream, row, **scoring)
        scored = reference.scored_nodes(around, now, target, **who)
        assert s.scored[row] == len(scored)
        sides = [[node for node in scored if target[node] == label] for label in (1, 0)]
        if not all(sides):
            assert np.isnan(s.auroc[row]).all()
            continue
        x = np.array([0 if label is None else label - 0.5 for label in now])
        for depth in range(3):
            z = reference.propagate(reference.dense_adjacency(around, nodes), x, depth, norm)
            positive, negative = z[sides[0]], z[sides[1]]
            found = [own[row, depth] for own in (s.separation, s.var_pos, s.var_neg)]
            expected = [positive.mean() - negative.mean(), positive.var(), negative.var()]
            assert_allclose(found, expected, atol=1e-12)
            # Rounding may break a tie either way.
            low, high = (reference.auroc(positive + nudge, negative) for nudge in (-1e-12, 1e-12))
            assert low - 1e-12 <= s.auroc[row, depth] <= high + 1e-12


def test_a_tiny_step_among_many_nodes_is_as_if_they_were_absent():
    rng = np.random.default_rng(0)
    stream = Stream.random(rng, 30, 100)
    ids = np.sort(rng.choice(1_000_000, 30, replace=False))
    labels = np.full((len(stream.labels), 1_000_000), -1, np.int8)
    labels[:, ids] = stream.labels
    spread = Stream(ids[stream.src], ids[stream.dst], stream.time, labels)
    small, large = (dh.separability(own.graph(), sigma=1, rng=0) for own in (stream, spread))
    assert_array_equal(small.auroc, large.auroc)


@pytest.mark.parametrize("seed", range(12))
def test_the_future_does_not_reach_a_step(seed):
    rng = np.random.default_rng(seed)
    stream = Stream.random(rng, 40, 900, steps=7, classes=[2, 3][seed % 2], unknown=0.05)
    row, horizon = 3, 1 + seed // 6
    features = rng.random((7, 40, 2)) if seed % 3 == 0 else None
    options = {"features": features, "horizon": horizon, "sigma": seed % 4 // 2, "rng": 5}
    before = dh.separability(stream.graph(), 2, **options)
    later = stream.time > row
    stream.src[later] = rng.integers(40, size=later.sum())
    stream.labels[row + horizon + 1 :] = rng.permuted(stream.labels[row + horizon + 1 :], axis=1)
    if features is not None:
        features[row + 1 :] *= -3
    after = dh.separability(stream.graph(), 2, **options)
    assert np.isfinite(before.auroc[row]).all()
    assert not np.array_equal(before.auroc[row + 1], after.auroc[row + 1])
    for name in MEASURED:
        assert_array_equal(getattr(before, name)[: row + 1], getattr(after, name)[: row + 1])


@pytest.mark.parametrize("classes", [2, 3])
def test_noise_depends_on_the_rng_and_not_on_threads(classes):
    g = Stream.random(np.random.default_rng(0), 3_000, 60_000, steps=6, classes=classes).graph()
    one, many, other = (
        dh.separability(g, 2, sigma=2, rng=rng, threads=threads)
        for rng, threads in ((1, 1), (1, 3), (2, 1))
    )
    for name in MEASURED:
        assert_array_equal(getattr(one, name), getattr(many, name))
    assert (one.auroc[1] != other.auroc[1]).all()


def test_the_readout_ranks_as_lda_fitted_on_the_step_before():
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=(3, 2_000))
    features = rng.standard_normal((2, 2_000, 3)) + labels[1:, :, None] * [0.8, -0.3, 0]
    features = features @ rng.random((3, 3)) * [1, 1e4, 1e-3]
    ring = np.tile(np.arange(2_000), 2)
    g = dh.TemporalGraph(ring, np.roll(ring, 1), np.repeat([0, 1], 2_000), labels)
    s = dh.separability(g, 0, features)
    lda = LinearDiscriminantAnalysis().fit(features[0], labels[1])
    assert np.isnan(s.auroc[0, 0])
    expected = dh.auroc(labels[2], lda.decision_function(features[1]))
    assert s.auroc[1, 0] == pytest.approx(expected, abs=2e-3)


def test_several_classes_learn_that_each_follows_another():
    labels = (np.arange(90) + np.arange(4)[:, None]) % 3
    s = dh.separability(dh.TemporalGraph(np.arange(89), np.arange(1, 90), None, labels), layers=0)
    assert_array_equal(s.auroc[:, 0], [np.nan, 1, 1, np.nan])
    assert s.formulas is None


def test_the_frame_has_the_formulas_beside_the_measurements():
    g = Stream.random(np.random.default_rng(1), 30, 300).graph()
    frame = dh.separability(g, layers=2, sigma=1.5, rng=0).to_frame()
    assert frame["layers"].tolist() == [0, 1, 2] * len(g)
    assert_array_equal(frame["theory_auroc"], dh.homophily(g).theory(2, sigma=1.5).auroc.ravel())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"features": np.ones((5, 2))}, "a row for each of g.nodes"),
        ({"features": np.ones((2, 12, 2))}, "2 steps"),
        ({"features": np.full(12, np.nan)}, "NaN"),
        ({"features": pd.DataFrame({"Node": range(12), "age": 1.0})}, "keyed by node"),
        ({"mask": pd.Series(True, index=range(12)[::-1])}, "keyed by node"),
        ({"sigma": -1}, "sigma"),
        ({"sigma": 1, "rng": "x"}, "rng"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(dh.InputError, match=message):
        dh.separability(Stream.random(np.random.default_rng(0)).graph(), **arguments)
