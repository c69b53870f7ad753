"""Columns that are named after classes, and so may be their probabilities."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from reporter.core.text import fold, quote, quoted
from reporter.data import conventions
from reporter.data.header import Finder
from reporter.data.values import cells

ENTRY = re.compile(r"(.+)\[(\d+)\]")  # of a column of vectors


@dataclass(frozen=True)
class Family:
    """The columns that fit one pattern."""

    pattern: str
    columns: Mapping[str, str]  # label: column
    whole: bool  # each is a probability, also one whose class is not in the data
    exact: bool = False  # the config leaves no doubt that they are the probabilities


def stated_family(finder: Finder, value: str | dict[str, str]) -> tuple[str | None, dict[str, int], list[Family]]:
    """`columns.probabilities` as a single column and each class's place in its vectors, or else as a family."""
    role, header = "probabilities", finder.header
    if isinstance(value, dict):
        entries = {label: entry for label, name in value.items() if (entry := ENTRY.fullmatch(name))}
        vectors = {entry[1] for entry in entries.values() if not header.lookup(entry[0])}
        if len(entries) == len(value) and len(vectors) == 1:
            return finder.take(vectors.pop(), role), {cells.label(k): int(entry[2]) for k, entry in entries.items()}, []
        columns = {cells.label(label): finder.take(name, role) for label, name in value.items()}
        return None, {}, [Family("", columns, whole=True, exact=True)]
    if "{class}" not in value:
        return finder.take(value, role), {}, []
    if not (columns := _matching(finder, value)):
        raise header.error(
            f"no column fits {quote(value)}, which `columns.{role}` names. It has {quoted(header.names)}."
        )
    if _is_telling(value):
        return None, {}, [Family(value, columns, whole=True, exact=True)]
    return None, {}, [_loose(finder, value, columns, set(finder.labels))]


def guess_families(finder: Finder, labels: set[str]) -> list[Family]:
    """`labels` are the actual values seen so far, folded."""
    labels = labels | {label for pair in conventions.KNOWN_PAIRS if labels & set(pair) for label in pair}
    families = []
    for pattern in (
        *(f"{prefix}{{class}}" for prefix in conventions.PROBABILITY_PREFIXES),
        *conventions.LOOSE_PATTERNS,
    ):
        columns = _matching(finder, pattern)
        is_lone_zero = [label for label in columns if label.isdigit() or fold(label) in labels] == ["0"]
        if not columns or (pattern == "{class}" and (is_lone_zero or not finder.header.named)):
            continue  # a position, such as pandas gives a column without a name, is no class
        if pattern not in conventions.LOOSE_PATTERNS:
            families.append(Family(pattern, columns, whole=True))
        elif labels.intersection(map(fold, columns)) or _may_be_coded(finder, columns):
            families.append(_loose(finder, pattern, columns, labels))
    return families


def _may_be_coded(finder: Finder, columns: Mapping[str, str]) -> bool:
    """Columns such as p0 and p1 beside a truth whose labels are others."""
    return len(columns) > 1 and all(map(str.isdigit, columns)) and _loose(finder, "", columns, set()).whole


def _is_telling(pattern: str) -> bool:
    """Whether a pattern has more to it than p{class}, which many a feature fits."""
    return len(pattern) > len("p{class}")


def _matching(finder: Finder, pattern: str) -> dict[str, str]:
    reserved = {conventions.CONFIDENCE, *conventions.ROLE_NAMES}
    return {
        label: name
        for label, name in finder.matching(pattern, "{class}").items()
        if conventions.key(name) not in reserved and (_is_telling(pattern) or finder.header.holds_numbers(name))
    }


def _loose(finder: Finder, pattern: str, columns: Mapping[str, str], labels: set[str]) -> Family:
    """Columns that add up to 1 are all probabilities."""
    shares = {}
    for label, name in columns.items():
        values = finder.header.numbers(name, 50)
        if (
            values
            and 0 <= min(values) <= max(values) <= 1
            and (any(values) or label.isdigit() or fold(label) in labels)
        ):
            shares[label] = values
    if len(shares) > 1 and all(abs(sum(row) - 1) < 0.02 for row in zip(*shares.values(), strict=False)):
        return Family(pattern, {label: columns[label] for label in shares}, whole=True)
    return Family(pattern, columns, whole=False)
