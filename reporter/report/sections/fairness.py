"""Each group's rates, and how far apart they are, for the slices that have a `min_ratio` or `max_gap` gate."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from reporter.core.text import Digits, shorten
from reporter.report.blocks import Block, Heading, Paragraph, Table
from reporter.report.cells import Cell, count_cell
from reporter.report.report import Report
from reporter.results.rows import Disparity, Group, GroupInfo

MAX_GROUPS = 24
MAX_TABLES = 12
RATIO_DIGITS = Digits(-3)


def fairness(report: Report) -> Iterator[Block]:
    slices: dict[tuple[str | None, tuple[str, ...]], dict[str, list[Disparity]]] = {}
    for row in report.results.fairness:
        slices.setdefault((row["test_set"], tuple(row["columns"])), {}).setdefault(row["model"], []).append(row)
    if not slices:
        return
    models = report.leading(min(max(MAX_TABLES // len(slices), 2), 4))
    yield Paragraph(
        f"Each group's values with their {report.level} intervals. The gap is the highest group minus the lowest, and "
        "the ratio the lowest over the highest. Their intervals allow for those two having been picked from all the "
        "groups, so one that reaches a gap of 0 or a ratio of 1 means that the groups may not differ at all."
        + report.left_out(models),
        lead=True,
    )
    for (test_set, columns), by_model in list(slices.items())[:MAX_TABLES]:
        where = f", on {shorten(test_set)}" if test_set else ""
        yield Heading(f"By {shorten(' and '.join(columns), 90)}{where}")
        own = report.within(test_set) if test_set else report
        yield from (_table(own, by_model[model]) for model in models if model in by_model)
    if len(slices) > MAX_TABLES:
        yield Paragraph(f"The other {len(slices) - MAX_TABLES} slices and test sets are in results.json.")


def _table(report: Report, columns: Sequence[Disparity]) -> Table:
    first = columns[0]
    slices = report.deciding(report.results.slices)
    every = next(item["groups"] for item in slices if item["columns"] == first["columns"])
    groups = _shown(every, columns)
    rows = [
        [Cell(_name(group["slice"])), count_cell(group["rows"]), *(_value(report, row, group) for row in columns)]
        for group in groups
    ]
    gaps = (_summary(_digits(report, row), row["gap"], row["gap_low"], row["gap_high"]) for row in columns)
    ratios = (_summary(RATIO_DIGITS, row["ratio"], row["ratio_low"], row["ratio_high"]) for row in columns)
    rows += [[Cell("Gap", strong=True), Cell(), *gaps], [Cell("Ratio", strong=True), Cell(), *ratios]]
    notes = []
    if len(groups) < len(every):
        notes.append(f"The extreme and the largest of {len(every):,} groups; all are in results.json.")
    if any(row["left_out"] for row in columns):
        notes.append("Grey values are undefined or rest on too few rows, and count in no gap or ratio.")
    head = [Cell("Group"), Cell("Rows", number=True), *(_heading(report, row) for row in columns)]
    title = report.short_name(first["model"]) if report.several else ""
    return Table(head, rows, " ".join(notes), kind="even", title=title)


def _shown(groups: list[GroupInfo], columns: Sequence[Disparity]) -> list[GroupInfo]:
    """In their order; of too many, the extremes and then the largest."""
    extremes = [group for row in columns for group in (row["lowest"], row["highest"])]
    kept = sorted(groups, key=lambda group: (group["slice"] not in extremes, -group["rows"]))[:MAX_GROUPS]
    return [group for group in groups if group in kept]


def _name(group: Group) -> str:
    return ", ".join(shorten(value, 64 // len(group)) for value in group.values())


def _heading(report: Report, row: Disparity) -> Cell:
    of_class = "" if row["class"] is None else f" of {report.label(row['class'], 30)}"
    return Cell(report.title(row["metric"]) + of_class, number=True, metric=row["metric"])


def _digits(report: Report, row: Disparity) -> Digits:
    return report.digits(row["metric"]) if row["class"] is None else RATIO_DIGITS


def _value(report: Report, row: Disparity, group: GroupInfo) -> Cell:
    """The table compares groups, so it has no marks against the baseline."""
    faint = group["slice"] in row["left_out"]
    return replace(report.value(row["model"], row["metric"], row["class"], group["slice"], faint=faint), mark="")


def _summary(digits: Digits, value: float | None, low: float | None, high: float | None) -> Cell:
    below = "" if low is None or high is None else f"{digits.bare(low)}–{digits.bare(high)}"
    return Cell(digits(value), below, number=True, strong=value is not None, faint=value is None)
