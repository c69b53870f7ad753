"""Each run's value beside its model's mean and interval."""

from collections.abc import Iterator, Mapping
from statistics import stdev

from reporter.core.text import shorten
from reporter.report.blocks import Block, Paragraph, Table
from reporter.report.cells import Cell, count_cell
from reporter.report.report import Report

MAX_MODELS = 60


def runs(report: Report) -> Iterator[Block]:
    results, metric = report.results, report.primary
    models = report.leading(MAX_MODELS)
    names = {info["name"]: info["runs"] for info in results.models}
    values = {
        model: {run: value for run in names[model] if (value := results.value(model, metric, run=run)) is not None}
        for model in models
    }
    if all(len(own) < 2 for own in values.values()):
        return
    bars = report.bars(
        [{model: report.estimate(model, metric)} for model in models],
        results.value(report.baseline, metric) if report.several else None,
        {model: list(own.values()) for model, own in values.items()},
    )
    sentences = [
        f"Each small dot is the {report.term(metric)} of one run, and higher values are further right.",
        f"The large mark is their mean, with its {report.level} interval.",
    ]
    if results.test_sets and results.deciding_set is None:
        sentences.append("A run's value is its mean over the test sets.")
    if report.several:
        sentences.append("The line is the baseline's mean. Where the dots overlap, one run of each proves little.")
    yield Paragraph(" ".join(sentences) + report.left_out(models), lead=True)
    head = [
        Cell("Model"),
        Cell("Runs", number=True),
        report.heading(metric),
        *(Cell(text, number=True) for text in ("SD", "Worst run", "Best run")),
        Cell("Each run"),
    ]
    rows = [[*_row(report, model, values[model]), bar] for model, bar in zip(models, bars, strict=True)]
    yield Table(head, rows, "SD is the standard deviation between runs.", kind="runs", sortable=len(rows) > 2)


def _row(report: Report, model: str, values: Mapping[str, float]) -> list[Cell]:
    metric, digits = report.primary, report.digits(report.primary)
    cells = [report.name(model, length=60), count_cell(len(values) or 1), report.value(model, metric)]
    if len(values) < 2:
        return [*cells, Cell(), Cell(), Cell()]
    best, *_, worst = sorted(values, key=lambda run: report.badness(metric, values[run]))
    spread = stdev(values.values())
    ends = (Cell(digits(values[run]), f"run {shorten(run, 14)}", True, values[run]) for run in (worst, best))
    return [*cells, Cell(digits.apart(spread / 3, 0)(spread), number=True, sort=spread), *ends]
