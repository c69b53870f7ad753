"""Charts of scores: ranking, calibration and the choice of threshold."""

from collections.abc import Iterator

from reporter.core.text import Digits, listing, percent, plain, shorten
from reporter.report import (
    Axis,
    Block,
    Cell,
    Chart,
    Figure,
    Line,
    Paragraph,
    Report,
    Style,
    Table,
    extent,
    guide,
    steps,
)
from reporter.results.rows import Series

UNIT = (-0.02, 1.02)
DIAGONAL = guide([0, 1], [0, 1])
NEGATIVE = Style("negative", "#8b94a1")


def _points(report: Report, models: list[str], xs: list[float | None], y: str) -> list[Line]:
    """Where each model stands at its own threshold."""
    return [
        Line([x], [report.results.value(model, y)], report.style(model), markers=True, width=2)
        for model, x in zip(models, xs, strict=True)
    ]


def ranking(report: Report) -> Iterator[Block]:
    results, charts, sentences = report.results, [], []
    binary = results.task == "binary"
    if models := list(report.having("fpr")):
        kind = "" if binary else "_macro"
        roc = [
            DIAGONAL,
            *report.lines("fpr", "recall"),
            *_points(report, models, [results.value(m, "fpr") for m in models], "recall"),
        ]
        prevalence = [item["share"] for item in results.classes if item["label"] == results.positive]
        pr = [guide([0, 1], prevalence * 2)] * binary + report.lines("recall", "precision")
        pr += _points(report, models, [results.value(model, f"recall{kind}") for model in models], f"precision{kind}")
        charts += [
            Chart(
                "roc",
                "ROC curves: recall against the false positive rate",
                Axis("False positive rate", UNIT),
                Axis("Recall", UNIT),
                roc,
                title=Cell("ROC"),
            ),
            Chart(
                "precision-recall",
                "Precision against recall",
                Axis("Recall", UNIT),
                Axis("Precision", UNIT),
                pr,
                title=Cell("Precision and recall"),
            ),
        ]
        sentences.append(
            "A higher ROC or precision curve is better at every threshold; "
            "grey lines are guessing, and markers show each model's own labels."
            + " The curves average the classes, each against the rest."
            * (not binary)
        )
    if calibrated := report.having("calibration_stated"):
        lines = [
            Line(
                s["calibration_stated"],
                s["calibration_observed"],
                report.style(m),
                s["calibration_low"],
                s["calibration_high"],
                markers=True,
            )
            for m, s in reversed(calibrated.items())
        ]
        top = extent([[0], *(line.x for line in lines), *(line.high for line in lines)], 0.02)
        label = "Predicted probability" if binary else "Probability of top class"
        charts.append(
            Chart(
                "calibration",
                "Observed share against predicted probability",
                Axis(label, top),
                Axis("Observed share", top),
                [DIAGONAL, *lines],
                title=Cell("Calibration"),
            )
        )
        sentences.append(f"A calibrated model follows the diagonal, within its {report.level} band.")
    if charts:
        shown = [model for model in report.featured if model in models or model in calibrated]
        yield Figure(
            " ".join(sentences) + report.left_out(report.featured),
            charts,
            report.legend(shown),
            ["ece"] if calibrated else [],
        )
    if calibrated:
        errors = (
            f"{Digits(-3)(results.value(m, 'ece'))} for {shorten(m, 40)} ({Digits(-3)(s['calibration_chance'][0])})"
            for m, s in calibrated.items()
        )
        yield Paragraph(
            f"{report.title('ece')}, and in brackets what a calibrated model would score by chance: {listing(errors)}."
        )


def thresholds(report: Report) -> Iterator[Block]:
    results, having = report.results, report.having("at_threshold")
    if not having:
        return
    models, positive = list(having), report.label(results.positive or "")
    few = [model for model in report.few(3) if model in having]
    top = extent([[0], *(having[model][key] for model in few for key in ("score_positive", "score_negative"))])[1]
    yield Figure(
        f"How the scores of “{positive}” rows (dark or in colour) and of the others (light grey) are spread. "
        "The less they overlap, the better. "
        + "The dotted line is the threshold."
        * any(having[model]["threshold"][0] is not None for model in few),
        [_distribution(report, model, having[model], top) for model in few],
    )
    shared = all(series["score_edges"][0] == 0 and series["score_edges"][-1] == 1 for series in having.values())
    x, axis = (
        ("at_threshold", Axis("Threshold", UNIT)) if shared else ("at_flagged", Axis("Share of rows flagged", UNIT))
    )
    own = [series["threshold"][0] if shared else None for series in having.values()]
    charts = [
        Chart(
            f"threshold-{metric}",
            f"{title} at each threshold",
            axis,
            Axis(title, UNIT),
            report.lines(x, f"at_{metric}") + _points(report, models, own, metric),
        )
        for metric, title in (("precision", "Precision"), ("recall", "Recall"), ("f1", "F1"))
    ]
    yield Figure(
        "What each threshold would give. Flagging fewer rows trades recall for precision.",
        charts,
        report.legend(models),
    )
    gain = Chart(
        "gain",
        "Positives found against rows flagged",
        Axis("Share of rows flagged", UNIT),
        Axis("Share of positives found", UNIT),
        [DIAGONAL, *report.lines("flagged", "recall")],
        title=Cell("Gain"),
    )
    purity = Chart(
        "top-precision",
        "Precision against rows flagged",
        gain.x,
        Axis("Precision", UNIT),
        report.lines("flagged", "precision"),
        title=Cell("Precision at the top"),
    )
    caption, charts = (
        "Working down from the highest score: how soon the positives are found, and how pure the flagged rows are.",
        [gain, purity],
    )
    if costed := report.having("at_cost"):
        lines = report.lines(x, "at_cost") + _points(report, models, own, "cost")
        charts.append(
            Chart(
                "cost",
                "Cost per row at each threshold",
                axis,
                Axis("Cost per row", extent([[0], *(line.y for line in lines)])),
                lines,
                title=Cell("Cost"),
            )
        )
        caption += (
            " The cheapest threshold is picked on this test set, so its cost is optimistic: confirm it on other rows."
        )
    yield Figure(caption, charts, report.legend(models))
    head = [Cell(f"Top {percent(share or 0)}", number=True) for share in having[models[0]]["top_share"]]
    rows = [
        [report.name(m, length=60), *(Cell(f"{share or 0:.1%}", number=True) for share in s["top_recall"])]
        for m, s in having.items()
    ]
    for row, series in zip(rows, costed.values(), strict=False):
        threshold, cost = series["cheapest"]
        row.append(
            Cell(
                report.digits("cost")(cost),
                "flagging nothing" if threshold is None else f"from {plain(threshold, 4)}",
                number=True,
            )
        )
    yield Table([Cell("Positives found in the"), *head, *[Cell("Lowest cost", number=True)] * bool(costed)], rows)


def _distribution(report: Report, model: str, series: dict[str, Series], top: float) -> Chart:
    edges = series["score_edges"]
    own = Style("positive", report.style(model).colour if model != report.baseline or not report.several else "#1b2430")
    lines = [
        steps(edges, series["score_negative"], NEGATIVE, filled=True),
        steps(edges, series["score_positive"], own, filled=True),
    ]
    lines.append(Line(series["threshold"] * 2, [0, top], Style("threshold", "#1b2430", (2, 2)), width=0.7))
    return Chart(
        "scores",
        "The scores of positive and of negative rows",
        Axis("Score", extent([edges], 0.02)),
        Axis("Share of the class", (0, top)),
        lines,
        title=report.name(model, length=60),
    )
