"""Slices and findings."""

import numpy as np
import pandas as pd
import pytest

import reporter
from tests.samples import accuracy_models, sample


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
        "never finds the class “c”"
        in reporter.evaluate([np.where(labels == "c", "a", labels)], truth=labels).findings[0]["message"]
    )
    results = reporter.evaluate(sample("binary", 2000), costs={"false_positive": 1, "false_negative": 20})
    assert "costly_threshold" in [finding["kind"] for finding in results.findings]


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
    assert costs[frame.y_score[frame.y_score >= series["cheapest"][0]].min()] == pytest.approx(min(costs.values()))
    top = frame.nlargest(100, "y_score").y_true.sum() / frame.y_true.sum()
    assert series["top_recall"][series["top_share"].index(0.1)] == pytest.approx(top, abs=1e-4)


def test_residual_charts_count_every_row_or_say_so():
    frame = sample("regression", 5000)["m0"]
    frame.loc[:4, "y_pred"] = 1e9
    curves = reporter.evaluate(frame).curves[0]
    assert curves["series"]["value_limits"][1] < 200
    assert sum(curves["grids"]["fit"][2]) + round(5000 * curves["series"]["outside"][0]) == 5000


@pytest.mark.parametrize(
    ("column", "groups"),
    [*((name, 40) for name in ("store_id", "zip", "StoreID", "branchCode", "shop")), ("paid", 4), ("num_rooms", 4)],
)
def test_whole_numbers_that_name_things_are_not_binned(column, groups):
    frame = sample("regression", 400)["m0"].assign(**{column: np.arange(400) % 40 + 101})
    assert len(reporter.evaluate(frame, slices=[column]).slices[0]["groups"]) == groups


def test_spellings_of_a_group_merge_under_the_commonest():
    frame = sample("regression", 100)["m0"].assign(
        town=["NEW YORK"] * 10 + ["New York"] * 50 + ["newyork", "Oslo"] * 20
    )
    results = reporter.evaluate(frame, gates=[{"metric": "mae", "min": 0, "slice": {"town": "new  york"}}])
    assert {g["slice"]["town"]: g["rows"] for g in results.slices[0]["groups"]} == {"New York": 80, "Oslo": 20}
    assert results.gates[0]["slice"] == {"town": "New York"}


def test_what_cannot_be_tested_is_no_tie():
    actual = np.array([1] * 5 + [0] * 295)
    results = reporter.evaluate({"good": actual * 0.8 + 0.1, "coin": np.arange(300) * 7 % 100 / 101}, truth=actual)
    row = results.comparison("coin", "roc_auc")
    assert (row["verdict"], "too few" in row["reason"]) == ("untested", True)
    assert (results.tied_with_leader, results.behind_leader) == ([], [])


def test_many_models_and_groups_keep_the_primary_and_gated_metrics():
    frames = {name: frame.assign(shop=frame.index % 1000) for name, frame in sample("regression", 2000, 11).items()}
    results = reporter.evaluate(frames, gates=[{"metric": "mae", "max": 1e9, "slice": "shop"}])
    assert {row["metric"] for row in results.metrics if row["slice"]} == {"rmse", "mae"}


@pytest.mark.parametrize(("slope", "declines"), [(1, True), (0, False), (-0.08, False)])
def test_a_steady_decline_is_found_where_periods_have_no_interval(slope, declines):
    day = np.repeat(np.arange(12), 100)
    error = np.random.default_rng(0).normal(size=1200) * (1 + slope * day)
    frame = pd.DataFrame({"y_true": 50.5 + day, "y_pred": 50.5 + day + error, "day": day})
    findings = reporter.evaluate(frame, columns={"time": "day"}).findings
    assert any(finding["kind"] == "decline" for finding in findings) == declines


@pytest.mark.parametrize(("last", "declines"), [(52, True), (93, False)])
def test_a_fall_on_the_last_day_is_found_where_days_have_no_interval(last, declines):
    right = np.concatenate([np.arange(100) < hits for hits in [96] * 11 + [last]])
    actual = np.arange(1200) % 2
    frame = pd.DataFrame(
        {"y_true": actual, "y_pred": np.where(right, actual, 1 - actual), "day": np.arange(1200) // 100}
    )
    findings = reporter.evaluate(frame, columns={"time": "day"}, primary_metric="accuracy").findings
    assert any(finding["kind"] == "decline" for finding in findings) == declines
