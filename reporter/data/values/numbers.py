"""A column as numbers, however people wrote them."""

from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reporter.core.arrays import Array
from reporter.core.text import quote
from reporter.data.classes import is_number
from reporter.data.values import arrow
from reporter.data.values.cells import CellError, as_number, usual_mark

LARGEST = 1e75  # so that fourth powers stay finite


def numbers(column: Any, decimal: str | None = None, stated: bool = False) -> Any:
    """A column as finite floats, with nulls for empty cells. Unless `stated`, the cells can overrule `decimal`."""
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type) or pa.types.is_boolean(column.type):
        values = arrow.single(column.cast(pa.float64(), safe=False))
    else:
        values = arrow.single(_parse_numbers(column, decimal, stated))
    array = arrow.to_numpy(values)
    if array.min(initial=0) > -LARGEST and array.max(initial=0) < LARGEST:
        return values
    if (huge := np.abs(array) >= LARGEST).any():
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
    cells = values.to_pylist()
    if not stated:
        decimal = usual_mark(filter(None, cells[:2000])) or decimal
    parsed = []
    for position, cell in enumerate(cells):
        parsed.append(number := None if cell is None else as_number(cell, decimal))
        if number is None and cell is not None:
            if not is_number(cell):
                formatted = is_number(cell.strip("%$€£¥()- \xa0"))
                fix = "which is not a number. " + (
                    "Save the column as plain numbers, without percent, currency or accounting format"
                    if formatted
                    else "Correct the cell, or empty it"
                )
            elif decimal:
                fix = f"but the decimal mark is {quote(decimal)} here. Correct the cell, or set `read: {{decimal: }}`"
            else:
                fix = "whose comma may be a decimal mark or group thousands. Set `read: {decimal: ','}` or '.'"
            raise CellError(arrow.first(pc.equal(index, position)), f"found {quote(cell)}, {fix}.")
    return pa.array(parsed, pa.float64()).take(index)


def ends_in_sum(values: Array, tolerance: float) -> bool:
    """Whether the last value is the total of the others, and not just the same as one of them."""
    last, above = values[-1], values[:-1]
    return bool(last and np.isclose(last, above.sum(), rtol=tolerance, atol=0) and last not in above)
