"""From columns to the groups of slices, folds and periods."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import numpy as np

from reporter.config.keys import MAX_GROUPS, Cut
from reporter.core.arrays import Array
from reporter.core.dataset import Categories, Dataset
from reporter.core.groups import Grouper, bin_of
from reporter.core.parts import Parts
from reporter.core.quantiles import Run, quantiles
from reporter.core.sums import Group, Grouping
from reporter.core.text import natural, plain, quote, quoted
from reporter.errors import InputError

EMPTY = "(empty)"
BINS = 4
FEW_VALUES = 12  # a numeric column with no more than this has a group per value
MAX_GROUP_CLASSES = 100_000
MAX_YEAR_SECONDS = 6e10  # within the years that Python can write
# Whole numbers name things in a column whose name ends in one of these words, or starts with id or code.
CODE_WORDS = re.compile(
    r"^(id|code) |\b(id|uid|key|code|cd|no|nr|nbr|num|number|zip5?|postal|plz|fips|sku|ean|naics|sic|mcc|icd\d*"
    r"|(zip|post|user|store|item|shop|site|group|customer|product|patient|session|account)(id|code)"
    r"|store|shop|site|branch|dept|department|region|district|county|ward|hospital|school|station|segment|category"
    r"|cluster|group|type|class|product|item|customer|user|patient|subject|machine|device|sensor|plant|route|horizon)$"
)


def spelling(label: str) -> str:
    """The same for values that differ only in letter case or spaces."""
    return "".join(label.split()).casefold()


def names_a_code(column: str) -> bool:
    words = re.findall(r"[A-Z]?[a-z]+\d*|[A-Z]+\d*(?![a-z])", column)
    return bool(CODE_WORDS.search(" ".join(words).lower()))


@dataclass(frozen=True)
class Coder:
    """Gives each row the index of its label in one column. The last label is that of empty cells."""

    name: str
    labels: list[str]
    edges: Array | None = None  # for numbers: where each group but the first starts
    binned: bool = False  # a group is a range of numbers, not one value
    fold: int | None = None

    def column(self, data: Dataset) -> Array | Categories:
        return data.columns[self.name] if self.fold is None else data.folds[self.fold]

    def __call__(self, data: Dataset) -> Array:
        column, empty = self.column(data), len(self.labels) - 1
        if isinstance(column, Categories):
            index = {spelling(label): code for code, label in enumerate(self.labels)}
            return np.array([index.get(spelling(label), empty) for label in column.labels], np.int16).take(column.codes)
        return np.where(np.isnan(column), empty, bin_of(column, np.asarray(self.edges))).astype(np.int16)


def make_coder(parts: Parts[Dataset], cut: Cut, earlier: Coder | None = None, fold: int | None = None) -> Coder:
    """`earlier` is the coder of the same cut in another sample, whose bins and spellings are kept."""
    coder = Coder(cut.column, [], fold=fold)
    if labels := parts.total(_label_counts, coder):
        if cut.edges:
            texts = sorted(label for label in labels if label and not label.replace(".", "").isdigit()) or labels
            raise InputError(
                f"slices: {quote(cut.column)} has `edges`, but holds text such as {quoted(texts, 2)}. Remove them."
            )
        return replace(coder, labels=[*_merged(labels, earlier.labels if earlier else []), EMPTY])
    if cut.edges:
        return _with_bins(coder, cut.edges)
    if earlier and earlier.binned:
        return earlier
    each_value = cut.edges == [] or (names_a_code(cut.column) and not parts.total(_has_fractions, coder))
    values = sorted(parts.total(_distinct_numbers, coder, MAX_GROUPS if each_value else FEW_VALUES))
    if each_value or len(values) <= FEW_VALUES:
        return replace(coder, labels=[*_written(values), EMPTY], edges=np.array(values[1:]))
    return _with_bins(coder, _quartiles(parts, coder, values))


def _merged(counts: Mapping[str, int], earlier: Sequence[str]) -> list[str]:
    """Each group under its commonest spelling."""
    commonest = {spelling(label): label for label in sorted(counts, key=lambda label: (counts[label], label)) if label}
    settled = {spelling(label): label for label in earlier}
    return sorted((settled.get(key, label) for key, label in commonest.items()), key=natural)


def _quartiles(parts: Parts[Dataset], coder: Coder, some_values: list[float]) -> list[float]:
    """Rounded to three digits of their spread."""
    shares = np.array([[0, *(np.arange(1, BINS) / BINS + 1e-11), 1]])
    least, *inner, most = quantiles(parts.map(_finite_numbers, coder), shares)[0]
    place = 2 - math.floor(math.log10((inner[-1] - inner[0]) or (most - least))) if most > least else 0
    edges = sorted({edge for value in inner if least < (edge := round(float(value), place)) <= most})
    return edges or [min((value for value in some_values if value > least), default=some_values[-1])]


def _with_bins(coder: Coder, edges: list[float]) -> Coder:
    names = _written(edges)
    labels = [f"< {names[0]}", *(f"{a} to < {b}" for a, b in pairwise(names)), f"≥ {names[-1]}", EMPTY]
    return replace(coder, labels=labels, edges=np.array(edges), binned=True)


def _written(values: Sequence[float]) -> list[str]:
    """Numbers as typed, with enough digits to tell them apart."""
    spellings = (
        [plain(value, digits).replace(",", "") if math.isfinite(value) else str(value) for value in values]
        for digits in (7, 12, 17)
    )
    return next(names for names in spellings if len(set(names)) == len(names))


def _label_counts(data: Dataset, coder: Coder) -> dict[str, int]:
    """Empty for a column of numbers."""
    column, counts = coder.column(data), Counter[str]()
    if isinstance(column, Categories):
        for label, rows in zip(column.labels, np.bincount(column.codes, minlength=len(column.labels)), strict=True):
            counts[label] += int(rows)
    return dict(counts)


def _has_fractions(data: Dataset, coder: Coder) -> int:
    return int((np.asarray(coder.column(data)) % 1 > 0).any())


def _distinct_numbers(data: Dataset, coder: Coder, most: int) -> set[float]:
    """Up to one more than `most`."""
    column = np.asarray(coder.column(data))
    if len(values := np.unique(column[:20_000])) <= most + 1:
        values = np.unique(column)
    return set(values[~np.isnan(values)][: most + 1].tolist())


def _finite_numbers(data: Dataset, coder: Coder) -> list[Run]:
    values = np.asarray(coder.column(data))
    return [Run.of(values, data.weight, np.flatnonzero(np.isfinite(values)))]


def crossing(grouper: Grouper, kind: str, coders: list[Coder]) -> Grouping:
    """The combinations of labels that occur."""
    columns, sizes = [coder.name for coder in coders], [len(coder.labels) for coder in coders]
    combined = grouper.parts.map(_combined, coders)
    present = sorted(combined.total(_present)) if math.prod(sizes) < 2**62 else range(MAX_GROUPS + 1)
    if len(present) > MAX_GROUPS or max(sizes) > MAX_GROUPS + 1:
        raise InputError(
            f"slices: {quoted(columns)} gives more than the limit of {MAX_GROUPS:,} groups. "
            "Choose coarser columns, or set `edges`."
        )
    if len(present) * grouper.labels > MAX_GROUP_CLASSES:
        raise InputError(
            f"slices: the groups of {quoted(columns)} times the classes pass the limit of {MAX_GROUP_CLASSES:,}. "
            "Choose a coarser column."
        )
    groups: list[Group | None] = [
        {coder.name: coder.labels[code] for coder, code in zip(coders, codes, strict=True)}
        for codes in zip(*np.unravel_index(present, sizes), strict=True)
    ]
    return grouper.grouping(kind, columns, groups, combined.map(_renumbered, np.array(present)))


def _combined(data: Dataset, coders: list[Coder]) -> Array:
    code = coders[0](data)
    for coder in coders[1:]:
        code = code.astype(np.int64) * len(coder.labels) + coder(data)
    return code


def _present(codes: Array) -> set[int]:
    present = np.flatnonzero(np.bincount(codes)) if codes.max(initial=0) < 2**22 else np.unique(codes)
    return set(present[: MAX_GROUPS + 1].tolist())


def _renumbered(codes: Array, present: Array) -> Array:
    return codes if present[-1] == len(present) - 1 else np.searchsorted(present, codes).astype(np.int16)


def periods(grouper: Grouper, column: str, dated: bool) -> Grouping:
    """Consecutive stretches of time, each made of whole blocks."""
    blocks = len(grouper.block_ends)
    number = blocks if blocks <= 12 else 8
    period = np.arange(blocks) * number // blocks
    ends = [grouper.block_ends[period == index][-1] for index in range(number)]
    groups: list[Group | None] = [{column: f"up to {name}"} for name in written_times(ends, dated)]
    return grouper.grouping("time", [column], groups, grouper.buckets.map(lambda buckets: period.take(buckets[0])))


def written_times(times: Sequence[float], dated: bool) -> list[str]:
    """As briefly as tells them apart."""
    if dated and max(map(abs, times)) < MAX_YEAR_SECONDS:
        moments = [datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds) for seconds in times]
        for form in ("%Y-%m-%d", "%Y-%m-%d %H:%M", "%Y-%m-%d %H:%M:%S.%f"):
            if len(set(names := [moment.strftime(form) for moment in moments])) == len(names):
                return names
    return _written(times)
