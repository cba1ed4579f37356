"""The runs that take minutes and gigabytes, each against its target.

    python benchmarks/large_streams.py [monitor] [scan] [dask] [--scale 0.1] [--folder FOLDER]

`scan` and `dask` write their Parquet files to the folder, and use them again if they are there.
The exit status is 1 if a target is missed.
"""

import argparse
import io
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import dynhom as dh
from feeds import Feed
from harness import assert_agree, timed

HERE = Path(__file__).resolve().parent
M, GIB = 1_000_000, 2**30
Figure = tuple[str, float, str, float]  # what, the value, "<=" or ">=", and the target


def peak_of_this_process() -> float:
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024 / GIB


def in_a_process(*arguments: object) -> tuple[np.ndarray, float, float]:
    """The dynamic and static columns that a command prints, its seconds and its peak GiB."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    began = time.perf_counter()
    with subprocess.Popen([sys.executable, *map(str, arguments)], **pipes) as child:
        text, notes = child.stdout.read(), child.stderr.read()
        _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - began
    if status:
        raise SystemExit(notes)
    table = np.genfromtxt(io.StringIO(text), delimiter=",", names=True, usecols=(1, 2))
    return np.array([table["dynamic"], table["static"]]), seconds, usage.ru_maxrss * 1024 / GIB


def monitor(scale: float, folder: Path) -> Iterator[Figure]:
    """100 steps of 10M events over 10M nodes, of which 1% get a label record at each step."""
    feed, steps = Feed(10 * M, 10 * M), round(100 * scale)
    m, seconds, done = dh.Monitor(window=Feed.WINDOW), [], 0
    for step in range(steps):
        seconds.append(0.0)
        for batch in feed.batches(step):
            result, taken = timed(lambda batch=batch: m.update(**batch))
            seconds[-1] += taken
            done += len(result)
    result, taken = timed(m.close)
    assert done + len(result) == steps
    total = sum(seconds) + taken
    name = f"Monitor, {steps * 10:,}M events"
    yield f"{name}: millions a second", steps * 10 / total, ">=", 50
    yield f"{name}: peak GiB, with the generator", peak_of_this_process(), "<=", 2
    if steps >= 100:
        # A feed of a tenth the length is these steps and a close.
        yield "Monitor: time for 10x the events", total / (sum(seconds[:10]) + taken), "<=", 12


def files(folder: Path, nodes: int, per_step: int, steps: int) -> tuple[Path, Path]:
    place = folder / f"{nodes}-{per_step}-{steps}"
    if not (place / "labels.parquet").exists():
        # In a process of its own, since children inherit their parent's peak memory.
        script = f"from feeds import Feed; Feed({nodes}, {per_step}).write({str(place)!r}, {steps})"
        subprocess.run([sys.executable, "-c", script], check=True, cwd=HERE)
    return place / "edges.parquet", place / "labels.parquet"


def scan(scale: float, folder: Path) -> Iterator[Figure]:
    """200M events in 20 steps over 10M nodes, in random order, and a tenth as many events."""
    per_step = round(10 * M * scale)
    large, small = (files(folder, per_step, size, 20) for size in (per_step, per_step // 10))
    command = ["-m", "dynhom", "analyze", "--window", Feed.WINDOW, "--memory", "2G"]
    ours, seconds, peak = in_a_process(*command, "--format", "csv", *large)
    name = f"scan, {20 * per_step // M}M unsorted events"
    yield f"{name}: peak GiB ({seconds:.1f} s)", peak, "<=", 2
    tenth = in_a_process(*command, "--format", "csv", *small)[1]
    yield "scan: time for 10x the events", seconds / tenth, "<=", 12
    theirs, peer, peak = in_a_process(HERE / "duckdb_peer.py", *large, Feed.WINDOW, "2GiB")
    assert_agree(ours, theirs, 1e-9, name)
    yield f"{name}: against DuckDB ({peer:.1f} s, {peak:.2f} GiB)", peer / seconds, ">=", 3


def dask(scale: float, folder: Path) -> Iterator[Figure]:
    """From the files to separability at four depths: 256M unsorted events over 1M nodes."""
    from distributed import Client, LocalCluster

    paths = files(folder, M, 2 * M, round(128 * scale))
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    seconds, answers = [], []
    for workers in (1, 2):
        with LocalCluster(n_workers=workers, **options) as cluster, Client(cluster) as client:
            g = dh.scan(*paths, window=Feed.WINDOW)
            result, taken = timed(
                lambda g=g, c=client: dh.separability(g, sigma=1, rng=0, client=c)
            )
        seconds.append(taken)
        answers.append(result.auroc)
    assert_agree(*answers, 1e-12, "Dask")
    name = f"Dask: two workers ({seconds[1]:.1f} s) against one ({seconds[0]:.1f} s)"
    yield name, seconds[0] / seconds[1], ">=", 1.6


def main() -> int:
    runs = {"scan": scan, "monitor": monitor, "dask": dask}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("runs", nargs="*", metavar="RUN", help=f"any of {', '.join(runs)}")
    parser.add_argument("--scale", type=float, default=1.0, help="a share of the full size")
    parser.add_argument("--folder", type=Path, help="default: a temporary one")
    options = parser.parse_args()
    print("| Run | Measured | Target |\n|---|--:|--:|")
    missed = False
    with tempfile.TemporaryDirectory() as temporary:
        folder = (options.folder or Path(temporary)).resolve()
        for run in options.runs or runs:
            for name, value, side, target in runs[run](options.scale, folder):
                short = value > target if side == "<=" else value < target
                print(f"| {name} | {value:.2f} | {side} {target}{' missed' * short} |", flush=True)
                missed |= short
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
