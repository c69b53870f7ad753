"""What a cell means as a number or a label."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from itertools import islice

from reporter.core.text import tidy

NULL_WORDS = {"na", "n/a", "nan", "none", "null", "<na>", "\\n"}
NULL_SPELLINGS = [spell(word) for word in sorted(NULL_WORDS) for spell in (str, str.upper, str.title)] + ["NaN"]
SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z]+(/0)?[!?])")
NUMBER = re.compile(r"[+-]?(\d++\.?\d*+|\.\d++)([eE][+-]?\d++)?", re.ASCII)
WHOLE = re.compile(r"[+-]?(0|[1-9]\d*)(\.\d*)?([eE][+-]\d\d?)?", re.ASCII)
GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
MARKED = re.compile(r"[+-]?([\d.,]*)([.,])\d+([eE][+-]?\d+)?")


class CellError(Exception):
    """A cell that cannot be used. Whoever knows the file and the column adds them."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(row, problem)
        self.row, self.problem = row, problem


def _compact(text: str) -> str:
    """ASCII digits and minus, without the spaces or apostrophes that group thousands."""
    if text.isascii() and " " not in text and "'" not in text:
        return text.strip()
    text = unicodedata.normalize("NFKC", text).replace("−", "-").strip()
    return re.sub(r"(?<=\d)[ '’](?=\d{3}(?!\d))", "", text)


def mark_of(text: str) -> str | None:
    """The decimal mark that a cell proves, as 0,5 does and 1,234 does not."""
    match = MARKED.fullmatch(text := _compact(text))
    if not match or match[2] in match[1] or GROUPED[match[2]].fullmatch(text):
        return None
    return match[2]


def usual_mark(cells: Iterable[str]) -> str | None:
    proofs = (mark_of(cell) for cell in cells if "," in cell or "." in cell)
    marks = list(islice(filter(None, proofs), 25))
    return max(".,", key=marks.count) if marks else None


def as_number(text: str, decimal: str | None = None) -> float | None:
    """None for text, and for 1,234 while the decimal mark is unknown."""
    if text[:1].isalpha():
        return None
    if decimal == "," or not NUMBER.fullmatch(text):
        text = _compact(text)
        decimal = decimal or mark_of(text)
        if decimal:
            group = "." if decimal == "," else ","
            whole, mark, rest = text.partition(decimal)
            if group in whole and not GROUPED[group].fullmatch(whole):
                return None
            text = whole.replace(group, "") + ("." if mark else "") + rest
        if not NUMBER.fullmatch(text):
            return None
    return float(text)


def label(text: str, decimal: str | None = None) -> str:
    """A label's one spelling: trimmed, composed, and 1 for 1.0. 007 stays."""
    text = tidy(text)
    pointed = text.replace(",", ".") if decimal == "," else text
    if WHOLE.fullmatch(pointed) and len(pointed) < 60 and (exact := Decimal(pointed)) == exact.to_integral_value():
        return str(int(exact))
    return text


def is_null_word(text: str) -> bool:
    return text.casefold() in NULL_WORDS
