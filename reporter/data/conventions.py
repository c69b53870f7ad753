"""The names that common tools give their columns, and the label pairs whose positive class is known."""

import re
from functools import lru_cache

from reporter.core.text import fold

# scikit-learn habits, mljar, OpenML, automlbenchmark, yardstick, tidymodels, mlr3, PyCaret, Spark, H2O, Hugging Face.
NAMES = {
    "id": ("id", "row_id", "row_ids", "rowid", "sample_id", "example_id"),
    "actual": (
        *("y_true", "target", "label", "labels", "truth", "actual", "actuals", "obs", "observed", "y_test"),
        *("y_actual", "ground_truth", "true_label", "actual_label", "true_class", "actual_class", "true_value"),
    ),
    "predicted": (
        *("y_pred", "prediction", "predictions", "predicted", "pred", "preds", "predict", ".pred", ".pred_class"),
        *("response", "prediction_label", "predicted_label", "pred_label", "predicted_class", "pred_class"),
        *("predicted_value", "y_predicted", "y_hat", "yhat", "forecast"),
    ),
    "score": (
        *("y_score", "y_prob", "y_proba", "y_pred_proba", "y_pred_prob", "score", "proba", "prob", "probability"),
        *("probabilities", "probs", "pred_proba", "pred_prob", "predicted_probability"),
    ),
}
ROLE_NAMES = frozenset(name for names in NAMES.values() for name in names)
# Taken only where no name above is present.
LAST_RESORT = {"actual": ("y", "class")}
# As often a feature, so it yields to any other sign of what the model wrote.
VAGUE_SCORE = "score"
# An id only where every file has it.
WEAK_IDS = ("index", "idx")
# PyCaret: the probability of whichever class was predicted.
CONFIDENCE = "prediction_score"
# OpenML's older name for the actual values. Elsewhere it is a right-or-wrong flag.
OPENML_ACTUAL, OPENML_MARKS = "correct", {"row_id", "fold", "repeat"}

# Every column with one of these prefixes is a class's probability.
PROBABILITY_PREFIXES = (
    *("proba_", "prob_", "prob.", "probability_", "probability.", "probabilities.", "probs.", "confidence."),
    *(".pred_", "prediction_score_", "y_proba_", "y_prob_", "y_score_", "pred_proba_", "y_pred_proba_"),
)
# These count only where the rest of the name is a label in the data.
LOOSE_PREFIXES = ("", "p", "p_", "prediction_", "pred_", "score_", "logit_", "class_", "prob_class_", "proba_class_")
# Multilabel patterns, tried in order.
LABEL_PATTERNS = {
    "actual": ("y_true_{class}", "true_{class}", "actual_{class}", "{class}_true", "{class}"),
    "predicted": ("y_pred_{class}", "pred_{class}", "predicted_{class}", "{class}_pred"),
    "probabilities": ("proba_{class}", "prob_{class}", "y_score_{class}", "p_{class}", "{class}_proba"),
}

KNOWN_PAIRS = (("0", "1"), ("-1", "1"), ("false", "true"), ("no", "yes"))
UNNAMED = re.compile(r"unnamed: \d+|__index_level_\d+__|\.\.\.1")
INDEX = re.compile(rf"{UNNAMED.pattern}|index|idx|level_0")
MODEL = re.compile(r"model(_name|_id)?|algorithm|classifier|estimator|learner")
REPEAT = re.compile(r"rep(eat|etition|licate)?s?|seed|run|iter(ation)?")
# Columns computed from a model's output, which say nothing about where it fails.
DERIVED = re.compile(r"(.*_)?(error|err|residual|resid|loss|correct|hit|confidence|logit|rank|decile)s?(_.*)?")


@lru_cache(4096)
def key(name: str) -> str:
    """A column's name as the tables above spell it: "Y True" is y_true."""
    return re.sub(r"[\s-]+", "_", fold(name))


def kin(name: str) -> str:
    """The same for columns of two files that should hold the same: an index is one whatever a tool calls it."""
    return "" if INDEX.fullmatch(fold(name)) else key(name).replace("_", "")


def is_feature(name: str) -> bool:
    """Whether a column may describe the rows, rather than number them or follow from a model's output."""
    return not (
        is_usual(name) or key(name) == CONFIDENCE or INDEX.fullmatch(fold(name)) or DERIVED.fullmatch(key(name))
    )


def is_witness(name: str) -> bool:
    """Whether a column should be the same in all files that have it."""
    return is_feature(name) or not kin(name)


def is_usual(name: str) -> bool:
    return key(name) in ROLE_NAMES or key(name).startswith(PROBABILITY_PREFIXES)
