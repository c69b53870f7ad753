"""Reading a source once, with only the columns that the report needs."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import replace
from itertools import accumulate, zip_longest
from operator import itemgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reporter.config.compression import damage_reported
from reporter.config.locations import Location
from reporter.core.arrays import BLOCK, each
from reporter.core.parts import Engine, Parts
from reporter.core.text import fold, quote
from reporter.data.header import Header
from reporter.data.layout import Claim, Layout
from reporter.data.pieces import IGNORED, POSITION, Piece, with_id
from reporter.data.sources import Opened, Source
from reporter.data.values import arrow, cells
from reporter.errors import InputError

Started = tuple[Source, Header, dict[int, Opened]]  # with the file that is open, by its index
OPENED_AHEAD = range(1 << 20, 256 << 20)  # sizes in bytes: smaller files gain nothing, and larger ones cost memory


def with_headers(sources: Sequence[Source], started: dict[Source, Started]) -> Iterator[Started]:
    """Each source in turn, unless it has been `started`. While one file is parsed, another core opens the next."""
    upcoming: Future[Started] | None = None
    with ThreadPoolExecutor(1) as pool:
        for source, following in zip_longest(sources, sources[1:]):
            if upcoming:
                started[source] = upcoming.result()
            own = started.pop(source) if source in started else read_header(source)
            upcoming = None
            if following and following not in started and _is_worth_opening_ahead(following.files[0]):
                upcoming = pool.submit(copy_context().run, read_header, following)
            yield own


def _is_worth_opening_ahead(file: Location) -> bool:
    return file.frame is None and not file.remote and file.size() in OPENED_AHEAD


def read_header(source: Source) -> Started:
    """From the first file with rows, since Spark can write a part that is only a header. That file stays open."""
    for index, file in enumerate(source.files):
        opened = source.open(index)
        reader = opened[0]
        with damage_reported(file.name):
            if any(reader.head.values()):
                break
    head = {**reader.head, **{name: [value] for name, value in source.folder_columns(index).items()}}
    source = replace(source, decimal=reader.decimal, notes=reader.notes, guessed_encoding=reader.guessed_encoding)
    return source, Header(file.name, head, reader.decimal, source.options.header, reader.roles), {index: opened}


def read_pieces(
    source: Source, layout: Layout, ignore: Collection[str], engine: Engine, opened: dict[int, Opened]
) -> tuple[Source, Parts[Piece]]:
    """A piece for each file that has rows. The `opened` files are let go."""
    handed = {} if engine.part_rows else opened  # workers open their own
    files = Parts[int](engine, range(len(source.files))).map(_read_file, source, layout, handed)
    opened.clear()
    rows, hashes, marks = files.total(lambda file: ([len(file[0])], [file[1]], [file[2]]))
    if not sum(rows):
        raise InputError(f"{source.name}: it has a header and no rows. Check the job that wrote it.")
    if sum(rows) > BLOCK:
        pa.default_memory_pool().release_unused()
    source = replace(source, rows=rows, hashes=hashes, decimal=next(filter(None, marks), None))
    filled, offsets = np.flatnonzero(rows).tolist(), [0, *accumulate(rows)]
    pieces = Parts(engine, [files.handles[index] for index in filled]).map(itemgetter(0))
    return source, pieces.map(_numbered, Parts(engine, [offsets[index] for index in filled]), source, layout, ignore)


def _read_file(
    index: int, source: Source, layout: Layout, opened: Mapping[int, Opened]
) -> tuple[Piece, str | None, str | None]:
    """Its columns, its SHA-256 and its decimal mark."""
    reader, digest = opened.get(index) or source.open(index)
    reader.decimal = reader.decimal or source.decimal
    reader.brief.update(layout.brief)
    constants = source.folder_columns(index)
    stored = [name for name in layout.needed if name not in constants]
    if absent := [name for name in stored if name not in reader.names]:
        raise InputError(
            f"{source.files[index].name}: it lacks the column {quote(absent[0])} of {layout.header.file}. A folder is "
            f"one data set, and its parts need the same columns. For one model per file, write a pattern such as "
            f"'{source.pattern}'."
        )
    values = [name for name in dict.fromkeys([*layout.claim.values, *layout.roles.get("weight", [])]) if name in stored]
    with damage_reported(source.files[index].name):
        columns = reader.read(stored, layout.numeric, values)
    rows = len(columns[stored[0]])
    columns |= {name: pa.repeat(value, rows) for name, value in constants.items()}
    # In one chunk, or else taking a few rows would join all the chunks each time.
    whole = each(lambda name: arrow.single(arrow.coded(columns.pop(name))), names := list(columns), rows)
    return pa.table(whole, names), digest(), reader.decimal


def _numbered(piece: Piece, offset: int, source: Source, layout: Layout, ignore: Collection[str]) -> Piece:
    piece = piece.append_column(POSITION, pa.array(np.arange(offset, offset + len(piece))))
    if ignore and len(layout.claim.actual) == 1:
        with source.blaming(piece[POSITION], layout.claim.actual[0]):
            piece = _with_ignored(piece, layout.claim, ignore, source.decimal)
    return with_id(piece, layout.id, source) if layout.id else piece


def _with_ignored(piece: Piece, claim: Claim, ignore: Collection[str], decimal: str | None) -> Piece:
    """The rows are emptied, but stay until the join, so that the other files lose them too."""
    column = piece[claim.actual[0]]
    if pa.types.is_floating(column.type):
        marks = [number for number in map(cells.as_number, ignore) if number is not None]
        flags = pc.is_in(column, pa.array(marks, column.type))
    else:
        values, index = arrow.distinct(column)
        words = {fold(cells.label(mark)) for mark in ignore}
        flags = pa.array([fold(label) in words for label in arrow.labels_of(values, decimal)]).take(index)
    others = pa.array(np.arange(len(piece)), mask=arrow.to_numpy(flags))
    for name in dict.fromkeys(claim.values):
        piece = piece.set_column(piece.column_names.index(name), name, arrow.coded(piece[name].take(others)))
    return piece.append_column(IGNORED, flags)
