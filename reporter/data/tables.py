"""A table is the rows that a source has for one run on one test set. Most files hold just one."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reporter.config.inputs import Input
from reporter.config.keys import MAX_CLASSES
from reporter.core.arrays import Array
from reporter.core.parts import Parts
from reporter.core.text import fold, quote, quoted
from reporter.data import conventions
from reporter.data.clusters import repeating_entities
from reporter.data.dimensions import (
    START_ROWS,
    Values,
    divide,
    find_dimensions,
    ids_recur,
    pooled_columns,
    starts_recur,
    with_proven_marks,
)
from reporter.data.layout import Layout
from reporter.data.pieces import HASH, ID, POSITION, Piece, labelled, value_hashes, with_id
from reporter.data.sources import Source
from reporter.data.values import arrow
from reporter.data.values.hashing import checksum, mix
from reporter.errors import InputError

PART = re.compile(r"(/[^/]+=[^/]*)+/[^/]+|/(part|data|chunk|shard)[-_.]?\d[^/]*")


@dataclass(frozen=True)
class Signature:
    """Tells whether two runs hold the same rows."""

    rows: int
    start: tuple[int, ...]  # hashes of the first rows
    checksum: int


@dataclass(frozen=True, eq=False)
class Table:
    source: Source
    layout: Layout
    dimensions: Mapping[str, str]  # the columns of model, run and test set
    values: Values  # what they hold in this table
    sizes: Mapping[int, int]  # its rows in each piece of the source that has any
    removed: int  # the rows of the whole source that `where` left out
    labels: Mapping[str, set[str]] = field(default_factory=dict)  # the distinct values of the surveyed columns
    signature: Signature | None = None  # of a table that is one run

    def _value(self, role: str) -> str | None:
        return dict(zip(self.dimensions, self.values, strict=True)).get(role)

    @property
    def model(self) -> str | None:
        return self._value("model")

    @property
    def run(self) -> str | None:
        return _both(self.source.inputs[0].run, self._value("run"))

    @property
    def test_set(self) -> str | None:
        return _both(self.source.inputs[0].test_set, self._value("test_set"))

    @property
    def rows(self) -> int:
        return sum(self.sizes.values())

    @property
    def name(self) -> str:
        within = ", ".join(f"{c} = {value}" for c, value in zip(self.dimensions.values(), self.values, strict=True))
        return f"{self.source.name} ({within})" if within else self.source.name

    @property
    def selection(self) -> frozenset[str]:
        """The columns by which it holds just some of the rows that its source has for a run."""
        columns = [*self.layout.where, *self.layout.pooled] if self.removed else []
        test_set = ["\x1ftest_set"] if "test_set" in self.dimensions else []
        return frozenset([*map(conventions.key, columns), *test_set])


def _both(from_path: str | None, from_column: str | None) -> str | None:
    return "/".join(filter(None, [from_path, from_column])) or None


@dataclass(frozen=True)
class Member:
    """One run of a model on one test set."""

    model: str
    table: Table
    outputs: Any  # the task's kind of `Outputs`

    @property
    def input(self) -> Input:
        return self.table.source.inputs[int(self.outputs.entry)]


@dataclass(frozen=True)
class Contents:
    """A source's rows, from which each of its tables can be taken."""

    pieces: Parts[Piece]
    division: Parts[dict[Values, Array]] | None  # None where one table has them all

    def of(self, table: Table) -> Parts[Piece]:
        if self.division is None:
            return self.pieces.map(identified, table)
        pieces = Parts[Piece](self.pieces.engine, [self.pieces.handles[at] for at in table.sizes])
        division = Parts[Any](self.pieces.engine, [self.division.handles[at] for at in table.sizes])
        return pieces.map(_taken, division, table)


def identified(piece: Piece, table: Table) -> Piece:
    """An id may have been settled only after the file was read."""
    return with_id(piece, table.layout.id, table.source) if table.layout.id and ID not in piece.column_names else piece


def _taken(piece: Piece, division: Mapping[Values, Array], table: Table) -> Piece:
    taken = piece.take(division[table.values])
    columns = [arrow.coded(column) if pa.types.is_dictionary(column.type) else column for column in taken.columns]
    return identified(pa.table(columns, taken.column_names), table)


def contents_of(pieces: Parts[Piece], dimensions: Mapping[str, str], layout: Layout, source: Source) -> Contents:
    divided = dimensions or layout.where or layout.pooled
    return Contents(pieces, pieces.map(divide, dimensions, layout, source) if divided else None)


def find_tables(source: Source, layout: Layout, pieces: Parts[Piece], has_truth: bool) -> tuple[list[Table], Contents]:
    layout = with_proven_marks(pieces, layout, source)
    dimensions = find_dimensions(pieces, layout, source)
    entities = [name for name in layout.entities if name not in dimensions.values()]
    layout = replace(layout, pooled=pooled_columns(pieces, layout, dimensions, source), entities=entities)
    if not has_truth and (repeats := _repeats(pieces, layout, dimensions, source)):
        layout = replace(layout, id=[repeats, *layout.id])
        pieces = pieces.map(with_id, layout.id, source)
    contents = contents_of(pieces, dimensions, layout, source)
    sizes: dict[Values, dict[int, int]] = {(): dict(enumerate(filter(None, source.rows)))}
    if contents.division is not None:
        sizes = contents.division.total(_sizes, pieces.numbered())
    if not sizes:
        raise _nothing_kept(pieces, layout, source)
    removed = sum(source.rows) - sum(sum(own.values()) for own in sizes.values())
    tables = (Table(source, layout, dimensions, values, own, removed) for values, own in sizes.items())
    return [_surveyed(table, contents.of(table)) for table in tables], contents


def _sizes(division: Mapping[Values, Array], index: int) -> dict[Values, dict[int, int]]:
    return {values: {index: len(rows)} for values, rows in division.items()}


def _surveyed(table: Table, pieces: Parts[Piece]) -> Table:
    layout, source = table.layout, table.source
    if len(pieces) > 1 and layout.claim.actual and not layout.id:
        _refuse_copies(pieces, layout, source)
    return replace(
        table,
        layout=replace(layout, entities=repeating_entities(pieces, layout, source)) if layout.entities else layout,
        labels=pieces.total(_survey, layout, source),
        signature=None if table.run is None else _signature(pieces, layout, source),
    )


def _repeats(pieces: Parts[Piece], layout: Layout, dimensions: Mapping[str, str], source: Source) -> str | None:
    """The fold column under which rows recur, as in repeated cross-validation. It becomes part of the id."""
    folds = layout.roles.get("fold", [])
    if not layout.id or not folds or set(folds) & set(layout.id):
        return None
    column = next((name for name in folds if conventions.REPEAT.fullmatch(fold(name))), folds[0])
    apart = dimensions.get("run") or dimensions.get("test_set")
    return column if ids_recur(pieces, column, apart, source) else None


def _nothing_kept(pieces: Parts[Piece], layout: Layout, source: Source) -> InputError:
    def held() -> Iterator[str]:
        for column in [*layout.where, *layout.pooled]:
            labels = pieces.total(lambda piece, name: labelled(piece[name], source.decimal)[0][:20], column)
            yield f"{quote(column)} holds {quoted(dict.fromkeys(labels))}"

    return InputError(f"{source.name}: no row matches `where`; {' and '.join(held())}. Check the file and the config.")


def _survey(piece: Piece, layout: Layout, source: Source) -> dict[str, set[str]]:
    labels = {}
    for name in layout.claim.surveyed:
        if name in layout.claim.actual and arrow.is_list(piece[name].type):
            raise InputError(
                f"{source.name}: its actual values are vectors. If they are one-hot, save each row's class instead, "
                "as `y.argmax(axis=1)` gives it."
            )
        with source.blaming(piece[POSITION], name):
            labels[name] = _labels(piece[name], source.decimal, 100 if name in layout.numeric else MAX_CLASSES)
    return labels


def _labels(column: Any, decimal: str | None, most_fractions: int) -> set[str]:
    """The distinct labels; of very many, some, with any fractions among them. A list reads as zeros: [0, 0]."""
    if arrow.is_list(column.type):
        return {f"[{', '.join('0' * size)}]" for size in pc.list_value_length(column).drop_null()[:1].to_pylist()}
    if pa.types.is_floating(column.type) and len(pc.unique(column[: 2 * most_fractions])) > most_fractions:
        for values in (column[:100], column):
            if len(fractions := values.filter(pc.greater(values, pc.floor(values)))) > 30:
                return set(arrow.labels_of(arrow.as_text(fractions[:30]), None))
    values, fractions = arrow.distinct(column)[0], []
    if len(values) > MAX_CLASSES:
        fractions = arrow.labels_of(values.filter(pc.match_substring_regex(values, r"[.,]\d*[1-9]"))[:30], decimal)
    return {*arrow.labels_of(values[: MAX_CLASSES + 10], decimal), *fractions}


def _signature(pieces: Parts[Piece], layout: Layout, source: Source) -> Signature:
    rows, start, total = pieces.total(_row_sums, layout, source)
    return Signature(rows, tuple(start[:20]), total % 2**64)


def _row_sums(piece: Piece, layout: Layout, source: Source) -> tuple[int, list[int], int]:
    hashes = arrow.to_numpy(piece[HASH]) if layout.id else mix(np.arange(len(piece)))
    keys = [name for name in layout.witnesses if conventions.is_index(name) or not layout.claim.actual][:1]
    for name in [*layout.claim.actual[:1], *keys]:
        with source.blaming(piece[POSITION], name):
            hashes = mix(hashes ^ _bits(piece[name], source.decimal))
    return len(piece), hashes[:20].tolist(), checksum(hashes)


def _bits(column: Any, decimal: str | None) -> Array:
    if pa.types.is_floating(column.type):
        return arrow.to_numpy(column).astype(np.float32).view(np.uint32).astype(np.uint64)
    return value_hashes(column, decimal)


def _refuse_copies(pieces: Parts[Piece], layout: Layout, source: Source) -> None:
    """Parts of one data set do not list the same actual values, as two models or two copies do."""
    are_parts = all(PART.fullmatch(file.name.removeprefix(source.name)) for file in source.files)
    if any(starts_recur(starts, not are_parts) for starts in pieces.total(_start, layout, source).values()):
        raise InputError(
            f"{source.name}: a folder is one data set in parts, but some of its files hold the same actual values. "
            f"If it was written twice, remove the older files. For one model per file, write '{source.pattern}'. If "
            "they are folds or the like, name the column that tells them apart under `columns.fold` or `slices`."
        )


def _start(piece: Piece, layout: Layout, source: Source) -> dict[str, list[tuple[int, ...]]]:
    """A file's first actual values, under the folds and the constant slices that tell it from other files."""
    start = piece[:START_ROWS]
    constant = [name for name in layout.slices.values() if len(set(start[name].to_pylist())) == 1]
    division = str([start[name][0].as_py() for name in [*layout.roles.get("fold", []), *constant]])
    with source.blaming(piece[POSITION], layout.claim.actual[0]):
        return {division: [tuple(value_hashes(start[layout.claim.actual[0]], source.decimal).tolist())]}
