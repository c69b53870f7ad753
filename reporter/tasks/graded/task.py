"""The graded task."""

from collections.abc import Iterator

import numpy as np

from reporter.core.arrays import Array
from reporter.core.metric import Metric
from reporter.core.sums import Rows
from reporter.core.text import in_sentence, plain
from reporter.results import Results
from reporter.results.rows import Finding, finding
from reporter.tasks.checks import MIN_PERFECT_ROWS, estimate, perfect_scores
from reporter.tasks.graded import reading, sections
from reporter.tasks.graded.exhibits import graded_exhibits
from reporter.tasks.graded.metrics import grades_of, metrics_of
from reporter.tasks.task import Task


def _extreme_grades(results: Results) -> Iterator[Finding]:
    metric, info = results.primary_metric, results.catalogue[results.primary_metric]
    if (info["unit"], info["better"]) != ("share", "higher") or results.rows < MIN_PERFECT_ROWS:
        return
    yield from perfect_scores(results, metric)
    for model in results.ranking:
        if estimate(results, model, metric)[0] == 0:
            title = f"{model} has {in_sentence(info['title'])} 0 on every item"
            yield finding("no_skill", model, title, "Check that its answers are in the form that the grader expects.")


def _loss(rows: Rows, metric: Metric) -> Array:
    return (metric.loss or grades_of(rows.problem)[0].loss)(rows)


def _example_loss(rows: Rows, metric: Metric) -> Array:
    loss = _loss(rows, metric)
    return np.where(loss > 0, loss, np.nan) if metric.unit == "share" else loss


def _example_texts(rows: Rows, row: int) -> tuple[str, str]:
    target, answer = (
        str(own[row]) if (own := rows.output.arrays.get(role)) is not None else "" for role in ("target", "answer")
    )
    return target, answer


def _example_details(rows: Rows, row: int, metric: Metric) -> dict[str, str]:
    arrays, grades = rows.output.arrays, grades_of(rows.problem)
    grade = next((grade for grade in grades if grade.name == metric.id), grades[0])
    prompt = {"Prompt": str(arrays["prompt"][row])} if "prompt" in arrays else {}
    return {grade.title: plain(float(grade(rows)[row]), 3), **prompt}


GRADED = Task(
    name="graded",
    reading=reading.READING,
    metrics=(),
    metrics_from_data=metrics_of,
    primary=(),
    table=(),
    exhibits=graded_exhibits,
    checks=(_extreme_grades,),
    presentation=sections.PRESENTATION,
    search_loss=lambda sums, metric: sums.map(_loss, metric),
    example_loss=_example_loss,
    example_texts=_example_texts,
    example_details=_example_details,
)
