"""tables.tex: the report's tables as a LaTeX fragment that needs only booktabs."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, compress
from operator import not_
from textwrap import wrap

from reporter.core.text import printable
from reporter.report.blocks import Figure, Heading, Matrices, Table
from reporter.report.cells import SIGNS, Cell
from reporter.report.document import Chapter, Document
from reporter.report.names import slug

PREAMBLE = r"""% generator: reporter
% Needs \usepackage{booktabs}. \reporterchar gets each character that pdfLaTeX lacks, and its code: it prints the code
% there, and the character under XeLaTeX or LuaLaTeX. Define it before this file to do otherwise.
\ifdefined\Umathcode\providecommand{\reporterchar}[2]{#1}\else\providecommand{\reporterchar}[2]{[U+#2]}\fi
"""
NOT_FOR_A_PAPER = ("examples", "inputs", "glossary", "sign_off")
MAX_FLOATS = 12  # waiting for a page; LaTeX gives up at about 50
MAX_ROWS = 24  # in one table, so that it fits a page
LONG_TEXT = 28  # characters, beyond which a column wraps
LINE_CHARACTERS = 76
GREEK = {
    unicodedata.lookup(f"GREEK {case} LETTER {name.replace('ambda', 'amda')}"): f"$\\{name}$"
    for case, names in (
        ("SMALL", "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon"),
        ("SMALL", "phi chi psi omega"),
        ("CAPITAL", "Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"),
    )
    for name in names.split()
}
MATHS = {
    "−": "-", "<": "<", ">": ">", "|": "|", "\\": r"\backslash", "≥": r"\geq", "≤": r"\leq", "≈": r"\approx",
    "×": r"\times", "±": r"\pm", "·": r"\cdot", "•": r"\bullet", "↑": r"\uparrow", "↓": r"\downarrow",
    "→": r"\rightarrow", "▲": r"\scriptstyle\bigtriangleup", "▼": r"\scriptstyle\bigtriangledown",
    "✓": r"\surd", "✗": r"\times",
    "²": "{}^2", "³": "{}^3", "°": r"{}^\circ", "µ": r"\mu", "∞": r"\infty",
}  # fmt: skip
TEXT = {
    "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", '"': r"\texttt{\char34}", "`": r"\`{}", "-": "-{}",
    "[": "{[}", "]": "{]}", "*": "{*}", "–": "--{}", "—": "---{}", "“": "{``}", "”": "{''}", "‘": "{`}", "’": "{'}",
    "…": r"\dots{}", "\xa0": "~", "\u202f": r"\,", "ß": r"\ss{}", "æ": r"\ae{}", "Æ": r"\AE{}", "ø": r"\o{}",
    "Ø": r"\O{}", "œ": r"\oe{}", "Œ": r"\OE{}", "ł": r"\l{}", "Ł": r"\L{}", "ı": r"\i{}",
}  # fmt: skip
SPELLINGS = GREEK | TEXT | {sign: f"${code}$" for sign, code in MATHS.items()} | {c: f"\\{c}" for c in "#$%&_{}"}
ACCENTS = {
    "\u0300": "`", "\u0301": "'", "\u0302": "^", "\u0303": "~", "\u0304": "=", "\u0306": "u", "\u0307": ".",
    "\u0308": '"', "\u030a": "r", "\u030b": "H", "\u030c": "v", "\u0327": "c",
}  # fmt: skip


def escape(text: str) -> str:
    return "".join(map(_spelled, printable(text).replace("\n", " ").replace("\t", " ")))


def _spelled(character: str) -> str:
    if character in SPELLINGS or character.isascii():
        return SPELLINGS.get(character, character)
    letter, *accents = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(accents) == 1 and accents[0] in ACCENTS:
        return f"\\{ACCENTS[accents[0]]}{{{letter}}}"
    return f"\\reporterchar{{{character}}}{{{ord(character):04X}}}"


def render_tex(document: Document) -> str:
    pieces = [PREAMBLE]
    for chapter in document.sections:
        tables = [] if chapter.id in NOT_FOR_A_PAPER else list(_captioned(chapter))
        for number, (caption, table) in enumerate(tables, 1):
            piece = _table(table, caption, chapter.id if number == 1 else f"{chapter.id}-{number}")
            pieces.append(piece if len(pieces) % MAX_FLOATS else f"{piece}\\clearpage\n")
    return "\n".join(pieces)


def _captioned(chapter: Chapter) -> Iterator[tuple[str, Table]]:
    test_set = heading = ""
    for block in chapter.blocks:
        if isinstance(block, Heading):
            test_set, heading = (block.text, "") if block.test_set else (test_set, block.text)
        elif isinstance(block, Matrices):
            yield from ((_caption(chapter.title, test_set, title.text), table) for title, table in block.tables)
        elif (table := block.aside if isinstance(block, Figure) else block) and isinstance(table, Table):
            table = table.without_bars()
            title = chapter.title if table.kind != "forest" else table.head[0].text
            for start in range(0, len(table.rows), MAX_ROWS):
                last = start + MAX_ROWS >= len(table.rows)
                part = replace(table, rows=table.rows[start : start + MAX_ROWS], total=table.total if last else ())
                yield _caption(title, test_set, heading, table.title, table.note), part


def _caption(*parts: str) -> str:
    return " ".join(f"{part.removesuffix('.')}." for part in parts if part)


def _table(table: Table, caption: str, label: str) -> str:
    columns = list(zip(*table.rows, strict=True))
    wrapped = [
        not any(cell.number for cell in own) and max(len(cell.text) for cell in own) > LONG_TEXT for own in columns
    ]
    others = sum(3 + max(len(cell.text) for cell in own) for own in compress(columns, map(not_, wrapped)))
    width = max(0.2, (1 - others / LINE_CHARACTERS) / max(sum(wrapped), 1) - 0.035)
    aligned = ["r" if any(cell.number or cell.shade is not None for cell in own) else "l" for own in columns]
    formats = "".join(
        f"p{{{width:.2f}\\linewidth}}" if wraps else side for wraps, side in zip(wrapped, aligned, strict=True)
    )

    def row(cells: Sequence[Cell], heading: bool = False) -> str:
        texts = (_cell(cell, side, wraps, heading) for cell, side, wraps in zip(cells, aligned, wrapped, strict=True))
        return " & ".join(texts) + r" \\"

    lines = [
        r"\begin{table}[htbp]",
        r"\centering\small" if len(columns) <= 5 else r"\centering\scriptsize\setlength{\tabcolsep}{2.5pt}",
        f"\\caption{{{escape(caption)}}}",
        f"\\label{{tab:{slug(label)}}}",
        f"\\smallskip\\begin{{tabular}}{{@{{}}{formats}@{{}}}}",
        r"\toprule",
        *_spanning(table.over),
        *([row(table.head, heading=True), r"\midrule"] if table.head else []),
        *map(row, table.rows),
        *([r"\midrule", row(table.total)] if table.total else []),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _spanning(cells: Sequence[Cell]) -> Iterator[str]:
    if not cells:
        return
    yield " & ".join(f"\\multicolumn{{{cell.span}}}{{c}}{{{escape(cell.text)}}}" for cell in cells) + r" \\"
    ends = accumulate(cell.span for cell in cells)
    yield "".join(f"\\cmidrule(lr){{{end - c.span + 1}-{end}}}" for c, end in zip(cells, ends, strict=True) if c.text)


def _cell(cell: Cell, side: str, wrapped: bool, heading: bool) -> str:
    """In braces, so that no first character is read as an option of the rule or line break before it."""
    text = f"\\textbf{{{escape(cell.text)}}}" if cell.strong else escape(cell.text)
    if wrapped:
        text = re.sub(r"(\\_|/|(?<=[a-z]{4})(?=[A-Z][a-z]))", r"\1\\allowbreak{}", text)
    if cell.mark:
        text = f"{escape(SIGNS[cell.mark])}\\,{text}"
    lines = list(map(escape, wrap(cell.text, 14, break_long_words=False))) if heading and cell.number else [text]
    lines += [f"{{\\tiny {escape(line)}}}" for line in cell.below.splitlines()]
    if wrapped or len(lines) <= 1:
        return "{" + " ".join(lines) + "}"
    stacked = r"\\{}".join(lines)
    return f"\\begin{{tabular}}[{'b' if heading else 't'}]{{@{{}}{side}@{{}}}}{stacked}\\end{{tabular}}"
