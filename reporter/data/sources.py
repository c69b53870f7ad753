"""A file or a folder of parts, as it was read, and where each of its rows is."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import PurePosixPath
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from reporter.config.inputs import Input
from reporter.config.keys import Read
from reporter.config.locations import Location, combined_hash
from reporter.core.text import quote
from reporter.data import conventions
from reporter.data.formats.opening import open_file
from reporter.data.formats.reader import Reader, Request
from reporter.data.values import arrow
from reporter.data.values.cells import CellError
from reporter.errors import InputError
from reporter.results.rows import InputInfo

Opened = tuple[Reader, Callable[[], str | None]]  # a file, and what gives its SHA-256


@dataclass(frozen=True, eq=False)
class Source:
    """`inputs` are the config's entries that name it. The fields with defaults are known once it has been read."""

    inputs: Sequence[Input]
    options: Read
    known: frozenset[str]  # the column names in the config
    rows: Sequence[int] = ()  # of each file
    hashes: Sequence[str | None] = ()
    decimal: str | None = None
    guessed_encoding: str | None = None
    notes: Sequence[str] = ()

    @property
    def name(self) -> str:
        return self.inputs[0].location.name

    @property
    def files(self) -> Sequence[Location]:
        return self.inputs[0].parts

    @property
    def pattern(self) -> str:
        """What would read a folder's files, or its folders, as a model each."""
        flat = all(file.name.count("/") == self.name.count("/") + 1 for file in self.files)
        suffixes = {PurePosixPath(file.name).suffix for file in self.files}
        return f"{self.name}/*{suffixes.pop() if flat and len(suffixes) == 1 else ''}"

    def is_known(self, name: str) -> bool:
        return conventions.is_usual(name) or conventions.key(name) in self.known

    def open(self, index: int) -> Opened:
        return open_file(self.files[index], Request(self.files[index].name, self.options, self.is_known))

    def folder_columns(self, index: int) -> dict[str, str]:
        """Columns that a partitioned data set keeps in its folder names, as in region=west/part-0.parquet."""
        pairs = re.findall(r"/([^/=]+)=([^/]*)(?=/)", self.files[index].name.removeprefix(self.name))
        return {unquote(name): unquote(value).replace("__HIVE_DEFAULT_PARTITION__", "") for name, value in pairs}

    def file_of(self, position: int) -> int:
        return int(np.searchsorted(np.cumsum(self.rows), position, side="right"))

    def place(self, position: int) -> str:
        """The file and line of a row. This reads the file again, so it is for messages only."""
        index = self.file_of(position)
        return f"{self.files[index].name}, {self.open(index)[0].place(position - sum(self.rows[:index]))}"

    def place_of(self, label: str, column: str) -> str:
        """The file, line and column where a label first occurs."""
        for index, file in enumerate(self.files):
            reader = self.open(index)[0]
            if column in reader.names:
                values, rows = arrow.distinct(reader.columns([column])[0])
                flags = pa.array([own == label for own in arrow.labels_of(values, self.decimal)], pa.bool_())
                if (row := arrow.first(flags.take(rows))) >= 0:
                    return f"{file.name}, {reader.place(row)}, column {quote(column)}"
        return f"{self.name}, column {quote(column)}"

    def row(self, position: int) -> dict[str, str]:
        """A row's cells as text, for messages."""
        index = self.file_of(position)
        reader, at = self.open(index)[0], position - sum(self.rows[:index])
        names = [name for name in reader.names if reader.head[name]]
        texts = (arrow.as_text(column[at : at + 1])[0].as_py() or "" for column in reader.columns(names))
        return dict(zip(names, texts, strict=True)) | self.folder_columns(index)

    def error(self, position: int, column: str, problem: str) -> InputError:
        return InputError(f"{self.place(position)}, column {quote(column)}: {problem}")

    @contextmanager
    def blaming(self, positions: pa.ChunkedArray, column: str) -> Iterator[None]:
        """Give a bad cell its file, line and column."""
        try:
            yield
        except CellError as error:
            raise self.error(positions[error.row].as_py(), column, error.problem) from None

    def info(self) -> InputInfo:
        notes = list(self.notes)
        if len(self.files) > 1:
            notes.insert(0, f"{len(self.files)} parts")
        if self.decimal == ",":
            notes.append("decimal comma")
        return InputInfo(path=self.name, sha256=combined_hash(self.hashes), rows=sum(self.rows), notes=notes)
