"""A backtest's part of the report."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from reporter.core.text import count, listing, percent, shorten
from reporter.report import (
    INK,
    Axis,
    Block,
    Cell,
    Chart,
    Figure,
    Line,
    Paragraph,
    Presentation,
    Report,
    Section,
    Style,
    Table,
    extent,
    guide,
)
from reporter.results.rows import Group, Series
from reporter.tasks.forecast.columns import HORIZON
from reporter.tasks.forecast.exhibits import MAX_DATES

NAIVE = Style("guide", "#8b94a1", (1, 2))
COVERAGE = "interval_coverage_"
MAX_TICKS = 8  # with fewer steps, round ticks would fall between them
MAX_MARKED = 30  # points on a line that get a marker


def _chart(name: str, alt: str, x: Axis, y: str, lines: Sequence[Line], level: float | None = None) -> Chart:
    """`level` gets a line across the chart."""
    limits = extent([[level], *(values for line in lines for values in (line.y, line.low, line.high))])
    guides = [] if level is None else [guide(x.limits, [level, level])]
    return Chart(name, alt, x, Axis(shorten(y, 34), limits), [*guides, *lines])


def _labels(report: Report, key: str) -> list[str]:
    return next((own.get("labels", {}).get(key, []) for own in report.curves.values()), [])


def _times(report: Report, label: str, times: Series) -> tuple[Axis, Series]:
    dated = _labels(report, "time") == ["date"]
    values: Series = [time / 86_400 if dated and time else time for time in times]
    low, high = extent([values], 0.03) if len(values) > 1 else ((values[0] or 0) - 1, (values[0] or 0) + 1)
    return Axis(label, (low, high), scale="date" if dated else "linear"), values


def _steps(report: Report) -> list[Group]:
    """The group of each step. There are none for so many that they are in ranges."""
    for item in report.deciding(report.results.slices):
        groups = [group["slice"] for group in item["groups"]]
        if (item["kind"], item["columns"]) == ("declared", [HORIZON]) and groups[0][HORIZON].isdigit():
            return groups
    return []


def _by_horizon(report: Report, metric: str, name: str, level: float | None = None, *more: Line) -> list[Chart]:
    groups = _steps(report)
    steps = [float(group[HORIZON]) for group in groups]
    each = {model: [report.results.value(model, metric, None, group) for group in groups] for model in report.featured}
    each = {model: values for model, values in each.items() if set(values) != {None}}
    if len(steps) < 2 or not each:
        return []
    marked, (first, values) = len(steps) <= MAX_MARKED, next(iter(each.items()))
    lines = [Line(steps, own, report.style(model), markers=marked) for model, own in reversed(each.items())]
    span = " to ".join(map(report.digits(metric), (values[0], values[-1])))
    alt = f"{report.title(metric)} by horizon. For {report.short_name(first)} it goes from {span}."
    ticks = [(step, f"{step:g}") for step in steps] if len(steps) < MAX_TICKS else ()
    across = Axis("Horizon, in steps", extent([steps]), ticks)
    return [_chart(name, alt, across, report.title(metric), [*more, *lines], level)]


def _by_cutoff(report: Report, metric: str, key: str, name: str, level: float | None = None) -> list[Chart]:
    having = report.having(key)
    if not having:
        return []
    across, cutoffs = _times(report, "Cutoff", next(iter(having.values()))["cutoffs"])
    marked = len(cutoffs) <= MAX_MARKED
    lines = [Line(cutoffs, own[key], report.style(model), markers=marked) for model, own in reversed(having.items())]
    alt = f"{report.title(metric)} by cutoff. {report.in_words(metric, having)}"
    return [_chart(name, alt, across, report.title(metric), lines, level)]


def comparison(report: Report) -> Iterator[Block]:
    """Continues the shared section."""
    by_set = {own["test_set"]: own for own in report.results.curves if "naive" in own["series"]}
    if not by_set:
        return
    metric, season = next(iter(by_set.values()))["labels"]["naive"]
    values = [report.digits(metric)(own["series"]["naive"][0]) for own in by_set.values()]
    if report.over_sets:
        values = [f"{value} ({shorten(name or '')})" for value, name in zip(values, by_set, strict=True)]
    yield Paragraph(
        f"For reference, the seasonal naive forecast scores {listing(values)} on {report.term(metric)}. It repeats the "
        f"last {count(int(season), 'value').removeprefix('1 ')} before each cutoff, and is not ranked or gated."
    )


def horizon(report: Report) -> Iterator[Block]:
    naive, legend = [], [report.name(model, length=60) for model in report.featured]
    if _labels(report, "naive")[:1] == [report.primary]:
        values = next(iter(report.having("naive").values()))["naive_by_horizon"]
        naive = [Line(range(1, len(values) + 1), values, NAIVE, label="Seasonal naive")]
    charts = _by_horizon(report, report.primary, "error-by-horizon", None, *naive)
    caption = f"{report.title(report.primary)} at each step ahead. " if charts else ""
    if charts and naive:
        caption += "A model should stay clear of the dotted line, the seasonal naive forecast. "
        legend.append(Cell("Seasonal naive", style=NAIVE))
    if by_cutoff := _by_cutoff(report, report.primary, "cutoff_error", "error-by-cutoff"):
        caption += (
            "By cutoff, a peak that all models share is a hard period, and a lead is sound if it holds throughout."
        )
    if charts or by_cutoff:
        yield Figure(caption.strip(), [*charts, *by_cutoff], legend)


def forecasts(report: Report) -> Iterator[Block]:
    having = report.having("total_time")
    if report.leader not in having:
        return
    leader, name = having[report.leader], report.short_name(report.leader)
    caption = "The total of all series: the black dots are its actual values, and the lines are forecasts."
    if "cutoffs" in leader:
        caption += " Each date shows its forecast from the latest cutoff."
    if level := leader["total_level"][0]:
        caption += f" The band adds up the {level:g}% intervals of {name}, which is too wide for a total of several."
    if (leader["total_dates"][0] or 0) > MAX_DATES:
        caption += f" These are the last {MAX_DATES} dates."
    yield Figure(caption, [replace(_over_time(report, "total", having, "Total"), wide=True)], report.legend(having))
    if names := _labels(report, "worst_series"):
        charts = [_over_time(report, f"series{at}", {report.leader: leader}, "Value") for at in range(len(names))]
        yield Figure(
            f"The series in which {name} does worst on {report.term(report.primary)}, drawn likewise.",
            [replace(chart, title=Cell(shorten(own)), height=150) for chart, own in zip(charts, names, strict=True)],
            report.legend([report.leader]),
        )


def _over_time(report: Report, key: str, models: dict[str, dict[str, Series]], label: str) -> Chart:
    """The leader has the band."""
    series = models[report.leader]
    across, times = _times(report, "Time", series[f"{key}_time"])
    lines = [Line(times, own[f"{key}_forecast"], report.style(model)) for model, own in reversed(models.items())]
    lines[-1] = replace(lines[-1], low=series.get(f"{key}_low", ()), high=series.get(f"{key}_high", ()))
    lines.append(Line(times, series[f"{key}_actual"], INK, markers=True, width=0.4, label="Actual"))
    pairs = zip(series[f"{key}_actual"], series[f"{key}_forecast"], strict=True)
    above = [forecast > actual for actual, forecast in pairs if forecast is not None and actual is not None]
    alt = "The actual values and their forecasts over time."
    if above:
        alt += f" {report.short_name(report.leader)} is too high at {sum(above)} of {count(len(above), 'time')}."
    return _chart(f"forecast-{key}", alt, across, label, lines)


def coverage(report: Report) -> Iterator[Block]:
    metrics = [name for name in report.results.catalogue if name.startswith(COVERAGE)]
    levels = {report.results.catalogue[name].get("best", 0.0): name for name in metrics}
    nominal, charts = sorted(levels), []
    caption = "On the diagonal, a model's stated certainty is right."
    if levels:
        lines = []
        for model in reversed(report.featured):
            values, low, high = zip(*(report.estimate(model, levels[level]) for level in nominal), strict=True)
            lines.append(Line(nominal, values, report.style(model), low, high, joined=False))
        alt = f"Observed against nominal coverage. {report.in_words(metrics[0], report.featured)}"
        charts = [_square("interval-coverage", alt, "Nominal coverage", "Observed coverage", lines)]
        charts += _by_horizon(report, metrics[0], "coverage-by-horizon", next(iter(levels)))
        caption += (
            f" Below it, its intervals are too narrow. Bars are {report.level} intervals. "
            "Coverage that falls with the horizon means that the intervals widen too slowly."
        )
    having = report.having("below_quantiles")
    if any(len(own["quantiles"]) > 2 * len(levels) for own in having.values()):
        lines = [Line(s["quantiles"], s["below_quantiles"], report.style(m), markers=True) for m, s in having.items()]
        alt = "The share of the actual values at or below each quantile."
        charts.append(_square("quantile-coverage", alt, "Quantile", "Share at or below it", lines[::-1]))
        caption += " A quantile above the diagonal is too high."
    if charts:
        yield Figure(caption, charts, report.legend(having), metrics[:1])


def _square(name: str, alt: str, x: str, y: str, lines: Sequence[Line]) -> Chart:
    low, high = extent(values for line in lines for values in (line.x, line.y, line.low, line.high))
    limits = max(low - 0.05, -0.02), min(high + 0.05, 1.02)
    return Chart(name, alt, Axis(x, limits), Axis(y, limits), [guide(limits, limits), *lines])


def bias(report: Report) -> Iterator[Block]:
    charts = _by_horizon(report, "mean_error", "bias-by-horizon", 0)
    charts += _by_cutoff(report, "mean_error", "cutoff_bias", "bias-by-cutoff", 0)
    if charts:
        caption = "The mean of actual minus forecast. Above 0 a model forecasts too low, and below 0 too high."
        yield Figure(caption, charts, report.legend(report.featured), ["mean_error"])


def wins(report: Report) -> Iterator[Block]:
    for metric in ("mae", "pinball"):
        won = {model: series[f"wins_{metric}"] for model, series in report.having(f"wins_{metric}").items()}
        if not won:
            continue
        shares = {model: own[0] or 0 for model, own in won.items()}
        bars = report.bars([{model: (share, 0, share)} for model, share in shares.items()], 0)
        yield Table(
            [Cell("Model"), Cell(), Cell("Series won", number=True)],
            [
                [report.name(model), bar, Cell(percent(share), number=True, sort=share)]
                for (model, share), bar in zip(shares.items(), bars, strict=True)
            ],
            f"The share of the {won[report.leader][1]:,} series in which a model has the lowest {report.term(metric)}; "
            "a tie is shared. A leader that wins few owes its lead to large gains in those."
            + report.left_out(list(shares)),
            kind="forest",
        )


PRESENTATION = Presentation(
    sections=[
        Section("Comparison", comparison, findings=("no_better_than_naive",)),
        Section("Horizon and cutoff", horizon, per_set=True, findings=("lead_reverses",)),
        Section("Forecasts", forecasts, per_set=True),
        Section("Interval coverage", coverage, per_set=True, findings=("under_coverage", "crossing_quantiles")),
        Section("Bias", bias, per_set=True, findings=("biased_residuals",)),
        Section("Series won", wins, per_set=True),
    ],
    describe=lambda report: "backtest",
    terms="residual = actual − forecast, and miss = actual − quantile q. A window is one series from one cutoff. Its "
    "scale is the mean absolute error of the seasonal naive forecast up to that cutoff, and its squared scale the "
    "mean squared error.",
    row="forecast",
)
