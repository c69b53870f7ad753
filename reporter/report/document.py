"""A report as a list of chapters, each written by one section."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from reporter.core.text import count, plain
from reporter.errors import InputError
from reporter.report.blocks import Block, Figure, Markdown, Table
from reporter.report.cells import Cell
from reporter.report.charts import Axis, Chart
from reporter.report.presentation import USER_SECTIONS, Presentation, Section
from reporter.report.report import Report
from reporter.report.sections import AFTER_THE_TASK, BEFORE_THE_TASK, GLOSSARY
from reporter.report.sections.verdict import verdict
from reporter.results import Results


@dataclass(frozen=True)
class Chapter:
    id: str
    title: str
    blocks: list[Block]


@dataclass(frozen=True)
class Document:
    results: Results
    subtitle: str
    sections: list[Chapter]

    @property
    def blocks(self) -> list[Block]:
        return [block for chapter in self.sections for block in chapter.blocks]


def sections_of(presentations: Iterable[Presentation]) -> dict[str, list[Section]]:
    """What writes each id in these tasks' reports, in the default order."""
    own = [section for presentation in presentations for section in presentation.sections]
    writers: dict[str, list[Section]] = {}
    for section in [*BEFORE_THE_TASK, *own, *AFTER_THE_TASK, GLOSSARY]:
        if section not in writers.setdefault(section.id, []):
            writers[section.id].append(section)
    return writers | {name: [section] for name, section in USER_SECTIONS.items()}


def section_titles(presentations: Iterable[Presentation]) -> dict[str, str]:
    """By id."""
    return {name: sections[0].title for name, sections in sections_of(presentations).items()}


def compose(results: Results, presentation: Presentation, names: Sequence[str] = ()) -> Document:
    """`names` are the ids of the sections wanted. By default, those that the results ask for."""
    report, writers = Report(results, presentation), sections_of([presentation])
    wanted = [name for name in dict.fromkeys(names or results.look.get("sections") or writers) if name in writers]
    written = {name: _write(writers[name], report) for name in wanted if name != GLOSSARY.id}
    if GLOSSARY.id in wanted:
        shown = frozenset(metric for blocks in written.values() for block in blocks for metric in _metrics_in(block))
        written[GLOSSARY.id] = _write(writers[GLOSSARY.id], replace(report, metrics_shown=shown))
    chapters = [Chapter(name, writers[name][0].title, written[name]) for name in wanted if written[name]]
    return Document(results, _subtitle(report), chapters)


def headline(results: Results, presentation: Presentation) -> str:
    return verdict(Report(results, presentation)).headline


def _write(sections: Sequence[Section], report: Report) -> list[Block]:
    return [_as_block(item, section) for section in sections for item in section.write(report)]


def _as_block(item: Any, section: Section) -> Block:
    """A user's section can yield plainer things than blocks."""
    if isinstance(item, Block):
        return item
    if isinstance(item, str):
        return Markdown(item)
    if hasattr(item, "itertuples"):
        head = [
            Cell(str(item.index.name or "")),
            *(Cell(str(name), number=item[name].dtype.kind in "iuf") for name in item),
        ]
        return Table(head, [[_as_cell(value) for value in row] for row in item.itertuples()], sortable=len(item) > 2)
    if callable(item):
        caption, unlabelled = item.__doc__ or section.title, Axis("", (0, 1))

        def draw(axes: Any) -> None:
            axes.autoscale()
            item(axes)

        return Figure(caption, [Chart(section.id, caption, unlabelled, unlabelled, wide=True, draw=draw)])
    raise InputError(
        f"The section {section.id!r} yielded a {type(item).__name__}. "
        "Yield text, a DataFrame, a function that draws on an Axes, or a block."
    )


def _as_cell(value: Any) -> Cell:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return Cell(str(value))
    return Cell(plain(value, 4), number=True, sort=value) if abs(value) < float("inf") else Cell("n/a", number=True)


def _metrics_in(block: Block) -> Iterator[str]:
    if isinstance(block, Figure):
        yield from block.metrics
    elif isinstance(block, Table):
        yield from (cell.metric for row in (block.over, block.head, *block.rows) for cell in row if cell.metric)


def _subtitle(report: Report) -> str:
    results, row = report.results, report.presentation.row
    parts = [
        count(len(results.models), "model"),
        count(results.rows, f"weighted {row}" if results.weighted else row),
        report.presentation.describe(report),
    ]
    if report.several:
        parts.append(f"baseline {report.short_name(report.baseline, 90)}")
    return " · ".join(parts)
