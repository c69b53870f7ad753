"""What a task is given to work out its charts' data, and what it hands back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from reporter.core.arrays import Array
from reporter.core.groups import Grouper
from reporter.core.measure import Measurer
from reporter.core.sums import Grouping, Sums
from reporter.data.study import Run, Sample
from reporter.results.rows import Band, Change, Confusion, Curves, Finding, Series


@dataclass(frozen=True)
class Scene:
    """One sample, measured."""

    sample: Sample
    grouper: Grouper
    measurer: Measurer
    overall: Grouping
    shown_runs: Mapping[str, int]  # by model, best first: the index of its middle run on the primary metric
    featured: Sequence[str]  # the leaders and the baseline
    charted: Sequence[str]  # the models to chart, with the baseline; none where a study has too many test sets
    examples: bool  # whether single rows may be shown

    def sums(self, model: str) -> Sums:
        return self.measurer.sums(self.overall, self.shown_runs[model])

    def run(self, model: str) -> Run:
        return self.sample.runs[self.shown_runs[model]]


@dataclass(frozen=True)
class Exhibits:
    """The analysis fills in each row's `test_set`."""

    findings: Sequence[Finding] = ()  # those that need the rows
    curves: Sequence[Curves] = ()
    confusion: Sequence[Confusion] = ()
    changes: Sequence[Change] = ()
    lift: Sequence[Band] = ()


def rounded(values: Array, digits: int = 4) -> Series:
    return [
        float(f"{value:.{digits}g}") if abs(value) < np.inf else None for value in np.asarray(values, float).tolist()
    ]
