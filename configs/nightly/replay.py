"""Build nightly.yaml for each night of a month. A night is a seeded sample of the visits data."""

import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import reporter

HERE = Path(__file__).parent
VISITS = HERE.parent / "data/visits"
MODELS = {"production": "logistic", "challenger": "boosting"}
NIGHTS, BROKEN = range(1, 32), range(21, 25)


def write_night(folder: Path, day: int) -> None:
    rng = np.random.default_rng(day)
    people = pd.read_csv(VISITS / "truth.csv").sample(2000, random_state=rng)
    for name, source in MODELS.items():
        rows = people.merge(pd.read_csv(VISITS / f"{source}.csv"), on="id")[["id", "frequent", "health", "y_score"]]
        if name == "production" and day in BROKEN:
            rows["y_score"] = np.where(rng.random(len(rows)) < 0.8, rng.permutation(rows.y_score), rows.y_score)
        rows.to_csv(folder / f"{name}.csv", index=False)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["NIGHT"] = folder
        for day in NIGHTS:
            write_night(Path(folder), day)
            formats = None if day == NIGHTS[-1] else "json"
            results = reporter.build(HERE / "nightly.yaml", formats=formats, settings=[f"as_of=2026-03-{day:02}"])
            for gate in results.gates:
                if not gate["passed"]:
                    print(f"{results.as_of}: {gate['message']}")
    print(f"Built {len(NIGHTS)} nights in reports/nightly")


if __name__ == "__main__":
    main()
