"""The primary metric in each group of each slice."""

from collections.abc import Iterator

from reporter.core.direction import badness
from reporter.core.text import group_name, listing, shorten
from reporter.report.blocks import Block, Heading, Paragraph, Table
from reporter.report.cells import Cell, count_cell
from reporter.report.report import Report
from reporter.report.sections.summary import adjustment_note
from reporter.results.rows import GroupInfo, SliceInfo

MAX_SLICES = 8
MAX_GROUPS = 12


def slices(report: Report) -> Iterator[Block]:
    items = [item for item in report.deciding(report.results.slices) if item["kind"] in ("declared", "fold")]
    if found := [
        group for item in report.deciding(report.results.slices) if item["kind"] == "found" for group in item["groups"]
    ]:
        items.insert(0, SliceInfo(kind="found", columns=[], test_set=None, groups=found, gaps=[]))
    if not items or report.primary == "coverage":
        return
    models = report.few(3)
    bars = (
        "the change against the baseline, with the line at no change"
        if report.several
        else "the same, with the line at the overall value"
    )
    yield Paragraph(
        f"{report.title(report.primary)} in each group, with its {report.level} interval. The bars show {bars}."
        + " ▲ and ▼ mark differences that hold up over all groups and models tested." * report.several
        + report.left_out(models),
        lead=True,
    )
    for item in items[:MAX_SLICES]:
        yield Heading(
            "Found by the search" if item["kind"] == "found" else f"By {shorten(' and '.join(item['columns']), 90)}"
        )
        yield _table(report, item, models)
    groups = [group["slice"] for item in items[:MAX_SLICES] for group in _worst(report, item["groups"], models)]
    compared = (report.results.comparison(model, report.primary, None, group) for group in groups for model in models)
    if note := adjustment_note(report, [row for row in compared if row]):
        yield Paragraph(note)
    if rest := items[MAX_SLICES:]:
        yield Paragraph(f"The slices by {listing(' × '.join(item['columns']) for item in rest)} are in results.json.")


def _table(report: Report, item: SliceInfo, models: list[str]) -> Table:
    results, metric = report.results, report.primary
    groups = _worst(report, item["groups"], models)
    challengers = [model for model in models if model != report.baseline]
    if report.several:
        estimates = [{m: report.difference(m, g["slice"]) for m in challengers if not g["small"]} for g in groups]
    else:
        estimates = [
            {m: report.estimate(m, metric, None, g["slice"]) for m in models if not g["small"]} for g in groups
        ]
    rows = []
    for group, bar in zip(
        groups, report.bars(estimates, 0 if report.several else results.value(report.leader, metric)), strict=True
    ):
        name = (
            group_name(group["slice"])
            if item["kind"] == "found"
            else ", ".join(shorten(value, 64 // len(item["columns"])) for value in group["slice"].values())
        )
        values = [report.value(model, metric, None, group["slice"], faint=group["small"]) for model in models]
        rows.append([Cell(name, "too small to judge" * group["small"]), count_cell(group["rows"]), *values, bar])
    notes = [
        f"The {len(groups)} {'largest' if groups[0]['small'] else 'worst'} of {len(item['groups']):,} groups; "
        "all are in results.json."
    ] * (len(groups) < len(item["groups"]))
    if gaps := [gap for model in models for gap in item["gaps"] if gap["model"] == model]:
        best, worst = (shorten(", ".join(gaps[0][end].values()), 40) for end in ("best", "worst"))
        sizes = [
            f"{report.digits(metric)(gap['gap'])}{f' for {shorten(model, 40)}' * report.several}"
            for gap in gaps
            for model in [gap["model"]]
        ]
        notes.append(
            "Gap between the best and the worst group: "
            f"{listing([f'{sizes[0]} ({best} against {worst})', *sizes[1:]])}."
        )
    estimates_shown = (
        results.metric(model, metric, None, g["slice"]) for model in models for g in groups if not g["small"]
    )
    notes += [f"{row['reason'][0].upper()}{row['reason'][1:]}." for row in estimates_shown if row and row["reason"]][:1]
    if item["kind"] == "found":
        notes.append(
            "Each was confirmed on rows kept out of the search. Being picked, it looks somewhat worse here than it is."
        )

    head = [
        Cell("Group"),
        Cell("Rows", number=True),
        *(report.name(model, number=True, length=40) for model in models),
        Cell("Change" if report.several else "Against overall"),
    ]
    if not report.several:
        head[2] = report.heading(metric)
    return Table(head, rows, " ".join(notes), kind="slices", sortable=len(rows) > 2)


def _worst(report: Report, groups: list[GroupInfo], models: list[str]) -> list[GroupInfo]:
    """All groups in their order; or, of too many, sure regressions first and then those where the leader is weakest."""
    if len(groups) <= MAX_GROUPS:
        return groups
    results = report.results

    def concern(group: GroupInfo) -> tuple[bool, bool, float]:
        rows = (results.comparison(model, report.primary, None, group["slice"]) for model in models)
        value = results.value(report.leader, report.primary, None, group["slice"])
        weakness = badness(value, results.catalogue[report.primary]["better"]) if value is not None else -float("inf")
        return (
            any(row and row["verdict"] == "worse" for row in rows),
            not group["small"],
            group["rows"] if group["small"] else weakness,
        )

    return sorted(groups, key=concern, reverse=True)[:MAX_GROUPS]
