"""The same comparison on recorded labels: train on early steps, and test on the later ones."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from epidemics import Run
from grid import Settings, Trained, cached, train_every_depth
from predictors import best_position, predict, spearman
from training import examples_of

import dynhom as dh

RESAMPLES = 2000


@dataclass(frozen=True)
class Study:
    labels: str
    steps: int  # those that have a next label
    training_steps: int  # one step for validation follows, and then the test steps


STUDIES = {"kfamily": Study("labels_adopted.csv", 9, 2), "epigames": Study("labels.csv", 14, 3)}


def compare(dataset: str, models: list[str], settings: Settings) -> Iterator[dict[str, object]]:
    study, folder = STUDIES[dataset], settings.data / dataset
    graph = dh.load(folder / "edges.csv", folder / study.labels)
    labels = np.array([step.labels for step in graph])
    run = Run(graph, labels, 2.0 * labels[..., None] - 1)
    test = slice(study.training_steps + 1, study.steps)
    predicted = predict(run)
    for model in models:
        result = _trained(dataset, model, run, test, settings)
        position = best_position(result.validation)
        actual = result.test[position, 0]
        for name, values in predicted.items():
            guess = values[position, test]
            low, high = _interval(guess, actual)
            yield {
                "dataset": dataset,
                "model": model,
                "predictor": name,
                "spearman": spearman(guess, actual),
                "low": low,
                "high": high,
                "mae": np.nanmean(abs(guess - actual)),
                "auroc": np.nanmean(actual),
                "steps": np.isfinite(guess + actual).sum(),
            }


def _trained(dataset: str, model: str, run: Run, test: slice, settings: Settings) -> Trained:
    def train() -> Trained:
        examples, cut = examples_of(run), test.start - 1
        splits = [examples[:cut]], [examples[cut : test.start]], [examples[test]]
        # A few steps are learnt in far fewer updates than hundreds are.
        return train_every_depth(
            model, *splits, settings.updates // 10, peak=settings.learning_rate
        )

    return cached(dataset, model, [run], settings, train)


def _interval(guess: np.ndarray, actual: np.ndarray) -> np.ndarray:
    """A 95% percentile interval for the correlation, from resampling the steps."""
    picks = np.random.default_rng(0).integers(len(guess), size=(RESAMPLES, len(guess)))
    return np.nanpercentile([spearman(guess[at], actual[at]) for at in picks], [2.5, 97.5])
