import csv
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dynhom as dh
from dynhom import InputError

COLLEGE = "collegemsg/CollegeMsg.txt", "collegemsg/labels_simulated.csv"
WEEKS = {"window": 604800, "origin": 1082040961}
WORKPLACE = "workplace/tij_InVS.dat", "workplace/metadata.txt"
EXPECTED = {
    "collegemsg": (*COLLEGE, WEEKS, {}),
    "collegemsg_among0": (*COLLEGE, WEEKS, {"among": 0}),
    "kfamily_adopted": ("kfamily/edges.csv", "kfamily/labels_adopted.csv", {}, {}),
    "kfamily_adopted_among0": ("kfamily/edges.csv", "kfamily/labels_adopted.csv", {}, {"among": 0}),
    "kfamily_method": ("kfamily/edges.csv", "kfamily/labels_method.csv", {}, {}),
    "epigames_horizon2": ("epigames/edges.csv", "epigames/labels.csv", {}, {"horizon": 2}),
    "s50_directed": ("s50/edges.csv", "s50/labels.csv", {"directed": True}, {}),
    "workplace": (*WORKPLACE, {"time": 0, "src": 1, "dst": 2, "window": 86400}, {}),
}
EDGES = {"src": ["a", "b", "c", "a"], "dst": ["b", "c", "a", "c"], "time": [0, 1, 2, 3]}
STATIC = {"a": 0, "b": 1, "c": 1}


def labels_by_step(g):
    """For each step, each node's label or None."""
    names = [*g.classes.tolist(), None]
    return [[names[code] for code in g.history.codes_at(t)] for t in range(len(g))]


@pytest.fixture
def write(tmp_path):
    def write(text, name="labels.csv"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


@pytest.mark.parametrize("name", EXPECTED)
def test_public_data_give_the_expected_values(data, name):
    edges, labels, loading, scoring = EXPECTED[name]
    h = dh.homophily(dh.load(data / edges, data / labels, **loading), **scoring)
    found = {"start": h.start, "dynamic": h.dynamic, "static": h.static, "scored": h.scored}
    found.update({f"h_{label}": h.by_class[:, c] for c, label in enumerate(h.classes)})
    with open(data / "expected" / f"{name}.csv") as file:
        rows = list(csv.DictReader(file))
    assert set(found) == set(rows[0])
    for column, values in found.items():
        expected = [float(row[column] or "nan") for row in rows]
        np.testing.assert_allclose(values, expected, rtol=0, atol=1e-9, err_msg=column)


@pytest.mark.parametrize(
    ("name", "published"),
    [
        ("actor", [0.2167, 0.2199, 0.0064, 0.0028, 0.0053]),
        ("minesweeper", [0.6828, 0.6829, 0.0094, 0.0094, 0.0145]),
    ],
)
def test_static_graphs_give_the_published_values(data, name, published):
    h = dh.homophily(dh.load(data / name / "edges.csv", data / name / "labels.csv"))
    found = np.ravel([h.edge, h.static, h.class_insensitive, h.adjusted, h.unbiased])
    np.testing.assert_allclose(found, published, atol=5e-5)


def test_ratings_with_float_times(data):
    path = data / "bitcoin-otc" / "soc-sign-bitcoinotc.csv"
    options = {"src": 0, "dst": 1, "time": 3, "window": "1y", "time_unit": "s"}
    g = dh.load(path, [1, 6], default_label=0, **options)
    assert (len(g), len(g.nodes), g.start[0]) == (7, 5881, 1262304000)
    with pytest.raises(InputError, match=r"line \d+: .*negative"):
        dh.load(path, [1, 6], default_label=0, weights=2, **options)


def test_columns_in_the_wrong_order_show_the_first_rows(data):
    with pytest.raises(InputError, match="no edge joins two labelled nodes") as error:
        dh.load(data / WORKPLACE[0], data / WORKPLACE[1], window=86400)
    assert "src='28820'  dst='492'  time='938'" in str(error.value)


@pytest.mark.parametrize(
    ("late", "expected"),
    [
        ("007,7", ["007", "1", "2", "7"]),
        ("9007199254740992,9007199254740993", [1, 2, 2**53, 2**53 + 1]),
        ("-1,4294967297", [-1, 1, 2, 2**32 + 1]),
        ("NA,C#", ["1", "2", "C#", "NA"]),
        (f"{10**30},{10**20}", [1, 2, 10**20, 10**30]),
    ],
)
def test_ids_first_seen_late_stay_exact(write, late, expected):
    edges = write("src,dst\n" + "1,2\n" * 600_000 + late + "\n", "edges.csv")
    g = dh.load(edges, {1: "x", 2: "y"})
    assert g.nodes.tolist() == expected
    assert g[0].to_scipy().nnz == 4


@pytest.mark.parametrize("ids", [[0, 1, 2, 3], [0, 2, 3, 7], [1, 2, 3, 10**12], [-4, 0, 1, 2]])
def test_the_values_of_ids_do_not_matter(monkeypatch, ids):
    monkeypatch.setattr("dynhom.tables.parts.PIECE_ROWS", 2)
    pairs = [(2, 1), (1, 2), (1, 3), (2, 1)]
    g = dh.load([(ids[a], ids[b]) for a, b in pairs], dict(zip(ids, "xyxy", strict=True)))
    assert (g.nodes.tolist(), labels_by_step(g)) == (ids, [list("xyxy")])
    assert np.argwhere(g[0].to_scipy().toarray()).tolist() == [[1, 2], [1, 3], [2, 1], [3, 1]]


def test_integer_ids_match_their_digits_as_text():
    g = dh.load({"src": [10, 9], "dst": [9, 8]}, {"node": ["8", "9", "10"], "label": [0, 1, 1]})
    assert (g.nodes.tolist(), labels_by_step(g)) == ([8, 9, 10], [[0, 1, 1]])


def test_a_late_fractional_time_is_kept(write):
    edges = write("a,b,1\n" * 400_000 + "b,c,10.7\n", "edges.csv")
    assert dh.load(edges, STATIC, window=0.5).start[-1] == 10.5


def test_an_unreadable_time_gives_its_line(write):
    edges = write("src,dst,time\n\na,b,1\nb,,2\na,b,3\na,b,soon\n", "edges.csv")
    with pytest.raises(InputError, match=r"edges.csv, line 6: the time 'soon'"):
        dh.load(edges, STATIC, bad_rows="drop")


def test_dropped_rows_are_counted(write):
    edges = write("a,b,1\na,b\nb,b,1\n,b,1\nb,c,9\n", "edges.csv")
    labels = write("node,label\na,0\nb,1\n,1\n")
    assert dh.load(edges, labels, window=[0, 5], bad_rows="drop").dropped == {
        "edges: ragged row": 1,
        "edges: no id": 1,
        "labels: no id": 1,
        "self-loops": 1,
        "edges in no window": 1,
    }


def test_the_size_of_a_label_does_not_matter():
    small, large = (dh.load(EDGES, {"a": 0, "b": big, "c": big}) for big in (1, 10**9))
    assert large.classes.tolist() == [0, 10**9]
    np.testing.assert_array_equal(*(dh.homophily(g).compatibility for g in (small, large)))


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["10", "9", ""], {}, [10, 9, None]),
        (["1.0", "0.0", "NaN"], {}, [1, 0, None]),
        (["+1", "-1", "NA"], {}, [1, -1, None]),
        (["TRUE", "false", "True"], {}, [True, False, True]),
        (["01", "1", "1"], {}, ["01", "1", "1"]),
        (["none", "pill", "nan"], {}, ["none", "pill", None]),
        (["0", "1", "-1"], {"unknown": "-1"}, [0, 1, None]),
        (["0", "1", "-1"], {"unknown": -1}, [0, 1, None]),
        (["0", "1", "-1"], {"unknown": None}, [0, 1, -1]),
        (["0", "1", "?"], {"unknown": "?"}, [0, 1, None]),
        (["EU", "NA", "AS"], {"unknown": None}, ["EU", "NA", "AS"]),
        (["EU", "AS", "NA"], {"unknown": "NA"}, ["EU", "AS", None]),
    ],
)
def test_labels_in_text_files(write, cells, options, expected):
    text = "id,class\n" + "".join(f"{n},{cell}\n" for n, cell in zip("abc", cells, strict=True))
    found = labels_by_step(dh.load(EDGES, write(text), **options))[0]
    assert list(map(repr, found)) == list(map(repr, expected))


def test_a_change_log_holds_until_the_next_record():
    log = [("a", 3, "y"), ("a", -5, "x"), ("b", 0, "y"), ("b", 2, None), ("c", 1.5, "x")]
    expected = [["x", "y", None], ["x", "y", "x"], ["x", None, "x"], ["y", None, "x"]]
    assert labels_by_step(dh.load(EDGES, log, window=1)) == expected


def test_edges_with_no_time_take_their_steps_from_the_labels():
    log = [("a", 1964, 0), ("b", 1964, 1), ("a", 1966, 1)]
    assert dh.load([("a", "b")], log).start.tolist() == [1964, 1965, 1966]


def test_lists_of_positives(write):
    column = pd.Series(["b"], name="id")
    for positives in (["b"], {"b"}, column, write("b\n", "1.txt"), write("node\nb\n", "2.txt")):
        assert labels_by_step(dh.load(EDGES, positives, default_label=0))[0] == [0, 1, 0]
    g = dh.load(EDGES, write("node,time\nb,1\nc,3\n"), default_label="-1")
    assert labels_by_step(g) == [[-1, -1, -1], [-1, 1, -1], [-1, 1, -1], [-1, 1, 1]]
    g = dh.load(EDGES, {"b": "sick"}, default_label="well")
    assert labels_by_step(g)[0] == ["well", "sick", "well"]


def test_labels_expire_unless_renewed():
    log = [("a", 0, 0), ("b", 0, 1), ("b", 2, 1), ("c", 3, 0)]
    expected = [[0, 1, None], [0, 1, None], [None, 1, None], [None, 1, 0]]
    g = dh.load(EDGES, log, expiry=2)
    assert (labels_by_step(g), g.history.last_row) == (expected, 3)
    g = dh.load(EDGES, {"node": ["b"], "time": [1]}, default_label=0, expiry="2")
    assert [labels[1] for labels in labels_by_step(g)] == [0, 1, 1, 0]


@given(
    st.dictionaries(
        st.tuples(st.sampled_from("abc"), st.integers(-6, 12)), st.sampled_from([0, 1, None])
    ),
    st.sampled_from([1, 2, 1.5]),
    st.sampled_from([None, 1, 3, 2.5]),
    st.sampled_from([None, 0]),
    st.randoms(use_true_random=False),
)
def test_labels_in_force_agree_with_a_plain_search(records, window, expiry, default, random):
    records |= {("a", 0): 0, ("b", 0): 1}
    log = [(node, float(time), label) for (node, time), label in records.items()]
    random.shuffle(log)
    edges = [("a", "b", 0.0), ("b", "c", 9.0)]
    g = dh.load(edges, log, window=window, expiry=expiry, default_label=default)

    def in_force(node, end):
        times = [time for who, time in records if who == node and time < end]
        if not times or (expiry is not None and max(times) + expiry < end):
            return default
        return records[node, max(times)]

    ends = g.start + window
    assert labels_by_step(g) == [[in_force(node, end) for node in "abc"] for end in ends]


def test_a_label_that_lasts_a_month_covers_a_long_one():
    edges = [("a", "b", "2024-01-05"), ("a", "b", "2024-02-05")]
    log = [("a", "2024-01-01", 0), ("b", "2024-01-01", 1)]
    g = dh.load(edges, log, window="1mo", expiry="1mo", tz="Europe/Paris")
    assert labels_by_step(g) == [[0, 1], [None, None]]


def test_no_target_lies_past_the_last_boundary():
    log = [("a", 0, 0), ("b", 0, 1), ("c", 0, 1), ("a", 99, 1)]
    assert dh.homophily(dh.load(EDGES, log, window=[0, 2, 4])).scored.tolist() == [3, 0]


def test_labels_of_shape_n_by_1():
    edges, column = {"src": [0, 1], "dst": [1, 2]}, np.array([[0], [1], [1]])
    for labels in (column, {"node": [0, 1, 2], "label": column}):
        assert labels_by_step(dh.load(edges, labels)) == [[0, 1, 1]]


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ({"node": ["a", "b"], "label": [[0, 1], [1]]}, {}, "multi-label"),
        ({"node": ["a", "b"], "label": np.eye(2)}, {}, "multi-label"),
        ([("a", 0), ("a", 1), ("b", 0)], {}, "node 'a' has two labels"),
        ({"node": range(1001), "label": range(1001)}, {}, "1,000 classes"),
        ({"node": range(9000), "label": range(9000)}, {}, "limit is 1,000 classes.*group"),
        ([("a", 9, 0), ("b", 9, 1)], {}, "miss the edges' steps"),
        ([("a", -9000, 0), ("b", -8999, 1)], {}, "miss the edges' steps"),
        ({"a": 0.5, "b": 1}, {}, "not a whole number"),
        ({"a": -1, "b": 0}, {}, "unknown=-1"),
        ("node,label\na,EU\nb,NA\n", {}, "unknown='NA'.*unknown=None"),
        ("person,party\n" + "a,x\nb,y\nc,x\n" * 2, {}, "could be a header"),
        ("a,5\nb,7\n", {"default_label": 0}, "label=1 or label_time=1"),
        ("id,y\na,0\n\ufeffid,y\nb,1\n", {}, "header .* recurs"),
        ("node,2019,2020\na,0,1\nb,1,1\n", {}, "cannot tell which columns"),
        ("Id,Label,class\na,Ann,x\nb,Bo,y\n", {}, "'Label' and 'class'"),
        ("a,yes\nb,no\nc,Yes\n", {}, "'yes' and 'Yes' look like one class"),
        ("node,label\n", {}, "no usable rows"),
        ({"x": 0, "y": 1}, {}, "no edge joins two labelled nodes"),
        (["x"], {"default_label": 0}, "no edge touches"),
        (STATIC, {"default_label": "well"}, "not a label like 0"),
        (STATIC, {"expiry": 3}, "time column"),
        ([("a", 0, 0), ("b", 1e40, 1)], {"expiry": "1mo", "time_unit": "s"}, "years 1 to 9999"),
        (STATIC, {"window": 1e-7}, "limit is 1,000,000"),
        (STATIC, {"window": 5, "time": False}, "neither table has a time column"),
        (np.array([0, 1, 1]), {}, "need a table"),
        (None, {}, "give a table of labels"),
    ],
)
def test_faults_are_named(write, labels, options, message):
    with pytest.raises(InputError, match=message):
        dh.load(EDGES, write(labels) if isinstance(labels, str) else labels, **options)


def test_weights(write):
    edges = write("src;dst;w\na;b;0,5\nb;a;2\n", "edges.csv")
    assert dh.load(edges, STATIC, weights="w")[0].to_scipy()[0, 1] == 2.5
    assert dh.load(edges, STATIC, weights="count")[0].to_scipy()[0, 1] == 2


def test_features_keyed_by_node(write):
    table = write("id,age,name,size\nc,3,x,30\nz,9,x,90\na,1,x,10\nb,2,x,20\n", "features.csv")
    g = dh.load(EDGES, STATIC, features=table, feature_columns=["age", "size"])
    assert g.features.at(2, np.array([2, 0])).tolist() == [[3, 30], [1, 10]]
    assert (g.nodes.tolist(), g.dropped) == (
        ["a", "b", "c"],
        {"features: node not in the graph": 1},
    )
    with pytest.raises(InputError, match=r"line 2: .*'x' is not a number.*feature_columns"):
        dh.load(EDGES, STATIC, features=table)


def test_features_that_change_never_come_from_the_future():
    table = {"node": list("aaabc"), "time": [2, -1, 1.5, 0, 3], "x": [3, 1, 2, 5, 7]}
    g = pickle.loads(pickle.dumps(dh.load(EDGES, STATIC, features=table)))
    assert [g.features.at(t, np.array([0]))[0, 0] for t in range(4)] == [1, 2, 3, 3]
    halves = dh.load(EDGES, STATIC, features=table, window=0.5)
    assert [halves.features.at(t, np.array([0]))[0, 0] for t in (2, 3)] == [1, 2]
    with pytest.raises(InputError, match="node 'c' has no features in the step that starts at 2"):
        g.features.at(2, np.array([1, 2]))


def test_a_table_of_features_scores_as_an_array_does():
    rng = np.random.default_rng(0)
    edges, x = rng.integers(50, size=(900, 3)) // [1, 1, 10], rng.normal(size=(50, 2))
    labels = dict(enumerate(rng.integers(2, size=50).tolist()))
    table = {"node": np.arange(50)[::-1], "p": x[::-1, 0], "q": x[::-1, 1]}
    from_table = dh.separability(dh.load(edges, labels, features=table), layers=1)
    from_array = dh.separability(dh.load(edges, labels), layers=1, features=x)
    np.testing.assert_array_equal(from_table.auroc, from_array.auroc)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"node": ["a", "a"], "x": [1, 2]}, "'a' has two different rows"),
        ({"node": ["a", "b"], "x": [1, None]}, "row 1 .*missing"),
        ({"node": ["z"], "x": [1]}, "no node of the features"),
        ({"node": ["a"]}, "no column of features"),
    ],
)
def test_faulty_features(table, message):
    with pytest.raises(InputError, match=message):
        dh.load(EDGES, STATIC, features=table)


@pytest.mark.unsanitized
def test_heavy_libraries_are_imported_only_when_needed(write):
    edges, labels = write("a,b,1\nb,c,2\n", "edges.csv"), write("a,x\nb,y\n")
    script = (
        "import sys, dynhom\n"
        "names = {'pyarrow', 'pyarrow.compute', 'pandas', 'scipy'}\n"
        "heavy = lambda: sorted(names & set(sys.modules))\n"
        "print(heavy()); dynhom.load(*sys.argv[1:]); print(heavy())"
    )
    output = subprocess.check_output([sys.executable, "-c", script, edges, labels], text=True)
    assert output.splitlines() == ["[]", "['pyarrow']"]
