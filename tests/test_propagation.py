import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import dynhom as dh
import reference
from streams import Stream


@pytest.mark.parametrize("seed", range(80))
def test_every_option_matches_dense_products(seed, simd):
    rng = np.random.default_rng(seed)
    nodes, events = [(10, 40), (150, 30)][seed % 2]
    stream = Stream.random(rng, nodes, events, steps=2).vary(rng)
    width = rng.choice([0, 1, 2, 3, 4, 7, 8, 16, 32, 33, 64, 100, 600])
    dtype = rng.choice([np.float32, np.float64])
    x = rng.standard_normal((nodes, width) if width else nodes).astype(dtype)
    before, layers = x.copy(), int(rng.integers(4))
    options = {"norm": rng.choice(["mean", "symmetric"]), "self_loops": rng.random() < 0.6}
    step, adjacency = stream.graph()[1], reference.dense_adjacency(stream.around(1), nodes)
    expected = [reference.propagate(adjacency, x, depth, **options) for depth in range(layers + 1)]
    tolerance = 200 * np.finfo(dtype).eps

    assert_allclose(step.to_scipy().toarray(), adjacency.T)
    for graph in (step, step.to_scipy(), sparse.coo_matrix(adjacency.T + np.eye(nodes))):
        last = dh.propagate(graph, x, layers, **options)
        assert last.dtype == dtype
        assert not np.shares_memory(last, x)
        assert_allclose(last, expected[-1], tolerance, tolerance)
        every = dh.propagate(graph, x, layers, all_layers=True, **options)
        assert_allclose(every, expected, tolerance, tolerance)
    assert_array_equal(x, before)


@pytest.mark.parametrize("weights", [None, "count"])
@pytest.mark.parametrize(("nodes", "hubs"), [(5_000, 40), (700_000, 6)])
def test_large_graphs_match_scipy_in_any_order_and_on_any_threads(nodes, hubs, weights, simd):
    rng = np.random.default_rng(nodes)
    src, dst = (nodes * rng.random(90_000) ** hubs).astype(int), rng.integers(nodes, size=90_000)
    x = rng.standard_normal(nodes)
    matrix = sparse.csr_array((src != dst, (src, dst)), (nodes, nodes), float)
    matrix = matrix + matrix.T
    matrix = (matrix if weights else matrix > 0) + sparse.eye(nodes)
    degree = matrix @ np.ones(nodes)
    first, second = (
        dh.propagate(dh.TemporalGraph(a, b, None, x > 0, weights=weights)[0], x, 2, threads=threads)
        for a, b, threads in ((src, dst, 1), (dst[::-1], src[::-1], 3))
    )
    assert_allclose(first, matrix @ (matrix @ x / degree) / degree, atol=1e-12)
    assert_array_equal(first, second)


@pytest.mark.parametrize("seed", range(6))
def test_symmetric_layers_equal_sgconv(seed):
    nn = pytest.importorskip("torch_geometric.nn")
    import torch

    rng = np.random.default_rng(seed)
    g = Stream.random(rng, 30, 200).vary(rng).graph(features=rng.random((30, 5)))
    data, layer = g[0].to_pyg(), nn.SGConv(5, 5, K=3)
    layer.lin = torch.nn.Identity()
    expected = layer(data.x, data.edge_index, data.edge_weight)
    assert_allclose(dh.propagate(g[0], data.x, 3, "symmetric"), expected, atol=1e-5)


def test_a_hub_keeps_its_precision_in_float32():
    leaves = np.arange(1, 2_000_001)
    star = dh.TemporalGraph(np.zeros_like(leaves), leaves)
    mean = dh.propagate(star[0], np.full(len(leaves) + 1, 0.1, np.float32))[0]
    assert mean == pytest.approx(0.1, rel=2e-4)


def test_edges_with_no_time_share_one_adjacency():
    g = dh.TemporalGraph([0, 1, 1], [1, 2, 0], None, [[0, 1, 0], [1, 1, 0]])
    assert g[0].step_edges.adjacency(1) is g[1].step_edges.adjacency(1)
    assert [end.tolist() for end in g[1].edges()] == [[0, 1], [1, 2]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"x": [1.0, 2.0]}, "a row for each node"),
        ({"x": ["a", "b", "c"]}, "real numbers"),
        ({"x": np.ma.masked_equal([1, 2, 3], 2)}, "masked"),
        ({"layers": -1}, "layers"),
        ({"norm": "max"}, "norm"),
        ({"graph": np.eye(3)}, "SciPy sparse matrix"),
        ({"graph": sparse.csr_array((3, 4))}, "square"),
        ({"graph": sparse.csr_array(-np.ones((3, 3)))}, "negative"),
    ],
)
def test_bad_arguments_are_named(change, message):
    arguments = {"graph": dh.TemporalGraph([0, 1], [1, 2])[0], "x": [1.0, 2.0, 3.0]}
    with pytest.raises(dh.InputError, match=message):
        dh.propagate(**arguments | change)
