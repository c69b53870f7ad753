"""From the tables of one sample to its joined and audited rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from operator import attrgetter
from typing import Any

import numpy as np
import pyarrow as pa

from reporter.config.project import Project
from reporter.core.arrays import Array
from reporter.core.parts import Parts
from reporter.data import audit, converters, order, units
from reporter.data.align import Audit, Joined, align, concatenate, split
from reporter.data.arrange import Meeting
from reporter.data.dimensions import Values
from reporter.data.encode import Encoder, Slot, is_dated, row_fields, slice_fields
from reporter.data.pieces import HASH, ID, POSITION, Piece, with_id
from reporter.data.reading import Coding, Field, RunCoding
from reporter.data.shelf import SEARCHED_FILES
from reporter.data.tables import Contents, Table
from reporter.data.values import arrow
from reporter.data.values.hashing import mix

TOGETHER = Slot("together")


@dataclass(frozen=True)
class Gathered:
    """A sample's tables with their ids settled, and the pieces of each."""

    meeting: Meeting
    tables: Sequence[Table]
    pieces: Sequence[Parts[Piece]]
    elsewhere: Sequence[Parts[Any]]  # hashes of the rows that a source has, but not for this sample
    by_position: bool


@dataclass(frozen=True)
class Join:
    parts: Parts[Joined]
    audit: Audit
    tables: Sequence[Table]
    runs: Sequence[RunCoding]
    dated: bool


def gather(meeting: Meeting, contents: Mapping[int, Contents]) -> Gathered:
    tables = order.with_weak_ids(meeting.tables)
    by_position = order.joins_by_position(tables)
    pieces = []
    for table, original in zip(tables, meeting.tables, strict=True):
        own = contents[id(table.source)].of(table.values, list(table.sizes))
        pieces.append(own if table is original else own.map(with_id, table.layout.id, table.source))
    selections = {table.selection for table in tables}
    narrower = {id(t.source): t for t in tables if any(t.selection - other for other in selections)}
    elsewhere = [
        contents[key].pieces.map(_elsewhere, contents[key].division, table)
        for key, table in narrower.items()
        if table.layout.id or by_position
    ]
    return Gathered(meeting, tables, pieces, elsewhere, by_position)


def _elsewhere(piece: Piece, division: Mapping[Values, Array], table: Table) -> Any:
    """The rows that `where` or another test set took from a table's source."""
    at = list(table.dimensions).index("test_set") if "test_set" in table.dimensions else None
    flags = np.ones(len(piece), bool)
    for values, rows in division.items():
        if at is None or values[at] == table.values[at]:
            flags[rows] = False
    piece = with_id(piece, table.layout.id, table.source) if table.layout.id and ID not in piece.column_names else piece
    hashes = arrow.to_numpy(piece[HASH]) if table.layout.id else mix(arrow.to_numpy(piece[POSITION]))
    return pa.table({HASH: hashes, "elsewhere": flags})


def _without(coded: Any, *sources: Any) -> Any:
    """A file that lacks a column of `where`, or of the test set, loses the rows that the others lost by it.

    That holds only for a column that divides the ids. One under which they recur, such as an epoch, says nothing.
    """
    for source in sources:
        hashes, flags = arrow.to_numpy(source[HASH]), arrow.to_numpy(source["elsewhere"])
        if not np.isin(hashes[~flags], hashes[flags]).any():
            coded = coded.filter(~np.isin(arrow.to_numpy(coded[HASH]), hashes[flags]))
    return coded


def join(gathered: Gathered, project: Project, coding: Coding, entity: str | None, only_predicted: bool) -> Join:
    tables, engine = gathered.tables, gathered.pieces[0].engine
    runs = [coding.of_run(member) for member in gathered.meeting.members]
    dated = any(is_dated(table, pieces) for table, pieces in zip(tables, gathered.pieces, strict=True))
    number = -(-max(table.rows for table in tables) // engine.part_rows) if engine.part_rows else 1
    together = number > 1 and all(table.layout.claim.together for table in tables)
    encoders = list(_encoders(gathered, project, coding, runs, entity, dated, together))
    elsewhere = [parts.regroup(1 if together else number, split, concatenate) for parts in gathered.elsewhere]
    elsewhere = [Parts(engine, [*parts.handles] * number) if together else parts for parts in elsewhere]
    coded = []
    for encoder, pieces in zip(encoders, gathered.pieces, strict=True):
        offsets = Parts[int](engine, [0, *accumulate(encoder.table.sizes.values())][:-1])
        by = partial(split, column=TOGETHER.name if together else HASH)
        parts = pieces.map(encoder, offsets).regroup(number, by, concatenate)
        parts = parts.map(_without, *elsewhere) if elsewhere else parts
        coded.append(parts.map(coding.condense, encoder.table) if coding.condense else parts)
    joined = coded[0].map(align, tables, only_predicted, *coded[1:])
    noted = joined.total(attrgetter("audit"))
    _refuse_bad_join(noted, encoders, project, coding)
    return Join(joined, noted, tables, runs, dated)


def _encoders(
    gathered: Gathered,
    project: Project,
    coding: Coding,
    runs: Sequence[RunCoding],
    entity: str | None,
    dated: bool,
    together: bool,
) -> Iterator[Encoder]:
    """A declared slice comes from the first table that has it."""
    config, meeting = project.config, gathered.meeting
    declared, provided = {cut.column for cuts in config.declared_slices for cut in cuts}, set[str]()
    own_runs: dict[Table, dict[int, RunCoding]] = {table: {} for table in meeting.tables}
    for index, member in enumerate(meeting.members):
        own_runs[member.table][index] = runs[index]
    for at, (table, original) in enumerate(zip(gathered.tables, own_runs, strict=True)):
        names = [n for n in table.layout.slices if (n not in provided if n in declared else at < SEARCHED_FILES)]
        provided.update(names)
        fields = [*coding.of_table(original), *row_fields(table, dated), *units.unit_fields(table, entity)]
        fields += slice_fields(table, gathered.pieces[at], names, config) if names else []
        if together:
            hashed = partial(converters.clusters, table.source)
            fields.append(Field(TOGETHER.role, tuple(table.layout.claim.together), hashed))
        yield Encoder(table, fields, own_runs[original], gathered.by_position)


def _refuse_bad_join(noted: Audit, encoders: Sequence[Encoder], project: Project, coding: Coding) -> None:
    tables = [encoder.table for encoder in encoders]
    stated = project.config.columns.id is not None or any(
        table.source.inputs[0].settings.columns.id is not None for table in tables
    )
    if not tables[0].layout.id and not stated:
        order.refuse_wrong_order({key[1:]: sums for key, sums in noted.items() if key[0] == "witness"}, tables)
    audit.refuse_disagreement(noted, encoders, coding.problem)
    audit.refuse_shifted_ids(noted, encoders)
    if project.config.missing == "refuse":
        audit.refuse_missing(noted, encoders)
    audit.refuse_empty(noted, encoders, next(filter(None, (table.test_set for table in tables)), None))
