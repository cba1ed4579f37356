"""Train the paper's seven GNNs on its six graphs, and see which measure follows their AUROC.

    python benchmarks/paper/run.py DATA

DATA holds collegemsg/CollegeMsg.txt and bitcoin-otc/soc-sign-bitcoinotc.csv, both from
https://snap.stanford.edu/data/, and kfamily/ and epigames/, converted from the R package
netdiffuseR as docs/paper.md describes. Trained models' scores are cached, so a run resumes.
"""

import argparse
import csv
import io
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import real_labels
from epidemics import DATASETS, GENERATORS, Run
from figure import draw_over_time
from grid import Settings, splits_of, trained
from models import MODELS
from predictors import (
    DEPTHS,
    PREDICTORS,
    advised_depth,
    best_position,
    on_busy_steps,
    predict,
    separability,
    spearman,
)

from dynhom.files import atomic_write

Row = dict[str, object]
Tables = dict[str, list[Row]]


def study(dataset: str, models: list[str], settings: Settings, split: str) -> Tables:
    warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
    warnings.filterwarnings("ignore", "Mean of empty slice")
    if dataset in real_labels.STUDIES:
        return {"real_labels": list(real_labels.compare(dataset, models, settings))}
    splits = splits_of(dataset, settings)
    runs = splits[split]
    each = [predict(run) for run in runs]
    predicted = {name: np.stack([one[name] for one in each], axis=1) for name in PREDICTORS}
    cost = _seconds_of_separability(runs)
    tables: Tables = {"results": [], "models": [], "depths": [], "over_time": []}
    for model in models:
        result = trained(dataset, model, settings)
        position = best_position(on_busy_steps(result.validation, splits["validation"]))
        actual = on_busy_steps(getattr(result, split), runs)
        guesses = {name: values[position] for name, values in predicted.items()}
        cell = {"dataset": dataset, "model": model}
        tables["results"] += [cell | row for row in _agreement(guesses, actual[position])]
        tables["models"].append(
            cell
            | {"depth": DEPTHS[position]}
            | {f"auroc_{d}": np.nanmean(at) for d, at in zip(DEPTHS, actual, strict=True)}
            | {"training_seconds": result.seconds.sum(), "separability_seconds": cost}
        )
        if model == "GCN":
            tables["depths"].append(cell | _advice(splits["validation"], actual))
            curves = guesses | {"auroc": actual[position]}
            tables["over_time"].append(cell | _mean_curves(curves, actual[position]))
    return tables


def _agreement(guesses: dict[str, np.ndarray], actual: np.ndarray) -> Iterator[Row]:
    for name, guess in guesses.items():
        by_run = np.array(list(map(spearman, guess, actual)))
        defined = by_run[np.isfinite(by_run)]
        yield {
            "predictor": name,
            "spearman": defined.mean(),
            "spread": defined.std(),
            "mae": np.nanmean(abs(guess - actual)),
            "runs": len(defined),
        }


def _advice(validation: list[Run], actual: np.ndarray) -> Row:
    """What is lost by training at the depth that `diagnose` advises on most validation runs."""
    advised = [advised_depth(run) for run in validation]
    votes = np.array([advised.count(depth) for depth in DEPTHS])
    aurocs = np.nanmean(actual, axis=(1, 2))
    return {
        "advised": DEPTHS[votes.argmax()],
        "votes": votes.max(),
        "best": DEPTHS[aurocs.argmax()],
        "loss": aurocs.max() - aurocs[votes.argmax()],
    }


def _mean_curves(curves: dict[str, np.ndarray], actual: np.ndarray) -> Row:
    """Means over the runs that count at each step, where at least a quarter of them do."""
    counted = np.isfinite(actual) & (np.isfinite(actual).mean(axis=0) >= 0.25)
    return {name: np.nanmean(np.where(counted, at, np.nan), axis=0) for name, at in curves.items()}


def _seconds_of_separability(runs: list[Run]) -> float:
    began = time.process_time()
    for run in runs:
        separability(run)
    return time.process_time() - began


def _write(path: Path, rows: list[Row]) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0], lineterminator="\n")
    writer.writeheader()
    for row in rows:
        writer.writerow({k: f"{v:.4f}" if isinstance(v, float) else v for k, v in row.items()})
    with atomic_write(path) as file:
        file.write(text.getvalue().encode())
    print(f"wrote {path}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    everything = [*DATASETS, *real_labels.STUDIES]
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--datasets", nargs="+", choices=everything, default=everything)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--runs", type=int, default=Settings.runs, help="for each split")
    parser.add_argument("--updates", type=int, default=Settings.updates, help="the base count")
    parser.add_argument("--learning-rate", type=float, help="one peak rate for every model")
    parser.add_argument("--split", choices=("test", "validation"), default="test")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache" / "dynhom-paper")
    parser.add_argument("--output", type=Path, default=Path(__file__).parent)
    options = parser.parse_args()
    if options.runs < 1 or options.updates < 60:
        parser.error("--runs must be at least 1, and --updates at least 60")
    for dataset in options.datasets:
        if dataset not in GENERATORS and not (options.data / dataset).is_dir():
            parser.error(f"{options.data / dataset} is missing; --help says where to get it")

    settings = Settings(
        options.data, options.cache, options.runs, options.updates, options.learning_rate
    )
    work = partial(study, models=options.models, settings=settings, split=options.split)
    tables: Tables = {}
    with ProcessPoolExecutor(options.jobs, get_context("spawn")) as pool:
        for found in (pool.map if options.jobs > 1 else map)(work, options.datasets):
            for name, rows in found.items():
                tables.setdefault(name, []).extend(rows)
    options.output.mkdir(parents=True, exist_ok=True)
    if curves := tables.pop("over_time", []):
        draw_over_time(curves, options.output / "over_time.png")
    for name, rows in tables.items():
        if rows:
            _write(options.output / f"{name}.csv", rows)


if __name__ == "__main__":
    main()
