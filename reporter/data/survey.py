"""A first look at the values in each file, from which the task and the kinds of columns are settled."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reporter.config.keys import MAX_CLASSES, MAX_GROUPS
from reporter.data.sources import Piece, Source
from reporter.data.values import arrow
from reporter.data.values.cells import CellError
from reporter.data.values.numbers import numbers

Seen = dict[tuple[str, str], set[str]]  # ("labels", "slice" or "time", column): what was found
MAX_DAYS = 31


@contextmanager
def blaming(source: Source, offset: int, column: str) -> Iterator[None]:
    """Give a bad cell its file, line and column."""
    try:
        yield
    except CellError as error:
        raise source.error(offset + error.row, column, error.problem) from None


def survey(piece: Piece, offset: int, source: Source) -> Seen:
    roles = source.roles
    seen: Seen = {}
    for name in [*roles.actual, *(name for outputs in roles.models.values() for name in outputs.predicted)]:
        with blaming(source, offset, name):
            seen["labels", name] = _labels(piece.columns[name], source.decimal)
    for name in filter(None, (outputs.vector for outputs in roles.models.values())):
        with blaming(source, offset, name):
            seen["labels", name] = set(map(str, range(len(spread(piece.columns[name].drop_null()[:100])))))
    for name in roles.extras.values():
        with blaming(source, offset, name):
            seen["slice", name] = _slice_kind(piece.columns[name], source.decimal, name in source.binned)
    for name in roles.shared.get("time", []):
        seen["time", name] = set() if _is_numeric(piece.columns[name], source.decimal) else {"dates"}
    return seen


def _labels(column: Any, decimal: str | None) -> set[str]:
    """The distinct labels; past the limit on classes, the first ones and any fractions."""
    if pa.types.is_floating(column.type) and len(pc.unique(column[: 2 * MAX_CLASSES])) > MAX_CLASSES:
        for values in (column[:100], column):
            if len(fractions := values.filter(pc.greater(pc.subtract(values, pc.floor(values)), 0))) > 30:
                return set(arrow.labels_of(arrow.as_text(fractions[:30]), None))
    values, fractions = arrow.distinct(column)[0], []
    if len(values) > MAX_CLASSES:
        fractions = arrow.labels_of(values.filter(pc.match_substring_regex(values, r"[.,]\d*[1-9]"))[:30], decimal)
    return {*arrow.labels_of(values[: MAX_CLASSES + 10], decimal), *fractions}


def _is_numeric(column: Any, decimal: str | None) -> bool:
    if not (arrow.is_text(column) or pa.types.is_integer(column.type) or pa.types.is_floating(column.type)):
        return False
    try:
        numbers(column[:100], decimal)
        numbers(column, decimal)
    except CellError:
        return False
    return True


def _slice_kind(column: Any, decimal: str | None, binned: bool) -> set[str]:
    """Empty for amounts. Else "text", with "months" for many dates, or "many" for too many values to slice by."""
    start = arrow.as_text(column[:10_000])
    few = arrow.distinct(column)[0] if pa.types.is_dictionary(column.type) else None
    codes = pc.any(pc.match_substring_regex(start if few is None else few, r"^(0\d+|\d{16,})$")).as_py()
    if not (codes and not pa.types.is_floating(column.type)) and _is_numeric(column, decimal):
        labels = set() if few is None or binned else set(arrow.labels_of(few, decimal))
        if not any(re.fullmatch(r"\d+\.[1-9]", label) and f"{label}0" in labels for label in labels):  # 3.1 and 3.10
            return set()
    dates = pc.all(pc.match_substring_regex(start, r"^\d{4}-\d\d-\d\d")).as_py()
    if dates and len(arrow.distinct(column)[0]) > MAX_DAYS:
        return {"text", "months"}
    many = any(len(arrow.distinct(values)[0]) > MAX_GROUPS for values in (start, column))
    return {"text", "many"} if many else {"text"}


def spread(column: Any) -> list[Any]:
    """A column of vectors as one column per entry: lists, text such as [0.1,0.9], or Spark's vector type."""
    column = arrow.single(column)
    if arrow.is_spark_vector(column.type):
        column = pc.struct_field(column, "values")
    elif arrow.is_text(column):
        text = pc.utf8_trim(arrow.as_text(column), "[] ")
        column = pc.split_pattern_regex(pc.if_else(pc.equal(text, ""), None, text), r"[,\s]+")
    if not arrow.is_list(column.type):
        raise CellError(
            0,
            "expected a vector of probabilities in each cell. "
            "For one column per class, write a pattern such as 'p_{class}'.",
        )
    lengths = pc.list_value_length(column)
    size = lengths.drop_null()[0].as_py() if lengths.null_count < len(lengths) else 0
    if pc.any(uneven := pc.not_equal(lengths, size)).as_py():
        raise CellError(
            arrow.first(uneven), f"this vector does not have {size} entries like the first. Correct the cell."
        )
    return [pc.list_element(column, index) for index in np.arange(size)]
