"""The labels that the survey found in a test set's files, beside those that the config states."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from reporter.core.text import fold, quote
from reporter.data import conventions
from reporter.data.classes import Classes, is_fraction, is_number, one_spelling, present
from reporter.data.questions import Answer, ask
from reporter.data.reading import Evidence
from reporter.data.tables import Table
from reporter.data.values import cells
from reporter.errors import InputError


@dataclass(frozen=True)
class Labels:
    evidence: Evidence

    @cached_property
    def stated(self) -> list[str]:
        return [cells.label(label) for label in self.evidence.project.config.classes or []]

    @cached_property
    def actual_columns(self) -> list[tuple[Table, str]]:
        return [(table, name) for table in self.evidence.tables for name in table.layout.claim.actual]

    @cached_property
    def predicted_columns(self) -> list[tuple[Table, str]]:
        return [(own.table, own.outputs.predicted) for own in self.evidence.members if own.outputs.predicted]

    @cached_property
    def actual(self) -> set[str]:
        spelled = {frozenset(self.spellings(table, name).values()) for table, name in self.actual_columns}
        if labels := one_spelling({label for own in spelled for label in present(own, self.stated)}):
            return labels
        problem = "every actual value is missing. Check the job that wrote it."
        sets = dict.fromkeys(table.test_set for table in self.evidence.study_tables)
        if others := [name for name in sets if name and name != self.evidence.members[0].table.test_set]:
            raise ask(self.where, problem, Answer("To leave this test set out", {"test_sets": others}))
        raise InputError(f"{self.where}: {problem}")

    @cached_property
    def predicted(self) -> set[str]:
        columns = (column for column in self.predicted_columns if not self.fractional(*column))
        return {label for column in columns for label in self.of(*column)}

    @cached_property
    def continuous(self) -> bool:
        return _mostly_amounts(self.actual.difference(self.stated), self.actual_columns[0][0].source.decimal)

    @property
    def where(self) -> str:
        table, name = self.actual_columns[0]
        return f"{table.name}, column {quote(name)}"

    def recoding(self, table: Table) -> dict[str, str]:
        return {cells.label(old): cells.label(new) for old, new in table.source.inputs[0].settings.relabel.items()}

    def spellings(self, table: Table, column: str) -> Mapping[str, str]:
        """What each of a column's labels stands for, after `relabel`."""
        seen, recoding = table.labels[column], self.recoding(table)
        old = Classes(recoding)
        if recoding and column in table.layout.claim.actual:
            # A file's actual values may be right as they are, and only its predictions in another coding.
            alike = all(label in old for label in present(seen))
            shuffled = all(label in old for label in recoding.values()) and not self.evidence.project.truths
            recoding = recoding if alike and not shuffled else {}
        if not recoding:
            return {label: label for label in seen}
        return {label: label if (at := old.find(label)) is None else recoding[old.labels[at]] for label in seen}

    def of(self, table: Table, column: str) -> set[str]:
        """Without the missing ones."""
        return present(set(self.spellings(table, column).values()), {*self.stated, *self.actual})

    def fractional(self, table: Table, column: str) -> bool:
        """Fractions, unless they are classes."""
        return _mostly_amounts(self.of(table, column) - {*self.stated, *self.actual}, table.source.decimal)

    def place(self, label: str) -> str:
        """The file, line and column where an actual value first occurs."""
        holders = (column for column in self.actual_columns if label in column[0].labels[column[1]])
        table, name = next(holders, self.actual_columns[0])
        return table.source.place_of(label, name)

    @property
    def odd_place(self) -> str:
        """The place of an actual value beside a usual pair, such as a dash among 0 and 1; else the column."""
        for pair in conventions.KNOWN_PAIRS:
            others = [label for label in sorted(self.actual) if fold(label) not in pair]
            if others and len(others) == len(self.actual) - 2:
                return self.place(others[0])
        return self.where


def _mostly_amounts(labels: set[str], decimal: str | None) -> bool:
    """1.5 beside mostly words is a label."""
    return any(is_fraction(text, decimal) for text in labels) and 2 * sum(map(is_number, labels)) >= len(labels)
