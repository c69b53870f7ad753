"""The primary metric and the gated ones in each group of each slice."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from reporter.core.text import group_name, listing, shorten
from reporter.report.blocks import Block, Heading, Paragraph, Table
from reporter.report.cells import Cell, count_cell
from reporter.report.names import shorten_apart
from reporter.report.report import Report, mark
from reporter.report.sections.changes import adjustment_note
from reporter.results import Results
from reporter.results.rows import Comparison, Finding, GroupInfo, SliceInfo

MAX_SLICES = 8
MAX_GROUPS = 12
MAX_METRICS = 4
MAX_TABLES = 16
MAX_WITH_VALUES = 2  # more challengers than this leave room for their changes only


def slices(report: Report) -> Iterator[Block]:
    items = _shown(report.results, report.results.deciding_set)
    measured = [(item, measures) for item in items[:MAX_SLICES] if (measures := _measures(report, item))]
    if not measured:
        return
    gated = " Metrics with a gate are shown too; only a gate that names a slice judges its groups."
    yield Paragraph(_introduction(report) + (gated if any(len(own) > 1 for _, own in measured) else ""), lead=True)
    most = min(MAX_METRICS, MAX_TABLES // len(measured))
    compared: list[Comparison] = []
    for item, measures in measured:
        title = "Found by the search" if item["kind"] == "found" else f"By {shorten(' and '.join(item['columns']), 90)}"
        yield Heading(title, _anchor(report.results, item))
        for measure in measures[:most]:
            table = _GroupTable(report, item, *measure)
            compared += table.comparisons()
            yield table.block()
    notes = [adjustment_note(report, compared)]
    if any(len(measures) > most for _, measures in measured):
        notes.append("The groups' values of other gated metrics are in results.json.")
    if rest := items[MAX_SLICES:]:
        notes.append(f"The slices by {listing(' × '.join(item['columns']) for item in rest)} are in results.json.")
    if note := " ".join(notes).strip():
        yield Paragraph(note)


def _introduction(report: Report) -> str:
    if report.several:
        how = (
            f"A change is the model minus {report.short_name(report.baseline)}, and the bars draw it against a line "
            "at no change. ▲ and ▼ mark changes that hold up over all groups and models tested."
        )
    else:
        how = "The bars draw the same against a line at the overall value."
    return f"Each group with its {report.level} intervals. {how}{report.left_out(report.featured)}"


def _shown(results: Results, test_set: str | None) -> list[SliceInfo]:
    """What the search found comes first, as one table."""
    items = [item for item in results.slices if item["test_set"] == test_set]
    shown = [item for item in items if item["kind"] in ("declared", "fold")]
    if groups := [group for item in items if item["kind"] == "found" for group in item["groups"]]:
        shown.insert(0, SliceInfo(kind="found", columns=[], test_set=test_set, groups=groups, gaps=[]))
    return shown


def _anchor(results: Results, item: SliceInfo) -> str:
    sets = [None, *(info["name"] for info in results.test_sets)]
    return f"slice-{sets.index(item['test_set'])}-{_shown(results, item['test_set']).index(item)}"


def anchor_of(results: Results, finding: Finding) -> str | None:
    """Of the table that holds a finding's group."""
    for item in _shown(results, finding["test_set"]) if finding["slice"] else []:
        if any(group["slice"] == finding["slice"] for group in item["groups"]):
            return _anchor(results, item)
    return None


def _measures(report: Report, item: SliceInfo) -> list[tuple[str, str | None]]:
    """Metrics, each with its class or None: the primary one, then those of gates, failing ones first."""
    gates = sorted(report.results.gates, key=lambda gate: gate["passed"])
    wanted = dict.fromkeys([(report.primary, None), *((gate["metric"], gate["class"]) for gate in gates)])
    groups = [group["slice"] for group in item["groups"][:1]]
    known = [key for key in wanted if any(report.results.metric(report.leader, *key, group) for group in groups)]
    return [key for key in known if key[0] != "rows"]


@dataclass(frozen=True)
class _GroupTable:
    """One metric over the groups of one slice."""

    report: Report
    item: SliceInfo
    metric: str
    label: str | None

    @cached_property
    def groups(self) -> list[GroupInfo]:
        """All in their order; or, of too many, sure regressions first and then those where the leader is weakest."""
        groups = self.item["groups"]
        if len(groups) <= MAX_GROUPS:
            return groups
        chosen = sorted(groups, key=self._concern, reverse=True)[:MAX_GROUPS]
        numbered = all(value.isdecimal() for group in chosen for value in group["slice"].values())
        return sorted(chosen, key=groups.index) if numbered else chosen  # as the steps of a horizon

    def _concern(self, group: GroupInfo) -> tuple[bool, bool, float]:
        report = self.report
        value = report.results.value(report.leader, self.metric, self.label, group["slice"])
        weakness = -math.inf if value is None else report.badness(self.metric, value)
        worse = any(mark(self._comparison(model, group)) == "worse" for model in report.challengers)
        return worse, not group["small"], group["rows"] if group["small"] else weakness

    def _comparison(self, model: str, group: GroupInfo) -> Comparison | None:
        return self.report.results.comparison(model, self.metric, self.label, group["slice"])

    def comparisons(self) -> list[Comparison]:
        return [row for g in self.groups for model in self.report.challengers if (row := self._comparison(model, g))]

    def block(self) -> Table:
        report = self.report
        columns = [self._names(), [Cell("Rows", number=True), *(count_cell(group["rows"]) for group in self.groups)]]
        over = [Cell(span=2)]
        for model in (report.baseline, *report.challengers):
            own = self._columns(model)
            columns += own
            over.append(report.name(model, span=len(own), length=40))
        head, *rows = zip(*columns, self._bars(), strict=True)
        title = report.title(self.metric)
        if self.label is not None:
            title += f" of “{report.label(self.label)}”"
        return Table(
            head,
            rows,
            " ".join(self._notes()),
            kind="slices",
            over=[*over, Cell()] if report.several else (),
            sortable=len(rows) > 2,
            title="" if (self.metric, self.label) == (report.primary, None) else title,
        )

    def _names(self) -> list[Cell]:
        if self.item["kind"] == "found":
            names = [group_name(group["slice"]) for group in self.groups]
        else:
            whole = [", ".join(group["slice"].values()) for group in self.groups]
            names = list(map(shorten_apart(whole, 64).__getitem__, whole))
        tags = ["too small to judge" if group["small"] else "" for group in self.groups]
        return [Cell("Group"), *map(Cell, names, tags)]

    def _columns(self, model: str) -> list[list[Cell]]:
        report = self.report
        values = [report.value(model, self.metric, self.label, g["slice"], faint=g["small"]) for g in self.groups]
        values = [report.heading(self.metric), *(replace(cell, mark="") for cell in values)]
        if model == report.baseline:
            return [values]
        changes = [report.change_heading(self.metric)]
        for group in self.groups:
            cell = report.change(self._comparison(model, group))
            changes.append(replace(cell, faint=cell.faint or group["small"]))
        return [values, changes] if len(report.challengers) <= MAX_WITH_VALUES else [changes]

    def _bars(self) -> list[Cell]:
        report, measure = self.report, (self.metric, self.label)
        judged = [None if group["small"] else group["slice"] for group in self.groups]
        if report.several:
            rows = [{m: report.difference(m, g, *measure) for m in report.challengers} if g else {} for g in judged]
            return [Cell(), *report.bars(rows, 0)]
        rows = [{report.leader: report.estimate(report.leader, *measure, g)} if g else {} for g in judged]
        return [Cell("Against overall"), *report.bars(rows, report.results.value(report.leader, *measure))]

    def _notes(self) -> Iterator[str]:
        report, groups, total = self.report, self.groups, len(self.item["groups"])
        if len(groups) < total:
            which = "largest" if groups[0]["small"] else "worst"
            yield f"The {len(groups)} {which} of {total:,} groups; all are in results.json."
        if (self.metric, self.label) == (report.primary, None) and (gaps := _gaps(report, self.item)):
            yield f"Gap between the best and the worst group: {listing(gaps)}."
        judged = [group["slice"] for group in groups if not group["small"]]
        rows = (report.results.metric(m, self.metric, self.label, group) for m in report.featured for group in judged)
        if reason := next((row["reason"] for row in rows if row and row["reason"]), None):
            yield f"{reason[0].upper()}{reason[1:]}."
        if self.item["kind"] == "found":
            yield "Each was confirmed on rows kept out of the search."
            yield "Being picked, it looks somewhat worse here than it is."


def _gaps(report: Report, item: SliceInfo) -> Sequence[str]:
    """The first names its two groups."""
    gaps = [gap for model in report.featured for gap in item["gaps"] if gap["model"] == model]
    texts = [report.digits(report.primary).of_change(gap["gap"]) for gap in gaps]
    if report.several:
        texts = [f"{text} for {report.short_name(gap['model'], 40)}" for text, gap in zip(texts, gaps, strict=True)]
    if gaps:
        best, worst = (shorten(", ".join(group.values()), 40) for group in (gaps[0]["best"], gaps[0]["worst"]))
        texts[0] += f" ({best} against {worst})"
    return texts
