import csv
import io
import json
import re
import shutil
import subprocess
import sys

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

import dynhom as dh
import scenarios
from dynhom.presentation.cells import plain_values
from dynhom.presentation.plots import DRAWINGS
from dynhom.presentation.records import format_csv, format_json
from dynhom.presentation.text import format_table

matplotlib.use("agg")

AWKWARD = ["<script>document.title='ran'</script>", "=$a_$\x1b[2J\n"]
KINDS = [(name, kind) for name, drawings in DRAWINGS.items() for kind in drawings]


def results_of(g):
    h = dh.homophily(g, confidence=0.9, chance=True)
    found = [h, dh.neighbor_counts(g[0]), dh.separability(g, 2), dh.diagnose(g)]
    found += [h.theory(), dh.theory.degree_aware(g)] if len(g.classes) == 2 else []
    return {type(result).__name__: result for result in found}


@pytest.fixture(scope="module")
def awkward():
    world = scenarios.influenced(np.random.default_rng(0), 1.0)
    world.labels = list(np.array(AWKWARD)[world.labels])
    return results_of(world.graph())


@pytest.mark.parametrize(("name", "kind"), KINDS)
def test_every_drawing_renders_on_the_axes_given(awkward, name, kind):
    ax = Figure(dpi=30).add_subplot()
    assert awkward[name].plot(ax, kind=kind) is ax
    ax.figure.savefig(io.BytesIO())  # "$a_$" would fail here if it were typeset
    assert ax.has_data()
    assert ax.get_title("left")


def test_plot_opens_a_figure_and_draws_the_values(awkward):
    from matplotlib import pyplot

    h = awkward["Homophily"]
    ax = h.plot()
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), h.dynamic)
    pyplot.close(ax.figure)
    with pytest.raises(dh.InputError, match="'time', 'compatibility'"):
        h.plot(kind="pie")


def test_thousands_of_dated_steps_become_means_of_runs():
    rng = np.random.default_rng(0)
    time = np.datetime64("2001-01-01") + (np.arange(50_000) // 10).astype("m8[D]")
    labels = rng.integers(2, size=(5001, 20))
    h = dh.homophily(
        dh.TemporalGraph(*rng.integers(20, size=(2, 50_000)), time, labels, window="1d")
    )
    ax = h.plot(Figure().add_subplot())
    np.testing.assert_allclose(ax.lines[0].get_ydata(), np.nanmean(h.dynamic.reshape(100, 50), 1))
    assert "mean of 50 steps" in ax.get_xlabel()
    assert len(repr(h).splitlines()) < 100


def test_one_step_with_many_classes_draws_and_reports(tmp_path):
    rng = np.random.default_rng(0)
    g = dh.TemporalGraph(*rng.integers(300, size=(2, 900)), None, np.arange(300) % 30)
    results = results_of(g)
    for name, result in results.items():
        for kind in DRAWINGS[name]:
            assert result.plot(Figure().add_subplot(), kind=kind).get_title("left")
    assert "more columns" in repr(results["Homophily"])
    results["Diagnosis"].to_html(tmp_path / "report.html")
    assert "<h1>Cannot tell" in (tmp_path / "report.html").read_text()


def test_labels_stay_text_on_the_terminal_and_in_notebooks(awkward):
    for result in awkward.values():
        assert "\x1b" not in repr(result)
        assert "<script" not in result._repr_html_()
        assert "$a_$" not in result._repr_html_()
        assert list(result.to_frame()) == list(result.columns())
    assert r"\x1b[2J\n" in repr(awkward["NeighborCounts"])


def test_csv_keeps_formulas_from_running_and_numbers_as_they_are():
    ids = np.array(["=1+1", " @x", "-1", "+a", "\t=b", 'c,"d"'])
    rows = list(csv.reader(io.StringIO(format_csv({"=id": ids, "x": np.full(6, -1 / 3)}))))
    assert [row[0] for row in rows] == ["'=id", "'=1+1", "' @x", "-1", "'+a", r"\t=b", 'c,"d"']
    assert float(rows[1][1]) == -1 / 3


def test_json_has_null_for_undefined_and_exact_times():
    columns = {"start": np.array([2**62 + 1]), "dynamic": np.array([np.nan])}
    assert json.loads(format_json({}, columns)) == {"rows": [{"start": 2**62 + 1, "dynamic": None}]}
    assert plain_values(np.array([1], "M8[ns]")) == ["1970-01-01T00:00:00.000000001"]
    assert plain_values(np.array(["2020-03-01"], "M8[ns]")) == ["2020-03-01"]


def test_a_wide_table_continues_below():
    columns = {"start": np.array([0.25]), "first": np.array([np.nan]), "second": np.array([2e-9])}
    assert (
        format_table(columns, 16)
        == "start  first\n 0.25      -\n\nstart    second\n 0.25  2.00e-09"
    )


def test_a_missing_extra_is_named(awkward, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match=r"dynhom\[plot\]"):
        awkward["Homophily"].plot()


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    pairs = scenarios.random_pairs(np.random.default_rng(0))
    spread = dh.simulate.si(tuple(pairs), steps=12, infectiousness=0.2, seeds=10, rng=0)
    labels = np.array(AWKWARD[::-1])[[step.labels.data for step in spread]]
    path = tmp_path_factory.mktemp("report") / "report.html"
    dh.diagnose(dh.TemporalGraph(*pairs, None, labels)).to_html(path)
    return path


def test_the_report_has_its_parts_in_order_and_needs_no_network(report):
    page = report.read_text()
    parts = ["<h1>The graph helps", "&lt;script&gt;", "<img", "<table", "Rows dropped: self-loops"]
    places = [page.index(part) for part in parts]
    assert places == sorted(places)
    assert set(re.findall(r'(?:src|href)="(\w+):', page)) == {"data"}
    assert "<script" not in page


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
@pytest.mark.unsanitized
def test_chromium_shows_the_report(report, tmp_path):
    # The sandbox is unavailable in containers, and the page is our own.
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    command = ["chromium", *flags, f"--user-data-dir={tmp_path}", "--dump-dom", report.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    assert "<title>dynhom: The graph helps" in dom
    assert "&lt;script&gt;document.title='ran'&lt;/script&gt;" in dom
    assert (dom.count("<img "), dom.count("<tr>")) == (5, 14)
