import csv
import inspect
import io
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import dynhom as dh
import scenarios
from dynhom.cli import main

FILES = ("edges.csv", "labels.csv")
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX pipes and signals")


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs the command in an empty folder, and returns its status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


def save(world, names=("no", "yes")):
    with open(FILES[0], "w") as file:
        print("src,dst,time", file=file)
        for time, pairs in enumerate(world.pairs):
            file.writelines(f"n{a},n{b},{time}\n" for a, b in pairs.T.tolist())
    with open(FILES[1], "w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["node", "time", "label"])
        for time, labels in enumerate(world.labels):
            writer.writerows((f"n{node}", time, names[label]) for node, label in enumerate(labels))


def influenced(strength=1.0, **options):
    return scenarios.influenced(np.random.default_rng(0), strength, **options)


def columns_of(text):
    rows = list(csv.DictReader(io.StringIO(text)))
    return {name: [row[name] for row in rows] for name in rows[0]}


def numbers(cells):
    return np.array([cell or "nan" for cell in cells], float)


def test_demo_needs_no_files(run):
    status, out, err = run("demo", "--html", "demo.html")
    assert (status, err) == (0, "")
    assert "The graph helps, at depth 1" in out
    assert "The graph helps, at depth 1" in Path("demo.html").read_text()
    assert run("demo")[1] == out


@pytest.mark.parametrize(
    ("expected", "files", "options"),
    [
        (
            "collegemsg_among0",
            "collegemsg/CollegeMsg.txt collegemsg/labels_simulated.csv",
            "--window 604800 --origin 1082040961 --among 0",
        ),
        ("kfamily_method", "kfamily/edges.csv kfamily/labels_method.csv", ""),
        ("epigames_horizon2", "epigames/edges.csv epigames/labels.csv", "--horizon 2"),
        ("s50_directed", "s50/edges.csv s50/labels.csv", "--directed"),
        (
            "workplace",
            "workplace/tij_InVS.dat workplace/metadata.txt",
            "--time 0 --src 1 --dst 2 --window 86400",
        ),
    ],
)
def test_analyze_matches_the_expected_values(run, data, expected, files, options):
    paths = [data / name for name in files.split()]
    status, out, err = run("analyze", *paths, *options.split(), "--format", "csv")
    assert status == 0
    assert "Rows dropped" in err
    ours, theirs = columns_of(out), columns_of((data / "expected" / f"{expected}.csv").read_text())
    assert {"dynamic", "static", "scored"} <= ours.keys() & theirs.keys()
    for name in ours.keys() & theirs.keys():
        np.testing.assert_allclose(numbers(ours[name]), numbers(theirs[name]), atol=1e-9, rtol=0)


@pytest.mark.parametrize(
    ("command", "functions"),
    [("analyze", [dh.load, dh.homophily, dh.separability]), ("diagnose", [dh.load, dh.diagnose])],
)
def test_every_keyword_is_an_option(run, command, functions):
    keywords = {name for function in functions for name in inspect.signature(function).parameters}
    offered = run(command, "--help")[1].split()
    for keyword in keywords - {"g", "edges", "labels", "client"}:
        assert "--" + keyword.replace("_", "-") in offered


def test_options_reach_the_measures(run):
    save(influenced(), names=("a,b", "c"))
    Path("ids.txt").write_bytes(b"\xef\xbb\xbf" + b"".join(b"n%d \r\n" % n for n in range(300)))
    g = dh.load(*FILES, window=2, step=1, weights="count")
    mask = np.isin(g.nodes, [f"n{node}" for node in range(300)])
    who = {"among": "a,b", "mask": mask, "horizon": 2}
    h = dh.homophily(g, average="edge", confidence=0.9, chance=True, **who)
    s = dh.separability(g, 2, mu=2, sigma=3, norm="symmetric", rng=5, **who)
    options = (
        "--window 2 --step 1 --weights count --among a,b --mask ids.txt --horizon 2 --rng 5"
        " --average edge --confidence 0.9 --chance --layers 2 --mu 2 --sigma 3"
        " --norm symmetric -o out.csv"
    )
    assert run("analyze", *FILES, *options.split())[:2] == (0, "")
    table = columns_of(Path("out.csv").read_text())
    for name, values in {
        "dynamic": h.dynamic,
        "h_a,b": h.by_class[:, 0],
        "interval_low": h.interval[:, 0],
        "chance": h.chance,
        "auroc_2": s.auroc[:, 2],
        "theory_var_pos_2": h.theory(2, 2, 3).var_pos[:, 2],
    }.items():
        np.testing.assert_array_equal(numbers(table[name]), values)


def test_the_summary_says_what_was_assumed(run, data):
    out = run("analyze", data / "kfamily/edges.csv", data / "kfamily/labels_adopted.csv")[1]
    text = " ".join(out.split())
    for phrase in ["undirected", "Rows dropped", "undefined in 1 of 10", "stay the same"]:
        assert phrase in text
    for phrase in ["carried forward", "can still change", "theory_auroc_1", "not bounds"]:
        assert phrase in text


def test_theory_prints_the_formulas(run):
    out = run("theory", "--h-pos", 0.2, "--h-neg", 0.3, "--sigma", 2, "--format", "json")[1]
    result = json.loads(out)
    assert result["best_depth"] == 2
    auroc = dh.theory.auroc(0.2, 0.3, np.arange(5), sigma=2)
    assert [row["auroc"] for row in result["rows"]] == auroc.tolist()


def test_diagnose_chooses_a_window(run):
    save(influenced(window=3, degree=2))
    status, out, _ = run("diagnose", *FILES, "--window", "6,1,3", "--step", 1, "--format", "json")
    result = json.loads(out)
    assert (status, result["helps"], result["depth"], result["window"]) == (0, True, 1, "3")
    assert result["interval"][0] < result["lift"] < result["interval"][1]


@pytest.mark.parametrize(
    ("strength", "options", "status"),
    [(1, [], 0), (0, [], 3), (np.arange(20) < 17, [], 3), (1, ["--horizon", 9], 4)],
)
def test_a_pipeline_can_ask_for_the_verdict_as_a_status(run, strength, options, status):
    save(influenced(strength))
    assert run("diagnose", *FILES, *options)[0] == 0
    assert run("diagnose", *FILES, *options, "--require-help")[0] == status


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("analyze missing.csv labels.csv", "missing.csv"),
        ("analyze edges.csv labels.csv --window 1d", "--time-unit"),
        ("analyze edges.csv labels.csv --among maybe", "not one of the classes"),
        ("analyze edges.csv labels.csv --horizon x", "--horizon"),
        ("analyze edges.csv labels.csv --layers -1", "layers"),
        ("analyze edges.csv labels.csv --mask labels.csv", "not a node"),
        ("analyze edges.csv labels.csv -o nowhere/out.csv", "no folder"),
        ("analyze edges.csv labels.csv -o ./labels.csv", "already reads"),
        ("analyze edge*.csv labels.csv -o edges.csv", "already reads"),
        ("analyze edges.csv labels.csv --features labels.csv", "--layers"),
        ("diagnose edges.csv labels.csv --window 1,2", "--step"),
        ("theory --h-pos 2 --h-neg 0.5", "--h-pos"),
        ("theory --h-pos nan --h-neg 0.5", "--h-pos"),
        ("demo --rng -1", "rng"),
        ("", "COMMAND"),
    ],
)
def test_a_fault_is_one_line_and_changes_no_file(run, arguments, words):
    Path(FILES[0]).write_text("src,dst,time\na,b,0\n")
    Path(FILES[1]).write_text("node,label\na,no\nb,yes\n")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, out, err = run(*arguments.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert words in err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_minus_one_is_explained_in_the_commands_terms(run):
    Path(FILES[0]).write_text("src,dst\na,b\nb,c\n")
    Path(FILES[1]).write_text("node,label\na,0\nb,1\nc,-1\n")
    err = run("analyze", *FILES)[2]
    assert "--unknown -1" in err
    assert "--unknown None" in err
    assert "2 classes" in run("analyze", *FILES, "--unknown", "-1")[1]
    assert "3 classes" in run("analyze", *FILES, "--unknown", "None")[1]


def start_long_output():
    options = ["theory", "--h-pos", "0.9", "--h-neg", "0.9", "--layers", "20000"]
    process = subprocess.Popen(
        [sys.executable, "-m", "dynhom", *options],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        # A shell leaves SIGINT ignored in the jobs that it runs in the background.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert process.stdout.readline().startswith(b"The theory")
    return process


@posix_only
@pytest.mark.unsanitized
def test_a_closed_pipe_ends_quietly():
    with start_long_output() as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@posix_only
@pytest.mark.unsanitized
def test_ctrl_c_ends_quietly():
    with start_long_output() as process:
        process.send_signal(signal.SIGINT)
        assert (process.communicate()[1], process.returncode) == (b"", 130)


def test_rows_quoted_in_a_message_are_left_as_they_are(run):
    Path(FILES[0]).write_text("src,dst\nx,y\n")
    Path(FILES[1]).write_text("node,label\na,0\nb,1\n")
    assert "src='x'" in run("analyze", *FILES)[2]
