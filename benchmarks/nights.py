"""How often the `history_drop` finding appears on ordinary nights, and how often on the night of a real fall.

    python -m benchmarks.nights [--jobs 5] [--falls 20]

Every night is a real build. A job is 100 nights on one history. Each fall is a further build of a late night, against
the ordinary nights before it.
"""

import argparse
import tempfile
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri

import reporter

NIGHTS = 100
AUC = 0.75


@dataclass(frozen=True)
class World:
    name: str
    metric: str = "roc_auc"
    rows: tuple[int, int] = (2000, 2000)  # the fewest and the most in a night
    swing: float = 0.0  # the standard deviation of the true quality between nights
    models: int = 1
    falls: tuple[float, ...] = (0.05, 0.1)  # in ROC AUC, or as a share of the errors' size


WORLDS = (
    World("2,000 rows"),
    World("2,000 rows, 4 models", models=4),
    World("200 to 5,000 rows", rows=(200, 5000)),
    World("2,000 rows, true value swings by 0.02", swing=0.02),
    World("RMSE, heavy tails, swings by 3%", "rmse", swing=0.03, falls=(0.25, 0.5)),
)


def write_night(folder: Path, world: World, rng: np.random.Generator, fall: float) -> None:
    rows = int(np.exp(rng.uniform(*np.log(world.rows))))
    actual = rng.normal(10, 3, rows) if world.metric == "rmse" else (rng.random(rows) < 0.3).astype(int)
    for model in range(world.models):
        shift = rng.normal(0, world.swing) - (fall if model == 0 else 0)
        if world.metric == "rmse":
            output = {"y_pred": actual + (1 - shift) * rng.standard_t(5, rows)}
        else:
            output = {"y_score": expit(rng.normal(size=rows) + actual * np.sqrt(2) * ndtri(AUC + shift) - 1)}
        pd.DataFrame({"y_true": actual, **output}).to_parquet(folder / f"m{model}.parquet")


def flagged(folder: Path, world: World, rng: np.random.Generator, night: int, fall: float = 0.0) -> bool:
    write_night(folder, world, rng, fall)
    as_of = date(2026, 1, 1) + timedelta(night)
    results = reporter.build(folder / "job.yaml", formats="json", settings=[f"as_of={as_of}"])
    models = [item["model"] for item in results.findings if item["kind"] == "history_drop"]
    return "m0" in models if fall else bool(models)


def run_job(world: World, seed: int, falls: int) -> tuple[int, list[float]]:
    """The false findings in 100 nights, and the share of the falls of each size that is found."""
    rng = np.random.default_rng(seed)
    task = "regression" if world.metric == "rmse" else "binary"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "job.yaml").write_text(
            f"{{models: ['m*.parquet'], task: {task}, primary_metric: {world.metric}, history: history}}"
        )
        false = sum(flagged(folder, world, rng, night) for night in range(NIGHTS))
        late = range(NIGHTS, NIGHTS - falls, -1)  # newest first, so that no fall is in another's past
        found = [[flagged(folder, world, rng, night, size) for size in world.falls] for night in late]
    return false, list(np.mean(found, axis=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=5)
    parser.add_argument("--falls", type=int, default=20, help="of each size, in each job")
    args = parser.parse_args()
    print("| Nights | False findings in 100 nights: mean, most | Falls found |\n| --- | --- | --- |")
    for world in WORLDS:
        false, power = zip(*(run_job(world, seed, args.falls) for seed in range(args.jobs)), strict=True)
        found = ", ".join(
            f"{share:.0%} of {size:g}" for size, share in zip(world.falls, np.mean(power, 0), strict=True)
        )
        print(f"| {world.name} | {np.mean(false):.1f}, {max(false)} | {found} |", flush=True)


if __name__ == "__main__":
    main()
