"""Every answer that a message offers builds, pasted into a config or given as flags."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
import yaml

import reporter
from reporter.cli import main

N = 60
ROWS = np.arange(N)
SHUFFLED = np.random.default_rng(0).permutation(N)
TWO, THREE = SHUFFLED % 2, SHUFFLED % 3
SCORE = (0.1 + ROWS / 80).round(3)
LABEL = (SCORE >= 0.5).astype(int)
AMOUNT = SHUFFLED + 0.5
PETS, CODES = np.array(["cat", "dog", "fox"]), np.array([250.1, 401.9, 428.22])
NAMES = np.array([f"c{k}" for k in ROWS])


def twice(**columns):
    return {name: np.tile(values, 2) if len(values) == N else values for name, values in columns.items()}


# The words that the message must hold, and the files. t.csv is the truth.
QUESTIONS = {
    "is known to hold the actual": {"a": {"id": ROWS, "churn": TWO, "y_pred": LABEL, "age": ROWS % 7}},
    "is known to hold the predictions": {"a": {"y_true": TWO, "mine": LABEL, "age": ROWS % 7}},
    "2 questions": {"a": {"vrai": TWO, "estime": LABEL}},
    "could each be the actual": {"a": {"label": THREE, "indexedLabel": (THREE + 1) % 3, "prediction": THREE}},
    "could each be the predicted": {"a": {"y_true": AMOUNT, "xgb_pred": AMOUNT + 1, "lgb_pred": AMOUNT + 2}},
    "could each be the id": {"a": {"id": ROWS, "row_id": ROWS, "y_true": TWO, "y_pred": LABEL}},
    "could each be the score": {"a": {"y_true": TWO, "y_pred": SCORE, "y_score": 1 - SCORE}},
    "could each be the probabilities": {
        "a": {"y_true": TWO, "prob_0": SCORE, "prob_1": 1 - SCORE, "proba_0": 1 - SCORE, "proba_1": SCORE}
    },
    "position is no guide": {
        "a": {"y_true": PETS[THREE], "y_pred": "cat", "prob_0": 0.5, "prob_1": 0.3, "prob_2": 0.2}
    },
    "each entry of its vectors": {"a": {"y_true": PETS[THREE], "probs": "[0.5, 0.3, 0.2]"}},
    "is the positive class": {"a": {"y_true": np.array(["<=50K", ">50K"])[TWO], "y_score": SCORE}},
    "are whole numbers": {"a": {"y_true": ROWS, "y_pred": SHUFFLED}},
    "as codes such as": {"a": {"y_true": CODES[THREE], "y_pred": CODES[np.where(ROWS < 40, THREE, 0)]}},
    "among numbers": {"a": {"y_true": ["?", *(ROWS[1:] % 30)], "y_pred": ROWS % 30}},
    "not labelled": {"a": {"y_true": np.where(ROWS < 9, -100, THREE), "y_pred": ROWS % 3}},
    "hold both": {"a": {"y_true": np.array(["Cat", "cat", "dog", "fox"])[ROWS % 4], "y_pred": "dog"}},
    "another coding": {"a": {"y_true": THREE + 1, "y_pred": ROWS % 3}},
    "holds only 0 and 1": {"a": {"target": TWO, "score": 1 - LABEL, "output": LABEL}},
    "most probable class in every row": {
        "a": {"prediction_0": 1 - SCORE, "prediction_1": SCORE, "label": LABEL, "churn": TWO}
    },
    "never below 0.5": {"a": {"y_true": TWO, "y_pred": LABEL, "y_score": np.maximum(SCORE, 1 - SCORE)}},
    "is lowest where": {"a": {"y_true": TWO, "y_pred": LABEL, "y_score": 1 - SCORE}},
    "may not be this model's": {"a": {"y_true": TWO, "y_pred": LABEL, "score": SCORE[SHUFFLED]}},
    "may be another model's": {"a": {"y_true": TWO, "y_score": SCORE, "old_pred": LABEL[SHUFFLED]}},
    "'old_pred' do not follow": {
        "a": {"y_true": THREE, "proba_0": 0.5, "proba_1": 0.3, "proba_2": 0.2, "old_pred": ROWS % 3}
    },
    "copy of the truth": {"t": {"id": ROWS, "label": TWO}, "a": {"id": ROWS, "label": TWO}},
    "the actual value is": {"t": {"id": ROWS, "y_true": TWO}, "a": {"id": ROWS, "label": LABEL, "y_score": SCORE}},
    "is known as the id": {"t": {"id": NAMES, "y_true": TWO}, "a": {"name": NAMES, "y_pred": LABEL}},
    "in another order": {"t": {"name": NAMES, "y_true": TWO}, "a": {"name": NAMES[SHUFFLED], "y_pred": LABEL}},
    "together name a row": {
        "t": {"shop": ROWS // 6, "week": ROWS % 6, "y_true": TWO},
        "a": {"shop": ROWS % 10, "week": ROWS // 10, "y_pred": LABEL},
    },
    "are missing": {"t": {"id": ROWS, "y_true": TWO}, "a": {"id": ROWS[5:], "y_pred": LABEL[5:]}},
    "tells the copies apart": {"a": twice(id=ROWS, y_true=TWO, y_pred=LABEL, arm=np.repeat(["x", "y"], N))},
    "repeated cross-validation": {
        "a": twice(row_id=ROWS, y_true=TWO, y_pred=LABEL, repeat=np.repeat([0, 1], N), fold=ROWS % 3)
    },
    "would count several times": {"a": twice(y_true=TWO, y_pred=LABEL, epoch=np.repeat([1, 2], N))},
    "could each name the test set": {
        "a": {"y_true": TWO, "y_pred": LABEL, "split": np.tile(["train", "test"], 30), "dataset": PETS[ROWS // 20]}
    },
    "each repeat": {"a": {"user_id": ROWS // 2, "itemId": ROWS % 25, "y_true": TWO, "y_pred": LABEL}},
    "gives the verdict": {"a": {"split": np.repeat(["train", "a", "b"], 20), "y_true": TWO, "y_pred": LABEL}},
    "names no test set": {"a": {"split": ["", *["test"] * (N - 1)], "y_true": TWO, "y_pred": LABEL}},
    "needs every model": {
        "a": {"dataset": np.repeat(["x", "y"], 30), "y_true": TWO, "y_pred": LABEL},
        "b": {"dataset": np.repeat(["x", "z"], 30), "y_true": TWO, "y_pred": LABEL},
    },
}


def write(work, files):
    for name, columns in files.items():
        work.write(f"{name}.csv", pd.DataFrame(columns).to_csv(index=False))
    return [f"{name}.csv" for name in files if name != "t"]


def offered(message, verb):
    """With several questions, the line that answers them all. A FILE is the user's to supply."""
    last = message.splitlines()[-1]
    answers = re.findall(rf", {verb} (`.*?`(?: and `.*?`)?)( in the entry of this file| in `truth`)?\.", last)
    assert answers
    return [(re.findall("`(.*?)`", text), place) for text, place in answers if "FILE" not in text]


@pytest.mark.parametrize("words", QUESTIONS)
def test_each_key_builds(work, words):
    paths = write(work, QUESTIONS[words])

    def config(setting, place):
        keys = {"models": [{"path": path} for path in paths]}
        if "t" in QUESTIONS[words]:
            keys["truth"] = {"path": "t.csv"}
        (keys["truth"] if "truth" in place else keys["models"][0] if place else keys).update(setting)
        return yaml.dump(keys)

    message = work.refusal(config({}, ""))
    assert words in message
    for lines, place in offered(message, "set"):
        assert work.build(config(yaml.load("\n".join(lines), yaml.BaseLoader), place)).rows > 0, lines


@pytest.mark.parametrize("words", QUESTIONS)
def test_each_flag_builds(work, words, capsys):
    truth = ["--truth", "t.csv"] if "t" in QUESTIONS[words] else []
    command = ["compare", *write(work, QUESTIONS[words]), *truth, "--format", "json"]
    assert main(command) == 2
    for (flags,), _ in offered(capsys.readouterr().err.partition("\nhint")[0], "add"):
        assert main([*command, *shlex.split(flags)]) == 0, capsys.readouterr().err


def test_a_role_has_its_own_flag_and_the_truth_is_suggested(work, capsys):
    assert main(["compare", *write(work, {"a": {"churn": TWO, "y_pred": LABEL}})]) == 2
    message = capsys.readouterr().err
    assert "`--actual churn`" in message
    assert "`--truth FILE`" in message


def test_the_questions_of_all_files_come_in_one_message(work):
    write(work, {"t": {"id": ROWS, "churn": TWO, "age": ROWS}, "a": {"id": ROWS, "mine": LABEL, "age": ROWS}})
    message = work.refusal("truth: t.csv\nmodels: [a.csv]")
    assert re.search(r"t\.csv: .* the actual values.*\n.*a\.csv: .* the predictions", message)


def test_questions_about_values_come_in_one_message():
    actual = np.where(ROWS < 9, "-100", PETS[TWO])
    frame = pd.DataFrame({"user_id": ROWS // 2, "item_id": ROWS % 25, "y_true": actual, "y_score": SCORE})
    with pytest.raises(reporter.InputError, match=r"(?s)3 questions.*-100.*positive.*user_id"):
        reporter.evaluate(frame)


def test_loosely_named_labels_that_follow_from_the_scores_are_no_question(work):
    flagged = SCORE >= 0.3
    write(work, {"a": {"y_true": TWO, "y_score": SCORE, "churn_pred": flagged.astype(int)}})
    assert work.build().value("a", "accuracy") == pytest.approx((flagged == TWO).mean())
    write(work, {"a": {"y_true": THREE, "proba_0": 0.4, "proba_1": 0.4, "proba_2": 0.2, "pet_pred": TWO}})
    assert work.build().value("a", "accuracy") == pytest.approx((TWO == THREE).mean())
