"""The primary metric over the test set's time, and over earlier evaluations."""

from collections.abc import Iterator, Sequence

from reporter.core.text import shorten
from reporter.report.blocks import Block, Figure
from reporter.report.cells import Style
from reporter.report.charts import Axis, Chart, Line, extent
from reporter.report.report import Estimate, Report

MAX_RECORDS = 60
CHANGED = Style("guide", "#8b94a1", (2, 2))
CHANGE_NOTE = (
    " A dashed vertical line marks where the test set changed: values on its two sides come from different rows."
)


def _trend(
    report: Report,
    name: str,
    axis: str,
    labels: Sequence[str],
    estimates: dict[str, list[Estimate]],
    breaks: Sequence[int] = (),
) -> Chart:
    x = list(range(len(labels)))
    lines = []
    for model, points in reversed(estimates.items()):
        values, lows, highs = zip(*points, strict=True)
        lines.append(Line(x, values, report.style(model), lows, highs, markers=True))
    limits = extent(point for points in estimates.values() for point in points)
    marks = [Line([at - 0.5] * 2, limits, CHANGED, width=0.7) for at in breaks]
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
    return Chart(name, alt, across, Axis(shorten(title, 30), limits), marks + lines, wide=True)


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


def history(report: Report) -> Iterator[Block]:
    everything = report.results.history
    if not (records := everything[-MAX_RECORDS:]):
        return
    known = [
        {m["model"]: (m["value"], m["low"], m["high"]) for m in record["metrics"] if m["metric"] == report.primary}
        for record in records
    ]
    estimates = {model: [own.get(model, (None, None, None)) for own in known] for model in report.featured}
    breaks = [at for at in range(1, len(records)) if records[at]["fingerprint"] != records[at - 1]["fingerprint"]]
    days = [record["created"][:10] for record in records]
    labels = days if len(set(days)) == len(days) else [record["created"][:16].replace("T", " ") for record in records]
    span = (
        f"the last {len(records)} of {len(everything):,} evaluations"
        if len(everything) > len(records)
        else "each distinct evaluation so far"
    )
    yield Figure(
        f"{report.title(report.primary)} in {span}, with {report.level} intervals." + (CHANGE_NOTE if breaks else ""),
        [_trend(report, "history", "Evaluation", labels, estimates, breaks)],
        report.legend(report.featured),
    )
