import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import dynhom as dh
import reference
from streams import FIGURES, Stream, for_reference, random_scoring


def assert_matches_reference(stream, graphs, average="node", **scoring):
    results = [dh.homophily(g, average=average, **scoring) for g in graphs]
    classes = graphs[0].classes.tolist()
    for row in range(len(graphs[0])):
        step, who = for_reference(stream, row, **scoring)
        expected = reference.homophily(*step, classes, stream.directed, average, **who)
        for result in results:
            for name in FIGURES:
                assert_allclose(getattr(result, name)[row], expected[name], 0, 1e-11, err_msg=name)


@pytest.mark.parametrize("seed", range(150))
def test_every_option_matches_the_reference(seed, simd):
    rng = np.random.default_rng(seed)
    nodes, events = [(8, 25), (30, 40), (40, 900), (400, 50)][seed % 4]
    stream = Stream.random(rng, nodes, events, classes=rng.choice([2, 2, 3, 7])).vary(rng)
    graphs = [stream.graph(), stream.logged_graph()]
    scoring = random_scoring(rng, graphs[0])
    assert_matches_reference(stream, graphs, rng.choice(["node", "edge"]), **scoring)


@pytest.mark.parametrize(
    ("nodes", "classes", "hubs", "weights"),
    [
        (3_000, 2, 2, None),  # blocks of consecutive nodes
        (3_000, 5, 40, None),  # a hub that the whole team splits
        (3_000, 2, 40, "count"),
        (3_000, 2, 40, "column"),
        (3_000, 4, 40, "column"),
        (600_000, 2, 9, None),  # 64-bit keys, and blocks of listed nodes
    ],
)
def test_large_steps_match_the_reference(nodes, classes, hubs, weights, simd):
    rng = np.random.default_rng(nodes + classes)
    stream = Stream.random(rng, nodes, 70_000, steps=1, classes=classes, hubs=hubs)
    stream.dst = rng.integers(nodes, size=70_000).astype(stream.src.dtype)
    stream.labels = np.vstack([stream.labels[:1], rng.permutation(stream.labels[0])])
    stream.weights = rng.exponential(size=70_000) if weights == "column" else weights
    assert_matches_reference(stream, [stream.graph(), stream.logged_graph()])


def test_a_thousand_classes():
    rng = np.random.default_rng(0)
    stream = Stream.random(rng, 1_000, 3_000, steps=1, unknown=0)
    stream.labels = np.array([rng.permutation(1_000), rng.permutation(1_000) // 2])
    assert_matches_reference(stream, [stream.graph()])


@pytest.mark.parametrize("seed", range(8))
def test_threads_and_row_order_change_no_bit(seed):
    rng = np.random.default_rng(seed)
    steps, classes = [1, 2, 40, 3][seed % 4], [2, 5][seed // 4]
    stream = Stream.random(rng, 20_000, 300_000, steps, classes, hubs=[30, 2][seed % 2]).vary(rng)
    options = {"average": rng.choice(["node", "edge"]), "isolated": seed % 3 == 0}
    first = dh.homophily(stream.graph(threads=1), threads=1, **options)
    order = rng.permutation(len(stream.src))
    for name in ("src", "dst", "time", "weights"):
        if isinstance(getattr(stream, name), np.ndarray):
            setattr(stream, name, getattr(stream, name)[order])
    for threads, g in ((2, stream.graph()), (5, stream.logged_graph())):
        other = dh.homophily(g, threads=threads, **options)
        for name in FIGURES:
            assert_array_equal(getattr(other, name), getattr(first, name), err_msg=name)


@pytest.mark.parametrize("scale", [1e-310, 1e-200, 1e-9, 1e9, 1e140])
def test_tiny_and_huge_weights_keep_their_shares(scale):
    weights = np.array([1 * scale, 3 * scale, 1.0])
    g = dh.TemporalGraph(
        [1, 2, 4], [0, 0, 3], None, [0, 0, 1, 1, 1], directed=True, weights=weights
    )
    assert dh.homophily(g).static[0] == pytest.approx((0.25 + 1) / 2, abs=1e-12)


@pytest.mark.parametrize("seed", range(20))
def test_neighbor_counts_match_the_reference(seed):
    rng = np.random.default_rng(seed)
    stream = Stream.random(rng, classes=3).vary(rng)
    g = stream.logged_graph() if seed % 2 else stream.graph()
    for row, step in enumerate(g):
        around, now = stream.around(row), stream.labels_at(row)
        counts = [reference.label_counts(around, now, node) for node in range(len(now))]
        assert_allclose(dh.neighbor_counts(step), [[own[c] for c in g.classes] for own in counts])
        assert step.labels.tolist() == now


@pytest.mark.parametrize("directed", [False, True])
def test_static_measures_match_pyg(directed):
    utils = pytest.importorskip("torch_geometric.utils")
    stream = Stream.random(np.random.default_rng(1), 50, 2_000, 1, classes=4, unknown=0, hubs=1.5)
    stream.directed = directed
    g = stream.graph()
    h, data = dh.homophily(g), g[0].to_pyg()
    for ours, method in (
        (h.static, "node"),
        (h.edge, "edge"),
        (h.class_insensitive, "edge_insensitive"),
    ):
        assert ours[0] == pytest.approx(
            utils.homophily(data.edge_index, data.y, method=method), abs=1e-6
        )


def test_adjusted_homophily_is_networkx_assortativity():
    nx = pytest.importorskip("networkx")
    club = nx.karate_club_graph()
    g = dh.TemporalGraph(*np.array(club.edges).T, None, [club.nodes[i]["club"] for i in club])
    expected = nx.attribute_assortativity_coefficient(club, "club")
    assert dh.homophily(g).adjusted[0] == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("seed", range(10))
def test_a_class_that_nobody_leaves_brings_the_figure_among_the_others(seed):
    rng = np.random.default_rng(seed)
    stream = Stream.random(rng, 40, 300, classes=3).vary(rng)
    stream.labels[np.maximum.accumulate(stream.labels == 2)] = 2
    options = {"average": rng.choice(["node", "edge"]), "isolated": seed % 2}
    g = stream.graph() if seed % 3 else stream.logged_graph()
    h = dh.homophily(g, **options)
    assert_allclose(h.dynamic_changeable, dh.homophily(g, among=[0, 1], **options).dynamic)
    assert "Nobody ever leaves class 2" in h.notes()[-1]


def test_the_summary_explains_itself():
    labels = [[0, 1, 0], [1, 1, 1], [0, 1, 0], [1, 0, 0], [1, 0, 1]]
    h = dh.homophily(dh.TemporalGraph([0, 1, 2, 0, 0], [1, 2, 2, 2, 1], [0, 0, 0, 2, 4], labels))
    assert h.reason.tolist() == [
        "all scored nodes have one target class",
        "no edge joins two labelled nodes",
        "",
        "no edge joins two labelled nodes",
        "the target lies past the last labels",
    ]
    assert h.dynamic_changeable is None
    notes = " ".join(h.notes())
    for phrase in ("undirected", "self-loops: 1", "40.0% of scored", "0.0% of targets"):
        assert phrase in notes


def test_carried_targets_are_those_with_no_new_record():
    labels = np.array([[0, 1, 0, 1], [0, 1, 0, 0], [1, 1, 0, 0]])
    stream = Stream(np.array([0, 2]), np.array([1, 3]), None, labels)
    assert_array_equal(dh.homophily(stream.logged_graph()).carried, [0.75, 0.75, np.nan])
    assert_array_equal(dh.homophily(stream.logged_graph(), 2).carried, [0.5, np.nan, np.nan])


def test_theory_uses_each_steps_homophily():
    h = dh.homophily(Stream.random(np.random.default_rng(2), 30, 200).graph())
    formulas = h.theory(layers=2, mu=0.5, sigma=2)
    h_neg, h_pos = h.by_class.T
    assert_array_equal(formulas.var_pos[:, 2], dh.theory.variances(h_pos, h_neg, 2, 2)[0])
    assert_array_equal(formulas.auroc[:, 1], dh.theory.auroc(h_pos, h_neg, 1, 0.5, 2))
