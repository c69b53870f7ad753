"""What the tasks' checks have in common."""

import math
from collections.abc import Iterator

from reporter.core.text import in_sentence
from reporter.results import Results
from reporter.results.rows import Finding, finding

MIN_PERFECT_ROWS = 20


def estimate(results: Results, model: str, metric: str) -> tuple[float, float, float]:
    """A value and the ends of its interval; NaN, which fails every comparison, where there is none."""
    row = results.metric(model, metric)
    numbers = (row["value"], row["low"], row["high"]) if row else (None, None, None)
    value, low, high = (math.nan if number is None else number for number in numbers)
    return value, low, high


def perfect_scores(results: Results, *metrics: str) -> Iterator[Finding]:
    if results.rows < MIN_PERFECT_ROWS:
        return
    for model in results.ranking:
        if perfect := [metric for metric in metrics if estimate(results, model, metric)[0] >= 1 - 1e-9]:
            yield finding(
                "perfect_score",
                model,
                f"{model} has a perfect {in_sentence(results.catalogue[perfect[0]]['title'])}",
                "That is rare on unseen data. Check that the actual values did not leak into its inputs or training "
                "rows.",
            )
