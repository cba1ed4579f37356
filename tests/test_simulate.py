import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

import dynhom as dh
from dynhom.simulate import planted, si, sis

PATH = ([0, 1, 2], [1, 2, 3])
CERTAIN = {"infectiousness": 1, "susceptibility": 1}


def labels_of(graph):
    return np.array([step.labels for step in graph])


@given(st.integers(0, 2**32), st.booleans(), st.booleans())
def test_certain_infection_follows_the_edges(seed, directed, timed):
    rng = np.random.default_rng(seed)
    src, dst = rng.integers(12, size=(2, 30))
    time = rng.permutation(np.arange(30) % 5)
    gives, takes, heals = rng.random((3, 12)) < [[0.8], [0.8], [0.3]]
    graph = sis(
        (src, dst, time) if timed else (src, dst),
        steps=None if timed else 4,
        infectiousness=gives,
        susceptibility=takes,
        recovery=heals,
        seeds=[0, 5],
        nodes=12,
        directed=directed,
    )
    infected = {0, 5}
    assert len(graph) == 5
    for step, labels in enumerate(labels_of(graph)):
        assert set(np.flatnonzero(labels)) == infected
        pairs = [(j, i) for j, i, t in zip(src, dst, time, strict=True) if t == step or not timed]
        pairs += [] if directed else [(i, j) for j, i in pairs]
        caught = {i for j, i in pairs if j in infected and gives[j] and takes[i]}
        infected = (caught - infected) | {i for i in infected if not heals[i]}


def test_neighbours_infect_independently_and_repeats_count_once():
    leaves = np.arange(2, 100_002)
    src = np.concatenate([0 * leaves, 0 * leaves, leaves, 0 * leaves + 1])
    dst = np.concatenate([leaves, leaves, 0 * leaves, leaves])
    gives = np.r_[0.9, 0.4, 0 * leaves]
    takes = np.r_[0, 0, np.where(leaves % 2, 0.2, 0.7)]
    graph = si((src, dst), steps=2, infectiousness=gives, susceptibility=takes, seeds=[0, 1], rng=0)
    escapes = (1 - 0.9 * takes[2:4]) * (1 - 0.4 * takes[2:4])
    healthy = 1 - labels_of(graph)[:, 2:].reshape(3, -1, 2).mean(axis=1)
    np.testing.assert_allclose(healthy, escapes ** np.arange(3)[:, None], atol=0.008)


def test_nodes_recover_at_the_given_rate():
    graph = sis(PATH, steps=2, nodes=50_000, seeds=50_000, recovery=0.3, rng=0)
    np.testing.assert_allclose(labels_of(graph).mean(axis=1), [1, 0.7, 0.49], atol=0.008)


def test_only_the_seed_decides_an_epidemic():
    rng = np.random.default_rng(0)
    edges = rng.integers(20_000, size=(2, 150_000))
    options = {"steps": 6, "seeds": 20, "nodes": 20_000}
    first = labels_of(sis(edges, rng=1, threads=1, **options))
    assert 1000 < first[-1].sum() < 19_000
    shuffled = rng.permutation(edges, axis=1)[::-1].astype(np.int32)
    matrix = sp.coo_array((np.ones(150_000), tuple(edges)), shape=(20_000, 20_000))
    for same in (shuffled, matrix):
        again = sis(same, rng=np.random.default_rng(1), threads=3, **options)
        np.testing.assert_array_equal(labels_of(again), first)
    assert (labels_of(sis(edges, rng=2, **options)) != first).any()


def test_the_last_step_of_a_changing_graph_has_targets():
    graph = si(([0, 1, 2], [1, 2, 4], [0, 1, 1]), seeds=[0], **CERTAIN)
    assert dh.homophily(graph).scored.tolist() == [2, 3]


def test_a_loaded_graph_keeps_its_ids_and_steps():
    edges = {
        "src": ["ann", "ann", "bob", "cy"],
        "dst": ["bob", "cy", "cy", "di"],
        "time": ["2024-03-01", "2024-03-01", "2024-03-03", "2024-03-04"],
        "weight": [0.1, 0, 2, 1],
    }
    contacts = dh.load(
        edges, {"node": ["ann", "bob"], "label": [0, 1]}, window="1d", weights="weight"
    )
    graph = si(contacts, seeds=[0], **CERTAIN)
    assert graph.nodes.tolist() == ["ann", "bob", "cy", "di"]
    assert graph.start.tolist() == contacts.start.tolist()
    assert labels_of(graph).sum(axis=1).tolist() == [1, 2, 2, 3]


@pytest.mark.parametrize(
    ("graph", "options", "cause"),
    [
        (np.zeros((5, 2), int), {}, "a row for each edge"),
        (sp.eye(2, 3), {}, "square"),
        (([0, 1], [1]), {}, "differ in length"),
        ("edges.csv", {}, "not str"),
        (([0], [-1]), {}, "out of range"),
        (([0, 1], [1, 2], [0, 1_700_000_000]), {}, "Give that to TemporalGraph"),
        (([0, 1], [1, 2], [0, 1]), {"steps": 3}, "its own steps"),
        (dh.TemporalGraph(*PATH), {"directed": True}, "its own nodes and direction"),
        (PATH, {"nodes": 3}, "out of range"),
        (PATH, {"steps": 0}, "steps"),
        (PATH, {"infectiousness": 1.5}, "infectiousness"),
        (PATH, {"susceptibility": [0.1, np.nan, 0, 0]}, "susceptibility"),
        (PATH, {"recovery": [0.1, 0.2]}, "one for each of the 4 nodes"),
        (PATH, {"seeds": 5}, "seeds"),
        (PATH, {"seeds": [4]}, "seeds"),
        (PATH, {"rng": -1}, "rng"),
    ],
)
def test_epidemics_refuse_bad_input(graph, options, cause):
    with pytest.raises(dh.InputError, match=cause):
        sis(graph, **options)


@pytest.mark.parametrize(
    ("h_pos", "h_neg", "degree", "flip"),
    [(0.8, 0.8, 10, 0), (0.9, 0.6, 5, 0.3), (0.2, 0.35, 20, 0.1), (0, 0.5, 1, 1), (1, 1, 3, 0)],
)
def test_planted_has_what_was_asked_for(h_pos, h_neg, degree, flip):
    graph = planted(20_001, 2, h_pos=h_pos, h_neg=h_neg, degree=degree, flip=flip, rng=0)
    np.testing.assert_allclose(dh.homophily(graph).by_class, [[h_neg, h_pos]] * 2, atol=0.007)
    labels = labels_of(graph)
    assert labels.sum(axis=1).tolist() == [10_001] * 2
    assert (labels[0] != labels[1]).mean() == pytest.approx(flip, abs=1e-3)
    assert np.bincount(graph[1].edges()[1]).mean() == pytest.approx(degree, rel=2e-3)


def test_planted_is_the_same_at_any_thread_count():
    one, three = (planted(20_000, 2, rng=5, threads=threads) for threads in (1, 3))
    np.testing.assert_array_equal(one[1].edges(), three[1].edges())
    np.testing.assert_array_equal(labels_of(one), labels_of(three))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"h_pos": 1, "flip": 0.5, "degree": 4}, "allow 0.1 to 0.9"),
        ({"h_neg": 0}, "h_neg=0 is out of reach"),
        ({"flip": [0.1, 0.2]}, "each of the 10 steps"),
        ({"flip": 2}, "flip"),
        ({"nodes": 5}, "degree"),
        ({"nodes": 1}, "nodes"),
    ],
)
def test_planted_refuses_what_it_cannot_build(options, cause):
    with pytest.raises(dh.InputError, match=cause):
        planted(**options)
