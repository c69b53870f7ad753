"""Confusion matrices and the table of classes."""

import heapq
from collections.abc import Iterator
from dataclasses import replace

from reporter.core.text import percent
from reporter.report.blocks import Block, Cell, Heading, Matrices, Paragraph, Table
from reporter.report.document import section
from reporter.report.view import View, count_cell
from reporter.results.rows import Confusion

MAX_MATRIX = 12
MAX_PAIRS = 6
MAX_CLASSES = 20
OUTCOMES = {(True, True): "TP", (True, False): "FN", (False, True): "FP", (False, False): "TN"}


def weakest(view: View, most: int) -> list[int]:
    """The indices of all classes or, of too many, of those that the leader does worst on."""
    classes = view.results.classes
    if len(classes) <= most:
        return list(range(len(classes)))
    metric = "f1" if view.results.metric(view.leader, "f1", classes[0]["label"]) else "roc_auc"
    scores = [view.results.value(view.leader, metric, item["label"]) for item in classes]
    return sorted(range(len(classes)), key=lambda k: (not classes[k]["rows"], scores[k] or 0, -classes[k]["rows"]))[
        :most
    ]


@section("Confusion matrices")
def confusion(view: View) -> Iterator[Block]:
    results = view.results
    classes = len(results.classes)
    wanted = view.few(5 if classes <= 3 else 3) if classes <= MAX_MATRIX else [view.leader]
    matrices = [matrix for matrix in results.confusion if matrix["model"] in wanted]
    if not matrices:
        return
    shown = weakest(view, MAX_MATRIX)
    tables = [(view.name(matrix["model"], length=60), _matrix(view, matrix, shown)) for matrix in matrices]
    width = max(len(table.head) - 1 for _, table in tables)
    caption = "Rows are the actual class and columns the predicted one. Shading and percentages are shares of the row."
    caption += " Counts are sums of weights." * results.weighted
    caption += " TP and TN are true positives and negatives; FP are false alarms and FN misses." * (
        results.task == "binary"
    )
    caption += f" These are the leader's {len(shown)} weakest of {classes:,} classes." * (len(shown) < classes)
    unshown = view.left_out([matrix["model"] for matrix in matrices]) * (len(results.confusion) > len(matrices))
    yield Matrices(tables, 3 if width <= 3 else 2 if width <= 6 else 1, caption + unshown)
    if classes > 3:
        yield from _confused_pairs(view)


def _amount(value: float, short: bool) -> str:
    if short and value >= 100_000:
        return f"{value / 1e3:.0f}k" if value < 1e6 else f"{value / 1e6:.3g}M" if value < 1e9 else f"{value:.1e}"
    return f"{value:,.0f}" if value >= 100 or value == int(value) else f"{value:.3g}"


def _matrix(view: View, matrix: Confusion, shown: list[int]) -> Table:
    labels, classes, positive = matrix["labels"], len(view.results.classes), view.results.positive
    strays = list(range(classes, len(labels)))
    columns = shown + strays * (len(strays) <= 2 and len(shown) == classes)
    rest = [k for k in range(len(labels)) if k not in columns]
    room = 24 if len(columns) <= 2 else 14 if len(columns) <= 6 else 12
    numbered = any(
        len(name := view.label(labels[k])) > room or max(map(len, name.split(" "))) > room * 0.6 for k in shown
    )
    head = [
        Cell(str(at + 1) if numbered and at < len(shown) else view.label(labels[k], 24)) for at, k in enumerate(columns)
    ]
    rows = []
    for at, actual in enumerate(shown):
        counts, total = matrix["counts"][actual], sum(matrix["counts"][actual])
        row = [Cell(f"{at + 1}. " * numbered + view.label(labels[actual], 40 if len(columns) > 6 else 26))]
        for k, value in [*((k, counts[k]) for k in columns), *[(-1, sum(counts[k] for k in rest))] * bool(rest)]:
            share = value / total if total else 0
            outcome = (
                f"{OUTCOMES[labels[actual] == positive, labels[k] == positive]} · "
                if positive is not None and 0 <= k < 2
                else ""
            )
            below = outcome + (f"{share:.0%}" if 0.0095 <= share < 0.995 else percent(share)) * bool(
                value or (outcome and total)
            )
            row.append(
                Cell(
                    _amount(value, len(columns) > 2) if value or len(columns) <= 6 else "·",
                    below.removesuffix(" · "),
                    faint=not value,
                    shade=share,
                )
            )
        rows.append(row)
    return Table([Cell(), *head, *[Cell("other")] * bool(rest)], rows, kind="matrix" + " numbered" * numbered)


def _confused_pairs(view: View) -> Iterator[Block]:
    matrices = [matrix for matrix in view.results.confusion if matrix["model"] in view.few(3)]
    first, size = matrices[0], len(view.results.classes)
    mistakes = ((n, -a, -p) for a, row in enumerate(first["counts"]) for p, n in enumerate(row[:size]) if n and a != p)
    rows = []
    for _, *pair in heapq.nlargest(MAX_PAIRS, mistakes):
        actual, predicted = (-index for index in pair)
        counts = [matrix["counts"][actual] for matrix in matrices]
        cells = [
            Cell(
                f"{_amount(row[predicted], False)} ({percent(row[predicted] / sum(row))})",
                number=True,
                sort=row[predicted],
            )
            for row in counts
        ]
        rows.append([*(Cell(view.label(first["labels"][k])) for k in (actual, predicted)), *cells])
    if rows:
        yield Heading("Most confused pairs")
        head = [
            Cell("Actual"),
            Cell("Predicted"),
            *(view.name(matrix["model"], number=True, length=40) for matrix in matrices),
        ]
        yield Table(head, rows, "The first model's most frequent mistakes, with their share of the actual class.")


@section("Classes")
def classes(view: View) -> Iterator[Block]:
    results = view.results
    metrics: list[str] = [metric for metric in ("precision", "recall", "f1") if metric in results.catalogue]
    if not results.classes or not (metrics := metrics or ["roc_auc"] * (results.task == "multilabel")):
        return
    models, shown = view.few(3), weakest(view, MAX_CLASSES)
    rows = []
    for item in (results.classes[k] for k in shown):
        values = (view.value(model, metric, item["label"]) for model in models for metric in metrics)
        rows.append(
            [
                Cell(view.label(item["label"])),
                count_cell(item["rows"]),
                *(replace(c, below=c.below.replace("0.", ".").replace("1.000", "1")) for c in values),
            ]
        )
    yield Paragraph(
        f"Each class against the rest, with {view.level} intervals. "
        "Low precision means false alarms, and low recall missed rows."
        + f" These are the leader's {len(shown)} weakest of {len(results.classes):,} classes."
        * (len(shown) < len(results.classes))
        + view.left_out(models),
        lead=True,
    )
    undefined = any(cell.text == "n/a" for row in rows for cell in row[2:])
    yield Table(
        [
            Cell("Class"),
            Cell("Rows", number=True),
            *(Cell(view.title(metric), number=True) for _ in models for metric in metrics),
        ],
        rows,
        "n/a: no row has the class or is predicted as it, or the model gives no labels." * undefined,
        kind="dense",
        over=[Cell(span=2), *(view.name(model, span=len(metrics), length=40) for model in models)] * view.several,
        sortable=len(rows) > 2,
    )
