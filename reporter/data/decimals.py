"""The decimal mark of separated text whose first rows do not prove one: is 1,234 a fraction or a thousand?"""

from collections.abc import Collection
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from reporter.data import arrow
from reporter.data.cells import GROUPED, CellError, usual_mark
from reporter.text import quote

SAMPLE = 1000
USUAL = {";": ",", ",": "."}  # separator: the mark that goes with it


class AmbiguousPoint(CellError):
    column: str


def late_mark(table: dict[str, Any], values: Collection[str], separator: str, hint: str | None) -> str | None:
    """`hint` is the mark in the other columns. With None, a cell such as 1,234 is refused when it is parsed."""
    marked = {name: _marked(column) for name, column in table.items() if column.type == pa.string()}
    unsettled = [text for name in values for text in marked.get(name, [])]
    if mark := usual_mark(unsettled):
        return mark
    if hint:
        return hint if not unsettled or USUAL.get(separator, hint) == hint else None
    if separator != ";":
        return None
    for name, texts in marked.items():
        _refuse_grouping_points(name, table[name], texts)
    return "," if any(GROUPED[","].fullmatch(text) for texts in marked.values() for text in texts) else None


def _marked(column: Any) -> list[str]:
    """The first cells with a point or a comma between digits."""
    found: list[str] = []
    for chunk in arrow.chunks(column):
        data = arrow.text_bytes(chunk)[0].tobytes()
        if b"." in data or b"," in data:
            found += chunk.filter(pc.match_substring_regex(chunk, r"\d[.,]\d"))[:SAMPLE].to_pylist()
        if len(found) >= SAMPLE:
            break
    return [text.strip() for text in found]


def _refuse_grouping_points(name: str, column: Any, texts: list[str]) -> None:
    """1.200 beside plain whole numbers, between semicolons."""
    grouped = [text for text in texts if GROUPED["."].fullmatch(text)]
    if grouped and not usual_mark(texts) and pc.any(pc.ascii_is_decimal(column)).as_py():
        error = AmbiguousPoint(
            arrow.first(pc.match_substring(column, grouped[0])),
            f"the point in {quote(grouped[0])} may be a decimal mark or group thousands. "
            "Set `read: {decimal: '.'}` or ','.",
        )
        error.column = name
        raise error
