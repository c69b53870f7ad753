"""Dates and times as seconds since 1970."""

import re
import warnings
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from reporter.core.text import quote
from reporter.data.values import arrow, cells


def seconds(column: Any, date_format: str | None) -> Any:
    if not (pa.types.is_timestamp(column.type) or pa.types.is_date(column.type)):
        values, index = arrow.distinct(column)
        values = arrow.without_null_words(pc.utf8_trim_whitespace(values), "", "nat")
        with arrow.by_row(index):
            column = _parse(values, date_format).take(index)
    microseconds = column.cast(pa.timestamp("us", getattr(column.type, "tz", None)), safe=False).cast(pa.int64())
    return pc.divide(microseconds.cast(pa.float64(), safe=False), 1e6)


def _parse(values: Any, date_format: str | None) -> Any:
    for zone in [] if date_format else [None, "UTC"]:
        with suppress(pa.ArrowInvalid):
            return values.cast(pa.timestamp("us", zone))
    if pc.any(too_long := pc.greater(pc.binary_length(values), 100)).as_py():
        raise cells.CellError(arrow.first(too_long), "this text is too long for a date. Correct the cell.")
    import pandas as pd

    texts = pd.Series(values.to_pylist(), dtype=object)
    sample = str(texts.dropna().iloc[0]) if texts.notna().any() else ""
    day_first = [False, True]
    if date_format or re.match(r"\d{4}", sample):
        day_first = [False]
    elif re.match(r"\d+\.\d+\.", sample):
        day_first = [True]
    try:
        with warnings.catch_warnings(action="ignore"):
            readings = [
                pd.to_datetime(texts, dayfirst=order, format=date_format, utc=True, errors="coerce")
                for order in day_first
            ]
    except (ValueError, re.error) as error:
        raise cells.CellError(0, f"`read.date_format` does not work ({error}). Write it as in '%d/%m/%Y'.") from None
    readings.sort(key=lambda reading: reading.isna().sum())
    best, other = readings[0], readings[-1]
    fix = "Set `read: {date_format: '%d/%m/%Y'}`, or whichever form it has."
    if (unread := best.isna() & texts.notna()).any():
        raise cells.CellError(
            int(unread.argmax()), f"{quote(texts[unread.argmax()])} is not a date like the others. {fix}"
        )
    if other.isna().equals(best.isna()) and (unequal := best.notna() & (best != other)).any():
        raise cells.CellError(
            int(unequal.argmax()), f"{quote(texts[unequal.argmax()])} may have the day or the month first. {fix}"
        )
    return pa.array(best)
