import io
import pickle

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.sparse

import dynhom as dh
from dynhom import InputError, progress
from dynhom.tables import open_edges, parquet, parts

RNG = np.random.default_rng(0)
NODES, STEPS = 30, 4
EDGES = {
    "src": RNG.integers(NODES, size=300),
    "dst": RNG.integers(NODES, size=300),
    "time": RNG.integers(STEPS, size=300),
}
MATRIX = RNG.integers(3, size=(STEPS, NODES))
LABELS = {
    "node": np.tile(np.arange(NODES), STEPS),
    "time": np.repeat(np.arange(STEPS), NODES),
    "label": MATRIX.ravel(),
}


def assert_as_arrays(g, **options):
    ours, theirs = (
        dh.homophily(g),
        dh.homophily(dh.TemporalGraph(*EDGES.values(), MATRIX, **options)),
    )
    np.testing.assert_allclose(ours.compatibility, theirs.compatibility, atol=1e-12)
    np.testing.assert_allclose(ours.static, theirs.static, atol=1e-12)


def as_text(table):
    return {name: column.astype(str) for name, column in table.items()}


IN_MEMORY = {
    "dict": dict,
    "lists": lambda table: {name: column.tolist() for name, column in table.items()},
    "text": as_text,
    "floats": lambda table: {name: column.astype(float) for name, column in table.items()},
    "big-endian": lambda table: {name: column.astype(">u2") for name, column in table.items()},
    "rows": lambda table: list(zip(*(column.tolist() for column in table.values()), strict=True)),
    "records": lambda table: pd.DataFrame(table).to_dict("records"),
    "structured": lambda table: pd.DataFrame(table).to_records(index=False),
    "tuple": lambda table: tuple(table.values()),
    "pandas": lambda table: pd.DataFrame(table).assign(other=object()),
    "pandas nullable": lambda table: pd.DataFrame(table).astype("Int64"),
    "pandas categories": lambda table: pd.DataFrame(as_text(table)).astype("category"),
    "pandas index": lambda table: pd.DataFrame(table).set_index("time"),
    "polars": pl.DataFrame,
    "polars text": lambda table: pl.DataFrame(as_text(table)),
    "polars categories": lambda table: pl.DataFrame(as_text(table)).cast(pl.Categorical),
    "polars lazy": pl.LazyFrame,
    "arrow": pa.table,
    "arrow stream": lambda table: pa.table(table).to_reader(7),
    "open file": lambda table: io.StringIO(pd.DataFrame(table).to_csv()),
}


@pytest.mark.parametrize("kind", IN_MEMORY)
def test_tables_in_memory(monkeypatch, kind):
    monkeypatch.setattr(parts, "PIECE_ROWS", 100)
    g = dh.load(IN_MEMORY[kind](EDGES), IN_MEMORY[kind](LABELS))
    assert_as_arrays(g)


def test_an_array_of_labels():
    assert_as_arrays(dh.load(np.column_stack(list(EDGES.values())), MATRIX))


def test_a_series_of_labels_is_indexed_by_node():
    series = pd.Series(["y", "x"], index=["b", "a"], name="party")
    for labels in (series, series.to_frame()):
        assert dh.load([("a", "b")], labels).history.codes_at(0).tolist() == [0, 1]


@pytest.mark.parametrize("group_rows", [3, 70, 300])
def test_parquet_with_any_row_groups(tmp_path, monkeypatch, group_rows):
    monkeypatch.setattr(parquet, "PIECE_ROWS", 40)
    pq.write_table(pa.table(EDGES), tmp_path / "edges.bin", row_group_size=group_rows)
    assert_as_arrays(dh.load(tmp_path / "edges.bin", LABELS))
    reader = pickle.loads(pickle.dumps(open_edges(tmp_path / "edges.bin")))
    assert sum(len(b["src"]) for i in range(3) for b in reader.batches(share=(i, 3))) == 300


def test_a_folder_partitioned_by_time(tmp_path):
    pq.write_to_dataset(pa.table(EDGES), tmp_path, partition_cols=["time"])
    (tmp_path / "_SUCCESS").write_text("done")
    assert_as_arrays(dh.load(tmp_path, LABELS))
    assert_as_arrays(dh.load(f"{tmp_path}/**/*.parquet", LABELS))


def test_a_stored_time_wins_over_a_folder_of_dates(tmp_path):
    table = pa.table({**EDGES, "date": EDGES["time"] // 2})
    pq.write_to_dataset(table, tmp_path, partition_cols=["date"])
    assert_as_arrays(dh.load(tmp_path, LABELS))


def test_each_file_of_a_glob_has_its_own_layout(tmp_path):
    frame = pd.DataFrame(EDGES)
    frame[:100].to_csv(tmp_path / "e[1].csv", index=False)
    frame[100:200][["time", "dst", "src"]].to_csv(tmp_path / "e2.tsv.gz", sep="\t")
    frame[200:].astype("int16").to_parquet(tmp_path / "e3.parquet")
    frame[:0].to_csv(tmp_path / "e4.csv")
    (tmp_path / "e5.csv").touch()
    assert_as_arrays(dh.load(f"{tmp_path}/e*", LABELS))
    assert_as_arrays(dh.load(sorted(tmp_path.iterdir()), LABELS))


def adjacency(step):
    chosen = EDGES["time"] == step
    ends = EDGES["src"][chosen], EDGES["dst"][chosen]
    return scipy.sparse.coo_array((np.ones(chosen.sum()), ends), shape=(NODES, NODES))


def test_scipy_matrices():
    matrices = [adjacency(step) for step in range(STEPS)]
    assert_as_arrays(dh.load(matrices, list(MATRIX), directed=True), directed=True)
    symmetric = [scipy.sparse.csr_matrix(matrix + matrix.T) for matrix in matrices]
    assert_as_arrays(dh.load(symmetric, LABELS, weights="count"), weights="count")


def test_networkx_graphs():
    graphs = [nx.from_scipy_sparse_array(adjacency(t) + adjacency(t).T) for t in range(STEPS)]
    for graph, labels in zip(graphs, MATRIX, strict=True):
        nx.set_node_attributes(graph, dict(enumerate(labels)), "club")
    assert_as_arrays(dh.load(graphs, label="club"))
    assert_as_arrays(dh.load(graphs, LABELS, directed=True))
    assert_as_arrays(dh.load(graphs, LABELS, weights="weight"), weights="count")


def test_networkx_nodes_of_any_kind():
    grid = nx.grid_2d_graph(2, 2)
    grid.add_node("alone")
    g = dh.load(grid, {(0, 0): "x", (0, 1): "y"})
    assert g.nodes.tolist() == ["(0, 0)", "(0, 1)", "(1, 0)", "(1, 1)", "alone"]


@pytest.mark.unsanitized
def test_torch_and_pyg():
    torch = pytest.importorskip("torch")
    pyg = pytest.importorskip("torch_geometric.data")
    src, dst, t = map(torch.from_numpy, EDGES.values())
    assert_as_arrays(dh.load({"src": src, "dst": dst, "t": t}, torch.from_numpy(MATRIX)))
    assert_as_arrays(dh.load(pyg.TemporalData(src=src, dst=dst, t=t), LABELS))
    y = torch.from_numpy(MATRIX[0, :, None])
    static = dh.load(pyg.Data(edge_index=torch.stack([src, dst]), y=y, num_nodes=NODES))
    np.testing.assert_array_equal(static.history.codes_at(0), MATRIX[0])


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        ("no/such/*.csv", "no such file"),
        (7, "must be a path"),
        ({"src": [1, 2], "dst": [1]}, "unequal lengths"),
        ([(1, 2), (1, 2, 3)], "unequal lengths"),
        ({"src": [], "dst": []}, "no usable rows"),
        ({"src": [1, None], "dst": [2, 3]}, r"row 1 \(from 0\): the row has no id"),
        ({"src": [1, 1.5], "dst": [2, 3]}, r"row 1 \(from 0\): .*fractional"),
        (pd.DataFrame({"src": [1], "dst": [2], "t": [pd.NaT]}), "no time"),
        (scipy.sparse.eye(2, 3), "square"),
    ],
)
def test_faulty_sources(edges, message):
    with pytest.raises(InputError, match=message):
        dh.load(edges, LABELS)


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_shows_on_a_terminal_only(monkeypatch, capsys, terminal):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    monkeypatch.setattr("sys.stderr.isatty", lambda: terminal)
    dh.load(EDGES, LABELS)
    out, err = capsys.readouterr()
    assert (out, "reading edges [###" in err, bool(err)) == ("", terminal, terminal)
