"""Which column plays which role in a file: first what the config says, then the usual names among the rest."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from reporter.config.keys import Columns, Config
from reporter.config.yaml_text import flow
from reporter.core.text import did_you_mean, fold, quote, quoted
from reporter.data import conventions
from reporter.data.classes import is_number
from reporter.data.conventions import key
from reporter.data.formats.reader import Reader
from reporter.data.values import cells
from reporter.errors import InputError

SHARED_ROLES = ("weight", "cluster", "fold", "time")
ENTRY = re.compile(r"(.+)\[(\d+)\]")  # of a column of vectors
OUTPUT_ROLES = ("predicted", "score", "probabilities")


@dataclass
class Outputs:
    """The columns of one model. A multilabel task has one predicted column per class, other tasks at most one."""

    predicted: list[str] = field(default_factory=list)
    score: str | None = None
    probabilities: dict[str, str] = field(default_factory=dict)  # label: column
    vector: str | None = None  # a column whose cells hold one probability per class
    confidence: str | None = None  # the probability of the predicted class
    candidates: dict[str, dict[str, str]] = field(default_factory=dict)  # by prefix; the labels decide among them
    summing: set[str] = field(default_factory=set)  # the prefixes whose columns add up to 1
    guessed: set[str] = field(default_factory=set)

    @property
    def columns(self) -> list[str]:
        possible = [column for found in self.candidates.values() for column in found.values()]
        single = filter(None, [self.score, self.vector, self.confidence])
        return [*self.predicted, *single, *([] if self.vector else self.probabilities.values()), *possible]


@dataclass
class Roles:
    id: list[str] = field(default_factory=list)
    actual: list[str] = field(default_factory=list)
    shared: dict[str, list[str]] = field(default_factory=dict)  # weight, cluster, fold and time
    models: dict[int, Outputs] = field(default_factory=dict)  # by the model's index in the config
    extras: dict[str, str] = field(default_factory=dict)  # slice name: column
    witnesses: list[str] = field(default_factory=list)  # unique values that can show a wrong row order

    @property
    def assigned(self) -> list[str]:
        outputs = [column for model in self.models.values() for column in model.columns]
        shared = [column for columns in self.shared.values() for column in columns]
        return [*self.id, *self.actual, *outputs, *shared]


def merged(general: Columns, own: Columns) -> Columns:
    return general.model_copy(update=own.model_dump(exclude_unset=True))


def named_columns(columns: Columns) -> list[str]:
    values = columns.model_dump(exclude_none=True).values()
    return [n for v in values for n in ([v] if isinstance(v, str) else v.values() if isinstance(v, dict) else v)]


class Finder:
    """Finds the roles in one file. `labels` are class labels seen so far, for columns named after them."""

    def __init__(self, reader: Reader, config: Config, labels: Collection[str]) -> None:
        self.reader, self.config = reader, config
        self.labels = {fold(label) for label in labels}
        self.taken: set[str] = set()
        self.classes = list(config.classes or []) if config.task == "multilabel" else []
        self.by_key: dict[str, list[str]] = {}
        self.names = list(reader.head)
        for name in self.names:
            self.by_key.setdefault(key(name), []).append(name)

    def lookup(self, name: str) -> str | None:
        if name in self.names:
            return name
        found = self.by_key.get(key(name), [])
        if not found and conventions.UNNAMED.fullmatch(fold(name)):  # each format has its own name for an index
            found = [own for own in self.names if conventions.UNNAMED.fullmatch(fold(own))]
        if len(found) > 1:
            raise self.reader.error(f"{quote(name)} could be the column {quoted(found, word='or')}. Spell it exactly.")
        return found[0] if found else None

    def require(self, name: str, role: str) -> str:
        if column := self.lookup(name):
            return column
        raise self.reader.error(
            f"there is no column {quote(name)}, which `columns.{role}` names. {did_you_mean(name, self.names)}"
        )

    def find(self, own: Columns, models: dict[int, Columns], is_first: bool) -> Roles:
        """`own` overrides the config's columns for this file, and `models` for each model in it."""
        columns = merged(self.config.columns, own)
        has_truth = bool(models and self.config.truth)
        roles = Roles(id=[self.require(name, "id") for name in columns.id or []])
        for role in SHARED_ROLES:
            value = getattr(columns, role) or []
            names = [value] if isinstance(value, str) else value
            if names and (role in own.model_fields_set or all(map(self.lookup, names))):
                roles.shared[role] = [self.require(name, role) for name in names]
        roles.models = {index: self._stated_outputs(model) for index, model in models.items()}
        self.taken = set(roles.assigned)
        if columns.actual and (not has_truth or own.actual):
            roles.actual = self._per_class(columns.actual, "actual")
        self.taken.update(roles.actual)

        if columns.id is None:
            found = self._guess("id")
            repeats = [name for name in roles.shared.get("fold", []) if conventions.REPEAT.fullmatch(fold(name))]
            roles.id = found and repeats * (not self.config.truth) + found  # a row recurs in each repeat
        if not roles.actual:
            roles.actual = self._guess_actual(columns.actual, has_truth)
        if not roles.actual and not has_truth:
            raise self._unknown("actual", "the actual values", "" if is_first else ", or name a `truth:` file")
        if not self.classes:
            self.labels |= {
                fold(cells.label(text, self.reader.decimal)) for c in roles.actual for text in self.reader.head[c]
            }
        unassigned = set(self.taken)
        for outputs in roles.models.values():
            self.taken = set(unassigned)
            if not (outputs.columns and len(models) > 1):  # other columns of a shared file belong to other models
                self._guess_outputs(outputs)
            if has_truth and outputs.guessed == set(outputs.columns):
                self._take_only_column(outputs, roles)
            if not outputs.columns:
                raise self._unknown("predicted", "the predictions", " (or `score`, or `probabilities`)")
            if not has_truth and set(outputs.columns) & set(roles.actual):
                raise self.reader.error(
                    f"{quoted(roles.actual, 3)} would be both the actual and the predicted values. "
                    "Name others under `columns`."
                )
        if any(set(outputs.columns) & set(roles.actual) for outputs in roles.models.values()):
            roles.actual = []
        return roles

    def _per_class(self, name: str, role: str) -> list[str]:
        if self.classes and "{class}" not in name:
            raise self.reader.error(
                f"a multilabel task needs a pattern for `columns.{role}`, such as '{name}_{{class}}'."
            )
        return [self.require(name.replace("{class}", label), role) for label in self.classes or [""]]

    def _guess_per_class(self, patterns: Iterable[str]) -> list[str]:
        for pattern in patterns:
            found = [self.lookup(pattern.replace("{class}", label)) or "" for label in self.classes]
            if all(found) and not self.taken.intersection(found):
                self.taken.update(found)
                return found
        return []

    def _guess(self, role: str, names: Collection[str] = ()) -> list[str]:
        free = [name for name in self.names if name not in self.taken]
        found = [name for name in free if key(name) in (names or conventions.NAMES[role])]
        sliced = {self.lookup(cut.column) for cuts in self.config.declared_slices for cut in cuts}
        found = [name for name in found if name not in sliced] or found * (role in ("actual", "predicted"))
        if len(found) > 1:
            raise self.reader.error(
                f"{quoted(found)} could each be the {role} column. Choose one: `columns: {{{role}: {flow(found[0])}}}`."
            )
        self.taken.update(found)
        return found

    def _guess_actual(self, stated: str | None, has_truth: bool) -> list[str]:
        if self.classes:
            return self._guess_per_class([stated] if stated else conventions.LABEL_PATTERNS["actual"])
        if stated:
            return self._guess("actual", [key(stated)])
        if found := self._guess("actual"):
            return found
        if self.by_key.keys() >= conventions.OPENML_MARKS:
            return self._guess("actual", [conventions.OPENML_ACTUAL])
        return [] if has_truth else self._guess("actual", conventions.LAST_RESORT["actual"])

    def _stated_outputs(self, own: Columns) -> Outputs:
        """A role named for every file may be absent from a file whose model names a column of its own."""
        columns = merged(self.config.columns, own)
        outputs = Outputs()
        for role in OUTPUT_ROLES:
            if not (value := getattr(columns, role)):
                continue
            try:
                if role == "predicted":
                    outputs.predicted = self._per_class(value, role)
                elif role == "score":
                    outputs.score = self.require(value, role)
                else:
                    self._stated_probabilities(outputs, value, columns)
            except InputError:
                if role in own.model_fields_set or not own.model_fields_set.intersection(OUTPUT_ROLES):
                    raise
        return outputs

    def _stated_probabilities(self, outputs: Outputs, value: str | dict[str, str], columns: Columns) -> None:
        role = "probabilities"
        entries = [ENTRY.fullmatch(name) for name in value.values()] if isinstance(value, dict) else []
        if len({entry and entry[1] for entry in entries}) == 1 and entries[0] and not self.lookup(entries[0][0]):
            outputs.vector = self.require(entries[0][1], role)
            outputs.probabilities = {
                cells.label(label): f"{outputs.vector}[{int(entry[2])}]"
                for label, entry in zip(value, filter(None, entries), strict=True)
            }
        elif isinstance(value, dict):
            outputs.probabilities = {cells.label(label): self.require(name, role) for label, name in value.items()}
        elif self.classes:
            outputs.probabilities = dict(zip(self.classes, self._per_class(value, role), strict=True))
        elif "{class}" not in value and self._holds_numbers(self.require(value, role)):
            outputs.score = self.require(value, role)
        elif "{class}" not in value:
            outputs.vector = self.require(value, role)
        else:
            self.taken = {self.lookup(name) or "" for name in named_columns(columns)}
            before, _, after = value.partition("{class}")
            found = self._matching(before, after)
            if not found:
                raise self.reader.error(
                    f"no column fits {quote(value)}, which `columns.{role}` names. It has {quoted(self.names)}."
                )
            if len(before + after) > 1:
                outputs.probabilities = found
            else:
                self._add_candidates(outputs, before, found)

    def _matching(self, prefix: str, suffix: str = "") -> dict[str, str]:
        """The free columns of numbers whose names have this form, by the label in their name."""
        form = re.compile("(.+)".join(re.escape(end).replace("_", "[_ ]") for end in (prefix, suffix)), re.IGNORECASE)
        reserved = {conventions.CONFIDENCE, *conventions.ROLE_NAMES}
        return {
            cells.label(match[1]): name
            for name in self.names
            if name not in self.taken and (match := form.fullmatch(name)) and key(name) not in reserved
            if len(prefix + suffix) > 1 or self._holds_numbers(name)
        }

    def _holds_numbers(self, name: str) -> bool:
        """A column that starts empty may."""
        head = self.reader.head[name]
        filled = [text for text in head if text and not cells.is_null_word(text)][:20]
        return bool(head) and (not filled or any(map(is_number, filled)))

    def _guess_outputs(self, outputs: Outputs) -> None:
        before = set(outputs.columns)
        has_scores = bool(before - set(outputs.predicted))
        if self.classes:
            outputs.predicted = outputs.predicted or self._guess_per_class(conventions.LABEL_PATTERNS["predicted"])
            if not has_scores:
                found = self._guess_per_class(conventions.LABEL_PATTERNS["probabilities"])
                outputs.probabilities = dict(zip(self.classes, found, strict=False))
        else:
            outputs.predicted = outputs.predicted or self._guess("predicted")
            if not has_scores and self.config.task != "regression":
                self._guess_scores(outputs, labels_stated=bool(before))
        outputs.guessed = set(outputs.columns) - before

    def _guess_scores(self, outputs: Outputs, labels_stated: bool) -> None:
        outputs.confidence = self.lookup(conventions.CONFIDENCE)
        if outputs.confidence or labels_stated:
            self.taken.add(self.lookup(conventions.VAGUE_SCORE) or "")
        for name in self._guess("score"):
            sample = self.reader.head[name]
            if not sample or any(text.startswith("[") for text in sample):
                outputs.vector = name
            else:
                outputs.score = name
        labels = self._likely_labels
        for prefix in (*conventions.PROBABILITY_PREFIXES, *conventions.LOOSE_PREFIXES):
            found = self._matching(prefix)
            lone = [label for label in found if label.isdigit() or fold(label) in labels] == ["0"]
            if not prefix and (lone or not self.reader.request.options.header):
                continue  # a position, such as pandas gives a column without a name, is no class
            if found and (prefix in conventions.PROBABILITY_PREFIXES or labels.intersection(map(fold, found))):
                self._add_candidates(outputs, prefix, found)

    def _add_candidates(self, outputs: Outputs, prefix: str, found: dict[str, str]) -> None:
        """Columns that add up to 1 are all probabilities, also one whose class is not in the data."""
        shares = {}
        for label, name in found.items() if prefix not in conventions.PROBABILITY_PREFIXES else ():
            values = [cells.as_number(text, self.reader.decimal) or 0 for text in self.reader.head[name][:50]]
            if (
                values
                and 0 <= min(values) <= max(values) <= 1
                and (any(values) or label.isdigit() or fold(label) in self.labels)
            ):
                shares[label] = values
        if len(shares) > 1 and all(abs(sum(row) - 1) < 0.02 for row in zip(*shares.values(), strict=False)):
            found = {label: found[label] for label in shares}
            outputs.summing.add(prefix)
        outputs.candidates[prefix] = found

    def _take_only_column(self, outputs: Outputs, roles: Roles) -> None:
        """Beside a truth file, a submission's only column is its prediction, whatever its name."""
        shared = [column for columns in roles.shared.values() for column in columns]
        rest = [n for n in self.names if n not in (*roles.id, *shared) and not conventions.INDEX.fullmatch(fold(n))]
        named = (fold(label) for found in outputs.candidates.values() for label in found)
        is_score = (
            outputs.vector
            or self._likely_labels.intersection(named)
            or key(outputs.score or "") not in ("", conventions.VAGUE_SCORE)
        )
        if (not outputs.columns) if self.classes else (len(rest) == 1 and not is_score):
            outputs.predicted = roles.actual if self.classes else rest
            outputs.score, outputs.confidence, outputs.candidates = None, None, {}
            outputs.guessed = set(outputs.predicted)

    @property
    def _likely_labels(self) -> set[str]:
        """The labels seen, and the other half of any usual pair."""
        return self.labels | {label for pair in conventions.KNOWN_PAIRS if self.labels & set(pair) for label in pair}

    def _unknown(self, role: str, what: str, other_way: str) -> InputError:
        names = self.names
        fix = f"Name it with `columns: {{{role}: NAME}}`{other_way}."
        if self.classes:
            fix = f"Give one column per class, named by a pattern: `columns: {{{role}: 'NAME_{{class}}'}}`."
        elif any(cells.as_number(name) is not None for name in names):
            fix += " If the first line is data, add `read: {header: false}` and name columns by position."
        return self.reader.error(f"none of its columns ({quoted(names, 20)}) is known to hold {what}. {fix}")
