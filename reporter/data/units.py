"""Which rows belong together: the cluster, and the repeats of a cross-validation."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from reporter.core.parts import Parts
from reporter.core.text import fold, quote, quoted
from reporter.data import conventions, converters
from reporter.data.align import Joined
from reporter.data.encode import Slot
from reporter.data.pieces import HASH, POSITION, Piece, merged_sample, sample_counts
from reporter.data.questions import Answer, ask, name_columns
from reporter.data.reading import Field
from reporter.data.tables import Table
from reporter.data.values import arrow
from reporter.data.values.hashing import mix

MIN_CLUSTERS = 20
MAX_PLAIN_FOLDS = 10
ROW = Slot("row")  # the id without its repeat or fold


def guess_cluster(tables: Sequence[Table], pieces: Sequence[Parts[Piece]]) -> str | None:
    """The one column that names an entity, repeats, and has enough values."""
    if any("cluster" in table.layout.roles or row_columns(table) for table in tables):
        return None
    holders = {name: at for at, table in reversed(list(enumerate(tables))) for name in table.layout.entities}
    proven = {}
    for name, at in holders.items():
        counts = merged_sample(pieces[at].total(_entity_counts, name, tables[at]))
        if name not in tables[at].dimensions.values() and len(counts) >= MIN_CLUSTERS and max(counts) > 1:
            proven[conventions.kin(name)] = name
    if len(proven) > 1:
        answers = [name_columns(f"If rows of one {quote(n)} belong together", (), cluster=n) for n in proven.values()]
        problem = f"{quoted(proven.values())} each repeat, and rows that belong together make a test less sure."
        raise ask(tables[0].name, problem, *answers, name_columns("If the rows are independent", (), cluster=[]))
    return next(iter(proven.values()), None)


def _entity_counts(piece: Piece, name: str, table: Table) -> dict[int, int]:
    if table.layout.claim.attempt_role and table.layout.id:  # an item counts once, however many rows it has
        piece = piece.take(np.unique(arrow.to_numpy(piece[HASH]), return_index=True)[1])
    with table.source.blaming(piece[POSITION], name):
        return sample_counts(arrow.to_numpy(converters.clusters(table.source, piece[name]).drop_null()))


def row_columns(table: Table) -> list[str]:
    """With `id: [repeat, row]`, the columns that name the row itself."""
    ids, folds = table.layout.id, table.layout.roles.get("fold", [])
    rest = [name for name in ids if name not in folds and not conventions.REPEAT.fullmatch(fold(name))]
    return rest if len(rest) < len(ids) else []


def unit_fields(table: Table, entity: str | None) -> list[Field]:
    hashed = partial(converters.clusters, table.source)
    fields = [Field(ROW.role, tuple(columns), hashed)] if (columns := row_columns(table)) else []
    return [*fields, Field("entity", (entity,), hashed)] if entity in table.layout.entities and entity else fields


def folds_per_repeat(joined: Parts[Joined], table: Table, test_share: float | None) -> int:
    """The k of k-fold cross-validation, however its folds are numbered. `table` has the fold columns."""
    columns, ids = table.layout.roles["fold"], table.layout.id
    folds, copies = joined.total(_folds_and_copies, len(columns))
    if test_share:
        return max(round(1 / test_share), 2)
    if len(columns) > 1:
        named = [at for at, name in enumerate(columns) if conventions.REPEAT.fullmatch(fold(name))]
        repeats = (named or [at for at, name in enumerate(columns) if name in ids] or range(len(columns)))[
            : len(columns) - 1
        ]
        return max(round(len(folds) / len({tuple(own[at] for at in repeats) for own in folds})), 2)
    counts = merged_sample(copies)
    if row_columns(table):
        per_repeat = round(len(folds) / float(np.mean(counts)))
        return max(per_repeat if per_repeat > 1 else len(folds), 2)  # or else each fold numbers its rows afresh
    if not ids and len(counts) >= MIN_CLUSTERS:  # in n repeats, each actual value occurs a multiple of n times
        return max(round(len(folds) / math.gcd(*counts)), 2)
    if not ids and MAX_PLAIN_FOLDS < len(folds) < table.rows:
        raise ask(
            f"{table.name}, column {quote(columns[0])}",
            f"it has {len(folds)} folds, and without an id nothing shows whether they repeat a cross-validation.",
            Answer("For repeats of 5 folds, which each test a fifth of the rows", {"test_share": 0.2}),
            Answer(f"For {len(folds)} folds with no repeat", {"test_share": round(1 / len(folds), 8)}),
        )
    return max(len(folds), 2)


def _folds_and_copies(joined: Joined, number: int) -> tuple[set[tuple[Any, ...]], dict[int, int]]:
    """The distinct folds, and for a sample of rows, or else of actual values, how often each occurs."""
    rows, names = joined.rows, [Slot("fold", None, str(index)).name for index in range(number)]
    labels = (arrow.single(rows[name]).cast(pa.string()).to_pylist() for name in names)
    folds = set(zip(*labels, strict=True))
    key = next((slot.name for slot in (ROW, Slot("actual")) if slot.name in rows.column_names), None)
    if key is None:
        return folds, {}
    values = arrow.to_numpy(rows[key])
    return folds, sample_counts(mix(values.view(np.uint64) if values.dtype.kind == "f" else values))
