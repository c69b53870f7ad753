"""Slices, time and history."""

import re

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from statsmodels.stats.proportion import proportion_confint

import reporter
from tests.meaning.inputs import off_by, right_on
from tests.meaning.page import Page, numbers, report, summary

REGIONS = ["north"] * 200 + ["south"] * 100 + ["isle"] * 10
RIGHT = {
    "old": [*range(100), *range(200, 290), *range(300, 305)],  # 0.5 in the north, 0.9 in the south
    "new": [*range(190), *range(200, 260), *range(300, 305)],  # 0.95 and 0.6
}
SLICED = {name: frame.assign(region=REGIONS) for name, frame in right_on(310, **RIGHT).items()}


@pytest.fixture(scope="module")
def page():
    return report(SLICED, primary_metric="accuracy", slices=["region"])


def test_each_group_has_its_values_and_verdict(page):
    table = page["slices"].under("By region")
    headings = ("Rows", "old Accuracy", "new Accuracy", "new Change")
    assert [table["north", heading].value for heading in headings] == [200, 0.5, 0.95, 0.45]
    assert [table["south", heading].value for heading in headings] == [100, 0.9, 0.6, -0.3]
    assert table["south", "new Change"].numbers[1:] == approx([-0.39, -0.21], abs=0.015)
    assert [table[group, "new Change"].mark for group in ("north", "south", "isle")] == ["▲", "▼", ""]
    assert [name for name in table.names if "too small" in name] == ["isle too small to judge"]
    bars = [next(cell for cell in table.row(group) if cell.position("reference")) for group in ("north", "south")]
    north, south = (cell.position("dot")[-1][0] - cell.position("reference")[0][0] for cell in bars)
    assert north > 0
    assert south / north == approx(-0.3 / 0.45, abs=0.01)
    assert re.search(r"0\.350? for new \(north against south\) and 0\.400? for old", page["slices"].text)


def test_a_group_where_the_winner_loses_is_on_page_one(page):
    assert "new beats old" in page["summary"].text
    assert re.search("new is worse than old in region.{1,3}south", page["summary"].text)
    assert page.tone == "neutral"
    change, low, high, rows = numbers(re.search("new is worse than old in .*?south.*? rows", page["findings"].text)[0])
    assert (change, rows) == (-0.3, 100)
    assert [low, high] == approx([-0.39, -0.21], abs=0.015)  # 1.96 √(0.3 × 0.7 / 100)
    assert "north" not in page["findings"].text


def test_a_gate_names_the_group_that_fails():
    text = summary(SLICED, gates=[{"metric": "accuracy", "min": 0.7, "slice": "region"}])
    assert re.search(r"Fail \| new \|.*\| 0\.60* in region.{1,3}south", text)


def test_of_many_groups_the_worst_are_shown():
    frame = off_by(np.arange(600) + 0.5, one=[(k // 40 + 1) * (-1) ** k for k in range(600)])["one"]
    frame["shop"] = [f"s{k // 40 + 1}" for k in range(600)]
    section = report({"one": frame}, slices=["shop"], output={"sections": ["slices"]})["slices"]
    table = section.tables[0]
    assert table.names[:3] == ["s15", "s14", "s13"]
    assert "s1" not in table.names
    assert table["s15", "RMSE"].value == 15
    assert re.search(r"14(\.0+)? \(s1 against s15\)", section.text)


def test_the_search_finds_the_weak_group():
    right = [k for k in range(2000) if k % 50 < (25 if k < 500 else 48)]
    frame = right_on(2000, one=right)["one"].assign(plan=["free"] * 500 + ["paid"] * 1500)
    text = summary({"one": frame}, primary_metric="accuracy", slices=["auto"])
    assert numbers(re.search("one does worse in plan.{1,3}free than elsewhere.*", text)[0]) == [0.5, 500, 0.845]
    assert "paid" not in text


def by_day(*shares):
    """200 rows a day, of which these shares are right, spread evenly over the day."""
    rows = [(day, k) for day in range(len(shares)) for k in range(200)]
    right = {200 * day + k for day, k in rows if k * 77 % 200 < round(200 * shares[day])}
    return right_on(len(rows), one=right)["one"].assign(day=pd.date_range("2026-03-01", periods=len(rows), freq="432s"))


FALLING = [0.95] * 3 + [0.85] * 3 + [0.7] * 3 + [0.55] * 3
TIMED = {"primary_metric": "accuracy", "columns": {"time": "day"}}


def test_time_runs_from_left_to_right():
    page = report({"old": by_day(*[0.7] * 12), "new": by_day(*FALLING)}, **TIMED)
    chart = page["time"].chart("", "Accuracy")
    assert chart.x_ticks == sorted(chart.x_ticks)
    assert chart.dots(page.colour("old"))[:, 1] == approx(0.7, abs=0.01)
    values = chart.dots(page.colour("new"))[:, 1]
    assert [values[0], values[-1]] == approx([0.95, 0.55], abs=0.01)
    assert values.mean() == approx(np.mean(FALLING), abs=0.005)


def test_a_decline_is_a_finding_and_a_rise_is_not():
    first, last = numbers(re.search("one does worse at the end.*", summary({"one": by_day(*FALLING)}, **TIMED))[0])
    assert [first, last] == approx([0.95, 0.55], abs=0.01)
    assert "at the end" not in summary({"one": by_day(*FALLING[::-1])}, **TIMED)
    assert "at the end" not in summary({"one": by_day(*[0.7] * 11, 0.68)}, **TIMED)


def test_a_growing_error_is_a_decline():
    def text(sizes):
        frames = off_by(np.arange(1200) + 0.5, one=np.repeat(sizes, 100) * np.tile([1, -1, 2, -2], 300))
        return summary({"one": frames["one"].assign(day=np.arange(1200))}, columns={"time": "day"})

    assert "one does worse at the end" in text([1] * 6 + [3] * 6)
    assert "at the end" not in text([3] * 6 + [1] * 6)


def test_history_runs_from_the_first_build_to_this_one(work):
    config = work.write("report.yaml", "{models: [one.csv], task: binary, primary_metric: accuracy, history: past}")
    for day, rows, right in ((1, 100, 90), (2, 100, 80), (3, 200, 120)):
        right_on(rows, one=range(right))["one"].to_csv("one.csv", index=False)
        results = reporter.build(config, "out", "json", settings=[f"as_of=2026-03-0{day}"])
    page = Page(results)
    chart, colour = page["history"].chart("", "Accuracy"), page.colour("one")
    dots = chart.dots(colour)
    assert dots[:, 1] == approx([0.9, 0.8, 0.6], abs=0.005)
    assert chart.span(colour, dots[2, 0]) == approx(proportion_confint(120, 200, method="wilson"), abs=0.005)
    between = dots[1:, 0].mean()
    assert chart.passes(None, (between, 0.6), (between, 0.9))  # where the test set changed


def test_with_one_model_groups_are_drawn_against_the_overall_value():
    page = report({"old": SLICED["old"]}, primary_metric="accuracy", slices=["region"], output={"sections": ["slices"]})
    bars = [page["slices"].tables[0][group, "Against overall"] for group in ("north", "south")]
    north, south = (cell.position("dot")[0][0] - cell.position("reference")[0][0] for cell in bars)
    assert north < 0
    assert north / south == approx((0.5 - 195 / 310) / (0.9 - 195 / 310), abs=0.01)


def test_of_many_groups_a_sure_regression_comes_first():
    """The new model is right on 0.8 of the first shop's rows, where the old one always is; elsewhere on 0.6 to 0.3."""
    old, new = (
        [k for k in range(1500) if k % 100 < (first if k < 100 else rest)] for first, rest in ((100, 30), (80, 60))
    )
    shops = [f"s{k // 100}" for k in range(1500)]
    frames = {name: frame.assign(shop=shops) for name, frame in right_on(1500, old=old, new=new).items()}
    page = report(frames, primary_metric="accuracy", slices=["shop"], output={"sections": ["slices"]})
    assert page["slices"].tables[0].names[0] == "s0"


def test_a_model_that_is_worse_overall_is_no_news_in_a_group():
    poor = right_on(310, poor=range(40))["poor"].assign(region=REGIONS)
    text = summary({**SLICED, "poor": poor}, primary_metric="accuracy", slices=["region"])
    assert re.findall(r"- \*\*(\w+) is worse than old in", text) == ["new"]
