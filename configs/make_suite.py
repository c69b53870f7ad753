"""Write a made-up language-model suite to configs/data/suite/. No real model was run."""

from pathlib import Path

import numpy as np
import pandas as pd

FOLDER = Path(__file__).parent / "data" / "suite"
ATTEMPTS, QUESTIONS_PER_PASSAGE = 4, 3
TASKS = {"arithmetic": (180, 0.3), "reading": (240, -0.2), "logic": (150, -0.8)}  # items, and how easy they are
MODELS = {"small": (0.0, 0.8), "small-tuned": (0.55, 0.9), "large": (1.3, 2.6)}  # skill, and typical seconds

for index, (task, (items, ease)) in enumerate(TASKS.items()):
    random = np.random.default_rng(index)
    passage = np.arange(items) // QUESTIONS_PER_PASSAGE
    is_long = (random.random(items) < 0.4)[passage]
    easiness = ease + random.normal(0, 0.8, items)[passage] + random.normal(0, 1.2, items) - 0.4 * is_long
    for model, (skill, seconds) in MODELS.items():
        forgetting = 1.8 * is_long if (model, task) == ("small-tuned", "reading") else 0
        chance = 1 / (1 + np.exp(-(easiness + skill - forgetting + random.normal(0, 0.7, items))))
        item = np.repeat(np.arange(items), ATTEMPTS)
        correct = random.random(len(item)) < chance[item]
        rows = {
            "id": item,
            "passage": passage[item],
            "length": np.where(is_long[item], "long", "short"),
            "attempt": np.tile(np.arange(1, ATTEMPTS + 1), items),
            "correct": correct.astype(int),
            "judge": np.round(2.4 + 1.5 * correct + 0.2 * skill + random.normal(0, 0.8, len(item))).clip(1, 5),
            "seconds": (seconds * np.where(is_long[item], 1.5, 1) * random.lognormal(0, 0.4, len(item))).round(2),
        }
        (FOLDER / model).mkdir(parents=True, exist_ok=True)
        pd.DataFrame(rows).to_csv(FOLDER / model / f"{task}.csv", index=False, float_format="%g")
