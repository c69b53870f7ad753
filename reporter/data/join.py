"""From the tables of one sample to its joined and audited rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from operator import attrgetter
from typing import Any

import numpy as np
import pyarrow as pa

from reporter.config.keys import Config
from reporter.core.arrays import Array
from reporter.core.parts import Parts
from reporter.data import audit, converters, order
from reporter.data.align import Audit, Joined, align, concatenate, split
from reporter.data.dimensions import Values
from reporter.data.encode import TOGETHER, Encoder, is_dated, row_fields, slice_fields
from reporter.data.inventory import SEARCHED_FILES
from reporter.data.pieces import HASH, POSITION, Piece
from reporter.data.reading import Coding, Field, RunCoding
from reporter.data.runs_and_sets import Roster
from reporter.data.sources import Source
from reporter.data.tables import Contents, Table, identified
from reporter.data.values import arrow
from reporter.data.values.hashing import mix


@dataclass(frozen=True)
class Join:
    parts: Parts[Joined]
    audit: Audit
    runs: Sequence[RunCoding]
    dated: bool


def join(roster: Roster, contents: Mapping[Source, Contents], config: Config, coding: Coding) -> Join:
    tables, runs = roster.tables, [coding.of_run(member) for member in roster.members]
    pieces = {table: contents[table.source].of(table) for table in tables}
    engine = pieces[tables[0]].engine
    number = -(-max(table.rows for table in tables) // engine.part_rows) if engine.part_rows else 1
    key = TOGETHER.name if number > 1 and all(table.layout.claim.together for table in tables) else HASH
    dated = any(is_dated(table, own) for table, own in pieces.items())
    by_position = order.joins_by_position(tables)
    left_out = list(_left_out(tables, contents, by_position, number, key))

    encoders, coded = [], []
    for table, shared in _shared_fields(pieces, config, coding, dated, key).items():
        own = {index: runs[index] for index, member in enumerate(roster.members) if member.table is table}
        encoders.append(Encoder(table, shared, own, by_position))
        offsets = Parts[int](engine, [0, *accumulate(table.sizes.values())][:-1])
        parts = pieces.pop(table).map(encoders[-1], offsets).regroup(number, partial(split, column=key), concatenate)
        parts = parts.map(_without, *left_out) if left_out else parts
        coded.append(parts.map(coding.condense, table) if coding.condense else parts)
    joined = coded[0].map(align, tables, roster.only_predicted, *coded[1:])
    noted = joined.total(attrgetter("audit"))
    audit.refuse_bad_join(noted, encoders, config, coding.problem)
    return Join(joined, noted, runs, dated)


def _shared_fields(
    pieces: Mapping[Table, Parts[Piece]], config: Config, coding: Coding, dated: bool, key: str
) -> dict[Table, list[Field]]:
    """What each table holds besides its runs. A declared slice comes from the first that has it."""
    declared, provided = {cut.column for cuts in config.declared_slices for cut in cuts}, set[str]()
    fields = {}
    for at, (table, own) in enumerate(pieces.items()):
        names = [n for n in table.layout.slices if (n not in provided if n in declared else at < SEARCHED_FILES)]
        provided.update(names)
        fields[table] = [*coding.of_table(table), *row_fields(table, dated), *slice_fields(table, own, names, config)]
        if key == TOGETHER.name:
            hashed = partial(converters.clusters, table.source)
            fields[table].append(Field(TOGETHER.role, tuple(table.layout.claim.together), hashed))
    return fields


def _left_out(
    tables: Sequence[Table], contents: Mapping[Source, Contents], by_position: bool, number: int, key: str
) -> Iterator[Parts[Any]]:
    """A file that lacks a column of `where`, or of the test set, loses the rows that the others lost by it."""
    selections = {table.selection for table in tables}
    narrower = {table.source: table for table in tables if any(table.selection - other for other in selections)}
    for source, table in narrower.items():
        if table.layout.id or by_position:
            marked = contents[source].pieces.map(_marked, contents[source].division, table)
            parts = marked.regroup(number if key == HASH else 1, split, concatenate)
            yield parts if key == HASH else Parts(parts.engine, [*parts.handles] * number)


def _marked(piece: Piece, division: Mapping[Values, Array], table: Table) -> Any:
    """The hash of each row of a table's source, and whether `where` or another test set took it."""
    at = list(table.dimensions).index("test_set") if "test_set" in table.dimensions else None
    taken = np.ones(len(piece), bool)
    for values, rows in division.items():
        if at is None or values[at] == table.values[at]:
            taken[rows] = False
    hashes = identified(piece, table)[HASH] if table.layout.id else mix(arrow.to_numpy(piece[POSITION]))
    return pa.table({HASH: hashes, "taken": taken})


def _without(coded: Any, *sources: Any) -> Any:
    """Only a column that divides the ids counts. One under which they recur, such as an epoch, says nothing."""
    for source in sources:
        hashes, taken = arrow.to_numpy(source[HASH]), arrow.to_numpy(source["taken"])
        if not np.isin(hashes[~taken], hashes[taken]).any():
            coded = coded.filter(~np.isin(arrow.to_numpy(coded[HASH]), hashes[taken]))
    return coded
