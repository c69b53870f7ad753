"""Joining one part of every coded table, so that all runs are judged on the same rows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reporter.core.arrays import Array, members
from reporter.data.encode import OPTIONAL, Slot, slots
from reporter.data.order import witness_sums
from reporter.data.pieces import HASH, ID, ID_SEPARATOR, IGNORED, POSITION
from reporter.data.repeated import refuse_repeated_ids
from reporter.data.tables import Table
from reporter.data.values import arrow

FLOAT32_ROUNDING = 2.5e-7
FIRST_FEW = 3

# What a part found, merged over all parts before anything is refused. A key starts with its kind:
#   ("empty", table, slot or None for the id): (count, first positions)
#   ("absent", table): (count, first (other table, position there, id))
#   ("differ", slot, table, other table): (count, first (position, other position, value, other value))
#   ("witness", table or None, name): order.Sum
#   ("predicted", run), ("unlabelled", run), ("labelled",), ("listed",), ("rows",), ("ignored",): a number
Audit = dict[tuple[Any, ...], Any]


@dataclass(frozen=True)
class Joined:
    rows: Any  # an Arrow table of the complete rows, with each slot from the first table that has it
    audit: Audit


def split(table: Any, number: int, column: str = HASH) -> list[Any]:
    """Rows with the same hash land in the same piece in every table."""
    piece = (arrow.to_numpy(table[column].fill_null(0)) % np.uint64(number)).astype(np.intp)
    return [table.take(rows) for rows in members(piece, number)]


def concatenate(*tables: Any) -> Any:
    return tables[0] if len(tables) == 1 else pa.concat_tables(tables).combine_chunks()


def show_id(value: Any) -> str:
    return str(value).replace(ID_SEPARATOR, " / ")


def align(first: Any, tables: Sequence[Table], only_predicted: bool, *others: Any) -> Joined:
    audit: Audit = {}
    coded = [first, *others]
    if ID in first.column_names:
        coded = _join_by_id(coded, tables, audit)
    if only_predicted:
        coded = _filtered(coded, reduce(pc.or_, (table[POSITION].is_valid() for table in coded[1:])))
    audit |= {("witness", *key): sums for key, sums in witness_sums(coded).items()}
    if marks := [table[IGNORED].fill_null(False) for table in coded if IGNORED in table.column_names]:
        audit["ignored",] = _count(ignored := reduce(pc.or_, marks))
        coded = _filtered(coded, pc.invert(ignored))
    holders: dict[Slot, list[int]] = defaultdict(list)
    for at, table in enumerate(coded):
        for slot in slots(table.column_names):
            holders[slot].append(at)
    holders = {slot: own for slot, own in holders.items() if slot.role != "witness"}
    columns = {slot.name: coded[own[0]][slot.name] for slot, own in holders.items()}
    rows = pa.table(columns | {name: coded[0][name] for name in (POSITION, HASH, ID) if name in first.column_names})
    for slot, (at, *rest) in holders.items():
        for other in rest:
            _compare(audit, slot, (at, other), (coded[at], coded[other]))
    if (complete := _note_gaps(coded, holders, audit)) is not None:
        rows = rows.filter(complete)
    return Joined(rows, audit | {("rows",): len(rows), ("listed",): len(coded[0])})


def _filtered(coded: list[Any], keep: Any) -> list[Any]:
    return [table.filter(keep) for table in coded]


def _count(flags: Any) -> int:
    return int(pc.sum(flags).as_py() or 0)


def _note_gaps(coded: list[Any], holders: dict[Slot, list[int]], audit: Audit) -> Any:
    """Note absent ids and empty cells, and what each run predicted. Flags the complete rows, unless all are."""
    valid: dict[int | None, list[Any]] = {slot.run: [] for slot in holders}
    for slot, own in holders.items():
        for at in own:
            if slot.role not in OPTIONAL and coded[at][slot.name].null_count:
                valid[slot.run].append(flags := coded[at][slot.name].is_valid())
                _note_empty(audit, at, slot, coded[at][POSITION].filter(pc.invert(flags)).drop_null())
    for at, table in enumerate(coded):
        if table[POSITION].null_count:
            absent = np.flatnonzero(arrow.to_numpy(table[POSITION].is_null()))
            audit["absent", at] = (len(absent), [_origin(coded, int(row)) for row in absent[:FIRST_FEW]])
    every = pa.repeat(True, len(coded[0]))
    actual = ([coded[at][slot.name].is_valid() for at in own] for slot, own in holders.items() if slot.role == "actual")
    labelled = reduce(pc.and_, (reduce(pc.or_, flags) for flags in actual), every)
    audit["labelled",] = _count(labelled)
    for run in valid.keys() - {None}:
        predicted = reduce(pc.and_, valid[run], every)
        audit["predicted", run] = _count(pc.and_(predicted, labelled))
        audit["unlabelled", run] = _count(predicted) - audit["predicted", run]
    flags = [own for run in valid.values() for own in run]
    return reduce(pc.and_, flags) if flags else None


def _origin(coded: list[Any], row: int) -> tuple[int, int, str]:
    """The first table that has a row, the row's position there, and its id."""
    at = next(at for at, table in enumerate(coded) if table[POSITION][row].is_valid)
    return at, coded[at][POSITION][row].as_py(), coded[at][ID][row].as_py()


def _note_empty(audit: Audit, at: int, slot: Slot | None, positions: Any) -> None:
    if len(positions):
        audit["empty", at, slot] = (len(positions), np.sort(positions.to_numpy())[:FIRST_FEW].tolist())


def _join_by_id(coded: list[Any], tables: Sequence[Table], audit: Audit) -> list[Any]:
    """Every table with a row for each id in any of them, in the same order; nulls where it has none."""
    coded = list(coded)
    for at, table in enumerate(coded):
        if table[ID].null_count:
            _note_empty(audit, at, None, table[POSITION].filter(table[ID].is_null()))
            coded[at] = table.filter(table[ID].is_valid())
    same = [table[ID].equals(coded[0][ID]) for table in coded]
    for at, table in enumerate(coded):
        if at == 0 or not same[at]:
            refuse_repeated_ids(table, tables[at])
    if all(same):
        return coded
    everyone = coded[0].select([ID, HASH])
    places: list[Array] = []
    for at, table in enumerate(coded):
        rows = np.arange(len(table)) if same[at] else _lookup(everyone, table)
        if len(new := np.flatnonzero(np.bincount(rows[rows >= 0], minlength=len(table)) == 0)):
            everyone = concatenate(everyone, table.select([ID, HASH]).take(new))
        places.append(np.concatenate([rows, new]))
    for at, rows in enumerate(places):
        if len(rows) < len(everyone) or not same[at]:
            rows = np.pad(rows, (0, len(everyone) - len(rows)), constant_values=-1)
            table = coded[at].drop_columns([ID, HASH]).take(pa.array(rows, mask=rows < 0))
            coded[at] = table.append_column(ID, everyone[ID]).append_column(HASH, everyone[HASH])
    return coded


def _lookup(wanted: Any, table: Any) -> Array:
    """The row in `table` of each wanted id, or -1. Sorting hashes is several times faster than a hash table of text."""
    keys, hashes = arrow.to_numpy(wanted[HASH]), arrow.to_numpy(table[HASH])
    rows = np.full(len(keys), -1)
    if len(hashes):
        key_order, order = np.argsort(keys), np.argsort(hashes)
        rows[key_order] = order[np.searchsorted(hashes[order], keys[key_order]).clip(max=len(order) - 1)]
        rows[hashes[rows] != keys] = -1
    if not pc.all(pc.equal(table[ID].take(pa.array(rows, mask=rows < 0)), wanted[ID]), min_count=0).as_py():
        return arrow.to_numpy(pc.index_in(wanted[ID], arrow.single(table[ID])).fill_null(-1))  # two ids share a hash
    return rows


def _compare(audit: Audit, slot: Slot, at: tuple[int, int], coded: tuple[Any, Any]) -> None:
    """Note where two tables disagree on a column that both hold."""
    a, b = (table[slot.name] for table in coded)
    if a.equals(b):
        return
    if a.type != b.type or pa.types.is_dictionary(a.type):
        a, b = a.cast(pa.string()), b.cast(pa.string())
    if a.type == pa.float64() and slot.role in ("actual", "weight", "slice"):
        unequal = pc.greater(pc.abs(pc.subtract(a, b)), pc.multiply(pc.abs(a), FLOAT32_ROUNDING))
    else:
        unequal = pc.not_equal(a, b)
    if len(rows := np.flatnonzero(arrow.to_numpy(unequal.fill_null(False)))):
        row = rows[0]
        example = (*(table[POSITION][row].as_py() for table in coded), a[row].as_py(), b[row].as_py())
        audit["differ", slot, *at] = (len(rows), [example])
