"""How often `diagnose` is right on simulations whose truth is known.

python benchmarks/calibration.py [--runs 200]
"""

import argparse
import sys
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import dynhom as dh
import scenarios

Trial = Callable[[np.random.Generator], bool]
SMALL, CLEAR = scenarios.STRENGTH_OF_SMALL_LIFT, 2 * scenarios.STRENGTH_OF_SMALL_LIFT
WINDOWS = (1, 3, 6)


@dataclass(frozen=True)
class Check:
    name: str
    trial: Trial
    least: float = 0.0
    most: float = 1.0

    def rate(self, runs: int, first_seed: int = 0) -> float:
        seeds = range(first_seed, first_seed + runs)
        return sum(self.trial(np.random.default_rng(seed)) for seed in seeds) / runs


def helps(world: Callable[[np.random.Generator], scenarios.World]) -> Trial:
    return lambda rng: dh.diagnose(world(rng).graph()).helps is True


def finds_depth(depth: int) -> Trial:
    return lambda rng: (
        dh.diagnose(scenarios.influenced(rng, SMALL, depth=depth).graph()).depth == depth
    )


def finds_window(window: int) -> Trial:
    def trial(rng: np.random.Generator) -> bool:
        world = scenarios.influenced(rng, SMALL, window=window, degree=2)
        return dh.diagnose({length: world.graph(length) for length in WINDOWS}).window == window

    return trial


def is_the_change(shifts: np.ndarray) -> bool:
    return len(shifts) == 1 and abs(shifts[0] - scenarios.CHANGE_STEP) <= 2


def finds_change(before: float, after: float) -> Trial:
    strength = np.where(np.arange(scenarios.STEPS) < scenarios.CHANGE_STEP, before, after)
    return lambda rng: is_the_change(
        dh.diagnose(scenarios.influenced(rng, strength).graph()).shifts
    )


def blames_base_rates(rng: np.random.Generator) -> bool:
    found = dh.diagnose(scenarios.base_rate_jump(rng).graph())
    return is_the_change(found.base_rate_shifts) and not len(found.shifts)


CHECKS = [
    *(Check(f"helps, wrongly: {w.__name__}", helps(w), most=0.05) for w in scenarios.UNRELATED),
    Check("helps: lift 0.05", helps(lambda rng: scenarios.influenced(rng, SMALL)), 0.95),
    Check("helps: the same by heterophily", helps(lambda r: scenarios.influenced(r, -SMALL)), 0.95),
    *(Check(f"depth {depth} found", finds_depth(depth), 0.9) for depth in (1, 2)),
    *(Check(f"window {window} found", finds_window(window), 0.9) for window in (1, 3)),
    Check("end of a lift of 0.05 found", finds_change(SMALL, 0), 0.9),
    Check("start of a lift of 0.12 found", finds_change(0, CLEAR), 0.9),
    Check("jump in base rates told apart", blames_base_rates, 0.9),
]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=1000)
    args = parser.parse_args()
    misses = 0
    for check in CHECKS:
        rate = check.rate(args.runs, args.first_seed)
        missed = not check.least <= rate <= check.most
        misses += missed
        print(f"{check.name:<40}{rate:7.1%}{'  MISSED' * missed}", flush=True)
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
