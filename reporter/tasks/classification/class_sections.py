"""Confusion matrices and the table of classes."""

import heapq
from collections.abc import Iterator
from dataclasses import replace

from reporter.core.text import percent
from reporter.report import (
    Block,
    Cell,
    Heading,
    Matrices,
    Paragraph,
    Report,
    Table,
    count_cell,
)
from reporter.results.rows import Confusion

MAX_MATRIX = 12
MAX_PAIRS = 6
MAX_CLASSES = 20
MAX_CHANGED_CLASSES = 10
OUTCOMES = {(True, True): "TP", (True, False): "FN", (False, True): "FP", (False, False): "TN"}


def weakest(report: Report, most: int) -> list[int]:
    """The indices of all classes or, of too many, of those that the leader does worst on."""
    classes = report.results.classes
    if len(classes) <= most:
        return list(range(len(classes)))
    metric = "f1" if report.results.metric(report.leader, "f1", classes[0]["label"]) else "roc_auc"
    scores = [report.results.value(report.leader, metric, item["label"]) for item in classes]
    return sorted(range(len(classes)), key=lambda k: (not classes[k]["rows"], scores[k] or 0, -classes[k]["rows"]))[
        :most
    ]


def confusion(report: Report) -> Iterator[Block]:
    results = report.results
    classes = len(results.classes)
    wanted = report.few(5 if classes <= 3 else 3) if classes <= MAX_MATRIX else [report.leader]
    matrices = [matrix for matrix in report.deciding(results.confusion) if matrix["model"] in wanted]
    if not matrices:
        return
    shown = weakest(report, MAX_MATRIX)
    tables = [(report.name(matrix["model"], length=60), _matrix(report, matrix, shown)) for matrix in matrices]
    width = max(len(table.head) - 1 for _, table in tables)
    caption = "Rows are the actual class and columns the predicted one. Shading and percentages are shares of the row."
    caption += " Counts are sums of weights." * results.weighted
    caption += " TP and TN are true positives and negatives; FP are false alarms and FN misses." * (
        results.task == "binary"
    )
    caption += f" These are the leader's {len(shown)} weakest of {classes:,} classes." * (len(shown) < classes)
    unshown = report.left_out([matrix["model"] for matrix in matrices]) * (
        len(report.deciding(results.confusion)) > len(matrices)
    )
    yield Matrices(tables, 3 if width <= 3 else 2 if width <= 6 else 1, caption + unshown)
    if classes > 3:
        yield from _confused_pairs(report)


def _amount(value: float, short: bool) -> str:
    if short and value >= 100_000:
        return f"{value / 1e3:.0f}k" if value < 1e6 else f"{value / 1e6:.3g}M" if value < 1e9 else f"{value:.1e}"
    return f"{value:,.0f}" if value >= 100 or value == int(value) else f"{value:.3g}"


def _matrix(report: Report, matrix: Confusion, shown: list[int]) -> Table:
    labels, classes, positive = matrix["labels"], len(report.results.classes), report.results.positive
    strays = list(range(classes, len(labels)))
    columns = shown + strays * (len(strays) <= 2 and len(shown) == classes)
    rest = [k for k in range(len(labels)) if k not in columns]
    room = 24 if len(columns) <= 2 else 14 if len(columns) <= 6 else 12
    numbered = any(
        len(name := report.label(labels[k])) > room or max(map(len, name.split(" "))) > room * 0.6 for k in shown
    )
    head = [
        Cell(str(at + 1) if numbered and at < len(shown) else report.label(labels[k], 24))
        for at, k in enumerate(columns)
    ]
    rows = []
    for at, actual in enumerate(shown):
        counts, total = matrix["counts"][actual], sum(matrix["counts"][actual])
        row = [Cell(f"{at + 1}. " * numbered + report.label(labels[actual], 40 if len(columns) > 6 else 26))]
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


def _confused_pairs(report: Report) -> Iterator[Block]:
    matrices = [matrix for matrix in report.deciding(report.results.confusion) if matrix["model"] in report.few(3)]
    first, size = matrices[0], len(report.results.classes)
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
        rows.append([*(Cell(report.label(first["labels"][k])) for k in (actual, predicted)), *cells])
    if rows:
        yield Heading("Most confused pairs")
        head = [
            Cell("Actual"),
            Cell("Predicted"),
            *(report.name(matrix["model"], number=True, length=40) for matrix in matrices),
        ]
        yield Table(head, rows, "The first model's most frequent mistakes, with their share of the actual class.")


def classes(report: Report) -> Iterator[Block]:
    results = report.results
    metrics: list[str] = [metric for metric in ("precision", "recall", "f1") if metric in results.catalogue]
    if not results.classes or not (metrics := metrics or ["roc_auc"] * (results.task == "multilabel")):
        return
    models, shown = report.few(3), weakest(report, MAX_CLASSES)
    rows = []
    for item in (results.classes[k] for k in shown):
        values = (report.value(model, metric, item["label"]) for model in models for metric in metrics)
        rows.append(
            [
                Cell(report.label(item["label"])),
                count_cell(item["rows"]),
                *(replace(c, below=c.below.replace("0.", ".").replace("1.000", "1")) for c in values),
            ]
        )
    yield Paragraph(
        f"Each class against the rest, with {report.level} intervals. "
        "Low precision means false alarms, and low recall missed rows."
        + f" These are the leader's {len(shown)} weakest of {len(results.classes):,} classes."
        * (len(shown) < len(results.classes))
        + report.left_out(models),
        lead=True,
    )
    undefined = any(cell.text == "n/a" for row in rows for cell in row[2:])
    yield Table(
        [
            Cell("Class"),
            Cell("Rows", number=True),
            *(Cell(report.title(metric), number=True, metric=metric) for _ in models for metric in metrics),
        ],
        rows,
        "n/a: no row has the class or is predicted as it, or the model gives no labels." * undefined,
        kind="dense",
        over=[Cell(span=2), *(report.name(model, span=len(metrics), length=40) for model in models)] * report.several,
        sortable=len(rows) > 2,
    )


def changes(report: Report) -> Iterator[Block]:
    """Continues the shared section."""
    results, models = report.results, report.challengers[:3]
    moved = [change for change in report.deciding(results.changes) if change["model"] in models]
    if not moved:
        return
    order = list(range(len(results.classes)))
    if len(order) > MAX_CHANGED_CLASSES:
        order = sorted(order, key=lambda k: min(change["fixed"][k] - change["broken"][k] for change in moved))[
            :MAX_CHANGED_CLASSES
        ]

    def row(name: str, classes: range | list[int]) -> list[Cell]:
        cells = [Cell(name), count_cell(sum(results.classes[k]["rows"] for k in classes))]
        for change in moved:
            fixed, broken = (sum(counts[k] for k in classes) for counts in (change["fixed"], change["broken"]))
            net = Cell(f"{fixed - broken:+,}".replace("-", "−").replace("+0", "0"), number=True, strong=True)
            cells += [count_cell(fixed), count_cell(broken), net]
        return cells

    what = (
        "An actual label is fixed where the baseline misses it and the model finds it"
        if results.task == "multilabel"
        else "A row is fixed where the baseline gets it wrong and the model right"
    )
    yield Paragraph(f"{what}, and broken the other way round. A small net change can hide much churn.", lead=True)
    yield Table(
        [
            Cell("Actual class"),
            Cell("Rows", number=True),
            *(Cell(word, number=True) for _ in moved for word in ("Fixed", "Broken", "Net")),
        ],
        [
            *(row(report.label(results.classes[k]["label"]), [k]) for k in order),
            row("All classes", range(len(results.classes))),
        ],
        f"The {len(order)} of {len(results.classes):,} classes that lose most; all are in results.json."
        * (len(order) < len(results.classes)),
        kind="dense totalled",
        over=[Cell(span=2), *(report.name(change["model"], span=3, length=40) for change in moved)],
    )
