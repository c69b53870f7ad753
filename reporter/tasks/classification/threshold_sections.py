"""The scores of a binary task, and what each threshold on them would give."""

from collections.abc import Iterator
from dataclasses import dataclass

from reporter.core.text import Digits, listing, percent
from reporter.report import (
    INK,
    OTHER,
    Axis,
    Block,
    Cell,
    Chart,
    Figure,
    Line,
    Report,
    Slider,
    Style,
    Table,
    Track,
    extent,
    steps,
)
from reporter.results.rows import Series
from reporter.tasks.classification.confusion_sections import amount
from reporter.tasks.classification.cuts import flagging, written
from reporter.tasks.classification.ranking_sections import DIAGONAL, UNIT, own_points
from reporter.tasks.classification.validation_sections import lift

NEGATIVE = Style("negative", OTHER.colour)
THRESHOLD = Style("guide", INK.colour, (2, 2))
PRINTED_RECALLS = (0.1, 0.25, 0.5, 0.75, 0.9, 0.97)
COUNTS = {"TP": "True positives", "FP": "False positives", "FN": "False negatives", "TN": "True negatives"}
RATES = ("Flagged", "Precision", "Recall", "False positive rate", "F1")
SHORT = 150  # the height of a chart that needs less
SHARE = Digits(-3)
Scored = dict[str, dict[str, Series]]  # each model's series


def thresholds(report: Report) -> Iterator[Block]:
    scored = report.having("at_threshold")
    if not scored:
        return
    yield _distributions(report, scored)
    yield _by_threshold(report, scored)
    if cut := report.having("cut_threshold"):
        yield _slider(report, cut)
        yield _threshold_table(report, *next(iter(cut.items())))
    yield _from_the_top(report, scored)
    yield _top_table(report, scored)
    yield from lift(report)


def _distributions(report: Report, scored: Scored) -> Figure:
    top = extent([[0], *(series[key] for series in scored.values() for key in ("score_positive", "score_negative"))])[1]
    caption = (
        f"How the scores of “{report.label(report.results.positive or '')}” rows (dark or in colour) and of the "
        "others (light grey) are spread. The less they overlap, the better."
    )
    if any(series["threshold"][0] is not None for series in scored.values()):
        caption += " The dotted line is the threshold."
    charts = [_distribution(report, model, series, top) for model, series in scored.items()]
    return Figure(caption + report.left_out(report.featured), charts)


def _distribution(report: Report, model: str, series: dict[str, Series], top: float) -> Chart:
    edges = series["score_edges"]
    colour = INK.colour if report.several and model == report.baseline else report.style(model).colour
    lines = [
        steps(edges, series["score_negative"], NEGATIVE, filled=True, label="negative rows"),
        steps(edges, series["score_positive"], Style("positive", colour), filled=True, label="positive rows"),
        Line(series["threshold"] * 2, [0, top], THRESHOLD, width=0.7),
    ]
    return Chart(
        "scores",
        f"The scores of positive and negative rows. {report.in_words('roc_auc', [model])} At 1, none would overlap.",
        Axis("Score", extent([edges], 0.02)),
        Axis("Share of the class", (0, top)),
        lines,
        title=report.name(model, length=60),
        height=SHORT,
    )


def _by_threshold(report: Report, scored: Scored) -> Figure:
    """Scores on different scales share no axis but the share of rows that they flag."""
    scales = set(map(report.results.scale_of, scored))
    spans = {(series["score_edges"][0], series["score_edges"][-1]) for series in scored.values()}
    shared = spans == {(0, 1)} and "reversed" not in scales
    threshold = "Threshold, as a probability" if "logit" in scales else "Threshold"
    x, axis = ("at_threshold", threshold) if shared else ("at_flagged", "Share of rows flagged")
    own = {model: series["threshold"][0] for model, series in scored.items() if shared}
    titles = {"precision": "Precision", "recall": "Recall", "f1": "F1"}
    if report.having("at_cost"):
        titles["cost"] = "Cost per row"
    charts = []
    for metric, title in titles.items():
        lines = report.lines(x, f"at_{metric}") + own_points(report, own, metric)
        limits = extent([[0], *(line.y for line in lines)]) if metric == "cost" else UNIT
        point = _peaks(report, scored, metric) if metric in ("f1", "cost") else _at_own(report, scored, metric)
        alt = f"{title} at each threshold. {point}"
        charts.append(Chart(f"threshold-{metric}", alt, Axis(axis, UNIT), Axis(title, limits), lines, height=SHORT))
    caption = "What each threshold would give. Flagging fewer rows trades recall for precision."
    return Figure(caption, charts, report.legend(scored))


def _at_own(report: Report, scored: Scored, metric: str) -> str:
    words = report.in_words(metric, scored)
    return f"At the models' own thresholds: {words}" if words else "No model has a threshold of its own."


def _peaks(report: Report, scored: Scored, metric: str) -> str:
    best = min if metric == "cost" else max
    peaks = {model: best(value or 0 for value in series[f"at_{metric}"]) for model, series in scored.items()}
    return f"Its best value is {listing(f'{peak:.3g} for {report.short_name(m, 40)}' for m, peak in peaks.items())}."


@dataclass(frozen=True)
class _Cut:
    """What one threshold gives."""

    threshold: float
    tp: float
    fp: float
    fn: float
    tn: float
    cost: float | None
    own: bool
    cheapest: bool

    @property
    def recall(self) -> float:
        return self.tp / (self.tp + self.fn)

    @property
    def tag(self) -> str:
        return ", ".join(tag for tag, applies in (("in use", self.own), ("cheapest", self.cheapest)) if applies)

    def texts(self, report: Report) -> list[str]:
        """In the order of `COUNTS` and `RATES`, and then the cost."""
        flagged = self.tp + self.fp
        precision = self.tp / flagged if flagged else None
        rates = (precision, self.recall, self.fp / (self.fp + self.tn), 2 * self.tp / (flagged + self.tp + self.fn))
        texts = [*map(amount, (self.tp, self.fp, self.fn, self.tn)), f"{flagged / (flagged + self.fn + self.tn):.1%}"]
        texts += map(SHARE, rates)
        return texts if self.cost is None else [*texts, _cost(report, self.cost)]


def _cost(report: Report, cost: float | None) -> str:
    digits = report.digits("cost") if "cost" in report.results.catalogue else Digits.fitting([cost])
    return digits(cost)


def _cuts(series: dict[str, Series]) -> list[_Cut]:
    positives, negatives = (total or 0 for total in series["cut_totals"])
    thresholds, hits, alarms = ([value or 0 for value in series[f"cut_{key}"]] for key in ("threshold", "tp", "fp"))
    costs = series.get("cut_cost", [None] * len(thresholds))
    own, cheapest = series["cut_own"][0], series.get("cheapest", [None])[0]
    return [
        _Cut(at, tp, fp, max(positives - tp, 0), max(negatives - fp, 0), cost, at == own, at == cheapest)
        for at, tp, fp, cost in zip(thresholds, hits, alarms, costs, strict=True)
    ]


def _slider(report: Report, cut: Scored) -> Slider:
    tracks = []
    for model, series in cut.items():
        cuts = _cuts(series)
        positions = [f"{written(at.threshold)} ({at.tag})" if at.tag else written(at.threshold) for at in cuts]
        start = next((k for k, at in enumerate(cuts) if at.own), len(cuts) // 2)
        tracks.append(Track(report.name(model, length=60), positions, [at.texts(report) for at in cuts], start))
    outputs = [*COUNTS.values(), *RATES, "Cost per row"][: len(tracks[0].values[0])]
    return Slider("Move the threshold to see what it would give on these rows.", "Threshold", outputs, tracks)


def _threshold_table(report: Report, model: str, series: dict[str, Series]) -> Table:
    cuts = _cuts(series)

    def nearest(recall: float) -> _Cut:
        """Of those about as near, the one with the fewest digits."""
        return min(cuts, key=lambda at: abs(at.recall - recall) + 0.015 * len(written(at.threshold)))

    chosen = {*map(nearest, PRINTED_RECALLS), *(at for at in cuts if at.tag)}
    rows = [
        [Cell(written(at.threshold), at.tag, strong=at.own), *(Cell(text, number=True) for text in at.texts(report))]
        for at in cuts
        if at in chosen
    ]
    headings = [*COUNTS, *RATES, "Cost per row"][: len(rows[0]) - 1]
    side = "at most" if report.results.scale_of(model) == "reversed" else "at least"
    note = f"A row is flagged if its score is {side} the threshold. One picked here will do a little worse on new rows."
    return Table(
        [Cell("Threshold"), *(Cell(heading, number=True) for heading in headings)],
        rows,
        note,
        kind="dense",
        title=f"Some thresholds for {report.short_name(model)}",
    )


def _from_the_top(report: Report, scored: Scored) -> Figure:
    flagged = Axis("Share of rows flagged", UNIT)
    tenth = {model: series["top_recall"][series["top_share"].index(0.1)] or 0 for model, series in scored.items()}
    found = listing(f"{percent(share)} for {report.short_name(model, 40)}" for model, share in tenth.items())
    prevalence = next(item["share"] for item in report.results.classes if item["label"] == report.results.positive)
    purity = listing(
        f"{percent(min(10 * share * prevalence, 1))} for {report.short_name(m, 40)}" for m, share in tenth.items()
    )
    charts = [
        Chart(
            "gain",
            f"Positives found against rows flagged. The top 10% of rows hold {found}.",
            flagged,
            Axis("Share of positives found", UNIT),
            [DIAGONAL, *report.lines("flagged", "recall")],
            title=Cell("Gain"),
            height=SHORT,
        ),
        Chart(
            "top-precision",
            f"Precision against rows flagged. In the top 10% of rows it is {purity}.",
            flagged,
            Axis("Precision", UNIT),
            report.lines("flagged", "precision"),
            title=Cell("Precision at the top"),
            height=SHORT,
        ),
    ]
    caption = (
        "Working down from the highest score: how soon the positives are found, and how pure the flagged rows are."
    )
    return Figure(caption, charts, report.legend(scored))


def _top_table(report: Report, scored: Scored) -> Table:
    shares = next(iter(scored.values()))["top_share"]
    head = [Cell("Positives found in the"), *(Cell(f"Top {percent(share or 0)}", number=True) for share in shares)]
    rows = [
        [report.name(model, length=60), *(Cell(f"{share or 0:.1%}", number=True) for share in series["top_recall"])]
        for model, series in scored.items()
    ]
    if not report.having("cheapest"):
        return Table(head, rows)
    for row, (model, series) in zip(rows, scored.items(), strict=True):
        threshold, cost = series["cheapest"]
        where = "flagging nothing" if threshold is None else flagging(threshold, report.results.scale_of(model))
        row.append(Cell(_cost(report, cost), where, number=True))
    note = "The cheapest threshold is picked on this test set, so its cost is optimistic: confirm it on other rows."
    return Table([*head, Cell("Lowest cost", number=True)], rows, note)
