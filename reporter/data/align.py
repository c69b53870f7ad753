"""Joining one part of every file, so that all models are judged on the same rows."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reporter.config.yaml_text import flow
from reporter.core.arrays import Array, members
from reporter.core.text import fold, quote
from reporter.data import conventions
from reporter.data.encode import ID_SEPARATOR, Field, fields
from reporter.data.sources import Source
from reporter.data.values import arrow

ID = Field("id", ()).key
FLOAT32_ROUNDING = 2.5e-7
FIRST_FEW = 3

# What a part found, merged over all parts before anything is refused. A key starts with its kind:
#   ("empty", source, column): (count, first positions)
#   ("absent", source): (count, first (id, other source, position))
#   ("differ", field key, source, other source): (count, first (position, other position, value, other value))
#   ("predicted", model), ("actual",): a number
Audit = dict[tuple[Any, ...], Any]


@dataclass
class Joined:
    """Each field's column, from the first file that has it, without the incomplete rows."""

    columns: dict[str, Any] = field(default_factory=dict)
    audit: Audit = field(default_factory=dict)


def split(table: Any, number: int) -> list[Any]:
    """Rows of one id, or of one row number, land in the same piece in every file."""
    piece = (arrow.to_numpy(table["hash"]) % np.uint64(number)).astype(np.intp)
    return [table.take(rows) for rows in members(piece, number)]


def concatenate(*tables: Any) -> Any:
    return tables[0] if len(tables) == 1 else pa.concat_tables(tables).combine_chunks()


def show_id(value: Any) -> str:
    return str(value).replace(ID_SEPARATOR, " / ")


def align(first: Any, sources: list[Source], *others: Any) -> Joined:
    joined = Joined()
    tables = [first, *others]
    if sources[0].roles.id:
        tables = _join_by_id(tables, sources, joined.audit)
    holders: dict[str, list[int]] = defaultdict(list)
    complete: dict[int | None, list[Any]] = defaultdict(list)  # by model; None for what all models need
    for at, (source, table) in enumerate(zip(sources, tables, strict=True)):
        for item in (item for item in fields(source) if item.role != "witness"):
            holders[item.key].append(at)
            if item.role not in ("id", "slice") and table[item.key].null_count:
                valid = table[item.key].is_valid()
                complete[item.model].append(valid)
                _note_empty(joined.audit, at, item.columns[0], table["position"].filter(pc.invert(valid)).drop_null())
    for key, (at, *rest) in holders.items():
        joined.columns[key] = tables[at][key]
        for other in rest * (key != ID):
            _compare(joined.audit, key, (at, other), (tables[at], tables[other]))
    joined.columns["position"], joined.columns["hash"] = tables[0]["position"], tables[0]["hash"]

    actual = [key for key in holders if key.startswith("actual:")]
    known = reduce(pc.and_, (reduce(pc.or_, (tables[at][key].is_valid() for at in holders[key])) for key in actual))
    joined.audit["actual",] = pc.sum(known).as_py() or 0
    for model in (model for source in sources for model in source.roles.models):
        unlabelled = reduce(pc.and_, complete[model], pc.invert(known))
        joined.audit["unlabelled", model] = pc.sum(unlabelled).as_py() or 0
        joined.audit["predicted", model] = pc.sum(reduce(pc.and_, complete[model], known)).as_py() or 0
    if flags := [flag for flags in complete.values() for flag in flags]:
        keep = reduce(pc.and_, flags)
        joined.columns = {key: column.filter(keep) for key, column in joined.columns.items()}
    joined.audit["rows",] = (len(joined.columns["hash"]), len(tables[0]))
    return joined


def _note_empty(audit: Audit, at: int, column: str, positions: Any) -> None:
    if len(positions):
        audit["empty", at, column] = (len(positions), sorted(positions.to_numpy())[:FIRST_FEW])


def _join_by_id(tables: list[Any], sources: list[Source], audit: Audit) -> list[Any]:
    """Every table with a row for each id in any of them, in the same order; nulls where it has none."""
    for at, table in enumerate(tables):
        if table[ID].null_count:
            _note_empty(audit, at, sources[at].roles.id[0], table["position"].filter(table[ID].is_null()))
            tables[at] = table.filter(table[ID].is_valid())
    same = [table[ID].equals(tables[0][ID]) for table in tables]
    for at, table in enumerate(tables):
        if at == 0 or not same[at]:
            _refuse_repeats(table, sources[at])
    if all(same):
        return tables
    everyone = tables[0].select([ID, "hash", "position"])
    origins = [0] * len(everyone)
    found: list[Array] = []
    for at, table in enumerate(tables):
        rows = np.arange(len(table)) if same[at] else _lookup(everyone, table)
        if len(new := np.flatnonzero(np.bincount(rows[rows >= 0], minlength=len(table)) == 0)):
            everyone = concatenate(everyone, table.select(everyone.column_names).take(new))
            origins += [at] * len(new)
        found.append(np.concatenate([rows, new]) if not same[at] else rows)
    for at, rows in enumerate(found):
        rows = np.pad(rows, (0, len(everyone) - len(rows)), constant_values=-1)
        if len(absent := np.flatnonzero(rows < 0)):
            few = [
                (origins[row], everyone["position"][row].as_py(), everyone[ID][row].as_py())
                for row in absent[:FIRST_FEW]
            ]
            audit["absent", at] = (len(absent), few)
        if len(absent) or not same[at]:
            table = tables[at].drop_columns([ID]).take(pa.array(rows, mask=rows < 0))
            tables[at] = table.append_column(ID, everyone[ID])
    return tables


def _lookup(wanted: Any, table: Any) -> Array:
    """The row in `table` of each wanted id, or -1. Sorting hashes is several times faster than a hash table of text."""
    keys, hashes = arrow.to_numpy(wanted["hash"]), arrow.to_numpy(table["hash"])
    rows = np.full(len(keys), -1)
    if len(hashes):
        key_order, order = np.argsort(keys), np.argsort(hashes)
        rows[key_order] = order[np.searchsorted(hashes[order], keys[key_order]).clip(max=len(order) - 1)]
        rows[hashes[rows] != keys] = -1
    if not pc.all(pc.equal(table[ID].take(pa.array(rows, mask=rows < 0)), wanted[ID]), min_count=0).as_py():
        return arrow.to_numpy(pc.index_in(wanted[ID], arrow.single(table[ID])).fill_null(-1))  # two ids share a hash
    return rows


def _refuse_repeats(table: Any, source: Source) -> None:
    hashes = arrow.to_numpy(table["hash"])
    ordered = np.sort(hashes)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    seen: dict[str, int] = {}
    for row in np.flatnonzero(np.isin(hashes, repeated)) if len(repeated) else []:
        value, position = table[ID][row].as_py(), table["position"][row].as_py()
        if seen.setdefault(value, position) != position:
            name = source.roles.id[0]
            columns = {fold(column): column for column in source.names}
            fix = (
                f"Remove the repeat; or list the columns that together are unique under `columns.id`; "
                f"or, if these rows belong together, set `columns: {{id: [], cluster: {flow(name)}}}`."
            )
            if "fold" in columns and (repeat := next(filter(conventions.REPEAT.fullmatch, columns), None)):
                roles = flow({"id": [repeat, name], "fold": [repeat, "fold"]})
                fix = f"For repeated cross-validation, set `columns: {roles}`."
            elif any(map(conventions.MODEL.fullmatch, columns)) and not source.files[1:]:
                fix = "If several models are stacked here, give each its own file, or its own column in one file."
            elif source.file_of(position) != source.file_of(seen[value]):
                fix = f"A folder is one data set in parts. For one model per file, write '{source.pattern}'."
            if "E+" in value.upper():
                fix = "A spreadsheet has rounded the ids. Export them again as text."
            raise source.error(
                position, name, f"the id {quote(show_id(value))} is repeated from {source.place(seen[value])}. {fix}"
            )


def _compare(audit: Audit, key: str, at: tuple[int, int], tables: tuple[Any, Any]) -> None:
    """Note where two files disagree on a column that both hold."""
    a, b = (table[key] for table in tables)
    if a.equals(b):
        return
    if a.type != b.type or pa.types.is_dictionary(a.type):
        a, b = a.cast(pa.string()), b.cast(pa.string())
    if a.type == pa.float64() and not key.startswith("time:"):
        unequal = pc.greater(pc.abs(pc.subtract(a, b)), pc.multiply(pc.abs(a), FLOAT32_ROUNDING))
    else:
        unequal = pc.not_equal(a, b)
    if len(rows := np.flatnonzero(arrow.to_numpy(unequal.fill_null(False)))):
        row = rows[0]
        example = (*(table["position"][row].as_py() for table in tables), a[row].as_py(), b[row].as_py())
        audit["differ", key, *at] = (len(rows), [example])
