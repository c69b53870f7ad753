"""Train the example models and write their held-out predictions to configs/data/.

Needs: pip install scikit-learn statsmodels plotnine
"""

import json
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from plotnine.data import diamonds
from sklearn.datasets import load_digits
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from statsmodels.datasets import randhie

DATA = Path(__file__).parent / "data"


def write(table, name, digits):
    (DATA / name).parent.mkdir(parents=True, exist_ok=True)
    table.round(digits).to_csv(DATA / name, index_label="id", lineterminator="\n")


def logistic():
    return make_pipeline(StandardScaler(), LogisticRegression(max_iter=2000))


def regression():
    train, test = train_test_split(diamonds, train_size=20_000, test_size=5_000, random_state=0)
    write(test[["price", "carat", "cut", "color", "clarity"]], "diamonds/truth.csv", 2)
    graded = diamonds.drop(columns="price").apply(lambda c: c.cat.codes if c.dtype == "category" else c)
    logged = pd.get_dummies(diamonds[["cut", "color", "clarity"]], drop_first=True).assign(size=np.log(diamonds.carat))
    for name, model, features in (
        ("log-linear", LinearRegression(), logged),
        ("forest", RandomForestRegressor(100, max_depth=7, random_state=0), graded),
        ("boosting", HistGradientBoostingRegressor(random_state=0), graded),
    ):
        price = np.exp(model.fit(features.loc[train.index], np.log(train.price)).predict(features.loc[test.index]))
        write(pd.DataFrame({"prediction": price}, test.index), f"diamonds/{name}.csv", 1)


def binary():
    data = randhie.load_pandas().data
    features, frequent = data.drop(columns="mdvis"), (data.mdvis >= 5).map({True: "yes", False: "no"})
    # The data has no person's id. Years of one person share every feature, so equal rows stay on one side.
    profile = features.groupby(list(features)).ngroup()
    test = data.index[profile.isin(train_test_split(profile.unique(), test_size=0.3, random_state=0)[1])]
    train = data.index.difference(test)
    health = np.select([data.hlthp + data.hlthf > 0, data.hlthg > 0], ["fair or poor", "good"], "excellent")
    truth = pd.DataFrame({"frequent": frequent, "health": health, "diseases": data.disea, "profile": profile})
    write(truth.loc[test], "visits/truth.csv", 1)
    for name, model in (
        ("naive-bayes", GaussianNB()),
        ("logistic", logistic()),
        ("boosting", HistGradientBoostingClassifier(max_depth=3, learning_rate=0.05, random_state=0)),
    ):
        score = model.fit(features.loc[train], frequent[train]).predict_proba(features.loc[test])[:, 1]
        write(pd.DataFrame({"y_score": score}, test), f"visits/{name}.csv", 5)


def digits():
    images, digit = load_digits(return_X_y=True, as_frame=True)
    train, test = train_test_split(images.index, train_size=400, random_state=0, stratify=digit)
    traits = {"even": [0, 2, 4, 6, 8], "prime": [2, 3, 5, 7], "looped": [0, 6, 8, 9], "large": [7, 8, 9]}
    flags = pd.DataFrame({name: digit.isin(members).astype(int) for name, members in traits.items()})
    write(flags.loc[test], "traits/truth.csv", 0)
    for name, model in (
        ("naive-bayes", GaussianNB(var_smoothing=0.01)),
        ("logistic", logistic()),
        ("forest", RandomForestClassifier(200, random_state=0)),
    ):
        shares = model.fit(images.loc[train], digit[train]).predict_proba(images.loc[test])
        write(pd.DataFrame(shares, test).add_prefix("proba_").assign(y_true=digit), f"digits/{name}.csv", 4)
        shares = OneVsRestClassifier(model).fit(images.loc[train], flags.loc[train]).predict_proba(images.loc[test])
        write(pd.DataFrame(shares, test, flags.columns).add_prefix("proba_"), f"traits/{name}.csv", 4)


def sweep():
    """A folder for each network, with the predictions of its three seeds on every split, and its settings."""
    images, digit = load_digits(return_X_y=True, as_frame=True)
    train, rest = train_test_split(images.index, train_size=400, random_state=0, stratify=digit)
    validation, test = train_test_split(rest, train_size=400, random_state=0, stratify=digit[rest])
    splits = {"train": train, "validation": validation, "test": test}
    for width, rate in product((8, 32, 128), (0.001, 0.01)):
        tables = []
        for seed in (1, 2, 3):
            model = MLPClassifier((width,), learning_rate_init=rate, max_iter=300, random_state=seed)
            model.fit(images.loc[train] / 16, digit[train])
            for split, rows in splits.items():
                table = pd.DataFrame({"y_true": digit[rows], "y_pred": model.predict(images.loc[rows] / 16)})
                tables.append(table.sort_index().assign(seed=seed, split=split))
        folder = DATA / "sweep" / f"w{width}-lr{rate}"
        folder.mkdir(parents=True, exist_ok=True)
        pd.concat(tables).rename_axis("id").reset_index().to_parquet(folder / "predictions.parquet", compression="zstd")
        weights = sum(layer.size for layer in [*model.coefs_, *model.intercepts_])
        settings = {"width": width, "learning_rate": rate, "max_epochs": 300, "weights": weights}
        (folder / "params.json").write_text(json.dumps(settings) + "\n")


if __name__ == "__main__":
    regression()
    binary()
    digits()
    sweep()
