"""Page one: the verdict, the differences, the comparison table, gates and findings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from reporter.core.direction import badness
from reporter.core.text import count, listing, p_value
from reporter.report.blocks import Block, Bullets, Markdown, Paragraph, Table
from reporter.report.cells import Cell
from reporter.report.report import Report, mark
from reporter.report.sections.verdict import verdict
from reporter.results.rows import Comparison

MAX_DIFFERENCES = 6
MAX_MODELS = 10
MAX_GATES = 20
MAX_FINDINGS_OF_A_KIND = 4
TABLE_CHARACTERS = 84  # that fit beside the names
STATUS = {
    "failed": Cell("Fail", mark="fail"),
    "unjudged": Cell("Unjudged", mark="unjudged"),
    "passed": Cell("Pass", mark="pass"),
}


def summary(report: Report) -> Iterator[Block]:
    results = report.results
    yield verdict(report)
    if results.description:
        yield Markdown(results.description)
    everyone = [
        row
        for model in results.ranking
        if (row := results.comparison(model, report.primary)) and row["difference"] is not None
    ]
    if not (rows := everyone[:MAX_DIFFERENCES]):
        return
    bars = report.bars([{row["model"]: report.difference(row["model"])} for row in rows], 0)
    side = {"higher": "right is better", "lower": "left is better", "zero": "nearer to 0 is better"}[
        results.catalogue[report.primary]["better"]
    ]
    yield Table(
        [
            Cell("Against the baseline"),
            Cell(f"Change in {report.term(report.primary)}; {side}"),
            Cell("Change", number=True),
            Cell("Verdict", number=True),
        ],
        [
            [report.name(row["model"]), bar, replace(report.change(row), mark=""), _verdict_cell(report, row)]
            for row, bar in zip(rows, bars, strict=True)
        ],
        f"The first {len(rows)} of {len(everyone)}. " * (len(everyone) > len(rows))
        + adjustment_note(report, rows)
        + _untested_note(rows),
        kind="forest",
    )


def _verdict_cell(report: Report, row: Comparison) -> Cell:
    below = "" if row["p_adjusted"] is None else f"p {p_value(row['p_adjusted'])}"
    if row["verdict"] == "unclear" and row["detectable"]:
        below += f"; could detect {report.change_digits(row)(row['detectable'])}"
    return Cell(row["verdict"], below, number=True, mark=mark(row))


def _untested_note(rows: Sequence[Comparison]) -> str:
    reasons = dict.fromkeys(row["reason"] for row in rows if row["verdict"] == "untested" and row["reason"])
    return "".join(f" Untested: {reason}." for reason in reasons)


def adjustment_note(report: Report, rows: Sequence[Comparison]) -> str:
    """Explains an interval that excludes 0 beside an unclear verdict."""
    puzzling = [row for row in rows if row["verdict"] == "unclear" and (row["low"] or 0) * (row["high"] or 0) > 0]
    if any((row["p_value"] or 1) < 1 - report.results.confidence for row in puzzling):
        return (
            "An interval can exclude 0 while the verdict is unclear: each interval stands alone, but the verdict is "
            "adjusted for making several comparisons (Holm), of which one could stand out by luck."
        )
    return "An interval here excludes 0, but the stricter test behind the verdict does not." * bool(puzzling)


def comparison(report: Report) -> Iterator[Block]:
    ranking = report.results.ranking
    models = (
        ranking
        if len(ranking) <= MAX_MODELS
        else [m for m in ranking if m in ranking[: MAX_MODELS - 4] or m == report.baseline]
    )
    note = f"The leaders and the baseline; all {len(ranking)} models are ranked in the last part of the report. " * (
        len(models) < len(ranking)
    )
    yield from comparison_tables(report, models, note + _comparison_note(report, models), intervals=True)


def comparison_tables(report: Report, models: Sequence[str], note: str, intervals: bool) -> Iterator[Table]:
    results = report.results
    columns = []
    for metric in results.table_metrics:
        better = results.catalogue[metric]["better"]
        values = {m: badness(value, better) for m in results.ranking if (value := results.value(m, metric)) is not None}
        best = min(values.values()) if len(set(values.values())) > 1 else None
        cells = [report.value(m, metric, strong=m in values and values[m] == best, interval=intervals) for m in models]
        columns.append([report.heading(metric), *cells])
        if metric == report.primary and report.several:
            changes = (report.change(results.comparison(model, metric), interval=False) for model in models)
            columns.append([Cell("Change", number=True), *(replace(cell, mark="") for cell in changes)])
    names = [Cell("Model")]
    for model in models:
        tag = (
            "baseline"
            if report.several and model == report.baseline
            else "not surely behind" * (intervals and model in results.tied_with_leader)
        )
        names.append(replace(report.name(model), below=tag))
    parts = _fitting(columns, TABLE_CHARACTERS - min(max(len(cell.text) for cell in names), 40) // 4)
    for part in parts:
        head, *rows = zip(names, *part, strict=True)
        yield Table(head, rows, note * (part is parts[-1]), kind="comparison", sortable=len(rows) > 2)


def _fitting(columns: list[list[Cell]], room: int) -> list[list[list[Cell]]]:
    """Split columns evenly over as many tables as it takes for each to fit the page."""
    widths = [max(max(len(c.text) + 2, 0.8 * len(c.below)) for c in column[1:]) for column in columns]
    widths = [
        max(width, *map(len, column[0].text.split(" "))) + 1.5 for width, column in zip(widths, columns, strict=True)
    ]
    size = len(columns)
    while size > 1 and any(sum(widths[at : at + size]) > room for at in range(0, len(columns), size)):
        size -= 1
    size = -(-len(columns) // -(-len(columns) // size))
    return [columns[at : at + size] for at in range(0, len(columns), size)]


def _comparison_note(report: Report, models: Sequence[str]) -> str:
    results = report.results
    note = f"Ranges are {report.level} intervals. They cover the luck of the test set, not that of training again."
    if report.several:
        note = (
            f"Ranked by {report.term(report.primary)}, best values in bold. "
            f"▲ better and ▼ worse than the baseline in a paired test. {note}"
        )
    reasons: dict[str, dict[str, None]] = {}
    for metric in results.table_metrics:
        for row in (results.metric(model, metric) for model in models):
            if row and row["reason"]:
                reason = f"n/a: {row['reason']}" if row["value"] is None else row["reason"]
                reasons.setdefault(reason, {})[report.title(metric)] = None
    return " ".join([note, *(f"{listing(titles)}, {reason}." for reason, titles in reasons.items())])


def gates(report: Report) -> Iterator[Block]:
    everything = sorted(report.results.gates, key=lambda gate: list(STATUS).index(gate["status"]))
    if not everything:
        return
    rows = [
        [
            STATUS[gate["status"]],
            report.name(gate["model"], length=60),
            Cell(gate["rule"], metric=gate["metric"]),
            Cell(gate["measured"]),
        ]
        for gate in everything[:MAX_GATES]
    ]
    rest = everything[MAX_GATES:]
    failing = sum(not gate["passed"] for gate in rest)
    note = f"{len(rest)} more, of which {failing} do not pass, are in results.json." if rest else ""
    yield Table([Cell("Result"), Cell("Model"), Cell("Rule"), Cell("Measured")], rows, note, kind="gates")


def findings(report: Report) -> Iterator[Block]:
    kinds: dict[str, list[tuple[str, str]]] = {}
    results = report.results
    worse = [model for model in results.ranking if mark(results.comparison(model, report.primary)) == "worse"]
    # That a model which is worse overall is also worse in groups is no news.
    news = [
        f
        for f in results.findings
        if f["kind"] != "slice_regression" or f["model"] not in worse or len(results.models) == 2
    ]
    for finding in news:
        kinds.setdefault(finding["kind"], []).append(
            (finding["title"], finding["message"].removeprefix(finding["title"]).strip())
        )
    if kinds:
        yield Bullets([item for items in kinds.values() for item in items[:MAX_FINDINGS_OF_A_KIND]])
    if rest := len(results.findings) - sum(len(items[:MAX_FINDINGS_OF_A_KIND]) for items in kinds.values()):
        yield Paragraph(f"results.json lists {count(rest, 'more finding')}.")
