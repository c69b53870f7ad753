"""Reading amounts."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from reporter.core.arrays import Array
from reporter.core.dataset import Dataset, Prediction, Problem
from reporter.core.text import quote
from reporter.data import converters
from reporter.data.questions import Answer, ask
from reporter.data.reading import Arrays, Coding, Evidence, Field, Reading, RunCoding
from reporter.data.study import Sample
from reporter.data.tables import Member, Table
from reporter.tasks import columns, refusals


def _code(evidence: Evidence) -> Coding:
    refusals.refuse_settings(evidence, "regression", ("positive", "costs", "classes"))
    for member in evidence.members:
        if not member.outputs.predicted:
            raise refusals.no_predictions(member, "regression")
        refusals.refuse_threshold(member, "this is a regression task")
    return Coding(Problem("regression"), _actual, _run, partial(_finish, evidence))


def _actual(table: Table) -> list[Field]:
    return [Field("actual", (name,), partial(converters.amounts, table.source)) for name in table.layout.claim.actual]


def _run(member: Member) -> RunCoding:
    name = member.outputs.predicted
    fields = [Field("predicted", (name,), partial(converters.amounts, member.table.source))]
    return RunCoding(fields, _predict, frozenset(["predicted"]), f"predictions from {quote(name)}", _check)


def _predict(arrays: Arrays, actual: Array) -> Prediction:
    return Prediction(arrays["predicted"][""], [], [])


def _check(arrays: Arrays) -> None:
    if "actual" in arrays:
        converters.refuse_sum_row(arrays["actual"][""], arrays["predicted"][""])


def _finish(evidence: Evidence, sample: Sample, members: Sequence[Member]) -> Sample:
    for index, member in enumerate(members):
        refusals.refuse_copy_of_truth(sample, index, member, evidence.tables[0])
    if evidence.project.config.task is None and _are_codes(sample):
        raise ask(
            members[0].table.name,
            "the values hold fractions, but the predictions only repeat the actual values, as codes such as 250.1 do.",
            Answer("If they are classes", {"task": "multiclass"}),
            Answer("If they are amounts", {"task": "regression"}),
        )
    return sample


def _are_codes(sample: Sample) -> bool:
    """Values that recur, predictions that are nearly all among them, and many exact hits."""
    rows, distinct, known, hits = sample.parts.total(_repetition)
    return bool(rows >= 10 and distinct <= rows / 2 and known >= 0.9 * rows and hits >= 0.2 * rows)


def _repetition(data: Dataset) -> Array:
    """Of up to 5,000 rows spread over the part."""
    rows = slice(None, None, len(data) // 5_000 + 1)
    actual, predicted = data.actual[rows], np.asarray(data.runs[0].predicted)[rows]
    hits = np.count_nonzero(actual == predicted)
    if hits < 0.05 * len(actual):
        return np.array([len(actual), len(actual), 0, hits])
    return np.array([len(actual), len(np.unique(actual)), np.isin(predicted, actual).sum(), hits])


READING = Reading(partial(columns.claim, scored=False, numeric=True), _code)
