"""The gates `min_ratio` and `max_gap` and the fairness table, against fairlearn and MOVER worked out by hand."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fair
from scipy import optimize, stats
from sklearn import metrics

import reporter
from tests.samples import sample

RATIO = {"metric": "selection_rate", "slice": "g", "min_ratio": 0.8}
GAP = {"metric": "selection_rate", "slice": "g", "max_gap": 0.1}


def groups(**counts):
    """For each group, how many rows are selected and how many it has."""
    parts = [
        pd.DataFrame({"g": name, "y_true": np.arange(rows) % 2, "y_pred": (np.arange(rows) < selected).astype(int)})
        for name, (selected, rows) in counts.items()
    ]
    return pd.concat(parts, ignore_index=True)


def judged(gate, **counts):
    (result,) = reporter.evaluate({"m": groups(**counts)}, gates=[gate]).gates
    return result["status"], result["measured"]


@pytest.mark.parametrize("columns", [["region"], ["region", "old"]])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_table_agrees_with_fairlearn(columns, weighted):
    frames = {
        name: frame.assign(old=np.where(frame.age > 50, "y", "n")) for name, frame in sample("binary", 1500).items()
    }
    roles = {"weight": "w", "cluster": "household"} if weighted else {}
    results = reporter.evaluate(frames, columns=roles, gates=[GAP | {"slice": columns}])
    functions = {
        "selection_rate": fair.selection_rate,
        "recall": fair.true_positive_rate,
        "fpr": fair.false_positive_rate,
        "precision": metrics.precision_score,
    }
    for model, frame in frames.items():
        expected = fair.MetricFrame(
            metrics=functions,
            y_true=frame.y_true,
            y_pred=(frame.y_score >= 0.5).astype(int),
            sensitive_features=frame[columns],
            sample_params={name: {"sample_weight": frame.w} for name in functions} if weighted else None,
        )
        rows = {row["metric"]: row for row in results.fairness if row["model"] == model}
        assert list(rows) == list(functions)
        for name, row in rows.items():
            assert row["gap_low"] < row["gap"] == pytest.approx(expected.difference()[name])
            assert row["ratio_low"] < row["ratio"] == pytest.approx(expected.ratio()[name])
            assert results.value(model, name, None, row["lowest"]) == pytest.approx(expected.group_min()[name])
            assert results.value(model, name, None, row["highest"]) == pytest.approx(expected.group_max()[name])


def mover(counts, tail):
    """Over all pairs, the lower ends for a difference and for a ratio: the r at which that of a − r × b is 0."""
    each = [(k / n, *stats.binomtest(k, n).proportion_ci(1 - 2 * tail, "wilson")) for k, n in counts.values()]

    def lower(ratio, a, b):
        return a[0] - ratio * b[0] - np.hypot(a[0] - a[1], ratio * (b[2] - b[0]))

    pairs = list(permutations(each, 2))
    return [lower(1, *pair) for pair in pairs], [optimize.brentq(lower, 0, 1e3, pair) for pair in pairs]


@pytest.mark.parametrize(
    "counts",
    [
        {"a": (120, 400), "b": (150, 300)},
        {"a": (30, 100), "b": (33, 100), "c": (36, 100)},
        {"a": (0, 60), "b": (150, 300), "c": (40, 40), "d": (70, 200)},
    ],
)
def test_intervals(counts):
    row = reporter.evaluate({"m": groups(**counts)}, gates=[RATIO]).fairness[0]
    near, far = mover(counts, 0.05 / (len(counts) * (len(counts) - 1))), mover(counts, 0.025)
    assert [row["gap_low"], row["gap_high"]] == pytest.approx([max(0, *near[0]), -min(far[0])])
    assert [row["ratio_low"], row["ratio_high"]] == pytest.approx([min(far[1]), 1 / max(1, *near[1])])


def test_the_message_names_both_groups_and_says_how_sure_a_breach_is():
    status, measured = judged(RATIO, low=(300, 1000), middle=(400, 1000), high=(500, 1000))
    assert status == "failed" and measured.startswith("0.600 (95% interval 0.5")
    assert measured.endswith("from 0.300 in low against 0.500 in high; the breach is beyond chance")
    status, measured = judged(RATIO, low=(15, 40), high=(20, 40))
    assert status == "failed" and measured.endswith("the breach could be chance")


@pytest.mark.parametrize("gate", [RATIO, GAP])
def test_a_value_on_the_limit_passes(gate):
    assert judged(gate, a=(40, 100), b=(50, 100))[0] == "passed"
    assert judged(gate, a=(39, 100), b=(50, 100))[0] == "failed"


@pytest.mark.parametrize("gate", [RATIO, GAP])
def test_a_small_group_counts_only_beyond_doubt(gate):
    status, measured = judged(gate, a=(250, 500), b=(240, 500), tiny=(1, 6))
    assert status == "passed" and measured.endswith("too small to judge: tiny")
    status, measured = judged(gate, a=(250, 500), b=(240, 500), tiny=(0, 29))
    assert status == "failed" and "0.000 in tiny" in measured


def test_what_cannot_be_compared_is_unjudged():
    assert judged(RATIO, a=(250, 500), tiny=(3, 6))[0] == "unjudged"
    assert judged(RATIO, a=(250, 500))[0] == "unjudged"
    assert judged(RATIO, a=(0, 500), b=(0, 500)) == ("unjudged", "the ratio is undefined, as every group has 0")
    status, measured = judged(GAP | {"metric": "precision"}, a=(50, 100), b=(50, 100), none=(0, 100))
    assert status == "unjudged" and "undefined in none" in measured


def test_confident_judges_the_far_end_and_skips_no_group():
    gate = RATIO | {"confident": True}
    assert judged(gate, a=(2500, 5000), b=(2450, 5000))[0] == "passed"
    assert judged(gate, a=(25, 50), b=(25, 50))[0] == "failed"
    assert judged(gate, a=(2500, 5000), b=(2450, 5000), tiny=(3, 6))[0] == "failed"


def test_the_rate_of_the_other_class_can_be_gated():
    assert judged(RATIO, a=(10, 100), b=(20, 100))[0] == "failed"
    status, measured = judged(RATIO | {"class": 0}, a=(10, 100), b=(20, 100))
    assert status == "passed" and measured.startswith("0.889") and measured.endswith("0.800 in b against 0.900 in a")


def test_every_model_is_judged_and_each_rule():
    models = {"old": groups(a=(20, 100), b=(50, 100)), "new": groups(a=(45, 100), b=(50, 100))}
    gates = reporter.evaluate(models, gates=[RATIO | GAP | {"min": 0.46}]).gates
    outcomes = {(gate["model"], gate["rule"].split()[4]): gate["status"] for gate in gates}
    assert outcomes == {
        ("new", "0.46,"): "failed",
        ("new", "ratio"): "passed",
        ("new", "gap"): "passed",
        ("old", "ratio"): "failed",
        ("old", "gap"): "failed",
    }


def test_other_tasks_and_classes():
    frame = sample("regression", 900)["m0"]
    gates = [{"metric": name, "slice": "region", "min_ratio": 0.5} for name in ("mae", "max_error")]
    rows = reporter.evaluate({"m": frame}, gates=gates).fairness
    errors = (frame.y_true - frame.y_pred).abs().groupby(frame.region)
    assert [row["ratio"] for row in rows] == pytest.approx(
        [own.min() / own.max() for own in (errors.mean(), errors.max())]
    )
    assert rows[0]["ratio_low"] < rows[0]["ratio"] and rows[1]["ratio_low"] is None

    frame = sample("multiclass", 900)["m0"]
    gate = {"metric": "recall", "class": "c2", "slice": "region", "max_gap": 0.5}
    (row,) = reporter.evaluate({"m": frame}, gates=[gate]).fairness
    own = frame[frame.y_true == "c2"]
    recalls = (own.filter(like="proba").idxmax(axis=1) == "proba_c2").groupby(own.region).mean()
    assert row["gap"] == pytest.approx(recalls.max() - recalls.min())


@pytest.mark.parametrize("change", [{"slice": None}, {"slice": {"g": "a"}}, {"min_ratio": 80}, {"max_gap": 5}])
def test_a_rule_that_makes_no_sense_is_refused(change):
    with pytest.raises(reporter.InputError, match="gates"):
        judged(RATIO | change, a=(1, 50), b=(2, 50))
