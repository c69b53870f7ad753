"""A file's columns, and handing them out to roles."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property

from reporter.config.keys import Columns, Config
from reporter.config.yaml_text import Place
from reporter.core.text import did_you_mean, fold, quote, quoted
from reporter.data import conventions
from reporter.data.classes import is_number
from reporter.data.conventions import key
from reporter.data.questions import Questions, name_columns
from reporter.data.values import cells
from reporter.errors import InputError


@dataclass(frozen=True)
class Header:
    file: str
    head: Mapping[str, Sequence[str]]  # each column's first rows, as text; a column of lists has none
    decimal: str | None
    named: bool  # or else the columns are called by their positions
    roles: Mapping[str, Sequence[str]] = field(default_factory=dict)  # those that the format itself states

    @property
    def names(self) -> list[str]:
        return list(self.head)

    @cached_property
    def _by_spelling(self) -> dict[str, list[str]]:
        columns: dict[str, list[str]] = {}
        for name in self.head:
            for spelling in {key(name), key(fold(name))}:
                columns.setdefault(spelling, []).append(name)
        return columns

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.file}: {problem}")

    def lookup(self, name: str) -> str | None:
        """The column of this name, in any letter case and with spaces for underscores."""
        if name in self.head:
            return name
        columns = self._by_spelling.get(key(name)) or self._by_spelling.get(key(fold(name)), [])
        if not columns and conventions.UNNAMED.fullmatch(fold(name)):  # each format has its own name for an index
            columns = [own for own in self.head if conventions.UNNAMED.fullmatch(fold(own))]
        if len(columns) > 1:
            raise self.error(f"{quote(name)} could be the column {quoted(columns, word='or')}. Spell it exactly.")
        return columns[0] if columns else None

    def require(self, name: str, role: str) -> str:
        if column := self.lookup(name):
            return column
        raise self.error(
            f"there is no column {quote(name)}, which `columns.{role}` names. {did_you_mean(name, self.head)}"
        )

    def labels(self, column: str) -> set[str]:
        return {cells.label(text, self.decimal) for text in set(self.head[column])}

    def numbers(self, column: str, rows: int) -> list[float]:
        """The first values, with 0 for what is no number."""
        return [cells.as_number(text, self.decimal) or 0 for text in self.head[column][:rows]]

    def holds_numbers(self, column: str) -> bool:
        """A column that starts empty may."""
        filled = [text for text in self.head[column] if text and not cells.is_null_word(text)][:20]
        return bool(self.head[column]) and (not filled or any(map(is_number, filled)))

    def holds_fractions(self, column: str) -> bool:
        return any(value % 1 for value in self.numbers(column, 20))

    def is_unique(self, column: str) -> bool:
        return len(set(self.head[column])) == len(self.head[column]) > 1


def merged(general: Columns, own: Columns) -> Columns:
    return general.model_copy(update={role: getattr(own, role) for role in own.model_fields_set})


def named_columns(value: object) -> list[str]:
    """Every column that a `columns` setting mentions."""
    if isinstance(value, Columns):
        value = value.model_dump(exclude_none=True)
    if isinstance(value, dict | list):
        return [name for item in (value.values() if isinstance(value, dict) else value) for name in named_columns(item)]
    return [value] if isinstance(value, str) and value else []


def _named_like(columns: Sequence[str], forms: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(name for form in forms for name in columns if _fits(key(name), form)))


def _fits(name: str, form: str) -> bool:
    """Compiling a pattern for every plain name would take longer than reading a small file."""
    return form.strip("*").partition("*")[0] in name and fnmatchcase(name, form)


class Finder:
    """Hands out one file's columns to roles, each once, and notes what it cannot tell."""

    def __init__(
        self, header: Header, config: Config, entry: Place, own: Sequence[Columns], labels: Collection[str]
    ) -> None:
        """`own` has the settings of each entry that names the file, and `labels` the actual values seen so far."""
        self.header, self.config, self.entry, self.own, self.labels = header, config, entry, own, labels
        self.columns = merged(config.columns, own[0])
        self.holds_models = entry[0] == "models"
        self.beside_truth = self.holds_models and config.truth is not None
        self.sliced = {header.lookup(cut.column) for cuts in config.declared_slices for cut in cuts}
        self.taken: set[str] = set()
        self.filtered: set[str] = set()  # by `where`
        self.questions = Questions()

    @property
    def free(self) -> list[str]:
        return [name for name in self.header.head if name not in self.taken and name not in self.filtered]

    def take(self, name: str, role: str) -> str:
        self.taken.add(column := self.header.require(name, role))
        return column

    def reserve_named(self) -> None:
        """A column that the config gives a role is no candidate for another."""
        named = (name for own in self.own for name in named_columns(merged(self.config.columns, own)))
        if self.holds_models:  # a truth's column may well be named like the predictions
            self.taken.update(filter(None, map(self.header.lookup, named)))

    def candidates(self, forms: Iterable[str]) -> list[str]:
        """The free columns with one of these names, in which * stands for any text; in the order of the names."""
        return _named_like(self.free, forms)

    def key_candidates(self, forms: Iterable[str]) -> list[str]:
        """The same with the columns of `where`, for a role that a column keeps when only some values are wanted."""
        return _named_like([name for name in self.header.head if name not in self.taken], forms)

    def choose(self, role: str, candidates: Sequence[str]) -> str | None:
        """The one candidate for a role. A column to slice by yields to any other."""
        candidates = [name for name in candidates if name not in self.sliced] or candidates
        if len(candidates) > 1:
            self.questions.add(
                self.header.file,
                f"{quoted(candidates)} could each be the {role} column.",
                *(name_columns(f"If it is {quote(name)}", **{role: name}) for name in candidates[:3]),
            )
        self.taken.update(candidates)
        return candidates[0] if candidates else None

    def matching(self, pattern: str, placeholder: str) -> dict[str, str]:
        """The free columns whose names fit a pattern such as p_{class}, by the text in place of the placeholder."""
        ends = (re.escape(end).replace("_", "[_ ]") for end in pattern.split(placeholder, 1))
        form = re.compile("(.+)".join(ends), re.IGNORECASE)
        return {cells.label(match[1]): name for name in self.free if (match := form.fullmatch(name))}
