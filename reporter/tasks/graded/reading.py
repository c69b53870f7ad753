"""From columns of grades to a number for each item and grade."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reporter.config import keys
from reporter.core.arrays import Array
from reporter.core.dataset import Dataset, Prediction, Problem
from reporter.core.text import count, did_you_mean, fold, listing, natural, quote, quoted
from reporter.data import converters
from reporter.data.conventions import key
from reporter.data.pieces import id_text, labelled, value_hashes
from reporter.data.questions import ask, name_columns
from reporter.data.reading import Arrays, Coding, Evidence, Field, Reading, RunCoding
from reporter.data.sources import Source
from reporter.data.study import Sample
from reporter.data.tables import Member, Table
from reporter.data.values import arrow
from reporter.errors import InputError
from reporter.results.rows import finding
from reporter.tasks import refusals
from reporter.tasks.graded import attempts, columns
from reporter.tasks.graded.metrics import Grade, grades_of, key_of, pass_at

MAIN_GRADE = "main_grade"
Named = dict[str, tuple[keys.Grade, str | None]]  # by the metric's name: its column, and the variant of its rows


def _named(table: Table, outputs: columns.Grades) -> Named:
    """Rows of several variants, such as a harness's filters, give a grade for each, the file's first one first."""
    variants: list[str] = []
    for column in table.layout.roles.get("variant", []):
        first = table.layout.header.head[column][0]
        variants = sorted(table.labels[column], key=lambda label: (label != first, natural(label)))
    named: Named = {}
    for grade, wanted in outputs.grades:
        if wanted is None and len(variants) < 2:
            named[grade.column] = grade, None
        else:
            named |= {f"{grade.column},{own}": (grade, own) for own in variants if wanted in (None, own)}
    if not named:
        raise InputError(f"{table.name}: no row has the filter {quote(wanted)}. {did_you_mean(str(wanted), variants)}")
    return named


def _code(evidence: Evidence) -> Coding:
    refusals.refuse_settings(evidence, "graded", ("positive", "costs", "classes", "ignore"))
    _refuse_unknown_columns(evidence)
    config, each = evidence.project.config, [_named(member.table, member.outputs) for member in evidence.members]
    for member in evidence.members:
        refusals.refuse_threshold(member, "these rows are graded")
    every = {name: grade for named in each for name, (grade, _) in named.items()}
    names = sorted(every, key=lambda name: not all(name in named for named in each))
    if not all(names[0] in named for named in each):
        held = listing((f"{m.table.name} has {quoted(own)}" for m, own in zip(evidence.members, each, strict=True)), 3)
        raise evidence.project.error(("models",), f"the models share no grade: {held}. Give the columns one name.")
    grades = [_grade(name, every[name]) for name in names]
    grades = [*_main_grade(evidence, grades[0]), *grades, *(_pass_grade(k, names[0]) for k in config.pass_at)]
    if len({fold(grade.name) for grade in grades}) < len(grades):
        raise InputError(f"two of the metrics {quoted(grade.name for grade in grades)} have one name. Rename a column.")
    sliced = {cut.column for cuts in config.declared_slices for cut in cuts}
    return Coding(
        Problem("graded", details=grades),
        _repeat_fields,
        partial(_run, config, names[0]),
        partial(_finish, evidence, {name: grade.share for name, grade in every.items()}),
        condense=partial(attempts.condense, sliced),
    )


def _grade(name: str, column: keys.Grade) -> Grade:
    meaning = f"The mean over the items of the grade in {quote(column.column)}."
    return Grade(name, key_of(name), column.better or "higher", name, meaning)


def _pass_grade(k: int, grade: str) -> Grade:
    meaning = f"The chance that an item is passed, with {quote(grade)} at 1, in {count(k, 'attempt')}."
    formula = f"mean(1 − C(attempts − passes, {k}) / C(attempts, {k}))"
    return Grade(f"pass_at_{k}", f"pass_at_{k}", "higher", f"pass@{k}", meaning, formula)


def _refuse_unknown_columns(evidence: Evidence) -> None:
    """The tasks of a suite may each have just some of the grades that the config lists for all."""
    attempt, every = evidence.project.config.columns.attempt, evidence.study_tables
    if attempt and not any("attempt" in table.layout.roles for table in every):
        hint = did_you_mean(attempt[0], every[-1].layout.header.names)
        raise evidence.project.error(("columns", "attempt"), f"no file has {quoted(attempt)}. {hint}")
    tables = [table for table in every if not table.source.inputs[0].settings.columns.grades]
    each = [_named(table, outputs) for table in tables for outputs in table.layout.claim.outputs]
    names = {own for named in each for name, (grade, _) in named.items() for own in (name, grade.column)}
    for index, grade in enumerate(evidence.project.config.columns.grades or []):
        if names and key(grade.column) not in map(key, names):
            hint = did_you_mean(grade.column, [*sorted(names), *tables[-1].layout.header.names])
            problem = f"no file has the grade {quote(grade.column)}. {hint}"
            raise evidence.project.error(("columns", "grades", index), problem)


def _main_grade(evidence: Evidence, first: Grade) -> Iterator[Grade]:
    """The tasks of a suite name their grades differently, so each one's first gets a name that all share."""
    tables = [table for table in evidence.study_tables if table.layout.claim.outputs]
    each = [(table.test_set, _named(table, table.layout.claim.outputs[0])) for table in tables]
    firsts = {name: grade.better for _, named in each for name, (grade, _) in list(named.items())[:1]}
    if len(firsts) > 1 and len(dict(each)) > 1:
        if len(set(firsts.values())) > 1:
            problem = f"the test sets' first grades, {quoted(firsts)}, are not all better the same way."
            raise evidence.project.error(("columns", "grades"), f"{problem} List others first, or set `test_sets`.")
        meaning = f"Each test set's first grade: {quoted(firsts, word='or')}."
        yield replace(first, name=MAIN_GRADE, title="Main grade", meaning=meaning)


def _repeat_fields(table: Table) -> list[Field]:
    roles = {role: table.layout.roles[role] for role in attempts.REPEATS if role in table.layout.roles}
    if roles and not table.layout.id:
        raise ask(table.name, "its attempts need the id of their item.", name_columns("To name it", id="NAME"))
    return [Field(role, tuple(names), partial(_labels, table.source)) for role, names in roles.items()]


def _labels(source: Source, *cells: Any) -> Any:
    return id_text(cells, source.decimal)


def _run(config: keys.Config, first: str, member: Member) -> RunCoding:
    table, outputs = member.table, member.outputs
    named, variant = _named(table, outputs), tuple(table.layout.roles.get("variant", []))
    skip_gaps = config.missing == "drop" and "attempt" in table.layout.roles
    fields = [
        Field("grade", (grade.column, *variant), partial(_numbers, table.source, wanted, skip_gaps), name)
        for name, (grade, wanted) in named.items()
    ]
    fields += [Field("text", (column,), arrow.brief, role) for role, column in outputs.texts.items()]
    if outputs.item_hash:
        fields.append(Field("text", (outputs.item_hash,), lambda cells: pa.array(value_hashes(cells, None)), "hash"))
    gives = frozenset(["predicted", *map(key_of, named), *(f"pass_at_{k}" for k in config.pass_at)])
    return RunCoding(fields, partial(_predict, first, config.pass_at), gives, f"grades {quoted(named)}")


def _numbers(source: Source, wanted: str | None, skip_gaps: bool, cells: Any, variants: Any = None) -> Any:
    if arrow.is_text(cells):
        text = pc.utf8_lower(pc.utf8_trim_whitespace(arrow.as_text(cells)))
        digits = pa.array([str(int(value)) for value in columns.TRUTH_VALUES.values()])
        cells = pc.coalesce(digits.take(pc.index_in(text, pa.array(columns.TRUTH_VALUES))), arrow.as_text(cells))
    values = converters.as_written(source, cells)
    if wanted is not None:
        labels, index = labelled(variants, source.decimal)
        values = pc.if_else(np.array([label == wanted for label in labels]).take(index), values, np.nan)
    return values.fill_null(np.nan) if skip_gaps else values


def _predict(first: str, ks: Sequence[int], arrays: Arrays, actual: Array) -> Prediction:
    grade = arrays["grade"][first]
    tried = arrays["attempts"][first] if "attempts" in arrays else np.ones(len(grade))
    passes = arrays["passes"][first] if "passes" in arrays else grade >= 1
    own = {key_of(name): values for name, values in arrays["grade"].items()}
    own |= {f"pass_at_{k}": pass_at(k, tried, passes) for k in ks}
    return Prediction(grade, [], [], arrays={**own, **arrays.get("text", {}), "attempts": tried})


def _finish(evidence: Evidence, shares: Mapping[str, bool], sample: Sample, members: Sequence[Member]) -> Sample:
    """Only the values show which grades are shares, and how many attempts there were."""
    outside = sample.parts.total(_outside, grades_of(sample.problem))
    stated = {key_of(name): share for name, share in shares.items()}
    grades = []
    for grade in grades_of(sample.problem):
        below, above, fractions = outside[grade.key]
        # A cost in dollars or seconds can stay below 1 without being a share.
        share = not (below or above or (grade.better == "lower" and fractions)) and stated.get(grade.key, True)
        grades.append(replace(grade, share=share, signed=bool(below)))
    tried = sample.parts.total(_attempt_counts)
    _refuse_other_items(sample, members)
    _refuse_pass_at(evidence, grades[0], tried, members)
    sample = replace(sample, problem=Problem("graded", details=grades))
    counts = set().union(*tried)
    if counts == {1}:
        return sample
    span = f"{min(counts)} to {max(counts)}" if len(counts) > 1 else f"{max(counts)}"
    note = f"{span} for each item. An item's attempts are averaged, and every item counts once."
    uneven = {member.model: own for member, own in zip(members, tried, strict=True) if len(own) > 1}
    findings = [
        finding(
            "uneven_attempts",
            model,
            f"{model} has {min(own)} attempts at some items and {max(own)} at others",
            "If attempts that failed to run were lost, its grades are too good.",
        )
        for model, own in uneven.items()
    ]
    return replace(sample, reading={**sample.reading, "Attempts": note}, findings=[*sample.findings, *findings])


def _outside(data: Dataset, grades: Sequence[Grade]) -> dict[str, Array]:
    """By grade, how many values are below 0, above 1, and no mean of zeros and ones."""
    counts = {}
    for grade in grades:
        pairs = [(run.arrays[grade.key], run.arrays["attempts"]) for run in data.runs if grade.key in run.arrays]
        flags = ([own < 0, own > 1, np.abs(own * tried - np.round(own * tried)) > 1e-9] for own, tried in pairs)
        counts[grade.key] = np.sum([np.sum(own, 1) for own in flags], 0)
    return counts


def _attempt_counts(data: Dataset) -> tuple[set[int], ...]:
    return tuple(set(np.unique(run.arrays["attempts"]).astype(int).tolist()) for run in data.runs)


def _refuse_pass_at(evidence: Evidence, first: Grade, tried: Sequence[set[int]], members: Sequence[Member]) -> None:
    project = evidence.project
    if not (most := max(project.config.pass_at, default=0)):
        return
    if not first.share or first.better != "higher":
        problem = f"a pass is a grade of 1, but the first grade, {quote(first.name)}, does not run from 0 up to 1."
        raise project.error(("pass_at",), f"{problem} List a right-or-wrong grade first.")
    for member, counts in zip(members, tried, strict=True):
        if min(counts) < most:
            problem = f"pass@{most} needs {most} attempts at every item, and {member.table.name} has {min(counts)}"
            raise project.error(("pass_at",), f"{problem} at some. Lower it, or name `columns.attempt`.")


def _refuse_other_items(sample: Sample, members: Sequence[Member]) -> None:
    """A harness numbers the items of any task from 0, so equal ids do not show that two files hold the same ones."""
    hashed = [run for run, member in enumerate(members) if member.outputs.item_hash]
    for run in hashed[1:]:
        table, first = members[run].table, members[hashed[0]].table
        if differing := sample.parts.total(_differing_items, hashed[0], run):
            raise ask(
                table.name,
                f"{differing:,} of its {count(sample.rows, 'item')} differ from those with the same id in "
                f"{first.name}. For several tasks, write {{test_set}} in the path.",
                name_columns("If they are the same items in other words", id=table.layout.id[0]),
            )


def _differing_items(data: Dataset, run: int, other: int) -> int:
    return int(np.count_nonzero(data.runs[run].arrays["hash"] != data.runs[other].arrays["hash"]))


READING = Reading(columns.claim, _code, columns.recognises, keys=("columns.grades", "columns.attempt", "pass_at"))
