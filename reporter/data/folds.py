"""The k of k-fold cross-validation, however its folds and repeats are numbered."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from reporter.core.parts import Parts
from reporter.core.text import fold, quote
from reporter.data import conventions
from reporter.data.align import Joined
from reporter.data.clusters import MIN_CLUSTERS, row_columns
from reporter.data.encode import ROW, Slot
from reporter.data.pieces import merged_sample, sample_counts
from reporter.data.questions import Answer, ask
from reporter.data.tables import Table
from reporter.data.values import arrow
from reporter.data.values.hashing import mix

MAX_PLAIN_FOLDS = 10
Fold = tuple[str, ...]  # a value of each fold column


def folds_per_repeat(joined: Parts[Joined], table: Table, test_share: float | None) -> int:
    """`table` has the fold columns."""
    if test_share:
        return max(round(1 / test_share), 2)
    columns = table.layout.roles["fold"]
    folds = joined.total(_folds, len(columns))
    if len(columns) > 1:
        repeats: float = _named_repeats(folds, columns, table.layout.id)
    else:
        repeats = _unnamed_repeats(len(folds), merged_sample(joined.total(_copies)), table)
    return max(round(len(folds) / repeats), 2)


def _named_repeats(folds: Collection[Fold], columns: Sequence[str], ids: Sequence[str]) -> int:
    """The columns that number them are named so, or are part of the id, or come first."""
    named = [at for at, name in enumerate(columns) if conventions.REPEAT.fullmatch(fold(name))]
    places = named or [at for at, name in enumerate(columns) if name in ids] or range(len(columns))
    return len({tuple(own[at] for at in places[: len(columns) - 1]) for own in folds})


def _unnamed_repeats(folds: int, copies: Sequence[int], table: Table) -> float:
    if row_columns(table.layout):
        repeats = float(np.mean(copies))
        return repeats if folds / repeats >= 1.5 else 1  # or else each fold numbers its rows afresh
    if table.layout.id:
        return 1
    if len(copies) >= MIN_CLUSTERS:  # in n repeats, each actual value occurs a multiple of n times
        return math.gcd(*copies)
    if MAX_PLAIN_FOLDS < folds < table.rows:
        raise ask(
            f"{table.name}, column {quote(table.layout.roles['fold'][0])}",
            f"it has {folds} folds, and without an id nothing shows whether they repeat a cross-validation.",
            Answer("For repeats of 5 folds, which each test a fifth of the rows", {"test_share": 0.2}),
            Answer(f"For {folds} folds with no repeat", {"test_share": round(1 / folds, 8)}),
        )
    return 1


def _folds(joined: Joined, number: int) -> set[Fold]:
    columns = [arrow.single(joined.rows[Slot("fold", None, str(index)).name]) for index in range(number)]
    codes = np.ravel_multi_index(
        [arrow.to_numpy(c.indices) for c in columns], [len(c.dictionary) or 1 for c in columns]
    )
    firsts = np.unique(codes, return_index=True)[1]
    return set(zip(*(column.take(firsts).to_pylist() for column in columns), strict=True))


def _copies(joined: Joined) -> dict[int, int]:
    """For a sample of rows, or else of actual values, how often each occurs."""
    for slot in (ROW, Slot("actual")):
        if slot.name in joined.rows.column_names:
            values = arrow.to_numpy(joined.rows[slot.name])
            return sample_counts(mix(values.view(np.uint64) if values.dtype.kind == "f" else values))
    return {}
