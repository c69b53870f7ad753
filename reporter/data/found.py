"""The labels that the survey found in all the files, beside those that the config states."""

from collections.abc import Iterator

from reporter.config.project import Project
from reporter.core.text import fold, quote
from reporter.data import conventions
from reporter.data.classes import is_fraction, is_number, one_spelling, present
from reporter.data.roles import Outputs
from reporter.data.sources import Source
from reporter.data.survey import Seen
from reporter.data.values import cells


class Found:
    """`at` is the index of a source."""

    def __init__(self, project: Project, sources: list[Source], seen: list[Seen]) -> None:
        self.project, self.config, self.sources, self.seen = project, project.config, sources, seen
        self.stated = [cells.label(label) for label in self.config.classes or []]
        self.actual_columns = [(at, name) for at, source in enumerate(sources) for name in source.roles.actual]
        self.actual: set[str] = set()
        self.actual = one_spelling({label for at, name in self.actual_columns for label in self.labels(at, name)})
        self.where = f"{sources[0].name}, column {quote(self.actual_columns[0][1])}"

    def labels(self, at: int, column: str) -> set[str]:
        return present(self.seen[at]["labels", column], {*self.stated, *self.actual})

    def fractional(self, at: int, column: str) -> bool:
        """Fractions, unless they are labels: 1.5 beside mostly words, or among the listed classes."""
        labels, decimal = self.labels(at, column).difference(self.stated), self.sources[at].decimal
        return any(is_fraction(text, decimal) for text in labels) and 2 * sum(map(is_number, labels)) >= len(labels)

    @property
    def continuous(self) -> bool:
        return any(self.fractional(at, name) for at, name in self.actual_columns)

    def models(self) -> Iterator[tuple[int, int, Outputs]]:
        """Each model's source, its index in the config, and its columns."""
        return (
            (at, m, outputs) for at, source in enumerate(self.sources) for m, outputs in source.roles.models.items()
        )

    def predicted(self) -> set[str]:
        columns = ((at, name) for at, _, outputs in self.models() for name in outputs.predicted)
        return {label for at, name in columns if not self.fractional(at, name) for label in self.labels(at, name)}

    def place(self, label: str, columns: list[tuple[int, str]] | None = None) -> str:
        """The file, line and column where a label first occurs; by default, among the actual values."""
        holders = ((at, name) for at, name in columns or self.actual_columns if label in self.labels(at, name))
        at, name = next(holders, self.actual_columns[0])
        return f"{self.sources[at].place_of(label, name)}, column {quote(name)}"

    @property
    def odd_place(self) -> str:
        """The place of an actual value beside a usual pair, such as a dash among 0 and 1; else the column."""
        for pair in conventions.KNOWN_PAIRS:
            others = [label for label in sorted(self.actual) if fold(label) not in pair]
            if others and len(others) == len(self.actual) - 2:
                return self.place(others[0])
        return self.where
