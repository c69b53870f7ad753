"""Forecast metrics against utilsforecast and against arithmetic by hand."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from utilsforecast import losses
from utilsforecast.evaluation import evaluate

import reporter
from tests.forecast.backtests import backtest, kinds, plain_mase

DAYS = pd.date_range("2026-03-01", periods=80)
TIMES = {
    "days": DAYS,
    "working days": pd.bdate_range("2026-03-01", periods=80),
    "gaps": DAYS.delete([3, 4, 17, 22, 23, 29]),
    "month ends": pd.date_range("2019-01-31", periods=80, freq=pd.offsets.MonthEnd()),
    "whole numbers": pd.Index(range(80)),
    "hours over a change of the clocks": pd.date_range("2026-10-24 04:00", periods=80, freq="h", tz="Europe/Berlin"),
}


def reference(frame, past, metric, **options):
    return evaluate(frame, [metric], models=["new"], train_df=past, **options)["new"]


@pytest.mark.parametrize("times", TIMES)
@pytest.mark.parametrize("form", ["frame", "csv"])
def test_scaled_errors_equal_utilsforecast(work, times, form):
    frame, past = backtest(times=TIMES[times], step=3)
    if form == "csv":
        shuffled = {name: own.sample(frac=1, random_state=0).to_csv() for name, own in (("a", frame), ("p", past))}
        results = work.build("models: [a.csv]\npast: p.csv\nseason: 4", **shuffled)
    else:
        results = reporter.evaluate(frame, past=past, season=4)
    assert (results.task, results.primary_metric) == ("forecast", "mase")
    for name in ("mase", "rmsse"):
        expected = reference(frame, past, partial(getattr(losses, name), seasonality=4))
        assert results.value("new", name) == approx(expected.mean())
    second = frame[frame.groupby(["unique_id", "cutoff"]).cumcount() == 1]
    assert results.value("new", "mase", group={"horizon": "2"}) == approx(plain_mase(second, past, "new", 4))


def test_other_metrics_equal_utilsforecast_under_its_conventions():
    frame, past = backtest()
    results = reporter.evaluate(frame, past=past)
    value = partial(results.value, "new")
    assert value("mae") == approx(reference(frame, past, losses.mae).mean())
    assert value("rmse") == approx(np.sqrt((reference(frame, past, losses.rmse) ** 2).mean()))
    assert value("mean_error") == approx(-reference(frame, past, losses.bias).mean())
    assert value("smape") == approx(200 * reference(frame, past, losses.smape).mean())
    assert value("pinball") == approx(reference(frame, past, losses.mqloss, level=[80]).mean())
    assert value("interval_coverage_80") == approx(reference(frame, past, losses.coverage, level=[80]).mean())
    assert value("interval_score_80") == approx(reference(frame, past, losses.winkler_score, level=[80]).mean())


def test_interval_and_quantile_metrics_by_hand():
    frame = pd.DataFrame({"ds": [3, 4, 5, 6], "y": [10, 12, 7, 15], "p10": 8, "p50": 9, "p90": 12})
    results = reporter.evaluate({"m": frame}, past=pd.DataFrame({"ds": [0, 1, 2], "y": [5, 8, 7]}))
    pinball = ((0.2 + 0.4 + 0.9 + 0.7) + (0.5 + 1.5 + 1 + 3) + (0.2 + 0 + 0.5 + 2.7)) / 12
    expected = {"mae": 3, "mase": 3 / 2, "rmsse": (12.5 / 5) ** 0.5, "pinball": pinball, "wql": 2 * pinball / 11}
    expected |= {"interval_coverage_80": 0.5, "interval_width_80": 4, "interval_score_80": 14, "msis_80": 7}
    assert {name: results.value("m", name) for name in expected} == approx(expected)


def test_windows_of_unequal_length_count_alike_in_every_group():
    frame, past = backtest()
    frame = frame.sample(frac=0.7, random_state=1).assign(promo=lambda rows: np.where(rows.ds.dt.day % 3, "no", "yes"))
    results = reporter.evaluate(frame, past=past, slices="promo")
    assert results.value("new", "mase") == approx(plain_mase(frame, past, "new"))
    promoted = frame[frame.promo == "yes"]
    assert results.value("new", "mase", group={"promo": "yes"}) == approx(plain_mase(promoted, past, "new"))
    expected = reference(promoted, past, partial(losses.rmsse, seasonality=1)).mean()
    assert results.value("new", "rmsse", group={"promo": "yes"}) == approx(expected)


def test_a_weight_for_each_series_weights_its_windows():
    frame, past = backtest(series=2)
    weighted = frame.assign(w=np.where(frame.unique_id == "shop0", 3, 1))
    results = reporter.evaluate(weighted, past=past, columns={"weight": "w"})
    for name in ("mase", "rmsse"):
        each = evaluate(frame, [partial(getattr(losses, name), seasonality=1)], ["new"], past)
        assert results.value("new", name) == approx(each.groupby("unique_id")["new"].mean() @ [0.75, 0.25])


def test_the_backtest_extends_a_past_that_ends_early():
    frame, past = backtest(step=2)
    early = past.ds <= frame.cutoff.min()
    for short in (past[early], past.assign(y=past.y.where(early))):
        results = reporter.evaluate(frame, past=short, season=4)
        assert results.value("new", "mase") == approx(plain_mase(frame, past, "new", 4))


def test_without_cutoffs_the_past_ends_before_the_first_forecast():
    frame, past = backtest(cutoffs=1)
    results = reporter.evaluate(frame.drop(columns="cutoff"), past=past)
    assert results.value("new", "mase") == approx(plain_mase(frame, past, "new"))


def test_series_of_zeros_are_left_out_of_scaled_metrics_alone_and_counted():
    frame, past = backtest()
    past["y"] = np.where(past.unique_id.isin(["shop0", "shop1"]), 0, (past.y - 25).clip(0).round())
    frame = frame.drop(columns="y").merge(past)
    results = reporter.evaluate(frame, past=past)
    before = past.merge(frame[["unique_id", "cutoff"]].drop_duplicates()).query("ds <= cutoff")
    flat = (before.groupby(["unique_id", "cutoff"]).y.nunique() == 1).sum()
    assert results.value("new", "mase") == approx(plain_mase(frame, past, "new"))
    assert results.value("new", "mae") == approx((frame.y - frame.new).abs().mean())
    assert results.value("new", "mape") is None
    assert kinds(results, "unscaled_windows")[0]["title"].startswith(f"{flat} of 36 windows are left out")


def test_a_missing_value_in_the_past_keeps_its_place_in_the_season():
    frame, past = backtest()
    past.loc[past.ds.isin(["2026-01-05", "2026-01-19"]), "y"] = np.nan
    assert reporter.evaluate(frame, past=past, season=4).value("new", "mase") == approx(
        plain_mase(frame, past, "new", 4)
    )


def test_a_huge_series_does_not_blur_the_scale_of_a_tiny_one():
    frame, past = backtest(series=2, new=1.0)
    before = reporter.evaluate(frame, past=past).value("new", "rmsse")
    for table, columns in ((frame, ["y", "new"]), (past, ["y"])):
        table[columns] = table[columns].mul(np.where(table.unique_id == "shop0", 1e12, 1e-6), axis=0)
    assert reporter.evaluate(frame, past=past).value("new", "rmsse") == approx(before)


def test_a_row_left_out_moves_no_later_step_up():
    frame, _ = backtest(cutoffs=1)
    second = frame.ds == "2026-01-22"
    models = {name: frame[["unique_id", "ds", "cutoff", "y", name]] for name in ("old", "new")}
    results = reporter.evaluate(models | {"old": models["old"][~second]}, missing="drop")
    assert [group["slice"]["horizon"] for group in results.slices[0]["groups"]] == ["1", "3", "4"]


def test_pinball_loss_compares_models_on_the_quantiles_that_all_have():
    frame, _ = backtest()
    wider = frame.assign(**{"new-lo-95": frame.new - 9, "new-hi-95": frame.new + 9})
    results = reporter.evaluate(wider)
    assert results.value("new", "pinball") == reporter.evaluate(frame).value("new", "pinball")
    assert (results.value("new", "interval_width_95"), results.value("old", "interval_width_95")) == (approx(18), None)
    assert "10% and 90%" in results.reading["Quantiles"]
