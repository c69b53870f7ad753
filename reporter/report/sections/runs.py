"""Each run's value beside its model's mean and interval."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from statistics import stdev

from reporter.core.text import Digits, shorten
from reporter.report.blocks import Block, Paragraph, Table
from reporter.report.cells import Cell, count_cell
from reporter.report.report import Report

MAX_MODELS = 60


def runs(report: Report) -> Iterator[Block]:
    values = {model: _run_values(report, model) for model in report.leading(MAX_MODELS)}
    spreads = [stdev(own.values()) for own in values.values() if len(own) > 1]
    if not spreads:
        return
    metric = report.primary
    bars = report.bars(
        [{model: report.estimate(model, metric)} for model in values],
        report.results.value(report.baseline, metric) if report.several else None,
        {model: list(own.values()) for model, own in values.items()},
    )
    yield Paragraph(_introduction(report) + report.left_out(list(values)), lead=True)
    head = [
        Cell("Model"),
        Cell("Runs", number=True),
        report.heading(metric),
        *(Cell(text, number=True) for text in ("SD", "Worst run", "Best run")),
        Cell("Each run"),
    ]
    fine = report.digits(metric).apart(max(spreads) / 10, 0)
    rows = [[*_row(report, model, own, fine), bar] for (model, own), bar in zip(values.items(), bars, strict=True)]
    yield Table(head, rows, "SD is the standard deviation between runs.", kind="runs", sortable=len(rows) > 2)


def _run_values(report: Report, model: str) -> dict[str, float]:
    values = {run: report.results.value(model, report.primary, run=run) for run in _run_names(report, model)}
    return {run: value for run, value in values.items() if value is not None}


def _run_names(report: Report, model: str) -> list[str]:
    return next(info["runs"] for info in report.results.models if info["name"] == model)


def _introduction(report: Report) -> str:
    sentences = [
        f"Each small dot is the {report.term(report.primary)} of one run, and higher values are further right.",
        f"The large mark is their mean, with its {report.level} interval.",
    ]
    if report.results.test_sets and report.results.deciding_set is None:
        sentences.append("A run's value is its mean over the test sets.")
    if report.several:
        sentences.append("The line is the baseline's mean.")
    return " ".join(sentences)


def _row(report: Report, model: str, values: Mapping[str, float], digits: Digits) -> list[Cell]:
    trained = len(_run_names(report, model)) or 1
    mean = report.value(model, report.primary)
    interval = "" if report.estimate(model, report.primary)[1] is None else mean.below.splitlines()[0]
    cells = [report.name(model, length=60), count_cell(trained), replace(mean, below=interval)]
    if len(values) < 2:
        return [*cells, Cell(), Cell(), Cell()]
    best, *_, worst = sorted(values, key=lambda run: report.badness(report.primary, values[run]))
    spread = stdev(values.values())
    ends = (Cell(digits(values[run]), f"run {shorten(run, 14)}", True, values[run]) for run in (worst, best))
    return [*cells, Cell(digits(spread), number=True, sort=spread), *ends]
