"""Thresholds that are found, carried between test sets and printed, and PSI; against a search of every cut."""

import re
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn import metrics

import reporter
from reporter.tasks.classification import cuts
from tests.samples import quantile, sample

COSTS = {"false_positive": 1, "false_negative": 4}
RULES = [{"top": 0.1}, {"fpr": 0.05}, {"best": "cost"}, {"best": "f1"}]
SCALES = {
    "probability": lambda p: p,
    "logit": special.logit,
    "rank": lambda p: 1e-7 * p,
    "reversed": lambda p: (600 - 40 * special.logit(p)).round(),
}


def cost(frame, flags):
    return np.average((flags != frame.y_true) * np.where(frame.y_true, 4, 1), weights=frame.w)


def best_cut(frame, rule):
    """The lowest flagged score, trying every one. Of equally good cuts, the highest."""
    tried = [(cut, frame.y_score >= cut) for cut in [np.inf, *sorted(set(frame.y_score[frame.w > 0]), reverse=True)]]
    if "best" not in rule:
        among = frame.w * (1 - frame.y_true) if "fpr" in rule else frame.w
        budget = rule.get("top") or rule["fpr"]
        return min(cut for cut, flags in tried if np.average(flags, weights=among) <= budget + 1e-12)

    def f1(flags):
        return 2 * frame.w[flags & (frame.y_true == 1)].sum() / (frame.w[flags].sum() + frame.w @ frame.y_true)

    return min(tried, key=lambda item: round(cost(frame, item[1]) if rule["best"] == "cost" else -f1(item[1]), 12))[0]


def counts(results, model="m"):
    return next(matrix["counts"] for matrix in results.confusion if matrix["model"] == model)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(("weighted", "digits"), [(False, 9), (True, 2)])
def test_a_rule_finds_the_best_cut(rule, weighted, digits, monkeypatch):
    monkeypatch.setattr(cuts, "CANDIDATES", 4)  # so that the search takes several rounds, as on many rows
    frame = sample("binary", 300)["m0"].round({"y_score": digits})
    frame = frame if weighted else frame.assign(w=1)
    results = reporter.evaluate({"m": {"data": frame, "threshold": rule}}, costs=COSTS, columns={"weight": "w"})
    expected = metrics.confusion_matrix(frame.y_true, frame.y_score >= best_cut(frame, rule), sample_weight=frame.w)
    assert counts(results) == expected.tolist()
    assert any("flatters" in caveat for caveat in results.caveats) == ("best" in rule)


def test_reversed_scores_are_positive_up_to_the_threshold():
    frame = sample("binary")["m0"]
    frame["y_score"] = SCALES["reversed"](frame.y_score)
    limit = frame.y_score.sort_values().iloc[100]
    results = reporter.evaluate({"m": {"data": frame, "scale": "reversed", "threshold": limit}}, examples=1)
    assert counts(results) == metrics.confusion_matrix(frame.y_true, frame.y_score <= limit).tolist()
    assert results.value("m", "roc_auc") == pytest.approx(metrics.roc_auc_score(frame.y_true, -frame.y_score))
    assert results.metric("m", "log_loss") is None
    assert f"positive up to {limit:.0f}" in results.models[0]["reading"]
    worst = results.examples[0]
    assert f"({frame.set_index('id').y_score[worst['id']]:.0f})" in worst["predicted"]
    series = results.curves[0]["series"]
    expected, edges = np.histogram(-frame.y_score[frame.y_true == 1], 30, (-frame.y_score.max(), -frame.y_score.min()))
    assert series["score_edges"] == pytest.approx(-edges[::-1])
    assert series["score_positive"] == pytest.approx(expected[::-1] / expected.sum(), abs=0.01)


def test_reversed_scores_of_several_classes():
    frame = sample("multiclass")["m0"]
    distances = frame.assign(**{name: -np.log(frame[name]) for name in frame.filter(like="proba")})
    results = reporter.evaluate({"p": frame, "d": {"data": distances, "scale": "reversed"}})
    for metric in ("accuracy", "roc_auc_macro"):
        assert results.value("d", metric) == pytest.approx(results.value("p", metric))


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("scale", SCALES)
def test_every_printed_threshold_keeps_its_promise(scale, dtype, work):
    frame = sample("binary", 60)["m0"][["y_true", "y_score"]]
    frame["y_score"] = SCALES[scale](frame.y_score.round(1).clip(0.05, 0.95) if dtype == "float32" else frame.y_score)
    frame.astype({"y_score": dtype}).to_parquet("m.parquet")
    config = f"costs: {COSTS}\nmodels:\n"
    results = work.build(f"{config}- {{path: m.parquet, scale: {scale}}}")
    series = results.curves[0]["series"]
    promises = list(zip(series["cut_threshold"], series["cut_tp"], series["cut_fp"], strict=True))
    hits, rows = (np.cumsum([band[key] for band in results.lift]) for key in ("positives", "rows"))
    promises += zip([band["threshold"] for band in results.lift], hits, rows - hits, strict=True)
    thresholds = [*(promise[0] for promise in promises), series["cheapest"][0]]
    models = (
        f"- {{name: t{at}, path: m.parquet, scale: {scale}, threshold: {cuts.written(threshold)}}}"
        for at, threshold in enumerate(thresholds)
    )
    pasted = work.build(config + "\n".join(models))
    for at, (_, tp, fp) in enumerate(promises):
        assert [row[1] for row in counts(pasted, f"t{at}")] == [fp, tp]
    assert pasted.value(f"t{len(promises)}", "cost") == pytest.approx(series["cheapest"][1])


@pytest.mark.parametrize(
    ("scores", "scale", "expected"),
    [
        ((0.123456, 0.129999), "probability", "from 0.129"),
        ((0.2, 0.987), "probability", "from 0.9"),
        ((0.2, 0.2), "probability", "from 1"),
        ((1.0, 1.0), "probability", "from 1.001"),
        ((-0.4, 0.3), "logit", "from 0"),
        ((655, 583), "reversed", "up to 600"),
    ],
)
def test_a_threshold_is_the_shortest_number_that_makes_its_cut(scores, scale, expected):
    frame = pd.DataFrame({"y_true": [0, 1, 1, 0] * 5, "y_score": scores * 10})
    results = reporter.evaluate({"m": {"data": frame, "scale": scale, "threshold": {"top": 0.5}}})
    assert f"positive {expected}, the cut that flags at most 50% of the rows here" in results.models[0]["reading"]
    pasted = reporter.evaluate({"m": {"data": frame, "scale": scale, "threshold": expected.split()[-1]}})
    assert counts(pasted) == counts(results)


def write_study():
    """The scores drift from set to set, and differ between the runs."""
    frames, runs = {}, ("1", "2")
    for at, name in enumerate(("train", "validation", "oot")):
        for run, frame in zip(runs, sample("binary", 400, len(runs), seed=at).values(), strict=True):
            frames[name, run] = frame.assign(y_score=frame.y_score ** (1 + at / 4 + int(run) / 8))
            frames[name, run].to_csv(f"{name}-{run}.csv", index=False)
    return frames


def study(rule, sets="train, validation, oot", more=""):
    model = f"{{name: m, path: '{{test_set}}-{{run}}.csv', threshold: {rule}}}"
    return f"models: [{model}]\ntest_sets: [{sets}]\ncosts: {COSTS}\ncolumns: {{weight: w}}\n{more}"


@pytest.mark.parametrize(
    ("rule", "sets"), [*((rule, "train, validation, oot") for rule in RULES), (RULES[1], "validation, oot")]
)
def test_each_run_finds_its_threshold_on_one_set_and_uses_it_on_all(rule, sets, work):
    frames = write_study()
    results = work.build(study(rule | {"fit_on": "validation"}, sets))
    assert len(results.thresholds) == 2 * len(results.test_sets) and not results.caveats
    for row in results.thresholds:
        fitted, frame = frames["validation", row["run"]].query("w > 0"), frames[row["test_set"], row["run"]]
        assert ((fitted.y_score >= row["threshold"]) == (fitted.y_score >= best_cut(fitted, rule))).all()
        value = results.value("m", "cost", test_set=row["test_set"], run=row["run"])
        assert value == pytest.approx(cost(frame, frame.y_score >= row["threshold"]))
    assert len({(row["run"], row["threshold"]) for row in results.thresholds}) == 2


def test_the_report_states_the_threshold_its_origin_and_the_costs(work):
    write_study()
    results = work.build(study({"best": "cost", "fit_on": "validation"}), "html,json")
    text = re.sub("<[^>]+>", " ", (work.folder / "out/report.html").read_text())
    assert "A false positive costs 1 and a false negative 4." in text
    assert re.search("The cut that gives the lowest cost on .{1,6}validation", text)
    for row in results.thresholds:
        assert f"from {row['threshold']} in run {row['run']}" in text


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({"top": 0.1, "fit_on": "valdation"}, "Did you mean 'validation'"),
        ({"value": 0.1, "fit_on": "validation"}, "needs no `fit_on`"),
        ({"fit_on": "validation"}, "give a number"),
    ],
)
def test_a_rule_that_cannot_be_followed_is_refused(rule, message, work):
    write_study()
    assert message in work.refusal(study(rule))


def test_what_a_rule_lacks_is_named(work):
    write_study()
    (work.folder / "validation-2.csv").unlink()
    assert "run '2' of 'm' has no predictions on 'validation'" in work.refusal(
        study({"top": 0.1, "fit_on": "validation"})
    )
    with pytest.raises(reporter.InputError, match="needs `costs"):
        reporter.evaluate({"m": {"data": sample("binary")["m0"], "threshold": {"best": "cost"}}})


def psi(first, other):
    ends = quantile(first.y_score, np.arange(1, 10) / 10, first.w)
    p, q = (np.bincount(np.searchsorted(ends, own.y_score), own.w, 10) / own.w.sum() for own in (first, other))
    return ((p - q) * np.log(p / q)).sum()


def test_psi_is_against_the_first_set_run_by_run(work):
    frames = write_study()
    results = work.build(study(0.5, more="gates: [{metric: psi, max: 0.2, test_set: each}]"))
    expected = {key: psi(frames["train", key[1]], frame) for key, frame in frames.items()}
    assert {key: results.value("m", "psi", test_set=key[0], run=key[1]) for key in frames} == pytest.approx(expected)
    assert [gate["status"] for gate in results.gates] == ["passed", "passed", "failed"]
    (finding,) = [item for item in results.findings if item["kind"] == "score_shift"]
    assert "from train to oot" in finding["title"]
    assert f"{(expected['oot', '1'] + expected['oot', '2']) / 2:.3f}" in finding["message"]


def shifted(work, first, second):
    for name, scores in (("train", first), ("test", second)):
        pd.DataFrame({"y_true": np.arange(len(scores)) % 2, "y_score": scores}).to_csv(f"{name}.csv", index=False)
    results = work.build("models: [{name: m, path: '{test_set}.csv'}]\ntest_sets: [train, test]")
    return results.value("m", "psi"), any(item["kind"] == "score_shift" for item in results.findings)


def test_psi_with_ties_and_an_empty_bin(work):
    value, _ = shifted(work, [0.1] * 50 + [0.9] * 50, [0.9] * 200)
    assert value == pytest.approx((0.5 - 0.0025) * np.log(0.5 / 0.0025) + 0.5 * np.log(2))
    value, _ = shifted(work, [0.1] * 5 + [0.9] * 95, [0.1] * 50 + [0.9] * 50)
    assert value == pytest.approx(0.45 * np.log(10) + 0.45 * np.log(1.9))


def test_psi_that_few_rows_explain_is_no_finding(work):
    value, is_finding = shifted(work, *np.random.default_rng(0).random((2, 60)))
    assert value > 0.1 and not is_finding


def test_a_psi_gate_that_could_not_fail_is_refused(work):
    write_study()
    assert "with itself" in work.refusal(study(0.5, "oot, train", "gates: [{metric: psi, max: 0.2}]"))


def test_by_default_the_training_set_is_the_reference(work):
    frames = write_study()
    results = work.build("models: [{name: m, path: '{test_set}-1.csv'}]\ncolumns: {weight: w}")
    assert results.value("m", "psi") == pytest.approx(psi(frames["train", "1"], frames["oot", "1"]))


def test_psi_needs_test_sets():
    with pytest.raises(reporter.InputError, match="at least two"):
        reporter.evaluate(sample("binary"), gates=[{"metric": "psi", "max": 0.1}])


def test_random_splits_keep_each_runs_own_threshold_and_bins(work):
    frames = {}
    for seed, (name, run) in enumerate(product(("validation", "oot"), "123")):
        frames[name, run] = sample("binary", 300, seed=seed)["m0"].assign(id=np.arange(300) + 300 * seed)
        frames[name, run].to_csv(f"{name}-{run}.csv", index=False)
    results = work.build(study({"top": 0.2, "fit_on": "validation"}, "validation, oot"))
    for run in "123":
        first, frame = frames["validation", run], frames["oot", run]
        (threshold,) = {row["threshold"] for row in results.thresholds if row["run"] == run}
        assert first.y_score[(first.y_score >= threshold) & (first.w > 0)].min() == best_cut(first, {"top": 0.2})
        assert results.value("m", "cost", run=run) == pytest.approx(cost(frame, frame.y_score >= threshold))
        assert results.value("m", "psi", run=run) == pytest.approx(psi(first, frame))


def test_fairness_is_of_the_mean_over_runs_on_each_set_and_over_all(work):
    frames = write_study()
    rates = (
        pd.DataFrame(
            {
                key: (frame.w * (frame.y_score >= 0.3)).groupby(frame.region).sum()
                / frame.w.groupby(frame.region).sum()
                for key, frame in frames.items()
            }
        )
        .T.groupby(level=0)
        .mean()
    )
    rates.loc["mean"] = rates.loc[["validation", "oot"]].mean()
    gate = "metric: selection_rate, slice: region, max_gap: 0.9"
    results = work.build(
        study(0.3, more=f"decide_on: all\ngates: [{{{gate}, test_set: each}}, {{{gate}}}]"), "html,json"
    )
    rows = [row for row in results.fairness if row["metric"] == "selection_rate"]
    assert [gate["test_set"] for gate in results.gates] == ["train", "validation", "oot", None]
    gaps = (rates.max(axis=1) - rates.min(axis=1)).tolist()
    assert [row["gap"] for row in rows] == pytest.approx([gaps[1], gaps[2], gaps[0], gaps[3]])
    assert all(row["gap_low"] < row["gap"] < row["gap_high"] for row in rows)
