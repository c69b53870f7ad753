"""Tables that know their types: Parquet, Feather and in-memory frames."""

import json
import sys
from collections.abc import Collection, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from reporter.data.formats.reader import HEAD_ROWS, Reader, Request
from reporter.data.formats.records import flattened
from reporter.data.values import arrow

TEXT = (pa.string(), pa.large_string())


class Typed(Reader):
    """An Arrow table, or a file that gives one column by column."""

    def __init__(self, schema: Any, request: Request, table: Any = None) -> None:
        super().__init__(request)
        self.table = table
        self.stored = list(schema.names)
        # pandas keeps an index of consecutive numbers in the metadata alone.
        written = json.loads((schema.metadata or {}).get(b"pandas", "{}"))
        indices = written.get("index_columns", [])
        kinds = {column["field_name"]: column["numpy_type"] for column in written.get("columns", [])}
        self.periods = {name: kind[7:-1] for name, kind in kinds.items() if kind.startswith("period[")}
        ranges = [index for index in indices if isinstance(index, dict) and index["name"] not in self.stored]
        paths = [(field.name, *path) for field in schema for path in arrow.leaves(field.type)]
        self.sources: list[Any] = [*paths, *ranges]
        self.set_nested_names(self.stored, [*map(".".join, paths), *(index["name"] or "" for index in ranges)])

    def select(self, names: list[str], rows: int | None) -> Any:
        return self.table.select(names)[:rows]

    def _stored(self, table: Any, name: str, *path: str) -> Any:
        column = arrow.leaf(table[name], path)
        if name not in self.periods:
            return column
        from pandas import Period

        values, index = arrow.distinct(column)
        names = [value and str(Period(ordinal=int(value), freq=self.periods[name])) for value in values.to_pylist()]
        return pa.array(names, pa.string()).take(index)

    def columns(self, names: Sequence[str], numeric: Collection[str] = (), rows: int | None = None) -> list[Any]:
        sources = [self.sources[self.names.index(name)] for name in names]
        stored = dict.fromkeys(source[0] for source in sources if isinstance(source, tuple))
        table = self.select(list(stored) or self.stored[:1], rows)
        return [
            self._stored(table, *source)
            if isinstance(source, tuple)
            else pa.array(source["start"] + source["step"] * np.arange(len(table)))
            for source in sources
        ]


class Parquet(Typed):
    def __init__(self, data: memoryview, request: Request) -> None:
        from pyarrow.parquet import ParquetFile

        self.open = partial(ParquetFile, pa.BufferReader(data))
        self.file = self.open()
        super().__init__(self.file.schema_arrow, request)

    def select(self, names: list[str], rows: int | None) -> Any:
        if not self.file.metadata.num_rows:
            return self.file.read(names)
        start = next(self.file.iter_batches(rows or arrow.SAMPLE_ROWS, columns=names))
        if rows is not None:
            return start
        labels = [own.name for own in start.schema if own.type in TEXT and arrow.repeats(start[own.name])]
        return self.open(metadata=self.file.metadata, read_dictionary=labels).read(names)  # as Parquet stores them


class Feather(Typed):
    def __init__(self, data: memoryview, request: Request) -> None:
        self.data = pa.py_buffer(data)
        super().__init__(pa.ipc.open_file(self.data).schema, request)

    def select(self, names: list[str], rows: int | None) -> Any:
        file = pa.ipc.open_file(
            self.data, options=pa.ipc.IpcReadOptions(included_fields=[*map(self.stored.index, names)])
        )
        batches = (file.get_batch(at) for at in range(file.num_record_batches) if rows is not None)
        return next((batch[:rows] for batch in batches if len(batch)), None) or file.read_all()


class Pandas(Reader):
    """Converted column by column, so that an unused one costs nothing and cannot fail."""

    def __init__(self, frame: Any, request: Request) -> None:
        super().__init__(request)
        levels = [(at, name) for at, name in enumerate(frame.index.names) if name not in frame.columns]
        named = [("" if name is None else name, frame.index.get_level_values(at).to_series()) for at, name in levels]
        self.sources = [
            (key, name, series)
            for name, series in [*named, *frame.items()]
            for key in (flattened(name, _values(series.iloc[:HEAD_ROWS])) if series.dtype == object else [name])
        ]
        self.set_nested_names(list(frame.columns), [key for key, _, _ in self.sources])

    def columns(self, names: Sequence[str], numeric: Collection[str] = (), rows: int | None = None) -> list[Any]:
        columns = []
        inner: dict[str, Sequence[Any]] = {}  # the columns within columns of dicts
        for key, name, series in (self.sources[self.names.index(name)] for name in names):
            if key is name:
                columns.append(arrow.column_of(_convertible(series.iloc[:rows])))
            else:
                inner |= {} if key in inner else flattened(name, _values(series.iloc[:rows]))
                columns.append(arrow.column_of(inner.get(key) or [None] * len(series.iloc[:rows])))
        return columns


def _values(series: Any) -> list[Any]:
    return list(_convertible(series))


def _convertible(series: Any) -> Any:
    """Periods, and the intervals that pandas.cut makes, are known by how they print."""
    if str(getattr(series.dtype, "categories", series).dtype).startswith(("period", "interval")):
        return series.astype(str).astype(object).where(series.notna(), None)
    return series.where(series.notna(), None) if series.dtype == object else series


def open_frame(frame: Any, request: Request) -> Reader:
    if "pandas" in sys.modules and isinstance(frame, sys.modules["pandas"].DataFrame):
        return Pandas(frame, request)
    table = pa.table(frame)
    # An empty batch can come through the Arrow interface with an offset past its buffers.
    table = pa.Table.from_batches([batch for batch in table.to_batches() if len(batch)], table.schema)
    return Typed(table.schema, request, table)
