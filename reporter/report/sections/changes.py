"""What changed against the baseline."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from reporter.report.blocks import Block, Paragraph, Table
from reporter.report.cells import Cell
from reporter.report.report import Report
from reporter.results.rows import Comparison


def changes(report: Report) -> Iterator[Block]:
    results, models = report.results, report.challengers
    others = [metric for metric in results.table_metrics if metric != report.primary]
    compared = {metric: [results.comparison(model, metric) for model in models] for metric in others}
    compared = {metric: rows for metric, rows in compared.items() if any(rows)}
    if not compared:
        return
    yield Paragraph(
        f"Each model minus {report.short_name(report.baseline)} on the same rows, "
        f"with the {report.level} interval of the difference. The change in {report.term(report.primary)} is in "
        f"the summary.{report.left_out(report.featured)}",
        lead=True,
    )
    yield Table(
        [Cell("Metric"), *(report.name(model, number=True, length=40) for model in (report.baseline, *models))],
        [
            [
                replace(report.heading(metric), number=False),
                report.value(report.baseline, metric, interval=False),
                *map(report.change, rows),
            ]
            for metric, rows in compared.items()
        ],
        adjustment_note(report, [row for rows in compared.values() for row in rows if row]),
        kind="changes",
    )


def adjustment_note(report: Report, rows: Sequence[Comparison]) -> str:
    """Explains an interval that excludes 0 beside an unclear verdict."""
    puzzling = [row for row in rows if row["verdict"] == "unclear" and (row["low"] or 0) * (row["high"] or 0) > 0]
    if any((row["p_value"] or 1) < 1 - report.results.confidence for row in puzzling):
        return (
            "An interval can exclude 0 while the verdict is unclear: each interval stands alone, but the verdict is "
            "adjusted for making several comparisons (Holm), of which one could stand out by luck."
        )
    return "An interval here excludes 0, but the stricter test behind the verdict does not." if puzzling else ""
