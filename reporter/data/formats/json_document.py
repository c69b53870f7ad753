"""A table as one JSON value: a list of records, or a layout that pandas and web services write."""

from collections.abc import Collection, Mapping, Sequence
from itertools import islice
from typing import Any

from reporter.data.formats.reader import Reader, Request
from reporter.data.formats.records import SHAPES, column_at, load_json, paths_in

SAMPLE = 10_000  # records, in which the keys are looked for


class JsonDocument(Reader):
    def __init__(self, text: str, request: Request) -> None:
        super().__init__(request)
        value = load_json(text, request)
        try:
            records = self._records_in(value) if isinstance(value, dict) else value
        except (ValueError, TypeError, IndexError):
            records = None
        if not (isinstance(records, list) and any(records) and all(isinstance(record, dict) for record in records)):
            raise self.error(f"the JSON is not a table with rows. {SHAPES}")
        self.records = records
        self.paths = paths_in(records[:: 1 + len(records) // SAMPLE])
        self.set_nested_names(self.paths)

    def _records_in(self, value: dict[str, Any]) -> list[Any]:
        if {"columns", "data"} <= value.keys():
            self.set_names(value["columns"])
            columns = dict(zip(self.names, zip(*value["data"], strict=True), strict=True))
            return _transposed({"": value["index"], **columns} if "index" in value else columns)
        is_known = self.request.is_known
        lists = {name: item for name, item in value.items() if isinstance(item, list)}
        if table := self._only_table(list(lists.values())):
            return table
        if len(lists) == len(value) or sum(map(is_known, lists)) > 1:
            rows = max(map(len, lists.values()))
            return _transposed({name: item for name, item in lists.items() if len(item) == rows or is_known(name)})
        return self._keyed_records(value) if all(isinstance(item, dict) for item in value.values()) else [value]

    def _only_table(self, lists: list[list[Any]]) -> list[Any] | None:
        """The one list of records, or the one whose keys are known."""
        tables = [items for items in lists if items and isinstance(items[0], dict)]
        likely = [table for table in tables if sum(map(self.request.is_known, table[0])) > 1] or tables
        return likely[0] if len(likely) == 1 else None

    def _keyed_records(self, value: dict[str, dict[str, Any]]) -> list[Any]:
        """A record under each row's key, or under each column's name a value for each row's key."""
        if any(map(self.request.is_known, islice(next(iter(value.values())), 1000))):
            return [{"": key, **record} for key, record in value.items()]
        records: dict[str, dict[str, Any]] = {}
        for name, column in value.items():
            for key, cell in column.items():
                records.setdefault(key, {"": key})[name] = cell
        return list(records.values())

    def columns(self, names: Sequence[str], numeric: Collection[str] = (), rows: int | None = None) -> list[Any]:
        return [column_at(self.records[:rows], self.paths[self.names.index(name)]) for name in names]

    def place(self, row: int) -> str:
        return f"record {row + 1}"


def _transposed(columns: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
