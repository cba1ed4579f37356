"""The comparison with trained GNNs, in a tiny form."""

import csv
import importlib.util
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).resolve().parents[1] / "benchmarks" / "paper" / "run.py"


@pytest.mark.unsanitized
@pytest.mark.skipif(not importlib.util.find_spec("torch_geometric"), reason="needs PyG")
def test_a_tiny_grid_trains_every_model_and_resumes(tmp_path):
    def run():
        options = ["--datasets", "regular", "--runs", "1", "--updates", "60", "--jobs", "1"]
        folders = [tmp_path, "--cache", tmp_path / "cache", "--output", tmp_path]
        done = subprocess.run(
            [sys.executable, SCRIPT, *folders, *options], capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout, (tmp_path / "results.csv").read_text()

    log, table = run()
    assert log.count("trained") == 7
    assert table.startswith("dataset,model,predictor,spearman,spread,mae,runs\n")
    found = {(row["model"], row["predictor"]): row for row in csv.DictReader(table.splitlines())}
    assert len(found) == 7 * 5
    correlations = [float(found["SGC", name]["spearman"]) for name in ("static", "separability")]
    assert correlations[0] < 0.8 < correlations[1]
    assert (tmp_path / "over_time.png").stat().st_size

    log, again = run()
    assert "trained" not in log
    assert again == table
