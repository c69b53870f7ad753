"""What is known of one test set, or of one random split of it, once its rows are gone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from reporter.analysis.choose import Choice
from reporter.analysis.leader import Standing
from reporter.analysis.search import Candidate
from reporter.analysis.slicing import Coder
from reporter.core.table import Table
from reporter.data.study import Run
from reporter.results.rows import ClassInfo, Example, Finding, InputInfo
from reporter.tasks.exhibits import Exhibits


@dataclass(frozen=True)
class Kept:
    """How many rows `missing: drop` left."""

    rows: int
    left_out: int
    labelled: int  # with an actual value
    predicted: Sequence[tuple[str, int]]  # for each run, its model and how many of those it predicted


@dataclass(frozen=True)
class Evaluation:
    choice: Choice
    tables: Sequence[Table]  # the overall one, those of the config's `declared_slices`, and then any others
    standing: Standing
    rows: int
    weighted: bool
    fingerprint: str
    classes: list[ClassInfo]
    positive: str | None
    runs: Sequence[Run]
    kept: Sequence[Kept]  # of each sample
    newest_date: str | None
    coders: Mapping[str, Coder]  # by cut, so that the next sample gets the same groups
    confirmed: Sequence[Candidate]  # by the search
    exhibits: Exhibits
    examples: Sequence[Example]
    inputs: Sequence[InputInfo]
    reading: Mapping[str, str]
    findings: Sequence[Finding]  # those that needed the rows
    caveats: Sequence[str]


Evaluations = Mapping[str | None, Evaluation]  # by test set; None also stands for the summary over all
