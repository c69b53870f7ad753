"""Dividing a long file's rows by model, run and test set, and keeping those that `where` asks for."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from reporter.config.keys import MAX_MODELS, MAX_RUNS, MAX_TEST_SETS
from reporter.core.arrays import Array
from reporter.core.parts import Parts
from reporter.core.text import fold, quote, quoted
from reporter.data import conventions
from reporter.data.classes import Classes
from reporter.data.layout import Layout
from reporter.data.pieces import HASH, POSITION, Piece, labelled, merged_sample, sampled, value_hashes
from reporter.data.questions import Answer, ask, name_columns
from reporter.data.sources import Source
from reporter.data.values import arrow, cells
from reporter.data.values.hashing import checksum

LIMITS = {"model": MAX_MODELS, "run": MAX_RUNS, "test_set": MAX_TEST_SETS}
START_ROWS, SURE_ROWS = 200, 30  # fewer rows than the second can be the same by chance
Values = tuple[str, ...]  # of a file's dimension columns


def wanted_rows(piece: Piece, layout: Layout, source: Source) -> Array:
    """Flags for the rows that `where` keeps. Test sets may be pooled, but never with training rows."""
    keep = np.ones(len(piece), bool)
    for column in [*layout.where, *layout.pooled]:
        with source.blaming(piece[POSITION], column):
            labels, index = labelled(piece[column], source.decimal)
        if column in layout.where:
            wanted = Classes(map(cells.label, layout.where[column]))
            flags = [label in wanted or _number(label) in set(map(_number, wanted.labels)) for label in labels]
        else:
            flags = [not conventions.TRAINING.fullmatch(fold(label)) for label in labels]
        keep &= np.array(flags).take(index)
    return keep


def _number(label: str) -> float | str:
    """0.10 and 1e-1 are the same value, and 007 is not 7."""
    return float(label) if cells.NUMBER.fullmatch(label) and not label.isdigit() else label


def with_proven_marks(pieces: Parts[Piece], layout: Layout, source: Source) -> Layout:
    """A column of any name marks the training rows if it holds train and like words, and no named one does so."""

    def words(column: str) -> set[str]:
        return pieces.total(lambda piece: set(map(fold, labelled(piece[column], source.decimal)[0][:MAX_TEST_SETS])))

    if not layout.marked:
        return layout
    named = {layout.dimensions.get("test_set"), *layout.suspects.get("test_set", [])}.difference(layout.marked)
    settled = any(conventions.TRAINING.fullmatch(word) for name in filter(None, named) for word in words(name))
    others = [name for name in layout.marked if settled or not _are_splits(words(name))]
    suspects = {role: [name for name in names if name not in others] for role, names in layout.suspects.items()}
    return replace(layout, suspects=suspects, pooled=[name for name in layout.pooled if name not in others])


def _are_splits(words: set[str]) -> bool:
    training = set(filter(conventions.TRAINING.fullmatch, words))
    return all(map(conventions.SPLIT_WORD.fullmatch, words)) and 0 < len(training) < len(words)


def find_dimensions(pieces: Parts[Piece], layout: Layout, source: Source) -> dict[str, str]:
    """The columns of model, run and test set: those that the config names, and the suspects that prove to be."""
    dimensions = dict(layout.dimensions)
    for role, suspects in layout.suspects.items():
        proven = [name for name in suspects if _is_dimension(role, name, dimensions, pieces, layout, source)]
        if len(proven) > 1:
            proven = [name for name in proven if _varies(name, pieces, source)] or proven[:1]
        if len(proven) > 1:
            answers = [name_columns(f"If it is {quote(name)}", **{role: name}) for name in proven]
            answers.append(_keep_one(proven[0], layout))
            raise ask(source.name, f"{quoted(proven)} could each name the {role.replace('_', ' ')}.", *answers)
        if proven:
            dimensions[role] = proven[0]
    for name in [] if "test_set" in dimensions else layout.flags:
        _refuse_flagged_training(name, pieces, layout, source)
    for name in layout.stages:
        if _actual_values_recur(pieces, name, layout, source):
            as_models = name_columns("To compare them", model=name)
            problem = f"each value of {quote(name)} has the same actual values, so the rows would count several times."
            raise ask(source.name, problem, _keep_one(name, layout), *([] if "model" in dimensions else [as_models]))
    return dimensions


def _refuse_flagged_training(column: str, pieces: Parts[Piece], layout: Layout, source: Source) -> None:
    labels = pieces.total(lambda piece: set(labelled(piece[column], source.decimal)[0][:3]))
    by_truth = {conventions.TRUTH.get(fold(label)): label for label in sorted(labels)}
    if by_truth.keys() == {True, False}:
        tested = by_truth[conventions.SPLIT_FLAGS[conventions.key(column)]]
        raise ask(
            source.name,
            f"{quote(column)} seems to mark training rows, which would flatter the models.",
            Answer("To leave them out", {"where": {**layout.where, column: tested}}),
            name_columns("To keep all rows", test_set=[]),
        )


def _keep_one(column: str, layout: Layout) -> Answer:
    values = layout.header.head[column]
    value = next((value for value in values if fold(value) == "test"), values[-1])
    return Answer(f"To keep one value of {quote(column)}", {"where": {**layout.where, column: value}})


def pooled_columns(pieces: Parts[Piece], layout: Layout, dimensions: Mapping[str, str], source: Source) -> list[str]:
    """Those that tell test sets apart, although the sets are pooled."""
    return [name for name in layout.pooled if name not in dimensions.values() and _varies(name, pieces, source)]


def _varies(column: str, pieces: Parts[Piece], source: Source) -> bool:
    return len(pieces.total(lambda piece: set(labelled(piece[column], source.decimal)[0][:2]))) > 1


def _is_dimension(
    role: str, column: str, others: Mapping[str, str], pieces: Parts[Piece], layout: Layout, source: Source
) -> bool:
    if role == "test_set" or column in layout.header.roles.get(role, ()):
        return True
    if conventions.key(column) == "seed":
        return _varies(column, pieces, source) and not layout.header.is_unique(column)
    if layout.id:
        return ids_recur(pieces, column, others.get("test_set"), source)
    return _actual_values_recur(pieces, column, layout, source)


def _actual_values_recur(pieces: Parts[Piece], column: str, layout: Layout, source: Source) -> bool:
    """Under each value of a column they start alike; or are the same in all, with too many kinds for chance."""
    if not layout.claim.actual:
        return False
    by_value = pieces.total(_actual_by_value, column, layout.claim.actual[0], source).values()
    starts = [tuple(start[:START_ROWS]) for start, _, _ in by_value]
    if starts_recur([start for start in starts if len(start) > 2]):
        return True
    kinds = min(len(own) for _, _, own in by_value)
    alike = len(by_value) > 1 and len({total % 2**64 for _, total, _ in by_value}) == 1
    return alike and (kinds >= SURE_ROWS or (kinds > 1 and len(set(starts)) == 1))


def ids_recur(pieces: Parts[Piece], column: str, within: str | None, source: Source) -> bool:
    """Whether the same ids occur under several values of a column, in one test set."""
    values = merged_sample(pieces.total(_values_by_id, column, within, source))
    return sum(len(own) > 1 for own in values) > len(values) / 4


def _values_by_id(piece: Piece, column: str, within: str | None, source: Source) -> dict[int, set[str]]:
    hashes = arrow.to_numpy(piece[HASH])
    if within:
        hashes = hashes ^ value_hashes(piece[within], source.decimal)
    rows, values = sampled(hashes), dict[int, set[str]]()
    labels, index = labelled(piece[column].take(rows), source.decimal)
    for own, code in zip(hashes[rows].tolist(), index.tolist(), strict=True):
        values.setdefault(own, set()).add(labels[code])
    return values


def _actual_by_value(
    piece: Piece, column: str, actual: str, source: Source
) -> dict[str, tuple[list[int], int, set[int]]]:
    """The hashes of the first actual values, a checksum of all, and some distinct ones."""
    labels, index = labelled(piece[column], source.decimal)
    with source.blaming(piece[POSITION], actual):
        hashes = value_hashes(piece[actual], source.decimal)
    by_value = {label: hashes[index == code] for code, label in enumerate(labels[:MAX_MODELS])}
    return {
        label: (own[:START_ROWS].tolist(), checksum(own), set(np.unique(own)[:SURE_ROWS].tolist()))
        for label, own in by_value.items()
    }


def starts_recur(starts: Sequence[tuple[Any, ...]], unanimous_will_do: bool = True) -> bool:
    """Whether some lists of actual values are the same. Those that hardly vary prove nothing unless all agree."""
    varied = [start for start in starts if len(set(start)) > 1]
    telling = [
        start for start in varied if len(start) >= SURE_ROWS and Counter(start).most_common(1)[0][1] < len(start) - 5
    ]
    unanimous = len(varied) == len(starts) > 1 and len(set(starts)) == 1
    return len(set(telling)) < len(telling) or (unanimous and unanimous_will_do)


def divide(piece: Piece, dimensions: Mapping[str, str], layout: Layout, source: Source) -> dict[Values, Array]:
    """The wanted rows under each combination of values, in order of appearance."""
    rows = np.flatnonzero(wanted_rows(piece, layout, source))
    if not len(rows):
        return {}
    codes, columns = np.zeros(len(rows), np.int64), []
    for role, name in dimensions.items():
        with source.blaming(piece[POSITION], name):
            labels, index = labelled(piece[name].take(rows), source.decimal)
        off = name_columns("If it is no such column", **{role: []})
        noun = role.replace("_", " ")
        if len(labels) > LIMITS[role]:
            problem = f"it has {len(labels):,} values, and the limit is {LIMITS[role]:,} {noun}s in a report."
            raise ask(f"{source.name}, column {quote(name)}", problem, off)
        if "" in labels:
            raise ask(source.place_of("", name), f"this row names no {noun}. Fill it in.", off)
        codes = codes * len(labels) + index
        columns.append((labels, index))
    order = np.argsort(codes, kind="stable")
    groups = sorted(np.split(order, np.flatnonzero(np.diff(codes[order])) + 1), key=lambda group: group[0])
    return {tuple(labels[index[group[0]]] for labels, index in columns): rows[group] for group in groups}
