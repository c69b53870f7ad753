"""A table as one JSON value: a list of records, or a layout that pandas and web services write."""

from collections.abc import Collection, Sequence
from itertools import islice
from typing import Any

from reporter.data.formats.reader import Reader, Request
from reporter.data.formats.records import SHAPES, column_at, paths_in

SAMPLE = 10_000  # records, in which the keys are looked for

Table = list[dict[str, Any]] | dict[str, Sequence[Any]]  # by row or by column


class JsonDocument(Reader):
    def __init__(self, value: Any, request: Request) -> None:
        super().__init__(request)
        try:
            self.table: Table = self._table_in(value) if isinstance(value, dict) else value
            self.paths = paths_in(_sample(self.table))
        except (ValueError, TypeError, AttributeError):
            self.paths = []
        if not self.paths:
            raise self.error(f"the JSON is not a table with rows. {SHAPES}")
        self.set_nested_names(self.paths)

    def _table_in(self, value: dict[str, Any]) -> Table:
        if {"columns", "data"} <= value.keys():
            self.set_names(value["columns"])
            columns: dict[str, Sequence[Any]] = dict(zip(self.names, zip(*value["data"], strict=True), strict=True))
            return {"": value["index"], **columns} if "index" in value else columns
        is_known = self.request.is_known
        lists = {name: item for name, item in value.items() if isinstance(item, list)}
        if table := self._only_table(list(lists.values())):
            return table
        if len(lists) == len(value) or sum(map(is_known, lists)) > 1:
            rows = max(map(len, lists.values()))
            return {name: item for name, item in lists.items() if len(item) == rows or is_known(name)}
        return self._keyed_table(value) if all(isinstance(item, dict) for item in value.values()) else [value]

    def _only_table(self, lists: list[list[Any]]) -> list[Any] | None:
        """The one list of records, or the one whose keys are known."""
        tables = [items for items in lists if items and isinstance(items[0], dict)]
        likely = [table for table in tables if sum(map(self.request.is_known, table[0])) > 1] or tables
        return likely[0] if len(likely) == 1 else None

    def _keyed_table(self, value: dict[str, dict[str, Any]]) -> Table:
        """A record under each row's key, or under each column's name a value for each row's key."""
        first = next(iter(value.values()))
        if any(map(self.request.is_known, islice(first, 1000))):
            return [{"": key, **record} for key, record in value.items()]
        keys = list(first)
        if all(list(column) == keys for column in value.values()):
            return {"": keys, **{name: list(column.values()) for name, column in value.items()}}
        keys = list(dict.fromkeys(key for column in value.values() for key in column))
        return {"": keys, **{name: list(map(column.get, keys)) for name, column in value.items()}}

    def columns(self, names: Sequence[str], numeric: Collection[str] = (), rows: int | None = None) -> list[Any]:
        paths = [self.paths[self.names.index(name)] for name in names]
        if isinstance(self.table, dict):
            return [column_at(self.table[path[0]][:rows], path[1:]) for path in paths]
        return [column_at(self.table[:rows], path) for path in paths]

    def place(self, row: int) -> str:
        return f"record {row + 1}"


def _sample(table: Table) -> list[dict[str, Any]]:
    """Records from all over a table. Raises ValueError if it is none."""
    if isinstance(table, dict):
        (length,) = {len(column) for column in table.values()}
        rows = range(0, length, 1 + length // SAMPLE)
        return [{name: column[row] for name, column in table.items()} for row in rows]
    if set(map(type, table)) != {dict}:
        raise ValueError
    return table[:: 1 + len(table) // SAMPLE]
