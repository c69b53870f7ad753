"""The lift table: the rows in ten bands of their score, most likely positive first."""

import numpy as np

from reporter.data.study import Run
from reporter.results.rows import Band
from reporter.tasks.classification.cuts import Cuts

BANDS = 10


def lift_table(cuts: Cuts, run: Run) -> list[Band]:
    """Rows with one score all go to the first band that any of them would be in, which can leave a later band empty."""
    starts = cuts.quantiles(np.arange(BANDS - 1, -1, -1) / BANDS + 1e-11)
    hits, alarms = cuts.flagged(starts)
    if not hits[-1]:
        return []
    rows, positives = np.diff(hits + alarms, prepend=0), np.diff(hits, prepend=0)
    thresholds = cuts.stated(starts)
    return [
        Band(
            model=run.model,
            test_set=None,
            run=run.name,
            band=at + 1,
            rows=_count(rows[at]),
            positives=_count(positives[at]),
            lift=float(positives[at] / rows[at] * (hits[-1] + alarms[-1]) / hits[-1]),
            captured=float(hits[at] / hits[-1]),
            threshold=thresholds[at],
        )
        for at in np.flatnonzero(rows > 0).tolist()
    ]


def _count(weight: float) -> int | float:
    return int(weight) if weight == int(weight) else float(weight)
