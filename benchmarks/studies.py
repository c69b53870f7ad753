"""False verdicts and power over runs, random splits and test sets. Prints Markdown tables.

    python -m benchmarks.studies [--trials N]

Every trial is a long table that goes through `reporter.evaluate`.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd

import reporter
from benchmarks.simulation import generator, table

ROWS = 400
RUN_LUCK = 0.05  # the standard deviation of a run's log error size
GAIN = 0.85  # the better recipe's errors, as a share of the baseline's


def rows_of(model, run, ids, actual, predicted, test_set="test"):
    columns = {"id": ids, "y_true": actual, "y_pred": predicted, "model": model, "seed": run, "dataset": test_set}
    return pd.DataFrame(columns)


def runs_on_the_same_rows(random, gain, runs, sets=1, set_luck=0.0, rows=ROWS, retrained=False):
    """Runs err alike for the most part. Each has a luck of its own, and each recipe suits some sets better.

    A run keeps its luck from one test set to the next, unless it is `retrained` for each.
    """
    luck = [random.normal(0, RUN_LUCK, count) for count in runs]
    frames = []
    for test_set in range(sets):
        scale, shared = random.lognormal(0, 1), random.normal(size=rows)
        if retrained:
            luck = [random.normal(0, RUN_LUCK, count) for count in runs]
        actual = scale * random.normal(50, 10, rows)
        for model, size, own in zip("ab", (1, gain), luck, strict=True):
            fit = random.normal(0, set_luck)
            for run, extra in enumerate(own):
                errors = scale * size * np.exp(extra + fit) * (0.8 * shared + 0.6 * random.normal(size=rows))
                frames.append(rows_of(model, run, np.arange(rows), actual, actual + errors, f"set{test_set}"))
    return pd.concat(frames), {}


def split_data(random, gain):
    """Two least-squares recipes, each of which sees one of two signals and eight columns of noise."""
    features = random.normal(size=(ROWS, 18))
    actual = features[:, 0] + features[:, 9] / gain**2 + random.normal(size=ROWS)

    def predictions(run, test):
        train = np.setdiff1d(np.arange(ROWS), test)
        for model, own in (("a", features[:, :9]), ("b", features[:, 9:])):
            weights = np.linalg.lstsq(own[train], actual[train], rcond=None)[0]
            yield rows_of(model, run, test, actual[test], own[test] @ weights)

    return predictions


def random_splits(random, gain, splits, share, stated=True):
    predictions = split_data(random, gain)
    tests = (random.choice(ROWS, int(share * ROWS), replace=False) for _ in range(splits))
    frame = pd.concat(rows for run, test in enumerate(tests) for rows in predictions(run, test))
    return frame, {"test_share": share} if stated else {}


def folds_numbered_through(random, gain, repeats, folds):
    predictions = split_data(random, gain)
    tests = (test for _ in range(repeats) for test in np.array_split(random.permutation(ROWS), folds))
    frame = pd.concat(rows for fold, test in enumerate(tests) for rows in predictions(fold, test))
    return frame.rename(columns={"seed": "fold"}), {"columns": {"fold": "fold", "id": ["fold", "id"]}}


DESIGNS = {
    **{f"{k} runs each": (runs_on_the_same_rows, (k, k)) for k in (2, 3, 5, 10)},
    **{f"{j} against {k} runs": (runs_on_the_same_rows, (j, k)) for j, k in ((1, 3), (1, 10), (2, 5), (3, 10))},
    "5 random splits of 20%": (random_splits, 5, 0.2),
    "15 random splits of 20%": (random_splits, 15, 0.2),
    "15 random splits of 20%, share unknown": (random_splits, 15, 0.2, False),
    "5 × 5 folds, numbered through": (folds_numbered_through, 5, 5),
    **{f"{n} test sets": (runs_on_the_same_rows, (1, 1), n, 0.1, 100, True) for n in (6, 15, 50)},
    **{f"{n} test sets, the same 3 runs on each": (runs_on_the_same_rows, (3, 3), n, 0.1, 100) for n in (6, 15)},
}


def verdict_rate(design, trials, gain=1.0):
    """The share of reports with any verdict on MAE; with a `gain` below 1, with the verdict "better"."""
    make, *arguments = DESIGNS[design]
    random, wanted, hits = generator(design, gain), ("better", "worse") if gain == 1 else ("better",), 0
    for _ in range(trials):
        frame, keys = make(random, gain, *arguments)
        results = reporter.evaluate(frame, task="regression", primary_metric="mae", **keys)
        hits += results.comparison("b", "mae")["verdict"] in wanted
    return hits / trials


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("designs", nargs="*", default=list(DESIGNS))
    parser.add_argument("--trials", type=int, default=1000)
    args = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        cells = {
            design: (
                pool.submit(verdict_rate, design, args.trials),
                pool.submit(verdict_rate, design, args.trials // 5, GAIN),
            )
            for design in args.designs
        }
        rows = ([design, *(f"{100 * cell.result():.1f}" for cell in pair)] for design, pair in cells.items())
        table(["Design", "False verdicts", "Power"], rows)
