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

from reporter.data import cells
from reporter.data.reader import Reader, Request
from reporter.text import quote, to_utf8

SHAPES = 'Write one record per row, such as {"id": 1, "y_true": 0, "y_pred": 1}.'


class Records(Reader):
    def __init__(self, data: bytes, request: Request) -> None:
        super().__init__(request)
        self.data = to_utf8(data, request.name, request.options.encoding)[0]
        self.by_line = bool(re.match(rb"\s*\{[^\r\n]*\}[ \t]*[\r\n]\s*\{", self.data))
        table = self._parse_regular() or self._parse_irregular()
        self.set_names(list(table))
        self.table = dict(zip(self.names, table.values(), strict=True))

    def _parse_regular(self) -> dict[str, Any] | None:
        with suppress(pa.ArrowException):
            if self.by_line:
                table = pyarrow.json.read_json(pa.py_buffer(self.data)).flatten()
            elif re.match(rb"\s*\[\s*\{", self.data) and len(self.data) < 2**30:
                whole = pyarrow.json.ReadOptions(block_size=len(self.data) + 16)
                nested = pyarrow.json.read_json(pa.py_buffer(b'{"rows":' + self.data + b"}"), whole)
                table = pa.Table.from_struct_array(pc.list_flatten(nested["rows"])).flatten()
            else:
                return None
            # Arrow rounds integers past 64 bits, which ids can be.
            floats = (column for column in table.columns if column.type == pa.float64())
            if not any((pc.max(pc.abs(column)).as_py() or 0) >= 2**53 for column in floats):
                return dict(zip(table.column_names, table.columns, strict=True))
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
                f"this is not valid JSON ({getattr(error, 'msg', 'too large or deep')}). The file may be cut off. {SHAPES}",
                f"line {line + getattr(error, 'lineno', 1) - 1}",
            ) from None

    def _parse_irregular(self) -> dict[str, Any]:
        value = [self._load(text, line) for line, text in self._lines()] if self.by_line else self._load(self.data)
        if isinstance(value, dict):
            value = self._unwrap(value)
        if not isinstance(value, list) or not all(isinstance(record, dict) for record in value):
            raise self.error(f"the JSON is not a table. {SHAPES}")
        records = [_flat(record) for record in value]
        names = dict.fromkeys(name for record in records for name in record)
        return {name: cells.column_of([record.get(name) for record in records]) for name in names}

    def _unwrap(self, value: dict[str, Any]) -> Any:
        """Records from the layouts that pandas and most web services write."""
        items = list(value.values())
        lists = [item for item in items if isinstance(item, list) and item and isinstance(item[0], dict)]
        try:
            if {"columns", "data"} <= value.keys():
                return [dict(zip(value["columns"], row, strict=True)) for row in value["data"]]
            if len(lists) == 1:
                return lists[0]
            if all(isinstance(item, list) for item in items):
                return [dict(zip(value, row, strict=True)) for row in zip(*items, strict=True)]
        except (ValueError, TypeError):
            raise self.error(f"its columns differ in length. {SHAPES}") from None
        if not all(isinstance(item, dict) for item in items):
            return [value]
        if any(map(self.request.is_known, items[0])):
            return [{"": key} | record for key, record in value.items()]
        keys = dict.fromkeys(key for column in items for key in column)
        return [{"": key} | {name: column.get(key) for name, column in value.items()} for key in keys]

    def columns(self, names: Sequence[str], numeric: Collection[str] = (), rows: int | None = None) -> list[Any]:
        return [cells.plain(self.table[name][:rows]) for name in names]

    def place(self, row: int) -> str:
        line = next(islice(self._lines(), row, None), None) if self.by_line else None
        return f"line {line[0]}" if line else f"record {row + 1}"


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in record.items():
        flat |= (
            {f"{key}.{inner}": item for inner, item in value.items()} if isinstance(value, dict) else {str(key): value}
        )
    return flat
