"""Every source of a project, read once and divided into tables. Only so many rows stay in memory."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from reporter.config.inputs import Input
from reporter.config.keys import Config
from reporter.config.project import Project
from reporter.core.parts import Engine
from reporter.core.text import did_you_mean, quote, quoted
from reporter.data import conventions
from reporter.data.header import Finder, Header, merged, named_columns
from reporter.data.layout import ROW_ROLES, Layout, find_layout
from reporter.data.order import with_weak_ids
from reporter.data.questions import Questions
from reporter.data.read import read_header, read_pieces, with_headers
from reporter.data.reading import Reading
from reporter.data.sources import Source
from reporter.data.tables import Contents, Table, contents_of, find_tables
from reporter.errors import InputError

KEPT_CELLS = 20_000_000  # beside the first test set; past these, a set's files are read again when its turn comes
MAX_SEARCHED_COLUMNS = 100
MAX_SEARCHED_LENGTH = 200  # longer texts name no group, and are costly to read
SEARCHED_FILES = 3  # a column that differs between these is a model's own output
MAX_ASKED_FILES = 50
FILE_ROLES = {"id", "actual", *ROW_ROLES, *conventions.DIMENSIONS}  # models that share a file agree on these


@dataclass(frozen=True)
class Inventory:
    project: Project
    engine: Engine
    tables: Sequence[Table]  # the truth's first
    header: Header  # of the first model's file
    kept: dict[Source, Contents] = field(repr=False)  # `take` empties it

    def take(self, tables: Sequence[Table]) -> dict[Source, Contents]:
        """The rows of a test set's sources. Those that no other set needs are let go."""
        contents, has_sets = {}, any(table.test_set is not None for table in self.tables)
        for source, table in {table.source: table for table in tables}.items():
            contents[source] = self.kept.get(source) or self._read_again(table)
            if not (has_sets and _serves_several_sets(table)):
                self.kept.pop(source, None)
        return contents

    def _read_again(self, table: Table) -> Contents:
        source, pieces = read_pieces(table.source, table.layout, self.project.config.ignore, self.engine, {})
        if source.hashes != table.source.hashes:
            raise InputError(f"{source.name}: it changed while the report was built. Build again.")
        return contents_of(pieces, table.dimensions, table.layout, source)


def _serves_several_sets(table: Table) -> bool:
    return table.test_set is None or "test_set" in table.dimensions


def sources_of(inputs: Sequence[Input], config: Config) -> list[Source]:
    """Models that share a file and its settings share a source."""
    entries = {item.entry: item.settings for item in inputs}
    settings = {
        entry: own.model_dump_json(include={"read": True, "where": True, "relabel": True, "columns": FILE_ROLES})
        for entry, own in entries.items()
    }
    options = {e: config.read.model_copy(update=own.read.model_dump(exclude_unset=True)) for e, own in entries.items()}
    known = {entry: named_columns(merged(config.columns, own.columns)) for entry, own in entries.items()}
    groups: dict[Any, list[Input]] = {}
    for item in inputs:
        groups.setdefault((item.entry[0], item.location, item.run, item.test_set, settings[item.entry]), []).append(
            item
        )
    return [
        Source(group, options[group[0].entry], frozenset(conventions.key(n) for i in group for n in known[i.entry]))
        for group in groups.values()
    ]


def take_inventory(project: Project, engine: Engine, reading_of: Callable[[Header], Reading]) -> Inventory:
    """`reading_of` is asked about the first model's header."""
    config = project.config
    truths, models = sources_of(project.truths, config), sources_of(project.models, config)
    waiting = {models[0]: read_header(models[0])}
    first_header, questions = waiting[models[0]][1], Questions()
    layouts = _Layouts(config, reading_of(first_header), len(project.truths) + len(project.models) > 1)
    tables: list[Table] = []
    kept: dict[Source, Contents] = {}
    cells = 0
    for source, header, opened in with_headers([*truths, *models], waiting):
        with questions.gathering():
            layout = layouts.of(source, header)
        if len(questions.open) > MAX_ASKED_FILES:
            break
        if not questions.open:
            source, pieces = read_pieces(source, layout, config.ignore, engine, opened)
            own, contents = find_tables(source, layout, pieces, bool(config.truth))
            tables += own
            layouts.note(own[0])
            optional = not _serves_several_sets(own[0]) and own[0].test_set != project.models[0].test_set
            cells += sum(source.rows) * (len(layout.needed) + 2) if optional else 0
            if not optional or cells <= KEPT_CELLS:
                kept[source] = contents
    questions.ask()
    _refuse_absent_columns(project, list({table.source: table.layout for table in tables}.values()))
    return Inventory(project, engine, with_weak_ids(tables), first_header, kept)


class _Layouts:
    """Settles the roles once for a model's files of the same header, and reads no slice column twice."""

    def __init__(self, config: Config, reading: Reading, several: bool) -> None:
        self.config, self.reading, self.several = config, reading, several
        self.cuts = [cut.column for cuts in config.declared_slices for cut in cuts]
        self.settled: dict[Any, Layout] = {}
        self.labels: set[str] = set()
        self.provided: dict[tuple[str | None, str | None], Counter[str]] = {}  # by run and test set

    def of(self, source: Source, header: Header) -> Layout:
        item = source.inputs[0]
        key = (*(own.entry for own in source.inputs), item.name, *header.names)
        if key not in self.settled or header.roles:  # a format that states roles does so for each file
            finder = Finder(header, self.config, item.entry, [i.settings.columns for i in source.inputs], self.labels)
            given = [role for role, value in (("run", item.run), ("test_set", item.test_set)) if value is not None]
            self.settled[key] = find_layout(finder, self.reading.claim, item.settings, given)
        layout = self.settled[key]
        provided = self.provided.get((item.run, item.test_set), Counter())
        is_long = layout.dimensions or any(layout.suspects.values())
        return replace(
            layout,
            slices=self._slices(source, layout, provided),
            entities=[name for name in layout.entities if not provided[name]],
            witnesses=layout.witnesses if self.several or is_long else [],
        )

    def _slices(self, source: Source, layout: Layout, provided: Counter[str]) -> dict[str, str]:
        slices = {name: column for name in self.cuts if not provided[name] and (column := layout.header.lookup(name))}
        if self.config.search and provided[""] < SEARCHED_FILES:
            declared: Collection[str | None] = set(map(layout.header.lookup, self.cuts))
            usable = [name for name in layout.spare if conventions.is_feature(name) and not source.is_known(name)]
            usable = [name for name in usable if max(map(len, layout.header.head[name])) <= MAX_SEARCHED_LENGTH]
            slices |= {name: name for name in usable[:MAX_SEARCHED_COLUMNS] if name not in declared}
        return slices

    def note(self, table: Table) -> None:
        """Of a source that has been read. The empty name counts the sources."""
        layout, item = table.layout, table.source.inputs[0]
        if item.entry[0] == "truth":
            self.labels |= {label for name in layout.claim.actual for label in table.labels.get(name, ())}
        if not table.dimensions:
            self.provided.setdefault((item.run, item.test_set), Counter()).update(
                {"", *layout.slices, *layout.entities}
            )


def _refuse_absent_columns(project: Project, layouts: Sequence[Layout]) -> None:
    """Slices, weights and the like may be in any one of the files."""
    config = project.config
    names = list(dict.fromkeys(name for layout in layouts for name in layout.header.head))
    cuts = [cut.column for cuts in config.declared_slices for cut in cuts]
    added = {name for layout in layouts for name in layout.claim.added_slices}
    for key, columns in (("slices", [name for name in cuts if name not in added]), ("where", config.where)):
        for name in columns:
            if not any(layout.header.lookup(name) for layout in layouts):
                raise project.error((key,), f"no file has a column {quote(name)}. {did_you_mean(name, names)}")
    for role in (*ROW_ROLES, *conventions.DIMENSIONS):
        wanted = named_columns(getattr(config.columns, role))
        if wanted and not any(role in layout.roles or role in layout.dimensions for layout in layouts):
            raise project.error(("columns", role), f"no file has {quoted(wanted)}. {did_you_mean(wanted[-1], names)}")
