"""Residual charts, on axes that the models share."""

from collections.abc import Iterator

from reporter.core.text import percent
from reporter.report import (
    GUIDE,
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
    extent,
    guide,
    steps,
)
from reporter.report.charts import Limits
from reporter.results.rows import GRID, Series


def _limits(series: Series) -> Limits:
    return series[0] or 0.0, series[1] or 0.0


def residuals(report: Report) -> Iterator[Block]:
    having = report.having("band_mean")
    if not having:
        return
    models = report.few(3)
    grids = {model: item.get("grids", {}) for model, item in report.curves.items()}
    values, errors = (_limits(having[report.leader][key]) for key in ("value_limits", "residual_limits"))
    predicted, residual = Axis("Predicted", values), Axis("Residual", errors)

    def density(model: str, key: str) -> Density:
        x, y, counts = grids[model][key]
        return Density(
            x, y, counts, GRID, max(max(grids[m][key][2], default=1) for m in models), report.style(model).colour
        )

    def outside(*charts: int) -> str:
        share = max(having[model]["outside"][chart] or 0 for model in models for chart in charts)
        return f" Outliers, up to {percent(max(share, 0.001))} of a model's rows, lie beyond the axes." * (share > 0)

    fits, spreads = [], []
    for model in models:
        title = report.name(model, length=60) if report.several else None
        diagonal, bands = [guide(values, values)], [guide(values, [0, 0]), *_bands(having[model])]
        actual = Axis("Actual", values)
        fits.append(
            Chart("fit", "Actual against predicted values", predicted, actual, diagonal, density(model, "fit"), title)
        )
        spreads.append(
            Chart(
                "residuals",
                "Residuals against predicted values",
                predicted,
                residual,
                bands,
                density(model, "residual"),
                title,
            )
        )
    fit = "Actual against predicted values, for all rows; darker cells hold more. A perfect model lies on the diagonal."
    spread = (
        "A residual is actual minus predicted, so above 0 the model predicts too low. The dark line is their mean and "
        "the thin lines are one standard deviation from it. A slope or bend is bias, and a funnel is uneven error."
    )
    if report.several:
        yield Figure(fit + outside(0) + report.left_out(models), fits)
        yield Figure(spread + outside(1), spreads)
    else:
        yield Figure(f"{fit} {spread}{outside(0, 1)}", fits + spreads)
    yield _shapes(report, having, predicted, residual)


def _bands(series: dict[str, Series]) -> list[Line]:
    x, pairs = series["band_centre"], list(zip(series["band_mean"], series["band_sd"], strict=True))
    edges = [[None if mean is None or sd is None else mean + side * sd for mean, sd in pairs] for side in (-1, 1)]
    return [*(Line(x, edge, INK, width=0.5) for edge in edges), Line(x, series["band_mean"], INK)]


def _shapes(report: Report, having: dict[str, dict[str, Series]], predicted: Axis, residual: Axis) -> Figure:
    low, high = residual.limits
    leader = having[report.leader]
    bins = len(leader["histogram"])
    histograms = [
        steps(
            [low + (high - low) * k / bins for k in range(bins + 1)],
            s["histogram"],
            report.style(m),
            filled=not report.several,
        )
        for m, s in reversed(having.items())
    ]
    normal, quantiles = leader["normal_quantiles"], leader["residual_quantiles"]
    ends = extent([normal])
    inner = [
        (z, q) for z, q in zip(normal, quantiles, strict=True) if z is not None and q is not None and abs(z) <= 0.7
    ]
    reference = []
    if len(inner) > 1:
        (z0, q0), (z1, q1) = inner[0], inner[-1]
        reference = [Line(ends, [q0 + (z - z0) * (q1 - q0) / (z1 - z0) for z in ends], GUIDE, width=0.7)]
    charts = [
        Chart(
            "residual-distribution",
            "The distribution of residuals",
            residual,
            Axis("Share of rows", (0, extent([[0], *(line.y for line in histograms)])[1])),
            histograms,
            title=Cell("Distribution"),
        ),
        Chart(
            "qq",
            "Residual quantiles against normal quantiles",
            Axis("Normal quantile", ends),
            residual,
            reference + report.lines("normal_quantiles", "residual_quantiles"),
            title=Cell("Q-Q"),
        ),
    ]
    caption = (
        "A narrow distribution around 0 is best. "
        "A Q-Q curve that is steeper at its ends has more large errors than a bell curve would."
    )
    changes = [
        Line(s["band_centre"], s["change"], report.style(m), s["change_low"], s["change_high"], markers=True)
        for m, s in reversed(report.having("change").items())
    ]
    if any(value is not None for line in changes for value in line.y):
        limits = extent([[0], *(values for line in changes for values in (line.y, line.low, line.high))])
        axis = Axis("Models' mean prediction", predicted.limits)
        charts.append(
            Chart(
                "change-in-mae",
                "The change in MAE along the predictions",
                axis,
                Axis(f"Change in {report.title('mae')}", limits),
                [guide(axis.limits, [0, 0]), *changes],
                title=Cell("Against the baseline"),
            )
        )
        caption += " Where the change is below 0, a model's errors are smaller than the baseline's."
    return Figure(caption, charts, report.legend(having), ["mae"] if len(charts) > 2 else [])


PRESENTATION = Presentation(
    sections=[Section("Residuals", residuals)],
    describe=lambda report: "regression",
    terms="residual = actual − predicted.",
)
