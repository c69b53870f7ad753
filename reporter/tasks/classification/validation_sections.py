"""What a model review asks of a classifier: its threshold, Gini, KS, their stability, and the lift table."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from reporter.core.text import Digits, listing, plain, shorten
from reporter.report import Block, Cell, Paragraph, Report, Table
from reporter.results.results import ALL
from reporter.results.rows import UsedThreshold
from reporter.tasks.classification.confusion_sections import amount
from reporter.tasks.classification.cuts import flagging, written
from reporter.tasks.classification.stability import LARGE, MODERATE, by_chance

FIGURES = ("gini", "ks", "selection_rate", "psi")
MAX_MODELS = 10
MAX_SETS = 12
MAX_ROWS = 36
PSI_DIGITS = Digits(-3)


def decisions(report: Report) -> Iterator[Block]:
    """Where the config sets a threshold or costs."""
    results, models = report.results, report.leading(MAX_MODELS)
    if costs := results.costs:
        yield Paragraph(
            f"A false positive costs {plain(costs['false_positive'], 12)} and a false negative "
            f"{plain(costs['false_negative'], 12)}.",
            lead=True,
        )
    used = results.thresholds if results.decide_on == ALL else report.deciding(results.thresholds)
    if all(row["default"] for row in used):
        return
    rows = []
    for model in models:
        own = [row for row in used if row["model"] == model]
        texts = _threshold_texts(own, results.scale_of(model)) if own else ("", "The file's own labels stand.")
        rows.append([report.name(model, length=60), *map(Cell, texts)])
    note = "Pasted into the config as the model's “threshold”, a number flags the same rows." + report.left_out(models)
    yield Table([Cell("Model"), Cell("Flags scores"), Cell("Where it came from")], rows, note)


def _threshold_texts(used: Sequence[UsedThreshold], scale: str | None) -> tuple[str, str]:
    """Where runs or test sets have thresholds of their own, each is named."""
    runs, thresholds = ({row[key] for row in used} for key in ("run", "threshold"))
    by_set = len({(row["run"], row["threshold"]) for row in used}) > len(runs)

    def text(row: UsedThreshold) -> str:
        run = f" in run {shorten(row['run'] or '', 20)}" if len(runs) > 1 and len(thresholds) > 1 else ""
        where = f" on {shorten(row['test_set'] or '', 30)}" if by_set else ""
        return flagging(row["threshold"], scale) + run + where

    origin = used[0]["origin"]
    return listing(dict.fromkeys(map(text, used)), 5), f"{origin[0].upper()}{origin[1:]}."


def validation(report: Report) -> Iterator[Block]:
    results = report.results
    if "gini" not in results.catalogue:
        return
    sets = _sets_shown(report)
    models = [model for model in report.few(max(MAX_ROWS // max(len(sets), 1), 2)) if results.metric(model, "gini")]
    metrics = [metric for metric in FIGURES if metric in results.catalogue]
    yield Paragraph(_introduction(report) + report.left_out(models), lead=True)
    head = [Cell("Model"), Cell("Test set")] if sets else [Cell("Model")]
    rows = [row for model in models for row in _rows(report, model, sets, metrics)]
    rest = len(results.test_sets) - len(sets)
    note = f"The other {rest} test sets are in results.json." if sets and rest else ""
    yield Table([*head, *map(report.heading, metrics)], rows, note, kind="even")


def _sets_shown(report: Report) -> list[str]:
    """None where there is only one."""
    names = [info["name"] for info in report.results.test_sets]
    shown = [name for at, name in enumerate(names) if at < MAX_SETS or name == report.results.deciding_set]
    return shown if len(names) > 1 else []


def _rows(report: Report, model: str, sets: Sequence[str], metrics: Sequence[str]) -> Iterator[list[Cell]]:
    name = report.name(model, length=60)
    if not sets:
        yield [name, *(_figure(report, model, metric) for metric in metrics)]
    for at, test_set in enumerate(sets):
        own, title = (
            report.within(test_set),
            Cell(shorten(test_set, 40), strong=test_set == report.results.deciding_set),
        )
        yield [Cell() if at else name, title, *(_figure(own, model, metric) for metric in metrics)]


def _figure(report: Report, model: str, metric: str) -> Cell:
    cell = replace(report.value(model, metric), mark="")
    if metric != "psi":
        return cell
    value = report.results.value(model, metric)
    if report.results.deciding_set == report.results.test_sets[0]["name"]:
        return Cell("reference", number=True, faint=True)
    return replace(cell, text=PSI_DIGITS(value), strong=(value or 0) >= MODERATE)


def _introduction(report: Report) -> str:
    results = report.results
    text = f"How well the scores separate the classes, with {report.level} intervals: 0 is guessing and 1 is perfect."
    if "psi" not in results.catalogue:
        return text
    first, *others = results.test_sets
    chance = by_chance(results, min(info["rows"] for info in others), 1 - results.confidence)
    return (
        f"{text} PSI is how far they have moved since “{shorten(first['name'])}”. From {MODERATE}, in bold, it "
        f"calls for a look, and {LARGE} is a large shift. On this many independent rows, chance alone gives up to "
        f"{PSI_DIGITS(chance)}."
    )


def lift(report: Report) -> Iterator[Block]:
    """Of the best model that has scores."""
    results = report.results
    every = report.deciding(results.lift)
    model = next((model for model in report.featured if any(band["model"] == model for band in every)), None)
    if model is None:
        return
    bands = [band for band in every if band["model"] == model]
    rows = [
        [
            Cell(str(band["band"])),
            *(
                Cell(text, number=True)
                for text in (
                    written(band["threshold"]),
                    amount(band["rows"]),
                    amount(band["positives"]),
                    f"{band['positives'] / band['rows']:.1%}",
                    f"{band['lift']:.2f}",
                    f"{band['captured']:.1%}",
                )
            ),
        ]
        for band in bands
    ]
    edge = "Scores up to" if results.scale_of(model) == "reversed" else "Scores from"
    titles = (edge, "Weight" if results.weighted else "Rows", "Positives", "Rate", "Lift", "Captured so far")
    note = (
        "The rows in tenths, most likely positive first. Lift is a band's rate of positives over that of all rows, and "
        "the last column adds up to the gain chart."
    )
    if len(bands) < 10:
        note += " Rows with one score share a band, which leaves some bands empty."
    run = "" if bands[0]["run"] is None else f", run {shorten(bands[0]['run'], 20)}"
    head = [Cell("Band"), *(Cell(title, number=True) for title in titles)]
    yield Table(head, rows, note, kind="dense even", title=f"Lift of {report.short_name(model)}{run}")
