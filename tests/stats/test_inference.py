"""Intervals and tests against statsmodels, SciPy and the textbook formulas."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

import reporter
from reporter.core.parts import Engine, Parts
from reporter.core.quantiles import Run, quantiles
from tests.samples import quantile, sample


@pytest.mark.parametrize("confidence", [0.8, 0.95])
def test_proportions_get_wilson_intervals(confidence):
    frame = sample("binary", 2000)["m0"]
    results, flagged = reporter.evaluate(frame, confidence=confidence), frame.y_score >= 0.5
    for metric, rows in (("accuracy", frame.index >= 0), ("recall", frame.y_true == 1), ("precision", flagged)):
        expected = proportion_confint((flagged == frame.y_true)[rows].sum(), rows.sum(), 1 - confidence, "wilson")
        row = results.metric("model", metric)
        assert (row["low"], row["high"]) == pytest.approx(expected)


def test_accuracy_gets_the_exact_mcnemar_test_and_holm():
    frames = sample("binary", 1500, models=4)
    results = reporter.evaluate(frames)
    right = {name: (frame.y_score >= 0.5) == frame.y_true for name, frame in frames.items()}
    expected = [mcnemar(pd.crosstab(right["m0"], right[name]), exact=True).pvalue for name in ("m1", "m2", "m3")]
    rows = [results.comparison(name, "accuracy") for name in ("m1", "m2", "m3")]
    assert [row["p_value"] for row in rows] == pytest.approx(expected)
    assert [row["p_adjusted"] for row in rows] == pytest.approx(multipletests(expected, method="holm")[1])


def test_auc_gets_delongs_test():
    frames = {name: frame.round(2) for name, frame in sample("binary", 1500).items()}
    wins = []
    for frame in frames.values():
        positives, negatives = (frame.y_score[frame.y_true == label].to_numpy() for label in (1, 0))
        wins.append((np.sign(positives[:, None] - negatives) + 1) / 2)
    change = wins[1] - wins[0]
    error = np.sqrt(sum(change.mean(axis).var(ddof=1) / change.shape[1 - axis] for axis in (0, 1)))
    row = reporter.evaluate(frames).comparison("m1", "roc_auc")
    assert row["p_value"] == pytest.approx(2 * stats.norm.sf(abs(change.mean()) / error))
    assert (row["low"], row["high"]) == pytest.approx(stats.norm.interval(0.95, change.mean(), error))
    assert row["detectable"] == pytest.approx((1.959964 + 0.841621) * error, rel=1e-5)


def test_mean_losses_get_the_paired_t_test_on_rows_or_clusters():
    frames = {name: frame.assign(block=frame.index // 10) for name, frame in sample("regression", 600).items()}
    errors = [abs(frame.y_true - frame.y_pred) for frame in frames.values()]
    assert reporter.evaluate(frames).comparison("m1", "mae")["p_value"] == pytest.approx(
        stats.ttest_rel(*errors).pvalue
    )
    means = [error.groupby(error.index // 10).mean() for error in errors]
    clustered = reporter.evaluate(frames, columns={"cluster": "block"})
    assert clustered.comparison("m1", "mae")["p_value"] == pytest.approx(stats.ttest_rel(*means).pvalue)


@pytest.mark.parametrize("fold", [["repeat", "fold"], ["fold", "repeat"]])
def test_folds_get_the_corrected_t_test(fold):
    frames = {n: f.assign(repeat=f.index // 200, fold=f.index % 5) for n, f in sample("regression", 600).items()}
    maes = [abs(f.y_true - f.y_pred).groupby([f.repeat, f.fold]).mean() for f in frames.values()]
    change = maes[1] - maes[0]
    t = change.mean() / np.sqrt(change.var() * (1 / 15 + 1 / 4))
    results = reporter.evaluate(frames, columns={"fold": fold})
    assert results.comparison("m1", "mae")["p_value"] == pytest.approx(2 * stats.t.sf(abs(t), 14))
    assert results.value("m1", "mae", group={"repeat": "2", "fold": "3"}) == pytest.approx(maes[1][2, 3])


def test_repeats_of_a_row_do_not_narrow_its_interval():
    once = sample("regression", 300, 1)["m0"].assign(fold=lambda f: f.index % 5)
    repeated = pd.concat([once.assign(repeat=k) for k in range(10)])
    a = reporter.evaluate(once).metric("model", "mae")
    b = reporter.evaluate(repeated, columns={"id": ["repeat", "id"], "fold": ["repeat", "fold"]}).metric("model", "mae")
    assert (b["low"], b["high"]) == pytest.approx((a["low"], a["high"]))


def test_rows_sorted_by_error_keep_their_interval():
    frame = sample("regression", 30_000, 1)["m0"].drop(columns="id")
    error = frame.y_true - frame.y_pred
    row = reporter.evaluate(frame.iloc[np.argsort(error)]).metric("model", "mean_error")
    assert row["high"] - row["low"] == pytest.approx(2 * 1.96 * stats.sem(error), rel=0.1)


def test_a_bias_of_the_other_sign_is_not_an_improvement():
    noise = np.random.default_rng(0).normal(size=500)
    noise -= noise.mean()
    predictions = {"low": noise - 1, "high": noise + 1.01, "centred": noise + 0.1}
    results = reporter.evaluate(predictions, truth=np.zeros(500), task="regression")
    assert [results.comparison(name, "mean_error")["verdict"] for name in ("high", "centred")] == ["unclear", "better"]


@pytest.mark.parametrize(
    ("errors", "columns", "words"),
    [
        (np.append(np.sin(np.arange(199)), 500), {}, "a few rows carry"),
        (np.linspace(0, 9, 200), {"time": "order"}, "drift"),
        (np.sin(np.arange(200)), {"cluster": "third"}, "fewer than 5 clusters"),
    ],
)
def test_intervals_are_withheld_with_a_reason(errors, columns, words):
    frame = pd.DataFrame({"y_true": 0.5, "y_pred": 0.5 + errors, "order": np.arange(200), "third": np.arange(200) % 3})
    row = reporter.evaluate(frame, columns=columns).metric("model", "rmse")
    assert row["value"] == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert row["low"] is None
    assert words in row["reason"]


@given(st.integers(0, 10**6), st.integers(1, 3000), st.integers(1, 7), st.booleans())
def test_quantiles_over_parts_are_exact(seed, rows, parts, weighted):
    random = np.random.default_rng(seed)
    values, weights = np.sort(random.normal(size=rows).round(seed % 5)), random.integers(1, 4, rows) * 1.0
    pieces = np.array_split(np.arange(rows), parts)
    runs = Parts(Engine(), [[Run.of(values[piece], weights[piece] if weighted else None)] for piece in pieces])
    shares = np.array([0, 0.125, 0.5, 0.75, 1])
    expected = quantile(values, shares, weights if weighted else np.ones(len(values)))
    assert quantiles(runs, shares[None])[0].tolist() == expected.tolist()
