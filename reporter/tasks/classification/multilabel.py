"""Reading several labels a row, from a column for each class."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from reporter.config.keys import Columns
from reporter.core.arrays import Array
from reporter.core.dataset import Prediction, Problem
from reporter.core.text import fold, quote, quoted
from reporter.data import conventions
from reporter.data.classes import is_fraction, present
from reporter.data.header import Finder, merged
from reporter.data.layout import Claim, Outputs
from reporter.data.questions import ask, name_columns
from reporter.data.reading import Arrays, Coding, Evidence, Field, Reading, RunCoding
from reporter.data.study import Sample
from reporter.data.tables import Member, Table
from reporter.errors import InputError
from reporter.tasks import refusals
from reporter.tasks.classification import coding
from reporter.tasks.classification.reading import SCORE_WORDS
from reporter.tasks.classification.thresholds import with_thresholds

FLAGS = {"0": 0, "1": 1, "false": 0, "true": 1, "no": 0, "yes": 1}


@dataclass(frozen=True, kw_only=True)
class PerClass(Outputs):
    """Each has a column for every class in their order, or none."""

    predicted: Sequence[str]
    probabilities: Sequence[str]
    named_like_actual: bool

    @property
    def columns(self) -> list[str]:
        return [*self.predicted, *self.probabilities]


def _claim(finder: Finder) -> Claim:
    stated = finder.columns.actual
    if not finder.config.classes:
        raise InputError("A multilabel task needs `classes`, such as `classes: [cat, dog]`.")
    if finder.beside_truth and not finder.own[0].actual:
        actual = _guess(finder, conventions.LABEL_PATTERNS["actual"] if stated is None else [stated])
    else:
        actual = _per_class(finder, stated, "actual")
        if not actual:
            _ask_for(finder, "actual", "the actual values")
    outputs = [_outputs(finder, own, at, actual) for at, own in enumerate(finder.own)] if finder.holds_models else []
    if any(set(actual) & set(own.columns) for own in outputs):
        if not finder.beside_truth:
            raise finder.header.error(f"{quoted(actual, 3)} would be both the actual and the predicted values.")
        actual = []
    numeric = [name for own in outputs for name in own.probabilities]
    return Claim(actual, outputs, numeric, [*actual, *(name for own in outputs for name in own.predicted)])


def _outputs(finder: Finder, own: Columns, entry: int, actual: Sequence[str]) -> PerClass:
    columns = merged(finder.config.columns, own)
    if columns.score:
        raise finder.header.error("a multilabel task needs `probabilities` for every class, and no `score`.")
    guess = len(finder.own) == 1 or not (columns.predicted or columns.probabilities)
    predicted, probabilities = (
        _per_class(finder, value, role) if value or guess else []
        for role, value in (("predicted", columns.predicted), ("probabilities", columns.probabilities))
    )
    like_actual = finder.beside_truth and not (predicted or probabilities)
    if not (predicted or probabilities or (like_actual and actual)):
        _ask_for(finder, "predicted", "the predictions")
    predicted = list(actual) if like_actual else predicted
    return PerClass(entry=entry, predicted=predicted, probabilities=probabilities, named_like_actual=like_actual)


def _per_class(finder: Finder, value: str | Mapping[str, str] | None, role: str) -> list[str]:
    classes = list(finder.config.classes or [])
    if not value:
        return _guess(finder, conventions.LABEL_PATTERNS[role]) if value is None else []
    if isinstance(value, str) and "{class}" in value:
        return [finder.take(value.replace("{class}", label), role) for label in classes]
    if isinstance(value, str) or set(value) != set(classes):
        raise finder.header.error(
            f"a multilabel task needs `columns.{role}` for every class: a pattern with {{class}}."
        )
    return [finder.take(value[label], role) for label in classes]


def _guess(finder: Finder, patterns: Iterable[str]) -> list[str]:
    for pattern in patterns:
        names = [finder.header.lookup(pattern.replace("{class}", label)) or "" for label in finder.config.classes or []]
        if all(names) and finder.taken.isdisjoint(names):
            finder.taken.update(names)
            return names
    return []


def _ask_for(finder: Finder, role: str, what: str) -> None:
    header, first = finder.header, next(iter(finder.config.classes or []))
    pattern = next((name.replace(first, "{class}") for name in finder.free if first in name), "NAME_{class}")
    finder.taken.update(finder.matching(pattern, "{class}").values())
    problem = f"none of its columns ({quoted(header.names, 20)}) is known to hold {what}, with one for each class."
    finder.questions.add(header.file, problem, name_columns(f"If they fit {quote(pattern)}", **{role: pattern}))


def _code(evidence: Evidence) -> Coding:
    refusals.refuse_settings(evidence, "multilabel", ("positive", "costs", "ignore"))
    classes = list(evidence.project.config.classes or [])

    def actual(table: Table) -> list[Field]:
        return _flags("actual", table, table.layout.claim.actual, classes)

    return Coding(Problem("multilabel", classes, multilabel=True), actual, partial(_run, classes), _finish)


def _flags(role: str, table: Table, columns: Sequence[str], classes: Sequence[str]) -> list[Field]:
    def known(column: str) -> dict[str, int | None]:
        seen = table.labels[column]
        flags = {label: FLAGS[fold(label)] for label in seen if fold(label) in FLAGS}
        return {**dict.fromkeys([*(seen - present(seen)), ""]), **flags}

    return [
        Field(
            role, (name,), partial(coding.codes, table.source, known(name), "is not 0 or 1. Correct the cell."), label
        )
        for label, name in zip(classes, columns, strict=False)
    ]


def _run(classes: Sequence[str], member: Member) -> RunCoding:
    table, settings = member.table, member.input.settings
    predicted, scores = member.outputs.predicted, member.outputs.probabilities
    if not scores and any(is_fraction(text, table.source.decimal) for name in predicted for text in table.labels[name]):
        predicted, scores = [], predicted
    if not scores or (settings.threshold and settings.threshold.value is None):
        refusals.refuse_threshold(member, f"this is a multilabel task{'' if scores else ' with no scores'}")
    convert = partial(coding.scores, table.source, settings, None)
    fields = _flags("predicted", table, predicted, classes)
    fields += [Field("score", (name,), convert, label) for label, name in zip(classes, scores, strict=False)]
    gives = {"predicted": predicted, "scores": scores, "probabilities": scores and settings.scale in coding.PROBABLE}
    sources = {"labels": [] if settings.threshold else predicted, SCORE_WORDS[settings.scale]: scores}
    reading = "; ".join(f"{kind} from {quoted(names, 3)}" for kind, names in sources.items() if names)
    outputs = frozenset(kind for kind, given in gives.items() if given)
    return RunCoding(fields, partial(_predict, settings.scale), outputs, reading)


def _predict(scale: str, arrays: Arrays, actual: Array) -> Prediction:
    given = np.stack(list(arrays["predicted"].values())) == 1 if "predicted" in arrays else None
    return coding.scaled(given, list(arrays.get("score", {}).values()), scale)


def _finish(sample: Sample, members: Sequence[Member]) -> Sample:
    for index, member in enumerate(members):
        if member.outputs.named_like_actual and not refusals.mistakes(sample, index):
            problem = (
                "its columns are named like the actual values and equal them, so it looks like a copy of the truth."
            )
            pattern = member.outputs.predicted[0].replace(sample.problem.classes[0], "{class}")
            raise ask(member.table.name, problem, name_columns("If these are predictions", predicted=pattern))
    return with_thresholds(sample)


MULTILABEL = Reading(_claim, _code)
