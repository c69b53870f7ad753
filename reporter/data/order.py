"""Tables without an id are joined by row order. Their spare columns are witnesses to whether that is right."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import pyarrow as pa

from reporter.core.text import count, fold, natural, quote, quoted
from reporter.data import conventions
from reporter.data.classes import is_number
from reporter.data.encode import slots
from reporter.data.layout import is_key
from reporter.data.pieces import HASH, POSITION
from reporter.data.questions import Answer, ask, name_columns
from reporter.data.tables import Table
from reporter.data.values import arrow
from reporter.data.values.hashing import checksum, hash_text, mix
from reporter.errors import InputError

KEEP_ORDER = name_columns("If the order is right", id=[])


class Sum(NamedTuple):
    """Checksums of a column: one that ignores the order of its values, and one that does not."""

    values: int
    ordered: int


Sums = Mapping[tuple[int | None, str], Sum]  # by table and kin; the table None has the row numbers from "0" and "1"


def with_weak_ids(tables: Sequence[Table]) -> list[Table]:
    """`index` is the id if every table has it, or if a lone one is out of order."""
    weak = [
        [name for name in table.layout.witnesses if fold(name) in conventions.WEAK_IDS and _is_key(table, name)][:1]
        for table in tables
    ]
    if not all(weak) and sum("" in _witnesses(table) for table in tables) == 1:
        weak = [[name for name in own if not _is_sorted(table, name)] for table, own in zip(tables, weak, strict=True)]
    elif not all(weak):
        return list(tables)
    return [replace(t, layout=replace(t.layout, id=own)) if own else t for t, own in zip(tables, weak, strict=True)]


def _is_sorted(table: Table, name: str) -> bool:
    return list(table.layout.header.head[name]) == sorted(table.layout.header.head[name], key=natural)


def _is_key(table: Table, name: str) -> bool:
    return is_key(table.layout.header, name)


def _witnesses(table: Table) -> dict[str, str]:
    return {conventions.kin(name): name for name in table.layout.witnesses}


def joins_by_position(tables: Sequence[Table]) -> bool:
    """Whether rows must be paired by their place in the files, as when `where` applies to only one of them.

    This also refuses tables that cannot be joined: all need an id, or else none.
    """
    first = next((table for table in tables if table.layout.id), tables[0])
    for table in tables:
        if len(table.layout.id) != len(first.layout.id):
            header = table.layout.header
            keys = [name for name in table.layout.spare if is_key(header, name)][: len(first.layout.id)]
            answers = [name_columns(f"If it is {quoted(keys)}", table.source.inputs[0].entry, id=keys)] if keys else []
            problem = f"none of its columns ({quoted(header.names)}) is known as the id, but {first.name} has"
            raise ask(table.name, f"{problem} {quoted(first.layout.id)}.", *answers, KEEP_ORDER)
    if first.layout.id or len({table.rows for table in tables}) == 1:
        return False
    if len({table.selection for table in tables}) > 1 and len({sum(table.source.rows) for table in tables}) == 1:
        return True
    raise _unequal_lengths(next(table for table in tables if table.rows != first.rows), first)


def _unequal_lengths(table: Table, first: Table) -> InputError:
    problem = (
        f"it has {count(table.rows, 'row')} and {first.name} has {first.rows:,}, a difference of "
        f"{abs(table.rows - first.rows):,}. Without an id, rows are matched by their order, so none may be missing."
    )
    answers = [
        Answer(f"If the first line of {own.name} is data", {"read": {"header": "false"}}, own.source.inputs[0].entry)
        for own in (table, first)
        if own.layout.header.named and all(map(is_number, own.layout.header.names))
    ]
    shared = [name for kin, name in _witnesses(table).items() if kin and kin in _witnesses(first)]
    answers += [name_columns(f"If {quote(n)} is the id", id=n) for n in shared if _is_key(table, n)][:1]
    for role, names in table.layout.suspects.items():
        unused = [name for name in names if role not in table.dimensions][:1]
        answers += [name_columns(f"If {quote(name)} names {role}s", **{role: name}) for name in unused]
    return ask(table.name, problem, *answers) if answers else InputError(f"{table.name}: {problem} Add an id column.")


def witness_sums(coded: Sequence[Any]) -> Sums:
    """Of one part of the joined tables."""
    columns: dict[tuple[int | None, str], Any] = {
        (at, slot.item): arrow.to_numpy(table[slot.name].fill_null(0))
        for at, table in enumerate(coded)
        for slot in slots(table.column_names)
        if slot.role == "witness"
    }
    if (0, "") not in columns and any(kin == "" for _, kin in columns):
        position = arrow.to_numpy(coded[0][POSITION].fill_null(0))
        columns |= {(None, str(one)): hash_text(pa.array(position + one).cast(pa.string())) for one in (0, 1)}
    rows = arrow.to_numpy(coded[0][HASH])
    return {key: Sum(checksum(hashes), checksum(mix(hashes ^ rows))) for key, hashes in columns.items()}


def refuse_wrong_order(sums: Sums, tables: Sequence[Table]) -> None:
    sums = {key: Sum(values % 2**64, ordered % 2**64) for key, (values, ordered) in sums.items()}
    firsts: dict[tuple[str, int], int] = {}
    for (at, kin), (values, ordered) in sums.items():
        if at is not None and sums[first := firsts.setdefault((kin, values), at), kin].ordered != ordered:
            raise _reordered(tables[at], _witnesses(tables[at])[kin], tables[first], _witnesses(tables[first])[kin])
    for at, table in enumerate(tables):
        if at and not table.layout.claim.actual:  # or else those vouch for the order
            _refuse_unvouched(sums, tables[0], table, at)


def _refuse_unvouched(sums: Sums, first: Table, table: Table, at: int) -> None:
    """An index that agrees vouches for nothing, since files are numbered afresh when written."""
    own_keys, first_keys = ({k: n for k, n in _witnesses(t).items() if _is_key(t, n)} for t in (table, first))
    known = {sums[0, kin] for kin in first_keys}
    if any(kin and sums[at, kin] in known for kin in own_keys):
        return
    unmatched = {kin: name for kin, name in own_keys.items() if sums[at, kin] not in known}
    for (kin, name), (other_kin, other) in product(unmatched.items(), first_keys.items()):
        if sums[at, kin].values == sums[0, other_kin].values:
            raise _reordered(table, name, first, other)
        if kin == other_kin != "" and _forms(table, name) & _forms(first, other):
            problem = f"its column {quote(name)} differs from that of {first.name}, so matching by order may be wrong."
            raise ask(table.name, problem, name_columns("If it is the id", id=name), KEEP_ORDER)
    if "" in own_keys and (None, "0") in sums:
        _refuse_shuffled_index(sums[at, ""], [sums[None, "0"], sums[None, "1"]], table, own_keys[""])
    for folder in (table, first):
        if len(folder.sizes) > 1:
            problem = (
                "the order of a folder's rows depends on how it was split into files, so they cannot be matched by "
                "order with those of another file. Write an id column in both."
            )
            raise ask(folder.name, problem, KEEP_ORDER)


def _forms(table: Table, name: str) -> set[str]:
    """Keys in unlike forms, as 2024-01-31 and 31/01/2024 are, may well be the same."""
    return {re.sub(r"[^\W_]+", "x", text) for text in table.layout.header.head[name]}


def _refuse_shuffled_index(index: Sum, row_numbers: Sequence[Sum], table: Table, name: str) -> None:
    """The index of a random split has gaps. One without gaps, out of order, shows rows that were moved."""
    if any(numbers.values == index.values and numbers != index for numbers in row_numbers):
        problem = (
            f"its index {quote(name)} holds the row numbers in another order, so matching rows by order may be wrong. "
            "Sort the file by it, or give every file an id."
        )
        raise ask(table.name, problem, KEEP_ORDER)


def _reordered(table: Table, name: str, first: Table, other: str) -> InputError:
    problem = (
        f"its column {quote(name)} holds the same values as {quote(other)} in {first.name} in another order, so "
        "matching rows by order would be wrong."
    )
    if not _is_key(table, name):
        shared = [own for kin, own in _witnesses(table).items() if kin and kin in _witnesses(first)]
        whole = [own for own in shared if not table.layout.header.holds_fractions(own)]
        answers = [name_columns("If these together name a row", id=whole)] if len(whole) > 1 else []
        return ask(table.name, f"{problem} Give the files an id.", *answers, KEEP_ORDER)
    if first.layout.header.lookup(name) == other:
        return ask(table.name, problem, name_columns("If it is the id", id=name), KEEP_ORDER)
    problem += " If it is the id, name it in each file's own `columns: {id: NAME}`."
    return ask(table.name, problem, KEEP_ORDER)
