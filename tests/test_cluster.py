import os
from functools import partial

import numpy as np
import pytest

import dynhom as dh
from dynhom import cluster
from dynhom.cli import main
from dynhom.scanning import budget
from dynhom.tables.reader import Reader
from event_tables import Tables, assert_close

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.unsanitized
MEASURED = ("auroc", "average_precision", "separation", "var_pos", "var_neg")


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, processes=True, **options) as workers,
        distributed.Client(workers, set_as_default=False) as client,
    ):
        yield client


@pytest.mark.parametrize("seed", range(8))
def test_dask_equals_load(seed, client, tmp_path, monkeypatch):
    rng = np.random.default_rng([5, seed])
    tables = Tables.random(rng)
    loaded = tables.loaded()
    monkeypatch.setattr(budget.Budget, "capacity", int(rng.choice([150, 10_000])))
    monkeypatch.setattr(cluster, "_SMALLEST_SHARE", 200)
    monkeypatch.setattr(cluster, "_TASKS_PER_THREAD", 1)
    g = dh.scan(tables.write_edges(tmp_path / "edges", rng), tables.labels, **tables.options)
    g = loaded if seed == 7 else g
    found = dh.homophily(g, **tables.scoring, client=client)
    assert_close(found, dh.homophily(loaded, **tables.scoring))
    assert g.dropped == loaded.dropped
    if seed % 2:
        options = {"layers": 2, "sigma": 0.5, "rng": 1, "draws": 2}
        found = dh.separability(g, **options, client=client)
        assert_close(found, dh.separability(loaded, **options), MEASURED)


@pytest.fixture
def files(tmp_path):
    rng = np.random.default_rng(0)
    edges = dict(zip(("src", "dst", "time"), rng.integers(20, size=(3, 2000)), strict=True))
    labels = tmp_path / "labels.csv"
    labels.write_text("node,label\n" + "".join(f"{node},{node % 2}\n" for node in range(20)))
    return Tables(edges, {}, {}, {}).write_edges(tmp_path / "edges", rng), labels


def test_the_client_reads_no_edges(client, files, monkeypatch):
    read, real = [], Reader.batches
    monkeypatch.setattr(Reader, "batches", lambda own, *rest: read.append(own.what) or real(own))
    dh.homophily(dh.scan(*files), client=client)
    assert read == ["labels"]


def test_the_command_takes_a_scheduler(client, files, capsys):
    command = ["analyze", *map(str, files), "--layers", "1", "--format", "csv"]
    assert main(command) == 0
    alone = capsys.readouterr().out
    assert main([*command, "--scheduler", client.scheduler.address]) == 0
    assert capsys.readouterr().out == alone


def test_faults_come_back_from_the_workers(client, tmp_path):
    path = tmp_path / "edges.csv"
    path.write_text("src,dst,time\n0,1,0\n1,,1\n")
    with pytest.raises(dh.InputError, match="line 3"):
        dh.homophily(dh.scan(path, [0, 1]), client=client)
    with pytest.raises(dh.InputError, match=r"must be a dask\.distributed\.Client"):
        dh.homophily(dh.scan(path, [0, 1]), client="127.0.0.1")


def test_a_worker_may_die_midway(client, files, tmp_path, monkeypatch):
    def dying(marker, real, work, pieces, span, first, threads):
        if first >= 10 and not marker.exists():
            marker.touch()
            os._exit(1)
        return real(work, pieces, span, first, threads)

    marker = tmp_path / "died"
    monkeypatch.setattr(cluster, "_whole", partial(dying, marker, cluster._whole))
    assert_close(dh.homophily(dh.scan(*files), client=client), dh.homophily(dh.load(*files)))
    assert marker.exists()
