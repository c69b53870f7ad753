"""Columns, tasks, classes and joins: what is found without a config, and what is a question."""

import numpy as np
import pandas as pd
import pytest

import reporter
from reporter.data import pieces, sources
from reporter.data.formats import delimited

ACTUAL = np.array([1, 1, 1, 1, 0, 0, 0, 0])
SCORE = np.array([0.9, 0.8, 0.6, 0.3, 0.7, 0.2, 0.15, 0.1])
LABEL = (SCORE >= 0.5).astype(int)
WORDS = np.array(["no", "yes"])
TOOLS = {
    "mljar": {"target": ACTUAL, "prediction": SCORE},
    "mljar by class": {"target": ACTUAL, "prediction_0": 1 - SCORE, "prediction_1": SCORE},
    "OpenML": {
        "repeat": 0,
        "fold": 0,
        "row_id": range(8),
        "correct": WORDS[ACTUAL],
        "prediction": WORDS[LABEL],
        "confidence.yes": SCORE,
        "confidence.no": 1 - SCORE,
    },
    "automlbenchmark": {"yes": SCORE, "no": 1 - SCORE, "predictions": WORDS[LABEL], "truth": WORDS[ACTUAL]},
    "PyCaret": {"target": ACTUAL, "prediction_label": LABEL, "prediction_score": np.maximum(SCORE, 1 - SCORE)},
    "tidymodels": {"truth": WORDS[ACTUAL], ".pred_class": WORDS[LABEL], ".pred_yes": SCORE},
    "mlr3": {
        "row_ids": range(8),
        "truth": WORDS[ACTUAL],
        "response": WORDS[LABEL],
        "prob.no": 1 - SCORE,
        "prob.yes": SCORE,
    },
    "Spark": {"label": ACTUAL * 1.0, "prediction": LABEL * 1.0, "probability": [[1 - s, s] for s in SCORE]},
    "Spark's vector type": {"label": ACTUAL * 1.0, "probability": [{"type": 1, "values": [1 - s, s]} for s in SCORE]},
    "H2O": {"label": ACTUAL, "predict": LABEL, "p0": 1 - SCORE, "p1": SCORE, "price": 3.5},
    "the negative class alone": {"y_true": 2 * ACTUAL - 1, "proba_-1": 1 - SCORE},
    "PyCaret with a feature called score": {
        "score": 0.5,
        "target": ACTUAL,
        "prediction_label": LABEL,
        "prediction_score": np.maximum(SCORE, 1 - SCORE),
    },
    "truth values": {"y_true": ACTUAL == 1, "y_pred": LABEL, "proba_1": SCORE},
}


@pytest.mark.parametrize("tool", TOOLS)
def test_tools_need_no_config(tool):
    results = reporter.evaluate(pd.DataFrame(TOOLS[tool]))
    assert (results.value("model", "roc_auc"), results.value("model", "recall")) == (14 / 16, 3 / 4)


@pytest.mark.parametrize(
    ("text", "task"),
    [
        ("1.5,1\n2,2\n", "regression"),
        ("1,1.5\n2,2\n3,3\n", "regression"),
        ("1,1\n1,0\n", "binary"),
        ("0,0.2\n1,0.6\n", "binary"),
        ("a,a\nb,c\nc,c\n", "multiclass"),
        ("1,1\n2,3\n3,3\n", "multiclass"),
    ],
)
def test_task(work, text, task):
    results = work.build(a="y_true,y_pred\n" + text)
    assert results.task == task
    assert any(f["kind"] == "task_guessed" for f in results.findings) == text.startswith("1,1\n2")


BINARY = "id,y_true,y_pred\na,1,1\nb,0,0\nc,1,0\n"
QUESTIONS = {
    "two candidates": ("", {"a": "target,label,y_pred\n1,0,1\n"}, "'target' and 'label'"),
    "two scores": ("", {"a": "y_true,y_pred,y_score\n1,0.7,0.6\n0,0.1,0.2\n"}, "could each be the score"),
    "a flag called correct": ("", {"a": "correct,prediction\n1,0\n0,1\n"}, "actual values"),
    "many whole numbers": ("", {"a": "y_true,y_pred\n" + "".join(f"{k},{k}\n" for k in range(21))}, "task: regression"),
    "ids as labels": ("", {"a": "y_true,y_pred\n" + "".join(f"u{k},u{k}\n" for k in range(3000))}, "2,000 classes"),
    "unknown positive": ("", {"a": "y_true,y_pred\n1,2\n2,2\n"}, "positive"),
    "other coding": ("", {"a": "y_true,y_pred\n1,0\n2,1\n3,2\n"}, "another coding"),
    "no class predicted": ("", {"a": "y_true,y_pred\nno,0\nyes,1\n"}, "another coding"),
    "probabilities by position": ("positive: b", {"a": "y_true,proba_0,proba_1\na,0.6,0.4\nb,0.1,0.9\n"}, "position"),
    "probabilities that do not sum": ("", {"a": "y_true,proba_0,proba_1\n0,0.61,0.39\n1,0.31,0.82\n"}, "line 3"),
    "positive against the pair": ("positive: 0", {"a": "y_true,y_score\n0,0.2\n1,0.9\n"}, "usually the score of '1'"),
    "score of the other class": ("positive: b", {"a": "y_true,y_pred,y_score\na,a,0.9\nb,b,0.2\n"}, "score of 'a'"),
    "confidence": ("", {"a": "y_true,y_pred,score\n1,1,0.9\n0,0,0.95\n0,0,0.6\n"}, "confidence"),
    "p0 and p1 for 1 and 2": ("positive: 2", {"a": "y_true,p0,p1\n1,.8,.2\n2,.1,.9\n"}, "position"),
    "a feature called score": (
        "",
        {"a": "y_true,y_pred,score\n1,1,0.2\n0,0,0.4\n0,1,0.6\n"},
        "may not be this model's",
    ),
    "a lone shuffled index": (
        "truth: t.csv",
        {"t": "label\n1\n0\n", "a": "index,prediction\n1,0\n0,1\n"},
        "known as the id",
    ),
    "reordered key of two columns": (
        "truth: t.csv",
        {
            "t": "shop,week,y_true\na,1,1.5\na,2,2\nb,1,3\nb,2,4\n",
            "a": "shop,week,y_pred\na,1,1.5\nb,1,3\na,2,2\nb,2,4\n",
        },
        "another order",
    ),
    "NA among clusters": ("columns: {cluster: c}", {"a": "y_true,y_pred,c\n1,1,4\n0,0,NA\n"}, "missing"),
    "spellings": ("", {"a": "y_true,y_pred\nCat,cat\ncat,cat\ndog,dog\n"}, "classes"),
    "a dash among 0 and 1": ("", {"a": "y_true,y_pred\n1,.9\n0,.2\n-,.5\n"}, "a.csv, line 4, column 'y_true'"),
    "the line of a second spelling": ("", {"a": "y_true,y_pred\nCat,Cat\ndog,dog\ncat,Cat\n"}, "line 4"),
    "the line of another coding": ("", {"a": "y_true,y_pred\n1,1\n-1,0\n"}, "line 3, column 'y_pred'"),
    "models in a folder": (
        "truth: t.csv\nmodels: [runs]",
        {"t": "id,y_true\na,1\nb,0\n", "runs/m": "id,y_pred\na,1\nb,0\n", "runs/n": "id,y_pred\nb,1\na,1\n"},
        "write 'runs/*.csv'",
    ),
    "a column named by its position": ("", {"a": "y_true,0\n1,.9\n0,.2\n"}, "known to hold"),
    "a confidence without labels": ("", {"a": "label,sentiment,score\n1,1,.99\n0,0,.98\n"}, "never below 0.5"),
    "a vector beside text labels": ("", {"a": "y_true,probs\nb,[.1 .9]\na,[.8 .2]\n"}, 'a: "probs[0]"'),
    "a class that YAML needs quoted": ("", {"a": "y_true,y_pred\n<=50K,>50K\n>50K,<=50K\n"}, 'positive: ">50K"'),
    "a threshold in percent": ("models: [{path: a.csv, threshold: 50}]", {"a": BINARY}, "between 0 and 1"),
    "negative weight": ("columns: {weight: w}", {"a": "y_true,y_pred,w\n1,1,1\n0,0,-1\n"}, "negative"),
    "copy of the truth": (
        "truth: t.csv",
        {"t": "id,label\na,1\nb,0\n", "a": "id,label\nb,0\na,1\n"},
        "copy of the truth",
    ),
    "one file has an id": ("truth: t.csv", {"t": "y_true\n1\n0\n1\n", "a": BINARY}, "known as the id"),
    "shuffled index": (
        "truth: t.csv",
        {"t": ",y_true\n0,1\n1,0\n", "a": "Unnamed: 0,y_pred\n1,0\n0,1\n"},
        "another order",
    ),
    "unequal lengths": ("truth: t.csv", {"t": "y_true\n1\n0\n", "a": "y_pred\n1\n"}, "1 row and"),
    "id only in the model": ("truth: t.csv", {"t": "id,y_true\na,1\nb,0\n", "a": BINARY}, "'c' (a.csv, line 4)"),
    "actual values differ": ("truth: t.csv", {"t": "id,y_true\nc,0\nb,0\na,1\n", "a": BINARY}, "a.csv, line 4"),
    "weights differ": (
        "truth: t.csv\ncolumns: {weight: w}",
        {"t": "y_true,w\n1,1\n0,2\n", "a": "y_pred,w\n1,1\n0,3\n"},
        "weight",
    ),
    "positive in a multiclass task": ("positive: a", {"a": "y_true,y_pred\na,a\nb,b\nb.,b\n"}, "'b.'"),
    "threshold without scores": ("columns: {}\nmodels: [{path: a.csv, threshold: 0.3}]", {"a": BINARY}, "no scores"),
}


@pytest.mark.parametrize("name", QUESTIONS)
def test_a_doubtful_guess_is_a_question(work, name):
    config, files, words = QUESTIONS[name]
    assert words in work.refusal(config if "models" in config else f"models: [a.csv]\n{config}", **files)


@pytest.mark.parametrize("name", ["prob_churn", "proba_positive", "prediction_score", "score", "y_score", "proba_1"])
def test_the_only_column_is_the_prediction_whatever_its_name(name):
    results = reporter.evaluate(
        pd.DataFrame({"id": range(8), name: SCORE}), truth=pd.DataFrame({"id": range(8), "label": ACTUAL})
    )
    assert results.value("model", "roc_auc") == 14 / 16


def test_bare_columns_give_a_class_that_no_row_has(work):
    results = work.build(a="a,b,c,age,predictions,truth\n.8,.1,.1,30,a,a\n.1,.8,.1,40,b,b\n")
    assert [item["label"] for item in results.classes] == ["a", "b", "c"]


def test_bounds_of_a_prediction_are_no_classes(work):
    assert work.build(a="truth,.pred,.pred_lower,.pred_upper\n1,1.5,1,2\n2,2.5,2,3\n3,3,2,4\n").task == "regression"


def test_a_late_fraction_makes_a_regression(work):
    assert (
        work.build(a="y_true,y_pred\n" + "".join(f"{k},{k + 1}\n" for k in range(3000)) + "1.5,2\n").task
        == "regression"
    )


def test_a_model_may_always_predict_the_label_none(work):
    assert (
        work.build("models: [a.csv]\npositive: Fraud", a="y_true,y_pred\nNone,None\nFraud,None\n").value(
            "a", "accuracy"
        )
        == 0.5
    )


def test_float32_values_reach_their_limits():
    frame = pd.DataFrame({"y_true": [0, 1], "y_score": np.float32([0.1, 0.7]), "x": np.float32([0.1, 0.7])})
    results = reporter.evaluate([{"data": frame, "threshold": 0.7}], slices=[{"column": "x", "edges": [0.7]}])
    assert results.value("model", "recall", group={"x": "≥ 0.7"}) == 1


def test_ids_as_r_and_json_write_them(work):
    work.write(
        "a.jsonl", '{"id": 100000, "t": "2024-01-01T00:00:00", "p": 1}\n{"id": 2, "t": "2024-01-01T10:00:00", "p": 0}\n'
    )
    truth = "id,t,label\n2,2024-01-01T10:00:00,0\n1e+05,2024-01-01T00:00:00,1\n"
    assert work.build("truth: t.csv\nmodels: [a.jsonl]\ncolumns: {id: [id, t]}", t=truth).value("a", "accuracy") == 1


def test_ids_are_text(work):
    truth = "id,y_true\n007,1\n7,0\n9007199254740993,1\n9007199254740992,0\ne\u0301,1\n"
    results = work.build(
        "truth: t.csv\nmodels: [a.csv]",
        t=truth,
        a="id,p\n é ,1\n9007199254740992,0\n7.0,0\n9007199254740993,1\n007,1\n",
    )
    assert results.value("a", "accuracy") == 1


def test_ids_that_share_a_hash_still_join(work, monkeypatch):
    monkeypatch.setattr(pieces, "hash_text", lambda text: np.zeros(len(text), np.uint64))
    assert (
        work.build(
            "truth: t.csv\nmodels: [a.csv]", t="id,y_true\na,1\nb,0\nc,0\n", a="id,y_pred\nc,0\nb,0\na,1\n"
        ).value("a", "accuracy")
        == 1
    )


def test_an_index_in_every_file_is_the_id(work):
    work.write("a.txt", "index\tprediction\n1\t0\n0\t1\n")
    assert work.build("truth: t.csv\nmodels: [a.txt]", t="index,label\n0,1\n1,0\n").value("a", "accuracy") == 1


def test_null_words_are_labels_among_text_and_missing_among_numbers(work):
    assert "missing" in work.refusal(a="y_true,y_pred\n1,1\nNA,0\n0,0\n")
    assert work.build(a="y_true,y_pred\nNA,NA\nnone,mild\nmild,mild\n").value("a", "recall", "NA") == 1


def test_dropped_rows_are_left_out_for_every_model(work):
    a, b = "id,y_true,y_pred\n1,1,1\n2,0,1\n3,1,1\n4,,1\n5,0,0\n", "id,y_true,y_pred\n5,0,0\n1,1,1\n3,1,\n6,1,1\n"
    results = work.build("missing: drop\nmodels: [a.csv, b.csv]", a=a, b=b)
    assert (results.rows, results.value("a", "accuracy")) == (2, 1)
    assert [results.value(model, "coverage") for model in "ab"] == [4 / 5, 3 / 5]
    assert "a lacked 1 and b lacked 2" in " ".join(item["message"] for item in results.findings)


def test_float32_actual_values_agree():
    frame = pd.DataFrame({"y_true": [0.1, 123.456], "y_pred": [0.2, 120]})
    assert reporter.evaluate({"a": frame, "b": frame.astype("float32")}).rows == 2


def test_a_shared_file_is_read_once_and_its_labels_belong_to_no_other_model(work, monkeypatch):
    opened, original = [], sources.open_file
    monkeypatch.setattr(sources, "open_file", lambda *args: opened.append(1) or original(*args))
    config = "models: [{path: a.csv, columns: {score: s1}}, {path: a.csv, columns: {score: s2}}]"
    results = work.build(config, a="y_true,y_pred,s1,s2\n1,0,0.9,0.8\n0,1,0.1,0.7\n")
    assert [results.value(name, "accuracy") for name in ("s1", "s2")] == [1, 0.5]
    assert len(opened) == 1


def test_a_folder_of_whole_models_is_not_one_model(work):
    for name in ("forest", "linear"):
        work.write(f"runs/{name}.csv", "y_true,y_pred\n1,1\n0,1\n")
    assert "runs/*.csv" in work.refusal("models: [runs]")


@pytest.mark.parametrize(
    ("settings", "scores", "recall", "fpr"),
    [
        ({"threshold": 0.3}, SCORE, 1, 1 / 4),
        ({"threshold": {"top": 0.25}}, SCORE, 2 / 4, 0),
        ({"threshold": {"top": 0.3}}, np.array([9, 8, 8, 1, 1, 1, 1, 1]) / 10, 1 / 4, 0),
        ({"threshold": {"fpr": 0.25}}, SCORE, 1, 1 / 4),
        ({"threshold": {"fpr": 0.2}}, SCORE, 2 / 4, 0),
        ({"scale": "logit"}, np.log(SCORE / (1 - SCORE)), 3 / 4, 1 / 4),
        ({"scale": "rank", "threshold": 75}, 100 * SCORE, 2 / 4, 0),
        ({"scale": "rank"}, 100 * SCORE, None, None),
    ],
)
def test_thresholds_and_scales(settings, scores, recall, fpr):
    results = reporter.evaluate([{"data": pd.DataFrame({"y_true": ACTUAL, "y_score": scores}), **settings}])
    assert (results.value("model", "recall"), results.value("model", "fpr")) == (recall, fpr)


def test_multiclass_logits_become_probabilities():
    frame = pd.DataFrame({"y_true": list("abc"), "a": [np.log(2) + 900, 0, 0], "b": [900, 0, 0], "c": [900, 0, 0]})
    results = reporter.evaluate([{"data": frame, "scale": "logit"}])
    assert results.value("model", "log_loss") == pytest.approx(np.log([2, 3, 3]).mean())
    assert results.value("model", "accuracy") == pytest.approx(1 / 3)


def test_a_label_misread_by_a_guessed_encoding_is_not_counted_as_wrong(work, monkeypatch):
    """The byte F1 is ñ in Western Windows and ń in Central European."""
    work.write("a.csv", "y_pred\nniño\ngato\nperro\n".encode("cp1252"))
    config = "truth: t.csv\nmodels: [{path: a.csv, read: {%s}}]"
    monkeypatch.setattr(delimited, "encoding_of", lambda data: "cp1250" if 0xF1 in data else "utf-8")
    assert "a.csv was taken to be cp1250" in work.refusal(config % "", t="y_true\nniño\ngato\nperro\n")
    assert work.build(config % "encoding: cp1252").value("a", "accuracy") == 1


@pytest.mark.parametrize(("values", "metric", "expected"), [(SCORE, "roc_auc", 14 / 16), (LABEL, "accuracy", 6 / 8)])
def test_a_series_saved_without_a_name_is_the_prediction(work, values, metric, expected):
    files = {"a": pd.Series(values).to_csv(), "t": pd.Series(ACTUAL, name="y_true").to_csv(index=False)}
    assert work.build("truth: t.csv\nmodels: [a.csv]", **files).value("a", metric) == expected


def test_one_column_of_numbers_given_as_probabilities_is_the_score():
    results = reporter.evaluate(pd.DataFrame({"y_true": ACTUAL, "p": SCORE}), columns={"probabilities": "p"})
    assert results.value("model", "roc_auc") == 14 / 16


def test_classes_map_to_the_entries_of_a_vector():
    frame = pd.DataFrame({"y_true": WORDS[ACTUAL], "p": [[score, 1 - score] for score in SCORE]})
    results = reporter.evaluate(frame, columns={"probabilities": {"no": "p[1]", "yes": "p[0]"}})
    assert results.value("model", "roc_auc") == 14 / 16
    with pytest.raises(reporter.InputError, match=r"no 'p\[2\]'"):
        reporter.evaluate(frame, columns={"probabilities": {"no": "p[2]", "yes": "p[1]"}})


def test_probabilities_that_start_empty_are_still_found(work):
    rows = pd.DataFrame({"y_true": ACTUAL, "predict": LABEL, "p0": 1 - SCORE, "p1": SCORE}).to_csv(index=False)
    text = rows.replace("\n", "\n" + "1,1,,\n" * 300, 1)
    assert work.build("models: [a.csv]\nmissing: drop", a=text).value("a", "roc_auc") == 14 / 16


def test_init_keeps_a_score_that_one_file_names_differently(work):
    for name, column in (("a", "y_score"), ("b", "score")):
        work.write(f"{name}.csv", pd.DataFrame({"y_true": ACTUAL, "y_pred": LABEL, column: SCORE}).to_csv(index=False))
    assert work.run("init", "a.csv", "b.csv").returncode == 0
    assert reporter.build(work.folder / "report.yaml", formats="json").value("b", "roc_auc") == 14 / 16


@pytest.mark.parametrize(
    "header",
    [
        "gold,pred",
        "GT,Pred",
        "trueLabel,predictedLabel",
        "Real Values,Predicted Values",
        "true,preds",
        "y_val,y_val_pred",
        "target,oof",
        "churn,churn_pred",
        "Actual Ef,Predicted Ef",
        "real,estimated",
        "true_time,pred_time",
        "label_ids,predictions",
    ],
)
def test_names_that_people_use(work, header):
    assert work.build(a=f"{header}\n1,1\n1,0\n1,0\n0,0\n").value("a", "recall") == 1 / 3


@pytest.mark.parametrize("name", ["oof_prob", "oof_preds", "predicted_churn_proba", "prob_class_1", "yes_prob"])
def test_names_of_a_lone_score(name):
    frame = pd.DataFrame({"target": WORDS[ACTUAL] if "yes" in name else ACTUAL, name: SCORE})
    assert reporter.evaluate(frame).value("model", "roc_auc") == 14 / 16


@pytest.mark.parametrize(
    "header",
    ["y_true,mu,pred_std", "y_true,output,prediction_time", "price,y_pred,actual_time", "kind,y_pred,is_true"],
)
def test_names_that_only_look_like_a_role_are_a_question(work, header):
    assert "is known to hold" in work.refusal(a=f"{header}\n1,1,0\n0,1,1\n")


def test_a_role_can_be_turned_off():
    frame = pd.DataFrame({"y_true": ACTUAL, "y_pred": 1, "y_score": SCORE})
    assert reporter.evaluate(frame, columns={"predicted": []}).value("model", "recall") == 3 / 4
    assert reporter.evaluate(frame, columns={"score": []}).primary_metric == "f1"


def test_a_class_without_a_probability_column_is_never_predicted(work):
    results = work.build(a="y_true,proba_a,proba_b,proba_c\na,1,0,0\nd,0,1,0\n")
    assert (results.value("a", "accuracy"), results.value("a", "recall", "d")) == (0.5, 0)


def test_a_class_that_is_never_predicted_is_no_other_coding(work):
    assert work.build(a="y_true,y_pred\n1,1\n2,2\n3,7\n5,5\n").value("a", "accuracy") == 3 / 4


def test_log_probabilities_may_be_minus_infinity(work):
    rows = f"y_true,a,b,c\na,0,-inf,-inf\nb,{np.log(0.5)},{np.log(0.5)},-inf\nc,-inf,-inf,0\n"
    results = work.build("models: [{path: a.csv, scale: logit}]", a=rows)
    assert results.value("a", "log_loss") == pytest.approx(np.log(2) / 3)


@pytest.mark.parametrize("labels", [["['a', 'b']", "['a']", "[]"], ["a|b", "a", "b"], ["[1, 2]", "[1]", "[2]"]])
def test_lists_of_labels_are_no_classes_unless_the_config_says_so(labels):
    frame = pd.DataFrame({"y_true": labels, "y_pred": labels})
    with pytest.raises(reporter.InputError, match="multilabel"):
        reporter.evaluate(frame)
    assert reporter.evaluate(frame, task="multiclass").rows == 3
    with pytest.raises(reporter.InputError, match="multilabel"):
        reporter.evaluate(frame.assign(y_true=[["a"], ["a", "b"], []]))


@pytest.mark.parametrize("labels", [["(0, 5]", "(5, 10]", "(10, 20]"], ["[NEG]", "[POS]", "[NONE]"]])
def test_ranges_and_tags_are_classes(labels):
    assert reporter.evaluate(pd.DataFrame({"y_true": labels, "y_pred": labels})).task == "multiclass"


def test_the_predictions_of_ignored_rows_are_no_labels(work):
    results = work.build("models: [a.csv]\nignore: -100", a="y_true,y_pred\n0,0\n1,0\n-100,-100\n")
    assert (results.task, results.value("a", "accuracy")) == ("binary", 0.5)


def test_ignored_rows_leave_every_file_and_need_no_prediction(work):
    config = "truth: t.csv\nmodels: [a.csv]\nignore: -999"
    results = work.build(config, t="y_true\n1.5\n-999.0\n2.5\n", a="y_pred,x\n2.5,1\n,1\n3.5,1\n")
    assert (results.rows, results.value("a", "mae"), results.value("a", "labelled_share")) == (2, 1, 1)
    assert results.reading["Removed rows"] == "1 row whose actual value is '-999'."


@pytest.mark.parametrize(
    "columns",
    [
        {"y_true": WORDS[ACTUAL], "y_pred": 1 - LABEL, "prob_0": SCORE, "prob_1": 1 - SCORE},
        {"y_true": WORDS[ACTUAL], "probability": [[score, 1 - score] for score in SCORE]},
        {"y_true": WORDS[ACTUAL], "y_score": 1 - SCORE},
        {"y_true": 1 - ACTUAL, "y_pred": 1 - LABEL, "y_score": 1 - SCORE},
    ],
)
def test_relabel_recodes_labels_and_probabilities(columns):
    results = reporter.evaluate([{"data": pd.DataFrame(columns), "relabel": {0: "yes", 1: "no"}}])
    assert (results.value("model", "roc_auc"), results.value("model", "recall")) == (14 / 16, 3 / 4)


def test_infinite_cells_keep_a_slice_numeric(work):
    results = work.build("models: [a.csv]\nslices: [{column: x, edges: [2]}]", a="y_true,y_pred,x\n1.5,1,1\n2,4,inf\n")
    assert results.value("a", "mae", group={"x": "≥ 2"}) == 2


def test_init_writes_a_variable_and_never_its_value(work, monkeypatch):
    monkeypatch.setenv("PLACE", str(work.write("s3cret/a.csv", BINARY)))
    assert work.run("init", "${PLACE}").returncode == 0
    text = (work.folder / "report.yaml").read_text()
    assert "${PLACE}" in text
    assert "s3cret" not in text
    assert reporter.build(work.folder / "report.yaml", formats="json").rows == 3
