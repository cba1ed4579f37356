"""What a library owes the process that it runs in."""

import os
import pickle
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib.util import find_spec

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from threadpoolctl import threadpool_limits

import dynhom as dh
from dynhom.threads import cpu_quota, thread_count
from streams import Stream

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses fork or /proc")
needs_torch = pytest.mark.skipif(not find_spec("torch"), reason="PyTorch is not installed")

JOB = """
import numpy as np
def job(*_):
    import dynhom as dh
    rng = np.random.default_rng(0)
    src, dst = rng.integers(9_000, size=(2, 200_000))
    g = dh.TemporalGraph(src, dst, src % 4, rng.integers(2, size=(5, 9_000)), threads=2)
    return dh.homophily(g, threads=2).dynamic[0] + dh.separability(g, 1, threads=2).auroc[0, 1]
"""


def run(script, **environment):
    """Run JOB and the script in a new interpreter, and return what they print."""
    command = [sys.executable, "-c", JOB + textwrap.dedent(script)]
    done = subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@linux_only
def test_a_forked_child_works_after_the_parent_has():
    script = """
        import multiprocessing
        expected = job()
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(pool.map(job, range(2)) == [expected] * 2 and job() == expected)
    """
    assert run(script) == "True"


@linux_only
@needs_torch
@pytest.mark.unsanitized
@pytest.mark.parametrize("order", ["dynhom, torch, sklearn.cluster", "sklearn.cluster, torch"])
def test_data_loader_workers_in_any_order_of_import(order):
    script = f"""
        import {order}
        torch.set_num_threads(2)
        torch.ones(2_000, 2_000).exp().sum()
        sklearn.cluster.KMeans(2, n_init=1).fit(np.arange(2_000.0)[:, None])
        loader = torch.utils.data.DataLoader(
            range(2), num_workers=2, collate_fn=job, multiprocessing_context="fork"
        )
        first, expected = list(loader), job()
        print(first == list(loader) == [expected] * 2)
    """
    assert run(script) == "True"


def test_python_threads_share_a_graph():
    stream = Stream.random(np.random.default_rng(0), 5_000, 150_000)
    g, x = stream.logged_graph(), np.arange(5_000.0)

    def work(nth):
        z = dh.propagate(g[nth % 4], x, 2)
        return np.r_[dh.homophily(g).static, dh.separability(g, 1).auroc[0], z]

    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(work, range(8))), [work(nth) for nth in range(4)] * 2)


@linux_only
def test_thread_limits_are_obeyed():
    script = """
        import os, dynhom as dh
        src = np.arange(300_000)
        g = dh.TemporalGraph(src, src // 2, None, src % 2)
        for threads in (None, 1, 3):
            dh.homophily(g, threads=threads)
            print(len(os.listdir("/proc/self/task")))
    """
    assert run(script, OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1").split() == ["1", "1", "3"]
    with threadpool_limits(1):
        assert thread_count() == 1


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, 1.5),
        ("0::/", {"cpu.max": "max 100000"}, np.inf),
        ("0::/pod/app", {"pod/cpu.max": "200000 100000", "pod/app/cpu.max": "max 100000"}, 2),
        (
            "3:memory:/a\n2:cpu:/a",
            {"cpu/cpu.cfs_quota_us": "50", "cpu/cpu.cfs_period_us": "100"},
            0.5,
        ),
        ("2:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100"}, np.inf),
    ],
)
def test_container_quotas_are_read(tmp_path, groups, files, expected):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert cpu_quota(tmp_path, groups) == expected


@pytest.mark.parametrize("kind", ["graph", "logged_graph"])
def test_graphs_and_results_pickle(kind):
    g = getattr(Stream.random(np.random.default_rng(0), 30, 300), kind)()
    dh.propagate(g[0], np.ones(30))
    copy = pickle.loads(pickle.dumps(g))
    for measure in (dh.homophily, dh.separability, lambda own: dh.neighbor_counts(own[0])):
        expected = measure(g).to_frame()
        assert measure(copy).to_frame().equals(expected)
        assert pickle.loads(pickle.dumps(measure(g))).to_frame().equals(expected)


@linux_only
@pytest.mark.parametrize(
    "call",
    ["dh.homophily(g)", "dh.separability(g)", "dh.propagate(g[-1], np.ones((n, 64)), 10_000)"],
)
def test_ctrl_c_stops_work_that_would_take_minutes(call):
    script = f"""
        import os, signal, threading, dynhom as dh
        signal.signal(signal.SIGINT, signal.default_int_handler)
        n = 100_000
        src, dst = np.random.default_rng(0).integers(n, size=(2, 2_000_000))
        g = dh.TemporalGraph(src, dst, src, np.arange(n) % 2, window="all", step=1)
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            {call}
        except KeyboardInterrupt:
            print("stopped", np.isfinite(job()))
    """
    assert run(script) == "stopped True"


@linux_only
@pytest.mark.unsanitized
def test_running_out_of_memory_is_a_memory_error():
    script = """
        import resource, dynhom as dh
        expected = job()
        src = np.arange(20_000_000) % 9_000
        g = dh.TemporalGraph(src, src[::-1] // 2, None, np.arange(9_000) % 2)
        in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (in_use + 100 * 2**20, -1))
        for call in (dh.homophily, dh.separability, lambda g: g[0].to_scipy()):
            try:
                call(g)
            except MemoryError:
                print("refused")
        resource.setrlimit(resource.RLIMIT_AS, (-1, -1))
        print(job() == expected)
    """
    assert run("import scipy.sparse\n" + textwrap.dedent(script)).split() == ["refused"] * 3 + [
        "True"
    ]


@pytest.mark.parametrize("events", [100, 100_000])
@pytest.mark.parametrize("column", ["src", "dst", "weights", "labels", "time"])
def test_arrays_changed_afterwards_cannot_break_a_kernel(column, events):
    rng = np.random.default_rng(0)
    stream = Stream.random(rng, 500, events, steps=1)
    stream.labels, stream.weights = stream.labels[[0, 0]].astype(np.int8), rng.random(events)
    g = stream.graph()
    noise = getattr(stream, column).view(np.uint8)
    noise[...] = rng.integers(256, size=noise.shape)
    for call in (dh.homophily, dh.separability, lambda g: dh.neighbor_counts(g[0])):
        if column in ("labels", "time"):
            with suppress(dh.InputError):
                assert len(call(g).to_frame())
        else:
            with pytest.raises(ValueError, match="changed after the graph was built"):
                call(g)
