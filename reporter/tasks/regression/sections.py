"""What regression adds to a report: residuals, on axes that the models share."""

import math
from collections.abc import Iterator
from statistics import median

from reporter.core.text import Digits, count, percent
from reporter.report import (
    INK,
    Axis,
    Block,
    Cell,
    Chart,
    Density,
    Figure,
    Line,
    Presentation,
    Report,
    Section,
    Table,
    extent,
    guide,
    steps,
)
from reporter.results.rows import GRID, Series

Fitted = dict[str, dict[str, Series]]  # each model's series


def residuals(report: Report) -> Iterator[Block]:
    fitted = report.having("band_mean")
    if not fitted:
        return
    predicted, residual = (
        Axis(label, (limits[0] or 0.0, limits[1] or 0.0))
        for label, key in (("Predicted", "value_limits"), ("Residual", "residual_limits"))
        for limits in [next(iter(fitted.values()))[key]]
    )
    yield _scatters(report, fitted, predicted, residual)
    yield from _by_range(report, fitted, predicted)
    yield _shapes(report, fitted, predicted, residual)


def _scatters(report: Report, fitted: Fitted, predicted: Axis, residual: Axis) -> Figure:
    grids = {model: report.curves[model].get("grids", {}) for model in fitted}

    def density(model: str, key: str) -> Density:
        x, y, counts = grids[model][key]
        most = max(max(own[key][2], default=1) for own in grids.values())
        return Density(x, y, counts, GRID, most, report.style(model).colour)

    charts, values = [], predicted.limits
    for model, series in fitted.items():
        title = report.name(model, length=60) if report.several else None
        fit = f"Actual against predicted values. {report.in_words('r2', [model])} At 1, all would lie on the diagonal."
        spread = f"Residuals against predicted values. {_largest_bias(series)}"
        lines = [guide(values, [0, 0]), *_bands(series)]
        charts += [
            Chart("fit", fit, predicted, Axis("Actual", values), [guide(values, values)], density(model, "fit"), title),
            Chart("residuals", spread, predicted, residual, lines, density(model, "residual"), title),
        ]
    caption = (
        "All rows, where darker cells hold more. A perfect model lies on the diagonal. A residual is actual minus "
        "predicted, so above 0 the model predicts too low. The dark line is their mean and the thin lines are one "
        "standard deviation from it. A slope or bend is bias, and a funnel is uneven error."
    )
    if outside := max(share or 0 for series in fitted.values() for share in series["outside"]):
        caption += f" Outliers, up to {percent(max(outside, 0.001))} of a model's rows, lie beyond the axes."
    return Figure(caption + report.left_out(report.featured), charts)


def _largest_bias(series: dict[str, Series]) -> str:
    bands = [
        (mean, at) for mean, at in zip(series["band_mean"], series["band_centre"], strict=True) if mean is not None
    ]
    if not bands:
        return "There are too few rows for their mean."
    mean, at = max(bands, key=lambda band: abs(band[0]))
    size, place = Digits.fitting([mean])(mean, sign=True), Digits.fitting([at])(at)
    return f"Their mean is furthest from 0, at {size}, for predictions near {place}."


def _bands(series: dict[str, Series]) -> list[Line]:
    x, pairs = series["band_centre"], list(zip(series["band_mean"], series["band_sd"], strict=True))
    edges = [
        Line(
            x,
            [None if mean is None or sd is None else mean + side * sd for mean, sd in pairs],
            INK,
            width=0.5,
            label=label,
        )
        for side, label in ((-1, "mean − 1 sd"), (1, "mean + 1 sd"))
    ]
    return [*edges, Line(x, series["band_mean"], INK, label="mean")]


def _by_range(report: Report, fitted: Fitted, predicted: Axis) -> Iterator[Table]:
    low, high = predicted.limits
    bands = len(next(iter(fitted.values()))["band_mean"])
    step = (high - low) / bands
    edge = Digits(math.floor(math.log10(step)) - 1)
    digits = Digits.fitting([median([sd for series in fitted.values() for sd in series["band_sd"] if sd] or [0])])

    def cell(series: dict[str, Series], band: int) -> Cell:
        mean, sd = series["band_mean"][band], series["band_sd"][band]
        if mean is None:
            return Cell("–", number=True, faint=True)
        return Cell(digits(mean, sign=True), f"sd {digits(sd)}", number=True)

    rows = [
        [Cell(edge.span(low + band * step, low + (band + 1) * step)), *(cell(own, band) for own in fitted.values())]
        for band in range(bands)
        if any(series["band_mean"][band] is not None for series in fitted.values())
    ]
    if rows:
        yield Table(
            [Cell("Predicted"), *(report.name(model, number=True, length=40) for model in fitted)],
            rows,
            "The residuals' mean and standard deviation, by each model's own prediction, from five rows on.",
            kind="dense ranges",
            title="Residuals by range",
        )


def _shapes(report: Report, fitted: Fitted, predicted: Axis, residual: Axis) -> Figure:
    charts = [_histograms(report, fitted, residual), _quantiles(report, fitted, residual)]
    caption = (
        "A narrow distribution around 0 is best. "
        "A Q-Q curve that is steeper at its ends has more large errors than a bell curve would."
    )
    change = _change(report, predicted)
    if change is None:
        return Figure(caption, charts, report.legend(fitted))
    caption += " Where the change is below 0, a model's errors are smaller than the baseline's."
    return Figure(caption, [*charts, change], report.legend(fitted), ["mae"])


def _histograms(report: Report, fitted: Fitted, residual: Axis) -> Chart:
    low, high = residual.limits
    bins = len(next(iter(fitted.values()))["histogram"])
    edges = [low + (high - low) * k / bins for k in range(bins + 1)]
    lines = [
        steps(edges, series["histogram"], report.style(model), filled=not report.several)
        for model, series in reversed(fitted.items())
    ]
    shares = Axis("Share of rows", (0, extent([[0], *(line.y for line in lines)])[1]))
    alt = f"The distribution of residuals. {report.in_words('mae', fitted)}"
    return Chart("residual-distribution", alt, residual, shares, lines, title=Cell("Distribution"))


def _quantiles(report: Report, fitted: Fitted, residual: Axis) -> Chart:
    model, series = next(iter(fitted.items()))
    pairs = zip(series["normal_quantiles"], series["residual_quantiles"], strict=True)
    known = [(z, q) for z, q in pairs if z is not None and q is not None]
    ends, lines = extent([series["normal_quantiles"]]), report.lines("normal_quantiles", "residual_quantiles")
    alt = "Residual quantiles against normal quantiles."
    if len(inner := [(z, q) for z, q in known if abs(z) <= 0.7]) > 1:
        (z0, q0), (z1, q1) = inner[0], inner[-1]
        slope = (q1 - q0) / (z1 - z0)
        lines.insert(0, guide(ends, [q0 + (z - z0) * slope for z in ends]))
        heavy = known[-1][1] - known[0][1] > 1.5 * slope * (known[-1][0] - known[0][0])
        much = "much" if heavy else "not much"
        alt += f" The tails of {report.short_name(model)} are {much} heavier than a bell curve's."
    return Chart("qq", alt, Axis("Normal quantile", ends), residual, lines, title=Cell("Q-Q"))


def _change(report: Report, predicted: Axis) -> Chart | None:
    compared = report.having("change")
    lines = [
        Line(s["band_centre"], s["change"], report.style(model), s["change_low"], s["change_high"], markers=True)
        for model, s in reversed(compared.items())
    ]
    if all(value is None for line in lines for value in line.y):
        return None
    model, series = next(iter(compared.items()))
    known = [value for value in series["change"] if value is not None]
    return Chart(
        "change-in-mae",
        f"The change in MAE along the predictions. {report.short_name(model)} has smaller errors than the baseline "
        f"in {sum(value < 0 for value in known)} of {count(len(known), 'range')}.",
        Axis("Models' mean prediction", predicted.limits),
        Axis("Change in MAE", extent([[0], *(values for line in lines for values in (line.y, line.low, line.high))])),
        [guide(predicted.limits, [0, 0]), *lines],
        title=Cell("Against the baseline"),
        wide=True,
        height=150,
    )


PRESENTATION = Presentation(
    sections=[Section("Residuals", residuals, per_set=True, one_run=True, findings=("biased_residuals",))],
    describe=lambda report: "regression",
    terms="residual = actual − predicted.",
)
