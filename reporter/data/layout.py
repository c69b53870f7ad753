"""Which column plays which role in a file: first what the config says, then the usual names among the rest."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from reporter.config.keys import File
from reporter.core.text import did_you_mean, fold, quote, quoted
from reporter.data import conventions
from reporter.data.header import Finder, Header, named_columns
from reporter.data.questions import Answer, name_columns
from reporter.data.values import cells

ROW_ROLES = ("weight", "cluster", "fold", "time")
MAX_KEYS, MAX_OTHER_WITNESSES, MAX_ENTITIES = 4, 8, 6


@dataclass(frozen=True, kw_only=True)
class Outputs:
    """One model's columns in a file. Each task adds the fields that say which is which."""

    entry: int = 0  # which of the entries that name the file it belongs to
    name: str | None = None  # where the file names its models, as with a column for each

    @property
    def columns(self) -> Sequence[str]:
        raise NotImplementedError

    def stated(self) -> Mapping[str, str | None]:
        """The keys of `columns` that would name them without changing how they are read."""
        return {}


@dataclass(frozen=True)
class Claim:
    """The columns of one file that have a task's own roles."""

    actual: Sequence[str]  # empty where the file, or the task, has none
    outputs: Sequence[Any]  # the task's kind of `Outputs`, for each model
    numeric: Collection[str] = ()  # to be parsed as numbers
    surveyed: Collection[str] = ()  # whose distinct values `Table.labels` lists
    roles: Mapping[str, Sequence[str]] = field(default_factory=dict)  # further ones, or `time` and `cluster`
    id: Sequence[str] = ()  # where the task's roles name a row
    together: Sequence[str] = ()  # rows that agree in these columns stay in one part
    guessed_actual: bool = False
    added_slices: Collection[str] = ()  # columns to slice by that the task works out itself
    attempt_role: str | None = None  # the role that tells apart several rows of one id, if the task has one
    private: Collection[str] = ()  # columns such as prompts, which are neither searched nor quoted in advice
    shown: Collection[str] = ()  # columns of prose that are only shown, for which a short form will do

    @property
    def values(self) -> list[str]:
        return [*self.actual, *(column for outputs in self.outputs for column in outputs.columns)]


@dataclass(frozen=True)
class Layout:
    header: Header
    claim: Claim
    id: Sequence[str]
    roles: Mapping[str, Sequence[str]]  # weight, cluster, fold and time, and the task's further ones
    dimensions: Mapping[str, str]  # the columns of model, run and test set that the config names
    where: Mapping[str, Sequence[str]]  # column: the values to keep
    suspects: Mapping[str, Sequence[str]] = field(default_factory=dict)  # named like a dimension; the values decide
    pooled: Sequence[str] = ()  # named like a test set; where they name none, their training rows are left out
    marked: Sequence[str] = ()  # among those two only for starting with words like train; all the values decide
    flags: Sequence[str] = ()  # named like is_train
    stages: Sequence[str] = ()  # named like an epoch, in a file without an id
    entities: Sequence[str] = ()  # these may be the cluster
    spare: Sequence[str] = ()  # without a role
    witnesses: Sequence[str] = ()  # these can show a wrong row order
    slices: Mapping[str, str] = field(default_factory=dict)  # the name in the config: the column

    @property
    def used(self) -> list[str]:
        """The columns that have a role."""
        roles = (column for columns in self.roles.values() for column in columns)
        return [*self.id, *self.claim.values, *roles, *self.dimensions.values(), *self.where, *self.slices.values()]

    @property
    def needed(self) -> list[str]:
        suspects = (column for columns in self.suspects.values() for column in columns)
        hints = (*self.pooled, *self.flags, *self.stages, *self.entities, *self.witnesses)
        return list(dict.fromkeys([*self.used, *suspects, *hints]))

    @property
    def brief(self) -> set[str]:
        """The columns that are shown and have no other use."""
        roles = (column for columns in self.roles.values() for column in columns)
        return set(self.claim.shown).difference(self.id, roles, self.where, self.slices.values())

    @property
    def numeric(self) -> set[str]:
        as_text = {*self.id, *self.slices.values(), *self.where}
        return {*self.claim.numeric, *self.roles.get("weight", [])} - as_text


def find_layout(finder: Finder, claim_of: Callable[[Finder], Claim], file: File, given: Collection[str]) -> Layout:
    """`given` are the dimensions that the file's path already holds."""
    columns = finder.columns
    roles = _stated(finder, ROW_ROLES)
    dimensions = {role: names[0] for role, names in _stated(finder, conventions.DIMENSIONS).items()}
    ids = [finder.take(name, "id") for name in columns.id or []]
    where = _where(finder, file)
    finder.reserve_named()
    if columns.id is None:
        ids, roles = _guess_id(finder, roles)
    suspects = _suspects(finder, given)
    finder.taken.update(*suspects.values())
    finder.filtered.update(where)
    claim = claim_of(finder)
    finder.questions.ask()
    layout = Layout(finder.header, claim, claim.id or ids, {**claim.roles, **roles}, dimensions, where)
    return _with_the_rest(layout, finder, suspects)


def _with_the_rest(layout: Layout, finder: Finder, suspects: Mapping[str, Sequence[str]]) -> Layout:
    """What the columns without a role may be good for."""
    header, used = layout.header, set(replace(layout, where={}).used)
    spare = [name for name in header.names if name not in used and header.head[name]]
    guess_cluster = finder.columns.cluster is None and "cluster" not in layout.roles
    layout = replace(
        layout,
        entities=list(filter(conventions.is_entity, spare))[:MAX_ENTITIES] if guess_cluster else [],
        spare=[name for name in spare if name not in layout.claim.private],
    )
    if finder.columns.id is None and not layout.id:
        stages = [name for name in _named(layout, spare, conventions.STAGES) if name not in finder.sliced]
        layout = replace(layout, stages=stages, witnesses=_witnesses(header, spare, layout.claim))
    return _with_suspects(layout, finder, suspects, used)


def _with_suspects(layout: Layout, finder: Finder, suspects: Mapping[str, Sequence[str]], used: set[str]) -> Layout:
    """A slice names no test sets, and a column that `where` holds to one value names nothing."""
    spare = layout.spare if finder.columns.test_set != "" else []
    named = _named(layout, spare, conventions.DIMENSIONS["test_set"])
    marked = [name for name in spare if name not in (*named, *layout.where) and _starts_as_splits(layout.header, name)]
    if "test_set" in suspects and not suspects["test_set"]:
        suspects = {**suspects, "test_set": marked}
    fixed = {name for name, values in layout.where.items() if len(values) == 1}
    cleared = used | fixed | finder.sliced.intersection(suspects.get("test_set", []))
    suspects = {role: [name for name in names if name not in cleared] for role, names in suspects.items()}
    flags = _named(layout, spare, conventions.SPLIT_FLAGS)
    return replace(layout, suspects=suspects, pooled=[*named, *marked], marked=marked, flags=flags)


def _starts_as_splits(header: Header, column: str) -> bool:
    return all(conventions.SPLIT_WORD.fullmatch(fold(text)) for text in header.head[column])


def _named(layout: Layout, columns: Sequence[str], names: Collection[str]) -> list[str]:
    """Those of the columns that have one of the names, and that `where` says nothing about."""
    return [name for name in columns if conventions.key(name) in names and name not in layout.where]


def _stated(finder: Finder, roles: Collection[str]) -> dict[str, Sequence[str]]:
    """A column named for all files may be in just some of them."""
    stated: dict[str, Sequence[str]] = {}
    for role in roles:
        names = named_columns(getattr(finder.columns, role))
        if names and (role in finder.own[0].model_fields_set or all(map(finder.header.lookup, names))):
            stated[role] = [finder.take(name, role) for name in names]
    return stated


def _where(finder: Finder, file: File) -> dict[str, Sequence[str]]:
    header = finder.header
    for name in file.where:
        if not header.lookup(name):
            raise header.error(f"there is no column {quote(name)} for `where`. {did_you_mean(name, header.names)}")
    wanted = [*finder.config.where.items(), *file.where.items()]
    return {column: values for name, values in wanted if (column := header.lookup(name))}


def _guess_id(finder: Finder, roles: dict[str, Sequence[str]]) -> tuple[list[str], dict[str, Sequence[str]]]:
    """The id, and the roles with any folds that come with it."""
    for row, resamples in conventions.RESAMPLED.items():
        rows, folds = finder.candidates([row]), finder.candidates(resamples)
        if rows and (folds or row == conventions.TIDY_ROW):
            finder.taken.update([*rows, *folds])
            return rows, {"fold": folds, **roles} if folds and finder.columns.fold is None else roles
    # SampleID stays no id, since the id is part of the fingerprint by which a history knows its test set.
    candidates = [name for name in finder.free if conventions.key(fold(name)) in conventions.NAMES["id"]]
    column = finder.choose("id", [name for name in candidates if name not in finder.sliced])
    repeats = [name for name in roles.get("fold", []) if conventions.REPEAT.fullmatch(fold(name))]
    if column and repeats and not finder.config.truth:  # a row recurs in each repeat
        return [*repeats, column], roles
    return [column] if column else [], roles


def _suspects(finder: Finder, given: Collection[str]) -> dict[str, list[str]]:
    header, suspects = finder.header, {}
    for role, names in conventions.DIMENSIONS.items():
        if getattr(finder.columns, role) is None and role not in given and (finder.holds_models or role != "model"):
            named = finder.candidates(names)
            suspects[role] = [name for name in named if any(header.head[name]) and not header.holds_fractions(name)]
    return suspects


def _witnesses(header: Header, spare: Sequence[str], claim: Claim) -> list[str]:
    """Columns that could be an id; and others too, unless a model's own actual values can vouch for the order."""
    usable = [name for name in spare if conventions.is_feature(name) or conventions.is_index(name)]
    keys = sorted((name for name in usable if is_key(header, name)), key=lambda name: not conventions.is_index(name))
    if claim.outputs and claim.actual and len(set(header.head[claim.actual[0]][:30])) > 1:
        return keys[:MAX_KEYS]
    others = sorted((name for name in usable if name not in keys), key=header.holds_fractions)
    return keys[:MAX_KEYS] + others[:MAX_OTHER_WITNESSES]


def is_key(header: Header, name: str) -> bool:
    return header.is_unique(name) and not header.holds_fractions(name)


def note_unknown(finder: Finder, role: str, what: str, likeliest: str | None, *other_ways: Answer) -> None:
    """Ask for a role that no column is known to hold."""
    header = finder.header
    answers = [name_columns(f"If they are in {quote(likeliest)}", **{role: likeliest})] if likeliest else []
    problem = f"none of its columns ({quoted(header.names, 20)}) is known to hold {what}."
    answers += other_ways
    if header.named and any(cells.as_number(name) is not None for name in header.names):
        answers.append(Answer("If the first line is data", {"read": {"header": "false"}}, finder.entry))
    finder.questions.add(header.file, problem, *answers or [name_columns("To name one", **{role: "NAME"})])
