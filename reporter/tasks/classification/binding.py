"""What each model's columns mean, once the labels are known."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from reporter.core.text import fold, quote, quoted
from reporter.data import conventions
from reporter.data.classes import Classes, in_order, is_number, known_pair, one_spelling
from reporter.data.questions import Answer, ask, name_columns
from reporter.data.tables import Member
from reporter.errors import InputError
from reporter.tasks.classification.families import Family
from reporter.tasks.label_survey import Labels


class Cell(NamedTuple):
    """Where a class's probability is: a column, or one entry of a column of vectors."""

    column: str
    entry: int | None = None

    def __str__(self) -> str:
        return self.column if self.entry is None else f"{self.column}[{self.entry}]"


@dataclass(frozen=True)
class Bound:
    predicted: str | None = None
    score: str | None = None  # of the positive class
    confidence: str | None = None  # the probability of the predicted class
    probabilities: Mapping[str, Cell] = field(default_factory=dict)  # by class, in their order


def named_classes(labels: Labels) -> list[str]:
    """The classes that the config lists, or else those of the probability columns."""
    if labels.stated:
        return labels.stated
    widest = max((probabilities_of(member, labels) for member in labels.evidence.members), key=len)
    actual = Classes(labels.actual)
    named = [label if (at := actual.find(label)) is None else actual.labels[at] for label in widest]
    return in_order(named) if len(named) > 1 else []


def probabilities_of(member: Member, labels: Labels) -> dict[str, Cell]:
    """By label, after `relabel`."""
    outputs, recoding = member.outputs, labels.recoding(member.table)
    if size := _vector_size(member):
        return {} if labels.continuous and not outputs.entries else _entries(member, labels, size)
    families = [
        replace(family, columns={recoding.get(label, label): name for label, name in family.columns.items()})
        for family in outputs.families
    ]
    return {label: Cell(name) for label, name in _choose(member, labels, families).items()} if families else {}


def _vector_size(member: Member) -> int:
    """0 unless the score column holds vectors."""
    vectors = [label for label in member.table.labels.get(member.outputs.score, ()) if label.startswith("[")]
    return len(min(vectors).strip("[] ").replace(",", " ").split()) if vectors else 0


def _entries(member: Member, labels: Labels, size: int) -> dict[str, Cell]:
    """Entry k of a vector is for the label k, unless the config maps the classes to entries."""
    column, recoding = member.outputs.score, labels.recoding(member.table)
    where = f"{member.table.name}, column {quote(column)}"
    cells = {label: Cell(column, entry) for label, entry in member.outputs.entries.items()}
    if absent := [cell for cell in cells.values() if (cell.entry or 0) >= size]:
        raise InputError(f"{where}: its vectors have {size} entries, from 0, so there is no {quote(absent[0])}.")
    numbered = {recoding.get(str(entry), str(entry)): Cell(column, entry) for entry in range(size)}
    if not cells and (size < 2 or not _fit(list(numbered), labels.stated or in_order(labels.actual))):
        classes = labels.stated or in_order(labels.actual)
        example = dict(zip(classes, map(str, numbered.values()), strict=False))
        problem = "nothing tells which class each entry of its vectors is for."
        raise ask(where, problem, name_columns("If they are in this order", probabilities=example))
    return cells or numbered


def _fit(named: list[str], classes: list[str]) -> bool:
    """Whether columns are named after the classes. Either side may have more, but names that are shifted do not fit."""
    known = Classes(classes)
    covered = len({known.find(label) for label in named} - {None})
    both_lack = covered < min(len(named), len(classes))
    return covered > 0 and not (both_lack and (len(named) == len(classes) or all(map(is_number, named))))


def _choose(member: Member, labels: Labels, families: list[Family]) -> Mapping[str, str]:
    if families[0].exact:
        return families[0].columns
    column = member.outputs.predicted
    actual = labels.actual.difference(conventions.UNLABELLED_MARKS) or labels.actual
    classes = labels.stated or in_order(one_spelling(actual | set(known_pair(actual) or ())))
    sure = {own.pattern: own.columns for own in families if own.whole and _fit(list(own.columns), classes)}
    if sure:
        return _only(member, sure)
    amounts = labels.continuous or bool(column and labels.fractional(member.table, column))
    predicted = set(map(fold, labels.of(member.table, column))) if column else set()
    likely = {own.pattern: _likely(member, own, classes, predicted, amounts) for own in families}
    return _only(member, {pattern: columns for pattern, columns in likely.items() if columns})


def _likely(member: Member, family: Family, classes: list[str], predicted: set[str], amounts: bool) -> dict[str, str]:
    """A family's columns that are named after a class, if they are enough to go by."""
    known = Classes(classes)
    matched = {label: name for label, name in family.columns.items() if label in known or fold(label) in predicted}
    covered = len({known.find(label) for label in matched} - {None})
    stated = member.outputs.guessed.isdisjoint(family.columns.values())
    if (stated and not covered) or (family.whole and len(family.columns) > 1 and not amounts):
        raise _unnamed(member, family, classes)
    enough = covered == len(classes) > 1 or (covered and (stated or _one_will_do(member, family, classes)))
    return matched if enough else {}


def _one_will_do(member: Member, family: Family, classes: list[str]) -> bool:
    alone = not (member.outputs.predicted or member.outputs.score)
    return len(classes) == 2 and (alone or family.pattern in ("p{class}", "p_{class}") or "prob" in family.pattern)


def _only(member: Member, families: Mapping[str, Mapping[str, str]]) -> Mapping[str, str]:
    if len({tuple(columns.values()) for columns in families.values()}) > 1:
        answers = (name_columns(f"For {quote(pattern)}", probabilities=pattern) for pattern in families)
        raise ask(member.table.name, f"{quoted(families)} could each be the probabilities.", *answers)
    return next(iter(families.values()), {})


def _unnamed(member: Member, family: Family, classes: list[str]) -> InputError:
    mapping = dict(zip(classes, family.columns.values(), strict=False))
    return ask(
        member.table.name,
        f"the columns {quoted(family.columns.values(), 4)} are not named after the classes {quoted(classes, 4)}, and "
        "position is no guide.",
        name_columns("If they are in this order", probabilities=mapping),
        name_columns("To do without them", probabilities=[]),
    )


def _in_class_order(member: Member, cells: Mapping[str, Cell], classes: Classes) -> dict[str, Cell]:
    by_class = {classes.find(label): cell for label, cell in cells.items()}
    if None in by_class or len(by_class) < len(cells):
        raise InputError(
            f"{member.table.name}: the probabilities are for {quoted(cells)}, but the classes are "
            f"{quoted(classes.labels)}. Correct `classes`, or map each class to its column under "
            "`columns.probabilities`."
        )
    return {label: by_class[index] for index, label in enumerate(classes.labels) if index in by_class}


def _unbound(member: Member, labels: Labels, classes: Classes) -> Bound:
    outputs = member.outputs
    cells = _in_class_order(member, probabilities_of(member, labels), classes)
    score = None if _vector_size(member) or (cells and outputs.score in outputs.guessed) else outputs.score
    return Bound(outputs.predicted, score, outputs.confidence, {} if score else cells)


def bind_binary(member: Member, labels: Labels, classes: Classes, positive: int) -> Bound:
    guessed, bound = member.outputs.guessed, _fractions_as_scores(member, labels, classes)
    if bound.score or bound.probabilities or not bound.predicted:
        bound = replace(bound, confidence=None)
    if bound.score not in guessed or bound.score is None:
        return bound
    _refuse_grades(member, labels, bound.score)
    recoding = labels.recoding(member.table)
    if own_pair := known_pair(recoding):  # the score is that of the file's own positive label
        cells = {recoding.get(own_pair[1], own_pair[1]): Cell(bound.score)}
        return replace(bound, score=None, probabilities=_in_class_order(member, cells, classes))
    if (pair := known_pair(classes.labels)) and pair[1] != classes.labels[positive]:
        raise ask(
            member.table.name,
            f"{quote(bound.score)} is usually the score of {quote(pair[1])}, but `positive` is {quote(pair[0])}.",
            name_columns(f"If it is the score of {quote(pair[1])}", probabilities={pair[1]: bound.score}),
            name_columns(f"If it is that of {quote(pair[0])}", score=bound.score),
        )
    return bound


def _refuse_grades(member: Member, labels: Labels, column: str) -> None:
    """A column that is just called score, and holds only 0 and 1, often says whether a prediction was right."""
    table = member.table
    if conventions.key(column) != conventions.VAGUE_SCORE or column not in table.labels:
        return
    if known_pair(one_spelling(labels.of(table, column))):
        others = [name for name in table.layout.spare if table.layout.header.labels(name) <= {*labels.actual, ""}]
        answers: list[Answer] = [
            name_columns(f"If the predictions are in {quote(name)}", predicted=name)
            for name in filter(None, [member.outputs.predicted, *others[:1]])
        ]
        problem = f"{quote(column)} holds only 0 and 1, so it may say whether a prediction was right, and be no score."
        graded = name_columns("To report it as a grade", grades=[column])
        raise ask(table.name, problem, *answers[:1], graded, name_columns("If it is the model's score", score=column))


def _fractions_as_scores(member: Member, labels: Labels, classes: Classes) -> Bound:
    bound, settings, guessed = _unbound(member, labels, classes), member.input.settings, member.outputs.guessed
    if not (name := bound.predicted):
        return bound
    others = [*filter(None, [bound.score]), *(cell.column for cell in bound.probabilities.values())]
    wants_scores = not others and (settings.threshold or settings.scale != "probability")
    unknown = any(label not in classes for label in labels.of(member.table, name))
    if not (labels.fractional(member.table, name) or (wants_scores and unknown)):
        if name in guessed and not others:
            _refuse_grades(member, labels, name)
        return bound
    if others and (name in guessed) == (others[0] in guessed):
        problem = f"{quote(name)} holds fractions, so it and {quote(others[0])} could each be the score."
        answers = (name_columns(f"If it is {quote(own)}", score=own, predicted=[]) for own in (others[0], name))
        raise ask(member.table.name, problem, *answers)
    return replace(bound, predicted=None) if others and name in guessed else Bound(score=name)


def bind_multiclass(member: Member, labels: Labels, classes: Classes) -> Bound:
    bound, name = _unbound(member, labels, classes), member.table.name
    if (pair := known_pair(classes.labels)) and len(classes.labels) == 2:  # beside test sets with more classes
        bound = bind_binary(member, labels, classes, classes.labels.index(pair[1]))
        cells = {pair[1]: Cell(bound.score)} if bound.score else bound.probabilities
        return Bound(bound.predicted, probabilities=cells)
    if bound.score and bound.score not in member.outputs.guessed:
        raise InputError(
            f"{labels.odd_place}: the classes are {quoted(classes.labels)}, but {name} is given a `score`, which is "
            "for binary tasks. Use `probabilities`, with a column per class, or correct the labels."
        )
    if bound.predicted and not labels.continuous and labels.fractional(member.table, bound.predicted):
        raise InputError(
            f"{labels.odd_place}: the actual values are the labels {quoted(classes.labels)}, but the column "
            f"{quote(bound.predicted)} of {name} holds fractions. Correct a label that does not belong, or name the "
            "predicted labels under `columns`."
        )
    return Bound(bound.predicted, probabilities=bound.probabilities)
