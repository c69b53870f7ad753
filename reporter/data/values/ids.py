"""A column as ids: text in one spelling, whichever tool wrote it."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reporter.core.arrays import blocks
from reporter.core.text import tidy
from reporter.data.values import arrow
from reporter.data.values.cells import CellError, label

DAY = r"\d{4}-\d\d-\d\d"


def ids(column: Any, decimal: str | None = None) -> Any:
    """Trimmed, composed text with 1 for 1.0, and nulls for empty cells."""
    if len(column) and (pa.types.is_dictionary(column.type) or pa.types.is_temporal(column.type)):
        values, index = arrow.distinct(column)  # few, so each is spelled once
        return ids(values, decimal).take(index)
    if pa.types.is_integer(column.type):
        return arrow.single(column.cast(pa.string()))
    if pa.types.is_floating(column.type):
        values = arrow.to_numpy(column)
        if (large := np.abs(values) >= 2.0 ** (np.finfo(values.dtype).nmant + 1)).any():
            raise CellError(int(large.argmax()), "this id is stored as a float and has lost digits. Store ids as text.")
        if not (np.nan_to_num(values) % 1).any():
            return pa.array(values, from_pandas=True).cast(pa.int64()).cast(pa.string())
    text = arrow.single(arrow.as_text(column))
    return arrow.with_nulls(_respelled(text, decimal)) if len(text) else text


def _respelled(text: Any, decimal: str | None) -> Any:
    """Each step runs only if the column holds a character that calls for it."""
    data = arrow.text_bytes(text)[0]
    low, high = data.min(initial=255), data.max(initial=0)
    if ord("0") <= low and high <= ord("9"):
        return text
    pieces = (data[part].tobytes() for part in blocks(len(data)))
    seen = {chr(sign) for piece in pieces for sign in b".,+:Nn" if sign in piece}
    if low <= 32 or high > 127:
        text = pc.utf8_trim_whitespace(text)
    if high > 127:
        accented = pc.invert(pc.string_is_ascii(text))
        text = _replace(text, accented, tidy)
    if "." in seen or decimal in seen:
        text = pc.replace_substring_regex(text, r"^(-?\d+)[.,]0+$", r"\1")
    if "+" in seen:  # R writes 100000 as 1e+05, and numpy.savetxt every number so
        text = _replace(text, pc.match_substring_regex(text, r"^\d(\.\d+)?e\+(0\d|1[0-4])$"), label)
    if ":" in seen:
        text = _moments(text)
    if seen & {"N", "n"}:
        with suppress(pa.ArrowInvalid):
            _among_numbers(text[:100])
            text = _among_numbers(text)
    return text


def _moments(text: Any) -> Any:
    """Times in one form. Those with a zone are in UTC and end in Z, so that they never match those without."""
    if not pc.any(pc.match_substring_regex(text[:100], rf"^{DAY}")).as_py():
        return text
    text = pc.replace_substring_regex(text, rf"^({DAY})T", r"\1 ")
    shorter = pc.replace_substring_regex(text, r"(:\d\d\.\d{6})000", r"\1")
    for zone, ending, suffix in ((None, "", ""), ("UTC", r"(Z|[+-]\d\d(:?\d\d)?)", "Z")):
        flags = pc.match_substring_regex(shorter, rf"^{DAY} \d\d:\d\d(:\d\d(\.\d{{1,6}})?)?{ending}$").fill_null(False)
        with suppress(pa.ArrowInvalid):
            times = arrow.as_text(shorter.filter(flags).cast(pa.timestamp("us", zone)).cast(pa.timestamp("us")))
            text = pc.replace_with_mask(text, flags, pc.binary_join_element_wise(times, suffix, ""))
    return text


def _replace(text: Any, flags: Any, change: Callable[[str], str]) -> Any:
    flags = flags.fill_null(False)
    return pc.replace_with_mask(text, flags, pa.array(map(change, text.filter(flags).to_pylist()), pa.string()))


def _among_numbers(text: Any) -> Any:
    """NA and the like as missing. Raises ArrowInvalid unless all the rest are numbers."""
    without = arrow.without_null_words(text)
    without.cast(pa.float64())
    return without
