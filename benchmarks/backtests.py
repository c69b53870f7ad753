"""On backtests whose series share their shocks by date: do equal models stay unclear, is a real difference found, and
do intervals cover? Prints a Markdown table.

    python -m benchmarks.backtests [--trials N] [--jobs N] [--only INDEX ...]

Every trial goes through `reporter.evaluate`. The errors are normal, so the true values are exact.
"""

import argparse
import zlib
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

import reporter

PAST = 6
GAIN = 0.8  # the better model's errors, as a share of the other's
GROWTH = 2  # the errors at the last step, as a multiple of those at the first
MEMORY = 0.5  # the correlation of a date's shock with that of the date before
SIZES = 0.5  # the standard deviation of the logarithm of the series' scales
# The parts of an error, as standard deviations. Each model draws those named OWN for itself.
DATE, ROW, OWN_DATE, OWN_SERIES, OWN_ROW = 0.5, 0.6, 0.3, 0.2, 0.5


@dataclass(frozen=True)
class Backtest:
    rule: str
    series: int
    cutoffs: int
    horizon: int
    step: int  # between cutoffs
    own_cutoff: float = 0.15  # the part of a model's error that lasts through a window, in every series
    equal_on_these_dates: bool = False  # the models share every shock of a date, and the true values are for those


BACKTESTS = [
    Backtest("dates and series", 40, 5, 7, 7),
    Backtest("dates and series", 20, 40, 7, 1),
    Backtest("dates and series; strong shocks by cutoff", 40, 5, 14, 14, own_cutoff=0.5),
    Backtest("dates", 1, 25, 10, 5),
    Backtest("dates", 3, 8, 14, 14),
    Backtest("three blocks and series", 40, 3, 7, 7),
    Backtest("three blocks and series", 200, 4, 7, 7),
    Backtest("three blocks and series", 40, 15, 7, 1),
    Backtest("three blocks", 1, 4, 14, 14),
    Backtest("series, on these dates", 40, 1, 14, 14, equal_on_these_dates=True),
    Backtest("series, on these dates", 8, 2, 7, 7, equal_on_these_dates=True),
    Backtest("series, taken for all dates", 40, 1, 14, 14),
]


def shocks(random, length):
    values = random.normal(size=length)
    for at in range(1, length):
        values[at] = MEMORY * values[at - 1] + np.sqrt(1 - MEMORY**2) * values[at]
    return values


def trial(backtest, gain, random):
    """The results, and the first model's true values. The naive error of a series is exactly its scale."""
    shape = (backtest.series, backtest.cutoffs, backtest.horizon)
    series, window, step = np.indices(shape).reshape(3, -1)
    cutoff = PAST - 1 + window * backtest.step
    time, scales = cutoff + 1 + step, random.lognormal(0, SIZES, backtest.series)
    scale, length = scales[series], time.max() + 1
    growth = np.linspace(1, GROWTH, backtest.horizon)[step]
    frame = pd.DataFrame({"unique_id": series, "cutoff": cutoff, "ds": time, "y": scale * (10 + time % 2)})
    past = pd.DataFrame({"unique_id": np.arange(len(scales)).repeat(PAST), "ds": np.tile(range(PAST), len(scales))})
    past["y"] = scales.repeat(PAST) * (10 + past.ds % 2)

    def own_shocks():
        return (
            OWN_DATE * shocks(random, length)[time] + backtest.own_cutoff * random.normal(size=backtest.cutoffs)[window]
        )

    dated = DATE * shocks(random, length)[time] + (own_shocks() if backtest.equal_on_these_dates else 0)
    shared = dated + ROW * random.normal(size=len(frame))
    own_series = OWN_SERIES if backtest.series >= 5 else 0  # a verdict on fewer is about those series
    noise = np.sqrt(ROW**2 + own_series**2 + OWN_ROW**2)
    spread = np.sqrt(noise**2 + DATE**2 + OWN_DATE**2 + backtest.own_cutoff**2)
    reach = stats.norm.ppf(0.9) * spread
    for model, size in (("a", 1), ("b", gain)):
        error = (
            shared + own_series * random.normal(size=backtest.series)[series] + OWN_ROW * random.normal(size=len(frame))
        )
        frame[model] = frame.y - size * growth * scale * (
            error + (0 if backtest.equal_on_these_dates else own_shocks())
        )
    frame["a-lo-80"], frame["a-hi-80"] = frame.a - reach * growth * scale, frame.a + reach * growth * scale

    errors = (
        stats.foldnorm(np.abs(dated) / noise, scale=noise)
        if backtest.equal_on_these_dates
        else stats.halfnorm(0, spread)
    )
    mase = np.mean(growth * errors.mean())
    size = np.exp(SIZES**2 / 2) if backtest.series >= 5 else scales.mean()
    true = {"mase": mase, "mae": mase * size, "interval_coverage_80": np.mean(errors.cdf(reach))}
    return reporter.evaluate(frame, past=past), true


def measure(trials, backtest):
    random = np.random.default_rng(zlib.crc32(repr(backtest).encode()))
    verdicts, in_slices, covered = [], [], {"mase": [], "mae": [], "interval_coverage_80": []}
    for _ in range(trials):
        results, true = trial(backtest, 1, random)
        verdicts.append([results.comparison("b", metric)["verdict"] for metric in ("mase", "mae", "rmsse")])
        by_step = (row for row in results.comparisons if row["slice"] and row["metric"] == "mase")
        in_slices.append(any(row["verdict"] in ("better", "worse") for row in by_step))
        for metric, hits in covered.items():
            if (row := results.metric("a", metric))["low"] is not None:
                hits.append(row["low"] <= true[metric] <= row["high"])
    found = [trial(backtest, GAIN, random)[0].comparison("b", "mase")["verdict"] for _ in range(trials // 4)]
    verdicts = np.array(verdicts)
    shares = [
        *np.isin(verdicts, ["better", "worse"]).mean(0),
        np.mean(in_slices),
        np.mean(verdicts[:, 0] == "untested"),
        np.mean(np.array(found) == "better"),
        *map(np.mean, covered.values()),
    ]
    sizes = (backtest.series, backtest.cutoffs, backtest.horizon, backtest.step)
    return [backtest.rule, ", ".join(map(str, sizes)), *(f"{100 * share:.1f}" for share in shares)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=400)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--only", type=int, nargs="+", default=range(len(BACKTESTS)))
    args = parser.parse_args()
    head = ["Rests on", "Series, cutoffs, horizon, step", "False: MASE", "MAE", "RMSSE", "Any horizon", "Untested"]
    head += ["Power", "Covered: MASE", "MAE", "80% coverage"]
    print(f"| {' | '.join(head)} |\n|{' --- |' * len(head)}")
    with ProcessPoolExecutor(args.jobs) as pool:
        for row in pool.map(partial(measure, args.trials), [BACKTESTS[at] for at in args.only]):
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
