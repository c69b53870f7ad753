"""A report on graded rows. Of 100 items, the new model fixes 30 and breaks 10:

items      40   30   10   20
old         1    0    1    0     mean 0.5, a judge's 2 where wrong and 4 where right, 1 or 2 seconds
new         1    1    0    0     mean 0.7, a judge's 1 where wrong and 5 where right, 3 to 12.9 seconds
"""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.stats import norm

from tests.meaning.page import report, summary

OLD, NEW = (np.repeat(right, [40, 30, 10, 20]) for right in ([1, 0, 1, 0], [1, 1, 0, 0]))
GRADES = {"grades": ["correct", "judge", {"column": "seconds", "better": "lower"}]}
# Bonett and Price's standard error, and the change that a test at 5% shows four times in five.
ERROR = np.sqrt((42 / 102 - (20 / 102) ** 2) / 102)
DETECTABLE = (norm.ppf(0.975) + norm.ppf(0.8)) * ERROR


def frames():
    items = pd.DataFrame({"id": range(100), "prompt": [f"<i>question {k}</i>" for k in range(100)]})
    return {
        "old": items.assign(correct=OLD, judge=2 + 2 * OLD, seconds=[1, 2] * 50, output="old reply"),
        "new": items.assign(correct=NEW, judge=1 + 4 * NEW, seconds=3 + np.arange(100) / 10, output="new reply"),
    }


@pytest.fixture(scope="module")
def page():
    return report(frames(), columns=GRADES, examples=40)


def test_each_grade_is_judged_in_its_own_direction(page):
    assert "new beats old on correct" in page["summary"].text
    assert "100 items" in page.subtitle
    table = page["comparison"].tables[0]
    assert [table["new", name].value for name in ("correct", "judge", "seconds")] == approx([0.7, 3.8, 7.95])
    assert [table["new", name].mark for name in ("correct", "seconds")] == ["▲", "▼"]
    assert table["new", "correct"].bold and table["old", "seconds"].bold


def test_items_fixed_and_broken(page):
    table = page["changes"].table("new Fixed")
    assert [table["All items", f"new {heading}"].value for heading in ("Fixed", "Broken", "Net")] == [30, 10, 20]


def test_a_slower_item_is_broken():
    table = report(frames(), columns=GRADES, primary_metric="seconds")["changes"].table("new Fixed")
    assert [table["All items", f"new {heading}"].value for heading in ("Fixed", "Broken")] == [0, 100]


def test_the_spread_of_a_rating_and_of_a_time(page):
    section = page["spread"]
    assert [chart.x_title for chart in section.charts] == ["judge", "seconds"]
    ratings = section.chart("judge", "Share of items")
    assert ratings.dots(page.colour("new")) == approx(np.array([[1, 0.3], [2, 0], [4, 0], [5, 0.7]]), abs=0.01)
    assert ratings.dots(page.colour("old")) == approx(np.array([[1, 0], [2, 0.5], [4, 0.5], [5, 0]]), abs=0.01)
    times = section.chart("seconds", "Share of items")  # ten bins of 1.19 from 1 to 12.9
    assert times.passes(page.colour("old"), (1.6, 1), (7.5, 0))
    assert times.passes(page.colour("new"), (1.6, 0), (7.5, 0.12))


def test_quality_against_time(page):
    chart = page["trade_offs"].chart("seconds", "correct")
    assert chart.dots(page.colour("old"))[0] == approx([1.5, 0.5], abs=0.02)
    assert chart.dots(page.colour("new"))[0] == approx([7.95, 0.7], abs=0.02)


def test_the_items_that_a_change_needs(page):
    table = page["items_needed"].tables[0]
    assert table["new", "Change that they can show"].value == approx(DETECTABLE, abs=0.001)
    assert table["new", "Change seen"].value == 0.2
    assert table["new", "Items needed for it"].value == np.ceil(100 * (DETECTABLE / 0.2) ** 2) == 72
    chart = page["items_needed"].chart("Items", "Detectable change")
    (line,) = (line for line in chart.marks("line", page.colour("new")) if len(line) > 1)
    assert line[0, 0] < line[-1, 0] and line[0, 1] > line[-1, 1]
    assert chart.dots(page.colour("new"))[0, 0] < chart.marks("line", "#aab1bb")[0][0, 0]  # fewer than there are


def test_examples_are_the_failed_items_with_their_texts(page):
    table = page["examples"].under("new")
    assert sorted(map(int, table.names)) == list(range(70, 100))
    assert [cell.text for cell in table.row("70")] == ["70", "0", "<i>question 70</i>", "new reply"]


def test_a_suite_counts_each_test_set():
    halves = {name: frame.assign(dataset=["first"] * 60 + ["last"] * 40) for name, frame in frames().items()}
    page = report(halves, columns={"grades": "correct"})
    table = page["changes"].table("new Fixed")
    assert [[cell.value for cell in table.row(name)[1:]] for name in ("first", "last", "All test sets")] == [
        [60, 20, 0, 20],
        [40, 10, 10, 0],
        [100, 30, 10, 20],
    ]
    assert page["items_needed"].tables[0]["last", "Items needed for it"].text == "over 10,000,000"


def test_all_or_nothing_is_a_finding():
    text = summary({name: pd.DataFrame({"correct": [value] * 40}) for name, value in (("none", 0), ("all", 1))})
    assert "none has correct 0 on every item" in text and "all has a perfect correct" in text
