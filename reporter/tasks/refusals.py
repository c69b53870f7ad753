"""Refusals that the reading of regression and classification share."""

from collections.abc import Sequence

import numpy as np

from reporter.core.text import quote, quoted
from reporter.data import conventions
from reporter.data.questions import Answer, ask, name_columns
from reporter.data.reading import Evidence
from reporter.data.study import Sample
from reporter.data.tables import Member, Table
from reporter.errors import InputError


def refuse_settings(evidence: Evidence, task: str, keys: Sequence[str], detail: str = "") -> None:
    """Keys that the task has no use for show that it is not the task that the user has in mind."""
    for key in keys:
        if getattr(evidence.project.config, key):
            message = f"this does not apply to a {task} task{detail}. Remove it, or check the data and `task`."
            raise evidence.project.error((key,), message)


def refuse_threshold(member: Member, why: str) -> None:
    if member.input.settings.threshold:
        raise InputError(
            f"{member.table.name}: `threshold` needs a binary task with scores (multilabel: a plain number), and "
            f"{why}. Remove it, or name `columns.score`."
        )


def no_predictions(member: Member, task: str) -> InputError:
    layout = member.table.layout
    names = [name for name in [*layout.spare, *member.outputs.columns] if not conventions.is_index(name)]
    problem = (
        f"none of its columns ({quoted(layout.header.names, 20)}) is known to hold the predictions of a {task} task."
    )
    answers = [name_columns(f"If they are in {quote(name)}", predicted=name) for name in names[-1:]]
    return ask(member.table.name, problem, *answers, Answer("For another task", {"task": "NAME"}))


def label_lists(place: str, example: str) -> InputError:
    fix = "For a multilabel task, write a 0/1 column for each class and set `task: multilabel` and `classes`."
    if not example:
        return InputError(f"{place}: it holds a list in each cell. {fix} For one label a row, write that label.")
    as_text = "If each list is one class, set `task: multiclass`."
    return InputError(f"{place}: it holds lists of labels, such as {quote(example)}. {fix} {as_text}")


def refuse_copy_of_truth(sample: Sample, run: int, member: Member, truth: Table) -> None:
    """A guessed column of predictions that is named like the actual values and equals them."""
    name = member.outputs.predicted
    like_actual = {*map(conventions.key, truth.layout.claim.actual), *conventions.NAMES["actual"]}
    if name in member.outputs.guessed and conventions.key(name) in like_actual and not mistakes(sample, run):
        raise ask(
            member.table.name,
            f"{quote(name)} is named like the actual values and equals them, so this looks like a copy of the truth.",
            name_columns("If these really are predictions", predicted=name),
        )


def mistakes(sample: Sample, run: int) -> int:
    return sample.parts.total(lambda data: int(np.count_nonzero(data.actual != data.runs[run].predicted)))
