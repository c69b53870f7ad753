"""Page one says each thing once, with one sign, and hides no doubt."""

import re

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import reporter
from reporter.report.names import shorten_apart
from tests.meaning.inputs import off_by, repeated, right_on
from tests.meaning.page import Page, numbers, report, summary
from tests.meaning.test_binary import COSTS, MODELS
from tests.meaning.test_groups import SLICED

ACCURACY = {"primary_metric": "accuracy"}


def headline(text):
    return re.search(r"^\*\*(.*?)\.\*\*", text, re.MULTILINE)[1]


@pytest.mark.parametrize("others", [{}, {"poor": range(100)}])
def test_the_change_is_said_once(others):
    page = report(right_on(200, old=range(120), new=range(182), **others), **ACCURACY)
    assert " ".join(page[name].text for name in ("summary", "comparison")).count("+0.310") == 1


def test_a_fall_in_error_is_negative_in_the_sentence_and_in_points_for_a_percentage():
    frames = off_by(np.tile([100.5, 201.0], 50), old=[10.05, -20.1, 10.05, 20.1], new=[4.02, -8.04, 6.03, 12.06])
    text = summary(frames, task="regression", primary_metric="mape", gates=[{"metric": "mape", "max_regression": 2}])
    assert re.search(r"from old to new is −5\.0+ pp \(95% interval −5\.\d+ pp to −4\.\d+ pp\)", text)
    assert re.search(r"at most 2 pp worse than the baseline \| −5\.0+ pp", text)


def test_a_gate_that_any_model_fails_is_the_headline():
    frames = right_on(200, old=range(150), best=range(180), poor=range(120))
    text = summary(frames, gates=[{"metric": "accuracy", "min": 0.7}], **ACCURACY)
    assert headline(text) == "poor fails its gate"
    assert "best passes its gate. best is the best model on accuracy." in text


def test_an_unjudged_gate_is_the_headline_and_is_never_green():
    frame = right_on(40, one=range(40))["one"].assign(shop=list("abcd") * 10)
    config = {"gates": [{"metric": "accuracy", "min": 0.5, "slice": "shop"}]}
    page = report({"one": frame}, **config)
    assert (page.tone, page["gates"].tables[0].names) == ("unjudged", ["? Unjudged"])
    text = summary({"one": frame}, **config)
    assert headline(text) == "one could not be judged on its gate"
    assert "| ? Unjudged |" in text
    assert "passes" not in text


@pytest.mark.parametrize("models", [2, 3])
def test_an_untested_comparison_is_no_tie(models):
    frames = off_by(np.arange(40) + 0.5, **{f"m{k}": [9 - 4 * k, -1] for k in range(models)})
    text = summary(frames, task="regression", primary_metric="max_error")
    assert headline(text) == f"m{models - 1} ranks first on largest error, in a comparison that could not be tested"
    assert not re.search("cannot be told|cannot tell|not surely behind|beyond chance", text)


def test_findings_are_shown_even_if_all_are_about_a_model_that_is_worse_overall():
    right = right_on(400, old=range(360), same=range(4, 362), poor=range(0, 400, 3))
    frames = {name: frame.assign(half=["a", "b"] * 200) for name, frame in right.items()}
    results = reporter.evaluate(frames, slices=["half"], **ACCURACY)
    results.findings[:] = [finding for finding in results.findings if finding["kind"] == "slice_regression"]
    assert "poor is worse than old in half" in Page(results)["findings"].text


def test_a_class_that_is_never_found_is_said_to_be():
    rows = repeated("actual predicted", (40, "a", "a"), (40, "b", "b"), (40, "c", "a"), (36, "d", "b"), (4, "d", "d"))
    text = summary({"one": rows})
    assert "one never finds the class “c”." in text
    assert "one misses most rows of the class “d”." in text


def test_five_models_are_all_shown_and_a_sixth_is_named():
    ranges = {f"m{k}": range(100 + 16 * k) for k in range(6)}
    frames = {name: frame.assign(side=["l"] * 100 + ["r"] * 100) for name, frame in right_on(200, **ranges).items()}
    page = report(frames, slices=["side"], **ACCURACY)
    for name in ("slices", "changes", "confusion", "classes"):
        assert all(f"m{k}" in page[name].text for k in (0, 2, 3, 4, 5))
        assert "This shows 5 of 6 models; for m1, see results.json." in page[name].text


@pytest.mark.parametrize("length", [24, 40, 60])
@pytest.mark.parametrize(
    "middles",
    [["lr1e-5", "lr3e-5", "lr5e-5"], [f"{a}{'x' * 50}{b}{'x' * 50}{a}" for a in "ab" for b in "cd"], ["a b", "a  b"]],
)
def test_short_names_stay_apart(middles, length):
    names = [f"{'deberta-v3-base-' * 3}{middle}{'-warmup500' * 4}" for middle in middles]
    short = shorten_apart([*names, "plain"], length)
    assert len(set(short.values())) == len(names) + 1
    assert max(map(len, short.values())) <= length + 4
    assert short["plain"] == "plain"


def test_a_headline_keeps_the_part_in_which_long_names_differ():
    old, new = (f"{'deberta-v3-base-' * 3}lr{rate}e-5{'-warmup500' * 4}" for rate in (1, 3))
    text = summary(right_on(200, **{old: range(120), new: range(180)}), **ACCURACY)
    assert re.fullmatch(r"deberta\S*lr3e\S* beats deberta\S*lr1e\S* on accuracy", headline(text))


def test_slices_show_a_gated_metric_with_its_change():
    """In the south, the old model finds 45 of 50 positives and the new one 30."""
    page = report(SLICED, slices=["region"], gates=[{"metric": "recall", "min": 0.1}], **ACCURACY)
    table = page["slices"].table("new Recall")
    assert [table["south", heading].value for heading in ("old Recall", "new Recall")] == [0.9, 0.6]
    change, low, high = table["south", "new Change"].numbers
    assert (change, low < change < high < 0) == (-0.3, True)


def test_every_printed_threshold_gives_its_counts_when_pasted():
    random = np.random.default_rng(0)
    actual = random.integers(0, 2, 3000)
    frame = pd.DataFrame({"actual": actual, "score": (random.normal(actual, 1) * 40 + 600)})
    model = {"data": frame, "scale": "rank", "threshold": 617.123456789}
    table = report({"one": model}, costs=COSTS, output={"sections": ["thresholds"]})["thresholds"].table("TP")
    assert len(table.rows) >= 6
    assert "617.123456789 in use" in table.names
    for name in table.names:
        flagged = frame.score >= float(name.split()[0])
        tp, fp = (flagged & (actual == 1)).sum(), (flagged & (actual == 0)).sum()
        fn = actual.sum() - tp
        cells = [table[name, heading].value for heading in ("TP", "FP", "FN", "TN", "Recall", "Cost per row")]
        assert cells == approx([tp, fp, fn, 3000 - tp - fp - fn, tp / actual.sum(), (fp + 5 * fn) / 3000], abs=0.006)


def test_mistakes_are_shaded_more_than_right_answers():
    matrix = report(MODELS, output={"sections": ["confusion"]})["confusion"].under("new")
    assert matrix.head == ["Actual", "Predicted no", "Predicted yes"]
    assert matrix["yes", "Predicted no"].lightness < matrix["yes", "Predicted yes"].lightness


def test_residuals_by_range():
    predicted = np.repeat([10.25, 90.25], 40)
    errors = np.array([1, 3] * 20 + [-10, -2] * 20)
    frames = off_by(predicted + errors, one=errors)
    table = report(frames, task="regression", output={"sections": ["residuals"]})["residuals"].table("Predicted")
    assert [cell.numbers for cell in table.column("one")] == [[2, 1], [-6, 4]]
    assert [low < at < high for (low, high), at in zip(map(numbers, table.names), (10.25, 90.25), strict=True)] == [
        True
    ] * 2


def long_frame(rights):
    """`rights` gives, by test set, how many of 200 rows each run of each model gets right."""
    return pd.concat(
        right_on(200, one=range(right))["one"].assign(model=model, seed=seed, test_set=name, id=range(200))
        for name, models in rights.items()
        for model, runs in models.items()
        for seed, right in enumerate(runs)
    )


def test_over_all_test_sets_page_one_ranks_and_names_those_that_the_winner_loses():
    rights = {f"set{k}": {"old": [120], "new": [150 + k]} for k in range(9)} | {"odd": {"old": [140], "new": [120]}}
    page = report(long_frame(rights).drop(columns="seed"), **ACCURACY)
    assert "new beats old on accuracy over 10 test sets" in page["summary"].text
    assert "new loses to old on 1 of 10 test sets: odd. That is beyond chance." in page["summary"].text
    assert page.tone == "neutral"
    table = page["comparison"].tables[0]
    assert [cell.text for cell in table.column("Mean rank")] == ["1.10 9–0–1", "1.90"]
    assert "Test set odd" in page["confusion"].text
    assert page["confusion"].under("new")["0", "Predicted 0"].value == 60


def test_with_runs_a_value_has_their_spread_and_caveats_are_on_page_one():
    page = report(long_frame({"test": {"old": [116, 120, 124], "new": [170, 180, 190]}}), **ACCURACY)
    assert "2 models with 3 runs each" in page.subtitle
    assert [cell.numbers[::3] for cell in page["comparison"].tables[0].column("Accuracy")] == [[0.9, 0.05], [0.6, 0.02]]
    assert "not that of training" not in page["comparison"].text
    assert "about these trained models" in report(MODELS)["summary"].text
