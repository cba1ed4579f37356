import itertools

import numpy as np
import pytest

import dynhom as dh
import scenarios
from dynhom.resampling import GROUPS
from streams import Stream, random_scoring


def test_the_interval_covers_the_mean_of_like_steps_without_being_idle():
    g = dh.simulate.planted(400, steps=150, h_pos=0.7, h_neg=0.6, flip=0.2, rng=0)
    h = dh.homophily(g, confidence=0.95)
    low, high = h.interval.T
    assert ((low < h.dynamic.mean()) & (h.dynamic.mean() < high)).mean() >= 0.95
    assert (high - low).mean() < 2 * (2 * 1.96 * h.dynamic.std())


def test_the_interval_allows_for_undirected_edges_counting_twice():
    rng = np.random.default_rng(0)
    pairs = [scenarios.random_pairs(rng) for _ in range(150)]
    h = dh.homophily(scenarios.World(pairs, scenarios.coins(rng)).graph(), confidence=0.95)
    low, high = h.interval.T
    assert ((low < h.dynamic.mean()) & (h.dynamic.mean() < high)).mean() >= 0.95


@pytest.mark.parametrize("seed", range(8))
def test_the_interval_equals_deleting_groups_by_hand(seed):
    from scipy.stats import t

    rng = np.random.default_rng(seed)
    stream = Stream.random(rng, nodes=90, events=900, classes=2 + seed % 2).vary(rng)
    who = random_scoring(rng, stream.graph()) | {"isolated": seed % 4 == 0}
    h = dh.homophily(stream.graph(), confidence=0.9, **who)
    labels, replicates = stream.labels, []
    for deleted in range(GROUPS):
        gone = np.random.default_rng(0).permutation(90) % GROUPS == deleted
        stream.labels = np.where(gone, -1, labels)
        replicates.append(dh.homophily(stream.graph(), **who).dynamic)
    reach = t.ppf(0.95, GROUPS - 1) * np.sqrt((GROUPS - 1) * np.var(replicates, axis=0))
    np.testing.assert_allclose(h.interval.T, np.clip([h.dynamic - reach, h.dynamic + reach], 0, 1))


def test_chance_is_the_mean_over_all_swaps_of_the_active_nodes():
    src, dst = [0, 0, 0, 3], [1, 2, 3, 4]
    labels = np.array([[0, 0, 1, 1, 0, 1], [0, 1, 1, 1, 0, 0]])
    exact = np.mean(
        [
            dh.homophily(dh.TemporalGraph(src, dst, [0] * 4, labels[:, [*order, 5]])).dynamic[0]
            for order in itertools.permutations(range(5))
        ]
    )
    h = dh.homophily(dh.TemporalGraph(src, dst, [0] * 4, labels), shuffles=2000, rng=0)
    assert h.chance[0] == pytest.approx(exact, abs=0.01)


def test_chance_allows_for_labels_that_merely_persist():
    g = scenarios.sticky(np.random.default_rng(0)).graph()
    h = dh.homophily(g, shuffles=5, rng=1)
    assert h.chance.min() > 0.55
    assert h.chance.mean() == pytest.approx(h.dynamic.mean(), abs=0.02)
    np.testing.assert_array_equal(h.chance, dh.homophily(g, shuffles=5, rng=1, threads=1).chance)
    assert "chance" in h.to_frame()
    assert dh.homophily(g).chance is None
