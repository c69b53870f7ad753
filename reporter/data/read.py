"""Reading each input once, with only the columns that the report needs."""

import re
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from reporter.config.keys import Columns, Config
from reporter.config.project import Input, Project
from reporter.core.arrays import each
from reporter.core.parts import Engine, Parts
from reporter.core.text import did_you_mean, quote, quoted
from reporter.data import conventions, order, pooling
from reporter.data.formats.opening import damage_reported
from reporter.data.roles import OUTPUT_ROLES, SHARED_ROLES, Finder, merged, named_columns
from reporter.data.sources import Opened, Piece, Source
from reporter.data.values import arrow, cells
from reporter.errors import InputError

MAX_SEARCHED_COLUMNS = 100


def read_sources(project: Project, engine: Engine) -> tuple[list[Source], list[Parts[Piece]]]:
    config = project.config
    sources: list[Source] = []
    labels = set(config.classes or [])

    def read(item: Input, models: dict[int, Columns]) -> Parts[Piece]:
        own = item.settings.columns
        stated = [
            name for columns in (own, *models.values()) for name in named_columns(merged(config.columns, columns))
        ]
        options = config.read.model_copy(update=item.settings.read.model_dump(exclude_unset=True))
        source = Source(item.location.name, item.parts, options, frozenset(map(conventions.key, stated)))
        index, opened = _first_with_rows(source)
        reader = opened[0]
        reader.head.update({name: [value] for name, value in _folder_columns(source, index).items()})
        source.names = list(reader.head)
        finder = Finder(reader, config, labels)
        source.roles = finder.find(own, models, not sources)
        labels.update(finder.labels)
        _choose_extras(source, finder, config, sources, joined=len(project.inputs) > 1)
        source.decimal, source.notes, source.guessed_encoding = reader.decimal, reader.notes, reader.guessed_encoding
        sources.append(source)
        return _read_pieces(source, engine, {} if engine.part_rows else {index: opened})  # workers open their own

    pieces = [read(item, models) for item, models in _by_file(project)]
    _check_found(project, sources)
    for at in order.settle_witnesses(sources):
        pieces[at] = _read_pieces(sources[at], engine, {})
    return sources, pieces


def _first_with_rows(source: Source) -> tuple[int, Opened]:
    """Spark can write a first part that is only a header."""
    for index, file in enumerate(source.files):
        opened = source.open(index)
        with damage_reported(file.name):
            if any(opened[0].head.values()):
                break
    return index, opened


def _read_pieces(source: Source, engine: Engine, opened: dict[int, Opened]) -> Parts[Piece]:
    pieces = Parts[int](engine, range(len(source.files))).map(_read_piece, source, opened)
    source.rows, source.hashes, marks = pieces.total(lambda piece: ([piece.rows], [piece.sha256], [piece.decimal]))
    source.decimal = next(filter(None, marks), None)
    if not sum(source.rows):
        raise InputError(f"{source.name}: it has a header and no rows. Check the job that wrote it.")
    pooling.refuse_pooled_models(pieces, source)
    return pieces


def _by_file(project: Project) -> list[tuple[Input, dict[int, Columns]]]:
    """The truth, then each distinct file with the column settings of the models in it."""
    groups: dict[Any, tuple[Input, dict[int, Columns]]] = {"truth": (project.truth, {})} if project.truth else {}
    for index, model in enumerate(project.models):
        settings = model.settings
        same = (model.location, settings.read, settings.columns.model_dump_json(exclude=set(OUTPUT_ROLES)))
        groups.setdefault(same, (model, {}))[1][index] = settings.columns
    return list(groups.values())


def _choose_extras(source: Source, finder: Finder, config: Config, earlier: list[Source], joined: bool) -> None:
    """Add the columns to slice by, those that can show a wrong row order, and which to parse as numbers."""
    roles, head = source.roles, finder.reader.head
    have = {name for other in earlier for name in other.roles.extras}
    cuts = [cut for cuts in config.declared_slices for cut in cuts]
    for cut in cuts:
        if cut.column not in have and (column := finder.lookup(cut.column)):
            roles.extras[cut.column] = column
        if cut.edges and cut.column in roles.extras:
            source.binned.add(roles.extras[cut.column])
    free = [name for name in source.names if name not in roles.assigned and head[name]]
    if not roles.id and roles.actual:
        declared = {finder.lookup(cut.column) for cut in cuts}
        sliced = [name for name in free if name in declared]
        source.dividers = [name for name in sliced if len(set(head[name])) == 1] + roles.shared.get("fold", [])
        spare = (name for name in free if name not in sliced)
        source.model_column = next((name for name in spare if conventions.MODEL.fullmatch(conventions.key(name))), None)
    if config.search and len(earlier) < 3:  # a column that differs between these files is a model's own output
        usable = [
            name
            for name in free
            if conventions.is_feature(name) and not source.is_known(name) and name not in roles.extras.values()
        ]
        roles.extras |= {name: name for name in usable[:MAX_SEARCHED_COLUMNS]}

    def fractional(name: str) -> bool:
        return any((cells.as_number(text, finder.reader.decimal) or 0) % 1 for text in head[name][:20])

    if joined and not roles.id and config.columns.id is None:
        source.starts = {conventions.kin(name): (name, head[name]) for name in free if conventions.is_witness(name)}
        whole = [name for name, _ in source.starts.values() if not fractional(name)]
        order.choose_witnesses(source, {name: head[name] for name in whole}, bool(config.truth))
    either = {*roles.actual, *(column for outputs in roles.models.values() for column in outputs.predicted)}
    source.numeric = {
        column for outputs in roles.models.values() for column in outputs.columns if column != outputs.vector
    }
    source.numeric = (source.numeric - either) | set(roles.shared.get("weight", []))
    if config.task == "regression" or not (config.task or config.classes):
        source.numeric |= {name for name in either if config.task or fractional(name)}
    source.numeric -= {*roles.id, *roles.extras.values()}


def _folder_columns(source: Source, index: int) -> dict[str, str]:
    """Columns that a partitioned data set keeps in its folder names, as in region=west/part-0.parquet."""
    pairs = re.findall(r"/([^/=]+)=([^/]*)(?=/)", source.files[index].name.removeprefix(source.name))
    return {unquote(name): unquote(value).replace("__HIVE_DEFAULT_PARTITION__", "") for name, value in pairs}


def _read_piece(index: int, source: Source, opened: dict[int, Opened]) -> Piece:
    reader, digest = opened.get(index) or source.open(index)
    reader.decimal = reader.decimal or source.decimal
    constants = _folder_columns(source, index)
    stored = [name for name in source.needed if name not in constants]
    if absent := [name for name in stored if name not in reader.names]:
        raise reader.error(
            f"it lacks the column {quote(absent[0])} of {source.files[0].name}. A folder is one data set, and its "
            f"parts need the same columns. For one model per file, write a pattern such as '{source.pattern}'."
        )
    with damage_reported(reader.request.name):
        columns = reader.read(stored, source.numeric, [name for name in source.values if name in stored])
    rows = len(columns[stored[0]])
    columns |= {name: pa.repeat(value, rows) for name, value in constants.items()}
    columns = dict(zip(columns, each(arrow.coded, list(columns.values()), rows), strict=True))
    return Piece(columns, rows, digest.result() if digest else None, reader.decimal)


def _check_found(project: Project, sources: list[Source]) -> None:
    """Slices, weights and the like may be in any one of the files."""
    config = project.config
    names = [name for source in sources for name in source.names]
    for name in (cut.column for cuts in config.declared_slices for cut in cuts):
        if not any(name in source.roles.extras for source in sources):
            raise project.error(("slices",), f"no file has a column {quote(name)}. {did_you_mean(name, names)}")
    for role in SHARED_ROLES:
        if (value := getattr(config.columns, role)) and not any(role in source.roles.shared for source in sources):
            parts = [value] if isinstance(value, str) else value
            raise project.error(("columns", role), f"no file has {quoted(parts)}. {did_you_mean(parts[-1], names)}")
