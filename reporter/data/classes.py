"""Labels and the classes that they stand for."""

from collections.abc import Collection, Iterable

from reporter.core.text import fold, natural
from reporter.data.conventions import KNOWN_PAIRS
from reporter.data.values import cells

TRUTH_VALUES = {"true": "1", "false": "0", "1": "true", "0": "false"}


def is_number(label: str, decimal: str | None = None) -> bool:
    return any(cells.as_number(label, mark) is not None for mark in ([decimal, "."] if decimal else ".,"))


def is_fraction(label: str, decimal: str | None = None) -> bool:
    return any((cells.as_number(label, mark) or 0) % 1 for mark in ([decimal, "."] if decimal else ".,"))


def present(labels: Collection[str], classes: Collection[str] = ()) -> set[str]:
    """A column's labels without the missing ones: the empty cell, and NA or the like among numbers."""
    words = {label for label in labels if cells.is_null_word(label)}
    rest = set(labels) - words - {""}
    if all(is_number(label) or fold(label) in TRUTH_VALUES for label in rest):
        return rest | words.intersection(classes)
    return rest | words


def in_order(labels: Iterable[str]) -> list[str]:
    labels = list(labels)
    if all(cells.NUMBER.fullmatch(label) for label in labels):
        return sorted(labels, key=lambda label: (float(label), natural(label)))
    return sorted(labels)


def one_spelling(labels: Collection[str]) -> set[str]:
    """TRUE and true are one label, and the same as 1 beside the labels 0 and 1."""
    if not all(fold(label) in TRUTH_VALUES for label in labels):
        return set(labels)
    if any(label.isdigit() for label in labels):
        return {label if label.isdigit() else TRUTH_VALUES[fold(label)] for label in labels}
    return set({fold(label): label for label in sorted(labels)}.values())


def known_pair(labels: Collection[str]) -> tuple[str, str] | None:
    """The negative and the positive label of a usual pair, spelled as in `labels`."""
    spelling = {fold(label): label for label in labels}
    for negative, positive in KNOWN_PAIRS:
        if labels and len(spelling) == len(labels) and spelling.keys() <= {negative, positive}:
            return spelling.get(negative, negative), spelling.get(positive, positive)
    return None


class Classes:
    """Finds a label's class: by its exact spelling, in any letter case, or as a truth value."""

    def __init__(self, labels: Iterable[str]) -> None:
        self.labels = list(labels)
        folded: dict[str, list[int]] = {}
        for index, label in enumerate(self.labels):
            folded.setdefault(fold(label), []).append(index)
        self.exact = {label: index for index, label in enumerate(self.labels)}
        self.loose = {form: indices[0] for form, indices in folded.items() if len(indices) == 1}
        if folded.keys() <= TRUTH_VALUES.keys():
            self.loose = {TRUTH_VALUES[form]: index for form, index in self.loose.items()} | self.loose

    def find(self, label: str) -> int | None:
        return self.exact.get(label, self.loose.get(fold(label)))

    def __contains__(self, label: str) -> bool:
        return self.find(label) is not None
