"""Guesses about a classifier's columns that its values contradict."""

import numpy as np

from reporter.config.keys import MAX_CLASSES
from reporter.core.dataset import Dataset
from reporter.core.text import quote, quoted
from reporter.data import conventions
from reporter.data.classes import Classes, in_order, is_number
from reporter.data.questions import Answer, ask, name_columns
from reporter.data.study import Sample
from reporter.data.tables import Member
from reporter.errors import InputError
from reporter.tasks import refusals
from reporter.tasks.classification.binding import Bound
from reporter.tasks.label_survey import Labels

SURE_ROWS = 20  # on fewer, a model may well make no mistake


def refuse_marks(labels: Labels) -> None:
    if marks := [mark for mark in conventions.UNLABELLED_MARKS if mark in labels.actual and mark not in labels.stated]:
        raise ask(
            labels.place(marks[0]),
            f"{marks[0]} usually marks a row that is not labelled.",
            Answer("To leave such rows out", {"ignore": [*labels.evidence.project.config.ignore, *marks]}),
            Answer("If it is a class", {"classes": in_order(labels.actual)}),
        )


def refuse_other_coding(member: Member, column: str, labels: Labels, classes: Classes) -> None:
    """A class that is never predicted, beside a prediction that is no class, may be that class in another form."""
    table, predicted = member.table, labels.of(member.table, column)
    if len(predicted) > MAX_CLASSES:
        raise InputError(
            f"{table.name}, column {quote(column)}: it passes the limit of {MAX_CLASSES:,} labels. "
            "If these are ids, name the right column under `columns`."
        )
    strays = in_order(label for label in predicted if label not in classes)
    hit = {classes.find(label) for label in predicted}
    never = [label for index, label in enumerate(classes.labels) if index not in hit and label in labels.actual]
    if not (strays and never):
        return
    problem = f"the model predicts {quoted(strays, 4)}, which the actual values lack, and never {quoted(never, 4)}."
    if len(strays) == len(predicted) or _is_numbering(predicted, strays, classes):
        recoding = dict(zip(in_order(predicted), classes.labels, strict=False))
        raise ask(
            table.source.place_of(strays[0], column),
            f"{problem} The file may use another coding.",
            Answer("If its labels stand for these classes", {"relabel": recoding}, member.input.entry),
            Answer("If they are classes of their own", {"classes": in_order([*classes.labels, *strays])}),
        )
    guessed = [own.source for own in (table, labels.evidence.tables[0]) if own.source.guessed_encoding]
    if guessed and not any(all(map(str.isascii, side)) for side in (strays, never)):
        raise ask(
            table.source.place_of(next(label for label in strays if not label.isascii()), column),
            f"{problem} The encoding of {guessed[0].name} was taken to be {guessed[0].guessed_encoding}. "
            "Save it as UTF-8.",
            Answer("To name another", {"read": {"encoding": "cp1252"}}, guessed[0].inputs[0].entry),
        )


def _is_numbering(predicted: set[str], strays: list[str], classes: Classes) -> bool:
    """Whether the predictions could number the classes from 0 or from 1. Two classes have more codings than that."""
    size = len(classes.labels)
    if size == 2:
        return len(predicted) == 2 and is_number(strays[0])
    return any(predicted <= set(map(str, range(start, start + size))) for start in (0, 1))


def refuse_wrong_score(sample: Sample, index: int, member: Member, bound: Bound) -> None:
    """A guessed score has to fit the labels in its own file. Without them, a plain score must go both ways."""
    column, settings, problem = bound.score, member.input.settings, sample.problem
    if column is None or column not in member.outputs.guessed:
        return
    positive, other = problem.classes[problem.positive or 0], problem.classes[1 - (problem.positive or 0)]
    keep = name_columns(f"If it is the score of {quote(positive)}", score=column)
    confidence = "so it looks like the confidence in the predicted class. If it is, rename it to prediction_score."
    if not bound.predicted:
        if conventions.key(column) == conventions.VAGUE_SCORE and not settings.model_fields_set & {
            "threshold",
            "scale",
        }:
            lowest, classes = sample.parts.total(_lowest_score, index)
            if min(lowest) >= 0.5 and len(classes) > 1:
                raise ask(member.table.name, f"{quote(column)} is never below 0.5, {confidence}", keep)
        return
    ends = np.array(sample.parts.total(_score_ends, index, problem.positive))
    (low_flagged, low_rest), (high_flagged, high_rest) = ends[:, 0].min(0), ends[:, 1].max(0)
    alone = name_columns("To use the labels alone", score=[])
    if high_rest > low_flagged >= 0.5 <= low_rest and max(high_flagged, high_rest) <= 1:
        text = f"{quote(column)} is never below 0.5, and no threshold on it gives the file's labels, {confidence}"
        raise ask(member.table.name, text, alone, keep)
    if -np.inf < high_flagged < low_rest < np.inf:
        text = f"{quote(column)} is lowest where the file predicts {quote(positive)}."
        reverse = name_columns(f"If it is the score of {quote(other)}", probabilities={other: column})
        raise ask(member.table.name, text, reverse, keep)
    if high_rest > low_flagged and conventions.key(column) not in conventions.ROLE_NAMES - {conventions.VAGUE_SCORE}:
        text = f"no threshold on {quote(column)} gives the file's labels, so it may not be this model's."
        raise ask(member.table.name, text, alone, keep)


def _lowest_score(data: Dataset, index: int) -> tuple[list[float], set[int]]:
    return [data.runs[index].scores[0].min(initial=np.inf)], set(np.flatnonzero(np.bincount(data.actual)).tolist())


def _score_ends(data: Dataset, index: int, positive: int) -> list[list[list[float]]]:
    run = data.runs[index]
    flagged = np.asarray(run.predicted == positive)
    sides = [run.scores[0].compress(flags) for flags in (flagged, ~flagged)]
    return [[[side.min(initial=np.inf) for side in sides], [side.max(initial=-np.inf) for side in sides]]]


def refuse_foreign_labels(sample: Sample, index: int, member: Member, bound: Bound) -> None:
    """Labels with a name such as old_pred may be another model's, so they have to follow from the scores."""
    column = bound.predicted
    if column is None or column not in member.outputs.guessed or conventions.key(column) in conventions.ROLE_NAMES:
        return
    if member.input.settings.threshold or not (bound.score or bound.probabilities):
        return
    if sample.problem.positive is None:
        contradicted = sample.parts.total(_not_most_probable, index) > 0
    else:
        ends = np.array(sample.parts.total(_score_ends, index, sample.problem.positive))
        contradicted = ends[:, 1, 1].max() > ends[:, 0, 0].min()
    if contradicted:
        raise ask(
            member.table.name,
            f"the labels in {quote(column)} do not follow from the file's scores, so they may be another model's.",
            name_columns("To take the labels from the scores", predicted=[]),
            name_columns("If they are this model's", predicted=column),
        )


def _not_most_probable(data: Dataset, index: int) -> int:
    run = data.runs[index]
    highest = np.max(run.scores, axis=0)
    return sum(int(((run.predicted == code) & (scores < highest)).sum()) for code, scores in enumerate(run.scores))


def refuse_predicted_actual(sample: Sample, index: int, member: Member, bound: Bound, first_holder: bool) -> None:
    """Some tools call their prediction `label`. It then agrees with the probabilities in every row."""
    layout = member.table.layout
    if not (first_holder and layout.claim.guessed_actual and not bound.predicted and sample.rows >= SURE_ROWS):
        return
    name = layout.claim.actual[0]
    if conventions.key(name) in conventions.VAGUE_ACTUAL and not refusals.mistakes(sample, index):
        others = [own for own in layout.spare if layout.header.labels(own) <= layout.header.labels(name)]
        raise ask(
            member.table.name,
            f"{quote(name)} is the most probable class in every row, so it looks like the prediction and not "
            "the actual value.",
            *(name_columns(f"If the actual values are in {quote(own)}", actual=own) for own in others[-1:]),
            Answer("If they are in another file", {"truth": "FILE", "columns": {"predicted": name}}),
            name_columns("If the model makes no mistake", actual=name),
        )
