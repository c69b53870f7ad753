"""Small backtests in Nixtla's layout."""

import numpy as np
import pandas as pd


def backtest(series=12, cutoffs=3, horizon=4, step=None, past=20, times=None, seed=0, **noise):
    """The forecasts, and all the actual values. Each of `noise` is a model with the size of its errors."""
    random, step = np.random.default_rng(seed), step or horizon
    length = past + (cutoffs - 1) * step + horizon
    times = pd.date_range("2026-01-01", periods=length) if times is None else times[:length]
    sizes = random.lognormal(0, 0.5, series)
    values = sizes[:, None] * (20 + 3 * np.sin(np.arange(length) * np.pi / 2) + random.normal(size=(series, length)))
    names = np.array([f"shop{at}" for at in range(series)])
    actuals = pd.DataFrame({"unique_id": names.repeat(length), "ds": times[np.tile(range(length), series)]})
    own, window, ahead = np.indices((series, cutoffs, horizon)).reshape(3, -1)
    last = past - 1 + window * step
    frame = pd.DataFrame({"unique_id": names[own], "ds": times[last + 1 + ahead], "cutoff": times[last]})
    frame["y"] = values[own, last + 1 + ahead]
    for model, size in (noise or {"old": 1.0, "new": 0.5}).items():
        frame[model] = frame.y + size * sizes[own] * random.normal(size=len(frame))
        frame[f"{model}-lo-80"] = frame[model] - 1.28 * size * sizes[own]
        frame[f"{model}-hi-80"] = frame[model] + 1.28 * size * sizes[own]
    return frame, actuals.assign(y=values.ravel())


def plain_mase(frame, past, model, season=1):
    """By the definition, one window at a time."""
    ratios = []
    for (name, cutoff), rows in frame.groupby(["unique_id", "cutoff"]):
        before = past[(past.unique_id == name) & (past.ds <= cutoff)].sort_values("ds").y
        if (scale := before.diff(season).abs().mean()) > 0:
            ratios.append((rows.y - rows[model]).abs().mean() / scale)
    return np.mean(ratios)


def kinds(results, kind):
    return [item for item in results.findings if item["kind"] == kind]
