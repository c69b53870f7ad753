"""A binary report on 40 positive and 60 negative rows.

Score            0.91  0.61  0.31  0.11     TP  FN  FP  TN
old  positives     10    14    16     0     24  16
     negatives      0    20    15    25             20  40
new  positives     30     6     4     0     36   4
     negatives      0     9    25    26              9  51
"""

import re

import numpy as np
import pytest
from pytest import approx
from statsmodels.stats.proportion import proportion_confint

from tests.meaning.inputs import models, repeated
from tests.meaning.page import numbers, report, summary

ROWS = repeated(
    "actual old new",
    (10, "yes", 0.91, 0.91),
    (10, "yes", 0.61, 0.91),
    (10, "yes", 0.31, 0.91),
    (6, "yes", 0.31, 0.61),
    (4, "yes", 0.61, 0.31),
    (13, "no", 0.61, 0.11),
    (7, "no", 0.61, 0.61),
    (2, "no", 0.31, 0.61),
    (13, "no", 0.31, 0.11),
    (25, "no", 0.11, 0.31),
)
MODELS = models(ROWS, "score", old="old", new="new")
COSTS = {"false_positive": 1, "false_negative": 5}
OLD_AUC = (10 * 60 + 14 * (40 + 20 / 2) + 16 * (25 + 15 / 2)) / 2400
NEW_AUC = (30 * 60 + 6 * (51 + 9 / 2) + 4 * (26 + 25 / 2)) / 2400


def near(expected, within=0.006):
    return approx(np.array(expected), abs=within)


def wilson(hits, rows):
    return proportion_confint(hits, rows, method="wilson")


@pytest.fixture(scope="module")
def page():
    metrics = ["roc_auc", "accuracy", "precision", "recall", "f1", "fpr", "cost"]
    return report(MODELS, costs=COSTS, metrics=metrics, examples=3)


@pytest.fixture(scope="module")
def old(page):
    return page.colour("old")


@pytest.fixture(scope="module")
def new(page):
    return page.colour("new")


def comparison(page, model, heading):
    return page["comparison"].table(heading)[model, heading]


def test_the_subtitle_names_the_positive_class_and_the_baseline(page):
    assert re.search(r"2 models.*100 test rows.*positive class “yes” \(40%\).*baseline old", page.subtitle)


def test_the_headline_names_the_winner(page):
    assert "new beats old on ROC AUC" in page["summary"].text
    assert page.tone == "good"


@pytest.mark.parametrize(
    ("heading", "before", "after"),
    [
        ("ROC AUC ↑", OLD_AUC, NEW_AUC),
        ("Accuracy ↑", 0.64, 0.87),
        ("Precision ↑", 24 / 44, 36 / 45),
        ("Recall ↑", 24 / 40, 36 / 40),
        ("F1 ↑", 48 / 84, 72 / 85),
        ("(FPR|False positive rate) ↓", 20 / 60, 9 / 60),
        ("Cost.* ↓", (20 + 5 * 16) / 100, (9 + 5 * 4) / 100),
    ],
)
def test_the_better_value_is_bold_and_marked_better(page, heading, before, after):
    cells = [comparison(page, model, heading) for model in ("old", "new")]
    assert [cell.value for cell in cells] == near([before, after])
    assert [(cell.bold, cell.mark) for cell in cells] == [(False, ""), (True, "▲")]


def test_an_interval_stands_beneath_its_value(page):
    assert comparison(page, "new", "Recall").numbers[1:] == near(wilson(36, 40))
    assert comparison(page, "old", "Accuracy").numbers[1:] == near(wilson(64, 100))


def test_changes_are_the_model_minus_the_baseline(page):
    table = page["changes"].table("Metric")
    assert table["Recall", "old"].value == near(0.6)
    for metric, change in (("Accuracy", 0.23), ("Recall", 0.3), ("Cost", -0.71)):
        value, low, high = table[metric, "new"].numbers
        assert value == near(change)
        assert low < value < high
        assert low * high > 0
        assert table[metric, "new"].mark == "▲"
    assert "minus old" in page["changes"].text


def test_fixed_and_broken_rows(page):
    table = page["changes"].table("new Fixed")
    headings = ("Rows", "new Fixed", "new Broken", "new Net")
    assert [table["yes", heading].value for heading in headings] == [40, 16, 4, 12]
    assert [table["no", heading].value for heading in headings] == [60, 13, 2, 11]
    assert [table["All", heading].value for heading in headings] == [100, 29, 6, 23]
    assert "fixed where the baseline gets it wrong and the model right" in page["changes"].text


@pytest.mark.parametrize(("model", "counts"), [("old", (24, 16, 20, 40)), ("new", (36, 4, 9, 51))])
def test_confusion_rows_are_the_actual_class(page, model, counts):
    matrix = page["confusion"].under(model)
    places = (("yes", "yes", "TP", 40), ("yes", "no", "FN", 40), ("no", "yes", "FP", 60), ("no", "no", "TN", 60))
    for (actual, predicted, outcome, rows), count in zip(places, counts, strict=True):
        cell = matrix[actual, f"(Predicted )?{predicted}"]
        assert cell.numbers == near([count, 100 * count / rows], 0.51)
        assert outcome in cell.text
    assert "Rows are the actual class and columns the predicted" in page["confusion"].text
    assert "FP are false alarms and FN misses" in page["confusion"].text


def test_each_class_has_its_precision_and_recall(page):
    table = page["classes"].tables[0]
    headings = ("Rows", "old Precision", "old Recall", "new Precision", "new Recall", "new F1")
    assert [table["yes", h].value for h in headings] == near([40, 24 / 44, 24 / 40, 36 / 45, 36 / 40, 72 / 85])
    assert [table["no", h].value for h in headings] == near([60, 40 / 56, 40 / 60, 51 / 55, 51 / 60, 102 / 115])
    assert "Low precision means false alarms, and low recall missed rows" in page["classes"].text


def test_roc_curves(page, old, new):
    chart = page["ranking"].chart("False positive rate", "Recall")
    assert chart.passes(old, (0, 0), (0, 10 / 40), (20 / 60, 24 / 40), (35 / 60, 1), (1, 1))
    assert chart.passes(new, (0, 0), (0, 30 / 40), (9 / 60, 36 / 40), (34 / 60, 1), (1, 1))
    assert chart.dots(old) == near([[20 / 60, 24 / 40]])
    assert chart.dots(new) == near([[9 / 60, 36 / 40]])
    assert chart.passes(None, (0.2, 0.2), (0.8, 0.8))
    assert "A higher ROC or precision curve is better" in page["ranking"].text


def test_precision_against_recall(page, old, new):
    chart = page["ranking"].chart("Recall", "Precision")
    assert chart.passes(old, (10 / 40, 1), (24 / 40, 24 / 44), (1, 40 / 75))
    assert chart.passes(new, (30 / 40, 1), (36 / 40, 36 / 45), (1, 40 / 74))
    assert chart.dots(new) == near([[36 / 40, 36 / 45]])
    assert chart.passes(None, (0.1, 0.4), (0.9, 0.4))  # guessing is as precise as the class is common


def test_calibration(page, old, new):
    chart = page["ranking"].chart("Predicted probability", "Observed")
    assert chart.dots(old) == near([[0.11, 0], [0.31, 16 / 31], [0.61, 14 / 34], [0.91, 1]])
    assert chart.dots(new) == near([[0.11, 0], [0.31, 4 / 29], [0.61, 6 / 15], [0.91, 1]])
    assert chart.span(new, 0.61) == near(wilson(6, 15))
    for model, error in (("new", 2.86 + 4.99 + 3.15 + 2.7), ("old", 2.75 + 6.39 + 6.74 + 0.9)):
        assert page["ranking"].tables[0][model, "Calibration error"].text == f"{error / 100:.3f}"


def test_scores_of_positive_rows_are_in_the_models_colour(page, new):
    chart = page["thresholds"].chart("Score", "Share", title="new")
    assert chart.passes(new, (0.91, 30 / 40), (0.61, 6 / 40), (0.31, 4 / 40), (0.11, 0))
    assert chart.passes(None, (0.91, 0), (0.61, 9 / 60), (0.31, 25 / 60), (0.11, 26 / 60))
    assert chart.passes(None, (0.5, 0.1), (0.5, 0.7))  # the threshold
    assert re.search("scores of “yes” rows .*colour", page["thresholds"].text)


@pytest.mark.parametrize(
    ("metric", "before", "after"),
    [
        ("Precision", (40 / 75, 24 / 44, 1), (40 / 74, 36 / 45, 1)),
        ("Recall", (1, 24 / 40, 10 / 40), (1, 36 / 40, 30 / 40)),
        ("F1", (80 / 115, 48 / 84, 20 / 50), (80 / 114, 72 / 85, 60 / 70)),
        ("Cost", (0.35, 1.0, 1.5), (0.34, 0.29, 0.5)),
    ],
)
def test_each_threshold(page, old, new, metric, before, after):
    chart = page["thresholds"].chart("Threshold", metric)
    for colour, values in ((old, before), (new, after)):
        assert chart.passes(colour, *zip((0.3, 0.6, 0.9), values, strict=True))
        assert chart.dots(colour) == near([[0.5, values[1]]])


def test_working_down_from_the_highest_score(page, old, new):
    gain = page["thresholds"].chart("Share of rows flagged", "Share of positives")
    assert gain.passes(old, (0, 0), (0.1, 10 / 40), (0.44, 24 / 40), (0.75, 1))
    assert gain.passes(new, (0, 0), (0.3, 30 / 40), (0.45, 36 / 40), (0.74, 1))
    purity = page["thresholds"].chart("Share of rows flagged", "Precision")
    assert purity.passes(new, (0.3, 1), (0.45, 36 / 45), (1, 0.4))
    table = page["thresholds"].table("Top 20%")
    assert table["new", "Top 20%"].value == 50
    assert table["old", "Top 20%"].value == near(100 * (10 + 10 * 14 / 34) / 40, 0.06)


def test_the_cheapest_threshold(page):
    table = page["thresholds"].table("Lowest cost")
    assert table["old", "Lowest cost"].numbers == near([0.35, 0.3])
    assert table["new", "Lowest cost"].numbers == near([0.29, 0.6])


def test_the_worst_rows_are_the_surest_mistakes(page):
    table = page["examples"].under("new")
    assert [cell.text for cell in table.column("Actual")] == ["yes"] * 3
    assert [cell.text for cell in table.column("Predicted")] == ["no (0.31)"] * 3
    assert {cell.value for cell in table.column("Id")} < {37, 38, 39, 40}


def test_the_glossary_gives_directions_and_terms(page):
    table = page["glossary"].tables[0]
    assert "higher is better" in table.row("Recall")[0].text
    assert "lower is better" in table.row("Cost")[0].text
    assert "TP / (TP + FN)" in table.row("Recall")[1].text
    assert "TP / (TP + FP)" in table.row("Precision")[1].text
    assert "FP: predicted as it but not in it. FN: in it but not predicted as it" in page["glossary"].text
    assert "Below 0.05, the verdict is better or worse" in page["glossary"].text


def test_a_cheaper_threshold_is_a_finding():
    text = summary({"old": MODELS["old"]}, costs=COSTS)
    assert numbers(re.search("would make old cheaper.*", text)[0]) == [0.3, 0.35, 1]
    assert "cheaper" not in summary({"new": MODELS["new"]}, costs=COSTS)


def test_scores_of_the_other_class_are_a_finding():
    text = summary({"new": MODELS["new"], "upside": MODELS["new"].assign(score=1 - ROWS.new)})
    assert numbers(re.search("upside ranks worse than guessing.*", text)[0]) == near([1 - NEW_AUC])
    assert "new ranks worse" not in text


def test_the_other_class_can_be_the_positive_one():
    labels = {"new": ROWS[["actual"]].assign(predicted=np.where(ROWS.new > 0.5, "yes", "no"))}
    page = report(labels, positive="no", metrics=["precision", "recall"])
    assert "positive class “no” (60%)" in page.subtitle
    assert [comparison(page, "new", metric).value for metric in ("Precision", "Recall")] == near([51 / 55, 51 / 60])
    assert re.match(r"9 FN", page["confusion"].under("new")["no", "(Predicted )?yes"].text)


def test_the_legend_gives_each_model_its_colour(page, old, new):
    assert page["ranking"].legend == page["thresholds"].legend == {"old": old, "new": new}


def test_a_larger_share_of_the_class_is_shaded_darker(page):
    assert page["confusion"].under("old")["yes", "(Predicted )?no"].lightness < (
        page["confusion"].under("new")["yes", "(Predicted )?no"].lightness
    )


def test_what_a_calibrated_model_would_score_by_chance(page):
    bins = ((26, 0.11), (29, 0.31), (15, 0.61), (30, 0.91))
    expected = sum((2 / np.pi * rows * p * (1 - p)) ** 0.5 for rows, p in bins) / 100  # the mean of |normal noise|
    assert page["ranking"].tables[0]["new", "By chance"].text == f"{expected:.3f}"


def test_the_files_are_listed_with_their_rows(page):
    assert [cell.value for cell in page["inputs"].table("Rows").column("Rows")] == [100, 100]


def test_scores_that_are_no_probabilities_are_charted_by_the_share_flagged():
    points = {"data": MODELS["new"].assign(score=ROWS.new * 700), "scale": "rank"}
    page = report({"new": points}, output={"sections": ["comparison", "thresholds"]})
    chart = page["thresholds"].chart("Share of rows flagged", "F1")
    assert chart.passes(page.colour("new"), (0.3, 60 / 70), (0.45, 72 / 85), (0.74, 80 / 114))


def test_confusion_counts_are_sums_of_weights():
    weighted = MODELS["new"].assign(w=np.where(ROWS.actual == "yes", 3, 1))
    section = report({"new": weighted}, columns={"weight": "w"}, output={"sections": ["confusion"]})["confusion"]
    assert [section.under("new")[actual, "(Predicted )?yes"].value for actual in ("yes", "no")] == [3 * 36, 9]


def test_good_scores_under_a_bad_threshold_get_advice():
    text = summary({"new": {"data": MODELS["new"], "threshold": 0.95}})
    assert re.search("new is no better than always answering “no”.*another threshold may help", text)
