"""How well the scores rank the rows, and whether they can be taken as probabilities."""

from collections.abc import Iterator, Mapping

from reporter.core.text import Digits
from reporter.report import Axis, Block, Cell, Chart, Figure, Line, Report, Table, extent, guide
from reporter.results.rows import Series

UNIT = (-0.02, 1.02)
DIAGONAL = guide([0, 1], [0, 1])


def own_points(report: Report, across: Mapping[str, float | None], metric: str) -> list[Line]:
    """Where each model stands at its own threshold."""
    return [
        Line([x], [report.results.value(model, metric)], report.style(model), markers=True, label="its own labels")
        for model, x in across.items()
    ]


def ranking(report: Report) -> Iterator[Block]:
    if ranked := list(report.having("fpr")):
        caption = (
            "A higher ROC or precision curve is better at every threshold; "
            "grey lines are guessing, and markers show each model's own labels."
        )
        if report.results.positive is None:
            caption += " The curves average the classes, each against the rest."
        charts = [_roc(report, ranked), _precision_recall(report, ranked)]
        yield Figure(caption + report.left_out(report.featured), charts, report.legend(ranked))
    if calibrated := report.having("calibration_stated"):
        yield Figure(
            f"A calibrated model follows the diagonal, within its {report.level} band: "
            f"what it calls 30% likely happens 30% of the time.{report.left_out(report.featured)}",
            [_calibration(report, calibrated)],
            report.legend(calibrated),
            ["ece"],
            _calibration_errors(report, calibrated),
        )


def _averaged(report: Report, metric: str) -> str:
    return f"{metric}_macro" if report.results.positive is None else metric


def _roc(report: Report, models: list[str]) -> Chart:
    own = own_points(report, {model: report.results.value(model, "fpr") for model in models}, "recall")
    return Chart(
        "roc",
        f"ROC curves: recall against the false positive rate. {report.in_words(_averaged(report, 'roc_auc'), models)}",
        Axis("False positive rate", UNIT),
        Axis("Recall", UNIT),
        [DIAGONAL, *report.lines("fpr", "recall"), *own],
        title=Cell("ROC"),
    )


def _precision_recall(report: Report, models: list[str]) -> Chart:
    results = report.results
    guessing = [guide([0, 1], [item["share"]] * 2) for item in results.classes if item["label"] == results.positive]
    recalls = {model: results.value(model, _averaged(report, "recall")) for model in models}
    return Chart(
        "precision-recall",
        f"Precision against recall. {report.in_words(_averaged(report, 'average_precision'), models)}",
        Axis("Recall", UNIT),
        Axis("Precision", UNIT),
        [*guessing, *report.lines("recall", "precision"), *own_points(report, recalls, _averaged(report, "precision"))],
        title=Cell("Precision and recall"),
    )


def _calibration(report: Report, calibrated: dict[str, dict[str, Series]]) -> Chart:
    lines = [
        Line(
            series["calibration_stated"],
            series["calibration_observed"],
            report.style(model),
            series["calibration_low"],
            series["calibration_high"],
            markers=True,
        )
        for model, series in reversed(calibrated.items())
    ]
    limits = extent([[0], *(line.x for line in lines), *(line.high for line in lines)], 0.02)
    return Chart(
        "calibration",
        f"The share observed against the probability stated. {report.in_words('ece', calibrated)}",
        Axis("Probability of top class" if report.results.positive is None else "Predicted probability", limits),
        Axis("Observed share", limits),
        [DIAGONAL, *lines],
        title=Cell("Calibration"),
    )


def _calibration_errors(report: Report, calibrated: dict[str, dict[str, Series]]) -> Table:
    rows = [
        [
            report.name(model, length=40),
            Cell(Digits(-3)(report.results.value(model, "ece")), number=True),
            Cell(Digits(-3)(series["calibration_chance"][0]), number=True),
        ]
        for model, series in calibrated.items()
    ]
    note = "“By chance” is what a calibrated model would score on this many rows. Far above it, recalibrate."
    head = [Cell("Model"), report.heading("ece"), Cell("By chance", number=True)]
    return Table(head, rows, note, title="Distance from the diagonal")
