"""The last pages: example rows, how the files were read, the glossary and lines to sign."""

from collections.abc import Iterator, Sequence

from reporter.core.text import listing, plain, shorten
from reporter.report.blocks import Block, Heading, Paragraph, Table
from reporter.report.cells import Cell, count_cell
from reporter.report.names import shorten_apart
from reporter.report.report import Report
from reporter.results.rows import InputInfo, MetricInfo

MAX_EXAMPLES = 50
MAX_LISTED = 12


def examples(report: Report) -> Iterator[Block]:
    stored = report.deciding(report.results.examples)
    if stored:
        what = report.presentation.worst_rows
        yield Paragraph(f"Each model's {what}, worst first. They often point to wrong actual values.", lead=True)
    for model in report.featured:
        if rows := [row for row in stored if row["model"] == model]:
            yield Heading(report.short_name(model, 90))
            texts = [
                {"Id": row["id"], **row.get("details", {}), "Actual": row["actual"], "Predicted": row["predicted"]}
                for row in rows[:MAX_EXAMPLES]
            ]
            headings = [heading for heading in texts[0] if any(own[heading] for own in texts)]
            yield Table(
                list(map(Cell, headings)),
                [[Cell(shorten(own[heading], 120)) for heading in headings] for own in texts],
                f"{len(rows) - MAX_EXAMPLES} more are in results.json." if len(rows) > MAX_EXAMPLES else "",
                kind="even",
            )


def inputs(report: Report) -> Iterator[Block]:
    results = report.results
    listed = [info for info in results.models if len(results.models) <= MAX_LISTED or info["name"] in report.featured]
    rows = [[Cell(topic), Cell(text)] for topic, text in results.reading.items()]
    rows += [[report.name(info["name"], length=60), Cell(info["reading"])] for info in listed]
    yield Table([], rows, report.left_out([info["name"] for info in listed]).strip(), kind="facts")
    yield _files(results.inputs[: MAX_LISTED + 1], len(results.inputs))


def _files(files: Sequence[InputInfo], total: int) -> Table:
    """What holds for every file is said once."""
    details = [", ".join(file["notes"]) for file in files]
    notes = []
    if len(files) > 1 and len(set(details)) == 1 and details[0]:
        notes, details = [f"Each of these: {details[0]}."], [""] * len(files)
    if total > len(files):
        notes.append(f"The other {total - len(files):,} files are in results.json.")
    paths = shorten_apart([file["path"] for file in files], 120)
    return Table(
        [Cell("File"), Cell("Rows", number=True), Cell("SHA-256")],
        [
            [
                Cell(paths[file["path"]], detail),
                count_cell(file["rows"]),
                Cell(file["sha256"] or "in memory"),
            ]
            for file, detail in zip(files, details, strict=True)
        ],
        " ".join(notes),
        kind="files",
    )


def glossary(report: Report) -> Iterator[Block]:
    """The metrics shown, and those that they are averages of."""
    results = report.results
    shown = {report.primary, *report.metrics_shown, *results.table_metrics}
    rows = [
        [Cell(info["title"], _direction(info), metric=metric), Cell(info["meaning"], info["formula"])]
        for metric, info in results.catalogue.items()
        if metric in shown or any(other.startswith(f"{metric}_") for other in shown)
    ]
    interval = (
        "The range in which the true value plausibly lies. "
        f"Of ranges made this way from test sets like this one, about {report.level} hold it."
    )
    rows.append([Cell("Interval"), Cell(interval)])
    if report.several:
        rows.append([Cell("Verdict and p"), _verdicts(report)])
    if any(results.catalogue[metric]["unit"] == "percent" for metric in shown):
        rows.append([Cell("pp"), Cell("Percentage points: from 10% to 7% is a change of −3 pp.")])
    notes = [f"In the formulas, {terms}"] if (terms := report.presentation.terms) else []
    if results.weighted:
        notes.append("Means and counts are weighted.")
    yield Table([], rows, " ".join(notes), kind="facts glossary")


def _direction(info: MetricInfo) -> str:
    if info["better"] == "neither":
        return "neither way is better"
    return f"best at {plain(info.get('best', 0))}" if info["better"] == "zero" else f"{info['better']} is better"


def _verdicts(report: Report) -> Cell:
    results = report.results
    tests = dict.fromkeys(row["test"] for row in results.comparisons if row["test"] and row["metric"] == report.primary)
    text = (
        "The p-value is how often two equally good models would differ this much by chance, adjusted for the "
        f"number of comparisons. Below {1 - results.confidence:.4g}, the verdict is better or worse. Unclear does "
        "not mean equal: “could detect” is the smallest true difference that would get a verdict four times in "
        "five. Untested means that no test applies, and says nothing either way."
    )
    return Cell(text, f"Tests of {report.term(report.primary)}: {listing(tests)}" if tests else "")


def sign_off(report: Report) -> Iterator[Block]:
    if roles := report.results.look.get("sign_off"):
        head = [Cell("Role"), Cell("Name"), Cell("Date"), Cell("Decision")]
        yield Table(head, [[Cell(role), Cell(), Cell(), Cell()] for role in roles], kind="signatures")
