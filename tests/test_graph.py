import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import dynhom as dh
from streams import FIGURES, Stream

GOOD = {"src": [0, 1, 2], "dst": [1, 2, 3], "time": [0, 0, 1], "labels": [[0, 0, 1, 1]] * 3}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"src": [0, 1, 4]}, "edge 2 joins nodes 4 and 3.*out of range"),
        ({"src": [0, -1, 2]}, "out of range"),
        ({"src": [0, 1, 2**32 + 1]}, "out of range"),
        ({"src": np.array([0, 1, 2**63 + 1], np.uint64)}, "out of range"),
        ({"src": [0, 1.9, 2]}, "fractional"),
        ({"src": [0, np.nan, 2]}, "missing"),
        ({"src": ["a", "b", "c"]}, "use load"),
        ({"src": np.ma.masked_equal([0, 1, 2], 1)}, "masked"),
        ({"src": [[0, 1], [1, 2]]}, "one-dimensional"),
        ({"src": [], "dst": [], "time": []}, "no edges"),
        ({"dst": [1, 2]}, "src and dst differ in length"),
        ({"time": [0, 1]}, "src and time differ in length"),
        ({"time": [0, np.nan, 1]}, "NaN"),
        ({"time": [0, np.inf, 1]}, "finite"),
        ({"time": [0, 0, 3]}, "label matrix is too short"),
        ({"time": [-1, 0, 1]}, "origin"),
        ({"time": None, "window": 5}, "time"),
        ({"weights": [1, -1, 1]}, "weight 1 is -1.0.*negative"),
        ({"weights": [1, np.nan, 1]}, "NaN"),
        ({"weights": [1, 1]}, "differ in length"),
        ({"weights": "sum"}, "'count'"),
        ({"labels": [1, 1, 1, 1]}, "one class only"),
        ({"labels": None}, "no node has a label"),
        ({"labels": [0, None, 1, None]}, "no edge joins two labelled nodes"),
        ({"labels": [None, None, None, None, 0, 1]}, "no edge joins two labelled nodes"),
        ({"labels": [0, -1, 1, 1]}, "unknown=-1.*unknown=None"),
        ({"labels": [0.5, 1, 1, 1]}, "not a whole number"),
        ({"labels": [0, "a", 1, 1]}, "all integers, all booleans or all text"),
        ({"labels": np.zeros((3, 4, 2))}, "multi-label"),
        ({"labels": np.eye(2)[[0, 1, 1, 0]]}, "multi-label"),
        ({"labels": [{0}, {0, 1}, {1}, {1}]}, "multi-label"),
        ({"labels": np.arange(3_000_000)}, "more than 1,000 classes"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(dh.InputError, match=message):
        dh.homophily(dh.TemporalGraph(**GOOD | change))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"horizon": -1}, "horizon"),
        ({"horizon": 1.5}, "horizon"),
        ({"among": 7}, "among names 7"),
        ({"among": []}, "empty"),
        ({"mask": [True]}, r"shape \(4,\) or \(2, 4\)"),
        ({"mask": [0, 1, 2, 3]}, "not positions"),
        ({"average": "median"}, "average"),
        ({"threads": 0}, "threads"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(dh.InputError, match=message):
        dh.homophily(dh.TemporalGraph(**GOOD), **arguments)


def spellings(codes):
    """The same labels in other forms: (labels, unknown, classes)."""
    missing = codes < 0
    yield np.array([-1, 1, 0], np.int8)[codes], 0, [-1, 1]
    yield np.array([0, 10**9, 5])[codes], 5, [0, 10**9]
    yield np.array([0, 10**30, None])[codes], None, [0, 10**30]
    yield np.where(missing, np.nan, codes).astype(np.float32), None, [0, 1]
    yield np.ma.masked_array(codes == 1, missing), None, [False, True]
    yield np.array(["n", "y", "?"])[codes], "?", ["n", "y"]
    yield np.array(["churned", "stayed", pd.NA])[codes], None, ["churned", "stayed"]
    yield np.asfortranarray(codes.astype(">i4"))[..., None], -1, [0, 1]


def test_any_spelling_of_the_labels_scores_the_same(simd):
    stream = Stream.random(np.random.default_rng(0), 5_000, 9_000)
    expected = dh.homophily(stream.graph(), among=1)
    for labels, unknown, classes in spellings(stream.labels):
        g = dh.TemporalGraph(stream.src, stream.dst, stream.time, labels, unknown=unknown)
        h = dh.homophily(g, among=classes[1])
        assert h.classes.tolist() == classes
        for name in FIGURES:
            assert_array_equal(getattr(h, name), getattr(expected, name))


def test_minus_one_is_a_class_beside_one_or_when_asked():
    assert dh.TemporalGraph([0], [1], None, [-1, 1]).classes.tolist() == [-1, 1]
    assert dh.TemporalGraph([0], [1], None, [-1, 0], unknown=None).classes.tolist() == [-1, 0]


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_sorted_arrays_are_read_in_place(dtype):
    src, dst, time = (np.array(GOOD[name], dtype) for name in ("src", "dst", "time"))
    events = dh.TemporalGraph(src, dst, time, GOOD["labels"])[0].step_edges.events
    assert np.shares_memory(events.src, src)
    assert np.shares_memory(events.dst, dst)


@pytest.mark.parametrize("dtype", [np.int32, np.int64, np.float64])
@pytest.mark.parametrize("shuffled", [False, True])
def test_uneven_boundaries_drop_and_count_what_lies_outside(dtype, shuffled):
    rng = np.random.default_rng(0)
    time = rng.permutation(100) if shuffled else np.arange(100)
    g = dh.TemporalGraph(time, time + 1, time.astype(dtype), window=[5, 6, 50, 53, 90])
    starts = [step.edges()[0].tolist() for step in g]
    assert starts == [list(range(a, b)) for a, b in ((5, 6), (6, 50), (50, 53), (53, 90))]
    assert g.dropped == {"edges in no window": 15}


def test_label_rows_are_numbered_by_step_and_results_from_the_first_edge():
    labels = [[0, 0], [0, 0], [0, 1], [1, 1], [1, 0]]
    g = dh.TemporalGraph([0, 0], [1, 1], [20, 45], labels, window=10)
    assert g.start.tolist() == [20, 30, 40]
    assert [step.labels.tolist() for step in g] == labels[2:]
    assert g[-1].row == 2
    with pytest.raises(IndexError):
        g[3]
