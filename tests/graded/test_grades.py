"""Grades, attempts and clusters, against statsmodels, SciPy and counting."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.proportion import proportion_confint

import reporter

SECONDS = {"column": "seconds", "better": "lower"}


def graded(seed, skill=0.0, items=240, attempts=1):
    """The items, with three to a passage, are the same for every seed."""
    shared, own = np.random.default_rng(99), np.random.default_rng(seed)
    item = np.repeat(np.arange(items), attempts)
    ease = (shared.normal(size=items)[np.arange(items) // 3] + shared.normal(size=items))[item] + skill
    frame = pd.DataFrame({"id": item, "passage": item // 3, "topic": np.array([*"abcd"])[item % 4]})
    frame["try"] = np.tile(np.arange(attempts), items)
    frame["correct"] = own.logistic(size=len(item)) < ease
    frame["judge"] = np.round(3 + ease / 2 + own.normal(size=len(item))).clip(1, 5)
    return frame.assign(seconds=own.lognormal(skill, 0.3, len(item))).sample(frac=1, random_state=seed)


def evaluate(models, grades="correct", attempt=None, **keys):
    return reporter.evaluate(models, columns={"grades": grades, "attempt": attempt, **keys.pop("columns", {})}, **keys)


def refusal(*args, **keys):
    with pytest.raises(reporter.InputError) as caught:
        evaluate(*args, **keys)
    return str(caught.value)


def by_item(frame, column="correct"):
    return frame.groupby("id")[column].mean()


def test_right_or_wrong_gets_wilson_and_mcnemar():
    old, new = graded(1), graded(2, 0.5)
    results = evaluate({"old": old, "new": new})
    row, change = results.metric("new", "correct"), results.comparison("new", "correct")
    assert (row["low"], row["high"]) == approx(proportion_confint(new.correct.sum(), 240, method="wilson"))
    assert change["p_value"] == approx(mcnemar(pd.crosstab(by_item(old), by_item(new)), exact=True).pvalue)
    fixed, broken = ((by_item(a) > by_item(b)).sum() for a, b in ((new, old), (old, new)))
    assert (results.changes[0]["fixed"], results.changes[0]["broken"]) == ([fixed], [broken])


def test_a_rating_gets_the_t_interval_and_the_paired_t_test():
    old, new = graded(1), graded(2, 0.5)
    results = evaluate({"old": old, "new": new}, ["judge", SECONDS])
    row = results.metric("new", "judge")
    assert (row["low"], row["high"]) == approx(tuple(stats.ttest_1samp(new.judge, 0).confidence_interval()))
    expected = stats.ttest_rel(by_item(new, "judge"), by_item(old, "judge")).pvalue
    assert results.comparison("new", "judge")["p_value"] == approx(expected)
    assert results.comparison("new", "seconds")["verdict"] == "worse"
    assert (results.measures, results.pareto) == (["seconds"], ["new", "old"])


def test_a_share_that_hardly_varies_has_a_narrow_interval():
    similarity = np.random.default_rng(0).normal(0.8, 0.05, 2000)
    row = evaluate({"m": pd.DataFrame({"correct": similarity})}).metric("m", "correct")
    assert row["high"] - row["low"] == approx(2 * 1.96 * stats.sem(similarity), rel=0.03)


def test_attempts_are_averaged_and_items_are_the_units():
    old, new = graded(1, attempts=5), graded(2, 0.2, attempts=5)
    new = new[(new["try"] < 3) | (new.id % 2 == 0)]
    results = evaluate({"old": old, "new": new}, attempt="try", pass_at=[1, 3])
    assert (results.rows, results.value("new", "correct")) == (240, approx(by_item(new).mean()))
    assert results.comparison("new", "correct")["p_value"] == approx(stats.ttest_rel(by_item(new), by_item(old)).pvalue)
    draws = [np.mean([any(draw) for draw in combinations(own, 3)]) for _, own in new.groupby("id").correct]
    assert results.value("new", "pass_at_3") == approx(np.mean(draws))
    assert [item["model"] for item in results.findings if item["kind"] == "uneven_attempts"] == ["new"]


def test_pass_at_takes_rows_with_one_id_as_attempts():
    frame = pd.DataFrame({"task_id": [*"aaabbb"], "completion": [*"uvwxyz"], "passed": [True] + [False] * 5})
    results = reporter.evaluate({"m": frame}, pass_at=2)
    assert (results.rows, results.value("m", "pass_at_2")) == (2, approx((2 / 3 + 0) / 2))


def test_clusters_give_the_cluster_robust_error():
    old, new = graded(1, attempts=2), graded(2, 0.2, attempts=2)
    results = evaluate({"old": old, "new": new}, attempt="try", columns={"cluster": "passage"})
    change = (by_item(new) - by_item(old)).to_numpy()
    fit = sm.OLS(change, np.ones(240)).fit(cov_type="cluster", cov_kwds={"groups": np.arange(240) // 3}, use_t=True)
    assert results.comparison("new", "correct")["p_value"] == approx(fit.pvalues[0])


def test_an_entity_is_a_cluster_only_if_it_spans_items():
    frame = graded(1, attempts=2)
    assert "Cluster" in evaluate({"m": frame.rename(columns={"passage": "passage_id"})}, attempt="try").reading
    assert "Cluster" not in evaluate({"m": frame.assign(question_id=frame.id)}, attempt="try").reading


def test_weights_count_for_items():
    frame = graded(1, attempts=2).assign(w=lambda own: own.id % 3)
    results = evaluate({"m": frame}, attempt="try", columns={"weight": "w"})
    assert results.value("m", "correct") == approx(np.average(by_item(frame), weights=np.arange(240) % 3))


def test_slices_their_gates_and_their_search():
    old, new = graded(1, 1, 1200, 2), graded(2, 1, 1200, 2)
    new["correct"] &= (new.topic != "c") | (new["try"] == 0)
    gates = [{"metric": "correct", "max_regression": 0.1, "slice": "topic"}]
    results = evaluate({"old": old, "new": new}, attempt="try", gates=gates)
    assert results.value("new", "correct", group={"topic": "c"}) == approx(new[new.topic == "c"].correct.mean())
    assert not results.passed and "topic = c" in results.gates[0]["measured"]
    findings = evaluate({"old": old, "new": new}, attempt="try", slices="auto").findings
    assert {"topic": "c"} in [item["slice"] for item in findings]


def test_runs_and_test_sets_of_a_long_file():
    keys = [(model, seed, split) for model in ("old", "new") for seed in (1, 2, 3) for split in ("math", "code")]
    frame = pd.concat(
        graded(at, 2 * (model == "new"), 60, 2).assign(model=model, seed=seed, dataset=split)
        for at, (model, seed, split) in enumerate(keys)
    )
    results = evaluate(frame, attempt="try")
    means = frame.groupby(["model", "dataset", "seed"]).correct.mean()
    row = results.metric("new", "correct", test_set="code")
    assert (row["value"], row["run_sd"], row["rows"]) == approx((*means["new", "code"].agg(["mean", "std"]), 60))
    assert results.value("new", "correct") == approx(means["new"].mean())
    assert results.comparison("new", "correct")["verdict"] == "better"


@pytest.mark.parametrize("name", ["accuracy", "Exact Match", "F1", "coverage", "rows", "rmse", "em,strict"])
def test_a_grade_may_have_any_name_and_keeps_its_own_scale(name):
    frames = {
        model: pd.DataFrame({"other": [0, 1] * 20, name: [low, 90] * 20}) for model, low in (("a", 60), ("b", 80))
    }
    gates = [{"metric": name, "min": 86}, {"metric": name.upper(), "min": 84, "max_regression": 2}]
    results = evaluate(frames, ["other", name], primary_metric=name, metrics=[name], gates=gates)
    assert (results.primary_metric, results.ranking, results.value("b", name)) == (name, ["b", "a"], 85)
    assert [gate["status"] for gate in results.gates] == ["failed", "passed"]
    assert results.catalogue[name]["unit"] == "number"


def test_a_limit_in_percent_is_refused_for_a_share():
    models, gates = {"m": graded(1)}, [{"metric": "correct", "max": 5}]
    assert "at most 1" in refusal(models, gates=gates)
    assert evaluate(models, {"column": "correct", "share": False}, gates=gates).passed


def test_a_small_cost_is_no_share():
    frame = pd.DataFrame({"correct": [0, 1] * 10, "usd": np.arange(20) / 1e4, "refused": [0, 0, 0, 1] * 5})
    results = evaluate({"m": frame}, ["correct", *({"column": name, "better": "lower"} for name in ("usd", "refused"))])
    assert [results.catalogue[name]["unit"] for name in ("usd", "refused")] == ["number", "share"]


def test_a_model_may_lack_a_grade():
    models = {"a": graded(1), "b": graded(2).drop(columns="judge")}
    results = evaluate(models, ["judge", "correct"], gates=[{"metric": "judge", "min": 1}])
    assert (results.primary_metric, results.value("b", "judge")) == ("correct", None)
    assert results.gates[0]["status"] == "unjudged"


def test_history_catches_a_fall(work):
    config = "models: [m.csv]\ntask: graded\ncolumns: {grades: Correct}\nprimary_metric: Correct\nhistory: past\n"
    config += "gates: [{metric: Correct, max_drop: 0.1}]\n"
    for day, skill in enumerate([0, 0, -2], 1):
        frame = graded(day, skill).rename(columns={"correct": "Correct"})
        results = work.build(f"{config}as_of: 2026-03-0{day}", m=frame.to_csv(index=False))
        assert results.passed == (skill == 0)
    assert [record["metrics"][0]["metric"] for record in results.history[:2]] == ["Correct", "Correct"]


@pytest.mark.parametrize(
    "text",
    [
        "id,target,score,output\n1,cat,1,cat\n2,dog,0,cat\n3,dog,1,dog\n4,cat,1,cat\n",
        "item,passed\na,TRUE\nb,False\nc,true\nd,True\n",
        "problem;correct\na;yes\nb;no\nc;yes\nd;yes\n",
    ],
)
def test_a_column_that_says_right_or_wrong_needs_no_config(work, text):
    results = work.build(a=text)
    assert (results.task, results.value("a", results.primary_metric)) == ("graded", 0.75)


def test_free_answers_are_no_classes(work):
    rows = "".join(f"question {k},answer {k},I think {k},{int(k < 30)}\n" for k in range(40))
    assert work.build(a=f"prompt,target,response,score\n{rows}").value("a", "score") == 0.75


def test_flags_beside_a_prediction_leave_the_task_alone(work):
    assert work.build(a="y_true,y_pred,correct\n1,1,1\n0,1,0\n0,0,1\n1,1,1\n").task == "binary"


def test_the_flags_of_compare(work):
    work.write("m.csv", graded(1, attempts=2).to_csv(index=False))
    done = work.run("compare", "m.csv", "--grades", "correct", "--attempt", "try", "--pass-at", "2", "--format", "json")
    assert done.returncode == 0 and "pass@2" in done.stdout, done.stderr


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"attempt": None}, "attempts at one item, set `columns: {attempt: try}`"),
        ({"attempt": "tyr"}, "'tyr'"),
        ({"attempt": "topic"}, "is repeated"),
        ({"columns": {"id": []}}, "need the id"),
        ({"pass_at": 3}, "pass@3 needs 3 attempts"),
        ({"grades": "judge", "pass_at": 1}, "does not run from 0 up to 1"),
        ({"grades": "topic"}, "not a number"),
        ({"grades": "corect"}, "Did you mean 'correct'"),
        ({"grades": None}, "which of its columns are the grades"),
        ({"slices": "try"}, "a slice belongs to an item"),
        ({"task": "binary"}, "applies to a graded task"),
    ],
)
def test_refusals(keys, words):
    frame = graded(1, items=12, attempts=2).assign(score=0.5)
    assert words in refusal({"m": frame}, **{"attempt": "try", **keys})


@pytest.mark.parametrize(
    ("grade", "leader"),
    [("latency_ms", "a"), ("Loss", "a"), ("{column: loss, better: higher}", "b"), ("cost_saved", "b")],
)
def test_a_grade_that_is_named_like_a_cost_is_better_when_lower(work, grade, leader):
    header = "id,latency_ms,Loss,cost_saved\n"
    files = {"a": header + "1,2,2,2\n2,3,3,3\n", "b": header + "1,7,7,7\n2,9,9,9\n"}
    assert work.build(f"models: [a.csv, b.csv]\ncolumns: {{grades: [{grade}]}}", **files).ranking[0] == leader


def test_where_may_choose_among_attempts_and_items():
    frame = graded(0, attempts=3).rename(columns={"try": "attempt", "id": "task_id"})
    results = reporter.evaluate({"a": frame}, where={"attempt": [0, 1], "task_id": list(range(50))})
    assert results.rows == 50
    assert results.value("a", "correct") == approx(frame.query("attempt < 2 and task_id < 50").correct.mean())
