"""A first look at the values in each file, from which the task and the kinds of columns are settled."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reporter.config import MAX_CLASSES, MAX_GROUPS
from reporter.data import cells
from reporter.data.cells import CellError
from reporter.data.sources import Piece, Source

Seen = dict[tuple[str, str], set[str]]  # ("labels" or "kind", column): what was found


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
            seen["labels", name] = set(map(str, range(len(spread(piece.columns[name].drop_null()[:1])))))
    for name in [*roles.extras.values(), *roles.shared.get("time", [])]:
        with blaming(source, offset, name):
            seen["kind", name] = _kind(piece.columns[name], source.decimal)
    return seen


def _labels(column: Any, decimal: str | None) -> set[str]:
    """The distinct labels, up to just past the limit on classes. Of floats, a few fractions say enough."""
    if pa.types.is_floating(column.type):
        for values in (column[:100], column):
            fractions = values.filter(pc.greater(pc.abs(pc.subtract(values, pc.floor(values))), 0))
            if len(fractions) and len(pc.unique(values[:10_000])) > 20:
                column = fractions[:30]
                break
    return set(cells.labels_of(cells.distinct(column)[0][: MAX_CLASSES + 10], decimal))


def _kind(column: Any, decimal: str | None) -> set[str]:
    """Empty for numbers; else "text", with "many" where the values are too many to slice by."""
    if pa.types.is_floating(column.type) or (pa.types.is_integer(column.type) and column.type.bit_width < 64):
        return set()
    if cells.is_text(column) or pa.types.is_integer(column.type):
        try:
            if not pc.any(pc.match_substring_regex(cells.as_text(column[:10_000]), r"^(0\d+|\d{16,})$")).as_py():
                cells.numbers(column[:100], decimal)
                cells.numbers(column, decimal)
                return set()
        except CellError:
            pass
    many = any(len(cells.distinct(values)[0]) > MAX_GROUPS for values in (column[:10_000], column))
    return {"text", "many"} if many else {"text"}


def spread(column: Any) -> list[Any]:
    """A column of vectors as one column per entry: lists, text such as [0.1,0.9], or Spark's vector type."""
    column = cells.single(column)
    if pa.types.is_struct(column.type) and column.type.get_field_index("values") >= 0:
        column = pc.struct_field(column, "values")
    elif cells.is_text(column):
        column = pc.split_pattern_regex(pc.utf8_trim(cells.as_text(column), "[] "), r"[,\s]+")
    if not hasattr(column.type, "value_type"):
        raise CellError(
            0,
            "expected a vector of probabilities in each cell. "
            "For one column per class, write a pattern such as 'p_{class}'.",
        )
    lengths = pc.list_value_length(column)
    size = lengths.drop_null()[0].as_py() if lengths.null_count < len(lengths) else 0
    if pc.any(uneven := pc.not_equal(lengths, size)).as_py():
        raise CellError(
            cells.first(uneven), f"this vector does not have {size} entries like the first. Correct the cell."
        )
    return [pc.list_element(column, index) for index in np.arange(size)]
