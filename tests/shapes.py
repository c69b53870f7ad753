"""Reports of awkward shapes."""

import numpy as np
import pandas as pd

import reporter
from tests.samples import sample, settings

LONG = "gradient_boosting_with_a_very_long_descriptive_name_depth12_lr0.05_trees4000_seed"
HOSTILE = "<script>alert(1)</script> {{7*7}} $x$ [a](http://b) *c* | @d"


def renamed(frames, pattern):
    return {pattern.format(at): frame for at, frame in enumerate(frames.values())}


def scaled(factor, offset=0, models=3):
    frames = sample("regression", 600, models)
    moved = {
        n: f.assign(y_true=f.y_true * factor + offset, y_pred=f.y_pred * factor + offset) for n, f in frames.items()
    }
    return reporter.evaluate(moved, task="regression", slices="region")


def outliers():
    frames = sample("regression", 3000, 2)
    frames["m1"].loc[:2, "y_pred"] = 1e7
    return reporter.evaluate(frames, columns={"time": "day"}, examples=5)


def many_classes(classes, name, rows=8000):
    random = np.random.default_rng(0)
    labels, actual = np.array([name(k) for k in range(classes)]), random.integers(0, classes, rows)
    wrong = [
        np.where(random.random(rows) < rate, (actual + random.integers(1, 4, rows)) % classes, actual)
        for rate in (0.3, 0.28, 0.2)
    ]
    return reporter.evaluate({f"m{at}": labels[codes] for at, codes in enumerate(wrong)}, truth=labels[actual])


def long_names():
    frames = {n: f.assign(region="the_region_called_" + f.region * 12) for n, f in sample("binary", 900, 5).items()}
    models = {
        f"{LONG}{at}": {"data": f, "metadata": {"path": "W" * 70 + n}} for at, (n, f) in enumerate(frames.items())
    }
    return reporter.evaluate(
        models,
        title="A title that goes on " * 8,
        classes={0: "N" * 50, 1: "a positive class with a name of many words"},
        slices=["region", ["region", "age"]],
        metrics=[
            "accuracy",
            "mcc",
            "kappa",
            "specificity",
            "npv",
            "fpr",
            "fnr",
            "brier",
            "ece",
            "average_precision",
            "f1_weighted",
        ],
        gates=[
            {"metric": "roc_auc", "max_regression": 0, "slice": "region"},
            {"metric": "f1", "min": 0.9, "model": "best"},
        ],
    )


def study():
    """Three models with two runs each on two test sets, and a gate that no group is large enough to judge."""
    frames = [
        frame.assign(model=f"net-{at % 3}", seed=at // 3, test_set=name)
        for seed, name in enumerate(("clinic", "home"))
        for at, frame in enumerate(sample("regression", 400, 6, seed).values())
    ]
    gate = {"metric": "mape", "max": 90, "slice": "age", "test_set": "each"}
    return reporter.evaluate(pd.concat(frames), slices=["region", {"column": "age", "edges": []}], gates=[gate])


def hostile():
    frame = sample("binary", 300)["m0"]
    frame = frame.assign(region=frame.region.replace("west", HOSTILE), y_true=frame.y_true.map({0: "=1+1", 1: HOSTILE}))
    return reporter.evaluate(
        {HOSTILE: frame, "@cmd\x07]]>": frame},
        title=HOSTILE,
        description=f"{HOSTILE}\n\n![x](http://example.com/x.png) <img src=x> [y](javascript:alert(1)) **bold**",
        metadata={HOSTILE: HOSTILE},
        positive=HOSTILE,
        gates=[{"metric": "recall", "min": 1, "slice": "region"}],
    )


SHAPES = {
    **{
        task: lambda task=task: reporter.evaluate(sample(task, 3000, 3), slices="region", **settings(task))
        for task in ("regression", "binary", "multiclass", "multilabel")
    },
    "one-model": lambda: reporter.evaluate(
        sample("binary", 2000, 1), slices=["region", {"column": "household", "edges": []}]
    ),
    "three-rows": lambda: reporter.evaluate({"a": [1.5, 2, 4], "b": [1, 2, 3]}, truth=[1.25, 2, 3]),
    "five-models": lambda: reporter.evaluate(
        sample("binary", 1500, 5), slices="region", costs={"false_positive": 1, "false_negative": 4}
    ),
    "study": study,
    "100-models": lambda: reporter.evaluate(renamed(sample("binary", 300, 100), "run-{}"), slices="region"),
    "1000-classes": lambda: many_classes(1000, "n{:04}".format),
    "long-classes": lambda: many_classes(12, "Component-Whole relation number {} (e1,e2)".format),
    "non-latin": lambda: many_classes(5, ["кошка", "σκύλος", "طائر", "Ёж", "ñandú"].__getitem__),
    "long-names": long_names,
    "tiny-values": lambda: scaled(1e-9),
    "huge-values": lambda: scaled(1e12),
    "millions": lambda: scaled(3e6, models=5),
    "offset": lambda: scaled(1, 1e9),
    "outliers": outliers,
    "hostile": hostile,
}
