"""Page one: who wins, how surely, and which gates hold. Each model is right on a range of 200 rows."""

import re

import pytest
from pytest import approx
from scipy.stats import binomtest
from statsmodels.stats.proportion import proportion_confint

from tests.meaning.inputs import right_on
from tests.meaning.page import numbers, report, summary

LOW, MIDDLE, HIGH = range(120), range(150), range(180)  # accuracies of 0.6, 0.75 and 0.9
CLOSE = range(4, 126)  # 0.61: against LOW, 6 rows fixed and 4 broken


def headline(**ranges):
    text = summary(right_on(200, **ranges), primary_metric="accuracy")
    return re.search(r"^\*\*.*", text, re.MULTILINE)[0]


def page_of(gates=(), **ranges):
    return report(right_on(200, **ranges), primary_metric="accuracy", gates=list(gates))


def test_one_model_gets_its_value_and_interval():
    text = headline(one=HIGH)
    assert re.search(r"one scores 0\.900? on accuracy", text)
    assert numbers(text)[1:] == approx([95, *proportion_confint(180, 200, method="wilson")], abs=0.001)


def test_a_better_challenger_wins():
    text = headline(old=LOW, new=HIGH)
    assert "new beats old on accuracy" in text
    gap, level, low, high = numbers(re.search("from old to new is .*", text)[0])
    assert (gap, level) == (0.3, 95)
    assert [low, high] == approx([0.3 - 0.064, 0.3 + 0.064], abs=0.01)  # 1.96 √(0.3 × 0.7 / 200)


def test_a_worse_challenger_trails():
    text = headline(old=HIGH, new=LOW)
    assert "old, the baseline, stays ahead on accuracy" in text
    gap, _, low, high = numbers(re.search("from old to new is .*", text)[0])
    assert [gap, low, high] == approx([-0.3, -0.3 - 0.064, -0.3 + 0.064], abs=0.01)


@pytest.mark.parametrize(("old", "new", "change"), [(LOW, CLOSE, 0.01), (CLOSE, LOW, -0.01)])
def test_a_small_difference_could_be_chance(old, new, change):
    text = headline(old=old, new=new)
    assert "cannot tell new from old" in text
    gap, _, low, high = numbers(re.search(r"from old to new is .*?\)", text)[0])
    assert gap == change
    assert low < min(gap, 0) < max(gap, 0) < high
    assert numbers(re.search(r"could be chance \(p .*?\)", text)[0]) == approx([binomtest(6, 10).pvalue], abs=0.01)
    assert numbers(re.search("only a difference of .*", text)[0]) == approx([2.8 * 10**0.5 / 200], abs=0.01)


def test_the_best_of_three():
    text = headline(old=LOW, best=HIGH, next=MIDDLE)
    assert "best is the best model" in text
    assert "lead over every other model is beyond chance" in text


def test_a_close_runner_up_is_named():
    text = headline(old=LOW, best=HIGH, next=range(3, 182))
    assert "best beats old" in text
    assert "next cannot be told from best" in text
    assert "every other" not in text


def test_no_clear_winner_among_three():
    assert "No model is clearly better than old" in headline(old=LOW, new=CLOSE, poor=range(60))


def test_differences_from_the_baseline_are_signed_and_judged():
    page = page_of(old=MIDDLE, poor=LOW, same=range(4, 156), best=HIGH)
    table = page["summary"].table("Verdict")
    assert table.names == ["best", "same", "poor"]
    assert [cell.value for cell in table.column("Change")] == [0.15, 0.01, -0.15]
    assert [re.search("[a-z]+", cell.text)[0] for cell in table.column("Verdict")] == ["better", "unclear", "worse"]
    assert [cell.mark for cell in table.column("Verdict")] == ["▲", "", "▼"]
    bars = table.column(".*right is better")
    sides = [cell.position("dot")[0][0] - cell.position("reference")[0][0] for cell in bars]
    assert sides[0] > 10
    assert sides == approx([sides[0], sides[0] / 15, -sides[0]], abs=0.3)

    table = page["comparison"].tables[0]
    assert table.names == ["best", "same", "old baseline", "poor"]
    assert [(c.value, c.bold, c.mark) for c in table.column("Accuracy")] == [
        (0.9, True, "▲"),
        (0.76, False, ""),
        (0.75, False, ""),
        (0.6, False, "▼"),
    ]
    assert "▲ better and ▼ worse than the baseline" in page["comparison"].text
    for name, greener in (("better", True), ("pass", True), ("worse", False), ("fail", False)):
        red, green, _ = bytes.fromhex(page.colour_of_class(name)[1:])
        assert (green > red) == greener
    assert len({page.colour(model) for model in ("old", "poor", "same", "best")}) == 4


def test_the_markdown_table_says_the_same():
    text = summary(right_on(200, old=MIDDLE, poor=LOW, best=HIGH, next=range(3, 182)), primary_metric="accuracy")
    assert re.search(r"\| best \| ▲ \*\*0\.90+\*\*", text)
    assert re.search(r"\| next \(not surely behind\) \| ▲ 0\.895", text)
    assert re.search(r"\| old \(baseline\) \| 0\.75", text)
    assert re.search(r"\| poor \| ▼ 0\.60", text)


def test_many_models_are_all_ranked():
    page = page_of(**{f"m{k}": range(100 + 8 * k) for k in range(12)})
    table = page["leaderboard"].tables[0]
    assert [name.split()[0] for name in table.names] == [f"m{k}" for k in range(11, -1, -1)]
    assert [cell.value for cell in table.column("Accuracy")] == approx([0.5 + 0.04 * k for k in range(11, -1, -1)])
    first = page["comparison"].tables[0].names
    assert (first[0], first[-1]) == ("m11", "m0 baseline")
    assert page["summary"].table("Verdict").names[0] == "m11"


def test_gates_that_hold():
    page = page_of([{"metric": "accuracy", "min": 0.8}, {"metric": "accuracy", "max_regression": 0}], old=LOW, new=HIGH)
    assert "new passes both gates" in page["summary"].text
    assert page.tone == "good"
    table = page["gates"].tables[0]
    assert table.names == ["✓ Pass"] * 2
    assert [cell.value for cell in table.column("Measured")] == [0.9, 0.3]


def test_a_failed_gate_comes_first_and_is_in_the_headline():
    page = page_of([{"metric": "accuracy", "min": 0.8}, {"metric": "accuracy", "max": 0.85}], old=LOW, new=HIGH)
    assert "fails 1 of 2 gates" in page["summary"].text
    assert page.tone == "bad"
    table = page["gates"].tables[0]
    assert table.names == ["✗ Fail", "✓ Pass"]
    assert [cell.text for cell in table.column("Rule")] == ["Accuracy at most 0.85", "Accuracy at least 0.8"]
    assert [cell.text for cell in table.column("Model")] == ["new", "new"]


@pytest.mark.parametrize(
    ("gate", "best", "poor"),
    [
        ({"min": 0.87}, "Pass", "Fail"),
        ({"min": 0.87, "confident": True}, "Fail", "Fail"),  # the interval of 0.9 starts at 0.85
        ({"max": 0.62}, "Fail", "Pass"),
        ({"max": 0.62, "confident": True}, "Fail", "Fail"),
        ({"max_regression": 0.1}, "Pass", "Fail"),
        ({"max_regression": 0.16}, "Pass", "Pass"),
        ({"max_regression": 0.16, "confident": True}, "Pass", "Fail"),
        ({"better_than_baseline": True}, "Pass", "Fail"),
    ],
)
def test_each_rule(gate, best, poor):
    frames = right_on(200, old=MIDDLE, best=HIGH, poor=LOW)
    text = summary(frames, primary_metric="accuracy", gates=[{"metric": "accuracy", **gate}])
    assert {model: result for result, model in re.findall(r"(Pass|Fail) \| (\w+)", text)} == {
        "best": best,
        "poor": poor,
    }
    assert bool(re.search("poor fails", text)) == (poor == "Fail")


def test_settings_stand_under_their_model():
    frames = right_on(200, old=LOW, new=HIGH)
    settings = {"old": {"depth": 3, "loss": "log"}, "new": {"depth": 8, "loss": "log"}}
    page = report({name: {"data": frames[name], "metadata": settings[name]} for name in frames})
    table = page["models"].tables[0]
    assert [table["depth", model].value for model in ("old", "new")] == [3, 8]
    assert "loss = log" in page["models"].text


def test_the_headline_counts_the_gates_that_fail():
    gates = [{"metric": "accuracy", "min": limit} for limit in (0.7, 0.8, 0.95)]
    text = summary(right_on(200, old=LOW, new=HIGH), gates=gates)
    assert "fails 1 of 3 gates" in text
    assert re.findall(r"\| (. (?:Pass|Fail))", text) == ["✗ Fail", "✓ Pass", "✓ Pass"]


def test_the_p_value_shown_is_adjusted_for_the_number_of_models():
    """15 rows fixed and 5 broken would be a sure gain, were it the only comparison."""
    adjusted = approx(2 * binomtest(15, 20).pvalue, abs=0.001)
    page = page_of(old=LOW, new=range(5, 135), other=CLOSE)
    table = page["summary"].table("Verdict")
    assert table["new", "Verdict"].value == adjusted
    assert table["new", "Change"].numbers[1] > 0
    assert "An interval can exclude 0 while the verdict is unclear" in page["summary"].text
