"""Each kind of column as its role's type. These are the `convert` of a `Field`."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reporter.config.keys import MAX_GROUPS
from reporter.core.arrays import Array
from reporter.data.classes import present
from reporter.data.pieces import id_text
from reporter.data.sources import Source
from reporter.data.values import arrow
from reporter.data.values.cells import CellError
from reporter.data.values.hashing import hash_text
from reporter.data.values.numbers import ends_in_sum, numbers

MAX_DAYS = 31


def amounts(source: Source, column: Any, finite: bool = True) -> Any:
    return numbers(column, source.decimal, stated=bool(source.options.decimal), finite=finite)


def as_written(source: Source, column: Any, finite: bool = True) -> Any:
    """For amounts that meet a limit. Widened directly, a float32's 0.7 would fall just short of a limit of 0.7."""
    return amounts(source, arrow.as_text(column) if column.type == pa.float32() else column, finite)


def weights(source: Source, column: Any) -> Any:
    values = amounts(source, column)
    refuse_outside(arrow.to_numpy(values), 0, np.inf, "a weight cannot be negative. Correct the cell.")
    return values


def clusters(source: Source, *columns: Any) -> Any:
    if len(columns) == 1 and pa.types.is_dictionary(columns[0].type):
        values, index = arrow.distinct(columns[0])
        return clusters(source, values).take(index)
    text = id_text(columns, source.decimal)
    return pa.array(hash_text(text), mask=arrow.to_numpy(text.is_null()))


def groups(source: Source, column: Any, keep_empty: bool = False) -> Any:
    """A dictionary of labels."""
    values, index = arrow.distinct(column)
    if len(values) > MAX_GROUPS:
        problem = f"it has {len(values):,} distinct values, and the limit is {MAX_GROUPS:,} groups."
        raise CellError(0, f"{problem} Choose a coarser column.")
    labels = arrow.labels_of(values, source.decimal)
    usable = present(labels)
    labels = [label if label in usable else "" for label in labels]
    names = {label: code for code, label in enumerate(dict.fromkeys(labels))}
    codes = pa.array([names[label] if label or keep_empty else None for label in labels], pa.int16())
    return pa.DictionaryArray.from_arrays(codes.take(index), pa.array(list(names), pa.string()))


def _months(source: Source, column: Any) -> Any:
    return groups(source, pc.utf8_slice_codeunits(arrow.as_text(column), 0, 7), keep_empty=True)


def is_numeric(column: Any, decimal: str | None) -> bool:
    if not (arrow.is_text(column) or pa.types.is_integer(column.type) or pa.types.is_floating(column.type)):
        return False
    try:
        numbers(column[:100], decimal, finite=False)
        numbers(column, decimal, finite=False)
    except CellError:
        return False
    return True


def slice_kind(column: Any, decimal: str | None, binned: bool) -> set[str]:
    """Empty for amounts. Else "text", with "months" for many dates, or "many" for too many values to slice by."""
    start = arrow.as_text(column[:10_000])
    few = arrow.distinct(column)[0] if pa.types.is_dictionary(column.type) else None
    codes = pc.any(pc.match_substring_regex(start if few is None else few, r"^(0\d+|\d{16,})$")).as_py()
    if not (codes and not pa.types.is_floating(column.type)) and is_numeric(column, decimal):
        labels = set() if few is None or binned else set(arrow.labels_of(few, decimal))
        if not any(re.fullmatch(r"\d+\.[1-9]", label) and f"{label}0" in labels for label in labels):  # 3.1 and 3.10
            return set()
    dates = pc.all(pc.match_substring_regex(start, r"^\d{4}-\d\d-\d\d")).as_py()
    if dates and len(arrow.distinct(column)[0]) > MAX_DAYS:
        return {"text", "months"}
    many = any(len(arrow.distinct(values)[0]) > MAX_GROUPS for values in (start, column))
    return {"text", "many"} if many else {"text"}


def slice_converter(source: Source, kind: set[str]) -> Callable[[Any], Any]:
    if "months" in kind:
        return partial(_months, source)
    return partial(groups, source, keep_empty=True) if kind else partial(as_written, source, finite=False)


def refuse_outside(values: Array, low: float, high: float, problem: str) -> None:
    if (outside := (values < low) | (values > high)).any():
        raise CellError(int(outside.argmax()), f"found {values[outside.argmax()]:.10g}, but {problem}")


def refuse_sum_row(*columns: Array) -> None:
    """A totals row that has no word to give it away."""
    if len(columns[0]) > 3 and all(ends_in_sum(column, 1e-6) for column in columns):
        raise CellError(len(columns[0]) - 1, "this row holds the totals of the rows above it. Remove it.")
