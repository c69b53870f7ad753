"""Made-up test sets whose true metrics are known, for simulation.py and the tests."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy import signal, special, stats

CLUSTERS = 50
CORRELATION = 0.8  # between neighbouring rows of a series
WITHIN = 0.3  # the share of the variance that a cluster's rows have in common


@dataclass(frozen=True)
class Rows:
    """How rows hang together. Every design draws standard normals, so the true metrics do not depend on it."""

    design: str  # independent, weighted, clustered, autocorrelated or both
    count: int
    random: np.random.Generator

    def __post_init__(self):
        sizes = self.random.lognormal(0, 0.5, CLUSTERS)
        object.__setattr__(self, "cluster", self.random.choice(CLUSTERS, self.count, p=sizes / sizes.sum()))

    def normal(self):
        random, white = self.random, self.random.normal(size=self.count + 100)
        if self.design in ("autocorrelated", "both"):
            white = signal.lfilter([np.sqrt(1 - CORRELATION**2)], [1, -CORRELATION], white)
        if self.design in ("clustered", "both"):
            return np.sqrt(WITHIN) * random.normal(size=CLUSTERS)[self.cluster] + np.sqrt(1 - WITHIN) * white[100:]
        return white[100:]

    def columns(self):
        """The columns that tell reporter about the design, by role."""
        columns = {}
        if self.design == "weighted":
            columns["weight"] = self.random.lognormal(0, 0.7, self.count)
        if self.design in ("clustered", "both"):
            columns["cluster"] = self.cluster
        if self.design in ("autocorrelated", "both"):
            columns["time"] = np.arange(self.count)
        return columns


def own_noise(rows, shared):
    """Models err alike for the most part, as real ones do."""
    return 0.8 * shared + 0.6 * rows.normal()


class Outliers:
    """Normal errors, of which 1% are ten times as large."""

    grid = np.linspace(-60, 60, 24_001)
    shares = 0.99 * special.ndtr(grid) + 0.01 * special.ndtr(grid / 10)

    def ppf(self, shares):
        return np.interp(shares, self.shares, self.grid)

    def var(self):
        return 0.99 + 0.01 * 10**2


@dataclass(frozen=True)
class Regression:
    errors: str  # normal, laplace, t5, t3, outliers, or whole: normal errors rounded to whole numbers
    task = "regression"
    levels = (1.0,)

    @property
    def shape(self):
        if self.errors == "outliers":
            return Outliers()
        return {"laplace": stats.laplace, "t5": stats.t(5), "t3": stats.t(3)}.get(self.errors, stats.norm)

    def exact(self, skill):
        """With heavy tails, even millions of rows are far from the true squared error."""
        mse = 0.5**2 + (4 / skill) ** 2 * self.shape.var()
        values = {"mse": mse, "rmse": np.sqrt(mse), "r2": 1 - mse / stats.lognorm(0.25, scale=50).var()}
        return {} if self.errors == "whole" else values

    def draw(self, rows, skills):
        """The actual values and each model's columns. A higher skill is a better model."""
        actual, shared = 50 * np.exp(0.25 * rows.normal()), rows.normal()
        errors = [0.5 + 4 / skill * self.shape.ppf(special.ndtr(own_noise(rows, shared))) for skill in skills]
        if self.errors == "whole":
            actual, errors = actual.round(), [error.round() for error in errors]
        return actual, [{"y_pred": actual - error} for error in errors]


@dataclass(frozen=True)
class Binary:
    prevalence: float
    task = "binary"
    levels = (0.8, 1.0, 1.2, 1.4, 1.6)  # true AUCs from 0.71 to 0.87; coverage is averaged over them

    def draw(self, rows, skills):
        actual, shared = special.ndtr(rows.normal()) < self.prevalence, rows.normal()
        models = []
        for skill in skills:
            evidence = skill * (actual - 0.5) + own_noise(rows, shared)
            score = special.expit(special.logit(self.prevalence) + skill * evidence)
            models.append({"y_pred": (evidence > 0.2).astype(int), "y_score": score})
        return actual.astype(int), models


@dataclass(frozen=True)
class Multiclass:
    shares: tuple
    task = "multiclass"
    levels = (1.2, 1.6, 2.0)

    def draw(self, rows, skills):
        actual = np.searchsorted(np.cumsum(self.shares)[:-1], special.ndtr(rows.normal()))
        shared = [rows.normal() for _ in self.shares]
        models = []
        for skill in skills:
            evidence = np.array([skill * (actual == k) + own_noise(rows, noise) for k, noise in enumerate(shared)])
            shares = special.softmax(skill * evidence + np.log(self.shares)[:, None], axis=0)
            models.append({f"proba_{k}": column for k, column in enumerate(shares)})
        return actual, models


WORLDS = {
    "normal errors": Regression("normal"),
    "Laplace errors": Regression("laplace"),
    "t(5) errors": Regression("t5"),
    "t(3) errors": Regression("t3"),
    "1% outliers": Regression("outliers"),
    "whole-number errors": Regression("whole"),
    "30% positive": Binary(0.3),
    "2% positive": Binary(0.02),
    "4 classes": Multiclass((0.4, 0.3, 0.2, 0.1)),
}


def arguments(world, rows, skills, **extra_columns):
    """The keywords for `reporter.evaluate`, with the models named m0, m1 and so on."""
    actual, models = world.draw(rows, skills)
    roles = rows.columns()
    return {
        "models": {f"m{at}": pa.table(columns) for at, columns in enumerate(models)},
        "truth": pa.table({"y_true": actual, **roles, **extra_columns}),
        "columns": {role: role for role in roles} | {"id": []},
        "task": world.task,
    }
