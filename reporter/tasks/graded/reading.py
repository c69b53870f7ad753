"""From columns of grades to a number for each item and grade."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reporter.config import keys
from reporter.core.arrays import Array
from reporter.core.dataset import Prediction, Problem
from reporter.core.text import count, did_you_mean, fold, listing, natural, quote, quoted
from reporter.data import converters
from reporter.data.conventions import key
from reporter.data.pieces import id_text, labelled, value_hashes
from reporter.data.questions import ask, name_columns
from reporter.data.reading import Arrays, Coding, Evidence, Field, Reading, RunCoding
from reporter.data.sources import Source
from reporter.data.tables import Member, Table
from reporter.data.values import arrow
from reporter.errors import InputError
from reporter.tasks import refusals
from reporter.tasks.graded import attempts, columns, values
from reporter.tasks.graded.metrics import Grade, key_of, pass_at

KEYS = ("columns.grades", "columns.attempt", "columns.item_hash", "pass_at")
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
    config = evidence.project.config
    refusals.refuse_settings(evidence, "graded", ("positive", "costs", "classes", "ignore"))
    for member in evidence.members:
        refusals.refuse_threshold(member, "these rows are graded")
    _refuse_unknown_attempt(evidence)
    _refuse_unknown_grades(evidence)
    first, *others = _grades(evidence)
    passes = (_pass_grade(k, first.name) for k in dict.fromkeys(config.pass_at))
    grades = [*_main_grade(evidence, first), first, *others, *passes]
    if len({fold(grade.name) for grade in grades}) < len(grades):
        raise InputError(f"two of the metrics {quoted(grade.name for grade in grades)} have one name. Rename a column.")
    return Coding(
        Problem("graded", details=grades),
        _repeat_fields,
        partial(_run, config, first.name),
        partial(values.finish, evidence),
        condense=partial(attempts.condense, config),
    )


def _grades(evidence: Evidence) -> list[Grade]:
    """Those that every model has come first."""
    each = {f"{own.table.name} ({own.model})": _named(own.table, own.outputs) for own in evidence.members}
    every = {name: column for named in each.values() for name, (column, _) in named.items()}
    lacked = {name for name in every if not all(name in named for named in each.values())}
    if lacked == every.keys():
        held = listing((f"{table} has {quoted(named)}" for table, named in each.items()), 3)
        advice = (
            "If the files are of several tasks, give one pattern for them all, such as "
            "'harness/{model}/samples_{test_set}_*.jsonl'. Otherwise give the columns one name."
        )
        raise evidence.project.error(("models",), f"the models share no grade: {held}. {advice}")
    return [_grade(name, every[name]) for name in sorted(every, key=lambda name: name in lacked)]


def _grade(name: str, column: keys.Grade) -> Grade:
    meaning = f"The mean over the items of the grade in {quote(column.column)}."
    return Grade(name, key_of(name), column.better or "higher", name, meaning, share=column.share)


def _pass_grade(k: int, grade: str) -> Grade:
    meaning = f"The chance that an item is passed, with {quote(grade)} at 1, in {count(k, 'attempt')}."
    formula = f"mean(1 − C(attempts − passes, {k}) / C(attempts, {k}))"
    return Grade(f"pass_at_{k}", f"pass_at_{k}", "higher", f"pass@{k}", meaning, formula, read=False)


def _refuse_unknown_attempt(evidence: Evidence) -> None:
    attempt, tables = evidence.project.config.columns.attempt, evidence.study_tables
    if attempt and not any("attempt" in table.layout.roles for table in tables):
        hint = did_you_mean(attempt[0], tables[-1].layout.header.names)
        raise evidence.project.error(("columns", "attempt"), f"no file has {quoted(attempt)}. {hint}")


def _refuse_unknown_grades(evidence: Evidence) -> None:
    """The tasks of a suite may each have just some of the grades that the config lists for all."""

    def names() -> Iterator[str]:
        for table in evidence.study_tables:
            for outputs in table.layout.claim.outputs:
                yield from (*_named(table, outputs), *(grade.column for grade, _ in outputs.grades))

    for index, grade in enumerate(evidence.project.config.columns.grades or []):
        if key(grade.column) not in map(key, names()):
            hint = did_you_mean(grade.column, [*names(), *evidence.tables[-1].layout.header.names])
            problem = f"no file has the grade {quote(grade.column)}. {hint}"
            raise evidence.project.error(("columns", "grades", index), problem)


def _main_grade(evidence: Evidence, first: Grade) -> Iterator[Grade]:
    """The tasks of a suite name their grades differently, so each one's first gets a name that all share."""
    by_set = {table.test_set: table for table in evidence.study_tables if table.layout.claim.outputs}
    each = (_named(table, table.layout.claim.outputs[0]) for table in by_set.values())
    firsts = {name: grade.better for named in each for name, (grade, _) in list(named.items())[:1]}
    if len(firsts) > 1:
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
    skip_gaps = config.missing == "drop" and attempts.has_attempts(config, table)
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
    grades = converters.as_written(source, cells)
    if wanted is not None:
        labels, index = labelled(variants, source.decimal)
        grades = pc.if_else(np.array([label == wanted for label in labels]).take(index), grades, np.nan)
    return grades.fill_null(np.nan) if skip_gaps else grades


def _predict(first: str, ks: Sequence[int], arrays: Arrays, actual: Array) -> Prediction:
    grade = arrays["grade"][first]
    tried = arrays["attempts"][first] if "attempts" in arrays else np.ones(len(grade))
    passes = arrays["passes"][first] if "passes" in arrays else grade >= 1
    outputs = {key_of(name): own for name, own in arrays["grade"].items()}
    outputs |= {f"pass_at_{k}": pass_at(k, tried, passes) for k in ks}
    return Prediction(grade, [], [], arrays={**outputs, **arrays.get("text", {}), "attempts": tried})


READING = Reading(columns.claim, _code, columns.recognises, keys=KEYS)
