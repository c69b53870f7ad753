"""Refusing a repeated id, with a question about the column that tells its copies apart."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from reporter.core.text import fold, quote
from reporter.data import conventions
from reporter.data.pieces import HASH, ID, ID_SEPARATOR, POSITION
from reporter.data.questions import Answer, ask, name_columns
from reporter.data.tables import Table
from reporter.data.values import arrow
from reporter.errors import InputError


def refuse_repeated_ids(coded: Any, table: Table) -> None:
    hashes = arrow.to_numpy(coded[HASH])
    ordered = np.sort(hashes)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    seen: dict[str, int] = {}
    for row in np.flatnonzero(np.isin(hashes, repeated)) if len(repeated) else []:
        value, position = coded[ID][row].as_py(), coded[POSITION][row].as_py()
        if seen.setdefault(value, position) != position:
            raise _repeated(table, value.replace(ID_SEPARATOR, " / "), seen[value], position)


def _repeated(table: Table, value: str, first: int, second: int) -> InputError:
    source, layout = table.source, table.layout
    problem = f"the id {quote(value)} is repeated from {source.place(first)}."
    if "E+" in value.upper():
        return source.error(second, layout.id[0], f"{problem} A spreadsheet has rounded the ids. Export them as text.")
    rows = source.row(first), source.row(second)
    differing = [name for name in layout.spare if rows[0].get(name) != rows[1].get(name) and _may_divide(table, name)]
    if source.file_of(first) != source.file_of(second):
        problem += (
            " A folder is one data set in parts. If it was written twice, remove the older files; for one model per "
            f"file, write '{source.pattern}'."
        )
    answers = [name_columns("If rows with one id belong together", id=[], cluster=list(layout.id))]
    if differing:
        column = min(differing, key=lambda name: len(set(layout.header.head[name])))
        problem += f" The column {quote(column)} tells the copies apart."
        answers = [*_meanings(table, column, rows[1][column]), *answers]
    else:
        problem += " If it is a copy, remove it."
    return ask(f"{source.place(second)}, column {quote(layout.id[0])}", problem, *answers)


def _may_divide(table: Table, name: str) -> bool:
    header = table.layout.header
    return conventions.is_feature(name) and not (header.is_unique(name) and header.holds_fractions(name))


def _meanings(table: Table, column: str, value: str) -> Iterator[Answer]:
    layout = table.layout
    folds = [name for name in layout.spare if conventions.REPEAT.fullmatch(fold(name))][:1]
    if fold_column := layout.header.lookup("fold"):
        yield name_columns("For repeated cross-validation", fold=[*folds, fold_column])
    roles = {"model": "models", "run": "runs, such as seeds", "test_set": "test sets"}
    if layout.claim.attempt_role:
        roles[layout.claim.attempt_role] = "attempts at one item"
    for role, noun in roles.items():
        if role not in table.dimensions:
            yield name_columns(f"If it names {noun}", **{role: column})
    yield Answer("To keep one value", {"where": {**layout.where, column: value}})
