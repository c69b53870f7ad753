"""JSON and JSON Lines. Arrow parses records of steady types; the json module takes the rest and finds lines."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from reporter.config.encoding import decode
from reporter.core.text import quote
from reporter.data.formats.reader import Reader, Request
from reporter.data.values import arrow

SHAPES = 'Write one record per row, such as {"id": 1, "y_true": 0, "y_pred": 1}.'


class Records(Reader):
    def __init__(self, data: memoryview, request: Request) -> None:
        super().__init__(request)
        text = decode(data, request.name, request.options.encoding)
        if text.startswith("```"):  # copied from Markdown; the lines keep their numbers
            text = re.sub(r"\A```\w*|```\s*\Z", "", text)
        self.data = text.encode()
        self.by_line = bool(re.match(rb"\s*\{[^\r\n]*\}[ \t]*[\r\n]\s*\{", self.data))
        table = self._parse_regular() or self._parse_irregular()
        self.set_nested_names([name for name in table if "." not in name], list(table))
        self.table = dict(zip(self.names, table.values(), strict=True))

    def _parse_regular(self) -> dict[str, Any] | None:
        data = self.data
        if re.match(rb"\s*\[\s*\{", data) and data[-100:].rstrip().endswith(b"]"):
            # An array becomes JSON Lines. A break made anywhere but between records gives invalid JSON, not wrong data.
            flat = data[data.index(b"[") + 1 : data.rindex(b"]")].replace(b"\n", b" ").replace(b"\r", b" ")
            data = re.sub(rb"\}\s*,\s*\{", b"}\n{", flat)
        elif not self.by_line:
            return None
        with suppress(pa.ArrowException):
            table = pyarrow.json.read_json(pa.py_buffer(data))
            columns = {
                ".".join([field.name, *path]): arrow.leaf(column, path)
                for field, column in zip(table.schema, table.columns, strict=True)
                for path in arrow.leaves(field.type)
            }
            # Arrow rounds integers past 64 bits, which ids can be.
            floats = (column for column in columns.values() if column.type == pa.float64())
            if not any((pc.max(pc.abs(column)).as_py() or 0) >= 2**53 for column in floats):
                return columns
        return None

    def _lines(self) -> Iterator[tuple[int, bytes]]:
        return ((number, line) for number, line in enumerate(self.data.splitlines(), 1) if line.strip())

    def _load(self, text: bytes, line: int = 1) -> Any:
        def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
            if len(record := dict(pairs)) < len(pairs):
                key = Counter(key for key, _ in pairs).most_common(1)[0][0]
                raise self.error(f"a record has the key {quote(key)} twice. Keep one.", f"line {line}" * self.by_line)
            return record

        try:
            return json.loads(text, object_pairs_hook=unique)
        except (ValueError, RecursionError) as error:
            raise self.error(
                f"this is not valid JSON ({getattr(error, 'msg', 'too large or deep')}). The file may be cut off. "
                f"{SHAPES}",
                f"line {line + getattr(error, 'lineno', 1) - 1}",
            ) from None

    def _parse_irregular(self) -> dict[str, Any]:
        value = [self._load(text, line) for line, text in self._lines()] if self.by_line else self._load(self.data)
        try:
            columns = self._from_layout(value) if isinstance(value, dict) else _from_records(value)
            if len({len(column) for column in columns.values()}) == 1:
                return {str(name): arrow.column_of(column) for name, column in columns.items()}
        except (ValueError, TypeError, AttributeError):
            pass
        raise self.error(f"the JSON is not a table with rows. {SHAPES}")

    def _from_layout(self, value: dict[str, Any]) -> dict[str, Sequence[Any]]:
        """Columns from the layouts that pandas and most web services write."""
        items = list(value.values())
        lists = [item for item in items if isinstance(item, list) and item and isinstance(item[0], dict)]
        if {"columns", "data"} <= value.keys():
            self.set_names(value["columns"])
            return dict(zip(value["columns"], zip(*value["data"], strict=True), strict=True))
        likely = [records for records in lists if sum(map(self.request.is_known, records[0])) > 1] or lists
        if len(likely) == 1:
            return _from_records(likely[0])
        columns = {name: item for name, item in value.items() if isinstance(item, list)}
        if len(columns) == len(items) or sum(map(self.request.is_known, columns)) > 1:
            rows = max(map(len, columns.values()))
            return {name: item for name, item in columns.items() if len(item) == rows or self.request.is_known(name)}
        if not all(isinstance(item, dict) for item in items):
            return _from_records([value])
        if any(map(self.request.is_known, islice(items[0], 1000))):
            return {"": list(value), **_from_records(items)}
        keys = list(items[0])
        if all(list(column) == keys for column in items):
            return {"": keys, **{name: list(column.values()) for name, column in value.items()}}
        keys = list(dict.fromkeys(key for column in items for key in column))
        return {"": keys, **{name: list(map(column.get, keys)) for name, column in value.items()}}

    def columns(self, names: Sequence[str], numeric: Collection[str] = (), rows: int | None = None) -> list[Any]:
        return [arrow.plain(self.table[name][:rows]) for name in names]

    def place(self, row: int) -> str:
        line = next(islice(self._lines(), row, None), None) if self.by_line else None
        return f"line {line[0]}" if line else f"record {row + 1}"


def flattened(name: str, values: Sequence[Any]) -> dict[str, Sequence[Any]]:
    """A column that mostly holds records gives columns such as probabilities.cat. Spark's vector stays whole."""
    if not any(isinstance(value, dict) for value in values):
        return {name: values}
    records = [value if isinstance(value, dict) and not arrow.is_vector_record(value) else {} for value in values]
    if 2 * sum(map(bool, records)) <= sum(value is not None for value in values):
        return {name: values}
    return {f"{name}.{key}": column for key, column in _from_records(records).items()}


def _from_records(records: list[dict[str, Any]]) -> dict[str, Sequence[Any]]:
    columns: dict[str, Sequence[Any]] = {}
    for name in dict.fromkeys(name for record in records for name in record):
        columns |= flattened(name, [record.get(name) for record in records])
    return columns
