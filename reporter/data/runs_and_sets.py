"""Which runs belong to which test set and sample, and which set decides."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from reporter.config.keys import MAX_MODELS, MAX_RUNS, MAX_TEST_SETS
from reporter.config.project import Project
from reporter.core.text import did_you_mean, fold, listing, natural, quote, quoted
from reporter.data import conventions
from reporter.data.questions import Answer, ask, name_columns
from reporter.data.sources import Source
from reporter.data.tables import Member, Signature, Table
from reporter.errors import InputError


@dataclass(frozen=True)
class Roster:
    """What one sample joins."""

    truth: Table | None
    members: Sequence[Member]
    only_predicted: bool  # the truth's ids that no run has are no loss

    @cached_property
    def tables(self) -> list[Table]:
        return list(dict.fromkeys(filter(None, [self.truth, *(member.table for member in self.members)])))


@dataclass(frozen=True)
class Arrangement:
    models: Mapping[str, Member]  # by name, the first run of each
    test_sets: Mapping[str | None, Sequence[Roster]]
    decide_on: str | None
    random_splits: bool
    caveats: Sequence[str]


Runs = dict[str, dict[str | None, Member]]  # of one test set: by model, then by run


def is_training(name: str | None) -> bool:
    return bool(conventions.TRAINING.fullmatch(fold(name or "")))


def arrange(project: Project, tables: Sequence[Table]) -> Arrangement:
    truths = [table for table in tables if table.source.inputs[0].entry[0] == "truth"]
    members = list(_members(tables))
    models: dict[str, Member] = {}
    for member in members:
        models.setdefault(member.model, member)
    names, caveats = _set_names(project, members, truths)
    _refuse_past_limits(len(models), len(names), len({member.table.run for member in members}))
    sets = _by_set(members, names, any("test_set" in table.dimensions for table in tables))
    sets, dropped = _complete_sets(project, sets, list(models), tables)
    own_truths = {name: [table for table in truths if table.test_set in (None, name)] for name in sets}
    random_splits = any(_rows_differ(runs, own_truths[name]) for name, runs in sets.items())
    random_splits |= bool(project.config.test_share) and any(member.table.run for member in members)
    rosters = {name: _rosters(project, name, runs, own_truths[name], random_splits) for name, runs in sets.items()}
    decide_on = _deciding(project, [name for name in sets if name is not None])
    caveats += [*dropped, *_absent_runs(sets, random_splits), *_guessed_sets(tables, decide_on, len(sets))]
    return Arrangement(models, rosters, decide_on, random_splits, caveats)


def _members(tables: Sequence[Table]) -> Iterator[Member]:
    """A name in the config stands; where it covers several models of a file, theirs are added to it."""
    inner: dict[Source, set[tuple[str | None, str | None]]] = {}
    for table in tables:
        inner.setdefault(table.source, set()).update((table.model, own.name) for own in table.layout.claim.outputs)
    # Logs of one model, as with several prompts, go by the names of their files.
    logged = Counter(t.model for t in tables if "model" in t.layout.header.roles and not (t.run or t.test_set))
    for table in tables:
        for outputs in table.layout.claim.outputs:
            item, own = table.source.inputs[outputs.entry], [name for name in (table.model, outputs.name) if name]
            if item.named or len(table.source.inputs) > 1 or logged[table.model] > 1:
                own = [item.name, *own] if len(inner[table.source]) > 1 else []
            yield Member(" ".join(own) or item.name, table, outputs)


def _set_names(
    project: Project, members: Sequence[Member], truths: Sequence[Table]
) -> tuple[list[str | None], list[str]]:
    """The test sets, by default training and validation first; and a sentence on any that only the truth has."""
    tables = [member.table for member in members]
    labelled = [table.test_set for table in truths if table.test_set is not None]
    names = list(dict.fromkeys([table.test_set for table in tables if table.test_set is not None] or labelled))
    if not any("test_set" in table.dimensions for table in [*tables, *truths]):
        names.sort(key=natural)
    names.sort(key=lambda name: (not is_training(name), not conventions.VALIDATION.fullmatch(fold(name))))
    wanted = project.config.test_sets
    _refuse_unknown_sets(project, names)
    if not wanted and _skip_training_rows(tables, truths):
        names = [name for name in names if not is_training(name)]
    unpredicted = [name for name in dict.fromkeys(labelled) if name not in names and not wanted]
    caveats = [f"No model has predictions for the truth's {quoted(unpredicted)}."] if unpredicted else []
    return list(dict.fromkeys(wanted or names)) or [None], caveats


def _refuse_unknown_sets(project: Project, names: Sequence[str]) -> None:
    for index, name in enumerate(project.config.test_sets):
        if name not in names:
            hint = did_you_mean(name, names) if names else "Write {test_set} in a path, or name `columns.test_set`."
            raise project.error(("test_sets", index), f"there is no test set {quote(name)}. {hint}")


def _skip_training_rows(tables: Sequence[Table], truths: Sequence[Table]) -> bool:
    """Whether only the truth names the sets, and the models' files are too short to cover its training rows too."""
    unseen = sum(table.rows for table in truths if not is_training(table.test_set))
    return all(table.test_set is None and table.rows <= unseen for table in tables)


def _refuse_past_limits(models: int, test_sets: int, runs: int) -> None:
    counts = {"models": (models, MAX_MODELS), "test sets": (test_sets, MAX_TEST_SETS), "runs": (runs, MAX_RUNS)}
    for noun, (number, limit) in counts.items():
        if number > limit:
            raise InputError(f"The files hold {number:,} {noun}, and the limit is {limit:,}. Keep fewer with `where`.")


def _by_set(members: Sequence[Member], names: Sequence[str | None], by_column: bool) -> dict[str | None, Runs]:
    """Where a column of one file tells the test sets, a file without it may hold the rows of them all."""
    sets: dict[str | None, Runs] = {name: {} for name in names}
    for member in members:
        table = member.table
        everywhere = table.test_set is None and (by_column or len(names) == 1)
        for name in names if everywhere else sets.keys() & {table.test_set}:
            runs = sets[name].setdefault(member.model, {})
            other = (
                runs.get(table.run) or runs.get(None) or (next(iter(runs.values()), None) if not table.run else None)
            )
            if other:
                raise InputError(
                    f"{other.table.name} and {table.name}: two models are called {quote(member.model)}. Give each its "
                    "own `name:`, or tell the files apart in the path with {run} or {test_set}."
                )
            runs[table.run] = member
    return sets


def _complete_sets(
    project: Project, sets: dict[str | None, Runs], models: Sequence[str], tables: Sequence[Table]
) -> tuple[dict[str | None, Runs], list[str]]:
    """The sets that every model has, each with its models and runs in order; and a sentence on the others."""
    lacking = {name: [model for model in models if model not in runs] for name, runs in sets.items()}
    gaps = listing((f"{quote(name)} lacks {quoted(absent, 3)}" for name, absent in lacking.items() if absent), 5)
    complete = {
        name: {model: dict(sorted(runs[model].items(), key=lambda run: natural(run[0] or ""))) for model in models}
        for name, runs in sets.items()
        if not lacking[name]
    }
    if gaps and not (complete and project.config.missing == "drop"):
        answers = [Answer("To leave such sets out for every model", {"missing": "drop"})] if complete else []
        if columns := _guessed_columns(tables):
            answers.append(name_columns(f"If {quote(columns[0])} names no test sets", test_set=[]))
        problem = f"every test set needs every model, but {gaps}. {_remedy(sets, models)}"
        raise (
            ask(project.document.at(("models",)), problem, *answers) if answers else project.error(("models",), problem)
        )
    return complete, [f"Test sets that a model has no predictions for are left out for all: {gaps}."] if gaps else []


def _remedy(sets: Mapping[str | None, Runs], models: Sequence[str]) -> str:
    """A model that is in no set may have files whose path lacks the placeholder."""
    if unplaced := [model for model in models if not any(model in runs for runs in sets.values())]:
        return f"Add the predictions, and tell the sets of {quoted(unplaced, 3)} apart with {{test_set}} in the path."
    return "Add the predictions."


def _rows_differ(runs: Runs, truths: Sequence[Table]) -> bool:
    """Whether the runs are random splits. If only one model's runs differ, it is that model's files that are wrong."""
    if _unlike([table.signature for table in truths]):
        return True
    signatures = [[member.table.signature for member in own.values()] for own in runs.values() if len(own) > 1]
    return bool(signatures) and all(map(_unlike, signatures))


def _unlike(signatures: Sequence[Signature | None]) -> bool:
    """A file that starts like another and is shorter was cut short."""
    distinct = {(own.rows, own.checksum): own for own in signatures if own}.values()
    return any(a.start[: b.rows] != b.start[: a.rows] or a.rows == b.rows for a, b in pairwise(distinct))


def _rosters(
    project: Project, name: str | None, runs: Runs, truths: Sequence[Table], random_splits: bool
) -> list[Roster]:
    within = f" in the test set {quote(name)}" if name else ""

    def truth(run: str | None) -> Table | None:
        fitting = [table for table in truths if run is None or table.run in (None, run)]
        if project.truths and not fitting:
            whose = f" for the run {quote(run)}" if run else ""
            raise project.error(("truth",), f"there are no actual values{whose}{within}. Add them.")
        return fitting[0] if fitting else None

    stated = bool(project.config.truth and project.config.truth.only_predicted)
    if not random_splits or all(None in own for own in runs.values()):
        return [Roster(truth(None), [member for own in runs.values() for member in own.values()], stated)]
    shared = bool(truths) and truths[0].run is None  # each split then predicts just a part of it
    splits = _shared_runs(project, runs, within)
    return [Roster(truth(run), [own[run] for own in runs.values()], stated or shared) for run in splits]


def _shared_runs(project: Project, runs: Runs, within: str) -> list[str]:
    every = sorted({run for own in runs.values() for run in own if run is not None}, key=natural)
    gaps = {model: [run for run in every if run not in own] for model, own in runs.items()}
    shared = [run for run in every if not any(run in gap for gap in gaps.values())]
    if shared and (shared == every or project.config.missing == "drop"):
        return shared
    lacking = listing((f"{quote(model)} lacks {quoted(gap, 3)}" for model, gap in gaps.items() if gap), 5)
    problem = f"with random splits, models are paired within each run and need the same runs, but {lacking}{within}."
    if not shared:
        raise project.error(("models",), f"{problem} Add them.")
    raise ask(project.document.at(("models",)), problem, Answer("To leave them out for all", {"missing": "drop"}))


def _absent_runs(sets: Mapping[str | None, Runs], random_splits: bool) -> list[str]:
    """The runs that a model lacks in a test set, if it has no run that the fullest model lacks."""
    by_model: dict[str, set[str | None]] = {}
    for runs in sets.values():
        for model, own in runs.items():
            by_model.setdefault(model, set()).update(own)
    fullest = max(by_model.values(), key=len)
    gaps = []
    for model, own_runs in by_model.items():
        if own_runs < fullest:
            gaps.append(f"{quote(model)} lacks {quoted(_in_order(fullest - own_runs), 3)}")
        for name, runs in sets.items():
            if absent := _in_order(own_runs - runs[model].keys()):
                gaps.append(f"{quote(model)} lacks {quoted(absent, 3)} in {quote(name)}")
    outcome = ", and left out for every model" if random_splits else ""
    return [f"Some runs are absent{outcome}: {listing(gaps, 5)}."] if gaps else []


def _in_order(runs: set[str | None]) -> list[str]:
    return sorted(filter(None, runs), key=natural)


def _deciding(project: Project, names: Sequence[str]) -> str | None:
    wanted = project.config.decide_on
    if wanted is not None and wanted not in (*names, "all"):
        hint = did_you_mean(wanted, [*names, "all"]) if names else "The files name no test sets."
        raise project.error(("decide_on",), f"there is no test set {quote(wanted)}. {hint}")
    if not names or wanted is not None:
        return wanted if names else None
    return _deciding_by_name(project, names)


def _deciding_by_name(project: Project, names: Sequence[str]) -> str:
    unseen = [name for name in names if not is_training(name)]
    held_out = [name for name in unseen if not conventions.VALIDATION.fullmatch(fold(name))]
    for candidates in ([name for name in names if fold(name) == "test"], held_out, unseen):
        if len(candidates) == 1:
            return candidates[0]
    if len(held_out) == len(names) and set(map(fold, names)) != {"true", "false"}:
        return "all"
    choices = sorted(held_out or unseen or names, key=lambda name: fold(name) != "true")[:3]
    answers = [Answer(f"For {quote(name)}", {"decide_on": name}) for name in choices]
    if len(held_out) > 1:
        answers.append(Answer("For the mean of several", {"test_sets": held_out}))
    raise ask(project.document.name, f"which of the test sets {quoted(names)} gives the verdict?", *answers)


def _guessed_columns(tables: Sequence[Table]) -> list[str]:
    guessed = (table for table in tables if "test_set" in table.dimensions.keys() - table.layout.dimensions.keys())
    return list(dict.fromkeys(table.dimensions["test_set"] for table in guessed))


def _guessed_sets(tables: Sequence[Table], decide_on: str | None, number: int) -> Iterator[str]:
    if (columns := _guessed_columns(tables)) and decide_on == "all" and number > 1:
        yield (
            f"The column {quote(columns[0])} names {number} test sets, and the overall value is their mean. "
            "To pool their rows, list it under “slices”."
        )
    for table in tables:
        if table.layout.pooled and table.removed:
            yield f"Any rows that {quoted(table.layout.pooled)} marks as training data are left out."
            break
