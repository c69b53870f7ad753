"""Slices, gates and findings."""

import numpy as np
import pandas as pd
import pytest

import reporter
from tests.samples import sample


def accuracy_models(**wrong):
    """200 rows, in which a model gets the rows of its range wrong. The last 10 are a tiny group."""
    index = np.arange(200)
    base = pd.DataFrame(
        {"y_true": index % 2, "part": np.where(index < 100, "low", np.where(index < 190, "high", "tiny"))}
    )
    return {name: base.assign(y_pred=base.y_true ^ np.isin(index, rows)) for name, rows in wrong.items()}


MODELS = accuracy_models(old=range(20), new=[*range(100, 108), 190, 191])


@pytest.mark.parametrize(
    ("gate", "passed", "words"),
    [
        ({"min": 0.95}, True, "0.950"),
        ({"min": 0.9501}, False, "0.9500"),
        ({"max": 0.9}, False, "at most 0.9"),
        ({"min": 0.95, "confident": True}, False, "0.910 to 0.973"),
        ({"min": 0.92, "model": "old"}, False, "0.900"),
        ({"min": 0.92, "model": "best"}, True, "new passes"),
        ({"better_than_baseline": True}, False, "unclear: adjusted p 0.099"),
        ({"max_regression": 0}, True, "+0.050"),
        ({"max_regression": 0, "confident": True}, False, "−0.005"),
        ({"max_regression": 0.01, "slice": {"part": "HIGH"}}, False, "−0.089"),
        ({"min": 0.9, "slice": "part"}, True, "too small to judge: tiny"),
        ({"min": 0.92, "slice": "part"}, False, "0.911 in part = high"),
        ({"metric": "fnr", "max_regression": 0.01}, True, "−0.050"),
        ({"metric": "recall", "class": "0", "min": 0.96}, False, "0.950"),
    ],
)
def test_gates(gate, passed, words):
    results = reporter.evaluate(MODELS, gates=[{"metric": "accuracy", **gate}])
    assert results.passed == passed
    assert words in results.gates[0]["message"]


def test_a_regression_of_exactly_the_limit_passes():
    models = accuracy_models(old=range(20), new=range(30))
    assert reporter.evaluate(models, gates=[{"metric": "accuracy", "max_regression": 0.05}]).passed


def test_a_sure_regression_in_a_group_fails_and_is_a_finding():
    models = accuracy_models(old=range(60), new=range(100, 120))
    results = reporter.evaluate(
        models, primary_metric="accuracy", gates=[{"metric": "accuracy", "max_regression": 0.1, "slice": "part"}]
    )
    assert not results.passed
    assert results.comparison("new", "accuracy")["verdict"] == "better"
    assert [f["slice"] for f in results.findings if f["kind"] == "slice_regression"] == [{"part": "high"}]
    assert results.changes == [{"model": "new", "test_set": None, "fixed": [30, 30], "broken": [10, 10]}]
    assert results.slices[0]["gaps"][0] == {
        "model": "old",
        "best": {"part": "high"},
        "worst": {"part": "low"},
        "gap": 0.6,
    }


def test_a_gate_over_tiny_groups_says_that_it_judged_nothing():
    results = reporter.evaluate(sample("binary", 60), gates=[{"metric": "f1", "min": 0.5, "slice": "region"}])
    assert (results.passed, results.gates[0]["status"]) == (False, "unjudged")


@pytest.mark.parametrize("rule", [{"max": 0.1}, {"max_regression": 0.5}])
def test_a_group_with_few_positives_still_fails_beyond_doubt(rule):
    base = pd.DataFrame({"y_true": [1] * 3 + [0] * 97 + [0, 1] * 200, "s": ["w"] * 100 + ["e"] * 400})
    models = {"old": base.assign(y_pred=base.y_true), "new": base.assign(y_pred=base.y_true | (base.s == "w"))}
    assert "in s = w" in reporter.evaluate(models, gates=[{"metric": "fpr", "slice": "s", **rule}]).gates[0]["message"]


def test_a_sure_regression_spread_thinly_over_the_groups_fails():
    models = {
        name: frame.assign(part=[f"g{k % 5}" for k in range(200)])
        for name, frame in accuracy_models(old=[], new=range(15)).items()
    }
    (gate,) = reporter.evaluate(models, gates=[{"metric": "accuracy", "max_regression": 0.02, "slice": "part"}]).gates
    assert (gate["passed"], gate["measured"]) == (False, "−0.075 over all groups together")


def test_a_gate_can_name_one_of_many_numeric_codes():
    (gate,) = reporter.evaluate(
        sample("regression", 2000), gates=[{"metric": "mae", "max": 99, "slice": {"age": 30}}]
    ).gates
    assert gate["slice"] == {"age": "30"}


def test_many_dates_are_sliced_by_month_and_infinity_is_text():
    frame = sample("regression", 400)["m0"].assign(ratio=[1, np.inf] * 200)
    groups = [
        [value for g in item["groups"] for value in g["slice"].values()]
        for item in reporter.evaluate(frame, slices=["day", "ratio"]).slices
    ]
    assert groups == [[f"2025-0{month}" for month in range(1, 8)], ["1", "inf"]]


def test_a_missed_class_and_a_costly_threshold_are_findings():
    labels = np.array(list("abc") * 40)
    assert (
        "“c” (0% found)"
        in reporter.evaluate([np.where(labels == "c", "a", labels)], truth=labels).findings[0]["message"]
    )
    results = reporter.evaluate(sample("binary", 2000), costs={"false_positive": 1, "false_negative": 20})
    assert "costly_threshold" in [finding["kind"] for finding in results.findings]


def test_a_gate_on_an_undefined_value_fails():
    results = reporter.evaluate({"a": [1.5, 2]}, truth=[0, 2.5], gates=[{"metric": "mape", "max": 50}])
    assert not results.passed
    assert "undefined" in results.gates[0]["message"]


@pytest.mark.parametrize(
    "gate", [{"slice": {"part": "hihg"}}, {"metric": "recall", "class": "2"}, {"class": "1"}, {"min": 60}]
)
def test_a_gate_that_matches_nothing_is_an_error(gate):
    with pytest.raises(reporter.InputError, match=r"gates\[0\]"):
        reporter.evaluate(MODELS, gates=[{"metric": "accuracy", "min": 0, **gate}])


@pytest.mark.parametrize(
    ("cut", "groups"),
    [
        ("x", {"< 25": 25, "25 to < 50": 25, "50 to < 75": 25, "≥ 75": 25, "(empty)": 1}),
        ({"column": "x", "edges": [10, 30.5]}, {"< 10": 10, "10 to < 30.5": 21, "≥ 30.5": 69, "(empty)": 1}),
        ("few", {"0": 51, "1": 50}),
        ("code", {"007": 51, "7": 50}),
        (["few", "code"], {"0 007": 51, "1 7": 50}),
    ],
)
def test_slice_groups(cut, groups):
    index = np.arange(101)
    frame = pd.DataFrame(
        {
            "y_true": index / 2,
            "y_pred": 1,
            "x": [*range(100), None],
            "few": index % 2,
            "code": np.where(index % 2, "7", "007"),
        }
    )
    found = reporter.evaluate(frame, slices=[cut]).slices[0]["groups"]
    assert {" ".join(group["slice"].values()): group["rows"] for group in found} == groups


def test_too_many_groups_are_refused():
    with pytest.raises(reporter.InputError, match="2,000 groups"):
        reporter.evaluate(sample("binary", 2500), slices="id")


def test_models_that_cannot_be_told_from_the_leader():
    models = accuracy_models(old=range(60), near=range(98, 112), best=range(100, 110), far=range(100, 140))
    results = reporter.evaluate(models, primary_metric="accuracy")
    assert (results.ranking, results.tied_with_leader) == (["best", "near", "far", "old"], ["near"])


NOISE = np.random.default_rng(0).normal(size=(3, 400))
RARE = (np.arange(400) % 10 == 0).astype(int)


@pytest.mark.parametrize(
    ("truth", "models", "kinds"),
    [
        (NOISE[0], [NOISE[0] + NOISE[1] / 3], set()),
        (NOISE[0], [NOISE[0] + NOISE[1] / 3] * 2, {"identical_predictions"}),
        (NOISE[0], [NOISE[0] + NOISE[1] / 3 - 0.2], {"biased_residuals"}),
        (NOISE[0], [NOISE[1] / 3], {"no_skill"}),
        (RARE, [RARE], {"perfect_score"}),
        (RARE, [RARE * 0], {"no_skill", "accuracy_flatters"}),
        (RARE, [RARE | (NOISE[0] > 0.8)], set()),
        (RARE, [RARE & (NOISE[0] > 0)], {"accuracy_flatters"}),
        (NOISE[0] > 0, [1 / (1 + np.exp(NOISE[0] + NOISE[1]))], {"inverted_scores"}),
    ],
)
def test_findings(truth, models, kinds):
    assert {finding["kind"] for finding in reporter.evaluate(models, truth=truth).findings} == kinds


def test_the_search_skips_ids_and_columns_made_from_a_model():
    frames = sample("regression", 3000)
    for frame in frames.values():
        frame["serial"], frame["abs_error"] = frame.id + "x", abs(frame.y_true - frame.y_pred)
        frame["bucket"] = np.where(frame.y_pred > frame.y_true, "over", "under")
    note = reporter.evaluate(frames, slices="auto").reading["Slice search"]
    assert "'region'" in note
    assert not any(name in note for name in ("serial", "abs_error", "bucket"))


def test_a_found_group_is_reported_once_although_columns_repeat_it():
    frames = sample("regression", 4000)
    for frame in frames.values():
        frame["zone"] = frame.region.str.upper()
    frames["m1"].loc[frames["m1"].region == "west", "y_pred"] *= 1.4
    findings = [f["slice"] for f in reporter.evaluate(frames, slices="auto").findings if f["slice"]]
    assert findings == [{"region": "west"}]


def test_the_cheapest_threshold_and_the_gain():
    frame = sample("binary", 1000)["m0"]
    series = reporter.evaluate(frame, costs={"false_positive": 1, "false_negative": 5}).curves[0]["series"]
    costs = {t: (((frame.y_score >= t) != frame.y_true) * (1 + 4 * frame.y_true)).mean() for t in frame.y_score}
    assert series["cheapest"][1] == pytest.approx(min(costs.values()))
    assert costs[series["cheapest"][0]] == pytest.approx(min(costs.values()))
    top = frame.nlargest(100, "y_score").y_true.sum() / frame.y_true.sum()
    assert series["top_recall"][series["top_share"].index(0.1)] == pytest.approx(top, abs=1e-4)


def test_residual_charts_count_every_row_or_say_so():
    frame = sample("regression", 5000)["m0"]
    frame.loc[:4, "y_pred"] = 1e9
    curves = reporter.evaluate(frame).curves[0]
    assert curves["series"]["value_limits"][1] < 200
    assert sum(curves["grids"]["fit"][2]) + round(5000 * curves["series"]["outside"][0]) == 5000
