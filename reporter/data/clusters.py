"""Guessing the cluster: a column such as patient_id, whose rows belong together."""

from collections.abc import Sequence

import numpy as np

from reporter.core.parts import Parts
from reporter.core.text import fold, quote, quoted
from reporter.data import conventions, converters
from reporter.data.layout import Layout
from reporter.data.pieces import HASH, POSITION, Piece, merged_sample, sample_counts
from reporter.data.questions import ask, name_columns
from reporter.data.sources import Source
from reporter.data.values import arrow

MIN_CLUSTERS = 20


def repeating_entities(pieces: Parts[Piece], layout: Layout, source: Source) -> list[str]:
    """Those of a table's entity columns that repeat and have enough values."""
    counts = {name: merged_sample(pieces.total(_counts, name, layout, source)) for name in layout.entities}
    return [name for name, own in counts.items() if len(own) >= MIN_CLUSTERS and max(own) > 1]


def _counts(piece: Piece, name: str, layout: Layout, source: Source) -> dict[int, int]:
    if layout.claim.attempt_role and layout.id:  # an item counts once, however many rows it has
        piece = piece.take(np.unique(arrow.to_numpy(piece[HASH]), return_index=True)[1])
    with source.blaming(piece[POSITION], name):
        return sample_counts(arrow.to_numpy(converters.clusters(source, piece[name]).drop_null()))


def row_columns(layout: Layout) -> list[str]:
    """With `id: [repeat, row]`, the columns that name the row itself. Its repeats are a cluster."""
    folds = layout.roles.get("fold", [])
    rest = [name for name in layout.id if name not in folds and not conventions.REPEAT.fullmatch(fold(name))]
    return rest if len(rest) < len(layout.id) else []


def cluster_columns(layouts: Sequence[Layout]) -> tuple[Sequence[str], bool]:
    """Of tables that are joined, and whether they are a guess. Two entities are a question."""
    stated = (layout.roles.get("cluster") for layout in layouts)
    if columns := next(filter(None, [*stated, *map(row_columns, layouts)]), None):
        return columns, False
    entities = list({conventions.kin(name): name for layout in layouts for name in layout.entities}.values())
    if len(entities) > 1:
        answers = [name_columns(f"If rows of one {quote(name)} belong together", cluster=name) for name in entities]
        problem = f"{quoted(entities)} each repeat, and rows that belong together make a test less sure."
        raise ask(layouts[0].header.file, problem, *answers, name_columns("If the rows are independent", cluster=[]))
    return entities, bool(entities)
