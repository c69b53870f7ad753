"""A piece is one file's columns as it holds them, in an Arrow table, with a few more that the reader adds."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reporter.core.arrays import Array
from reporter.data.sources import Source
from reporter.data.values import arrow
from reporter.data.values.hashing import hash_text
from reporter.data.values.ids import ids

Piece = Any
POSITION = "\x1fposition"  # the row's number in its source
ID = "\x1fid"
HASH = "\x1fhash"  # of the id
IGNORED = "\x1fignored"  # whether `ignore` lists the actual value
ID_SEPARATOR = "\x1f"
SAMPLED = 200


def id_text(columns: Sequence[Any], decimal: str | None) -> Any:
    """One text for each row, and null where a cell is empty."""
    parts = [ids(column, decimal) for column in columns]
    return arrow.single(pc.binary_join_element_wise(*parts, ID_SEPARATOR) if len(parts) > 1 else parts[0])


def with_id(piece: Piece, columns: Sequence[str], source: Source) -> Piece:
    with source.blaming(piece[POSITION], columns[0]):
        text = id_text([piece[name] for name in columns], source.decimal)
    rest = piece.drop_columns([ID, HASH]) if ID in piece.column_names else piece
    return rest.append_column(ID, text).append_column(HASH, pa.array(hash_text(text)))


def labelled(column: Any, decimal: str | None) -> tuple[list[str], Array]:
    """A column's distinct labels in order of appearance, and each row's index into them."""
    values, index = arrow.distinct(column)
    spelled, rows = arrow.labels_of(values, decimal), arrow.to_numpy(index)
    codes: dict[str, int] = {}
    recoded = np.zeros(len(spelled), np.int32)
    for at in pc.unique(index).to_pylist():
        recoded[at] = codes.setdefault(spelled[at], len(codes))
    return list(codes), recoded.take(rows)


def value_hashes(column: Any, decimal: str | None) -> Array:
    """A hash of each value, the same however a file spells or stores it."""
    if pa.types.is_dictionary(column.type):
        values, index = arrow.distinct(column)
        return value_hashes(values, decimal).take(arrow.to_numpy(index))
    return hash_text(ids(arrow.as_text(column), decimal).fill_null(""))


def sampled(hashes: Array) -> Array:
    """The rows of the smallest hashes. Parts choose alike, so their choices merge into a sample of all rows."""
    low = hashes
    if len(hashes) > 100 * SAMPLED:
        low = hashes[hashes < np.uint64(2**64 // 50)]
    smallest = np.unique(low)
    if len(smallest) < SAMPLED:
        smallest = np.unique(hashes)
    return np.flatnonzero(hashes <= smallest[:SAMPLED].max(initial=0))


def sample_counts(hashes: Array) -> dict[int, int]:
    values, times = np.unique(hashes[sampled(hashes)], return_counts=True)
    return dict(zip(values.tolist(), times.tolist(), strict=True))


def merged_sample(by_hash: dict[int, Any]) -> list[Any]:
    """What the parts' samples noted for the hashes that all of them would have chosen."""
    return [by_hash[value] for value in sorted(by_hash)[:SAMPLED]]
