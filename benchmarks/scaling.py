"""How the kernels scale with threads, and how near they come to the speed of memory.

    python benchmarks/scaling.py [--huge]

With --huge it instead counts one step of more than 2^31 half-edges, which needs about 18 GiB.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

import dynhom as dh
from harness import PeakMemory, timed
from workloads import Workload, make_workload

K, M = 1_000, 1_000_000


def count(w: Workload, threads: int) -> np.ndarray:
    g = dh.TemporalGraph(w.src, w.dst, w.time, w.labels, threads=threads)
    return dh.homophily(g, threads=threads).dynamic


def bandwidth() -> float:
    """Bytes a second that two threads read."""
    halves = np.ones((2, 1 << 26), np.int64)
    with ThreadPoolExecutor(2) as pool:
        return halves.nbytes / min(
            timed(lambda: list(pool.map(np.max, halves)))[1] for _ in range(5)
        )


def scaling() -> None:
    speed = bandwidth()
    print(f"Two threads read {speed / 1e9:.1f} GB/s.\n")
    print("| Job | Speed-up on 2 threads | Serial fraction | Share of memory bandwidth |")
    print("|---|--:|--:|--:|")

    def report(name: str, work: partial[np.ndarray], traffic: float) -> None:
        one, two = np.min(
            [[timed(partial(work, threads=n))[1] for n in (1, 2)] for _ in range(7)], 0
        )
        serial = max(2 * two / one - 1, 0)
        print(
            f"| {name} | {one / two:.2f} | {serial:.0%} | {traffic / two / speed:.0%} |", flush=True
        )

    for name, w in {
        "one step of 10M events": make_workload(10 * M, M, 1),
        "a hub with 10M neighbours": Workload(
            np.zeros(10 * M, np.int64),
            np.random.default_rng(0).permutation(10 * M) + 1,
            np.zeros(10 * M, np.int64),
            np.random.default_rng(1).integers(2, size=(2, 10 * M + 1), dtype=np.int8),
        ),
        "20 steps of 1M events": make_workload(20 * M, M, 20),
        "1,000 steps of 5,000 events": make_workload(5 * M, 200 * K, K),
    }.items():
        # The checks read the three columns and the labels, and counting reads the ends again.
        report(f"homophily, {name}", partial(count, w), 40 * len(w.src) + w.labels.nbytes)

    w = make_workload(10 * M, M, 1)
    step = dh.TemporalGraph(w.src, w.dst, None, w.labels[0])[0]
    entries = step.to_scipy().nnz
    for width in (16, 64):
        x = np.ones((M, width), np.float32)
        traffic = 3 * (entries * (4 + 4 * width) + 2 * x.nbytes)
        report(f"propagate, width {width}", partial(dh.propagate, step, x, 3), traffic)

    print("\n| Nodes | Extra memory for each of 64 threads |\n|---|--:|")
    for nodes in (M, 10 * M, 100 * M):
        w, peaks = make_workload(8 * M, nodes, 1), []
        for threads in (1, 64):
            with PeakMemory() as memory:
                count(w, threads)
            peaks.append(memory.bytes)
        print(f"| {nodes:,} | {(peaks[1] - peaks[0]) / 63 / 2**20:.1f} MiB |")


def huge() -> None:
    """A ring in which each node is joined to the next `reach`, so that the answer is known."""
    nodes, reach = 66_000, 16_300
    src = np.tile(np.arange(nodes, dtype=np.int32), reach)
    dst = np.empty((reach, nodes), np.int32)
    for offset in range(reach):
        dst[offset] = np.roll(src[:nodes], -1 - offset)
    g = dh.TemporalGraph(src, dst.ravel(), None, np.arange(nodes) % 2)
    h, seconds = timed(lambda: dh.homophily(g))
    np.testing.assert_allclose(
        [h.static[0], h.dynamic[0]], [0.5, (reach + 1) / (2 * reach + 1)], 1e-14
    )
    print(f"{2 * len(src):,} half-edges (2^31 is {2**31:,}) counted exactly in {seconds:.0f} s")


if __name__ == "__main__":
    huge() if "--huge" in sys.argv else scaling()
