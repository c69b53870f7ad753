"""Seeded prediction tables."""

import numpy as np
import pandas as pd
from scipy import special


def sample(task, rows=400, models=2, seed=0, classes=4):
    """One DataFrame per model, each with an id, the actual values, a weight and columns to slice by."""
    random = np.random.default_rng(seed)
    base = pd.DataFrame(
        {
            "id": [f"r{index}" for index in range(rows)],
            "w": random.integers(0, 4, rows) / 2,
            "region": random.choice(["east", "north", "west"], rows),
            "age": random.integers(18, 90, rows),
            "household": random.integers(0, max(rows // 5, 2), rows),
            "day": pd.Timestamp("2025-01-01") + pd.to_timedelta(np.arange(rows) * 200 // rows, "D"),
        }
    )
    width = {"regression": 1, "binary": 1}.get(task, classes)
    shared, labels = random.normal(size=(rows, width)), random.integers(0, classes, rows)
    flags, amounts = random.random((rows, width)) < 0.3, random.lognormal(3, 0.5, rows)
    frames = {}
    for model in range(models):
        noise, skill = 0.8 * shared + 0.6 * random.normal(size=(rows, width)), 1.4 + 0.3 * model / max(models - 1, 1)
        if task == "regression":
            columns = {"y_true": amounts, "y_pred": amounts * np.exp(noise[:, 0] * 0.3 / skill)}
        elif task == "binary":
            columns = {"y_true": flags[:, 0].astype(int), "y_score": special.expit(skill * (flags - 0.7) + noise)[:, 0]}
        elif task == "multiclass":
            shares = special.softmax(skill * np.eye(classes)[labels] + noise, axis=1)
            columns = {"y_true": [f"c{k}" for k in labels]} | {f"proba_c{k}": shares[:, k] for k in range(classes)}
        else:
            shares = special.expit(2 * skill * (flags - 0.5) + noise)
            columns = {f"true_c{k}": flags[:, k].astype(int) for k in range(classes)}
            columns |= {f"proba_c{k}": shares[:, k] for k in range(classes)}
        frames[f"m{model}"] = pd.concat([base, pd.DataFrame(columns)], axis=1)
    return frames


def accuracy_models(**wrong):
    """200 rows, in which a model gets the rows of its range wrong. The last 10 are a tiny group."""
    index = np.arange(200)
    base = pd.DataFrame(
        {"y_true": index % 2, "part": np.where(index < 100, "low", np.where(index < 190, "high", "tiny"))}
    )
    return {name: base.assign(y_pred=base.y_true ^ np.isin(index, rows)) for name, rows in wrong.items()}


def settings(task, classes=4):
    return {"task": task} | ({"classes": [f"c{k}" for k in range(classes)]} if task == "multilabel" else {})


def points(results):
    """Every value, by model, metric, class and slice."""
    return {
        (r["model"], r["metric"], r["class"], str(r["slice"])): r["value"]
        for r in results.metrics
        if r["metric"] != "rows"
    }


TASKS = ("regression", "binary", "multiclass", "multilabel")


def quantile(values, shares, weights):
    """The least value that has each share of the weight at or below it."""
    values, weights = np.asarray(values), np.asarray(weights, float)
    order = [row for row in np.argsort(values) if weights[row] > 0]
    below = np.cumsum(weights[order])
    return values[order][np.searchsorted(below / below[-1], shares)]
