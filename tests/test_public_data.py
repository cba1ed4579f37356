"""Real data against values from an independent implementation and from the literature."""

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import dynhom as dh

COLLEGE = ("collegemsg/CollegeMsg.txt", "collegemsg/labels_simulated.csv")
WEEKS = {"window": 604800, "origin": 1082040961}
ADOPTED = ("kfamily/edges.csv", "kfamily/labels_adopted.csv")
WORKPLACE = ("workplace/tij_InVS.dat", "workplace/metadata.txt")


@pytest.mark.parametrize(
    ("name", "files", "loading", "scoring"),
    [
        ("collegemsg", COLLEGE, WEEKS, {}),
        ("collegemsg_among0", COLLEGE, WEEKS, {"among": 0}),
        ("kfamily_adopted", ADOPTED, {}, {}),
        ("kfamily_adopted_among0", ADOPTED, {}, {"among": 0}),
        ("kfamily_method", ("kfamily/edges.csv", "kfamily/labels_method.csv"), {}, {}),
        ("epigames_horizon2", ("epigames/edges.csv", "epigames/labels.csv"), {}, {"horizon": 2}),
        ("s50_directed", ("s50/edges.csv", "s50/labels.csv"), {"directed": True}, {}),
        ("workplace", WORKPLACE, {"time": 0, "src": 1, "dst": 2, "window": 86400}, {}),
    ],
)
def test_expected_values(data, name, files, loading, scoring):
    expected = pd.read_csv(data / "expected" / f"{name}.csv")
    g = dh.load(*(data / file for file in files), **loading)
    assert_allclose(dh.homophily(g, **scoring).to_frame()[expected.columns], expected, 0, 1e-9)


@pytest.mark.parametrize(
    ("name", "published"),
    [
        ("actor", [0.2167, 0.2199, 0.0064, 0.0028, 0.0053]),
        ("minesweeper", [0.6828, 0.6829, 0.0094, 0.0094, 0.0145]),
    ],
)
def test_table_5_of_mironov_and_prokhorenkova(data, name, published):
    h = dh.homophily(dh.load(data / name / "edges.csv", data / name / "labels.csv"))
    measures = (h.edge, h.static, h.class_insensitive, h.adjusted, h.unbiased)
    assert [round(own[0], 4) for own in measures] == published
