"""Confusion matrices, in which the mistakes stand out."""

import heapq
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from reporter.core.text import percent
from reporter.report import Block, Cell, Heading, Matrices, Report, Table
from reporter.results.rows import Confusion
from reporter.tasks.classification.class_sections import weakest, weakest_note

MAX_CLASSES = 12
MAX_WITH_SHARES = 6  # columns; more leave room for the counts only
MAX_PAIRS = 6
OUTCOMES = {(True, True): "TP", (True, False): "FN", (False, True): "FP", (False, False): "TN"}
PAGE, CHARACTER, LARGEST_SIDE = 54.5, 0.47, 5.2  # in units of the font's size


@dataclass(frozen=True)
class _Layout:
    across: int
    side: float
    names_width: float
    numbered: bool  # the columns, where their names do not fit


def confusion(report: Report) -> Iterator[Block]:
    results = report.results
    stored = {matrix["model"]: matrix for matrix in report.deciding(results.confusion)}
    matrices = [stored[model] for model in report.featured if model in stored]
    if not matrices:
        return
    shown = weakest(report, MAX_CLASSES)
    drawn = matrices if len(shown) == len(results.classes) else matrices[:1]
    tables = [_matrix(report, matrix, shown) for matrix in drawn]
    layout = _layout(tables)
    worst = max((cell.shade or 0 for table in tables for row in table.rows for cell in row if cell.mistake), default=0)
    yield Matrices(
        "confusion",
        _caption(report, shown) + report.left_out([matrix["model"] for matrix in drawn]),
        [
            (report.name(matrix["model"], length=60), _finished(table, layout, worst))
            for matrix, table in zip(drawn, tables, strict=True)
        ],
        layout.across,
        layout.side,
        layout.names_width,
    )
    if len(results.classes) > 3:
        yield from _confused_pairs(report, matrices)


def _caption(report: Report, shown: Sequence[int]) -> str:
    sentences = [
        "Rows are the actual class and columns the predicted one. Mistakes are red, and darker where they are a "
        "larger share of their row."
    ]
    if report.results.weighted:
        sentences.append("Counts are sums of weights.")
    if any(len(info["runs"]) > 1 for info in report.results.models):
        sentences.append("Counts are means over the runs.")
    if report.results.positive is not None:
        sentences.append("TP and TN are true positives and negatives; FP are false alarms and FN misses.")
    return " ".join(sentences) + weakest_note(report, shown)


def amount(value: float, short: bool = False) -> str:
    """A count, which can be a sum of weights or a mean."""
    if short and value >= 100_000:
        return f"{value / 1e3:.0f}k" if value < 999_500 else f"{value / 1e6:.3g}M" if value < 1e9 else f"{value:.1e}"
    return f"{value:,.0f}" if value >= 100 or value == int(value) else f"{value:.3g}"


def _matrix(report: Report, matrix: Confusion, shown: list[int]) -> Table:
    """Cells are shaded by their share of the row. Predicted labels with no column of their own count as "other"."""
    labels, classes = matrix["labels"], len(report.results.classes)
    strays = list(range(classes, len(labels)))
    columns = shown + strays if len(strays) <= 2 and len(shown) == classes else shown
    rest = [k for k in range(len(labels)) if k not in columns]
    head = [Cell("Actual"), *(Cell(report.label(labels[k], 40)) for k in columns)]
    rows = []
    for actual in shown:
        counts = matrix["counts"][actual]
        cells = [_cell(counts[k], sum(counts), k != actual, _outcome(report, actual, k), len(columns)) for k in columns]
        if rest:
            cells.append(_cell(sum(counts[k] for k in rest), sum(counts), True, "", len(columns)))
        rows.append([Cell(report.label(labels[actual], 40)), *cells])
    if rest:
        head.append(Cell("other"))
    kind = "matrix fine" if len(columns) > MAX_WITH_SHARES else "matrix"
    return Table(head, rows, kind=kind, over=[Cell(), Cell("Predicted", span=len(head) - 1)])


def _outcome(report: Report, actual: int, predicted: int) -> str:
    classes, positive = report.results.classes, report.results.positive
    if positive is None or predicted >= len(classes):
        return ""
    return OUTCOMES[classes[actual]["label"] == positive, classes[predicted]["label"] == positive]


def _cell(value: float, total: float, mistake: bool, outcome: str, columns: int) -> Cell:
    share = value / total if total else 0
    shown = round(value, 1) if total >= 10 and value >= 0.05 else value  # a mean over runs, or a sum of weights
    cell = Cell(amount(shown, columns > 2), faint=not value, shade=share, mistake=mistake and value > 0)
    if columns > MAX_WITH_SHARES:
        return cell if value else replace(cell, text="·")
    parts = [outcome] if outcome else []
    if value or (outcome and total):
        parts.append(f"{share:.0%}" if 0.0095 <= share < 0.995 else percent(share))
    return replace(cell, below=" · ".join(parts))


def _layout(tables: Sequence[Table]) -> _Layout:
    """As many across as leave each cell room for its numbers."""
    columns = max(len(table.head) - 1 for table in tables)
    cells = [cell for table in tables for row in table.rows for cell in row[1:]]
    digit = 0.42 if columns > MAX_WITH_SHARES else 0.55
    needed = max(2.0, *(0.45 + max(digit * len(cell.text), 0.44 * len(cell.below)) for cell in cells))
    names = [cell.text for table in tables for cell in table.head[1:]]
    longest, longest_word = max(map(len, names)), max(len(word) for name in names for word in name.split(" "))

    def arranged(across: int) -> _Layout:
        names_width = min(max(3.4, 1.2 + CHARACTER * longest), 6.4 if across == 3 else 9.0 if across == 2 else 14.0)
        side = min((PAGE / across - 1 - names_width) / columns - 0.12, max(needed, min(LARGEST_SIDE, 32 / columns)))
        return _Layout(across, side, names_width, max(longest_word, longest / 2) * CHARACTER > side + 0.1)

    options = [arranged(across) for across in (3, 2, 1) if across <= len(tables)]
    return next((layout for layout in options if layout.side >= needed), options[-1])


def _finished(table: Table, layout: _Layout, worst: float) -> Table:
    """The worst mistake of all the matrices gets the full shade, and the root keeps rarer ones in sight."""
    rows = [
        [replace(cell, shade=math.sqrt((cell.shade or 0) / worst)) if cell.mistake else cell for cell in row]
        for row in table.rows
    ]
    head = list(table.head)
    for number, row in enumerate(rows if layout.numbered else [], 1):
        head[number], row[0] = Cell(str(number)), Cell(f"{number}. {row[0].text}")
    return replace(table, head=head, rows=rows)


def _confused_pairs(report: Report, matrices: Sequence[Confusion]) -> Iterator[Block]:
    first, size = matrices[0], len(report.results.classes)
    mistakes = ((n, -a, -p) for a, row in enumerate(first["counts"]) for p, n in enumerate(row[:size]) if n and a != p)
    rows = []
    for _, *pair in heapq.nlargest(MAX_PAIRS, mistakes):
        actual, predicted = (-index for index in pair)
        counts = [matrix["counts"][actual] for matrix in matrices]
        cells = [
            Cell(f"{amount(row[predicted])} ({percent(row[predicted] / sum(row))})", number=True) for row in counts
        ]
        rows.append([*(Cell(report.label(first["labels"][k])) for k in (actual, predicted)), *cells])
    if rows:
        yield Heading("Most confused pairs")
        names = (report.name(matrix["model"], number=True, length=40) for matrix in matrices)
        note = "The first model's most frequent mistakes, with their share of the actual class."
        yield Table([Cell("Actual"), Cell("Predicted"), *names], rows, note)
