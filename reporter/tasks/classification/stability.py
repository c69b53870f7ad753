"""The population stability index: how far a run's scores have moved since the study's first test set."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from reporter.core.arrays import Array
from reporter.core.dataset import Dataset
from reporter.core.groups import bin_of
from reporter.core.metric import Metric, metric
from reporter.core.quantiles import Run, quantiles
from reporter.core.sums import Sums
from reporter.core.text import count, shorten
from reporter.data.study import Sample
from reporter.results import Results
from reporter.results.rows import Finding, Value, finding
from reporter.tasks.facts import with_values
from reporter.tasks.task import SampleMetrics

BINS = 10
MODERATE, LARGE = 0.1, 0.25  # the customary marks
CHANCE = 0.001  # that a model's PSI on one test set is a finding by luck


@dataclass(frozen=True)
class Histogram:
    starts: Array  # of each bin but the first
    weights: Array
    rows: int

    @classmethod
    def of(cls, sample: Sample, run: int, starts: Array) -> "Histogram":
        return cls(starts, sample.parts.total(_weights, run, starts), sample.rows)

    @property
    def shares(self) -> Array:
        """An empty bin counts half a row."""
        return np.where(self.weights > 0, self.weights / self.weights.sum(), 0.5 / self.rows)

    def distance(self, other: "Histogram") -> float:
        terms = (self.shares - other.shares) * np.log(self.shares / other.shares)
        return float(terms[(self.weights > 0) | (other.weights > 0)].sum())


def _weights(data: Dataset, run: int, starts: Array) -> Array:
    return np.bincount(bin_of(data.runs[run].scores[0], starts), data.weight, len(starts) + 1)


def _sorted_scores(data: Dataset, run: int) -> list[Run]:
    return [Run.of(data.runs[run].scores[0], data.weight)]


def _deciles(sample: Sample, run: int) -> Histogram:
    """A bin ends with its decile. Where that is the highest score, the rows tied there get a bin of their own."""
    *ends, highest = quantiles(sample.parts.map(_sorted_scores, run), np.arange(1, BINS + 1)[None] / BINS)[0]
    return Histogram.of(sample, run, np.unique(np.minimum(np.nextafter(ends, np.inf), highest)))


@metric(
    "PSI",
    "lower",
    "Σ (share − first set's share) × ln(share / first set's share), over 10 bins",
    unit="number",
    needs="scores",
    in_groups=False,
    when=lambda problem: False,
    advice="It compares test sets, so name at least two.",
    undefined="the first test set has no scores of this run",
)
def psi(sums: Sums) -> Array:
    """The population stability index: how far the scores have moved since the first test set, whose deciles are the
    bins. By custom, under 0.1 is stable and over 0.25 a large shift. Chance alone keeps it above 0, so it has no
    interval."""
    return sums.exact(np.array([np.nan]))


def against(first_set: Sequence[Sample]) -> SampleMetrics:
    references: Mapping[tuple[str, str | None], Histogram] = {
        (run.model, run.name): _deciles(sample, at)
        for sample in first_set
        for at, run in enumerate(sample.runs)
        if "scores" in run.outputs
    }

    def shift(sample: Sample, at: int) -> float:
        run = sample.runs[at]
        reference = references.get((run.model, run.name))
        if reference is None or "scores" not in run.outputs:
            return np.nan
        return Histogram.of(sample, at, reference.starts).distance(reference)

    def metrics(sample: Sample) -> Sequence[Metric]:
        by_run = [shift(sample, at) for at in range(len(sample.runs))]
        return [with_values(replace(psi, when=lambda problem: True), by_run)]

    return metrics


def by_chance(results: Results, rows: int, chance: float) -> float:
    """The PSI that independent rows from an unchanged population pass with this chance."""
    return float(special.chdtri(BINS - 1, chance) * (1 / rows + 1 / results.test_sets[0]["rows"]))


def shifted_scores(results: Results) -> Iterator[Finding]:
    """One finding for each model that is charted, on the test set where its scores have moved most."""
    for model in results.featured:
        rows = (results.metric(model, psi.id, test_set=info["name"]) for info in results.test_sets[1:])
        if shifted := [row for row in rows if row and _has_shifted(results, row)]:
            worst = max(shifted, key=lambda row: row["value"] or 0)
            value, first = worst["value"] or 0, shorten(results.test_sets[0]["name"])
            size = "far" if value >= LARGE else "somewhat"
            detail = f"Their PSI is {value:.3f}; by custom {MODERATE} calls for a look and {LARGE} is a large shift."
            if len(shifted) > 1:
                detail += f" It passes {MODERATE} on {count(len(shifted) - 1, 'other test set')} too."
            title = f"The scores of {model} have moved {size} from {first} to {shorten(worst['test_set'] or '')}"
            yield {**finding("score_shift", model, title, detail), "test_set": worst["test_set"]}


def _has_shifted(results: Results, row: Value) -> bool:
    return (row["value"] or 0) >= max(MODERATE, by_chance(results, row["rows"], CHANCE))
