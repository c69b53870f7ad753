"""Each finding appears where it is true, about the right model, and nowhere else."""

import re

import numpy as np
from pytest import approx

from tests.meaning.inputs import models, off_by, repeated, right_on
from tests.meaning.page import numbers, summary


def finding(text, start):
    """The numbers in the one finding that starts so."""
    [line] = re.findall(rf"^- \*\*{start}.*", text, re.MULTILINE)
    return numbers(line)


def test_sound_models_have_no_findings():
    assert "What to look at" not in summary(right_on(200, old=range(150), new=range(180)))


def test_rows_left_out():
    frames = {name: frame.assign(id=range(100)) for name, frame in right_on(100, old=range(70), new=range(90)).items()}
    text = summary({"old": frames["old"], "new": frames["new"][:92]}, missing="drop")
    assert finding(text, "8 of 100 rows are left out.*new lacked") == [8, 100, 8]
    assert "old lacked" not in text


def test_identical_predictions():
    text = summary(right_on(100, old=range(80), other=range(20, 100), copy=range(80)))
    assert re.findall(r"(\w+) and (\w+) have identical", text) == [("copy", "old")]


def test_a_perfect_score():
    text = summary(right_on(100, old=range(99), leak=range(100)))
    assert re.findall(r"(\w+) has a perfect", text) == ["leak"]


def test_no_better_than_the_commonest_class():
    rows = repeated("actual lazy keen", (70, "no", "no", "no"), (10, "no", "no", "yes"), (20, "yes", "no", "yes"))
    text = summary(models(rows, lazy="lazy", keen="keen"))
    assert finding(text, "lazy is no better than always answering “no”") == [0.8, 0.8]
    assert "keen is no better" not in text


def test_no_better_than_the_mean():
    text = summary(
        off_by([0.5, 2.5] * 20, wild=[2, -2, -3, 1, 1, 1, -2, -2 * 2**0.5], good=[0.5, -0.5]), task="regression"
    )
    assert finding(text, "wild is worse than always predicting the mean")[-1] == approx(1 - 4 / 1)
    assert not re.search("good is .* than always", text)
    assert "flat is no better than always" in summary(off_by([0.5, 2.5] * 20, flat=[-1, 1]), task="regression")


def test_accuracy_flatters_where_a_class_is_rare():
    rows = repeated("actual predicted", (90, "no", "no"), (4, "yes", "yes"), (6, "yes", "no"))
    assert finding(summary({"one": rows}), "Accuracy flatters.*“no”") == [0.9, (1 + 0.4) / 2, 0.94]


def test_a_class_that_is_mostly_missed():
    rows = repeated("actual predicted", (40, "a", "a"), (40, "b", "b"), (4, "c", "c"), (36, "c", "a"))
    text = summary({"one": rows})
    assert finding(text, "one misses.*“c”")[-1] == 10
    assert not re.search("misses.*“[ab]”", text)


def test_labels_that_no_row_has():
    rows = repeated("actual old new", (30, "a", "a", "a"), (30, "b", "b", "b"), (35, "c", "c", "c"), (5, "c", "a", "z"))
    text = summary(models(rows, old="old", new="new"))
    assert finding(text, "new predicts labels that no row has.*z") == approx([5])
    assert "old predicts labels" not in text


def test_a_primary_metric_without_an_interval():
    frame = off_by(np.arange(40) + 0.5, one=[1, -2, 3, -1])["one"].assign(site=["a", "b"] * 20)
    assert "RMSE has no interval" in summary({"one": frame}, columns={"cluster": "site"})
    assert "no interval" not in summary({"one": frame})
