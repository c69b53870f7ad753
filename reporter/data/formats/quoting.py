"""Separated text that is not quite CSV: rewriting what is harmless, and finding quotes that swallow rows."""

import csv
import re
from collections.abc import Sequence
from typing import cast

import numpy as np

from reporter.data.formats.dialect import Dialect
from reporter.data.values import cells


def _pattern(template: str, dialect: Dialect) -> re.Pattern[bytes]:
    """Patterns are written for commas and double quotes. QUOTED stands for a quoted cell."""
    signs = {",": re.escape(dialect.separator), '"': dialect.quote}
    return re.compile(template.replace("QUOTED", '"(?:[^"]++|"")*+"').translate(str.maketrans(signs)).encode())


def standardised(body: memoryview, dialect: Dialect) -> memoryview:
    """With a quote in a cell doubled, and no padding before a quoted or space-separated cell."""
    quote, separator = dialect.quote.encode(), dialect.separator.encode()
    if holds(body, b"\\" + quote):  # Spark and ARFF escape with a backslash, which elsewhere is text
        well_quoted = _pattern(r'(?:[^"]++|(?<![^,\r\n ])QUOTED(?![^,\r\n ]))*+', dialect).fullmatch
        if not well_quoted(body):
            doubled = _pattern(r'(\\\\)|\\"', dialect).sub(lambda match: match[1] or 2 * quote, bytes(body))
            body = memoryview(doubled) if well_quoted(doubled) else body
    padding = b" " if separator == b" " else b" " + quote
    signs = (before + padding for before in (separator, b"\n", b"\r", b" "))
    if holds(body, padding) and (body[: len(padding)] == padding or any(holds(body, sign) for sign in signs)):
        body = memoryview(_pattern(r"(?<![^,\r\n])(?: *+(QUOTED)| ++)", dialect).sub(rb"\1", bytes(body)))
    return body


def holds(body: memoryview, text: bytes) -> bool:
    """`body` is the end of a file's bytes. Looking for single bytes first is many times faster."""
    whole = cast(bytes, body.obj)
    start = len(whole) - len(body)
    return all(whole.find(part, start) >= 0 for part in (*text, text))


def squared(body: memoryview, dialect: Dialect, size: int) -> bytes:
    """Without empty rows and a code fence, and with no separators after `size` cells."""
    cell = r"(?:QUOTED)?+[^,\r\n]*+"
    blank = r'(?:(?:[, \t]|" *+"(?!"))*+|```\w*+ *+)'
    row = rf"(?:{blank}|({cell}(?:,{cell}){{{size - 1}}})(?:,{cell})*+)(?:[\r\n]++|\Z)"
    return _pattern(row, dialect).sub(rb"\1\n", bytes(body))


def may_swallow_rows(body: memoryview, dialect: Dialect, rows: int, size: int) -> bool:
    """A quick test that most files with line breaks in their cells pass: whether a quote is left open, or spans two
    lines that each have the separators of a whole row."""
    if not holds(body, dialect.quote.encode()):
        return False
    codes = np.frombuffer(body, np.uint8)
    is_quote, is_end = codes == ord(dialect.quote), codes == ord("\n" if holds(body, b"\n") else "\r")
    if np.count_nonzero(is_quote) % 2:
        return True
    if np.count_nonzero(is_end[:-1]) < rows:
        return False
    ends = np.append(np.flatnonzero(is_end), len(codes))
    is_open = np.searchsorted(np.flatnonzero(is_quote), ends) % 2 == 1
    separators = np.diff(np.searchsorted(np.flatnonzero(codes == ord(dialect.separator)), ends), prepend=0)
    is_whole = separators >= size - 1
    return bool((is_open[:-1] & is_whole[:-1] & is_whole[1:]).any())


def has_stray_quote(lines: list[str], dialect: Dialect, first_rows: Sequence[Sequence[str]]) -> bool:
    """Whether the lines of one row are badly quoted, or would be rows like the first ones without their quotes."""
    try:
        next(
            csv.reader(lines, delimiter=dialect.separator, quotechar=dialect.quote, skipinitialspace=True, strict=True)
        )
    except csv.Error:
        return True
    rows = [line.rstrip("\r\n").split(dialect.separator) for line in lines if line.strip()]
    if len(rows) < 2 or any(len(row) != len(first_rows[0]) for row in rows):
        return False
    return _look_like(rows, [row for row in first_rows if not re.search(r"[\r\n]", "".join(row))], dialect.quote)


def _look_like(rows: list[list[str]], examples: list[Sequence[str]], quote: str) -> bool:
    """Prose can have the right number of commas by chance, but it has no numbers and labels in their columns."""
    fitting = rows
    for at, column in enumerate(zip(*examples, strict=False)):
        if all(map(_is_number, column)):
            fitting = [row for row in fitting if _is_number(row[at])]
        elif 4 * len(labels := set(column)) < len(column):
            fitting = [row for row in fitting if row[at] in labels or quote in row[at]]
    return 2 * len(fitting) > len(rows)


def _is_number(cell: str) -> bool:
    return cells.as_number(cell.strip(' "').replace(",", "."), ".") is not None
