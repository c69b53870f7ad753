"""The files of lm-evaluation-harness and Inspect, with no config."""

import json

import pandas as pd
import pytest
from pytest import approx

import reporter
from tests.graded.logs import SECRET, as_eval, harness, inspect_log

STRICT, LOOSE = [1.0, 0.0, 0.0, 0.0], [1.0, 1.0, 1.0, 0.0]
FILTERS = {"strict": {"exact_match": STRICT}, "loose": {"exact_match": LOOSE}}
LETTERS = {"match": ["CC", "CI", "PN", "II"]}  # 1, 0.5, 0.25 and 0
FORMATS = "html,json,md,csv,junit"


def values(results, model):
    return {name: results.value(model, name) for name in results.table_metrics}


def test_each_filter_gives_a_grade_and_the_first_one_ranks(work):
    work.write("a.jsonl", harness(FILTERS))
    results = work.build("models: [a.jsonl]")
    assert (results.task, results.rows, results.primary_metric) == ("graded", 4, "exact_match,strict")
    assert values(results, "a") == {"exact_match,strict": 0.25, "exact_match,loose": 0.75}


@pytest.mark.parametrize(
    ("keys", "metric"),
    [
        ("where: {filter: loose}", "exact_match"),
        ("primary_metric: exact_match,loose", "exact_match,loose"),
        ("columns: {grades: ['exact_match,loose']}", "exact_match,loose"),
    ],
)
def test_a_filter_can_be_chosen(work, keys, metric):
    work.write("a.jsonl", harness(FILTERS))
    results = work.build(f"models: [a.jsonl]\n{keys}\ngates: [{{metric: '{metric}', min: 0.7}}]")
    assert (results.primary_metric, results.value("a", metric), results.passed) == (metric, 0.75, True)


def test_a_misspelt_filter_is_refused(work):
    work.write("a.jsonl", harness(FILTERS))
    assert "exact_match,loose" in work.refusal(
        "models: [a.jsonl]\ncolumns: {grades: [exact_match, 'exact_match,lose']}"
    )


def test_older_files_have_their_filters_numbered(work):
    work.write("one.jsonl", harness({"none": {"acc": STRICT, "acc_norm": ["True", "True", "False", "1.0"]}}, old=True))
    work.write("two.jsonl", harness(FILTERS, old=True))
    assert values(work.build("models: [one.jsonl]"), "one") == {"acc": 0.25, "acc_norm": 0.75}
    assert values(work.build("models: [two.jsonl]"), "two") == {"exact_match,1": 0.25, "exact_match,2": 0.75}


def test_only_numbers_for_each_item_are_grades(work):
    metrics = {"bleu": [["a", "b"]] * 4, "perplexity": [-1, -2, -3, -2.5], "wer": [0.1, 0.2, 0.3, 0.4]}
    work.write("a.jsonl", harness({"none": metrics}))
    results = work.build("models: [a.jsonl]")
    assert values(results, "a") == approx({"log_likelihood": -2.125, "wer": 0.25})
    assert [results.catalogue[name]["better"] for name in results.table_metrics] == ["higher", "lower"]
    assert "skips 'bleu'" in " ".join(results.inputs[0]["notes"])
    work.write("b.jsonl", harness({"none": {"bleu": metrics["bleu"]}}))
    with pytest.raises(reporter.InputError, match="one number for each item"):
        reporter.evaluate(["b.jsonl"])


def test_samples_in_a_frame_are_read_alike(work):
    frame = pd.read_json(work.write("a.jsonl", harness(FILTERS)), lines=True)
    assert reporter.evaluate({"a": frame}).value("a", "exact_match,loose") == 0.75


def test_a_file_cut_short_or_written_twice_is_refused(work):
    lines = harness(FILTERS).splitlines(keepends=True)
    work.write("a.jsonl", "".join(lines[:-1]))
    assert "missing" in work.refusal("models: [a.jsonl]")
    work.write("a.jsonl", "".join(lines * 2))
    message = work.refusal("models: [a.jsonl]")
    assert "repeated" in message and SECRET not in message


def test_files_of_different_tasks_are_not_compared(work):
    work.write("a.jsonl", harness(FILTERS))
    work.write("b.jsonl", harness(FILTERS, task="spelling"))
    assert "4 of its 4 items differ" in work.refusal("models: [a.jsonl, b.jsonl]")
    assert work.build("models: [a.jsonl, b.jsonl]\ncolumns: {item_hash: []}").rows == 4


@pytest.fixture
def suite(work):
    for model, day, right in (("lab__base", 1, STRICT), ("lab__tuned", 2, LOOSE)):
        tasks = {
            "gsm8k": {"strict": {"exact_match": right}, "loose": {"exact_match": LOOSE}},
            "drop_v2": {"whole": {"exact_match": right}, "any": {"exact_match": LOOSE}},
            "arc_easy": {"none": {"acc": [1, 1, 0, 0], "acc_norm": right}},
        }
        for task, filters in tasks.items():
            work.write(f"runs/{model}/samples_{task}_2026-03-0{day}T09-12-44.104522.jsonl", harness(filters, task))
    return 'models: ["runs/{model}/samples_{test_set}_*.jsonl"]\nbaseline: lab__base\n'


def test_a_suite_is_ranked_by_each_tasks_first_grade(work, suite):
    results = work.build(suite + "gates: [{metric: acc_norm, min: 0.7, test_set: arc_easy}]", formats="html")
    assert [info["name"] for info in results.test_sets] == ["arc_easy", "drop_v2", "gsm8k"]
    assert results.table_metrics == ["main_grade"] and results.passed
    assert results.value("lab__base", "main_grade") == approx((0.5 + 0.25 + 0.25) / 3)
    assert results.value("lab__tuned", "exact_match,strict", test_set="gsm8k") == 0.75


def test_a_suite_takes_from_the_listed_grades_those_that_each_task_has(work, suite):
    assert "acc_nrom" in work.refusal(suite + "columns: {grades: [acc_nrom, acc, exact_match]}")
    assert "the test sets share no metric 'acc'" in work.refusal(suite + "gates: [{metric: acc, min: 0}]")
    assert "'gsm8k' has no metric 'acc'" in work.refusal(suite + "gates: [{metric: acc, min: 0, test_set: gsm8k}]")
    results = work.build(suite + "columns: {grades: [acc_norm, exact_match]}")
    assert results.value("lab__tuned", "main_grade") == 0.75


def test_models_are_named_by_their_folders_and_not_by_timestamps(work, suite):
    assert work.build("models: ['runs/*/samples_gsm8k_*.jsonl']").ranking == ["lab__tuned", "lab__base"]
    (old,) = (work.folder / "runs/lab__base").glob("*gsm8k*")
    old.rename(old.with_name("samples_gsm8k_2026-04-01T10-00-00.000001.jsonl"))
    entries = ", ".join(f"'runs/{model}/samples_{{test_set}}_*.jsonl'" for model in ("lab__base", "lab__tuned"))
    assert work.build(f"models: [{entries}]").ranking == ["lab__tuned", "lab__base"]


@pytest.mark.parametrize("name", ["log.json", "ZIP_ZSTANDARD.eval", "ZIP_DEFLATED.eval"])
def test_an_inspect_log_names_its_model_and_averages_its_epochs(work, name):
    log = inspect_log(LETTERS)
    work.write(name, json.dumps(log) if name == "log.json" else as_eval(log, name.removesuffix(".eval")))
    results = work.build(f"models: [{name}]\npass_at: 2\nslices: [metadata.topic]")
    expected = {"match": 1.75 / 4, "total_time": 0.375, "total_tokens": 30, "pass_at_2": 0.5}
    assert (results.rows, values(results, "lab/small")) == (4, approx(expected))
    assert results.value("lab/small", "match", group={"metadata.topic": "a"}) == 1.25 / 2


def test_inspects_rules_for_values(work):
    scores = {
        "words": [["yes"], ["False"], ["0.5"], ["unsure"]],
        "parts": [[{"a": True, "b": 3}]] * 4,
        "lists": [[[1, 0]]] * 4,
        "output": [[1], [0], [0], [0]],
    }
    log = inspect_log(scores, results={"headline": {"scorer": "parts", "score": "b"}})
    log["samples"].insert(0, log["samples"][0] | {"scores": {}})  # an earlier try of a sample that was run again
    work.write("log.eval", as_eval(log))
    results = work.build("models: [{name: m, path: log.eval}]")
    assert results.primary_metric == "parts.b"
    assert values(results, "m").items() >= {"parts.b": 3, "words": 0.375, "parts.a": 1, "scores.output": 0.25}.items()
    assert "skips 'lists'" in " ".join(results.inputs[0]["notes"])


def test_an_unscored_epoch_is_refused_or_left_out_of_its_item(work):
    log = inspect_log(LETTERS)
    log["samples"][5]["scores"] = None  # the second item's wrong answer
    work.write("log.json", json.dumps(log))
    assert "sample '2', epoch 2" in work.refusal("models: [log.json]")
    results = work.build("models: [log.json]\nmissing: drop")
    assert results.value("lab/small", "match") == 2.25 / 4
    assert "uneven_attempts" in [item["kind"] for item in results.findings]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (as_eval(inspect_log(LETTERS, status="error")), "status is 'error'"),
        (as_eval(inspect_log(LETTERS), finished=False), "status is 'started'"),
        (as_eval(inspect_log(LETTERS, invalidated=True)), "invalidated"),
        (as_eval(inspect_log(LETTERS) | {"samples": []}), "no samples"),
        (as_eval(inspect_log(LETTERS) | {"samples": [1]}), "not a log as Inspect writes it"),
        (as_eval(inspect_log(LETTERS))[:400], "damaged or cut off"),
    ],
    ids=range(6),
)
def test_a_log_that_is_not_whole_is_refused(work, content, words):
    work.write("log.eval", content)
    assert words in work.refusal("models: [log.eval]")


def test_a_folder_of_logs_is_a_study(work):
    for task in ("sums", "logic"):
        for model, scores in (("lab/small", LETTERS), ("lab/large", {"match": ["CC"] * 4})):
            work.write(f"logs/{task}{model[4:]}.eval", as_eval(inspect_log(scores, model, task)))
    results = work.build("models: [logs/*.eval]\ncolumns: {test_set: task}")
    assert results.ranking == ["lab/large", "lab/small"]
    assert results.value("lab/small", "match", test_set="logic") == 1.75 / 4


def test_logs_of_one_model_go_by_their_files(work):
    for name, task in (("plain", "sums"), ("reasoning", "sums"), ("other", "logic")):
        work.write(f"{name}.eval", as_eval(inspect_log(LETTERS, task=task)))
    assert "`columns: {test_set: task}`" in work.refusal("models: [plain.eval, other.eval]")
    assert work.build("models: [plain.eval, reasoning.eval]").ranking == ["plain", "reasoning"]


def written(folder):
    return "".join(path.read_text() for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize("suffix", ["jsonl", "json"])
def test_prompts_and_answers_are_shown_only_as_examples(work, suffix):
    """The second model fails just where the answer is of one kind, which the search would name."""
    for name, right in (("a", [1] * 400), ("b", [0, 1] * 200)):
        log = inspect_log({"acc": [[own] for own in right]}, name)
        for sample in log["samples"]:
            sample["metadata"]["answer"] = sample["metadata"].pop("topic") + SECRET
        samples = harness({"none": {"acc": right}}).replace("topic", "label")
        work.write(f"{name}.{suffix}", samples if suffix == "jsonl" else json.dumps(log))
    config = f"models: [a.{suffix}, b.{suffix}]\ntask: graded\nprimary_metric: acc\nslices: auto\nhistory: past\n"
    work.build(config, formats=FORMATS)
    assert SECRET not in written(work.folder / "out") + written(work.folder / "past")
    example = work.build(config + "examples: 1", formats=FORMATS).examples[0]
    assert "question" in example["details"]["Prompt"] and example["predicted"].startswith(f"{SECRET} reply")
    assert SECRET not in written(work.folder / "past")
    assert f"{SECRET} question" in written(work.folder / "out")
    assert "sums <b>" not in (work.folder / "out/report.html").read_text()


def test_a_suite_s_refusals_say_that_its_tasks_differ(work, suite):
    assert "samples_{test_set}_*.jsonl" in work.refusal("models: ['runs/*/samples_*.jsonl']")
    assert "no metric 'acc_norm' that every test set has" in work.refusal(suite + "primary_metric: acc_norm")
