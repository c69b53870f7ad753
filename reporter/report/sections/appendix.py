"""The last pages: example rows, how the files were read, and the glossary."""

from collections.abc import Iterator

from reporter.core.text import listing, shorten
from reporter.report.blocks import Block, Heading, Paragraph, Table
from reporter.report.cells import Cell, count_cell
from reporter.report.report import Report
from reporter.report.sections.summary import MAX_MODELS, comparison_tables

MAX_EXAMPLES = 50
MAX_LISTED = 12
DIRECTIONS = {"higher": "higher is better", "lower": "lower is better", "zero": "best at 0"}


def leaderboard(report: Report) -> Iterator[Block]:
    ranking = report.results.ranking
    if len(ranking) > MAX_MODELS:
        note = (
            f"{len(report.results.tied_with_leader)} of them cannot be told from the leader. "
            "The intervals are in results.json."
        )
        yield from comparison_tables(report, ranking, note, intervals=False)


def examples(report: Report) -> Iterator[Block]:
    if report.results.examples:
        what = report.presentation.worst_rows
        yield Paragraph(f"Each model's {what}, worst first. They often point to wrong actual values.", lead=True)
    for model in report.featured:
        if rows := [row for row in report.deciding(report.results.examples) if row["model"] == model]:
            yield Heading(shorten(model, 90))
            yield Table(
                [Cell("Id"), Cell("Actual"), Cell("Predicted")],
                [
                    [Cell(shorten(text, 80)) for text in (row["id"], row["actual"], row["predicted"])]
                    for row in rows[:MAX_EXAMPLES]
                ],
                f"{len(rows) - MAX_EXAMPLES} more are in results.json." * (len(rows) > MAX_EXAMPLES),
                kind="even",
            )


def inputs(report: Report) -> Iterator[Block]:
    results = report.results
    listed = [
        model for model in results.models if len(results.models) <= MAX_LISTED or model["name"] in report.featured
    ]
    rows = [[Cell(topic), Cell(text)] for topic, text in results.reading.items()]
    rows += [[report.name(model["name"], length=60), Cell(model["reading"])] for model in listed]
    yield Table([], rows, report.left_out([model["name"] for model in listed]).strip(), kind="facts")
    files = results.inputs[: MAX_LISTED + 1]
    yield Table(
        [Cell("File"), Cell("Rows", number=True), Cell("SHA-256")],
        [
            [
                Cell(shorten(file["path"], 120), ", ".join(file["notes"])),
                count_cell(file["rows"]),
                Cell(file["sha256"] or "in memory"),
            ]
            for file in files
        ],
        f"The other {len(results.inputs) - len(files)} files are in results.json." * (len(results.inputs) > len(files)),
        kind="files",
    )


def glossary(report: Report) -> Iterator[Block]:
    """The metrics shown, and those that they are averages of."""
    results = report.results
    shown = {report.primary, *report.metrics_shown, *results.table_metrics}
    rows = [
        [Cell(info["title"], DIRECTIONS[info["better"]]), Cell(info["meaning"], info["formula"])]
        for metric, info in results.catalogue.items()
        if metric in shown or any(other.startswith(f"{metric}_") for other in shown)
    ]
    interval = (
        "The range in which the true value plausibly lies. "
        f"Of ranges made this way from test sets like this one, about {report.level} hold it."
    )
    rows.append([Cell("Interval"), Cell(interval)])
    if report.several:
        tests = listing(
            dict.fromkeys(row["test"] for row in results.comparisons if row["test"] and row["metric"] == report.primary)
        )
        text = (
            "The p-value is how often two equally good models would differ this much by chance, adjusted for the "
            f"number of comparisons. Below {1 - results.confidence:.4g}, the verdict is better or worse. Unclear does "
            "not mean equal: “could detect” is the smallest true difference that would get a verdict four times in "
            "five."
        )
        rows.append(
            [Cell("Verdict and p"), Cell(text, f"Tests of {report.term(report.primary)}: {tests}" * bool(tests))]
        )
    notes = [f"In the formulas, {terms}"] if (terms := report.presentation.terms) else []
    if results.weighted:
        notes.append("Means and counts are weighted.")
    yield Table([], rows, " ".join(notes), kind="facts")
