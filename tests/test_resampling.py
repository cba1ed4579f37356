import itertools

import numpy as np
import pytest

import dynhom as dh
import reference
import scenarios
from dynhom.resampling import GROUPS
from streams import Stream, for_reference, random_scoring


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


@pytest.mark.parametrize("seed", range(12))
def test_chance_is_the_mean_over_all_shuffles_of_the_others_labels(seed):
    rng = np.random.default_rng(seed)
    stream = Stream.random(rng, nodes=6, events=16, steps=2, classes=2 + seed % 2).vary(rng)
    g, average = stream.graph(), ["node", "edge"][seed % 3 == 0]
    options = random_scoring(rng, g) | {"horizon": 1}
    (around, now, target), who = for_reference(stream, 0, **options)
    adjacency = reference.dense_adjacency(around, 6) + np.eye(6)
    pool = {
        j for i in range(6) for j in range(6) if i != j and adjacency[i, j] and now[j] is not None
    }

    terms = {}
    for node in reference.scored_nodes(around, now, target, **who):
        others, hits = sorted(pool - {node}), []
        for order in itertools.permutations(others):
            shuffled = np.array(now)
            shuffled[others] = shuffled[list(order)]
            hits.append(adjacency[node] @ (shuffled == target[node]))
        whole = adjacency[node] @ [label is not None for label in now]
        terms.setdefault(target[node], []).append((np.mean(hits) / whole, whole))
    by_class = [
        np.average(shares, weights=wholes if average == "edge" else None)
        for shares, wholes in (zip(*own, strict=True) for own in terms.values())
    ]
    h = dh.homophily(g, average=average, chance=True, **options)
    np.testing.assert_allclose(h.chance[0], np.mean(by_class) if len(by_class) > 1 else np.nan)


def test_chance_allows_for_labels_that_merely_persist():
    g = scenarios.sticky(np.random.default_rng(0)).graph()
    h = dh.homophily(g, chance=True)
    assert h.chance.min() > 0.55
    assert h.chance.mean() == pytest.approx(h.dynamic.mean(), abs=0.02)
    assert "chance" in h.to_frame()
    assert dh.homophily(g).chance is None
