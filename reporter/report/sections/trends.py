"""The primary metric over the test set's time."""

from collections.abc import Iterator, Sequence

from reporter.core.text import shorten
from reporter.report.blocks import Block, Figure
from reporter.report.charts import Axis, Chart, Line, extent
from reporter.report.report import Estimate, Report


def _trend(report: Report, name: str, axis: str, labels: Sequence[str], estimates: dict[str, list[Estimate]]) -> Chart:
    x = list(range(len(labels)))
    lines = []
    for model, points in reversed(estimates.items()):
        values, lows, highs = zip(*points, strict=True)
        lines.append(Line(x, values, report.style(model), lows, highs, markers=True))
    limits = extent(point for points in estimates.values() for point in points)
    known = [
        (label, point[0]) for label, point in zip(labels, estimates[report.leader], strict=True) if point[0] is not None
    ]
    title, digits = report.title(report.primary), report.digits(report.primary)
    alt = f"{title} by {axis.lower()}."
    if known:
        ends = " to ".join(f"{digits(value)} at {label}" for label, value in (known[0], known[-1]))
        alt += f" For {report.short_name(report.leader)} it goes from {ends}."
    margin = max(0.5, len(labels) / 10)  # for the outer labels
    across = Axis(axis, (-margin, len(labels) - 1 + margin), list(zip(x, labels, strict=True)))
    return Chart(name, alt, across, Axis(shorten(title, 30), limits), lines, wide=True)


def time(report: Report) -> Iterator[Block]:
    for item in (
        item for item in report.deciding(report.results.slices) if item["kind"] == "time" and len(item["groups"]) > 1
    ):
        groups = [group["slice"] for group in item["groups"]]
        labels = [value.removeprefix("up to ") for group in groups for value in group.values()]
        estimates = {
            model: [report.estimate(model, report.primary, None, group) for group in groups]
            for model in report.featured
        }
        yield Figure(
            f"{report.title(report.primary)} in {len(groups)} consecutive periods of the test set, with {report.level} "
            "intervals where a period can give one. A steady rise or fall suggests drift.",
            [_trend(report, "time", "End of period", labels, estimates)],
            report.legend(report.featured),
        )
