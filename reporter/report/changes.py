"""What changed against the baseline."""

from collections.abc import Iterator

from reporter.core.text import shorten
from reporter.report.blocks import Block, Cell, Paragraph, Table
from reporter.report.document import section
from reporter.report.summary import adjustment_note
from reporter.report.view import View, count_cell

MAX_CLASSES = 10


@section("What changed")
def changes(view: View) -> Iterator[Block]:
    results, models = view.results, view.challengers[:3]
    if not models:
        return
    compared = [[results.comparison(model, metric) for model in models] for metric in results.table_metrics]
    yield Paragraph(
        f"Each model minus {shorten(view.baseline)} on the same rows, with the {view.level} interval of the difference."
        + view.left_out([*models, view.baseline]),
        lead=True,
    )
    yield Table(
        [
            Cell("Metric"),
            view.name(view.baseline, number=True, length=40),
            *(view.name(model, number=True, length=40) for model in models),
        ],
        [
            [
                Cell(view.heading(metric).text),
                view.value(view.baseline, metric, interval=False),
                *map(view.change, rows),
            ]
            for metric, rows in zip(results.table_metrics, compared, strict=True)
        ],
        adjustment_note(view, [row for rows in compared for row in rows if row]),
        kind="changes",
    )
    moved = [change for change in results.changes if change["model"] in models]
    if not moved:
        return
    order = list(range(len(results.classes)))
    if len(order) > MAX_CLASSES:
        order = sorted(order, key=lambda k: min(change["fixed"][k] - change["broken"][k] for change in moved))[
            :MAX_CLASSES
        ]

    def row(name: str, classes: range | list[int]) -> list[Cell]:
        cells = [Cell(name), count_cell(sum(results.classes[k]["rows"] for k in classes))]
        for change in moved:
            fixed, broken = (sum(counts[k] for k in classes) for counts in (change["fixed"], change["broken"]))
            net = Cell(f"{fixed - broken:+,}".replace("-", "−").replace("+0", "0"), number=True, strong=True)
            cells += [count_cell(fixed), count_cell(broken), net]
        return cells

    what = (
        "An actual label is fixed where the baseline misses it and the model finds it"
        if results.task == "multilabel"
        else "A row is fixed where the baseline gets it wrong and the model right"
    )
    yield Paragraph(f"{what}, and broken the other way round. A small net change can hide much churn.", lead=True)
    yield Table(
        [
            Cell("Actual class"),
            Cell("Rows", number=True),
            *(Cell(word, number=True) for _ in moved for word in ("Fixed", "Broken", "Net")),
        ],
        [
            *(row(view.label(results.classes[k]["label"]), [k]) for k in order),
            row("All classes", range(len(results.classes))),
        ],
        f"The {len(order)} of {len(results.classes):,} classes that lose most; all are in results.json."
        * (len(order) < len(results.classes)),
        kind="dense totalled",
        over=[Cell(span=2), *(view.name(change["model"], span=3, length=40) for change in moved)],
    )
