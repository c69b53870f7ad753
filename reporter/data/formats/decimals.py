"""The decimal mark of a table of text whose first rows do not prove one: is 1,234 a fraction or a thousand?"""

from collections.abc import Collection
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from reporter.core.text import quote
from reporter.data.formats.reader import Reader
from reporter.data.values import arrow
from reporter.data.values.cells import GROUPED, usual_mark

SAMPLE = 1000


def late_mark(
    reader: Reader, table: dict[str, Any], values: Collection[str], separator: str, hint: str | None
) -> str | None:
    """`hint` is the mark in the other columns. With None, a cell such as 1,234 is refused when it is parsed."""
    marked = {name: _marked(column) for name, column in table.items() if column.type == pa.string()}
    unsettled = [text for name in values for text in marked.get(name, [])]
    if mark := usual_mark(unsettled):
        return mark
    if (hint and not unsettled) or (separator, hint) in ((";", ","), (",", ".")):
        return hint
    if hint == "," or separator == ";":
        for name, texts in marked.items():
            _refuse_doubtful_point(reader, name, table[name], texts, hint)
    if separator == ";":
        commas = any(GROUPED[","].fullmatch(text) for texts in marked.values() for text in texts)
        return "," if commas and not hint else None
    return None if separator == "," else hint


def _refuse_doubtful_point(reader: Reader, name: str, column: Any, texts: list[str], hint: str | None) -> None:
    """1.200 may be a thousand beside decimal commas, or among whole numbers between semicolons."""
    points = [] if usual_mark(texts) else [text for text in texts if GROUPED["."].fullmatch(text)]
    if points and (hint == "," or pc.any(pc.ascii_is_decimal(column)).as_py()):
        raise reader.error(
            f"the point in {quote(points[0])} may be a decimal mark or group thousands. "
            "Set `read: {decimal: '.'}` or ','.",
            f"{reader.place(arrow.first(pc.match_substring(column, points[0])))}, column {quote(name)}",
        )


def _marked(column: Any) -> list[str]:
    """The first cells with a point or a comma between digits."""
    texts: list[str] = []
    for chunk in arrow.chunks(column):
        data = arrow.text_bytes(chunk)[0].tobytes()
        if b"." in data or b"," in data:
            texts += chunk.filter(pc.match_substring_regex(chunk, r"\d[.,]\d"))[:SAMPLE].to_pylist()
        if len(texts) >= SAMPLE:
            break
    return [text.strip() for text in texts]
