import io
import json
import multiprocessing
import os
import sys
import time

import numpy as np
import pytest

import dynhom as dh
from dynhom.cli import main
from dynhom.monitoring.follower import Follower
from dynhom.presentation.records import records
from event_tables import Tables

SMALL = b"""{"node": "a", "time": 0, "label": 0}
{"node": 7, "time": 0, "label": 1}
{"src": "a", "dst": "7", "time": 0}
{"src": "a", "dst": 7, "time": 1}
{"node": "a", "time": 2, "label": 1}
{"src": "a", "dst": 7, "time": 2}
"""


def lines_of(tables, rng, jitter):
    """Rows with no time come first, and the rest are shuffled a little."""
    rows = [*records(tables.labels), *records(tables.edges)]
    times = [row.get("time", -99) + jitter * rng.random() for row in rows]
    return [json.dumps(rows[at]).encode() + b"\n" for at in np.argsort(times)]


@pytest.fixture
def watch(monkeypatch, capsys):
    def run(data, *options):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        status = main(["watch", *map(str, options)])
        out, err = capsys.readouterr()
        return status, list(map(json.loads, out.splitlines())), err

    return run


@pytest.mark.parametrize("seed", range(8))
def test_lines_equal_load_and_do_not_depend_on_the_reads(seed):
    rng = np.random.default_rng([3, seed])
    tables = Tables.random(rng, events=150)
    data = b"".join(lines_of(tables, rng, 3))

    def written(cuts, **options):
        monitor, lines = dh.Monitor(**tables.options, **tables.scoring, **options), []
        follower = Follower(monitor, lines.append, replay=True)
        for begin, end in zip([0, *cuts], [*cuts, None], strict=True):
            follower.take(data[begin:end])
        follower.end(close=True)
        return lines

    cuts = np.sort(rng.integers(len(data), size=15)).tolist()
    assert written(cuts, lateness=1, late="drop") == written([], lateness=1, late="drop")
    expected = records(dh.homophily(tables.loaded(), **tables.scoring).columns())
    for line, row in zip(written(cuts, lateness=3), expected, strict=True):
        for name, value in json.loads(line).items():
            assert value == row[name] or abs(value - row[name]) < 1e-12, name


def test_a_file_as_people_save_it(watch):
    saved = b"\xef\xbb\xbf" + SMALL.replace(b"\n", b"\r\n\r\n").strip()
    status, rows, _ = watch(SMALL)
    assert (status, [row["start"] for row in rows]) == (0, [0, 1, 2])
    assert watch(saved)[1] == rows
    renamed = SMALL.replace(b"src", b"from").replace(b"time", b"ts")
    assert watch(renamed, "--src", "from", "--time", "ts")[1] == rows


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b"a,b,3", "not JSON"),
        (b"[" * 100_000, "not JSON"),
        (b"{}, {}", "not one JSON object"),
        (b'{"source": 1, "target": 2}', "name other keys with --src"),
        (b'{"src": 1, "time": 3}', "no 'dst'"),
        (b'{"src": 1, "dst": 2}', "no time"),
        (b'{"node": 1, "time": 3, "lable": 0}', "no 'label'"),
        (b'{"src": [1], "dst": 2, "time": 3}', "'src' cannot be a list"),
        (b'{"src": "\\ud800", "dst": 2, "time": 3}', "Unicode"),
        (b'{"node": "a", "time": 2, "label": 0}', "two labels"),
    ],
    ids=range(10),
)
def test_a_bad_line_is_named_or_dropped_and_counted(line, message, watch):
    status, rows, err = watch(SMALL + line + b"\n")
    assert (status, len(rows)) == (2, 1)
    assert "line 7: " in err
    assert message in err
    status, rows, err = watch(SMALL + line + b"\n", "--bad-rows", "drop")
    assert (status, rows) == watch(SMALL)[:2]
    assert "bad lines: 1" in err


def test_a_late_line(watch):
    late = SMALL + b'{"src": 1, "dst": 2, "time": 0}\n'
    assert "--late 'drop'" in watch(late, "--bad-rows", "drop")[2]
    assert "late edges: 1" in watch(late, "--late", "drop")[2]


def test_a_class_that_first_comes_in_a_dropped_line(watch):
    lines = [b'{"node": "a", "time": %d, "label": %d}\n' % own for own in [(0, 5), (4, 1), (4, 1)]]
    tail = b'{"src": "a", "dst": 7, "time": 5}\n{"node": "b", "time": 4, "label": 5}\n'
    rows = watch(SMALL + b"".join(lines) + tail, "--late", "drop")[1]
    assert ["h_5" in row for row in rows] == [False] * 3 + [True] * 3


def test_plain_lines_and_escaped_ones_are_read_alike(watch):
    rows = [
        *({"node": node, "time": -0.5, "label": own} for node, own in [("é", "x"), (7, "y")]),
        {"node": 2**70, "time": -0.25, "label": None},
        *({"src": "é", "dst": dst, "time": 1e0 * at} for at, dst in enumerate([7, "7", 2**70])),
    ]
    plain = "\n".join(json.dumps(row, ensure_ascii=False) for row in rows)
    escaped = "\n".join(json.dumps({**row, "more": [{}]}) for row in rows)
    status, steps, _ = watch(plain.encode(), "--window", 1)
    assert (status, [step["static"] for step in steps]) == (0, [0, 0, None])
    assert watch(escaped.encode(), "--window", 1)[1] == steps


def test_resuming(watch, tmp_path):
    keep, everything = ("--checkpoint", tmp_path / "state"), watch(SMALL)[1]
    status, first, err = watch(SMALL[:-9], *keep, "--window", 1)
    assert (status, first) == (0, everything[:1])
    assert "up to line 5" in err
    rest = SMALL.splitlines(keepends=True)[5]
    for other in (rest, SMALL[:50], SMALL.replace(b": 2,", b": 3,")):
        assert "from line 6 with --no-replay" in watch(other, *keep)[2]
    assert "was made with --window '1'" in watch(SMALL, *keep, "--window", 2)[2]
    assert watch(rest, *keep, "--no-replay")[:2] == (0, [])
    assert watch(SMALL, *keep, "--close")[:2] == (0, everything[1:])
    assert watch(SMALL, *keep, "--close")[:2] == (0, [])
    assert "closed" in watch(SMALL + rest, *keep)[2]


def run_watch(folder, options, started):
    with open(folder / "feed") as sys.stdin, open(folder / "steps", "a") as sys.stdout:
        dh.cli.watch._READ_BYTES = 700
        started.set()
        os._exit(main(["watch", *options]))


@pytest.mark.unsanitized
@pytest.mark.skipif(sys.platform != "linux", reason="it forks, to start twenty times quickly")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_killed_at_twenty_random_moments(watch, tmp_path):
    rng = np.random.default_rng(0)
    tables = Tables.random(rng, events=6000)
    tables.edges["time"] = np.arange(6000) // 80 - 12
    data = b"".join(lines_of(tables, rng, 2))
    (tmp_path / "feed").write_bytes(data)
    options = ["--window", "2", "--step", "1", "--lateness", "2", "--threads", "1"]
    expected = watch(data, *options)[1]
    options += ["--checkpoint", str(tmp_path / "state"), "--checkpoint-every", "0", "--close"]
    context, reached = multiprocessing.get_context("fork"), []
    for kills_left in range(20, -1, -1):
        started = context.Event()
        process = context.Process(target=run_watch, args=(tmp_path, options, started))
        process.start()
        if kills_left:
            # Once it has got somewhere, at a random point in its round of read, write and save.
            started.wait()
            goal = (21 - kills_left) * len(data) // 30
            while process.is_alive() and taken(tmp_path / "state") < goal:
                time.sleep(0.002)
            time.sleep(0.005 * rng.random())
            process.kill()
        process.join()
        reached.append(process.exitcode)
    assert reached[0] == -9
    assert reached[-1] == 0
    lines = dict.fromkeys((tmp_path / "steps").read_text().splitlines())
    assert list(map(json.loads, lines)) == expected


def taken(checkpoint):
    position = checkpoint.exists() and dh.Monitor.load(checkpoint, threads=1).position
    return position["size"] if position else 0
