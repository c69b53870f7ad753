"""The primary metric over the test set's time."""

from collections.abc import Iterator, Sequence

from reporter.core.text import shorten
from reporter.report.blocks import Block, Figure
from reporter.report.charts import Axis, Chart, Line, extent
from reporter.report.report import Report
from reporter.results.rows import Group


def time(report: Report) -> Iterator[Block]:
    for item in report.deciding(report.results.slices):
        if item["kind"] == "time" and len(item["groups"]) > 1:
            yield Figure(
                f"{report.title(report.primary)} in {len(item['groups'])} consecutive periods of the test set, with "
                f"{report.level} intervals where a period can give one. A steady rise or fall suggests drift."
                + report.left_out(report.featured),
                [_chart(report, [group["slice"] for group in item["groups"]])],
                report.legend(report.featured),
            )


def _chart(report: Report, periods: Sequence[Group]) -> Chart:
    ends = [value.removeprefix("up to ") for period in periods for value in period.values()]
    lines = []
    for model in reversed(report.featured):
        values, lows, highs = zip(*(report.estimate(model, report.primary, None, own) for own in periods), strict=True)
        lines.append(Line(range(len(ends)), values, report.style(model), lows, highs, markers=True))
    margin = max(0.5, len(ends) / 10)  # for the outer labels
    across = Axis("End of period", (-margin, len(ends) - 1 + margin), list(enumerate(ends)), thinned=True)
    limits = extent(values for line in lines for values in (line.y, line.low, line.high))
    upward = Axis(shorten(report.title(report.primary), 30), limits)
    return Chart("time", _in_words(report, ends, lines[-1]), across, upward, lines, wide=True)


def _in_words(report: Report, ends: Sequence[str], line: Line) -> str:
    text, digits = f"{report.title(report.primary)} over time.", report.digits(report.primary)
    known = [f"{digits(value)} at {end}" for end, value in zip(ends, line.y, strict=True) if value is not None]
    return (
        f"{text} For {report.short_name(report.featured[0])} it goes from {known[0]} to {known[-1]}." if known else text
    )
