"""What changed against the baseline."""

from collections.abc import Iterator

from reporter.core.text import shorten
from reporter.report.blocks import Block, Paragraph, Table
from reporter.report.cells import Cell
from reporter.report.report import Report
from reporter.report.sections.summary import adjustment_note


def changes(report: Report) -> Iterator[Block]:
    results, models = report.results, report.challengers[:3]
    if not models:
        return
    compared = [[results.comparison(model, metric) for model in models] for metric in results.table_metrics]
    yield Paragraph(
        f"Each model minus {shorten(report.baseline)} on the same rows, "
        f"with the {report.level} interval of the difference." + report.left_out([*models, report.baseline]),
        lead=True,
    )
    yield Table(
        [
            Cell("Metric"),
            report.name(report.baseline, number=True, length=40),
            *(report.name(model, number=True, length=40) for model in models),
        ],
        [
            [
                Cell(report.heading(metric).text),
                report.value(report.baseline, metric, interval=False),
                *map(report.change, rows),
            ]
            for metric, rows in zip(results.table_metrics, compared, strict=True)
        ],
        adjustment_note(report, [row for rows in compared for row in rows if row]),
        kind="changes",
    )
