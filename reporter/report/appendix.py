"""The last pages: example rows, the models, how the files were read, and the glossary."""

from collections.abc import Iterator

from reporter.core.text import listing, shorten
from reporter.report.blocks import Block, Cell, Heading, Markdown, Paragraph, Table
from reporter.report.document import section
from reporter.report.summary import MAX_MODELS, comparison_tables
from reporter.report.view import View, count_cell

MAX_EXAMPLES = 50
MAX_LISTED = 12
MAX_SETTINGS = 30
DIRECTIONS = {"higher": "higher is better", "lower": "lower is better", "zero": "best at 0"}


@section("All models")
def leaderboard(view: View) -> Iterator[Block]:
    ranking = view.results.ranking
    if len(ranking) > MAX_MODELS:
        note = (
            f"{len(view.results.tied_with_leader)} of them cannot be told from the leader. "
            "The intervals are in results.json."
        )
        yield from comparison_tables(view, ranking, note, intervals=False)


@section("Worst rows")
def examples(view: View) -> Iterator[Block]:
    if view.results.examples:
        what = "largest errors" if view.results.task == "regression" else "predictions that are furthest from the truth"
        yield Paragraph(f"Each model's {what}, worst first. They often point to wrong actual values.", lead=True)
    for model in view.featured:
        if rows := [row for row in view.results.examples if row["model"] == model]:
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


@section("Models")
def models(view: View) -> Iterator[Block]:
    infos = {model["name"]: model for model in view.results.models}
    shown = [infos[name] for name in view.featured]
    keys = dict.fromkeys(key for model in shown for key in model["metadata"])
    differing = [key for key in keys if len({model["metadata"].get(key) for model in shown}) > 1 or not view.several]
    same = listing(
        (f"{shorten(key)} = {shorten(shown[0]['metadata'][key])}" for key in keys if key not in differing), 12
    )
    note = f"The same for all: {same}." * bool(same) + view.left_out(view.featured)
    if differing:
        rows = [
            [Cell(shorten(key)), *(Cell(shorten(model["metadata"].get(key, "–"), 120)) for model in shown)]
            for key in differing[:MAX_SETTINGS]
        ]
        more = f" {len(differing) - MAX_SETTINGS} more settings are in results.json." * (len(differing) > MAX_SETTINGS)
        yield Table(
            [Cell("Setting"), *(view.name(model["name"], length=40) for model in shown)], rows, note + more, kind="even"
        )
    elif same:
        yield Paragraph(note)
    for model in (infos[name] for name in view.results.ranking if infos[name]["notes"]):
        yield Heading(shorten(model["name"], 90))
        yield Markdown(model["notes"])


@section("How the files were read")
def inputs(view: View) -> Iterator[Block]:
    results = view.results
    listed = [model for model in results.models if len(results.models) <= MAX_LISTED or model["name"] in view.featured]
    rows = [[Cell(topic), Cell(text)] for topic, text in results.reading.items()]
    rows += [[view.name(model["name"], length=60), Cell(model["reading"])] for model in listed]
    yield Table([], rows, view.left_out([model["name"] for model in listed]).strip(), kind="facts")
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


@section("Glossary")
def glossary(view: View) -> Iterator[Block]:
    """The metrics shown, and those that they are averages of."""
    results = view.results
    shown = {*view.mentioned, *results.table_metrics}
    rows = [
        [Cell(info["title"], DIRECTIONS[info["better"]]), Cell(info["meaning"], info["formula"])]
        for metric, info in results.catalogue.items()
        if metric in shown or any(other.startswith(f"{metric}_") for other in shown)
    ]
    interval = (
        "The range in which the true value plausibly lies. "
        f"Of ranges made this way from test sets like this one, about {view.level} hold it."
    )
    rows.append([Cell("Interval"), Cell(interval)])
    if view.several:
        tests = listing(
            dict.fromkeys(row["test"] for row in results.comparisons if row["test"] and row["metric"] == view.primary)
        )
        text = (
            "The p-value is how often two equally good models would differ this much by chance, adjusted for the "
            f"number of comparisons. Below {1 - results.confidence:.4g}, the verdict is better or worse. Unclear does "
            "not mean equal: “could detect” is the smallest true difference that would get a verdict four times in "
            "five."
        )
        rows.append([Cell("Verdict and p"), Cell(text, f"Tests of {view.term(view.primary)}: {tests}" * bool(tests))])
    terms = (
        "residual = actual − predicted."
        if results.task == "regression"
        else "TP: in the class and predicted as it. FP: predicted as it but not in it. FN: "
        "in it but not predicted as it. TN: neither."
    )
    yield Table(
        [], rows, f"In the formulas, {terms}" + " Means and counts are weighted." * results.weighted, kind="facts"
    )
