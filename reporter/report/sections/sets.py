"""The primary metric of every model on every test set."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from reporter.core.text import count, shorten
from reporter.report.blocks import Block, Paragraph, Table
from reporter.report.cells import Cell, Mark
from reporter.report.names import shorten_apart
from reporter.report.report import Report
from reporter.results.rows import SetInfo

MAX_SETS_ACROSS = 5
MAX_CELLS = 4000  # a PDF takes over a second for each thousand
MAX_DETAILED_CELLS = 150  # past this, values have nothing beneath them
TABLE_CHARACTERS = 90  # that fit beside the sets' names
SHADE = 0.14
MARKS = {
    "tied": "Values marked • cannot be told from it.",
    "unjudged": "Values marked ? could not be tested against it.",
}


@dataclass(frozen=True)
class Strip:
    """A row or a column of the table."""

    title: Cell
    cells: Mapping[str, Cell]  # by model


def test_sets(report: Report) -> Iterator[Block]:
    results = report.results
    if len(results.test_sets) < 2:
        return
    models = report.leading(max(MAX_CELLS // len(results.test_sets), 3))
    detailed = len(models) * len(results.test_sets) <= MAX_DETAILED_CELLS
    names = shorten_apart([info["name"] for info in results.test_sets], 40)
    sets = [_on_set(report, info, names[info["name"]], models, detailed) for info in results.test_sets]
    summaries = [_drop(report, info["name"], models) for info in results.test_sets if _is_fitted_to(report, info)]
    if results.deciding_set is None:
        cells = {model: replace(report.value(model, report.primary, interval=False), mark="") for model in models}
        summaries.insert(0, Strip(Cell("Mean", better=report.heading(report.primary).better), cells))
    yield Paragraph(_introduction(report) + report.left_out(models), lead=True)
    note = _key(report, sets) + (_beneath(report) if detailed else "")
    if len(sets) <= MAX_SETS_ACROSS:
        yield _models_down(report, models, [*sets, *summaries], note.strip())
    else:
        yield from _sets_down(report, models, sets, summaries, note.strip())


def _is_fitted_to(report: Report, info: SetInfo) -> bool:
    """Whether it holds training rows, and another set decides."""
    unseen = any(not other["training"] for other in report.results.test_sets)
    return info["training"] and unseen and info["name"] != report.results.deciding_set


def _on_set(report: Report, info: SetInfo, name: str, models: Sequence[str], detailed: bool) -> Strip:
    """The rows that the models were fitted to make no model the best."""
    own, judged = report.within(info["name"]), report.several and not _is_fitted_to(report, info)
    best = own.results.value(own.leader, own.primary)

    def cell(model: str) -> Cell:
        row, shown = own.results.metric(model, own.primary), replace(own.value(model, own.primary), mark="")
        if row is None or row["value"] is None:
            return shown
        if not detailed:
            shown = replace(shown, below="", sort=None)
        elif row["run_sd"] is not None:
            shown = replace(shown, below=f"sd {own.digits(own.primary).bare(row['run_sd'])}")
        if not judged or model in info["behind_leader"]:
            return shown
        if best is not None and abs(row["value"] - best) <= 1e-12 * abs(best):
            return replace(shown, strong=True, shade=SHADE)
        mark: Mark = "tied" if model in info["tied_with_leader"] else "unjudged"
        return replace(shown, mark=mark, shade=SHADE if mark == "tied" else None)

    below = count(info["rows"], "row") if detailed else ""
    decides = info["name"] == report.results.deciding_set
    title = Cell(name, below, strong=decides, better=report.heading(report.primary).better)
    return Strip(title, {model: cell(model) for model in models})


def _drop(report: Report, training: str, models: Sequence[str]) -> Strip:
    results, digits = report.results, report.digits(report.primary)

    def cell(model: str) -> Cell:
        before, after = results.value(model, report.primary, test_set=training), results.value(model, report.primary)
        change = None if before is None or after is None else after - before
        return Cell(digits(change, sign=True), number=True, sort=change, faint=change is None)

    title = f"{shorten(results.deciding_set or 'Mean', 20)} − {shorten(training, 20)}"
    return Strip(Cell(title), {model: cell(model) for model in models})


def _introduction(report: Report) -> str:
    results = report.results
    sentences = [f"{report.title(report.primary)} on each of {len(results.test_sets):,} test sets."]
    if results.deciding_set is not None:
        sentences.append(f"Only “{shorten(results.deciding_set)}” decides the verdict.")
    if any(_is_fitted_to(report, info) for info in results.test_sets):
        sentences.append("A large drop in quality from the training rows to unseen ones suggests overfitting.")
    return " ".join(sentences)


def _key(report: Report, sets: Sequence[Strip]) -> str:
    if not report.several:
        return ""
    marks = {cell.mark for strip in sets for cell in strip.cells.values()}
    sentences = [sentence for mark, sentence in MARKS.items() if mark in marks]
    return " ".join([f"The best {report.term(report.primary)} on each set is bold.", *sentences])


def _beneath(report: Report) -> str:
    """What the small type says."""
    runs = [len(info["runs"]) for info in report.results.models]
    spread = " A value is the mean of a model's runs, and sd their standard deviation." if max(runs) > 1 else ""
    return spread + (f" Ranges are {report.level} intervals." if min(runs) < 2 else "")


def _models_down(report: Report, models: Sequence[str], strips: Sequence[Strip], note: str) -> Table:
    head = [Cell("Model"), *(replace(strip.title, number=True) for strip in strips)]
    rows = [[report.name(model, length=60), *(strip.cells[model] for strip in strips)] for model in models]
    return Table(head, rows, note, "grid", sortable=len(rows) > 2)


def _sets_down(
    report: Report, models: Sequence[str], sets: Sequence[Strip], summaries: Sequence[Strip], note: str
) -> Iterator[Table]:
    """The models are split evenly over as many tables as it takes for each to fit the page."""
    cells = (cell for strip in [*sets, *summaries] for cell in strip.cells.values())
    width = max(max(len(cell.text) + 4, len(cell.below)) for cell in cells)
    tables = -(-len(models) // max(TABLE_CHARACTERS // width, 1))
    size = -(-len(models) // tables)
    for start in range(0, len(models), size):
        part = models[start : start + size]
        head = [Cell("Test set"), *(report.name(model, number=True, length=30) for model in part)]
        *rows, last = ([strip.title, *(strip.cells[model] for model in part)] for strip in [*sets, *summaries])
        kind = "grid even compact" if tables > 1 or len(rows) > 30 else "grid even"
        yield Table(head, rows, note, kind, total=last) if summaries else Table(head, [*rows, last], note, kind)
