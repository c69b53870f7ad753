"""Long names, made short enough for a table and still told apart."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import takewhile

from reporter.core.text import shorten


def shorten_apart(names: Sequence[str], length: int) -> dict[str, str]:
    """Names that would read the same keep the part in which they differ, and failing that get a number."""
    alike = defaultdict(list)
    for name in dict.fromkeys(names):
        alike[shorten(name, length)].append(name)
    short: dict[str, str] = {}
    for text, group in alike.items():
        short |= _around_the_difference(group, length) if len(group) > 1 else {group[0]: text}
    uses, seen = Counter(short.values()), Counter[str]()
    for name, text in short.items():
        if uses[text] > 1:
            seen[text] += 1
            short[name] = f"{text} ({seen[text]})"
    return short


def _around_the_difference(names: list[str], length: int) -> dict[str, str]:
    start, end = _shared_words(names), _shared_words([name[::-1] for name in names])
    edge = length // 4
    short = {}
    for name in names:
        stop = max(start, len(name) - end)
        before = name[:start] if start <= edge else f"{name[:edge]}…"
        after = name[stop:] if len(name) - stop <= edge else f"…{name[-edge:]}"
        short[name] = " ".join((before + shorten(name[start:stop], length - 2 * edge - 2) + after).split())
    return short


def _shared_words(names: list[str]) -> int:
    """How many characters all the names start with, short of the word in which they part."""
    alike = takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))
    shared = "".join(letters[0] for letters in alike)
    return len(re.sub(r"[^\W_]{1,8}\Z", "", shared))


def slug(text: str) -> str:
    """For a file's name or an anchor."""
    return re.sub(r"[\W_]+", "-", text.casefold()).strip("-")[:60]
