"""Times dynhom beside its peers on one job, after checking that their answers agree."""

import ctypes
import gc
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

LEAST_ROUNDS, ENOUGH_ROUNDS = 3, 15
LEAST_SECONDS, ENOUGH_SECONDS = 0.8, 5.0
HOPELESS = 2.5  # a peer this much slower than the best on its first run is not run again


@dataclass(frozen=True)
class Case:
    """A module of cases/ has `cases(data)`, which yields these; `data` is a folder or None.

    `prepare` builds the inputs, untimed, and returns the contenders by name, ours as "dynhom". Each
    returns an array or a tuple of arrays. `target` is the least ratio of the best peer's time to
    ours. With `tolerance=None` the answers cannot be compared, as for random draws.
    """

    name: str
    prepare: Callable[[], dict[str, Callable[[], Any]]]
    target: float = 2.0
    tolerance: float | None = 1e-9
    events: int | None = None


@dataclass(frozen=True)
class Outcome:
    case: Case
    seconds: dict[str, float]
    peak_bytes: int

    @property
    def peer(self) -> str:
        return min((name for name in self.seconds if name != "dynhom"), key=self.seconds.get)

    @property
    def ratio(self) -> float:
        return self.seconds[self.peer] / self.seconds["dynhom"]


def measure(case: Case) -> Outcome:
    contenders = case.prepare()
    with PeakMemory() as memory:
        expected, first = timed(contenders["dynhom"])
    runs = {"dynhom": [first]}
    for name, contender in contenders.items():
        if name != "dynhom":
            answer, seconds = timed(contender)
            runs[name] = [seconds]
            if case.tolerance is not None:
                assert_agree(expected, answer, case.tolerance, f"{case.name}: {name}")
            del answer
    del expected
    best_peer = min(seconds[0] for name, seconds in runs.items() if name != "dynhom")
    racing = [n for n, s in runs.items() if n == "dynhom" or s[0] < HOPELESS * best_peer + 0.1]
    # Taking turns spreads any drift in the machine's speed over all contenders.
    rounds, seconds = 1, 0.0
    while (
        rounds < LEAST_ROUNDS
        or seconds < LEAST_SECONDS
        or (rounds < ENOUGH_ROUNDS and seconds < ENOUGH_SECONDS)
    ):
        for name in racing:
            runs[name].append(timed(contenders[name])[1])
            seconds += runs[name][-1]
        rounds += 1
    return Outcome(case, {name: min(own) for name, own in runs.items()}, memory.bytes)


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    began = time.perf_counter()
    answer = work()
    return answer, time.perf_counter() - began


def best_seconds(work: Callable[[], Any], runs: int = 5) -> float:
    return min(timed(work)[1] for _ in range(runs))


def assert_agree(ours: Any, theirs: Any, tolerance: float, what: str) -> None:
    pairs = zip(ours, theirs, strict=True) if isinstance(ours, tuple) else [(ours, theirs)]
    for one, other in pairs:
        np.testing.assert_allclose(one, other, rtol=tolerance, atol=tolerance, err_msg=what)


class PeakMemory:
    """The most resident memory that this process gained inside the block. Needs Linux and glibc."""

    bytes = 0

    def __enter__(self) -> "PeakMemory":
        gc.collect()
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")
        self._before = self._read("VmRSS")
        return self

    def __exit__(self, *_: object) -> None:
        self.bytes = max(self._read("VmHWM") - self._before, 0)

    @staticmethod
    def _read(field: str) -> int:
        lines = Path("/proc/self/status").read_text().splitlines()
        return next(int(line.split()[1]) * 1024 for line in lines if line.startswith(field))
