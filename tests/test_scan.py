import os
import pickle
import re
import subprocess
import sys
import tempfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import dynhom as dh
from dynhom.cli import main
from dynhom.scanning import budget, spill
from event_tables import Tables, assert_close

MEASURED = ("auroc", "average_precision", "separation", "var_pos", "var_neg")
LABELS = {"node": np.arange(50), "label": np.arange(50) % 2}


@pytest.fixture
def capacity(monkeypatch):
    """Set how many events fit, whatever the budget."""
    return lambda events: monkeypatch.setattr(budget.Budget, "capacity", events)


@pytest.fixture
def spills(monkeypatch):
    """The temporary files that are opened."""
    opened, real = [], tempfile.TemporaryFile

    def record(**options):
        opened.append(real(**options))
        return opened[-1]

    monkeypatch.setattr(spill.tempfile, "TemporaryFile", record)
    return opened


def shuffled_edges(events=20_000, steps=10):
    src, dst, time = np.random.default_rng(0).integers(50, size=(3, events))
    return {"src": src, "dst": dst, "time": time % steps}


@pytest.mark.parametrize("seed", range(40))
def test_scan_equals_load(seed, tmp_path, capacity):
    rng = np.random.default_rng(seed)
    tables = Tables.random(rng)
    capacity(int(rng.choice([8, 40, 250, 10_000])))
    g = dh.scan(tables.write_edges(tmp_path / "edges", rng), tables.labels, **tables.options)
    loaded = tables.loaded()
    assert_close(dh.homophily(g, **tables.scoring), dh.homophily(loaded, **tables.scoring))
    assert g.nodes.tolist() == loaded.nodes.tolist()
    assert g.dropped == loaded.dropped
    assert g.timeline.partial_last == loaded.timeline.partial_last
    if seed % 3 == 0:
        options = {"layers": 2, "sigma": 0.5, "rng": 1, "draws": 2}
        again = pickle.loads(pickle.dumps(g))
        assert_close(
            dh.separability(again, **options), dh.separability(loaded, **options), MEASURED
        )
        for step in (g[len(g) // 2], list(g)[-1]):
            assert abs(step.to_scipy() - loaded[step.row].to_scipy()).max() < 1e-12


def test_diagnose_on_a_scanned_graph(data, capacity):
    capacity(5_000)
    files = next((data / "collegemsg").glob("*.txt*")), data / "collegemsg/labels_simulated.csv"
    found, expected = (dh.diagnose(read(*files, window=604800)) for read in (dh.scan, dh.load))
    assert (found.helps, found.depth) == (expected.helps, expected.depth)
    assert found.lift == pytest.approx(expected.lift, abs=1e-12)


def test_files_whose_times_differ_in_kind(tmp_path):
    (tmp_path / "a.csv").write_text("src,dst,time\n1,2,2024-03-09\n2,3,2024-03-11\n")
    (tmp_path / "b.csv").write_text("src,dst,time\n1,x,2024-03-10 23:59:59.5\n")
    labels = {"node": ["1", "2", "3", "x"], "label": [0, 1, 1, 0]}
    options = {"window": "1d", "tz": "America/New_York"}
    found, expected = (read(tmp_path, labels, **options) for read in (dh.scan, dh.load))
    assert_close(dh.homophily(found), dh.homophily(expected))


def test_labels_as_an_array():
    edges, labels = shuffled_edges(300), np.random.default_rng(1).integers(2, size=(11, 60))
    assert_close(dh.homophily(dh.scan(edges, labels)), dh.homophily(dh.load(edges, labels)))
    with pytest.raises(dh.InputError, match="out of range"):
        dh.homophily(dh.scan(edges, labels[:, :49]))


def test_sorted_edges_do_not_spill(tmp_path, capacity, spills):
    for day in range(20):
        (tmp_path / f"{day:02}.csv").write_text("src,dst,time\n" + f"0,1,{day}\n1,3,{day}\n" * 50)
    capacity(400)
    assert dh.homophily(dh.scan(tmp_path, LABELS)).static.tolist() == [0.5] * 20
    assert not spills


def test_blocks_keep_to_the_budget_even_around_a_hub(capacity):
    edges = shuffled_edges(steps=2)
    edges["dst"][::2] = 7
    capacity(500)
    blocks = list(dh.scan(edges, LABELS).blocks(whole_steps=False))
    assert len(blocks) > 40
    assert max(len(block.events.src) for block in blocks) <= 500


@pytest.mark.parametrize("fault", [None, KeyboardInterrupt, RuntimeError])
def test_the_spill_is_gone_however_a_measure_ends(fault, tmp_path, spills, monkeypatch):
    g = dh.scan(shuffled_edges(), LABELS, memory="300K", spill_dir=tmp_path)
    if fault is None:
        dh.homophily(g)
    else:

        def fail(*_):
            raise fault

        monkeypatch.setattr("dynhom.counting.count_block", fail)
        with pytest.raises(fault) as kept:  # as a notebook keeps the traceback
            dh.homophily(g)
        assert kept.tb is not None
    assert spills
    assert all(file.closed for file in spills)
    assert not os.listdir(tmp_path)


@pytest.mark.unsanitized
@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_full_disk_is_a_clear_error(tmp_path):
    script = """if True:
        import resource, sys, numpy as np, dynhom as dh
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
        src, dst, time = np.random.default_rng(0).integers(9, size=(3, 20_000))
        edges, labels = {"src": src, "dst": dst, "time": time}, np.arange(9) % 2
        dh.homophily(dh.scan(edges, labels, memory="300K", spill_dir=sys.argv[1]))
    """
    run = subprocess.run([sys.executable, "-B", "-c", script, tmp_path], capture_output=True)
    assert re.search(r"OSError.*the disk of .* is full.*spill_dir", run.stderr.decode())
    assert not os.listdir(tmp_path)


def test_what_cannot_fit_says_how_much_it_needs_before_it_starts(spills):
    edges = shuffled_edges(steps=2)
    with pytest.raises(dh.InputError, match=r"step \d has about [\d,]+ events") as refusal:
        dh.separability(dh.scan(edges, LABELS, memory="300K"))
    assert not spills
    advice = re.search(r"memory='(\w+)'", str(refusal.value))[1]
    assert np.isfinite(dh.separability(dh.scan(edges, LABELS, memory=advice)).auroc).all()
    with pytest.raises(dh.InputError, match="50 label records need at least"):
        dh.scan(edges, LABELS, memory="2K")
    with pytest.raises(dh.InputError, match="nodes and 50 label records"):
        len(dh.scan({"src": np.arange(9000), "dst": np.arange(9000) + 1}, LABELS, memory="99K"))


@pytest.mark.parametrize(
    ("text", "size"), [("2G", 2**31), ("1.5 kb", 1536), ("64MiB", 2**26), (10**9, 10**9), ("9", 9)]
)
def test_sizes(text, size):
    assert budget.read_size(text) == size


@pytest.mark.parametrize("memory", ["lots", "-1G", 0, True, float("nan"), "2 GG"])
def test_bad_sizes(memory):
    with pytest.raises(dh.InputError, match="memory must be a size"):
        dh.scan(shuffled_edges(), LABELS, memory=memory)


def test_faults_in_the_file(tmp_path):
    path = tmp_path / "edges.csv"
    path.write_text("src,dst,time,w\n0,1,0,1\n1,2,1,-1\n")
    with pytest.raises(dh.InputError, match=r"line 3.*negative"):
        dh.homophily(dh.scan(path, LABELS, weights="w"))
    with pytest.raises(dh.InputError, match="no edge joins two labelled nodes"):
        dh.homophily(dh.scan(path, {"node": ["a", "b"], "label": [0, 1]}))
    g = dh.scan(path, LABELS)
    assert len(g) == 2
    path.write_text("src,dst,time,w\n0,1,0,1\n")
    with pytest.raises(dh.InputError, match="has changed since it was scanned"):
        dh.homophily(g)


def test_the_command_scans_when_asked_or_when_the_file_would_not_fit(
    tmp_path, capsys, monkeypatch, spills
):
    for name, table in (("edges", shuffled_edges()), ("labels", LABELS)):
        pq.write_table(pa.table(table), tmp_path / name)
    command = ["analyze", str(tmp_path / "edges"), str(tmp_path / "labels"), "--format", "csv"]

    def run(*options):
        spills.clear()
        assert main([*command, *options]) == 0
        return capsys.readouterr().out, bool(spills)

    loaded, spilled = run()
    assert not spilled
    assert run("--memory", "400K") == (loaded, True)
    monkeypatch.setattr(budget, "free_memory", lambda: 800_000)
    assert run() == (loaded, True)
