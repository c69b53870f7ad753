"""Tables that know their types: Parquet, Arrow and in-memory frames."""

import json
import sys
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from reporter.data.formats.reader import HEAD_ROWS, Reader, Request
from reporter.data.formats.records import Path, column_at, paths_in
from reporter.data.values import arrow

Select = Callable[[list[str], int | None], Any]  # the named columns of a table, or their first rows


class Typed(Reader):
    """An Arrow table, or a file that gives one column by column."""

    def __init__(self, schema: Any, length: int, select: Select, request: Request) -> None:
        super().__init__(request)
        self.select = select
        self.set_names(schema.names)
        written = json.loads((schema.metadata or {}).get(b"pandas", "{}"))
        kinds = {column["field_name"]: str(column["numpy_type"]) for column in written.get("columns", [])}
        self.periods = {name: kind[7:-1] for name, kind in kinds.items() if kind.startswith("period[")}
        self.paths: list[Path] = [(field.name, *path) for field in schema for path in arrow.leaves(field.type)]
        # pandas keeps an index of consecutive numbers in the metadata alone, where it outlives a filter or a split.
        self.index = np.arange(0)
        labels = self.paths
        for index in written.get("index_columns", []):
            if isinstance(index, dict) and index["name"] not in schema.names:
                bounds = index["start"], index["stop"], index["step"]
                if len(range(*bounds)) == length:
                    self.index, labels = np.arange(*bounds), [*self.paths, (index["name"] or "",)]
        self.set_nested_names(labels)

    def columns(self, names: Sequence[str], numeric: Collection[str] = (), rows: int | None = None) -> list[Any]:
        paths = dict(zip(self.names, self.paths, strict=False))
        stored = dict.fromkeys(paths[name][0] for name in names if name in paths)
        table = self.select(list(stored), rows) if stored else None
        return [self._column(table, *paths[name]) if name in paths else pa.array(self.index[:rows]) for name in names]

    def _column(self, table: Any, name: str, *path: str) -> Any:
        column = arrow.leaf(table[name], path)
        if name not in self.periods:
            return column
        from pandas import Period

        values, index = arrow.distinct(column)
        names = [value and str(Period(ordinal=int(value), freq=self.periods[name])) for value in values.to_pylist()]
        return pa.array(names, pa.string()).take(index)


def open_table(table: Any, request: Request) -> Reader:
    return Typed(table.schema, len(table), lambda names, rows: table.select(names)[:rows], request)


def open_parquet(data: bytes, request: Request) -> Reader:
    from pyarrow.parquet import ParquetFile

    opened = partial(ParquetFile, pa.BufferReader(data), page_checksum_verification=True)
    file = opened()

    def select(names: list[str], rows: int | None) -> Any:
        if not file.metadata.num_rows:
            return file.read(names)
        start = next(file.iter_batches(rows or arrow.SAMPLE_ROWS, columns=names))
        if rows is not None:
            return start
        texts = (field.name for field in start.schema if field.type in (pa.string(), pa.large_string()))
        labels = [name for name in texts if arrow.repeats(start[name])]
        return opened(metadata=file.metadata, read_dictionary=labels).read(names)  # as Parquet stores them

    return Typed(file.schema_arrow, file.metadata.num_rows, select, request)


def open_arrow(data: bytes, request: Request) -> Reader:
    """Feather, or the stream format that a Hugging Face data set has."""
    buffer = pa.py_buffer(data)
    if data[:6] != b"ARROW1":
        return open_table(pa.ipc.open_stream(buffer).read_all(), request)
    schema = pa.ipc.open_file(buffer).schema

    def select(names: list[str], rows: int | None) -> Any:
        options = pa.ipc.IpcReadOptions(included_fields=[*map(schema.names.index, names)])
        file = pa.ipc.open_file(buffer, options=options)
        batches = (file.get_batch(at) for at in range(file.num_record_batches) if rows is not None)
        return next((batch[:rows] for batch in batches if len(batch)), None) or file.read_all()

    return Typed(schema, len(select(schema.names[:1], None)), select, request)


class Pandas(Reader):
    """Converted column by column, so that an unused one costs nothing and cannot fail."""

    def __init__(self, frame: Any, request: Request) -> None:
        super().__init__(request)
        self.set_names(list(frame.columns))
        levels = [(at, name) for at, name in enumerate(frame.index.names) if name not in frame.columns]
        named = [("" if name is None else name, frame.index.get_level_values(at).to_series()) for at, name in levels]
        self.sources = [(series, path) for name, series in [*named, *frame.items()] for path in _paths(name, series)]
        self.set_nested_names([path for _, path in self.sources])

    def columns(self, names: Sequence[str], numeric: Collection[str] = (), rows: int | None = None) -> list[Any]:
        sources = (self.sources[self.names.index(name)] for name in names)
        return [
            column_at(series.iloc[:rows], path[1:]) if path[1:] else arrow.column_of(_convertible(series.iloc[:rows]))
            for series, path in sources
        ]


def _paths(name: Any, series: Any) -> list[Path]:
    values = _convertible(series.iloc[:HEAD_ROWS]) if series.dtype == object else []
    return paths_in([{name: value} for value in values]) or [(name,)]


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
    return open_table(
        pa.Table.from_batches([batch for batch in table.to_batches() if len(batch)], table.schema), request
    )
