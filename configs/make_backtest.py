"""Make up the daily sales of 16 shops, backtest three simple models on them, and write both to configs/data/shops/."""

from pathlib import Path

import numpy as np
import pandas as pd

FOLDER = Path(__file__).parent / "data" / "shops"
SHOPS, DAYS, HORIZON, CUTOFFS, WEEK = 16, 196, 14, 6, 7


def sales(random):
    """By shop and day: a size, a weekly pattern, a level that wanders and returns, and weather that all share."""
    level = np.zeros((SHOPS, DAYS))
    for day in range(1, DAYS):
        level[:, day] = 0.85 * level[:, day - 1] + random.normal(0, 0.09, SHOPS)
    weekdays = np.array([-0.2, -0.25, -0.15, 0, 0.25, 0.5, -0.15])[np.arange(DAYS) % WEEK]
    logs = random.normal(4, 0.6, (SHOPS, 1)) + random.uniform(0.5, 1.3, (SHOPS, 1)) * weekdays + level
    return random.poisson(np.exp(logs + random.normal(0, 0.04, DAYS)))


def forecasts(history):
    """Each model's next days. The history is whole weeks."""
    pattern = history.reshape(SHOPS, -1, WEEK).mean(1) / history.mean(1, keepdims=True)
    adjusted, ahead = history / np.tile(pattern, history.shape[1] // WEEK), np.tile(pattern, HORIZON // WEEK)
    return {
        "month-mean": history[:, -28:].mean(1, keepdims=True).repeat(HORIZON, 1),
        "weekday-mean": adjusted.mean(1, keepdims=True) * ahead,
        "last-days": adjusted[:, -2:].mean(1, keepdims=True) * ahead,
    }


def window(values, seen):
    """An interval comes from the model's relative errors in earlier windows; last-days looks only one day ahead."""
    columns = {"y": values[:, seen : seen + HORIZON]}
    for name, point in forecasts(values[:, :seen]).items():
        earlier = range(28, seen - HORIZON + 1, WEEK)
        ratios = np.array([values[:, at : at + HORIZON] / forecasts(values[:, :at])[name] for at in earlier])
        low, high = np.quantile(ratios[..., :1] if name == "last-days" else ratios, [0.1, 0.9])
        columns |= {name: point, f"{name}-lo-80": point * low, f"{name}-hi-80": point * high}
    return {name: own.ravel().round(1) for name, own in columns.items()}


if __name__ == "__main__":
    values, days = sales(np.random.default_rng(1)), pd.date_range("2026-01-05", periods=DAYS)
    names = [f"shop-{number}" for number in range(1, SHOPS + 1)]
    frames = []
    for seen in range(DAYS - CUTOFFS * HORIZON, DAYS, HORIZON):
        rows = pd.MultiIndex.from_product([names, days[seen : seen + HORIZON]], names=["unique_id", "ds"])
        frames.append(pd.DataFrame({"cutoff": days[seen - 1], **window(values, seen)}, rows))
    FOLDER.mkdir(exist_ok=True)
    pd.concat(frames).to_csv(FOLDER / "backtest.csv")
    past = days[: DAYS - CUTOFFS * HORIZON]
    rows = pd.MultiIndex.from_product([names, past], names=["unique_id", "ds"])
    pd.DataFrame({"y": values[:, : len(past)].ravel()}, rows).to_csv(FOLDER / "past.csv")
