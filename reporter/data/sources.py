"""Reading each input once, with only the columns that the report needs."""

import hashlib
import re
from collections.abc import Collection
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from reporter.config import Columns, Config, Read
from reporter.data import arrow, cells, conventions
from reporter.data.formats import damage_reported, open_bytes
from reporter.data.reader import Reader, Request
from reporter.data.roles import OUTPUT_ROLES, SHARED_ROLES, Finder, Roles, merged, named_columns
from reporter.data.typed import open_frame
from reporter.errors import InputError
from reporter.locations import Location, combined_hash
from reporter.parts import Engine, Parts
from reporter.project import Input, Project
from reporter.results import InputInfo
from reporter.text import did_you_mean, fold, quote, quoted

MAX_WITNESSES = 4
MAX_SEARCHED_COLUMNS = 100
Opened = tuple[Reader, Future[str] | None]  # a file, and its SHA-256, which is worked out meanwhile


@dataclass(frozen=True)
class Piece:
    """The raw columns of one file."""

    columns: dict[str, Any]
    rows: int
    sha256: str | None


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
    rows: list[int] = field(default_factory=list)  # of each file
    hashes: list[str | None] = field(default_factory=list)

    @property
    def needed(self) -> list[str]:
        return list(dict.fromkeys([*self.roles.assigned, *self.roles.extras.values(), *self.roles.witnesses]))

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
        return InputInfo(
            path=self.name, sha256=sha256, rows=sum(self.rows), notes=[f"{parts} parts"] * (parts > 1) + self.notes
        )


def read_sources(project: Project, engine: Engine) -> tuple[list[Source], list[Parts[Piece]]]:
    config = project.config
    sources: list[Source] = []
    labels = set(config.classes or [])

    def read(item: Input, models: dict[int, Columns]) -> Parts[Piece]:
        own = item.settings.columns
        stated = [
            name for columns in (own, *models.values()) for name in named_columns(merged(config.columns, columns))
        ]
        options = config.read.model_copy(update=item.settings.read.model_dump(exclude_unset=True))
        source = Source(item.location.name, item.parts, options, frozenset(map(conventions.key, stated)))
        reader, _ = opened = source.open(0)
        with damage_reported(source.files[0].name):
            reader.head.update({name: [value] for name, value in _folder_columns(source, 0).items()})
        source.names = list(reader.head)
        finder = Finder(reader, config, labels)
        source.roles = finder.find(own, models, not sources)
        labels.update(finder.labels)
        _choose_extras(source, finder, config, sources, joined=len(project.inputs) > 1)
        source.decimal, source.notes, source.guessed_encoding = reader.decimal, reader.notes, reader.guessed_encoding
        sources.append(source)
        return _read_pieces(source, engine, opened if engine.part_rows is None else None)  # workers open their own

    pieces = [read(item, models) for item, models in _by_file(project)]
    _check_found(project, sources)
    for at in _add_suspects(sources):
        pieces[at] = _read_pieces(sources[at], engine, None)
    return sources, pieces


def _read_pieces(source: Source, engine: Engine, first: Opened | None) -> Parts[Piece]:
    pieces = Parts[int](engine, range(len(source.files))).map(_read_piece, source, first)
    source.rows, source.hashes, starts = pieces.total(_facts, source.roles.actual)
    _check_rows(source, starts)
    return pieces


def _add_suspects(sources: list[Source]) -> set[int]:
    """Have shared columns that start differently compared in full. Gives the sources to read again for that."""
    again = set()
    for kin in dict.fromkeys(kin for source in sources for kin in source.starts):
        holders = {at: source.starts[kin] for at, source in enumerate(sources) if kin in source.starts}
        if len({tuple(map(cells.label, start)) for _, start in holders.values()}) > 1:
            for at, (name, _) in holders.items():
                if name not in sources[at].roles.witnesses:
                    sources[at].roles.witnesses.append(name)
                    again.add(at)
    return again


def _by_file(project: Project) -> list[tuple[Input, dict[int, Columns]]]:
    """The truth, then each distinct file with the column settings of the models in it."""
    groups: dict[Any, tuple[Input, dict[int, Columns]]] = {"truth": (project.truth, {})} if project.truth else {}
    for index, model in enumerate(project.models):
        settings = model.settings
        same = (model.location, settings.read, settings.columns.model_dump_json(exclude=set(OUTPUT_ROLES)))
        groups.setdefault(same, (model, {}))[1][index] = settings.columns
    return list(groups.values())


def _choose_extras(source: Source, finder: Finder, config: Config, earlier: Collection[Source], joined: bool) -> None:
    """Add the columns to slice by, those that can show a wrong row order, and which to parse as numbers."""
    roles, head = source.roles, finder.reader.head
    have = {name for other in earlier for name in other.roles.extras}
    for cut in (cut for cuts in config.declared_slices for cut in cuts):
        if cut.column not in have and (column := finder.lookup(cut.column)):
            roles.extras[cut.column] = column
    free = [name for name in source.names if name not in roles.assigned and head[name]]
    if config.search and len(earlier) < 3:  # a column that differs between these files is a model's own output
        usable = [
            name
            for name in free
            if conventions.is_feature(name) and not source.is_known(name) and name not in roles.extras.values()
        ]
        roles.extras |= {name: name for name in usable[:MAX_SEARCHED_COLUMNS]}

    def fractional(name: str) -> bool:
        return any((cells.as_number(text, finder.reader.decimal) or 0) % 1 for text in head[name][:20])

    if joined and not roles.id and config.columns.id is None:
        source.starts = {conventions.kin(name): (name, head[name]) for name in free if conventions.is_witness(name)}
        keys = [
            name for name, start in source.starts.values() if len(set(start)) == len(start) and not fractional(name)
        ]
        roles.witnesses = sorted(keys, key=lambda name: (conventions.kin(name) != "", fold(name)))[:MAX_WITNESSES]
    either = {*roles.actual, *(column for outputs in roles.models.values() for column in outputs.predicted)}
    source.numeric = {
        column for outputs in roles.models.values() for column in outputs.columns if column != outputs.vector
    }
    source.numeric = (source.numeric - either) | set(roles.shared.get("weight", []))
    if config.task == "regression" or not (config.task or config.classes):
        source.numeric |= {name for name in either if config.task or fractional(name)}
    source.numeric -= {*roles.id, *roles.extras.values()}


def _folder_columns(source: Source, index: int) -> dict[str, str]:
    """Columns that a partitioned data set keeps in its folder names, as in region=west/part-0.parquet."""
    pairs = re.findall(r"/([^/=]+)=([^/]*)(?=/)", source.files[index].name.removeprefix(source.name))
    return {unquote(name): unquote(value).replace("__HIVE_DEFAULT_PARTITION__", "") for name, value in pairs}


def _read_piece(index: int, source: Source, first: Opened | None) -> Piece:
    reader, digest = first if first and index == 0 else source.open(index)
    reader.decimal = source.decimal or reader.decimal
    constants = _folder_columns(source, index)
    stored = [name for name in source.needed if name not in constants]
    if absent := [name for name in stored if name not in reader.names]:
        raise reader.error(
            f"it lacks the column {quote(absent[0])} of {source.files[0].name}. A folder is one data set, and its "
            f"parts need the same columns. For one model per file, write a pattern such as '{source.name}/*.csv'."
        )
    with damage_reported(reader.request.name):
        columns = reader.read(stored, source.numeric)
    rows = len(columns[stored[0]])
    columns |= {name: pa.repeat(value, rows) for name, value in constants.items()}
    return Piece(columns, rows, digest.result() if digest else None)


def _facts(piece: Piece, actual: list[str]) -> tuple[list[int], list[str | None], list[tuple[str, ...]]]:
    start = tuple(str(value) for name in actual[:1] for value in piece.columns[name][:200].to_pylist())
    return [piece.rows], [piece.sha256], [start]


def _check_rows(source: Source, starts: list[tuple[str, ...]]) -> None:
    if not sum(source.rows):
        raise InputError(f"{source.name}: it has a header and no rows. Check the job that wrote it.")
    numbered = all(re.search(r"=|/(part|data|chunk|shard)[^/]*$", file.name) for file in source.files)
    if len(starts) > 1 and not numbered and len(set(starts[0])) > 1 and len(set(starts)) == 1:
        raise InputError(
            f"{source.name}: a folder is one data set in parts, but its files hold the same actual values. "
            f"For one model per file, write '{source.name}/*{source.files[0].plain_name.suffix}'."
        )


def _check_found(project: Project, sources: list[Source]) -> None:
    """Slices, weights and the like may be in any one of the files."""
    config = project.config
    names = [name for source in sources for name in source.names]
    for name in (cut.column for cuts in config.declared_slices for cut in cuts):
        if not any(name in source.roles.extras for source in sources):
            raise project.error(("slices",), f"no file has a column {quote(name)}. {did_you_mean(name, names)}")
    for role in SHARED_ROLES:
        if (value := getattr(config.columns, role)) and not any(role in source.roles.shared for source in sources):
            parts = [value] if isinstance(value, str) else value
            raise project.error(("columns", role), f"no file has {quoted(parts)}. {did_you_mean(parts[-1], names)}")
