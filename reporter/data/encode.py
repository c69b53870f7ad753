"""A table's columns as checked numbers and codes, ready to be joined. A missing cell becomes a null."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from reporter.config.keys import Config
from reporter.core.arrays import Array, each
from reporter.core.parts import Parts
from reporter.data import conventions, converters
from reporter.data.clusters import row_columns
from reporter.data.pieces import HASH, ID, IGNORED, POSITION, Piece, value_hashes
from reporter.data.reading import Arrays, Field, RunCoding
from reporter.data.sources import Source
from reporter.data.tables import Table
from reporter.data.values import arrow, dates
from reporter.data.values.hashing import mix

OPTIONAL = ("slice", "witness", "entity")  # roles in which an empty cell leaves its row complete


class Slot(NamedTuple):
    """What a coded column holds. `run` is the run's index in the sample, and None for what all runs share."""

    role: str
    run: int | None = None
    item: str = ""

    @property
    def name(self) -> str:
        return f"{self.role}:{'' if self.run is None else self.run}:{self.item}"


ROW = Slot("row")  # a hash of the id without its repeat or fold
ENTITY = Slot("entity")  # a hash of the guessed cluster
TOGETHER = Slot("together")  # a hash of the columns whose rows stay in one part


def slots(names: Sequence[str]) -> Iterator[Slot]:
    """Of a coded table's column names."""
    for role, run, item in (name.split(":", 2) for name in names if ":" in name):
        yield Slot(role, int(run) if run else None, item)


@dataclass(frozen=True)
class Encoder:
    """Codes the pieces of one table."""

    table: Table
    shared: Sequence[Field]
    runs: Mapping[int, RunCoding]  # by index in the sample
    by_position: bool  # rows without an id are known by their number in the source, and not in the table

    @property
    def fields(self) -> dict[Slot, Field]:
        owners: dict[int | None, Sequence[Field]] = {None: self.shared}
        owners |= {run: coding.fields for run, coding in self.runs.items()}
        return {Slot(field.role, run, field.item): field for run, own in owners.items() for field in own}

    def __call__(self, piece: Piece, offset: int) -> Any:
        source, fields = self.table.source, self.fields
        prepared = {name: piece[name] for field in fields.values() for name in field.columns}
        for name, prepare in {f.columns[0]: f.prepare for f in fields.values() if f.prepare}.items():
            with source.blaming(piece[POSITION], name):
                prepared[name] = prepare(piece[name])

        def convert(field: Field) -> Any:
            with source.blaming(piece[POSITION], field.columns[0]):
                return arrow.single(field.convert(*(prepared[name] for name in field.columns)))

        coded = dict(zip(fields, each(convert, list(fields.values()), len(piece)), strict=True))
        for run, coding in self.runs.items():
            if coding.check:
                own = {slot: column for slot, column in coded.items() if slot.run == run or slot.role == "actual"}
                with source.blaming(piece[POSITION], coding.fields[-1].columns[0]):
                    coding.check(as_arrays(own))
        columns = {slot.name: column for slot, column in coded.items()}
        columns |= {name: piece[name] for name in (POSITION, ID, HASH, IGNORED) if name in piece.column_names}
        if ID not in columns and self.by_position:
            columns |= {ID: piece[POSITION].cast(pa.string()), HASH: mix(arrow.to_numpy(piece[POSITION]))}
        elif ID not in columns:
            columns[HASH] = mix(np.arange(offset, offset + len(piece)))
        return pa.table(columns)


def as_arrays(columns: Mapping[Slot, Any]) -> Arrays:
    arrays: dict[str, dict[str, Array]] = {}
    for slot, column in columns.items():
        arrays.setdefault(slot.role, {})[slot.item] = arrow.to_numpy(column)
    return arrays


def is_dated(table: Table, pieces: Parts[Piece]) -> bool:
    """Whether its time column holds dates and not plain numbers."""
    source = table.source
    return any(
        source.options.date_format
        or pieces.total(lambda piece, name: not converters.is_numeric(piece[name], source.decimal), column)
        for column in table.layout.roles.get("time", [])
    )


def row_fields(table: Table, dated: bool) -> Iterator[Field]:
    """The weight, cluster, folds and time, and the witnesses to the row order."""
    source, roles = table.source, table.layout.roles
    time = partial(dates.seconds, date_format=source.options.date_format)
    converting: dict[str, Callable[..., Any]] = {
        "weight": partial(converters.weights, source),
        "cluster": partial(converters.clusters, source),
        "time": time if dated else partial(converters.amounts, source),
    }
    yield from (Field(role, tuple(roles[role]), convert) for role, convert in converting.items() if role in roles)
    for slot, columns in ((ROW, row_columns(table.layout)), (ENTITY, table.layout.entities[:1])):
        if columns:
            yield Field(slot.role, tuple(columns), converting["cluster"])
    for index, name in enumerate(roles.get("fold", [])):
        yield Field("fold", (name,), partial(converters.groups, source), str(index))
    for name in [] if table.layout.id else table.layout.witnesses:
        yield Field("witness", (name,), partial(_hashed, source), conventions.kin(name))


def _hashed(source: Source, column: Any) -> Any:
    return pa.array(value_hashes(column, source.decimal))


def slice_fields(table: Table, pieces: Parts[Piece], names: Sequence[str], config: Config) -> Iterator[Field]:
    """A column that was not asked for by name is left out if it has too many values."""
    source, slices = table.source, table.layout.slices
    cuts = [cut for cuts in config.declared_slices for cut in cuts] if names else []

    def kind_of(piece: Piece, name: str) -> set[str]:
        with source.blaming(piece[POSITION], slices[name]):
            binned = any(cut.column == name and cut.edges for cut in cuts)
            return converters.slice_kind(piece[slices[name]], source.decimal, binned)

    for name in names:
        kind = pieces.total(kind_of, name)
        if "many" not in kind or any(cut.column == name for cut in cuts):
            yield Field("slice", (slices[name],), converters.slice_converter(source, kind), name)
