"""Every metric against scikit-learn or arithmetic, weighted and not, overall and in a slice."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as sk

import reporter
from reporter.tasks.registry import ADDED, catalogue
from tests import samples

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
FACTS = ("coverage", "labelled_share", "rows")  # tested with the gates
CLASSES = [f"c{k}" for k in range(7)]


def calibration_error(confidence, came_true, w):
    edges = samples.quantile(confidence, np.arange(1, 16) / 15 - 1e-13, w)
    bins = np.searchsorted(edges, confidence).clip(max=14)
    return np.abs(np.bincount(bins, w * (came_true - confidence))).sum() / w.sum()


def regression(frame, w):
    y, p = frame.y_true.to_numpy(), frame.y_pred.to_numpy()
    return {
        "mae": sk.mean_absolute_error(y, p, sample_weight=w),
        "mse": sk.mean_squared_error(y, p, sample_weight=w),
        "rmse": sk.root_mean_squared_error(y, p, sample_weight=w),
        "r2": sk.r2_score(y, p, sample_weight=w),
        "mape": 100 * sk.mean_absolute_percentage_error(y, p, sample_weight=w),
        "median_ae": sk.median_absolute_error(y, p, sample_weight=w),
        "max_error": sk.max_error(y[w > 0], p[w > 0]),
        "mean_error": np.average(y - p, weights=w),
        "mpe": 100 * np.average((y - p) / y, weights=w),
        "smape": 100 * np.average(2 * abs(y - p) / (abs(y) + abs(p)), weights=w),
        "wape": 100 * (w * abs(y - p)).sum() / (w * abs(y)).sum(),
    }


def by_class(y, p, w, labels, names, averages=("macro", "weighted")):
    found = {}
    for average in (None, *averages):
        scores = sk.precision_recall_fscore_support(
            y, p, labels=labels, average=average, sample_weight=w, zero_division=0 if average else np.nan
        )
        for metric, value in zip(("precision", "recall", "f1"), scores, strict=False):
            found |= (
                {f"{metric}_{average}": value}
                if average
                else {(metric, n): v for n, v in zip(names, value, strict=True)}
            )
    return found


def single_label(y, p, w):
    return {
        "accuracy": sk.accuracy_score(y, p, sample_weight=w),
        "balanced_accuracy": sk.balanced_accuracy_score(y, p, sample_weight=w),
        "mcc": sk.matthews_corrcoef(y, p, sample_weight=w),
        "kappa": sk.cohen_kappa_score(y, p, sample_weight=w),
    }


def binary(frame, w):
    y, s = frame.y_true.to_numpy(), frame.y_score.to_numpy()
    p = (s >= 0.5).astype(int)
    (tn, fp), (fn, tp) = sk.confusion_matrix(y, p, sample_weight=w)
    return (
        single_label(y, p, w)
        | by_class(y, p, w, [0, 1], ["0", "1"])
        | {
            "precision": sk.precision_score(y, p, sample_weight=w),
            "recall": sk.recall_score(y, p, sample_weight=w),
            "f1": sk.f1_score(y, p, sample_weight=w),
            "specificity": tn / (tn + fp),
            "npv": tn / (tn + fn),
            "fpr": fp / (tn + fp),
            "fnr": fn / (tp + fn),
            "cost": (fp + 8 * fn) / w.sum(),
            "roc_auc": sk.roc_auc_score(y, s, sample_weight=w),
            "average_precision": sk.average_precision_score(y, s, sample_weight=w),
            "log_loss": sk.log_loss(y, s, sample_weight=w),
            "brier": sk.brier_score_loss(y, s, sample_weight=w),
            "ece": calibration_error(s, y, w),
            "gini": 2 * sk.roc_auc_score(y, s, sample_weight=w) - 1,
            "ks": np.abs(np.subtract(*sk.roc_curve(y, s, sample_weight=w)[:2])).max(),
            "selection_rate": (tp + fp) / w.sum(),
            ("selection_rate", "1"): (tp + fp) / w.sum(),
            ("selection_rate", "0"): (tn + fn) / w.sum(),
        }
    )


def ranked(flags, shares, w):
    each = {
        ("roc_auc", name): sk.roc_auc_score(flags[:, k], shares[:, k], sample_weight=w)
        for k, name in enumerate(CLASSES)
    }
    return each | {
        f"roc_auc_{a}": sk.roc_auc_score(flags, shares, average=a, sample_weight=w) for a in ("macro", "weighted")
    }


def multiclass(frame, w):
    y, shares = frame.y_true.to_numpy(object), frame.filter(like="proba_").to_numpy()
    p = np.array(CLASSES, object)[shares.argmax(1)]
    return (
        single_label(y, p, w)
        | by_class(y, p, w, CLASSES, CLASSES)
        | ranked(y[:, None] == CLASSES, shares, w)
        | {
            "log_loss": sk.log_loss(y, shares, sample_weight=w),
            "brier": sk.brier_score_loss(y, shares, sample_weight=w),
            "top_5_accuracy": sk.top_k_accuracy_score(y, shares - 1e-13 * np.arange(7), k=5, sample_weight=w),
            "ece": calibration_error(shares.max(1), y == p, w),
        }
    )


def multilabel(frame, w):
    y, shares = frame.filter(like="true_").to_numpy(), frame.filter(like="proba_").to_numpy()
    p = (shares >= 0.5).astype(int)
    return (
        by_class(y, p, w, None, CLASSES, ("macro", "weighted", "micro"))
        | ranked(y, shares, w)
        | {
            "subset_accuracy": sk.accuracy_score(y, p, sample_weight=w),
            "hamming_loss": sk.hamming_loss(y, p, sample_weight=w),
            "log_loss": np.mean([sk.log_loss(y[:, k], shares[:, k], sample_weight=w) for k in range(7)]),
            "brier": np.average(((y - shares) ** 2).mean(1), weights=w),
        }
    )


@pytest.mark.parametrize("reference", [regression, binary, multiclass, multilabel])
@settings(max_examples=10)
@given(seed=st.integers(0, 10**6), rows=st.integers(500, 2500), weighted=st.booleans(), tied=st.booleans())
def test_equals_reference(reference, seed, rows, weighted, tied):
    task = reference.__name__
    frame = samples.sample(task, rows, 1, seed, classes=7)["m0"]
    if tied:
        frame = frame.round(2 if task == "multiclass" else 1)
    keys = samples.settings(task, 7) | (
        {"costs": {"false_positive": 1, "false_negative": 8}} if task == "binary" else {}
    )
    results = reporter.evaluate(frame, columns={"weight": "w"} if weighted else {}, slices="region", **keys)
    for group, part in ((None, frame), ({"region": "west"}, frame[frame.region == "west"])):
        expected = reference(part, part.w.to_numpy() if weighted else np.ones(len(part)))
        found = {
            (r["metric"], r["class"]) if r["class"] else r["metric"]: r["value"]
            for r in results.metrics
            if r["slice"] == group and r["metric"] not in FACTS
        }
        assert found == pytest.approx({k: None if np.isnan(v) else v for k, v in expected.items()}, rel=1e-9, abs=1e-12)


def test_every_metric_has_a_reference():
    checked = {*FACTS, "psi", "mase", "rmsse", "pinball", "wql"}  # these need more than one table, and have own tests
    for reference in (regression, binary, multiclass, multilabel):
        frame = samples.sample(reference.__name__, classes=7)["m0"]
        checked |= {key for key in reference(frame, np.ones(len(frame))) if isinstance(key, str)}
    assert checked == set(catalogue())


def test_weighted_confusion_matrix():
    frame = samples.sample("binary")["m0"]
    expected = sk.confusion_matrix(frame.y_true, frame.y_score >= 0.5, sample_weight=frame.w)
    assert reporter.evaluate(frame, columns={"weight": "w"}).confusion[0]["counts"] == expected.tolist()


def test_scores_that_differ_in_their_last_bits_keep_their_order():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"y_true": random.integers(0, 2, 3000), "y_score": 1 - random.integers(0, 900, 3000) * 2.0**-53}
    )
    assert reporter.evaluate(frame).value("model", "roc_auc") == pytest.approx(
        sk.roc_auc_score(frame.y_true, frame.y_score), abs=1e-12
    )


@pytest.mark.parametrize(
    ("task", "actual", "predicted", "metric"),
    [
        ("regression", [0, 2], [1, 2], "mape"),
        ("regression", [0, 2], [0, 2], "mpe"),
        ("regression", [0.1] * 7, [0.2] * 7, "r2"),
        ("regression", [0, 0], [1, 2], "wape"),
        ("binary", [0, 0], [0.2, 0.7], "roc_auc"),
        ("binary", [0, 1], [0, 0], "precision"),
        ("binary", [0, 1, 1], [1, 1, 1], "mcc"),
    ],
)
def test_undefined_is_null_with_a_reason(task, actual, predicted, metric):
    row = reporter.evaluate(pd.DataFrame({"y_true": actual, "y_pred": predicted}), task=task).metric("model", metric)
    assert row["value"] is None
    assert row["reason"]


def test_r2_survives_offsets_that_differ_between_groups():
    frame = pd.DataFrame(
        {
            "y_true": [1, 2, 3, 1e9 + 1, 1e9 + 2, 1e9 + 3],
            "y_pred": [1, 2, 4, 1e9 + 1, 1e9 + 2, 1e9 + 4],
            "g": list("aaabbb"),
        }
    )
    results = reporter.evaluate(frame, task="regression", slices="g")
    assert [results.value("model", "r2", group={"g": g}) for g in "ab"] == pytest.approx([0.5, 0.5])


def test_averages_run_over_the_actual_classes():
    frame = pd.DataFrame({"y_true": list("aabbcc"), "y_pred": ["a", "a", "a", "unsure", "c", "c"]})
    results = reporter.evaluate(frame)
    assert results.value("model", "precision_macro") == pytest.approx((2 / 3 + 0 + 1) / 3)
    assert results.value("model", "mcc") == pytest.approx(sk.matthews_corrcoef(frame.y_true, frame.y_pred))
    assert results.confusion[0]["labels"] == ["a", "b", "c", "unsure"]


@pytest.mark.parametrize("task", samples.TASKS)
@settings(max_examples=4)
@given(seed=st.integers(0, 10**6))
def test_duplicated_rows_equal_weights(task, seed):
    frame = samples.sample(task, 150, 1, seed)["m0"].assign(w=lambda f: (2 * f.w).astype(int))
    keys = samples.settings(task) | {"slices": ["region", "age"]}
    weighted = reporter.evaluate(frame, columns={"weight": "w"}, **keys)
    repeated = reporter.evaluate(frame.loc[frame.index.repeat(frame.w)].drop(columns="id"), **keys)
    assert samples.points(weighted) == pytest.approx(samples.points(repeated), rel=1e-9, abs=1e-12)


@pytest.mark.parametrize("task", samples.TASKS)
@pytest.mark.parametrize("rows", [300, 3000])
def test_row_order_changes_neither_values_nor_intervals(task, rows):
    frames = samples.sample(task, rows)
    shuffled = {
        name: frame.sample(frac=1, random_state=len(name) + at) for at, (name, frame) in enumerate(frames.items())
    }
    a, b = (reporter.evaluate(models, slices="region", **samples.settings(task)) for models in (frames, shuffled))
    for table in ("metrics", "comparisons"):
        pd.testing.assert_frame_equal(a.to_frame(table), b.to_frame(table), rtol=1e-6, atol=1e-10)
    assert a.fingerprint == b.fingerprint


def test_renamed_classes_change_no_value():
    frame = samples.sample("multiclass")["m0"]
    names = {"c0": "zebra", "c1": "10", "c2": "Élan", "c3": "none"}
    renamed = frame.assign(y_true=frame.y_true.map(names)).rename(
        columns={f"proba_{k}": f"proba_{v}" for k, v in names.items()}
    )
    expected = {
        (m, metric, names.get(label), s): v
        for (m, metric, label, s), v in samples.points(reporter.evaluate(frame)).items()
    }
    assert samples.points(reporter.evaluate(renamed)) == pytest.approx(expected)


def test_the_largest_error_counts_a_row_of_any_weight():
    frame = pd.DataFrame({"y_true": [1.5, 2, 3, 4], "y_pred": [1.5, 3, 93, 999], "w": [1e9, 1e9, 1e-9, 0]})
    assert reporter.evaluate(frame, columns={"weight": "w"}).value("model", "max_error") == 90


@pytest.mark.parametrize(("labels", "accuracy", "top_five"), [({}, 2 / 8, 6 / 8), ({"y_pred": 6}, 1 / 8, 6 / 8)])
def test_the_predicted_label_is_among_the_top_five(labels, accuracy, top_five):
    frame = pd.DataFrame({"y_true": [0, 0, 1, 2, 3, 4, 5, 6], **labels, **{f"proba_{k}": 1 / 7 for k in range(7)}})
    results = reporter.evaluate(frame)
    assert (results.value("model", "accuracy"), results.value("model", "top_5_accuracy")) == (accuracy, top_five)


def test_a_stray_label_in_a_binary_task_is_the_wrong_class_in_every_rate():
    """TP 3, FN 1 + 1 stray, FP 1 + 2 strays, TN 4."""
    actual = ["yes"] * 5 + ["no"] * 7
    predicted = ["yes"] * 3 + ["no", "unsure", "yes", "unsure", "unsure"] + ["no"] * 4
    results = reporter.evaluate([predicted], truth=actual)
    expected = {"precision": 3 / 6, "recall": 3 / 5, "fpr": 3 / 7, "specificity": 4 / 7, "npv": 4 / 6, "f1": 6 / 11}
    expected["mcc"] = (3 * 4 - 3 * 2) / np.sqrt(6 * 5 * 7 * 6)
    assert {metric: results.value("model", metric) for metric in expected} == pytest.approx(expected)


def test_a_declared_metric_may_sum_one_term_with_several_arguments(monkeypatch):
    monkeypatch.setitem(ADDED, "regression", {})

    def within(rows, limit):
        return abs(rows.actual - rows.predicted) <= limit

    @reporter.metric("Near misses", "regression", "lower", kind="share")
    def near_misses(sums):
        """Off by more than 1, but by at most 3."""
        return sums.mean(within, 3) - sums.mean(within, 1)

    assert reporter.evaluate([[1, 2, 3, 4, 9]], truth=[0.5] * 5).value("model", "near_misses") == pytest.approx(2 / 5)
