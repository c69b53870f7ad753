"""What only the joined values show: which grades are shares, how many attempts there were, and if items match."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reporter.core.arrays import Array
from reporter.core.dataset import Dataset
from reporter.core.text import count, quote
from reporter.data.questions import Answer, ask, name_columns
from reporter.data.reading import Evidence
from reporter.data.study import Sample
from reporter.data.tables import Member
from reporter.results.rows import finding
from reporter.tasks.graded.metrics import Grade, grades_of


def finish(evidence: Evidence, sample: Sample, members: Sequence[Member]) -> Sample:
    outside = sample.parts.total(_outside, grades_of(sample.problem))
    grades = []
    for grade in grades_of(sample.problem):
        below, above, fractions = outside[grade.key]
        # A cost in dollars or seconds can stay below 1 without being a share.
        share = grade.share and not (below or above or (grade.better == "lower" and fractions))
        grades.append(replace(grade, share=share, signed=bool(below)))
    tried = sample.parts.total(_attempt_counts)
    _refuse_other_items(sample, members)
    _refuse_pass_at(evidence, grades[0], tried, members)
    return _with_attempts_noted(replace(sample, problem=replace(sample.problem, details=grades)), tried, members)


def _with_attempts_noted(sample: Sample, tried: Sequence[set[int]], members: Sequence[Member]) -> Sample:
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
            f"{model} has {count(min(own), 'attempt')} at some items and {max(own)} at others",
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
            raise project.error(("pass_at",), f"{problem} at some. Lower it, or add the attempts.")


def _refuse_other_items(sample: Sample, members: Sequence[Member]) -> None:
    """A harness numbers the items of any task from 0, so equal ids do not show that two files hold the same ones."""
    hashed = [run for run, member in enumerate(members) if member.outputs.item_hash]
    for run in hashed[1:]:
        table, first = members[run].table, members[hashed[0]].table
        if differing := sample.parts.total(_differing_items, hashed[0], run):
            problem = f"{differing:,} of its {count(sample.rows, 'item')} differ from those with the same id in"
            by_task = Answer("If the logs are of several tasks", {"columns": {"test_set": "task"}})
            raise ask(
                table.name,
                f"{problem} {first.name}. For several tasks, write {{test_set}} in the path.",
                *([by_task] if "task" in table.layout.spare else []),
                name_columns("If they are the same items in other words", item_hash=[]),
            )


def _differing_items(data: Dataset, run: int, other: int) -> int:
    return int(np.count_nonzero(data.runs[run].arrays["hash"] != data.runs[other].arrays["hash"]))
