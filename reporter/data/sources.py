"""An input: its files, what its columns are for, and where each row is."""

import hashlib
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pyarrow as pa

from reporter.config.keys import Read
from reporter.config.locations import Location, combined_hash
from reporter.core.text import quote
from reporter.data import conventions
from reporter.data.formats.opening import damage_reported, open_bytes
from reporter.data.formats.reader import Reader, Request
from reporter.data.formats.typed import open_frame
from reporter.data.roles import Roles
from reporter.data.values import arrow
from reporter.errors import InputError
from reporter.results.rows import InputInfo

Opened = tuple[Reader, Future[str] | None]  # a file, and its SHA-256, which is worked out meanwhile


@dataclass(frozen=True)
class Piece:
    """The columns of one file as it holds them, with labels as dictionaries."""

    columns: dict[str, Any]
    rows: int
    sha256: str | None
    decimal: str | None


@dataclass
class Source:
    """A file or a folder of parts, with all the models that it holds."""

    name: str
    files: list[Location]
    options: Read
    known: frozenset[str]  # the column names in the config
    roles: Roles = field(default_factory=Roles)
    names: list[str] = field(default_factory=list)
    numeric: set[str] = field(default_factory=set)
    decimal: str | None = None
    guessed_encoding: str | None = None
    dated: bool = False  # whether its time column holds dates
    notes: list[str] = field(default_factory=list)
    starts: dict[str, tuple[str, list[str]]] = field(default_factory=dict)  # spare columns and their first values
    keys: list[str] = field(default_factory=list)  # those of them that could be an id
    model_column: str | None = None  # a spare column that may name models stacked in one file
    dividers: list[str] = field(default_factory=list)  # fold and slice columns that may tell its files apart
    binned: set[str] = field(default_factory=set)  # the slice columns that have `edges`
    rows: list[int] = field(default_factory=list)  # of each file
    hashes: list[str | None] = field(default_factory=list)

    @property
    def needed(self) -> list[str]:
        spare = [*self.roles.extras.values(), *self.roles.witnesses, *self.dividers, *filter(None, [self.model_column])]
        return list(dict.fromkeys([*self.roles.assigned, *spare]))

    @property
    def values(self) -> list[str]:
        """The columns that metrics are computed from."""
        outputs = (column for model in self.roles.models.values() for column in model.columns)
        return list(dict.fromkeys([*self.roles.actual, *outputs, *self.roles.shared.get("weight", [])]))

    @property
    def pattern(self) -> str:
        """What would read a folder's files, or its folders, as a model each."""
        flat = all(file.name.count("/") == self.name.count("/") + 1 for file in self.files)
        suffixes = {PurePosixPath(file.name).suffix for file in self.files}
        return f"{self.name}/*{suffixes.pop() if flat and len(suffixes) == 1 else ''}"

    def is_known(self, name: str) -> bool:
        return conventions.is_usual(name) or conventions.key(name) in self.known

    def open(self, index: int) -> Opened:
        file = self.files[index]
        request = Request(file.name, self.options, self.is_known)
        with damage_reported(file.name):
            if file.frame is not None:
                return open_frame(file.frame, request), None
            data, pool = file.read(), ThreadPoolExecutor(1)
            digest = pool.submit(lambda: hashlib.sha256(data).hexdigest())
            pool.shutdown(wait=False)
            return open_bytes(data, file.plain_name.suffix.lower(), request), digest

    def file_of(self, position: int) -> int:
        return int(np.searchsorted(np.cumsum(self.rows), position, side="right"))

    def place_of(self, label: str, column: str) -> str:
        """The file and line where a column first holds a label."""
        for index, file in enumerate(self.files):
            reader = self.open(index)[0]
            if column in reader.names:
                values, rows = arrow.distinct(reader.columns([column])[0])
                flags = pa.array([own == label for own in arrow.labels_of(values, self.decimal)], pa.bool_())
                if (row := arrow.first(flags.take(rows))) >= 0:
                    return f"{file.name}, {reader.place(row)}"
        return self.name

    def place(self, position: int) -> str:
        """The file and line of a row. This reads the file again, so it is for messages only."""
        index = self.file_of(position)
        return f"{self.files[index].name}, {self.open(index)[0].place(position - sum(self.rows[:index]))}"

    def error(self, position: int, column: str, problem: str) -> InputError:
        return InputError(f"{self.place(position)}, column {quote(column)}: {problem}")

    def info(self) -> InputInfo:
        parts, sha256 = len(self.files), combined_hash(self.hashes)
        notes = [f"{parts} parts"] * (parts > 1) + self.notes + ["decimal comma"] * (self.decimal == ",")
        return InputInfo(path=self.name, sha256=sha256, rows=sum(self.rows), notes=notes)
