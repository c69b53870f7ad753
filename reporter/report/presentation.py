"""What a task, or a user, adds to a report."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from reporter.report.blocks import Block

if TYPE_CHECKING:
    from reporter.report.report import Report


@dataclass(frozen=True)
class Section:
    """The function's name is the section's id in `output.sections`. A section that yields nothing is left out."""

    title: str
    write: "Callable[[Report], Iterable[Block]]"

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


USER_SECTIONS: dict[str, Section] = {}
UserWriter = Callable[["Report"], Iterable[Any]]


def section(title: str) -> Callable[[UserWriter], UserWriter]:
    """Add a section to every report that this process renders, or replace the one that has the function's name.

    The function takes a `Report`, and yields text, DataFrames, functions that draw on an Axes, or blocks.
    """

    def declare(write: UserWriter) -> UserWriter:
        USER_SECTIONS[write.__name__] = Section(title, write)
        return write

    return declare
