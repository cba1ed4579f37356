import datetime
import pickle

import numpy as np
import pytest

import dynhom as dh
from event_tables import Tables, assert_same_steps, rows_of
from streams import FIGURES

LABELS = {"node": ["a", "b", "c"], "time": [0, 0, 0], "label": [0, 0, 1]}


def edge(time, src="a", dst="b"):
    return {"src": [src], "dst": [dst], "time": [time]}


def label(time, node="a", value=0):
    return {"node": [node], "time": [time], "label": [value]}


def deliveries(tables, rng, lateness):
    """Batches of any size, shuffled within the lateness, with each feed at its own pace."""
    first, feeds = [], []
    for name, table in (("edges", tables.edges), ("labels", tables.labels)):
        size = len(next(iter(table.values())))
        order = np.argsort(table.get("time", 0) + lateness * rng.random(size), kind="stable")
        cuts = np.sort(rng.integers(size, size=rng.choice([0, 4, 25])))
        batches = [{name: rows_of(table, rows)} for rows in np.split(order, cuts)]
        (feeds if "time" in table else first).append(batches)
    yield from (batch for batches in first for batch in batches)
    pace = rng.choice([0.05, 0.5, 0.5, 0.95])
    while feeds := [batches for batches in feeds if batches]:
        chosen = feeds if rng.random() < 0.2 else [feeds[-int(rng.random() < pace)]]
        yield {name: table for batches in chosen for name, table in batches.pop(0).items()}


@pytest.mark.parametrize("seed", range(60))
def test_monitor_equals_load(seed, tmp_path):
    rng = np.random.default_rng([1, seed])
    tables, lateness = Tables.random(rng), rng.choice([0, 3, 17.5])
    monitor, results = dh.Monitor(lateness=lateness, **tables.options, **tables.scoring), []
    for batch in deliveries(tables, rng, lateness):
        results.append(monitor.update(**batch))
        if rng.random() < 0.15:
            monitor.save(tmp_path / "state", position=len(results))
            monitor = dh.Monitor.load(tmp_path / "state")
            assert monitor.position == len(results)
        elif rng.random() < 0.05:
            monitor = pickle.loads(pickle.dumps(monitor))
    results.append(monitor.close())
    loaded = tables.loaded()
    assert_same_steps(results, dh.homophily(loaded, **tables.scoring))
    assert monitor.dropped == loaded.dropped


@pytest.mark.parametrize("seed", range(15))
def test_a_default_label_covers_nodes_from_their_first_mention(seed):
    rng = np.random.default_rng([2, seed])
    tables = Tables.random(rng, events=90, nodes=40)
    tables.labels = rows_of(tables.labels, rng.random(len(tables.labels["node"])) < 0.4)
    tables.options["default_label"] = next(own for own in tables.labels["label"] if own is not None)
    monitors = [dh.Monitor(**tables.options, isolated=alone) for alone in (False, True, True)]
    fed = [
        [m.update(**batch) for batch in deliveries(tables, rng, 0)] + [m.close()] for m in monitors
    ]
    names = [name for name in FIGURES if name != "class_insensitive"]
    assert_same_steps(fed[0], dh.homophily(tables.loaded()), names)
    for name in ("dynamic", "scored", "class_insensitive"):
        one, other = (np.concatenate([getattr(own, name) for own in run]) for run in fed[1:])
        np.testing.assert_allclose(one, other, 1e-12)


def test_hundreds_of_classes_that_come_one_by_one():
    node = np.arange(300)
    edges = {"src": node, "dst": node // 2, "time": node // 50}
    labels = {"node": node, "time": node // 50 - 1, "label": 999 - node}
    monitor = dh.Monitor()
    batches = [(rows_of(edges, rows), rows_of(labels, rows)) for rows in np.split(node, 6)]
    results = [*(monitor.update(*batch) for batch in batches), monitor.close()]
    assert_same_steps(results, dh.homophily(dh.load(edges, labels)))


def test_a_conflict_among_many_small_batches_for_one_instant():
    monitor = dh.Monitor()
    for node in np.split(np.arange(6000), 60):
        monitor.update(labels={"node": node, "time": 0 * node, "label": node % 2})
    monitor.update(labels=label(0, 10, 0))
    with pytest.raises(dh.InputError, match="node 11 has two labels"):
        monitor.update(labels=label(0, 11, 0))


def test_the_caller_may_reuse_its_arrays():
    edges = {"src": np.arange(4), "dst": np.arange(4) // 2, "time": np.zeros(4, int)}
    edges["w"], labels = np.arange(4.0), {"node": np.arange(4), "label": np.arange(4) % 2}
    expected = dh.homophily(dh.load(edges, labels, weights="w"))
    monitor = dh.Monitor(weights="w")
    monitor.update(edges, labels)
    for column in (*edges.values(), *labels.values()):
        column[:] = 1
    assert_same_steps([monitor.close()], expected)


def test_large_batches_of_integers():
    rng = np.random.default_rng(0)
    src, dst = rng.integers(3000, size=(2, 900_000))
    edges = {"src": src, "dst": dst, "time": np.arange(900_000) // 200_000}
    edges["src"][-5:] = -1, 10**12, 3001, 2**32, 5
    labels = {"node": np.arange(18_000) % 3000, "time": np.arange(18_000) // 3000}
    labels["label"] = rng.integers(2, size=18_000)
    monitor = dh.Monitor()
    results = [monitor.update(labels=labels)]
    for begin in range(0, 900_000, 150_000):
        results.append(monitor.update(rows_of(edges, slice(begin, begin + 150_000))))
    assert_same_steps([*results, monitor.close()], dh.homophily(dh.load(edges, labels)))


def test_single_records_and_an_array_of_labels():
    by_record, by_array = dh.Monitor(), dh.Monitor()
    for node in (0, 1):
        by_record.update(labels={"node": node, "time": 0, "label": node})
    by_array.update(labels=np.array([0, 1]))
    for monitor in (by_record, by_array):
        monitor.update({"src": 0, "dst": 1, "time": 0})
        assert monitor.close().static.tolist() == [0]
    with pytest.raises(dh.InputError, match="table of node, time and label"):
        dh.Monitor().update(labels=np.eye(3, dtype=int))


def test_a_time_at_the_end_of_the_integers_is_refused():
    with pytest.raises(dh.InputError, match="too far from the origin"):
        dh.Monitor(window=2).update(edge(2**63 - 1))


def test_a_list_of_positives():
    edges = {"src": [0, 1, 2, 0], "dst": [1, 2, 3, 3], "time": [0, 0, 0, 1]}
    positives = {"node": [0, 1, 3], "time": [0, 1, 2]}
    options = {"default_label": 0, "window": 1}
    monitor = dh.Monitor(**options, isolated=True)
    expected = dh.homophily(dh.load(edges, positives, **options), isolated=True)
    assert_same_steps([monitor.update(edges, positives), monitor.close()], expected)


def test_dates_that_grow_finer_across_a_clock_change(tmp_path):
    times = ["2024-03-09", "2024-03-10 23:59:59.25", "2024-03-11 00:00", "2024-03-13"]
    edges = {"src": np.array(list("abac")), "dst": np.array(list("bcca")), "time": np.array(times)}
    labels = {"node": list("abc"), "label": [0, 0, 1]}
    options = {"window": datetime.timedelta(days=1), "tz": "America/New_York"}
    monitor = dh.Monitor(lateness=np.timedelta64(5, "m"), **options)
    results = []
    for row in range(4):
        results.append(monitor.update(rows_of(edges, [row]), labels))
        monitor.save(tmp_path / "state")
        monitor = dh.Monitor.load(tmp_path / "state")
    assert_same_steps([*results, monitor.close()], dh.homophily(dh.load(edges, labels, **options)))


def test_a_step_comes_as_soon_as_its_target_is_settled():
    monitor = dh.Monitor(window=10, lateness=2)
    assert not len(monitor.update(edge(3), LABELS))
    assert not len(monitor.update(edge(11), label(22)))
    assert monitor.update(edge(12)).start.tolist() == [0]
    assert not len(monitor.update(edge(50), label(31)))
    assert monitor.update(labels=label(32)).start.tolist() == [10]
    assert monitor.close().start.tolist() == [20, 30, 40, 50]
    assert not len(monitor.close())
    with pytest.raises(dh.InputError, match="closed"):
        monitor.update(edge(60))


def test_a_result_with_no_steps_is_still_a_result():
    monitor = dh.Monitor(window=10)
    for result in (monitor.update(), monitor.update([], {}), monitor.update(edge(1), LABELS)):
        assert "0 steps" in repr(result)
        assert not len(result.to_frame())


def test_late_rows_can_be_dropped_and_counted():
    monitor = dh.Monitor(window=10, lateness=2, late="drop")
    monitor.update(edge(9), LABELS)
    monitor.update({"src": ["a", "a"], "dst": ["c", "b"], "time": [6, 7]}, label(-3, "z", 5))
    result = monitor.close()
    assert monitor.dropped == {"late edges": 1, "late labels": 1}
    assert (result.static.tolist(), result.classes.tolist()) == ([1.0], [0, 1])
    assert "late edges: 1" in repr(result)


@pytest.mark.parametrize(
    ("batch", "message"),
    [
        ({"edges": edge(22, "new")}, r"row 0.*late.*22.*late='drop'"),
        ({"labels": label(-3, "new", 7)}, "late"),
        ({"edges": edge(99.5, "new"), "labels": label(25, "a", 1)}, "'a' has two labels"),
        ({"labels": label(99, "new", "text")}, "all integers"),
        ({"labels": label(99, "new", -1)}, "unknown=-1"),
        ({"edges": edge(10**12, "new")}, "steps open at once"),
        ({"edges": edge(float("inf"), "new")}, "finite"),
        ({"edges": edge(None, "new")}, "no time"),
        ({"edges": edge("2024-01-01", "new")}, "dates"),
        ({"edges": {"src": ["new"], "dst": ["a"]}}, "time column"),
    ],
)
def test_a_rejected_batch_leaves_the_state_as_it_was(batch, message, tmp_path):
    monitor = dh.Monitor(window=10, lateness=2)
    monitor.update(edge(3), LABELS)
    monitor.update(edge(25), label(25))
    monitor.save(tmp_path / "before")
    with pytest.raises(dh.InputError, match=message):
        monitor.update(**batch)
    monitor.save(tmp_path / "after")
    assert (tmp_path / "before").read_bytes() == (tmp_path / "after").read_bytes()


def test_an_interrupt_while_counting_loses_nothing(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    edges = {"src": ["a", "b", "a"], "dst": ["b", "c", "c"], "time": [0, 1, 2]}
    labels = {"node": list("abcab"), "time": [0, 0, 0, 1, 3], "label": [0, 0, 1, 1, 1]}
    monitor = dh.Monitor()
    monitor.update(edges)
    with monkeypatch.context() as patch:
        patch.setattr("dynhom.monitoring.settling.count_block", interrupt)
        with pytest.raises(KeyboardInterrupt):
            monitor.update(labels=labels)
    results = [monitor.update(labels=labels), monitor.close()]
    assert_same_steps(results, dh.homophily(dh.load(edges, labels)))


def test_rows_with_no_time_cannot_follow_a_step():
    monitor = dh.Monitor(window=1)
    monitor.update(labels={"node": ["a", "b"], "label": [0, 1]})
    assert len(monitor.update({"src": ["a", "a"], "dst": ["b", "c"], "time": [0, 1]})) == 1
    with pytest.raises(dh.InputError, match="no time"):
        monitor.update(labels={"node": ["c"], "label": [1]})


@pytest.mark.parametrize(
    "options", [{"window": 1}, {"window": "all", "step": 1, "expiry": 3, "weights": "count"}]
)
def test_memory_does_not_grow_with_the_finished_steps(options):
    monitor, rng, sizes = dh.Monitor(**options), np.random.default_rng(0), []
    for step in range(0, 800, 8):
        src, dst = rng.integers(10, size=(2, 800))
        time = step + np.arange(800) // 100
        labels = {"node": np.arange(80) % 10, "time": time[::10], "label": src[:80] % 2}
        monitor.update({"src": src, "dst": dst, "time": time}, labels)
        sizes.append(len(pickle.dumps(monitor)))
    assert sizes[-1] < 1.05 * sizes[10]


@pytest.mark.parametrize(
    "options",
    [
        {"default_label": [0]},
        {"lateness": -1},
        {"window": 0},
        {"window": "soon"},
        {"late": "ignore"},
        {"horizon": -1},
    ],
)
def test_bad_arguments_are_refused_at_once(options):
    with pytest.raises(dh.InputError, match=next(iter(options))):
        dh.Monitor(**options)
