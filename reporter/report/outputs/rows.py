"""A table's rows as HTML. They are most of a page, and a template is several times slower at them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from markupsafe import Markup, escape

from reporter.core.text import printable
from reporter.report.cells import SIGNS, Cell
from reporter.report.document import Document

WORD = 16  # the longest run of characters in a table that may not be broken
SHORT_WORD = 12  # is not broken even at an underscore
PIECES = re.compile(rf"(?s).{{1,{WORD}}}?(?:[_/-]+|(?<=[a-z])(?=[A-Z]))|.{{1,{WORD}}}")


def breakable(text: str) -> Markup:
    """Let a long name wrap: between its words, and within a run that has none."""
    words = re.split(r"(?<=\s)", printable(text))
    return Markup(
        "".join(escape(w) if len(w) <= SHORT_WORD else Markup("<wbr>").join(PIECES.findall(w)) for w in words)
    )


@dataclass(frozen=True)
class Rows:
    document: Document
    paper: bool

    def head(self, cells: Sequence[Cell], scope: str) -> Markup:
        """A screen reader wants no empty headers, and a tagged PDF no cells without one."""
        return _row(
            [self._cell(cell, scope if cell.text or self.paper else None) for cell in cells],
            "over" if scope == "colgroup" else None,
        )

    def body(self, cells: Sequence[Cell], glossary: bool = False) -> Markup:
        """In the glossary, a metric's name is where the links to it lead."""
        return _row([self._cell(cells[0], "row", glossary), *map(self._cell, cells[1:])])

    def content(self, cell: Cell, linked: bool = True) -> Markup:
        parts = []
        if cell.style:
            parts.append(_element("i", {"class": f"dot {cell.style.name}"}))
        if cell.mark:
            sign = {"class": cell.mark, "role": "img", "aria-label": cell.mark}
            parts.append(_element("span", sign, SIGNS[cell.mark]) + "&#8239;")
        parts.append(self._linked(cell) if linked else breakable(cell.text))
        parts += [f" <small>{breakable(line)}</small>" for line in cell.below.splitlines()]
        if cell.bars or cell.reference is not None:
            parts.append(_bars(cell))
        return Markup("".join(parts))

    def _linked(self, cell: Cell) -> str:
        """A metric's name leads to its meaning."""
        info = self.document.results.catalogue[cell.metric] if cell.metric in self.document.explained else None
        if info is None or not cell.text.startswith(info["title"]):
            return breakable(cell.text)
        link = {"class": "term", "href": f"#metric-{cell.metric}", "title": info["meaning"]}
        return "".join([_element("a", link, breakable(info["title"])), breakable(cell.text[len(info["title"]) :])])

    def _cell(self, cell: Cell, scope: str | None = None, glossary: bool = False) -> str:
        kinds = {"number": cell.number, "strong": cell.strong, "faint": cell.faint}
        info = self.document.results.catalogue.get(cell.metric)
        attributes = {
            "id": f"metric-{cell.metric}" if glossary and info else None,
            "scope": scope,
            "colspan": cell.span if cell.span > 1 else None,
            "class": " ".join(kind for kind, applies in kinds.items() if applies) or None,
            "data-sort": None if cell.sort is None or self.paper else f"{cell.sort:.12g}",
            "data-better": cell.better,
            "data-best": info.get("best") if info else None,
            "style": _background(cell),
        }
        return _element("th" if scope else "td", attributes, self.content(cell, linked=not glossary))


def _row(cells: Sequence[str], kind: str | None = None) -> Markup:
    return Markup(_element("tr", {"class": kind}, "".join(cells)))


def _element(tag: str, attributes: Mapping[str, object], html: str = "") -> str:
    """Attributes that are None are left out. `html` is already escaped."""
    given = "".join(f' {name}="{escape(printable(str(v)))}"' for name, v in attributes.items() if v is not None)
    return f"<{tag}{given}>{html}</{tag}>"


def _background(cell: Cell) -> str | None:
    if cell.shade is None:
        return None
    if cell.mistake:
        return f"background:hsl(4,85%,{98 - 27 * cell.shade:.0f}%)"
    return f"background:hsl(210,28%,{98 - 11 * cell.shade:.0f}%)"


def _bars(cell: Cell) -> str:
    marks = [] if cell.reference is None else [("reference", f"left:{cell.reference}%")]
    for at, bar in enumerate(cell.bars, 1):
        top, name = f"top:{100 * at / (len(cell.bars) + 1):.0f}%", bar.style.name
        if bar.low is not None and bar.high is not None:
            marks.append((f"range {name}", f"{top};left:{bar.low}%;width:{bar.high - bar.low:.1f}%"))
        marks += [(f"run {name}", f"{top};left:{dot}%") for dot in bar.dots]
        marks.append((f"dot {name}", f"{top};left:{bar.point}%"))
    drawn = "".join(_element("i", {"class": kind, "style": style}) for kind, style in marks)
    return _element("div", {"class": "bars", "aria-hidden": "true"}, drawn)
