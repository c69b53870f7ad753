"""A regression report. The old model predicts 0, 40 or 80, and the residuals (actual − predicted) repeat:

old   8   8   8   0     MAE 6,   RMSE √48, mean +6, standard deviation √12
new  −1  −1   1  −3     MAE 1.5, RMSE √3,  mean −1
"""

import re

import numpy as np
import pytest
from pytest import approx
from scipy.stats import norm

from tests.meaning.inputs import off_by
from tests.meaning.page import numbers, report, summary

OLD, NEW = [8, 8, 8, 0], [-1, -1, 1, -3]
LEVELS = (0.25, 40.25, 80.25)


def frames(repeats):
    return off_by([level + error for level in LEVELS for error in OLD * repeats], old=OLD, new=NEW)


@pytest.fixture(scope="module")
def page():
    return report(frames(10), metrics=["rmse", "mae", "r2", "mean_error"], examples=2, task="regression")


@pytest.fixture(scope="module")
def large():
    """Enough rows that they are drawn as shades."""
    return report(
        {"old": frames(100)["old"]}, task="regression", output={"sections": ["summary", "comparison", "residuals"]}
    )


def covers(marks, expected, within):
    """Every mark is at an expected point, and every such point has a mark."""
    close = (np.abs(marks[:, None] - np.array(expected)) < within).all(2)
    return close.any(0).all() and close.any(1).all()


def test_the_lower_error_wins(page):
    assert "new beats old on RMSE" in page["summary"].text
    assert "120 test rows" in page.subtitle
    assert page["comparison"].tables[0].names == ["new", "old baseline"]


@pytest.mark.parametrize(
    ("heading", "before", "after"),
    [
        ("RMSE ↓", 48**0.5, 3**0.5),
        ("MAE ↓", 6, 1.5),
        ("R² ↑", 1 - 48 / (3200 / 3 + 12), 1 - 3 / (3200 / 3 + 12)),
        ("Mean error", 6, -1),
    ],
)
def test_the_better_value_is_bold_and_marked_better(page, heading, before, after):
    cells = [page["comparison"].table(heading)[model, heading] for model in ("old", "new")]
    assert [cell.value for cell in cells] == approx([before, after], rel=0.003)
    assert [(cell.bold, cell.mark) for cell in cells] == [(False, ""), (True, "▲")]


def test_a_fall_in_error_is_drawn_on_the_better_side(page):
    table = page["summary"].table("Verdict")
    value, low, high = numbers(re.search(r"from old to new is .*?\)", page["summary"].text)[0].replace("95%", ""))
    assert value == approx(3**0.5 - 48**0.5, abs=0.01)
    assert low < value < high < 0
    bars = table["new", ".*left is better"]
    [[dot]], [[zero]], [[left, width]] = (bars.position(kind) for kind in ("dot", "reference", "range"))
    per_unit = (dot - zero) / value
    assert per_unit > 0
    assert [left, left + width] == approx([zero + low * per_unit, zero + high * per_unit], abs=0.5)
    assert table["new", "Verdict"].text.startswith("▲ better")


def test_actual_against_predicted(page, large):
    expected = [(level, level + error) for level in LEVELS for error in (0, 8)]
    for chart in (page["residuals"].chart("Predicted", "Actual", "old"), large["residuals"].chart("Pred", "Actual")):
        assert covers(chart.points("dot", "shade"), expected, 2)
        assert chart.passes(None, (10, 10), (70, 70))
    chart = page["residuals"].chart("Predicted", "Actual", "new")
    expected = [(level + old - new, level + old) for level in LEVELS for old, new in zip(OLD, NEW, strict=True)]
    assert covers(chart.points("dot", "shade"), expected, 2)


def test_a_model_that_predicts_too_low_has_residuals_above_zero(page, large):
    for section in (page["residuals"], large["residuals"]):
        chart = section.chart("Predicted", "Residual", "old" if section.text.count("new") else "")
        assert covers(chart.points("dot", "shade"), [(x, y) for x in LEVELS for y in (0, 8)], (2, 0.4))
        assert "actual minus predicted, so above 0 the model predicts too low" in section.text


def test_the_lines_through_the_residuals_are_their_mean_and_spread():
    predicted = np.repeat(np.arange(120) + 0.5, 4)
    errors = np.tile([-2, 2], 240) + predicted / 10
    section = report(off_by(predicted + errors, one=errors), output={"sections": ["residuals"]})["residuals"]
    chart = section.chart("Predicted", "Residual")
    for shift in (0, -2, 2):
        assert chart.passes(None, *((x, x / 10 + shift) for x in (30, 60, 90)))


def test_the_distribution_of_residuals(page):
    chart = page["residuals"].chart("Residual", "Share of rows")
    assert chart.passes(page.colour("old"), (8, 0.75), (0, 0.25), (-8, 0), (4, 0))
    assert chart.passes(page.colour("new"), (-3, 0.25), (-1, 0.5), (1, 0.25), (3, 0))


def test_residual_quantiles(page):
    chart = page["residuals"].chart("Normal quantile", "Residual")
    assert chart.passes(page.colour("old"), (-2, 0), (-1, 0), (0, 8), (2, 8))
    assert chart.passes(page.colour("new"), (-2, -3), (0, -1), (2, 1))


def test_smaller_errors_than_the_baselines_are_below_zero():
    actual = np.repeat([0.5, 100.5], 40)
    errors = {"old": [3, -3, 2, -2] * 10 + [1, -1] * 20, "new": [1, -1] * 20 + [1, -1, 2, -2] * 10}
    page = report(off_by(actual, **errors), output={"sections": ["comparison", "residuals"]})
    dots = page["residuals"].chart(".*prediction", "Change in MAE").dots(page.colour("new"))
    assert dots[:, 0] == approx([0.5, 100.5], abs=9)
    assert dots[:, 1] == approx([1 - 2.5, 1.5 - 1], abs=0.02)
    assert "below 0, a model's errors are smaller" in page["residuals"].text


def test_the_worst_rows_have_the_largest_errors(page):
    for model, error in (("old", 8), ("new", -3)):
        table = page["examples"].under(model)
        pairs = zip(table.column("Actual"), table.column("Predicted"), strict=True)
        assert [actual.value - predicted.value for actual, predicted in pairs] == [error, error]


def test_bias_is_named_by_its_direction(page):
    text = page["findings"].text
    assert re.search(r"old predicts too low on average\D*\+6\.0", text)
    assert re.search(r"new predicts too high on average\D*−1\.0", text)
    assert "residual = actual − predicted" in page["glossary"].text
    assert "on average" not in summary(off_by(np.arange(40) + 0.5, even=[1, -1]))


def test_nearest_to_zero_wins_on_mean_error():
    actual = np.arange(40) + 0.5
    text = summary(off_by(actual, under=[5, 7], over=[-8, -10], close=[-1, -3]), primary_metric="mean_error")
    assert "close is the best model on mean error" in text
    assert re.search(r"\| close \| −8[.0]* .*▲ better", text)
    assert re.findall(r"^\| (close|under|over)", text, re.MULTILINE)[-3:] == ["close", "under", "over"]
    assert re.search(r"\| over \| ▼ −9", text)


def test_darker_cells_hold_more_rows(large):
    chart = large["residuals"].chart("Predicted", "Residual")
    assert covers(chart.points("darkest"), [(x, 8) for x in LEVELS], (2, 0.4))


def test_large_values_outliers_and_the_line_of_a_bell_curve():
    errors = 1e6 * norm.ppf((np.arange(399) + 0.5) / 399)
    frames = off_by(np.linspace(2e6, 9e6, 400) + 0.5, one=[*errors, 8e8])
    page = report(frames, task="regression", examples=3, output={"sections": ["residuals", "examples"]})
    chart = page["residuals"].chart("Normal quantile", "Residual")
    assert re.search("10⁶|1e6|million", " ".join(text["text"] for text in chart.texts))
    assert chart.passes(None, (-1, -1), (1, 1))
    assert any(len(line) == 2 and line[:, 1] == approx(line[:, 0], abs=0.1) for line in chart.marks("line"))
    assert re.search(r"Outliers, up to 0\.[23]%", page["residuals"].text)
    assert page["examples"].under("one").rows[0][0].text == "row 400"
