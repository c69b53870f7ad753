"""The names that common tools and people give their columns, and the label pairs whose positive class is known."""

import re
from functools import lru_cache

from reporter.core.text import fold, tidy

# scikit-learn habits, mljar, OpenML, automlbenchmark, yardstick, tidymodels, mlr3, PyCaret, Spark, H2O, Hugging Face.
NAMES = {
    "id": ("id", "row_id", "row_ids", "rowid", "sample_id", "example_id"),
    "actual": (
        *("indexed_label", "y_true", "target", "label", "labels", "truth", "actual", "actuals", "obs", "observed"),
        *("y_test", "y_actual", "ground_truth", "true_label", "actual_label", "true_class", "actual_class"),
        *("true_value", "gold", "gold_label"),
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
# Tried in turn where a file has none of the names above. * stands for any text.
FORMS = {
    "actual": (
        ("y", "class"),
        (
            *("true", "gt", "real", "ytrue", "ytest", "groundtruth", "targets", "y_val", "y_valid", "y_real", "y_obs"),
            *("true_labels", "true_values", "actual_value", "actual_values", "actual_labels", "true_y", "actual_y"),
            *("gold_labels", "gold_class", "gt_label", "gt_class", "ground_truth_label", "observed_value", "y_gold"),
            *("real_value", "real_values", "real_label", "label_id", "label_ids", "target_label", "target_class"),
        ),
        ("references", "measured", "outcome", "expected_label", "correct_label"),
    ),
    "predicted": (
        (
            *("ypred", "oof", "oof_*", "*_oof", "pred_*", "preds_*", "predict_*", "predicted_*", "prediction_*"),
            *("y_pred_*", "*_pred", "*_preds", "*_predict", "*_predicted", "*_prediction", "*_predictions", "*_hat"),
        ),
        ("estimate", "estimated", "fitted", ".fitted"),
    ),
    "score": (
        (
            *("*_prob", "*_probs", "*_proba", "*_probas", "*_probability", "*_probabilities", "probas", "y_scores"),
            *("pred_score", "predicted_score", "oof_score", "prob_pos*", "proba_pos*", "probability_pos*"),
        ),
    ),
}
# With one of these words, a name of those forms is something else, as pred_std and prediction_time are.
OTHER_WORDS = frozenset(
    [
        *("std", "sd", "se", "var", "variance", "lower", "upper", "lo", "hi", "low", "high", "min", "max", "interval"),
        *("time", "timestamp", "date", "at", "ms", "seconds", "latency", "count", "len", "length", "type", "source"),
        *("neg", "negative", "not", "non", "no", "log", "is", "conf", "entropy", "uncertainty", "threshold", "text"),
    ]
)
# A name with one of these is the actual value beside the predictions of the same thing: true_age beside pred_age.
TRUE_WORDS = frozenset(["true", "actual", "gold", "gt", "truth", "real", "observed", "obs", "measured"])
ROLE_NAMES = frozenset(name for names in NAMES.values() for name in names)
DIMENSIONS = {
    "test_set": ("split", "subset", "test_set", "dataset"),
    "model": ("model", "method", "algorithm", "model_name", "classifier", "estimator", "learner"),
    "run": ("seed", "run"),
}
# Under these, the rows recur although they are no dimension.
STAGES = ("epoch", "step", "checkpoint")
TRAINING = re.compile(r"(.*[_ .-])?train(ing)?([_ .-].*|set|\d+)?")
VALIDATION = re.compile(r"(.*[_ .-])?(val|valid|validation|dev)([_ .-].*|set|\d+)?")
# Columns of true and false, each with the value that marks the test rows.
SPLIT_FLAGS = {
    **dict.fromkeys(("is_train", "is_training", "in_train", "in_training", "in_sample", "train"), False),
    **dict.fromkeys(("is_test", "in_test", "is_holdout", "out_of_sample"), True),
}
TRUTH = {"true": True, "1": True, "yes": True, "false": False, "0": False, "no": False}
SPLIT_WORD = re.compile(r"(train(ing)?|val(id|idation)?|dev|eval|test(ing)?|hold[_ -]?out|oot)([_ -]?(set|data))?")
# As often a feature or a grade, so it yields to any other sign of what the model wrote.
VAGUE_SCORE = "score"
# Names of the actual values that some tools give to their predictions.
VAGUE_ACTUAL = ("label", "labels", "class")
RIGHT_OR_WRONG = ("correct", "is_correct", "passed", VAGUE_SCORE)
GRADES = (*RIGHT_OR_WRONG, "grade", "reward", "rating", "pass", "success", "resolved", "acc", "accuracy", "exact_match")
# An id only where every file has it.
WEAK_IDS = ("index", "idx")
# PyCaret: the probability of whichever class was predicted.
CONFIDENCE = "prediction_score"
# OpenML's older name for the actual values. Elsewhere it is a right-or-wrong flag.
OPENML_ACTUAL, OPENML_MARKS = "correct", ("row_id", "fold", "repeat")
# The columns in which tidymodels and caret number the rows, with those in which they name the resample. Other tools
# write a row_index too, so it counts only beside its resample.
TIDY_ROW = ".row"
RESAMPLED = {TIDY_ROW: ("id", "id2"), "row_index": ("resample",)}

# Every column with one of these prefixes is a class's probability.
PROBABILITY_PREFIXES = (
    *("proba_", "prob_", "prob.", "probability_", "probability.", "probabilities.", "probs.", "confidence."),
    *(".pred_", "prediction_score_", "y_proba_", "y_prob_", "y_score_", "pred_proba_", "y_pred_proba_"),
)
# These count only where {class} is a label in the data.
LOOSE_PATTERNS = (
    *("{class}", "p{class}", "p_{class}", "prediction_{class}", "pred_{class}", "score_{class}", "logit_{class}"),
    *("class_{class}", "prob_class_{class}", "proba_class_{class}", "prob_class{class}", "prob{class}"),
    *("probs_{class}", "pred_prob_{class}", "oof_{class}", "oof_pred_{class}", "oof_prob_{class}"),
    *("{class}_prob", "{class}_proba", "{class}_probability", "class_{class}_prob", "class_{class}_proba"),
)
# Multilabel patterns, tried in order.
LABEL_PATTERNS = {
    "actual": ("y_true_{class}", "true_{class}", "actual_{class}", "{class}_true", "{class}"),
    "predicted": ("y_pred_{class}", "pred_{class}", "predicted_{class}", "{class}_pred"),
    "probabilities": ("proba_{class}", "prob_{class}", "y_score_{class}", "p_{class}", "{class}_proba"),
}

KNOWN_PAIRS = (("0", "1"), ("-1", "1"), ("false", "true"), ("no", "yes"))
UNLABELLED_MARKS = ("-100", "-999")
UNNAMED = re.compile(r"unnamed: \d+|__index_level_\d+__|\.\.\.1")
INDEX = re.compile(rf"{UNNAMED.pattern}|index|idx|level_0")
REPEAT = re.compile(r"rep(eat|etition|licate)?s?|seed|run|iter(ation)?")
# Columns computed from a model's output, which say nothing about where it fails.
DERIVED = re.compile(r"(.*_)?(error|err|residual|resid|loss|correct|hit|confidence|logit|rank|decile)s?(_.*)?")
# The ids of these are no entities whose rows belong together.
NO_ENTITY = re.compile(
    r"(.*_)?(class|label|target|category|type|true|pred|predicted|prediction|model|run|fold|split|seed|batch|token)_id"
)


@lru_cache(4096)
def key(name: str) -> str:
    """A column's name as the tables above spell it: "Y True" and "yTrue" are y_true."""
    return re.sub(r"[\s-]+", "_", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", tidy(name))))


def kin(name: str) -> str:
    """The same for columns of two files that should hold the same: an index is one whatever a tool calls it."""
    return "" if is_index(name) else key(name).replace("_", "")


def is_index(name: str) -> bool:
    return bool(INDEX.fullmatch(fold(name)))


def is_usual(name: str) -> bool:
    return key(name) in ROLE_NAMES or key(name).startswith(PROBABILITY_PREFIXES)


def is_feature(name: str) -> bool:
    """Whether a column may describe the rows, rather than number them or follow from a model's output."""
    return not (is_usual(name) or key(name) == CONFIDENCE or is_index(name) or DERIVED.fullmatch(key(name)))


def is_entity(name: str) -> bool:
    return key(name).endswith("_id") and not NO_ENTITY.fullmatch(key(name))
