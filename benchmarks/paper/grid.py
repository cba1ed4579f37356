"""Every model at every depth on one data set, cached so that an interrupted grid resumes."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from pathlib import Path

import numpy as np
from epidemics import SPLITS, Run, simulate
from predictors import DEPTHS, FEWEST_NEW_CASES
from training import Example, aurocs_of, examples_of, shuffled_batches, train

from dynhom.files import atomic_write

CHECKPOINT_STEPS = 100


@dataclass(frozen=True)
class Settings:
    data: Path
    cache: Path
    runs: int = 20
    updates: int = 3000
    learning_rate: float | None = None  # None gives each model its own


@dataclass(frozen=True)
class Trained:
    """AUROCs of shape (depths, runs, steps), and the CPU seconds of training at each depth."""

    validation: np.ndarray
    test: np.ndarray
    seconds: np.ndarray


@lru_cache(maxsize=1)
def splits_of(dataset: str, settings: Settings) -> dict[str, list[Run]]:
    return {split: simulate(dataset, split, settings.runs, settings.data) for split in SPLITS}


def trained(dataset: str, model: str, settings: Settings) -> Trained:
    splits = splits_of(dataset, settings).values()

    def compute() -> Trained:
        examples = ([examples_of(run) for run in runs] for runs in splits)
        return train_every_depth(
            model, *examples, settings.updates, FEWEST_NEW_CASES, settings.learning_rate
        )

    return cached(dataset, model, list(chain(*splits)), settings, compute)


def cached(
    dataset: str, model: str, runs: list[Run], settings: Settings, compute: Callable[[], Trained]
) -> Trained:
    # Other versions of NumPy or NetworkX may simulate other epidemics, which need new models.
    fingerprint = zlib.crc32(np.array([run.labels for run in runs], np.int8))
    parts = dataset, model, settings.updates, settings.learning_rate, f"{fingerprint:08x}.npz"
    path = settings.cache / "-".join(str(part) for part in parts if part is not None)
    if not path.exists():
        result = compute()
        settings.cache.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as file:
            np.savez(file, **vars(result))
        print(f"trained {model} on {dataset} in {result.seconds.sum():.0f} s", flush=True)
    with np.load(path) as saved:
        return Trained(**saved)


def train_every_depth(
    model: str,
    training: list[list[Example]],
    validation: list[list[Example]],
    test: list[list[Example]],
    updates: int,
    fewest: int = 1,
    peak: float | None = None,
) -> Trained:
    """Each split is a list of runs of steps. Steps with `fewest` positives or more are scored."""
    learn_from = shuffled_batches(model, list(chain(*training)))
    check_on = shuffled_batches(model, list(chain(*validation)), CHECKPOINT_STEPS)
    if model == "GCN":
        updates *= 2  # it converges slowest, and most of our comparisons rest on it
    networks, seconds = zip(
        *(train(model, depth, learn_from, check_on, updates, peak) for depth in DEPTHS), strict=True
    )

    def aurocs(runs: list[list[Example]]) -> np.ndarray:
        table = np.full((sum(map(len, runs)), len(DEPTHS)), np.nan)
        for row, example in zip(table, chain(*runs), strict=True):
            if example.has_both_classes and example.target.sum() >= fewest:
                row[:] = aurocs_of(model, networks, example)
        return table.T.reshape(len(DEPTHS), len(runs), -1)

    return Trained(aurocs(validation), aurocs(test), np.array(seconds))
