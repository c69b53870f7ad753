"""A backtest of 10 shops from 2 cutoffs, 3 steps ahead. Shop k sells k + 10 on even days and k + 14 on odd ones, so
yesterday's value is always off by 4, and that is the scale. The residuals (actual − forecast) at steps 1, 2 and 3 are

old   1   2    6     its 80% interval is ±3, and so misses step 3
new  −2  −2   −2     its interval is ±5

They are twice as large from the second cutoff, and those of new twice as large again in shop9.
"""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import reporter
from tests.meaning.page import numbers, report, saved

STEPS = np.array([1, 2, 3])
NEW = 1.1  # the mean over the shops of new's factor


def sales(shop, day):
    return shop + 10 + 4 * (day % 2)


def backtest(old=(1, 2, 6), new=(-2, -2, -2)):
    shop, window, step = np.indices((10, 2, 3)).reshape(3, -1)
    cutoff = 4 + 3 * window
    frame = pd.DataFrame({"unique_id": [f"shop{k}" for k in shop], "cutoff": cutoff, "ds": cutoff + 1 + step})
    frame["y"] = sales(shop, frame.ds)
    for name, errors, reach in (("old", np.take(old, step), 3), ("new", np.take(new, step) * (1 + shop // 9), 5)):
        frame[name] = frame.y - errors * (1 + window)
        frame[f"{name}-lo-80"], frame[f"{name}-hi-80"] = frame[name] - reach, frame[name] + reach
    return frame


PAST = pd.DataFrame(
    [(f"shop{k}", d, sales(k, d)) for k in range(10) for d in range(5)], columns=["unique_id", "ds", "y"]
)


@pytest.fixture(scope="module")
def page():
    return report(backtest(), past=PAST, examples=1)


def findings(frame, **keys):
    return {(item["kind"], item["model"]): item["message"] for item in reporter.evaluate(frame, **keys).findings}


def test_page_one_has_the_winner_its_limit_and_the_naive_forecast(page):
    assert "new beats old on MASE" in page["summary"].text
    assert "on these dates" in page["summary"].text
    assert page["comparison"].table("MASE")["old", "MASE"].value == approx(1.5 * 3 / 4, abs=0.006)
    # The last value is off by 4, 0 and 4.
    assert numbers(page["comparison"].text.split("naive forecast scores")[1])[0] == approx(2 / 3, abs=0.006)


def test_error_by_horizon_and_by_cutoff(page):
    chart = page["horizon"].chart("Horizon", "MASE")
    assert chart.passes(page.colour("old"), *zip(STEPS, 1.5 * np.array([1, 2, 6]) / 4, strict=True))
    assert chart.passes(page.colour("new"), *((step, 1.5 * 2 * NEW / 4) for step in STEPS))
    assert chart.passes(page["horizon"].legend["Seasonal naive"], (1, 1), (2, 0), (3, 1))
    assert page["horizon"].chart("Cutoff", "MASE").passes(page.colour("old"), (4, 3 / 4), (7, 6 / 4))


def test_the_total_has_the_actual_values_the_forecasts_and_the_leaders_band(page):
    chart = page["forecasts"].chart("Time", "Total")
    assert chart.passes("#1b2430", (5, 185), (6, 145), (10, 145))
    assert chart.passes(page.colour("old"), (5, 175), (7, 125), (10, 25))
    assert chart.passes(page.colour("new"), (5, 207), (10, 189))
    assert chart.span(page.colour("new"), 5) == approx([157, 257], abs=1)


def test_overlapping_windows_show_the_latest_forecast_once():
    rows = [(1, 2, 10, 11), (1, 3, 20, 23), (2, 3, 20, 21), (2, 4, 30, 33)]
    page = report(pd.DataFrame(rows, columns=["cutoff", "ds", "y", "yhat"]))
    assert page["forecasts"].chart("Time", "Total").passes(page.colour("model"), (2, 11), (3, 21), (4, 33))


def test_the_worst_series_comes_first_and_only_with_examples(page):
    worst = page["forecasts"].charts[1]
    assert worst.title.startswith("shop9")
    assert worst.passes(page.colour("new"), (5, 27), (10, 27))
    results = reporter.evaluate(backtest(), past=PAST)
    assert "shop" not in saved(results, "html") + saved(results, "json")
    assert not [key for key in results.curves[0]["series"] if key.startswith("series")]


def test_coverage_is_observed_against_nominal(page):
    chart = page["coverage"].chart("Nominal", "Observed")
    assert chart.dots(page.colour("old")) == approx(np.array([[0.8, 3 / 6]]), abs=0.002)
    assert chart.dots(page.colour("new")) == approx(np.array([[0.8, 0.95]]), abs=0.002)
    assert page["coverage"].chart("Horizon", "80% coverage").passes(page.colour("old"), (1, 1), (2, 0.5), (3, 0))
    assert page["comparison"].table("80% coverage")["new", "80% coverage"].bold


def test_quantiles_that_are_too_high_lie_above_the_diagonal():
    frame = pd.DataFrame({"ds": range(10), "y": range(10), "q0.2": 4.5, "q0.5": 7.5})
    page = report(frame, task="forecast")
    assert page["coverage"].chart("Quantile", "Share").passes(page.colour("model"), (0.2, 0.5), (0.5, 0.8))


def test_a_model_that_forecasts_too_low_has_a_bias_above_zero(page):
    assert page["bias"].chart("Horizon", "Mean error").passes(page.colour("old"), (1, 1.5), (2, 3), (3, 9))
    assert page["bias"].chart("Cutoff", "Mean error").passes(page.colour("new"), (4, -2 * NEW), (7, -4 * NEW))


def test_the_share_of_series_won(page):
    assert [page["wins"].tables[0][model, "Series won"].value for model in ("new", "old")] == [90, 10]


def test_an_interval_that_surely_holds_too_little():
    frame = backtest()
    frame.loc[0, "old-hi-80"] = frame["old-lo-80"][0]
    messages = findings(frame)
    assert "80% interval of old holds only 48.3%" in messages["under_coverage", "old"]
    assert ("under_coverage", "new") not in messages


def test_a_lead_that_reverses():
    message = findings(backtest())["lead_reverses", "old"]
    assert message.startswith("old loses its lead over new at long horizons")
    assert numbers(message) == approx([1.5, 3 * NEW, 1, 9, 3 * NEW, 3])
    assert not [key for key in findings(backtest(old=(4, 4, 9))) if key[0] == "lead_reverses"]


def test_only_a_model_that_does_not_beat_the_naive_forecast_is_named():
    messages = findings(backtest(new=(1, 1, 1)), past=PAST)
    assert messages["no_better_than_naive", "old"].startswith("old is worse than the seasonal naive forecast")
    assert ("no_better_than_naive", "new") not in messages


def test_crossing_quantiles_and_leaks_are_counted():
    frame = backtest()
    assert not {"crossing_quantiles", "forecast_leak"} & {kind for kind, _ in findings(frame)}
    frame.loc[:2, "new-lo-80"] = 99
    messages = findings(frame.assign(cutoff=frame.cutoff.replace(7, 8)))
    assert "new cross in 3 of 60 rows" in messages["crossing_quantiles", "new"]
    assert ("crossing_quantiles", "old") not in messages
    assert messages["forecast_leak", None].startswith("10 of 60 forecasts are dated at or before the cutoff")
