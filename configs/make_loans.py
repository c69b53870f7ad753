"""Simulate loan applications, fit two models to the earliest, and write their scores to configs/data/loans/.

Needs: pip install scikit-learn
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

FOLDER = Path(__file__).parent / "data" / "loans"
FEATURES = ["income", "debt", "arrears", "years"]


def applications(rows, strain, random):
    """With `strain`, applicants earn less and owe more."""
    table = pd.DataFrame(
        {
            "sex": random.choice(["female", "male"], rows),
            "income": random.normal(-strain, 1, rows),
            "debt": random.normal(strain, 1, rows),
            "arrears": random.poisson(0.3, rows),
            "years": random.normal(size=rows),
        }
    )
    table["income"] += np.where(table.sex == "male", 0.1, -0.1)
    overstretched = (table.debt - table.income - 1).clip(0)
    risk = -2.6 - 0.3 * table.income + 0.3 * table.debt + 0.7 * table.arrears + 0.5 * overstretched
    risk += 0.9 * (table.years.abs() > 1.2)
    return table.assign(defaulted=(random.random(rows) < special.expit(risk)).astype(int))


def main():
    random = np.random.default_rng(0)
    sets = {"train": (4000, 0), "validation": (2000, 0), "oot": (2000, 0.3)}
    tables = {name: applications(*settings, random) for name, settings in sets.items()}
    features, defaulted = tables["train"][FEATURES], tables["train"].defaulted
    scorecard = LogisticRegression().fit(features, defaulted)
    boosting = HistGradientBoostingClassifier(max_depth=3, learning_rate=0.05, random_state=0).fit(features, defaulted)
    FOLDER.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        points = 500 - 20 / np.log(2) * scorecard.decision_function(table[FEATURES])  # 20 points double the odds
        scores = {"points": points.round().astype(int), "pd": boosting.predict_proba(table[FEATURES])[:, 1].round(4)}
        table[["sex", "defaulted"]].assign(**scores).to_csv(
            FOLDER / f"{name}.csv", index_label="id", lineterminator="\n"
        )


if __name__ == "__main__":
    main()
