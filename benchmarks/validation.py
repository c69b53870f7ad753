"""How often equal groups are called unequal, and how well KS's interval and test hold.

    python -m benchmarks.validation [--trials 500]

Every trial goes through `reporter.evaluate`.
"""

import argparse

import numpy as np
import pandas as pd
from scipy import special

import reporter
from benchmarks.worlds import WORLDS, Rows, arguments

GROUP_ROWS = 200
CLUSTER_ROWS = 10
DESIGNS = {"independent": 200, "weighted": 200, "clustered": 1000}
ANY_DIFFERENCE = {"metric": "selection_rate", "slice": "group", "min_ratio": 1, "max_gap": 0}


def equal_groups(groups, design, random):
    """Each group has a true selection rate of 0.3. A cluster lies within a group and shares 30% of the variance."""
    rows = groups * GROUP_ROWS
    frame = pd.DataFrame({"group": np.arange(rows) // GROUP_ROWS, "y_true": random.integers(0, 2, rows)})
    noise, columns = random.normal(size=rows), {}
    if design == "weighted":
        frame["w"], columns = random.lognormal(0, 0.7, rows), {"weight": "w"}
    if design == "clustered":
        frame["c"], columns = np.arange(rows) // CLUSTER_ROWS, {"cluster": "c"}
        noise = np.sqrt(0.7) * noise + np.sqrt(0.3) * random.normal(size=rows)[frame.c]
    frame["y_pred"] = (special.ndtr(noise) < 0.3).astype(int)
    return reporter.evaluate(frame, columns=columns, gates=[ANY_DIFFERENCE])


def false_breaches(groups, design, trials):
    """The percent of trials in which the ratio's gate, and the gap's, call a breach beyond chance."""
    random = np.random.default_rng(groups)
    each = (equal_groups(groups, design, random).gates for _ in range(trials))
    return 100 * np.mean([["beyond chance" in gate["measured"] for gate in gates] for gates in each], 0)


def ks_rates(design, trials):
    """For two equal models: the percent of intervals that hold the true KS, and of trials with a verdict."""
    world, random, outcomes = WORLDS["30% positive"], np.random.default_rng(0), []
    for trial in range(trials):
        skill = world.levels[trial % len(world.levels)]
        results = reporter.evaluate(**arguments(world, Rows(design, DESIGNS[design], random), [skill, skill]))
        row, true = results.metric(results.baseline, "ks"), 2 * special.ndtr(skill / 2) - 1
        verdict = next(row["verdict"] for row in results.comparisons if row["metric"] == "ks")
        outcomes.append((row["low"] <= true <= row["high"], verdict in ("better", "worse")))
    return 100 * np.mean(outcomes, 0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=500)
    trials = parser.parse_args().trials

    def line(title, cells):
        print(f"| {title} | {' | '.join(cells)} |", flush=True)

    line("", DESIGNS)
    line("---", ["---"] * len(DESIGNS))
    coverage, verdicts = zip(*(ks_rates(design, trials) for design in DESIGNS), strict=True)
    line("KS: coverage", (f"{rate:.1f}" for rate in coverage))
    line("KS: false verdicts", (f"{rate:.1f}" for rate in verdicts))
    for groups in (2, 6, 20):
        rates = (false_breaches(groups, design, trials) for design in DESIGNS)
        line(f"{groups} equal groups: ratio, gap", (f"{ratio:.1f}, {gap:.1f}" for ratio, gap in rates))


if __name__ == "__main__":
    main()
