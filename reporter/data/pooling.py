"""Refusing several models that would be read as one, because they share a folder or a file and have no id."""

import re
from collections import Counter
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from reporter.core.parts import Parts
from reporter.core.text import quote
from reporter.data.sources import Piece, Source
from reporter.data.values import arrow
from reporter.errors import InputError

PART = re.compile(r"(/[^/]+=[^/]*)+/[^/]+|/(part|data|chunk|shard)[-_.]?\d[^/]*")
START_ROWS = 200
SURE_ROWS = 30  # fewer can be the same by chance
MAX_STACKED = 5

Start = tuple[str, ...]  # the first actual values


def refuse_pooled_models(pieces: Parts[Piece], source: Source) -> None:
    """Each model lists the same actual values, which parts of one data set do not."""
    if source.roles.id or not source.roles.actual:
        return
    by_file, by_model = pieces.total(_starts, source)
    are_parts = all(PART.fullmatch(file.name.removeprefix(source.name)) for file in source.files)
    if not are_parts and any(map(_repeated, by_file.values())):
        raise InputError(
            f"{source.name}: a folder is one data set in parts, but its files hold the same actual values. "
            f"For one model per file, write '{source.pattern}'. If they are folds or the like, name the column that "
            "tells them apart under `columns.fold` or `slices`."
        )
    if _repeated([tuple(start[:START_ROWS]) for start in by_model.values() if len(start) > 2]):
        fix = f"Write '{source.pattern}'" if source.files[1:] else "Give each its own file, or its own column"
        raise InputError(
            f"{source.name}: each value of {quote(source.model_column)} has the same actual values, so several models "
            f"seem to be stacked here. {fix}. To pool them, list the column under `slices`."
        )


def _starts(piece: Piece, source: Source) -> tuple[dict[str, list[Start]], dict[str, list[str]]]:
    """Under the file's first fold and slice values; and by model."""
    actual, by_model = piece.columns[source.roles.actual[0]], {}
    if pa.types.is_nested(actual.type):
        return {}, {}

    def start(column: Any) -> list[str]:
        return arrow.labels_of(arrow.as_text(column[:START_ROWS]), piece.decimal)

    if source.model_column:
        names, index = arrow.distinct(piece.columns[source.model_column])
        for code, name in enumerate(names[:MAX_STACKED].to_pylist()):
            by_model[name] = start(actual.filter(pc.equal(index, code)))
    division = str([piece.columns[name][:1].to_pylist() for name in source.dividers])
    return {division: [tuple(start(actual))]}, by_model


def _repeated(starts: list[Start]) -> bool:
    """Values that hardly vary, as with a rare class, prove nothing unless all the starts agree."""
    varied = [start for start in starts if len(set(start)) > 1]
    telling = [
        start for start in varied if len(start) >= SURE_ROWS and Counter(start).most_common(1)[0][1] < len(start) - 5
    ]
    return len(set(telling)) < len(telling) or (len(varied) == len(starts) > 1 and len(set(starts)) == 1)
