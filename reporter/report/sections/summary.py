"""Page one, apart from the comparison table: the verdict, the changes, gates and findings."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from reporter.core.text import count, p_value
from reporter.report.blocks import Block, Bullets, Markdown, Paragraph, Table
from reporter.report.cells import Cell
from reporter.report.report import Report, mark
from reporter.report.sections.changes import adjustment_note
from reporter.report.sections.comparison import on_page_one
from reporter.report.sections.slices import anchor_of
from reporter.report.sections.verdict import verdict
from reporter.results.rows import Comparison, Finding

MAX_GATES = 20
MAX_FINDINGS_OF_A_KIND = 4
STATUS = {  # worst first
    "failed": Cell("Fail", mark="fail"),
    "unjudged": Cell("Unjudged", mark="unjudged"),
    "passed": Cell("Pass", mark="pass"),
}
SIDES = {"higher": "; right is better", "lower": "; left is better", "zero": ""}


def summary(report: Report) -> Iterator[Block]:
    results = report.results
    yield verdict(report)
    if results.description:
        yield Markdown(results.description)
    compared = (results.comparison(model, report.primary) for model in on_page_one(report))
    if rows := [row for row in compared if row and row["difference"] is not None]:
        yield _changes(report, rows)


def _changes(report: Report, rows: Sequence[Comparison]) -> Table:
    """Of two models, the verdict's sentence has given the numbers."""
    results = report.results
    in_full = len(results.models) > 2
    side = SIDES[results.catalogue[report.primary]["better"]]
    bars = report.bars([{row["model"]: report.difference(row["model"])} for row in rows], 0)
    columns = [
        [Cell("Against the baseline"), *(report.name(row["model"]) for row in rows)],
        [Cell(f"Change in {report.term(report.primary)}{side}"), *bars],
    ]
    if in_full:
        columns.append([Cell("Change", number=True), *(replace(report.change(row), mark="") for row in rows)])
    columns.append([Cell("Verdict", number=True), *(_verdict_cell(report, row, in_full) for row in rows)])
    head, *body = zip(*columns, strict=True)
    note = _changes_note(report, rows) if in_full else "The bar draws that change, and the line is at no change."
    return Table(head, body, note, kind="forest")


def _verdict_cell(report: Report, row: Comparison, in_full: bool) -> Cell:
    below = "" if row["p_adjusted"] is None else f"p {p_value(row['p_adjusted'])}"
    if row["verdict"] == "unclear" and not in_full:
        below = ""
    elif row["verdict"] == "unclear" and row["detectable"]:
        below += f"; could detect {report.change_digits(row)(row['detectable'])}"
    return Cell(row["verdict"], below, number=True, mark=mark(row))


def _changes_note(report: Report, rows: Sequence[Comparison]) -> str:
    others = len(report.results.models) - 1
    interval = f", with its {report.level} interval" if any(row["low"] is not None for row in rows) else ""
    notes = [f"A change is the model's value minus that of {report.short_name(report.baseline)}{interval}."]
    if len(rows) < others:
        notes.append(f"This shows {len(rows)} of the {others} other models.")
    reasons = dict.fromkeys(row["reason"] for row in rows if row["verdict"] == "untested" and row["reason"])
    return " ".join([*notes, *(f"Untested: {reason}." for reason in reasons), adjustment_note(report, rows)]).strip()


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
    notes = []
    if any(gate["status"] == "unjudged" for gate in everything):
        notes.append("An unjudged gate does not pass.")
    counts = Counter(gate["model"] for gate in everything)
    if 0 < counts[report.baseline] < max(counts.values()):
        notes.append("The baseline is judged only by the gates listed for it.")
    if rest := everything[MAX_GATES:]:
        failing = sum(not gate["passed"] for gate in rest)
        notes.append(f"{len(rest)} more, of which {failing} do not pass, are in results.json.")
    yield Table([Cell("Result"), Cell("Model"), Cell("Rule"), Cell("Measured")], rows, " ".join(notes), kind="gates")


def findings(report: Report) -> Iterator[Block]:
    kinds: dict[str, list[Finding]] = {}
    for finding in _news(report):
        kinds.setdefault(finding["kind"], []).append(finding)
    if shown := [finding for own in kinds.values() for finding in own[:MAX_FINDINGS_OF_A_KIND]]:
        yield Bullets(
            [(finding["title"], finding["message"].removeprefix(finding["title"]).strip()) for finding in shown],
            [anchor_of(report.results, finding) or finding["kind"] for finding in shown],
        )
    if rest := len(report.results.findings) - len(shown):
        yield Paragraph(f"results.json lists {count(rest, 'more finding')}.")


def _news(report: Report) -> list[Finding]:
    """That a model which is worse overall is also worse in groups gives way to any other finding."""
    results = report.results
    worse = {model for model in results.ranking if mark(results.comparison(model, report.primary)) == "worse"}
    if len(results.models) == 2:
        return results.findings
    news = [item for item in results.findings if item["kind"] != "slice_regression" or item["model"] not in worse]
    return news or results.findings
