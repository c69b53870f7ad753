"""Runs, random splits and test sets, against the formulas worked out with pandas and SciPy."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import reporter

ROWS = 300


def errors_of(runs, seed, size=4.0, luck=0.15, rows=ROWS):
    """Absolute errors by run and row."""
    random = np.random.default_rng(seed)
    hard = np.random.default_rng(0).lognormal(0, 0.3, rows)
    return size * hard * random.lognormal(0, 0.2, (runs, rows)) * random.lognormal(0, luck, (runs, 1))


def long_frame(models, own_rows=False, **columns):
    frames = []
    for model, errors in models.items():
        for run, error in enumerate(errors):
            ids = np.arange(len(error)) + (1000 * run if own_rows else 0)
            keys = {"id": ids, "model": model, "seed": run, "part": np.where(ids % 2, "odd", "even"), **columns}
            frames.append(pd.DataFrame({**keys, "y_true": ids + 0.5, "y_pred": ids + 0.5 + error}))
    return pd.concat(frames, ignore_index=True)


def evaluate(frame, **keys):
    return reporter.evaluate(frame, primary_metric="mae", **keys)


def noise(errors):
    """S and U. For a mean, the jackknife's variance is that of the rows over their number."""
    between = errors.mean(1).var(ddof=1)
    interaction = (errors - errors.mean(0)).var(1, ddof=1).sum() / ROWS / (len(errors) - 1)
    return between, max(between - interaction, 0)


def p_value(a, b, added, divisor):
    change = b.mean(0) - a.mean(0)
    rows = change.var(ddof=1) / ROWS
    df = max(1, (rows + added) ** 2 / (rows**2 / (ROWS - 1) + divisor))
    return 2 * stats.t.sf(abs(change.mean()) / np.sqrt(rows + added), df)


def test_runs_give_a_mean_a_spread_and_a_test_over_rows_and_runs():
    a, b = errors_of(4, 1), errors_of(4, 2, size=3.5)
    results = evaluate(long_frame({"a": a, "b": b}))
    row = results.metric("b", "mae")
    assert (row["value"], row["run_sd"]) == pytest.approx((b.mean(), b.mean(1).std(ddof=1)))
    assert results.value("b", "rmse") == pytest.approx(np.sqrt((b**2).mean(1)).mean())
    assert results.value("b", "mae", run="2") == pytest.approx(b[2].mean())
    (sa, ua), (sb, ub) = noise(a), noise(b)
    expected = p_value(a, b, (ua + ub) / 4, ((sa / 4) ** 2 + (sb / 4) ** 2) / 3)
    assert results.comparison("b", "mae")["p_value"] == pytest.approx(expected)
    assert row["high"] - row["low"] > 2 * 1.96 * np.sqrt(ub / 4 + b.mean(0).var() / ROWS)
    assert results.caveats == []


@pytest.mark.parametrize(("runs", "weight"), [(1, 2 + 1 / 5), (2, 1 / 2 + 1 / 5)])
def test_the_model_with_fewer_runs_borrows_the_noise_of_the_other(runs, weight):
    a, b = errors_of(runs, 1, luck=0), errors_of(5, 2, size=3)
    between, lasting = noise(b)
    expected = p_value(a, b, weight * lasting, (weight * between) ** 2 / 4)
    assert evaluate(long_frame({"a": a, "b": b})).comparison("b", "mae")["p_value"] == pytest.approx(expected)


def test_one_run_against_two_is_about_the_trained_models():
    a, b = errors_of(1, 1), errors_of(2, 2, size=4.1, luck=0.01)
    results = evaluate(long_frame({"a": a, "b": b}))
    assert results.comparison("b", "mae")["p_value"] == pytest.approx(stats.ttest_rel(a[0], b.mean(0)).pvalue)
    assert "trained models" in results.caveats[-1]


def test_slices_and_their_gates_use_the_mean_over_runs():
    a, b = errors_of(3, 1), errors_of(3, 2)
    results = evaluate(long_frame({"a": a, "b": b}), gates=[{"metric": "mae", "max": 1, "slice": "part"}])
    assert results.value("b", "mae", group={"part": "odd"}) == pytest.approx(b[:, 1::2].mean())
    assert results.gates[0]["status"] == "failed"


def test_confusion_counts_are_the_mean_over_runs():
    runs = [[1, 1, 0, 0], [1, 0, 0, 1]]
    frame = pd.concat(
        pd.DataFrame({"id": range(4), "seed": k, "y_true": [1, 1, 0, 0], "y_pred": p}) for k, p in enumerate(runs)
    )
    assert reporter.evaluate(frame).confusion[0]["counts"] == [[1.5, 0.5], [0.5, 1.5]]


@pytest.mark.parametrize(("keys", "ratio"), [({}, 0.5), ({"test_share": 0.2}, 0.25)])
def test_random_splits_get_the_corrected_t_test(keys, ratio):
    a, b = errors_of(6, 1, luck=0.05), errors_of(6, 2, size=3.8, luck=0.05)
    results = evaluate(long_frame({"a": a, "b": b}, own_rows=True), slices="part", **keys)
    for group, rows in ((None, slice(None)), ({"part": "odd"}, slice(1, None, 2))):
        change = b[:, rows].mean(1) - a[:, rows].mean(1)
        t = change.mean() / np.sqrt(change.var(ddof=1) * (1 / 6 + ratio))
        assert results.comparison("b", "mae", group=group)["p_value"] == pytest.approx(2 * stats.t.sf(abs(t), 5))
    error = np.sqrt(b.mean(1).var(ddof=1) * (1 / 6 + ratio))
    row = results.metric("b", "mae")
    assert (row["low"], row["high"]) == pytest.approx(stats.t.interval(0.95, 5, b.mean(), error))
    assert any("test_share" in caveat for caveat in results.caveats) == (not keys)


def test_training_rows_show_the_size_of_a_split():
    a, b = errors_of(4, 1, rows=50), errors_of(4, 2, rows=50)
    train = long_frame({name: errors_of(4, 3, rows=200) for name in "ab"}, own_rows=True, split="train")
    results = evaluate(pd.concat([train, long_frame({"a": a, "b": b}, own_rows=True, split="test")]))
    change = b.mean(1) - a.mean(1)
    t = change.mean() / np.sqrt(change.var(ddof=1) * (1 / 4 + 50 / 200))
    assert results.comparison("b", "mae")["p_value"] == pytest.approx(2 * stats.t.sf(abs(t), 3))


def over_sets(**maes):
    """Each model's MAE on each test set, exactly, with a little noise around it."""
    wobble = {model: np.resize(np.roll([-0.1, 0.1, 0.05, -0.05], at), 40) for at, model in enumerate(maes)}
    frames = [
        long_frame({model: [own[at] * (1 + wobble[model])] for model, own in maes.items()}, dataset=f"set{at}")
        for at in range(len(maes["a"]))
    ]
    return pd.concat(frames).drop(columns="seed")


SUITE = {
    "a": [10, 20, 30, 40, 50, 60, 70, 1000],
    "b": [9, 17, 29, 33, 44, 59, 52, 1010],
    "c": [10, 25, 28, 47, 41, 66, 79, 500],
}


def test_test_sets_count_alike_whatever_their_scale():
    results = evaluate(over_sets(**SUITE))
    assert (results.decide_on, results.ranking) == ("all", ["b", "c", "a"])
    assert results.value("c", "mae") == pytest.approx(np.mean(SUITE["c"]))
    ranks = {row["model"]: row for row in results.ranks if row["metric"] == "mae"}
    assert [ranks[model]["mean_rank"] for model in "abc"] == list(stats.rankdata(list(SUITE.values()), axis=0).mean(1))
    assert [ranks["c"][key] for key in ("wins", "ties", "losses")] == [3, 1, 4]
    assert results.rank_test["friedman_p"] == pytest.approx(stats.friedmanchisquare(*SUITE.values()).pvalue)
    for model, verdict in (("b", "better"), ("c", "unclear")):
        ratios = np.log(np.divide(SUITE[model], SUITE["a"]))
        row = results.comparison(model, "mae")
        assert (row["p_value"], row["verdict"]) == (pytest.approx(stats.wilcoxon(ratios[ratios != 0]).pvalue), verdict)
    assert results.rank_test["bars"] == [["b", "c"], ["c", "a"]]


@pytest.mark.parametrize("sets", [12, 60])
def test_wilcoxon_with_tied_differences(sets):
    """Against every choice of signs, or for many sets against the normal distribution."""
    a, b = np.full(sets, 8.0), np.resize([4.0, 4, 2, 16, 4, 1, 32], sets)
    ranks = stats.rankdata(np.abs(np.log2(b / a)))
    seen = abs(ranks @ np.sign(b - a))
    expected = 2 * stats.norm.sf(seen / np.sqrt(ranks @ ranks))
    if sets <= 50:
        expected = np.mean([abs(ranks @ signs) >= seen for signs in product((-1, 1), repeat=sets)])
    assert evaluate(over_sets(a=a, b=b)).comparison("b", "mae")["p_value"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("b", "verdict"), [([5, 10, 15], "better"), ([20, 40, 60], "worse"), ([5, 10, 31], "untested")]
)
def test_few_test_sets_give_a_verdict_only_if_every_one_does(b, verdict):
    results = evaluate(over_sets(a=[10, 20, 30], b=b), gates=[{"metric": "mae", "better_than_baseline": True}])
    assert results.comparison("b", "mae")["verdict"] == verdict
    assert results.gates[0]["status"] == {"better": "passed", "worse": "failed", "untested": "unjudged"}[verdict]
    assert (results.tied_with_leader, len(results.behind_leader)) == ([], verdict != "untested")


@pytest.mark.parametrize(
    ("scope", "outcomes"),
    [
        ({}, {None: "passed"}),
        ({"test_set": "set2"}, {"set2": "failed"}),
        ({"test_set": "each"}, {"set0": "passed", "set1": "passed", "set2": "failed"}),
    ],
)
def test_gates_by_test_set(scope, outcomes):
    results = evaluate(over_sets(a=[10, 20, 30], b=[5, 10, 31]), gates=[{"metric": "mae", "max": 16, **scope}])
    assert {gate["test_set"]: gate["status"] for gate in results.gates} == outcomes


def test_a_gate_on_an_unknown_test_set_is_an_error():
    with pytest.raises(reporter.InputError, match="Did you mean 'set1'"):
        evaluate(over_sets(a=[1, 2], b=[2, 3]), gates=[{"metric": "mae", "max": 1, "test_set": "set_1"}])


def test_test_sets_share_the_bins_of_a_numeric_slice():
    frame = over_sets(a=[10, 20], b=[5, 30])
    results = evaluate(frame.assign(age=frame.id + np.where(frame.dataset == "set1", 15, 0)), slices="age")
    groups = {item["test_set"]: [group["slice"]["age"] for group in item["groups"]] for item in results.slices}
    assert groups["set0"] == groups[None] == ["< 10", "10 to < 20", "20 to < 30", "≥ 30"]
    assert groups["set1"] == groups["set0"][1:]


def test_the_luck_of_a_run_is_not_averaged_away_over_test_sets():
    errors = errors_of(5, 1, luck=0.3)
    one = evaluate(long_frame({"a": errors})).metric("model", "mae")
    many = evaluate(pd.concat(long_frame({"a": errors}, dataset=f"s{k}") for k in range(9))).metric("model", "mae")
    assert many["run_sd"] == pytest.approx(one["run_sd"])
    assert many["high"] - many["low"] == pytest.approx(one["high"] - one["low"], rel=0.3)


def test_measures_are_metrics_with_a_pareto_front():
    facts = {"a": (3, 1), "b": (1, 50), "c": (2, 60), "d": (2, 9)}
    models = {name: {"data": np.full(9, 0.5 + mae), "metadata": {"Latency": ms}} for name, (mae, ms) in facts.items()}
    keys = {"truth": np.full(9, 0.5), "gates": [{"metric": "latency", "max": 10, "model": "best"}]}
    results = evaluate(models, measures={"latency": "lower"}, **keys)
    assert (results.pareto, results.value("c", "latency"), results.passed) == (["b", "d", "a"], 60, False)
    with pytest.raises(reporter.InputError, match="'a' has no 'size'"):
        evaluate(models, measures={"size": "lower"}, truth=keys["truth"])


@pytest.mark.parametrize(("lasting", "verdict"), [(True, "unclear"), (False, "better")])
def test_a_run_that_is_lucky_on_every_test_set_is_no_evidence_for_its_recipe(lasting, verdict):
    """On each of nine sets, b's three runs have a lower mean error than a's."""
    frames = []
    for at in range(9):
        sizes = {"a": [4, 5, 6], "b": [3, 4.5, 6]}
        errors = {
            m: np.outer(np.roll(own, 0 if lasting else at), np.linspace(0.5, 1.5, 20)) for m, own in sizes.items()
        }
        frames.append(long_frame(errors | {"b": errors["b"] * (1 + at / 500)}, dataset=f"s{at}"))
    assert evaluate(pd.concat(frames)).comparison("b", "mae")["verdict"] == verdict


def sets_frame(errors):
    """`errors` is by test set and model."""
    return pd.concat(long_frame(models, dataset=name) for name, models in errors.items())


def test_a_gate_on_the_best_model_judges_the_overall_leader_on_each_set():
    sizes = {"x": (4, 1), "y": (4, 1), "z": (1, 4)}
    frame = sets_frame({n: {"a": errors_of(1, 1, a), "b": errors_of(1, 2, b)} for n, (a, b) in sizes.items()})
    results = evaluate(frame, gates=[{"metric": "mae", "max": 2, "model": "best", "test_set": "each"}])
    judged = [(gate["model"], gate["test_set"], gate["status"]) for gate in results.gates]
    assert judged == [("b", "x", "passed"), ("b", "y", "passed"), ("b", "z", "failed")]


def test_models_that_agree_on_the_training_rows_are_no_copies():
    same = errors_of(1, 1)
    apart = {"a": errors_of(1, 2), "b": errors_of(1, 3)}

    def kinds(name):
        results = evaluate(sets_frame({name: {"a": same, "b": same}, "test": apart}))
        return {finding["kind"] for finding in results.findings}

    assert "identical_predictions" in kinds("valid")
    assert "identical_predictions" not in kinds("train")
