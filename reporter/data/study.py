"""A study as it was read: test sets, whose models have runs. This is all that the analysis knows of the files."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from reporter.config.keys import Cut, Threshold
from reporter.core.dataset import Dataset, Problem
from reporter.core.groups import Blocks
from reporter.core.parts import Parts
from reporter.results.results import ALL
from reporter.results.rows import Finding, InputInfo

Output = Literal["predicted", "scores", "probabilities"]


@dataclass(frozen=True)
class Run:
    """One training of a model, as predicted on one sample."""

    model: str
    name: str | None  # None for a model that is not divided into runs
    outputs: frozenset[str]  # what metrics can use, each an `Output`
    scale: str
    threshold: float | None  # on the scale of its file
    predicted_rows: int  # of the rows with an actual value, before incomplete rows were left out
    unlabelled_rows: int  # predicted, but without an actual value
    reading: str  # a sentence on which file and columns it came from
    rule: Threshold | None = None  # the config's, for its threshold
    origin: str = ""  # where its threshold came from, in words


@dataclass(frozen=True)
class Sample:
    """Rows that several runs predicted, joined. `runs` has the order of `Dataset.runs`."""

    parts: Parts[Dataset]
    problem: Problem
    runs: Sequence[Run]
    rows: int
    labelled_rows: int  # with an actual value, before incomplete rows were left out
    left_out: int  # by `missing: drop`
    fingerprint: str  # of the ids and actual values
    roles: Mapping[str, Sequence[str]]  # the columns that hold weight, cluster, fold and time, where there are any
    dated: bool  # whether the time is in seconds since 1970
    folds_per_repeat: int | None  # the k of k-fold cross-validation
    searchable: Sequence[str]  # the columns that `slices: auto` may use
    inputs: Sequence[InputInfo]
    reading: Mapping[str, str]  # topic: what was inferred or done
    findings: Sequence[Finding]  # about the input
    slices: Sequence[Cut] = ()  # that the task always shows
    blocks: Blocks | None = None
    caveats: Sequence[str] = ()  # sentences that limit the verdict


@dataclass(frozen=True)
class NamedSet:
    """A test set. It is read when its samples are asked for, so that only one is in memory at a time.

    It has one sample with every run of every model; or, with random splits, a sample per run with every model.
    """

    name: str | None  # None where the study has one set without a name
    training: bool  # named like `train`
    samples: Callable[[], Iterator[Sample]]


@dataclass(frozen=True)
class Model:
    name: str
    notes: str
    metadata: Mapping[str, Any]


@dataclass(frozen=True)
class Study:
    task: str
    models: Sequence[Model]
    baseline: str
    test_sets: Sequence[NamedSet]
    decide_on: str | None  # a test set's name, or "all"; None without named sets
    random_splits: bool  # `test_share` is set, or runs hold different rows
    inputs: Sequence[InputInfo]  # every file once
    caveats: Sequence[str] = ()  # sentences for page one, such as that guessed test sets are averaged
    columns: Mapping[str, str] = field(default_factory=dict)  # by role, those that a config could name for all files
    sliceable: Sequence[str] = ()  # columns worth suggesting as slices

    @property
    def deciding_sets(self) -> list[NamedSet]:
        """Training rows decide nothing, unless they are asked for by name or there are no others."""
        if self.decide_on != ALL:
            return [own for own in self.test_sets if own.name == self.decide_on]
        return [own for own in self.test_sets if not own.training] or list(self.test_sets)
