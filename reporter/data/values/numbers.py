"""A column as numbers, however people wrote them."""

import re
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reporter.core.arrays import Array
from reporter.core.text import quote
from reporter.data.values import arrow
from reporter.data.values.cells import CellError, as_number, usual_mark

LARGEST = 1e75  # so that fourth powers stay finite


def numbers(column: Any, decimal: str | None = None, stated: bool = False, finite: bool = True) -> Any:
    """A column as floats, with nulls for empty cells. Unless `stated`, the cells can overrule `decimal`."""
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type) or pa.types.is_boolean(column.type):
        values = arrow.single(column.cast(pa.float64(), safe=False))
    else:
        values = arrow.single(_parse_numbers(column, decimal, stated))
    array = arrow.to_numpy(values)
    if array.min(initial=0) > -LARGEST and array.max(initial=0) < LARGEST:
        return values
    huge = np.abs(array) >= LARGEST
    if not finite:
        huge &= np.isfinite(array)
    if huge.any():
        row = int(huge.argmax())
        raise CellError(row, f"found {array[row]}, and numbers must be finite and below {LARGEST:g}. Correct the cell.")
    return pa.array(array, from_pandas=True)


def _parse_numbers(text: Any, decimal: str | None, stated: bool) -> Any:
    if pa.types.is_dictionary(text.type):
        values, index = arrow.distinct(text)
        with arrow.by_row(index):
            return _parse_numbers(values, decimal, stated).take(index)
    text = arrow.as_text(text)
    if decimal != ",":
        with suppress(pa.ArrowInvalid):
            return text.cast(pa.float64())
    text = arrow.without_null_words(pc.utf8_trim_whitespace(text), "")
    with suppress(pa.ArrowInvalid):
        if decimal != ",":
            return text.cast(pa.float64())
        if not pc.any(pc.match_substring(text, ".")).as_py():
            return pc.replace_substring(text, ",", ".").cast(pa.float64())
    if not stated:
        decimal = usual_mark(filter(None, pc.unique(text[:100_000])[:2000].to_pylist())) or decimal
    if decimal:
        group = "." if decimal == "," else ","
        pattern = rf"^[+-]?([1-9]\d{{0,2}}(\{group}\d{{3}})+|\d+)(\{decimal}\d+)?$"
        if pc.all(pc.match_substring_regex(text, pattern)).as_py():
            return pc.replace_substring(pc.replace_substring(text, group, ""), decimal, ".").cast(pa.float64())
    values, index = arrow.distinct(text)
    with arrow.by_row(index):
        parsed = [_number(cell, row, decimal) for row, cell in enumerate(values.to_pylist())]
    return pa.array(parsed, pa.float64()).take(index)


def _number(cell: str | None, row: int, decimal: str | None) -> float | None:
    if cell is None:
        return None
    if (number := as_number(cell, decimal)) is not None:
        return number
    if re.fullmatch(r"[+-]?inf(inity)?", cell, re.IGNORECASE):
        return float(cell)
    if _could_be_number(cell):
        fix = "whose comma may be a decimal mark or group thousands. Set `read: {decimal: ','}` or '.'"
        if decimal:
            fix = f"but the decimal mark is {quote(decimal)} here. Correct the cell, or set `read: {{decimal: }}`"
    elif _could_be_number(cell.strip("%$€£¥()- \xa0")):
        fix = "which is not a number. Save the column as plain numbers, without percent, currency or accounting format"
    else:
        fix = "which is not a number. Correct the cell, or empty it"
    raise CellError(row, f"found {quote(cell)}, {fix}.")


def _could_be_number(cell: str) -> bool:
    return any(as_number(cell, mark) is not None for mark in ".,")


def ends_in_sum(values: Array, tolerance: float) -> bool:
    """Whether the last value is the total of the others, and not just the same as one of them."""
    last, above = values[-1], values[:-1]
    return bool(last and np.isclose(last, above.sum(), rtol=tolerance, atol=0) and last not in above)
