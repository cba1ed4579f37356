import pickle

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import average_precision_score, roc_auc_score

import calibration
import dynhom as dh
import reference
import scenarios
from dynhom.diagnosis.shifts import find_shifts
from dynhom.ranking import compare_with_influence
from streams import Stream, for_reference

QUICK_RUNS = 8


@pytest.mark.parametrize("check", calibration.CHECKS, ids=lambda check: check.name)
def test_a_sample_of_the_calibration(check):
    one_run = 1 / QUICK_RUNS
    assert check.least - one_run <= check.rate(QUICK_RUNS) <= check.most + one_run


def test_the_planted_lift_is_measured_and_covered():
    world = scenarios.influenced(np.random.default_rng(0), scenarios.STRENGTH_OF_SMALL_LIFT)
    d = dh.diagnose(world.graph())
    assert 0.03 < d.interval[0] < 0.05 < d.interval[1] < 0.07
    assert d.lift == pytest.approx(d.auroc - d.baseline_auroc)
    assert d.average_precision > d.baseline_average_precision
    narrower = dh.diagnose(world.graph(), confidence=0.5).interval
    assert d.interval[0] < narrower[0] < d.lift < narrower[1] < d.interval[1]


@pytest.mark.parametrize(("classes", "horizon"), [(2, 1), (3, 1), (2, 2)])
def test_each_step_equals_a_regression_on_the_past(classes, horizon):
    rng = np.random.default_rng(classes)
    stream = Stream.random(rng, nodes=80, events=2000, steps=10, classes=classes)
    features = rng.normal(size=(80, 2))
    d = dh.diagnose(stream.graph(), 2, features, horizon=horizon)

    def design(row, depth):
        step, who = for_reference(stream, row, horizon)
        scored = reference.scored_nodes(*step, **who)
        own = np.eye(classes + 1, classes)[stream.labels[row]]
        own = np.hstack([own[:, 1:] - own[:, :1] if classes == 2 else own, features])
        adjacency = reference.dense_adjacency(step[0], 80)
        x = np.hstack([reference.propagate(adjacency, own, hops) for hops in range(depth + 1)])
        return x[scored], np.eye(classes)[stream.labels[row + horizon, scored]]

    row = 6
    for depth in range(3):
        past = [design(earlier, depth) for earlier in range(row - horizon + 1)]
        fit = LinearRegression().fit(
            *(np.vstack([p[i] - p[i].mean(0) for p in past]) for i in (0, 1))
        )
        x, y = design(row, depth)
        kept = slice(1, 2) if classes == 2 else slice(None)
        y, score = y[:, kept], fit.predict(x)[:, kept]
        assert d.steps.auroc[row, depth] == pytest.approx(roc_auc_score(y, score), abs=0.004)
        precision = average_precision_score(y, score)
        assert d.steps.average_precision[row, depth] == pytest.approx(precision, abs=0.01)


@pytest.mark.parametrize(("items", "levels"), [(40, 3), (700, 10**6), (70_000, 9)])
def test_influence_equals_delong(items, levels):
    rng = np.random.default_rng(items)
    positive = np.arange(items) % 3 == 0
    scores = (rng.integers(levels, size=(2, items)) + positive * (levels // 3)).astype(float)
    found, terms = compare_with_influence(scores, positive, 2)
    for score, area, own in zip(scores, found.auroc, terms, strict=True):
        for side, sign in ((positive, 1), (~positive, -1)):
            rivals = np.sort(sign * score[~side])
            beaten = sum(rivals.searchsorted(sign * score[side], end) for end in ("left", "right"))
            scale = np.sqrt(side.sum() * (side.sum() - 1))
            np.testing.assert_allclose(
                own[side] * scale, beaten / 2 / len(rivals) - area, atol=4e-3
            )


def test_later_steps_do_not_bear_on_the_choice():
    world = scenarios.influenced(np.random.default_rng(0), 0.8, depth=2)
    before = dh.diagnose(world.graph())
    first_judged = before.steps.role.tolist().index("judge")
    world.labels[first_judged + 1 :] = scenarios.independent(np.random.default_rng(1)).labels[
        first_judged + 1 :
    ]
    after = dh.diagnose(world.graph())
    assert (before.helps, before.depth, after.helps, after.depth) == (True, 2, False, 2)
    np.testing.assert_array_equal(
        before.steps.auroc[:first_judged], after.steps.auroc[:first_judged]
    )


def test_a_longer_horizon_leaves_a_gap_between_choosing_and_judging():
    d = dh.diagnose(scenarios.sticky(np.random.default_rng(0)).graph(), horizon=3)
    chosen, judged = (np.flatnonzero(d.steps.role == role) for role in ("choose", "judge"))
    assert judged[0] - chosen[-1] == 3


def test_a_class_that_nobody_leaves_is_left_out_unless_asked_for():
    g = dh.simulate.si(
        scenarios.random_pairs(np.random.default_rng(0)).tolist(),
        steps=12,
        infectiousness=0.2,
        seeds=10,
        rng=0,
    )
    d = dh.diagnose(g)
    assert (d.helps, d.left_out.tolist(), d.baseline_auroc) == (True, [1], 0.5)
    assert "left out once their label is 1" in " ".join(d.findings())
    assert "labels only" in " ".join(d.findings())
    everyone = dh.diagnose(g, among=g.classes)
    assert len(everyone.left_out) == 0
    assert everyone.baseline_auroc > 0.8


def test_features_that_already_hold_the_signal_leave_the_graph_nothing_to_add():
    g = scenarios.influenced(np.random.default_rng(0), 0.8).graph()
    around = np.array([dh.propagate(step, step.labels.data, self_loops=False) for step in g])
    d = dh.diagnose(g, features=around[..., None])
    assert (d.helps, d.labels_only) == (False, False)
    assert dh.diagnose(g).helps is True


def few_changes(world):
    labels = np.tile(world.labels[0], (scenarios.STEPS + 1, 1))
    labels[::2, 0] ^= 1
    return scenarios.World(world.pairs, list(labels))


@pytest.mark.parametrize(
    ("alter", "reason"),
    [
        (lambda w: scenarios.World(w.pairs[:4], w.labels[:5]), "Too few steps: 4"),
        (lambda w: scenarios.World(w.pairs[:1], w.labels[:2]), "Too few steps: 1"),
        (lambda w: scenarios.World(w.pairs, w.labels[0]), "no label ever changes"),
        (lambda w: scenarios.World(w.pairs, w.labels[:1] * 21), "no label ever changes"),
        (few_changes, "labels change 10 times"),
    ],
)
def test_it_cannot_tell_from_too_little(alter, reason):
    d = dh.diagnose(alter(scenarios.influenced(np.random.default_rng(0), 1.0)).graph())
    assert d.helps is None
    assert reason in d.reason
    assert np.isnan([d.lift, *d.interval]).all()
    assert repr(d).startswith("Cannot tell")


def test_five_steps_are_enough():
    world = scenarios.influenced(np.random.default_rng(0), 2.0)
    assert dh.diagnose(scenarios.World(world.pairs[:5], world.labels[:6]).graph()).helps is True


@pytest.mark.parametrize("seed", range(25))
def test_small_awkward_graphs_get_a_consistent_answer(seed):
    rng = np.random.default_rng(seed)
    size = {
        "nodes": rng.integers(3, 40),
        "events": rng.integers(3, 600),
        "steps": rng.integers(2, 14),
    }
    g = Stream.random(rng, classes=rng.integers(2, 5), **size).vary(rng).graph()
    d = dh.diagnose(g, horizon=int(rng.integers(1, 3)), isolated=seed % 3 == 0)
    assert (d.helps is None) == (d.reason is not None)
    if d.helps is not None:
        assert d.interval[0] <= d.lift <= d.interval[1]
        assert d.helps is (d.interval[0] > 0)
    assert repr(pickle.loads(pickle.dumps(d))) == repr(d)
    assert len(d.to_frame()) == len(g)


@pytest.mark.parametrize("classes", [2, 3])
def test_threads_change_nothing(classes):
    size = {"nodes": 50_000, "events": 300_000, "steps": 6}
    g = Stream.random(np.random.default_rng(0), classes=classes, **size).graph()
    one, two = (dh.diagnose(g, threads=threads) for threads in (1, 2))
    assert (one.lift, one.interval) == (two.lift, two.interval)


def test_one_odd_step_is_no_shift_and_a_lasting_move_is():
    values, variances = np.zeros((30, 1)), np.full((30, 1), 1e-4)
    values[5] = 0.5
    assert find_shifts(values, variances, 0.02) == []
    values[12:22] = 0.2
    assert find_shifts(values, variances, 0.02) == [12, 22]


def test_bad_arguments_are_named():
    world = scenarios.independent(np.random.default_rng(0))
    g = world.graph()
    for arguments in ({"layers": 0}, {"horizon": 0}, {"confidence": 95}, {"norm": "max"}):
        with pytest.raises(dh.InputError, match=next(iter(arguments))):
            dh.diagnose(g, **arguments)
    shorter = scenarios.World(world.pairs[:9], world.labels).graph()
    with pytest.raises(dh.InputError, match="one step"):
        dh.diagnose({1: g, 2: shorter})
    with pytest.raises(dh.InputError, match="expected a graph"):
        dh.diagnose("edges.csv")


def test_it_says_when_the_graph_stopped_helping():
    strength = np.where(np.arange(scenarios.STEPS) < 16, 1.0, 0.0)
    d = dh.diagnose(scenarios.influenced(np.random.default_rng(0), strength).graph())
    assert (d.stopped, d.shifts.tolist()) == (16, [16])
    assert d.levels[0] > 0.1 > 0.02 > d.levels[1]
    assert d.title == "The graph stopped helping at 16"
    assert "no shift in base rates" in " ".join(d.findings())
