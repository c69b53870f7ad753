"""Text as people read it: names, lists and numbers."""

import difflib
import math
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

POINTS = "\xa0pp"  # the unit of a difference between percentages
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text).strip()


def fold(text: str) -> str:
    """The form in which names are compared."""
    return tidy(text).casefold()


def natural(text: str) -> list[Any]:
    """A sort key that puts run2 before run10."""
    return [int(piece) if index % 2 else piece for index, piece in enumerate(re.split(r"([0-9]{1,30})", text))]


def printable(text: str) -> str:
    """Text with control characters spelled out, so that no terminal or XML reader acts on them."""
    return CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def shorten(text: str, length: int = 60) -> str:
    """One line of at most `length` characters. Long names tend to differ at their ends, so both ends stay."""
    text = " ".join(text.split())
    return text if len(text) <= length else f"{text[: length // 2]}…{text[-((length - 1) // 2) :]}"


def quote(value: object) -> str:
    return f"'{shorten(str(value))}'"


def listing(items: Iterable[str], most: int = 8, word: str = "and") -> str:
    names = list(items)
    if len(names) > most + 1:
        names = [*names[:most], f"{len(names) - most:,} more"]
    return f"{', '.join(names[:-1])} {word} {names[-1]}" if len(names) > 1 else "".join(names)


def quoted(items: Iterable[object], most: int = 8, word: str = "and") -> str:
    return listing(map(quote, items), most, word)


def count(number: float, noun: str, plural: str = "") -> str:
    return f"{number:,.0f} {noun if number == 1 else plural or noun + 's'}"


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence that names the nearest choice, or else the choices."""
    by_form = {fold(choice): choice for choice in choices}
    close = difflib.get_close_matches(fold(word), by_form, n=1)
    return (
        f"Did you mean {quote(by_form[close[0]])}?" if close else f"Choose from {quoted(by_form.values(), 24, 'or')}."
    )


def group_name(group: Mapping[str, str]) -> str:
    return ", ".join(
        f"{shorten(column, 40)} {'' if value[:2] in ('< ', '≥ ') or ' to < ' in value else '= '}{shorten(value)}"
        for column, value in group.items()
    )


def percent(share: float) -> str:
    """A share that reads as 0% or 100% only when it is."""
    if 0 < share < 0.001:
        return "<0.1%"
    return ">99.9%" if 0.999 < share < 1 else f"{share * 100:.1f}".removesuffix(".0") + "%"


def plain(value: float, digits: int = 6) -> str:
    """A number as someone would type it."""
    return f"{value:,.0f}" if value == round(value) and abs(value) < 1e15 else f"{value:,.{digits}g}"


def in_sentence(title: str) -> str:
    """A metric's title inside a sentence: "log loss", but "ROC AUC"."""
    return title[0].lower() + title[1:] if title[1:2].islower() and not title.startswith(("Brier", "Gini")) else title


def level(confidence: float) -> str:
    return f"{confidence * 100:g}%"


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


@dataclass(frozen=True)
class Digits:
    """Writes numbers down to the decimal place 10 ** `place`."""

    place: int
    unit: str = ""
    ceiling: float = math.inf  # a number far above the rest gets three digits

    @classmethod
    def fitting(cls, values: Iterable[float | None], margins: Sequence[float] = (), unit: str = "") -> "Digits":
        """Three digits of the smallest value, or as many as show the tightest margin, up to six."""
        sizes = [abs(value) for value in values if value]
        size = 0.5 if unit == "share" else min((size for size in sizes if size > 1e-12 * max(sizes)), default=0.5)
        place = math.floor(math.log10(size)) - 2
        tightest = min((margin for margin in margins if margin > 0), default=math.inf)
        if tightest < 10.0**place:
            place = max(math.floor(math.log10(tightest)), place - 3)
        return cls(place, "%" if unit == "percent" else "", 300 * size)

    @property
    def bare(self) -> "Digits":
        return replace(self, unit="")

    @property
    def of_change(self) -> "Digits":
        """For a difference between two values. Between percentages, that is in percentage points."""
        return replace(self, unit=POINTS) if self.unit == "%" else self

    def __call__(self, value: float | None, sign: bool = False) -> str:
        if value is None:
            return "n/a"
        size = abs(value)
        magnitude = math.floor(math.log10(size)) if size else 0
        place = self.place if size < self.ceiling else magnitude - 2
        if size and ((place < -6 and magnitude < -3) or size >= 1e8):
            body = re.sub(r"e\+?(-?)0*", r"e\1", f"{size:.{min(max(magnitude - place, 1), 9)}e}")
        else:
            decimals = max(-place, 0) if size or place > -7 else 0
            body = f"{round(size, -place) if magnitude >= place else size:,.{decimals}f}"
        prefix = "" if not body.strip("0.") else "-" if value < 0 else "+" * sign
        return f"{prefix}{body}{self.unit}".replace("-", "−")

    def span(self, low: float | None, high: float | None, sign: bool = False) -> str:
        return "" if low is None or high is None else f"{self(low, sign)} to {self(high, sign)}"

    def apart(self, value: float, other: float) -> "Digits":
        """Enough digits that two unequal numbers do not read the same."""
        digits, unequal = self, not math.isclose(value, other, rel_tol=1e-12)  # beyond the rounding of a sum
        while unequal and digits(value) == digits(other) and digits.place > self.place - 6:
            digits = Digits(digits.place - 1, self.unit)
        return digits
