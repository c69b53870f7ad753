"""What graded rows add to a report."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from reporter.core.text import Digits, listing, plain, shorten
from reporter.report import (
    Axis,
    Block,
    Cell,
    Chart,
    Figure,
    Line,
    Paragraph,
    Presentation,
    Report,
    Section,
    Table,
    count_cell,
    extent,
    guide,
    steps,
)
from reporter.results.rows import Comparison, Series

MAX_LISTED = 12
MAX_ITEMS = 1e7  # past this, the number of items needed is of no use


def _deciding_sizes(report: Report) -> dict[str | None, int]:
    """The items of each test set that decides."""
    results = report.results
    if not report.over_sets:
        return {results.deciding_set: results.rows}
    deciding = [info for info in results.test_sets if not info["training"]] or results.test_sets
    return {info["name"]: info["rows"] for info in deciding}


def changes(report: Report) -> Iterator[Block]:
    """Continues the shared section with the items fixed and broken, in each test set that decides."""
    results = report.results
    sizes, models = _deciding_sizes(report), report.challengers[:3]
    stored = {(change["test_set"], change["model"]): change for change in results.changes}
    if not models or any((name, model) not in stored for name in sizes for model in models):
        return
    counts = {
        name: np.array([stored[name, model]["fixed"] + stored[name, model]["broken"] for model in models])
        for name in sizes
    }
    shown, note = list(sizes), ""
    if len(shown) > MAX_LISTED:
        shown = sorted(shown, key=lambda name: min(counts[name] @ [1, -1]))[:MAX_LISTED]
        note = f"The {len(shown)} of {len(sizes):,} test sets that lose most; all are in results.json."
    rows = [_changed(shorten(name or "All items"), sizes[name], counts[name]) for name in shown]
    runs = " Of several runs, this counts the middle one." if any(info["runs"] for info in results.models) else ""
    yield Paragraph(
        f"An item is fixed where the model does better than the baseline on {report.term(report.primary)}, and "
        f"broken where it does worse. A small net change can hide much churn.{runs}",
        lead=True,
    )
    headings = [Cell("Fixed", number=True), Cell("Broken", number=True), Cell("Net", number=True, better="higher")]
    yield Table(
        [Cell("Test set" if report.over_sets else ""), Cell("Items", number=True), *headings * len(models)],
        rows,
        note,
        kind="dense",
        over=[Cell(span=2), *(report.name(model, span=3, length=40) for model in models)],
        sortable=len(rows) > 2,
        total=_changed("All test sets", sum(sizes.values()), np.sum(list(counts.values()), 0)) if rows[1:] else (),
    )


def _changed(name: str, items: int, counts: np.ndarray) -> list[Cell]:
    cells = [Cell(name), count_cell(items)]
    for fixed, broken in counts.tolist():
        net = Cell(Digits(0)(fixed - broken, sign=True), number=True, sort=fixed - broken, strong=True)
        cells += [count_cell(fixed), count_cell(broken), net]
    return cells


def spread(report: Report) -> Iterator[Block]:
    series = report.curves[report.leader]["series"] if report.leader in report.curves else {}
    grades = [key.removeprefix("shares:") for key in series if key.startswith("shares:")]
    grades = grades[:2] if len(report.results.test_sets) > 1 else grades
    if not grades:
        return
    caption = (
        "The share of the items at each value of a grade. Two models with the same mean can differ here: one is "
        "middling throughout, and the other is right on some items and wrong on the rest."
    )
    if any(f"edges:{grade}" in series for grade in grades):
        caption += " The outer bins also hold any items beyond them."
    yield Figure(caption, [_spread_chart(report, grade) for grade in grades], report.legend(report.featured), grades)


def _spread_chart(report: Report, grade: str) -> Chart:
    having = report.having(f"shares:{grade}")

    def line(model: str, series: Mapping[str, Series]) -> Line:
        shares, style = series[f"shares:{grade}"], report.style(model)
        if f"levels:{grade}" in series:
            return Line(series[f"levels:{grade}"], shares, style, markers=True)
        return steps(series[f"edges:{grade}"], shares, style, filled=not report.several)

    lines = [line(model, series) for model, series in reversed(having.items())]
    title = shorten(report.title(grade), 40)
    ticks = (
        [(level or 0, plain(level or 0, 2)) for level in lines[0].x]
        if lines[0].markers and len(lines[0].x) < 12
        else []
    )
    return Chart(
        f"spread-{grade}",
        f"How {report.term(grade)} is spread over the items. {report.in_words(grade, having)}",
        Axis(title, extent(own.x for own in lines), ticks),
        Axis("Share of items", (0, extent([[0], *(own.y for own in lines)])[1])),
        lines,
    )


def items_needed(report: Report) -> Iterator[Block]:
    results, rows = report.results, []
    sizes = _deciding_sizes(report)
    models = report.challengers[: 3 if report.over_sets else None]
    for name, items in list(sizes.items())[:MAX_LISTED]:
        for model, row in _tested(report, models, name).items():
            needed, size = _needed(row, items), report.change_digits(row)(row["detectable"])
            amount = count_cell(needed) if needed else Cell(f"over {MAX_ITEMS:,.0f}", number=True, faint=True)
            cells = [report.name(model), count_cell(items), Cell(size, number=True), report.change(row), amount]
            rows.append([Cell(shorten(name or "")), *cells] if report.over_sets else cells)
    if not rows:
        return
    text = (
        f"How many items it takes to show a true change in {report.term(report.primary)} four times in five, with "
        "further items like these. The change seen here is itself uncertain, so plan for the smallest that matters."
    )
    if any(len(info["runs"]) > 1 for info in results.models):
        text += " More items do not lessen the luck of training, so with several runs it can take more than this."
    yield Paragraph(text, lead=True)
    numbers = ("Items", "Change that they can show", "Change seen", "Items needed for it")
    head = [Cell("Model"), *(Cell(title, number=True) for title in numbers)]
    note = f"The first {MAX_LISTED} of {len(sizes):,} test sets." if len(sizes) > MAX_LISTED else ""
    yield Table([Cell("Test set"), *head] if report.over_sets else head, rows, note)
    if not report.over_sets:
        caption = (
            "Each line is the smallest change that a test set of that size would show, and its mark is the change "
            "seen here. The grey line is this test set. Four times the items show a change of half the size."
        )
        tested = _tested(report, models, results.deciding_set)
        yield Figure(caption, [_needed_chart(report, tested)], report.legend(tested), [report.primary])


def _tested(report: Report, models: Sequence[str], test_set: str | None) -> dict[str, Comparison]:
    compared = {model: report.results.comparison(model, report.primary, test_set=test_set) for model in models}
    return {model: row for model, row in compared.items() if row and row["detectable"]}


def _needed(row: Comparison, items: int) -> float | None:
    """The detectable difference shrinks with the root of the items. Rounded up to two digits."""
    detectable, seen = row["detectable"] or 0, abs(row["difference"] or 0)
    if detectable > seen * math.sqrt(MAX_ITEMS / items):
        return None
    needed = items * (detectable / seen) ** 2
    step = 10 ** max(math.floor(math.log10(needed)) - 1, 0)
    return float(math.ceil(needed / step) * step)


def _needed_chart(report: Report, known: dict[str, Comparison]) -> Chart:
    items = report.results.rows
    needed = {model: number for model, row in known.items() if (number := _needed(row, items))}
    limits = min([items, *needed.values()]) / 3, 3 * max([items, *needed.values()])
    sizes = np.geomspace(*limits, 9)
    lines = []
    for model, row in reversed(known.items()):
        style, detectable = report.style(model), (row["detectable"] or 0) * np.sqrt(items / sizes)
        lines.append(Line(sizes.tolist(), detectable.tolist(), style))
        if model in needed:
            lines.append(Line([needed[model]], [abs(row["difference"] or 0)], style, joined=False))
    heights = [height for line in lines for height in line.y if height]
    upward = Axis("Detectable change", (min(heights), max(heights)), scale="log")
    amounts = listing(f"{number:,.0f} for {report.short_name(model)}" for model, number in needed.items())
    alt = f"The items needed to show the change seen: {amounts or 'more than any test set has'}"
    across = Axis("Items", limits, scale="log")
    return Chart("items-needed", alt, across, upward, [guide([items, items], upward.limits), *lines], wide=True)


PRESENTATION = Presentation(
    sections=[
        Section("What changed", changes),
        Section("Spread of the grades", spread, per_set=True),
        Section("Items needed", items_needed),
    ],
    describe=lambda report: "graded",
    terms="an item's grade is the mean over its attempts.",
    row="item",
    worst_rows="items with the worst grades",
)
