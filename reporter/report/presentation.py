"""What a task adds to a report."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from reporter.report.blocks import Block

if TYPE_CHECKING:
    from reporter.report.report import Report


@dataclass(frozen=True)
class Section:
    """The function's name is the section's id in `output.sections`. A section that yields nothing is left out."""

    title: str
    write: "Callable[[Report], Iterable[Block]]"
    per_set: bool = False  # shows one test set's rows, so where all sets decide it is written for single sets
    one_run: bool = False  # shows stored chart data, which is of each model's middle run
    findings: Sequence[str] = ()  # the kinds of finding that it is the evidence for

    @property
    def id(self) -> str:
        return self.write.__name__


@dataclass(frozen=True, kw_only=True)
class Presentation:
    """A task's part of the report. Its sections follow the shared evidence, and one with a shared id continues that."""

    sections: Sequence[Section]
    describe: "Callable[[Report], str]"  # the task in a few words, for the subtitle
    terms: str = ""  # what the names in its metrics' formulas mean
    row: str = "test row"  # what `Results.rows` counts
    worst_rows: str = "largest errors"  # completes "Each model's ..."


USER_SECTIONS: dict[str, Section] = {}  # by id
