"""Small inputs whose figures can be worked out by hand."""

import pandas as pd


def repeated(columns, *rows):
    """A table from rows that each start with how often they occur."""
    return pd.DataFrame([row for times, *row in rows for _ in range(times)], columns=columns.split())


def models(table, role="predicted", **columns):
    """A frame for each model, from one table that has a column for each."""
    shared = table.drop(columns=list(set(columns.values())))
    return {name: shared.assign(**{role: table[column]}) for name, column in columns.items()}


def right_on(rows, **ranges):
    """Labels that alternate between 0 and 1, and models that are right on a range of the rows."""
    actual = [k % 2 for k in range(rows)]
    return {
        name: pd.DataFrame({"actual": actual, "predicted": [a if k in right else 1 - a for k, a in enumerate(actual)]})
        for name, right in ranges.items()
    }


def off_by(actual, **errors):
    """Models of a number, whose residuals (actual − predicted) repeat the given list."""
    return {
        name: pd.DataFrame({"actual": actual, "predicted": [a - own[k % len(own)] for k, a in enumerate(actual)]})
        for name, own in errors.items()
    }
