"""Fuzz the core's entry points: python tests/fuzz/fuzz_core.py SECONDS [FIRST_SEED]

It records the calls that the public functions make on a random graph, and repeats each with an
argument damaged. A call may raise; it may not crash. Run it on a build with the sanitizers.
"""

import itertools
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from unittest import mock

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
import dynhom as dh
from dynhom import _core
from streams import Stream, random_scoring

SETTINGS = ("limit_simd", "max_threads", "recycle")
REFUSALS = (ValueError, TypeError, RuntimeError, IndexError, MemoryError, OverflowError)


def exercise(rng):
    nodes, events = [(6, 12), (70, 300), (5_000, 30), (900, 40_000)][rng.integers(4)]
    stream = Stream.random(rng, nodes, events, 5, rng.choice([2, 2, 5]), hubs=rng.choice([1, 30]))
    g = stream.vary(rng).graph() if rng.random() < 0.5 else stream.vary(rng).logged_graph()
    x = rng.random((nodes, rng.choice([1, 3, 16, 21]))).astype(rng.choice(["f4", "f8"]))
    scoring = random_scoring(rng, g)
    repr(dh.homophily(g, **scoring))
    dh.neighbor_counts(g[0])
    dh.propagate(g[0].to_scipy(), x, 2, rng.choice(["mean", "symmetric"]))
    dh.separability(g, 1, x if rng.random() < 0.5 else None, **scoring).to_frame()
    dh.diagnose(g)
    dh.auroc(rng.integers(2, size=nodes), x[:, 0].round(rng.integers(4)))
    monitor, ids = dh.Monitor(window=1), np.arange(nodes)
    for times in (np.full(nodes, step) for step in range(3)):
        edges = {"src": ids, "dst": rng.permutation(ids), "time": times}
        monitor.update(edges, {"node": ids, "time": times, "label": rng.integers(2, size=nodes)})
    dh.theory.best_depth(rng.random(4), rng.random(4), 3)
    dh.simulate.sis(dh.simulate.planted(30, 2, h_pos=0.7, h_neg=0.7, rng=rng), steps=2, rng=rng)


def recorded_calls(rng):
    calls = []

    def recording(function):
        def record(*arguments):
            calls.append((function, arguments))
            return function(*arguments)

        return record

    with ExitStack() as patches, suppress(dh.InputError):
        for name, item in list(vars(_core).items()):
            if isinstance(item, type):
                for method in list(vars(item)):
                    if method == "__init__" or not method.startswith("_"):
                        wrapped = recording(getattr(item, method))
                        patches.enter_context(mock.patch.object(item, method, wrapped))
            elif callable(item) and name not in SETTINGS:
                patches.enter_context(mock.patch.object(_core, name, recording(item)))
        exercise(rng)
    return calls


def damaged(rng, value):
    if isinstance(value, tuple) and value:
        at = rng.integers(len(value))
        return (*value[:at], damaged(rng, value[at]), *value[at + 1 :])
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        choices = [-(2**63), -1, 0, 1, value - 1, value + 1, 2 * value, 2**31, 2**62, 2**63 - 1]
        return choices[rng.integers(len(choices))]
    if isinstance(value, float):
        return rng.choice([np.nan, np.inf, -1.0, 0.0])
    if not isinstance(value, np.ndarray) or not value.size:
        return np.zeros(rng.integers(3), rng.choice(["u1", "f8"]))
    array, how = value.flatten(), rng.integers(6)
    if how == 0:
        return array[: rng.choice([0, 1, array.size - 1])].copy()
    if how == 1:
        return np.tile(array, 2)
    if how == 2 or array.dtype == bool:
        return rng.permutation(array).reshape(value.shape)
    if how == 3:
        array.view(np.uint8)[...] = rng.integers(256, size=array.nbytes)
    else:
        limits = [np.nan, np.inf, -np.inf, -1, 5e-324, 1e30]
        if array.dtype.kind != "f":
            own = np.iinfo(array.dtype)
            limits = [own.min, own.max, max(own.min, -2), min(int(array.max()) + 1, own.max)]
        array[rng.integers(array.size)] = limits[rng.integers(len(limits))]
    return array.reshape(value.shape)


def fuzz(seed):
    """Return how many damaged calls were answered, and how many refused."""
    rng = np.random.default_rng(seed)
    _core.limit_simd(seed % 3)
    calls = recorded_calls(rng)
    outcomes = [0, 0]
    for nth in rng.permutation(len(calls))[:60]:
        function, arguments = calls[nth]
        owner = arguments[:1] if type(arguments[0]).__module__ == _core.__name__ else ()
        for _ in range(4):
            fresh = [type(own).__new__(type(own)) for own in owner]
            try:
                made = fresh if function.__name__ == "__init__" else owner
                function(*made, *damaged(rng, arguments[len(owner) :]))
                outcomes[0] += 1
            except REFUSALS:
                outcomes[1] += 1
    _core.limit_simd(2)
    return outcomes


if __name__ == "__main__":
    deadline, total = time.process_time() + float(sys.argv[1]), np.zeros(2, int)
    for seed in itertools.count(int(sys.argv[2]) if len(sys.argv) > 2 else 0):
        print(f"\rseed {seed}: {total[0]:,} answered, {total[1]:,} refused", end="", flush=True)
        if time.process_time() > deadline:
            break
        total += fuzz(seed)
