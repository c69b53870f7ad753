"""Multiclass and multilabel reports."""

import re

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from tests.meaning.inputs import models, repeated
from tests.meaning.page import report

ANIMALS = repeated(
    "actual old new",
    (20, "ant", "ant", "ant"),
    (12, "ant", "bee", "ant"),
    (8, "ant", "bee", "bee"),
    (24, "bee", "bee", "bee"),
    (4, "bee", "bee", "cat"),
    (2, "bee", "ant", "bee"),
    (10, "cat", "cat", "cat"),
    (10, "cat", "dog", "cat"),
    (9, "dog", "dog", "dog"),
    (1, "dog", "dog", "ant"),
)
NAMES = ["ant", "bee", "cat", "dog"]
CONFUSION = {
    "old": [[20, 20, 0, 0], [2, 28, 0, 0], [0, 0, 10, 10], [0, 0, 0, 10]],
    "new": [[32, 8, 0, 0], [0, 26, 4, 0], [0, 0, 20, 0], [1, 0, 0, 9]],
}


@pytest.fixture(scope="module")
def page():
    return report(models(ANIMALS, old="old", new="new"), metrics=["f1_macro", "accuracy", "balanced_accuracy"])


def test_the_averages_over_classes(page):
    assert "4 classes" in page.subtitle
    assert re.search("new beats old on .*F1", page["summary"].text)
    table = page["comparison"].tables[0]
    before = [np.mean([40 / 62, 56 / 78, 20 / 30, 20 / 30]), 0.68, np.mean([20 / 40, 28 / 30, 10 / 20, 1])]
    after = [np.mean([64 / 73, 52 / 64, 40 / 44, 18 / 19]), 0.87, np.mean([32 / 40, 26 / 30, 1, 9 / 10])]
    for model, expected in (("old", before), ("new", after)):
        cells = [table[model, heading] for heading in (".*F1.*", "Accuracy", "Balanced accuracy")]
        assert [cell.value for cell in cells] == approx(expected, abs=0.001)
        assert {cell.bold for cell in cells} == {model == "new"}


@pytest.mark.parametrize("model", CONFUSION)
def test_confusion_rows_are_the_actual_class(page, model):
    matrix = page["confusion"].under(model)
    cells = [[matrix[actual, f"(Predicted )?{predicted}"] for predicted in NAMES] for actual in NAMES]
    assert [[cell.value if cell.numbers else 0 for cell in row] for row in cells] == CONFUSION[model]
    assert cells[0][1].numbers[1] == 100 * CONFUSION[model][0][1] / 40


def test_the_most_confused_pairs_are_the_leaders(page):
    table = page["confusion"].under("Most confused pairs")
    pairs = zip(table.column("Actual"), table.column("Predicted"), strict=True)
    assert [(a.text, p.text) for a, p in pairs] == [("ant", "bee"), ("bee", "cat"), ("dog", "ant")]
    assert [table["ant", model].numbers for model in ("new", "old")] == [[8, 20], [20, 50]]


def test_each_class_against_the_rest(page):
    table = page["classes"].tables[0]
    assert [cell.value for cell in table.column("Rows")] == [40, 30, 20, 10]
    for model, counts in CONFUSION.items():
        for metric, axis in (("Precision", 0), ("Recall", 1)):
            values = [cell.value for cell in table.column(f"{model} {metric}")]
            assert values == approx(np.diag(counts) / np.sum(counts, axis), abs=0.001)
    assert table["ant", "new Recall"].mark == "▲"


def test_fixed_and_broken_rows(page):
    table = page["changes"].table("new Fixed")
    assert [cell.value for cell in table.column("new Fixed")] == [12, 2, 10, 0, 24]
    assert [cell.value for cell in table.column("new Broken")] == [0, 4, 0, 1, 5]
    assert [cell.value for cell in table.column("new Net")] == [12, -2, 10, -1, 19]


def test_of_many_classes_the_weakest_and_those_that_lose_most_are_shown():
    names = [f"c{k:02}" for k in range(25)]
    rows = [(10, name, name, name) for name in names[:-1]] + [(2, "c24", "c24", "c24"), (8, "c24", "c24", "c23")]
    rows += [(9, name, "c22", name) for name in names[:6]]
    page = report(models(repeated("actual old new", *rows), old="old", new="new"))
    assert page["classes"].tables[0].names[:2] == ["c24", "c23"]
    assert page["confusion"].under("new").names[:2] == ["c24", "c23"]
    assert page["changes"].table("new Net").names[0] == "c24"
    assert page["changes"].table("new Net")["All", "new Net"].value == 6 * 9 - 8


def test_curves_average_the_classes_and_calibration_is_of_the_top_class():
    """Of each class's 20 rows, 10 get 0.82 for it, 5 get 0.52, and 5 get 0.24 while the next class gets 0.52."""
    kinds = ((10, [0.82, 0.09, 0.09]), (5, [0.52, 0.24, 0.24]), (5, [0.24, 0.52, 0.24]))
    rows = [(times, name, *np.roll(shares, k)) for k, name in enumerate("abc") for times, shares in kinds]
    page = report({"one": repeated("actual proba_a proba_b proba_c", *rows)})
    colour, section = page.colour("one"), page["ranking"]
    assert section.chart("False positive rate", "Recall").passes(colour, (0, 0.5), (5 / 40, 0.75), (20 / 40, 1))
    chart = section.chart("Recall", "Precision")
    assert chart.passes(colour, (0.4, 1), (0.7, 14 / 18), (1, 20 / 40))
    assert chart.dots(colour) == approx(np.array([[0.75, 0.75]]), abs=0.01)
    chart = section.chart("Probability of top class", "Observed")
    assert chart.dots(colour) == approx(np.array([[0.52, 0.5], [0.82, 1]]), abs=0.01)


def test_multilabel():
    """
    red    old TP 20 FN 20 FP 0    new TP 36 FN 4 FP 10
    big    old TP 30 FN 0  FP 40   new TP 26 FN 4 FP 0
    """
    rows = repeated(
        "true_red true_big old_red old_big new_red new_big",
        (16, 1, 1, 1, 1, 1, 1),
        (4, 1, 1, 1, 1, 0, 0),
        (20, 1, 0, 0, 1, 1, 0),
        (10, 0, 1, 0, 1, 1, 1),
        (20, 0, 0, 0, 1, 0, 0),
        (30, 0, 0, 0, 0, 0, 0),
    )
    frames = {
        name: pd.concat(
            [rows.filter(like="true"), rows.filter(like=name).set_axis(["pred_red", "pred_big"], axis=1)], axis=1
        )
        for name in ("old", "new")
    }
    metrics = ["f1_macro", "subset_accuracy", "hamming_loss"]
    page = report(frames, task="multilabel", classes=["red", "big"], metrics=metrics)
    assert "2 classes, multilabel" in page.subtitle
    assert "new beats old" in page["summary"].text
    table = page["comparison"].tables[0]
    before, after = [(40 / 60 + 60 / 100) / 2, 0.6, 60 / 200], [(72 / 86 + 52 / 56) / 2, 0.86, 18 / 200]
    for model, expected in (("old", before), ("new", after)):
        cells = [table[model, heading] for heading in (".*F1.*", "(Subset|Exact).*", "Hamming loss ↓")]
        assert [cell.value for cell in cells] == approx(expected, abs=0.001)
        assert {cell.bold for cell in cells} == {model == "new"}
    table = page["classes"].tables[0]
    headings = ("Rows", "old Precision", "old Recall", "new Precision", "new Recall")
    assert [table["red", h].value for h in headings] == approx([40, 1, 0.5, 36 / 46, 0.9], abs=0.001)
    assert [table["big", h].value for h in headings] == approx([30, 30 / 70, 1, 1, 26 / 30], abs=0.001)
    table = page["changes"].table("new Fixed")
    assert [[table[name, f"new {h}"].value for h in ("Fixed", "Broken")] for name in ("red", "big")] == [
        [20, 4],
        [0, 4],
    ]
    assert "fixed where the baseline misses it and the model finds it" in page["changes"].text
    assert "confusion" not in page
