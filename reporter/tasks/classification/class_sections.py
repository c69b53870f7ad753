"""Tables with a row for each class."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from reporter.core.text import Digits
from reporter.report import Block, Cell, Paragraph, Report, Table, count_cell
from reporter.results.rows import Change

MAX_CLASSES = 20
MAX_CHANGED_CLASSES = 10
MAX_MODELS_ACROSS = 3


def weakest(report: Report, most: int) -> list[int]:
    """The indices of all classes or, of too many, of those that the leader does worst on."""
    results, classes = report.results, report.results.classes
    if len(classes) <= most:
        return list(range(len(classes)))
    metric = "f1" if results.metric(report.leader, "f1", classes[0]["label"]) else "roc_auc"
    keys = [
        (not item["rows"], results.value(report.leader, metric, item["label"]) or 0, -item["rows"]) for item in classes
    ]
    return sorted(range(len(classes)), key=keys.__getitem__)[:most]


def weakest_note(report: Report, shown: Sequence[int]) -> str:
    total = len(report.results.classes)
    return f" These are the leader's {len(shown)} weakest of {total:,} classes." if len(shown) < total else ""


def classes(report: Report) -> Iterator[Block]:
    results = report.results
    metrics: list[str] = [metric for metric in ("precision", "recall", "f1") if metric in results.catalogue]
    if not metrics and results.task == "multilabel":
        metrics = ["roc_auc"]
    if not (results.classes and metrics):
        return
    shown = weakest(report, MAX_CLASSES)
    yield Paragraph(
        f"Each class against the rest, with {report.level} intervals. Low precision means false alarms, and low "
        f"recall missed rows.{weakest_note(report, shown)}{report.left_out(report.featured)}",
        lead=True,
    )
    models = report.featured
    across = math.ceil(len(models) / math.ceil(len(models) / MAX_MODELS_ACROSS))
    for start in range(0, len(models), across):
        yield _classes_table(report, models[start : start + across], metrics, shown)


def _classes_table(report: Report, models: Sequence[str], metrics: Sequence[str], shown: Sequence[int]) -> Table:
    rows = []
    for item in (report.results.classes[k] for k in shown):
        values = (report.value(model, metric, item["label"]) for model in models for metric in metrics)
        narrow = (replace(cell, below=cell.below.replace("0.", ".").replace("1.000", "1")) for cell in values)
        rows.append([Cell(report.label(item["label"])), count_cell(item["rows"]), *narrow])
    headings = [replace(report.heading(metric), text=report.title(metric)) for metric in metrics]
    undefined = any(cell.text == "n/a" for row in rows for cell in row[2:])
    names = [report.name(model, span=len(metrics), length=40) for model in models]
    return Table(
        [Cell("Class"), Cell("Rows", number=True), *headings * len(models)],
        rows,
        "n/a: no row has the class or is predicted as it, or the model gives no labels." if undefined else "",
        kind="dense",
        over=[Cell(span=2), *names] if report.several else (),
        sortable=len(rows) > 2,
    )


def changes(report: Report) -> Iterator[Block]:
    """Continues the shared section with the rows fixed and broken."""
    results = report.results
    stored = {change["model"]: change for change in report.deciding(results.changes)}
    moved = [stored[model] for model in report.challengers if model in stored]
    if not moved:
        return
    everything = range(len(results.classes))
    shown, note = list(everything), ""
    if len(shown) > MAX_CHANGED_CLASSES:
        shown.sort(key=lambda k: min(change["fixed"][k] - change["broken"][k] for change in moved))
        shown = shown[:MAX_CHANGED_CLASSES]
        note = f"The {len(shown)} of {len(everything):,} classes that lose most; all are in results.json."
    if results.task == "multilabel":
        what = "An actual label is fixed where the baseline misses it and the model finds it"
    else:
        what = "A row is fixed where the baseline gets it wrong and the model right"
    yield Paragraph(f"{what}, and broken the other way round. A small net change can hide much churn.", lead=True)
    headings = [Cell("Fixed", number=True), Cell("Broken", number=True), Cell("Net", number=True, better="higher")]
    yield Table(
        [Cell("Actual class"), Cell("Rows", number=True), *headings * len(moved)],
        [_changed(report, report.label(results.classes[k]["label"]), [k], moved) for k in shown],
        note,
        kind="dense",
        over=[Cell(span=2), *(report.name(change["model"], span=3, length=40) for change in moved)],
        sortable=len(shown) > 2,
        total=_changed(report, "All classes", everything, moved),
    )


def _changed(report: Report, name: str, classes: Sequence[int], moved: Sequence[Change]) -> list[Cell]:
    cells = [Cell(name), count_cell(sum(report.results.classes[k]["rows"] for k in classes))]
    for change in moved:
        fixed, broken = (sum(counts[k] for k in classes) for counts in (change["fixed"], change["broken"]))
        net = Cell(Digits(0)(fixed - broken, sign=True), number=True, sort=fixed - broken, strong=True)
        cells += [count_cell(fixed), count_cell(broken), net]
    return cells
