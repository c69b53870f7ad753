"""Do intervals cover, do equal models stay unclear, and is a real difference found? Prints Markdown tables.

    python -m benchmarks.simulation [coverage] [larger] [verdicts] [search] [--trials N] [--task TASK]

Every trial goes through `reporter.evaluate`. True values are exact, or those of 4 million independent rows.
"""

import argparse
import zlib
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import cache

import numpy as np

import reporter
from benchmarks.worlds import WORLDS, Rows, arguments

DESIGNS = {"independent": 200, "weighted": 200, "clustered": 1000, "autocorrelated": 2000}
FAMILIES = {
    "MAE, MAPE, sMAPE, WAPE": ("mae", "mape", "smape", "wape"),
    "RMSE, MSE, R²": ("rmse", "r2"),
    "Mean error, MPE": ("mean_error", "mpe"),
    "Median error": ("median_ae",),
    "Proportions": ("accuracy", "precision", "recall", "specificity", "npv"),
    "F1": ("f1",),
    "Averages, MCC, kappa": ("balanced_accuracy", "f1_macro", "precision_macro", "f1_weighted", "mcc", "kappa"),
    "ROC AUC": ("roc_auc", "roc_auc_macro"),
    "Average precision": ("average_precision",),
    "Log loss, Brier": ("log_loss", "brier"),
}


def generator(*key):
    return np.random.default_rng(zlib.crc32(repr(key).encode()))


@cache
def true_values(name, level, rows=4_000_000):
    results = reporter.evaluate(**arguments(WORLDS[name], Rows("independent", rows, generator(name)), [level]))
    values = {(row["metric"], row["class"]): row["value"] for row in results.metrics}
    exact = WORLDS[name].exact(level) if WORLDS[name].task == "regression" else {}
    return values | {(metric, None): value for metric, value in exact.items()}


def coverage(name, design, rows, trials, true_rows=4_000_000):
    """By metric: the share of the intervals shown that hold the true value, and the share of trials that show one."""
    world, random = WORLDS[name], generator(name, design, rows)
    hits, shown = defaultdict(list), defaultdict(list)
    for trial in range(trials):
        level = world.levels[trial % len(world.levels)]
        results = reporter.evaluate(**arguments(world, Rows(design, rows, random), [level]))
        for row in results.metrics:
            if row["slice"] is None and (row["class"] is None or world.task == "multiclass"):
                shown[row["metric"]].append(row["low"] is not None)
                true = true_values(name, level, true_rows).get((row["metric"], row["class"]))
                if row["low"] is not None:
                    hits[row["metric"]].append(row["low"] <= true <= row["high"])
    return {metric: (np.mean(hits[metric]) if hits[metric] else np.nan, np.mean(shown[metric])) for metric in shown}


def verdicts(name, design, rows, trials, models=2, slices=0, gain=1.0):
    """By metric, the share of reports with the verdict "better" or "worse". With a `gain`, the share with "better"."""
    world, random = WORLDS[name], generator(name, design, rows, models, slices, gain)
    level, counts = world.levels[len(world.levels) // 2], defaultdict(int)
    for _ in range(trials):
        groups = {"group": np.char.add("g", (np.arange(rows) % slices).astype(str))} if slices else {}
        keywords = arguments(world, Rows(design, rows, random), [level] + [level * gain] * (models - 1), **groups)
        results = reporter.evaluate(**keywords, slices=list(groups))
        found = defaultdict(bool)
        for row in results.comparisons:
            if row["class"] is None and (row["slice"] is not None) == bool(slices):
                found[row["metric"]] |= (
                    row["verdict"] == "better" if gain > 1 else row["verdict"] in ("better", "worse")
                )
        for metric, any_verdict in found.items():
            counts[metric] += any_verdict
    return {metric: number / trials for metric, number in counts.items()}


def search(name, design, rows, trials, models=2, planted=False):
    """The share of reports with a slice finding. Planted: with one on the group whose predictions were spoiled."""
    world, random = WORLDS[name], generator(name, design, rows, models, planted)
    level, hits = world.levels[len(world.levels) // 2], 0
    for _ in range(trials):
        features = {f"c{k}": np.char.add("v", random.integers(0, 3 + k, rows).astype(str)) for k in range(8)}
        features |= {f"x{k}": random.normal(size=rows) for k in range(2)}
        keywords = arguments(world, Rows(design, rows, random), [level] * models, **features)
        if planted:
            order, inside = np.arange(rows), np.flatnonzero((features["c0"] == "v1") & (features["c1"] == "v2"))
            order[inside] = random.permutation(inside)
            keywords["models"][f"m{models - 1}"] = keywords["models"][f"m{models - 1}"].take(order)
        findings = [finding["slice"] for finding in reporter.evaluate(**keywords, slices="auto").findings]
        hits += {"c0": "v1", "c1": "v2"} in findings if planted else any(findings)
    return hits / trials


def span(values):
    low, high = (f"{100 * end(values):.1f}" for end in (min, max))
    return low if low == high else f"{low}–{high}"


def table(head, rows):
    for row in (head, ["---"] * len(head), *rows):
        print(f"| {' | '.join(row)} |", flush=True)
    print()


def coverage_tables(pool, trials, designs, names):
    cells = {(n, d): pool.submit(coverage, n, d, rows, trials) for n in names for d, rows in designs.items()}
    rows = []
    for family, metrics in FAMILIES.items():
        for name in names:
            found = [
                [cell.result()[m] for m in metrics if m in cell.result()] for d in designs for cell in [cells[name, d]]
            ]
            texts = []
            for pairs in found if found[0] else []:
                covered, least = [share for share, shown in pairs if shown >= 0.1], min(shown for _, shown in pairs)
                remark = f" ({least:.0%} shown)" if least < 0.9 else ""
                texts.append(span(covered) + remark if covered else "withheld")
            if texts:
                rows.append([family, name, *texts])
    table(["Metrics", "Data", *(f"{design}, {rows:,} rows" for design, rows in designs.items())], rows)


def verdict_tables(pool, trials):
    names = ("normal errors", "t(5) errors", "whole-number errors", "30% positive", "2% positive", "4 classes")
    cases = {design: (design, rows, trials) for design, rows in DESIGNS.items()}
    cases["20 models"] = ("independent", 1000, trials // 2, 20)
    cases["40 slices"] = ("independent", 8000, trials // 2, 2, 40)
    cells = {(name, case): pool.submit(verdicts, name, *settings) for name in names for case, settings in cases.items()}
    powers = {(n, d): pool.submit(verdicts, n, d, 2000, trials // 4, gain=1.1) for n in names for d in DESIGNS}

    def worst(name, case):
        rates = cells[name, case].result()
        return f"{100 * max(rates.values()):.1f} ({max(rates, key=rates.get)})"

    table(["Equal models", *cases], [[name, *(worst(name, case) for case in cases)] for name in names])
    primary = {"regression": "rmse", "binary": "roc_auc", "multiclass": "f1_macro"}
    rows = []
    for name in names:
        world = WORLDS[name]
        metric, level = primary[world.task], world.levels[len(world.levels) // 2]
        before, after = (true_values(name, level * gain)[metric, None] for gain in (1, 1.1))
        rows.append(
            [
                name,
                f"{metric} {before:.3f} to {after:.3f}",
                *(f"{100 * powers[name, d].result()[metric]:.0f}" for d in DESIGNS),
            ]
        )
    table(["Power, 2,000 rows", "Planted", *DESIGNS], rows)


def search_table(pool, trials):
    names = ("normal errors", "t(5) errors", "30% positive", "2% positive", "4 classes")
    cases = {
        "noise, 2 models": ("independent", 4000, trials // 2, 2),
        "noise, 1 model": ("independent", 4000, trials // 2, 1),
        "noise, clustered": ("clustered", 4000, trials // 2, 2),
        "planted, 2 models": ("independent", 4000, trials // 10, 2, True),
        "planted, 1 model": ("independent", 4000, trials // 10, 1, True),
    }
    cells = {(name, case): pool.submit(search, name, *settings) for name in names for case, settings in cases.items()}
    table(["Search", *cases], [[name, *(span([cells[name, case].result()]) for case in cases)] for name in names])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["coverage", "verdicts", "search"])
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--task", help="measure coverage for this task alone")
    args = parser.parse_args()
    names = [name for name, world in WORLDS.items() if args.task in (None, world.task)]
    with ProcessPoolExecutor() as pool:
        if "coverage" in args.parts:
            coverage_tables(pool, args.trials, DESIGNS, names)
        if "larger" in args.parts:
            coverage_tables(pool, args.trials // 2, {"independent": 5000, "weighted": 2000, "both": 4000}, names)
        if "verdicts" in args.parts:
            verdict_tables(pool, args.trials)
        if "search" in args.parts:
            search_table(pool, args.trials)
