"""From a classifier's columns to its labels, scores and probabilities."""

from collections.abc import Mapping
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reporter.config.keys import Model
from reporter.core.arrays import Array, logistic, members
from reporter.core.dataset import Prediction, Problem, most_probable
from reporter.core.text import quote
from reporter.data import converters
from reporter.data.reading import Arrays
from reporter.data.sources import Source
from reporter.data.values import arrow, cells
from reporter.data.values.cells import CellError

ROUNDING = 1e-3  # by which a probability may pass 0 or 1, as sums of half-precision floats do
HUGE = 1e30  # stands for an infinite logit
PROBABLE = ("probability", "logit")  # the scales that give probabilities


def codes(source: Source, known: Mapping[str, int | None], expected: str, column: Any) -> Any:
    """`known` has None for the labels that are missing values, and `expected` says what is wrong with any other."""
    values, index = arrow.distinct(column)
    labels = arrow.labels_of(values, source.decimal)
    for position, label in enumerate(labels):
        if label not in known:
            problem = "is not a label. Correct the cell." if cells.SPREADSHEET_ERROR.fullmatch(label) else expected
            raise CellError(arrow.first(pc.equal(index, position)), f"{quote(label)} {problem}")
    return pa.array([known[label] for label in labels], pa.int32()).take(index)


def scores(source: Source, model: Model, entry: int | None, column: Any) -> Any:
    """A column of scores, or one entry of a column of vectors."""
    column = column if entry is None else _entry(column, entry)
    values = (converters.as_written if model.threshold else converters.amounts)(source, column, finite=False)
    array = arrow.to_numpy(values)
    low, high = (0, 1) if model.scale == "probability" else (-HUGE, HUGE)
    if not (np.fmin.reduce(array) < low or np.fmax.reduce(array) > high):
        return values
    if model.scale == "probability":
        problem = (
            "a probability lies between 0 and 1. Divide percentages by 100. For logits or log-probabilities set the "
            "model's `scale: logit`, and for other scores `scale: rank`, or `scale: reversed` if lower means positive. "
            "If these are amounts, set `task: regression`."
        )
        converters.refuse_outside(array, -ROUNDING, 1 + ROUNDING, problem)
    return pa.array(array.clip(low, high), from_pandas=True)


def vectors(column: Any) -> Any:
    """Lists, or text such as [0.1,0.9], as lists of one length."""
    column = arrow.single(column)
    if arrow.is_text(column):
        text = pc.utf8_trim(arrow.as_text(column), "[] ")
        column = pc.split_pattern_regex(pc.if_else(pc.equal(text, ""), None, text), r"[,\s]+")
    lengths = pc.list_value_length(column)
    size = lengths.drop_null()[0].as_py() if lengths.null_count < len(lengths) else 0
    if pc.any(uneven := pc.not_equal(lengths, size)).as_py():
        raise CellError(arrow.first(uneven), f"this vector does not have {size} entries like the first. Correct it.")
    return column


def _entry(lists: Any, entry: int) -> Any:
    try:
        return pc.list_element(lists, entry)
    except pa.ArrowInvalid:
        raise CellError(0, "this vector is shorter than those of the other files. Correct it.") from None


def predict_binary(problem: Problem, scale: str, arrays: Arrays, actual: Array) -> Prediction:
    """Scores get their labels later, once the threshold is known."""
    given = arrays.get("predicted", {}).get("")
    if "confidence" in arrays:
        confidence = arrays["confidence"][""]
        return scaled(given, [np.where(given == problem.positive, confidence, 1 - confidence)], scale)
    if "score" not in arrays:
        return Prediction(given, [], [])
    positive = problem.positive or 0
    own, other = (arrays["score"].get(problem.classes[at]) for at in (positive, 1 - positive))
    if other is not None and own is None:
        own = 1 - other if scale == "probability" else -other
    elif other is not None and own is not None and scale != "probability":
        own = own - other
    return scaled(given, [np.asarray(own)], scale)


def scaled(predicted: Array | None, columns: list[Array], scale: str) -> Prediction:
    if scale == "reversed":
        return Prediction(predicted, [-column for column in columns], [], negated=True)
    if scale == "logit":
        return Prediction(predicted, columns, list(map(logistic, columns)))
    return Prediction(predicted, columns, columns if scale == "probability" else [])


def predict_multiclass(problem: Problem, scale: str, arrays: Arrays, actual: Array) -> Prediction:
    """A class without a column has no probability; of just two, it has the rest."""
    given = arrays.get("predicted", {}).get("")
    if not (by_class := arrays.get("score")):
        return Prediction(given, [], [])
    absent = np.full(len(actual), 0.0 if scale == "probability" else -HUGE)
    if len(problem.classes) == 2 and len(by_class) == 1:
        absent = 1 - next(iter(by_class.values())) if scale == "probability" else np.zeros(len(actual))
    if scale == "reversed":
        by_class = {label: -column for label, column in by_class.items()}
    columns = [by_class.get(label, absent) for label in problem.classes]
    labels = most_probable(columns)[0] if given is None else given
    columns = _softmax(columns) if scale == "logit" else columns
    return Prediction(labels, columns, columns if scale in PROBABLE else [], _chosen(columns, actual))


def _chosen(columns: list[Array], labels: Array) -> Array:
    """Each row's value in the column of its label."""
    chosen = np.empty(len(labels))
    for column, rows in zip(columns, members(labels, len(columns)), strict=True):
        chosen[rows] = column.take(rows)
    return chosen


def _softmax(logits: list[Array]) -> list[Array]:
    top = reduce(np.maximum, logits)
    odds = [np.exp(column - top) for column in logits]
    total = reduce(np.add, odds)
    return [column / total for column in odds]


def check(problem: Problem, scale: str, arrays: Arrays) -> None:
    columns = list(arrays.get("score", {}).values())
    if scale == "probability" and (len(columns) > 1 or (columns and len(problem.classes) > 2)):
        _refuse_bad_sums(columns)
    if problem.positive is None and {"actual", "predicted"} <= arrays.keys():
        last = (arrays[role][""][-1] for role in ("actual", "predicted"))
        if all(code == code and cells.as_number(problem.labels[int(code)]) for code in last):
            amounts = np.array([cells.as_number(label) for label in [*problem.labels, ""]], float)
            known = (
                np.nan_to_num(arrays[role][""], nan=-1).astype(int, copy=False) for role in ("actual", "predicted")
            )
            converters.refuse_sum_row(*map(amounts.take, known))


def _refuse_bad_sums(columns: list[Array]) -> None:
    """Half-precision floats explain an error of 0.005; values cut to few decimals explain half a last digit each."""
    sums = reduce(np.add, columns)
    if not len(suspects := np.flatnonzero(np.abs(sums - 1) > 0.005)):
        return
    values = np.concatenate([column[:10_000] for column in columns] + [column[suspects[:100]] for column in columns])
    decimals = next((d for d in range(1, 7) if not (np.abs(values - values.round(d)) > 1e-7).any()), 7)
    allowed = min(len(columns) * 0.5 * 10.0**-decimals, 0.5) + (1e-9 if decimals > 1 else -1e-9)
    if len(wrong := suspects[np.abs(sums[suspects] - 1) >= allowed]):
        raise CellError(
            int(wrong[0]),
            f"the probabilities of this row sum to {sums[wrong[0]]:.6g}, not 1. If a class's column was not found, "
            "list the `classes`; if these are not probabilities, set the model's `scale: logit` or `scale: rank`.",
        )
