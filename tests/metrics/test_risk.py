"""Gini, KS, the selection rate and the lift table, against scikit-learn, SciPy and pandas."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

import reporter
from tests.samples import sample


def references(frame, weight=None):
    fpr, tpr, _ = metrics.roc_curve(frame.y_true, frame.y_score, sample_weight=weight)
    return {
        "gini": 2 * metrics.roc_auc_score(frame.y_true, frame.y_score, sample_weight=weight) - 1,
        "ks": np.abs(tpr - fpr).max(),
        "selection_rate": np.average(frame.y_score >= 0.5, weights=weight),
    }


@pytest.mark.parametrize("digits", [1, 9])
@pytest.mark.parametrize("columns", [{}, {"weight": "w"}, {"weight": "w", "cluster": "household"}])
def test_values_overall_and_in_slices(columns, digits):
    frames = {name: frame.round({"y_score": digits}) for name, frame in sample("binary", 900).items()}
    results = reporter.evaluate(frames, columns=columns, slices=["region"])
    for name, frame in frames.items():
        for region, part in [(None, frame), *frame.groupby("region")]:
            for metric, expected in references(part, part.w if columns else None).items():
                row = results.metric(name, metric, None, region and {"region": region})
                assert row["value"] == pytest.approx(expected, abs=1e-12)
                assert row["low"] < expected < row["high"]


@pytest.mark.parametrize("inverted", [False, True])
def test_ks_is_scipys_statistic(inverted):
    frame = sample("binary")["m0"]
    frame["y_score"] = 1 - frame.y_score if inverted else frame.y_score
    expected = stats.ks_2samp(frame.y_score[frame.y_true == 1], frame.y_score[frame.y_true == 0]).statistic
    assert reporter.evaluate({"m": frame}).value("m", "ks") == pytest.approx(expected)


def test_one_class_has_no_gini_ks_or_lift():
    frame = pd.DataFrame({"y_true": 0, "y_score": np.linspace(0.1, 0.9, 50)})
    results = reporter.evaluate({"m": frame}, task="binary")
    assert results.value("m", "gini") is None and results.value("m", "ks") is None and results.lift == []


@pytest.mark.parametrize("columns", [{}, {"cluster": "household"}])
def test_gini_has_the_interval_and_the_test_of_roc_auc(columns):
    results = reporter.evaluate(sample("binary"), columns=columns)
    gini, auc = (results.metric("m1", name) for name in ("gini", "roc_auc"))
    assert [gini["low"], gini["high"]] == pytest.approx([2 * auc["low"] - 1, 2 * auc["high"] - 1])
    gini, auc = (results.comparison("m1", name) for name in ("gini", "roc_auc"))
    assert [gini["low"], gini["high"], gini["p_value"]] == pytest.approx(
        [2 * auc["low"], 2 * auc["high"], auc["p_value"]]
    )


def test_a_clear_lead_in_ks_is_found():
    frames = sample("binary", 5000)
    frames["m1"]["y_score"] = (frames["m1"].y_score + 0.2 * frames["m1"].y_true) / 1.2
    assert reporter.evaluate(frames).comparison("m1", "ks")["verdict"] == "better"


def test_selection_rates_differ_but_none_is_better(tmp_path):
    frames = sample("binary")
    models = {"m0": frames["m0"], "m1": {"data": frames["m1"], "threshold": 0.42}}
    results = reporter.evaluate(models, metrics=["selection_rate"])
    first, second = frames["m0"].y_score >= 0.5, frames["m1"].y_score >= 0.42
    row = results.comparison("m1", "selection_rate")
    assert row["p_value"] == pytest.approx(stats.binomtest((first & ~second).sum(), (first != second).sum()).pvalue)
    assert row["verdict"] == "different"
    interval = stats.binomtest(first.sum(), len(first)).proportion_ci(method="wilson")
    assert [results.metric("m0", "selection_rate")[end] for end in ("low", "high")] == pytest.approx(list(interval))


@pytest.mark.parametrize(
    "config",
    [
        {"primary_metric": "selection_rate"},
        {"gates": [{"metric": "selection_rate", "max_regression": 0.1}]},
        {"gates": [{"metric": "selection_rate", "better_than_baseline": True}]},
    ],
)
def test_nothing_ranks_by_the_selection_rate(config):
    with pytest.raises(reporter.InputError, match="neither better nor worse"):
        reporter.evaluate(sample("binary"), **config)


@pytest.mark.parametrize("digits", [1, 9])
@pytest.mark.parametrize("weighted", [False, True])
def test_lift_table(weighted, digits):
    frame = sample("binary", 1005)["m0"].round({"y_score": digits})
    results = reporter.evaluate({"m": frame}, columns={"weight": "w"} if weighted else {})
    frame = frame[frame.w > 0] if weighted else frame.assign(w=1)
    above = np.array([frame.w[frame.y_score > score].sum() for score in frame.y_score])
    bands = frame.assign(hit=frame.w * frame.y_true).groupby(above * 10 // frame.w.sum() + 1)[["w", "hit"]].sum()
    table = pd.DataFrame(results.lift)
    assert table.band.tolist() == bands.index.tolist()
    assert table.rows.tolist() == bands.w.tolist() and table.positives.tolist() == bands.hit.tolist()
    assert table.lift.tolist() == pytest.approx((bands.hit / bands.w / (bands.hit.sum() / bands.w.sum())).tolist())
    assert table.captured.tolist() == pytest.approx((bands.hit.cumsum() / bands.hit.sum()).tolist())
    assert [frame.w[frame.y_score >= threshold].sum() for threshold in table.threshold] == bands.w.cumsum().tolist()
