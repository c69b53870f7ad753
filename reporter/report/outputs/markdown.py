"""summary.md: page one, short enough for a pull-request comment."""

import re
from collections.abc import Iterator, Sequence

from reporter.core.text import printable
from reporter.report import Presentation, compose
from reporter.report.blocks import Block, Bullets, Paragraph, Table, Verdict
from reporter.report.cells import SIGNS, Cell
from reporter.results import Results

MAX_CHARACTERS = 60_000
MARKS = {"": ""} | {mark: f"{sign} " for mark, sign in SIGNS.items()}
ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "@\u200b", "#": "\\#\u200b"}


def escape(text: str) -> str:
    """Text that starts no markup, link, formula, mention or emoji."""
    special = r"[\\`*_\[\]|~$&<>@#!]|:(?=\S)|(?<=www)\.|^[-+=](?!\d)|(?<=^\d)[.)](?= )"
    return re.sub(special, lambda match: ENTITIES.get(match[0], "\\" + match[0]), " ".join(printable(text).split()))


def render_markdown(results: Results, presentation: Presentation) -> str:
    document = compose(results, presentation, ("summary", "comparison", "gates", "findings"))
    pieces = ["<!-- generator: reporter -->", f"## {escape(results.title)}", escape(document.subtitle)]
    for section in document.sections:
        if section.id != "summary":
            pieces.append(f"### {section.title}")
        pieces += [text for block in section.blocks for text in _write(block)]
    while len(page := "\n\n".join(filter(None, pieces)) + "\n") > MAX_CHARACTERS:
        pieces[-2:] = ["The rest is in the report."]
    return page


def _write(block: Block) -> Iterator[str]:
    if isinstance(block, Verdict):
        yield f"**{escape(block.headline)}.** {escape(block.text)}"
        yield escape(block.caveats)
    elif isinstance(block, Bullets):
        yield "\n".join(f"- **{escape(start)}** {escape(rest)}" for start, rest in block.items)
    elif isinstance(block, Paragraph):
        yield escape(block.text)
    elif isinstance(block, Table):
        table = block.without_bars()
        if table.kind != "forest" or len(table.head) > 2:  # a name and a verdict alone repeat the headline
            rule = "|" + "|".join("--:" if cell.number else ":--" for cell in table.head) + "|"
            yield "\n".join([_row(table.head), rule, *map(_row, table.rows)])
            yield escape(table.note)


def _row(cells: Sequence[Cell]) -> str:
    def write(cell: Cell) -> str:
        text = f"**{escape(cell.text)}**" if cell.strong else escape(cell.text)
        return MARKS[cell.mark] + (f"{text} ({escape('; '.join(cell.below.splitlines()))})" if cell.below else text)

    return f"| {' | '.join(map(write, cells))} |"
