"""Files without an id are joined by row order. Their spare columns are witnesses to whether that is right."""

import re
from collections import Counter
from itertools import product
from typing import Any, NamedTuple

import pyarrow as pa

from reporter.config.yaml_text import flow
from reporter.core.text import count, fold, natural, quote, quoted
from reporter.data import conventions
from reporter.data.classes import is_number
from reporter.data.encode import fields
from reporter.data.sources import Source
from reporter.data.values import arrow, cells
from reporter.data.values.hashing import checksum, hash_text, mix
from reporter.errors import InputError

MAX_KEYS, MAX_REPEATING = 4, 6
KEEP = "if the order is right, set `columns: {id: []}`."


class Sum(NamedTuple):
    """Checksums of a column: one that ignores the order of its values, and one that does not."""

    values: int
    ordered: int


Sums = dict[tuple[int | None, str], Sum]  # by source and column; the source None has the row numbers from "0" and "1"


def choose_witnesses(source: Source, head: dict[str, list[str]], has_truth: bool) -> None:
    """Columns that could be an id. Beside a truth file, also some that repeat, as the keys of a panel do."""
    keys = [name for name, start in head.items() if len(set(start)) == len(start) > 1]
    source.keys = sorted(keys, key=lambda name: (conventions.kin(name) != "", fold(name)))[:MAX_KEYS]
    repeating = [name for name, start in head.items() if len(set(start)) <= len(start) / 4]
    source.roles.witnesses = source.keys + repeating[: MAX_REPEATING * has_truth]


def settle_witnesses(sources: list[Source]) -> set[int]:
    """Add shared columns that start differently, and drop unshared ones. Gives the sources to read again."""
    again = set()
    for kin in dict.fromkeys(kin for source in sources for kin in source.starts):
        holders = {at: source.starts[kin] for at, source in enumerate(sources) if kin in source.starts}
        if len({tuple(map(cells.label, start)) for _, start in holders.values()}) > 1:
            for at, (name, _) in holders.items():
                if name not in sources[at].roles.witnesses:
                    sources[at].roles.witnesses.append(name)
                    again.add(at)
    times = Counter(conventions.kin(name) for source in sources for name in source.roles.witnesses)
    for source in sources:
        roles = source.roles
        roles.witnesses = [name for name in roles.witnesses if name in source.keys or times[conventions.kin(name)] > 1]
    return again


def settle_join(sources: list[Source]) -> None:
    """All files join by id or all by row order."""
    weak = [[name for name in source.roles.witnesses if fold(name) in conventions.WEAK_IDS][:1] for source in sources]
    if all(weak):
        for source, names in zip(sources, weak, strict=True):
            source.roles.id, source.roles.witnesses = names, []
    elif sum("" in source.starts for source in sources) == 1:  # a lone index matters if it is out of order
        for source, names in zip(sources, weak, strict=True):
            start = source.starts[""][1] if names else []
            source.roles.id = source.roles.id or names * (start != sorted(start, key=natural))
    having = [source for source in sources if source.roles.id]
    for source in sources:
        if having and len(source.roles.id) != len(having[0].roles.id):
            raise InputError(
                f"{source.name}: none of its columns ({quoted(source.names)}) is known as the id, but "
                f"{having[0].name} has {quoted(having[0].roles.id)}. Name it in this file's `columns: {{id: NAME}}`, "
                "or set `columns: {id: []}` if all files have the same row order."
            )
        if not having and sum(source.rows) != sum(sources[0].rows):
            nameless = [own.name for own in (source, sources[0]) if all(map(is_number, own.names))]
            fix = f"If the first line of {nameless[0]} is data, set its `read: {{header: false}}`." if nameless else ""
            raise InputError(
                f"{source.name} has {count(sum(source.rows), 'row')} and {sources[0].name} has "
                f"{sum(sources[0].rows):,}. Without an id, rows are matched by their order, so none may be missing. "
                + (fix or "Name the id: `columns: {id: NAME}`.")
            )


def witness_sums(first: Any, sources: list[Source], *others: Any) -> Sums:
    """Of one part of every source's encoded table."""
    columns: dict[tuple[int | None, str], Any] = {
        (at, field.columns[0]): arrow.to_numpy(table[field.key])
        for at, (source, table) in enumerate(zip(sources, [first, *others], strict=True))
        for field in fields(source)
        if field.role == "witness"
    }
    if "" not in sources[0].starts and any("" in source.starts for source in sources):
        position = arrow.to_numpy(first["position"])
        columns |= {(None, str(one)): hash_text(pa.array(position + one).cast(pa.string())) for one in (0, 1)}
    rows = arrow.to_numpy(first["hash"])
    return {key: Sum(checksum(hashes), checksum(mix(hashes ^ rows))) for key, hashes in columns.items()}


def refuse_wrong_order(sums: Sums, sources: list[Source]) -> None:
    sums = {key: Sum(values % 2**64, ordered % 2**64) for key, (values, ordered) in sums.items()}
    firsts: dict[tuple[str, int], tuple[int, str]] = {}
    for (at, name), (values, ordered) in sums.items():
        if at is not None:
            first, own = firsts.setdefault((conventions.kin(name), values), (at, name))
            if sums[first, own].ordered != ordered:
                raise _reordered(sources[at], name, sources[first], own)
    for at, source in enumerate(sources):
        if not source.roles.actual:  # or else those vouch for the order
            _refuse_unlike_keys(sums, sources[0], source, at)


def _refuse_unlike_keys(sums: Sums, truth: Source, source: Source, at: int) -> None:
    """An index that agrees vouches for nothing, since files are numbered afresh when written."""
    known = {sums[0, name] for name in truth.keys}
    unmatched = [name for name in source.keys if sums[at, name] not in known]
    if any(conventions.kin(name) for name in source.keys if name not in unmatched):
        return
    for name, own in product(unmatched, truth.keys):
        if sums[at, name].values == sums[0, own].values:
            raise _reordered(source, name, truth, own)
        if conventions.kin(name) == conventions.kin(own) != "" and _forms(source, name) & _forms(truth, own):
            raise InputError(
                f"{source.name}: its column {quote(name)} differs from that of {truth.name}, so matching rows by order "
                f"may be wrong. If it is the id, set `columns: {{id: {flow(name)}}}`; {KEEP}"
            )
    if "" in source.starts and "" not in truth.starts:
        _refuse_shuffled_index(sums, source, at)


def _forms(source: Source, name: str) -> set[str]:
    """Keys in unlike forms, as 2024-01-31 and 31/01/2024 are, may well be the same."""
    return {re.sub(r"[^\W_]+", "x", text) for text in source.starts[conventions.kin(name)][1]}


def _refuse_shuffled_index(sums: Sums, source: Source, at: int) -> None:
    """The index of a random split has gaps. One without gaps, out of order, shows rows that were moved."""
    name = source.starts[""][0]
    for numbers in (sums[None, start] for start in "01" if name in source.keys):
        if numbers.values == sums[at, name].values and numbers != sums[at, name]:
            raise InputError(
                f"{source.name}: its index {quote(name)} holds the row numbers in another order, so matching rows by "
                f"order may be wrong. Sort the file by it, or give every file an id; {KEEP}"
            )


def _reordered(source: Source, name: str, first: Source, own: str) -> InputError:
    alike = conventions.key(name) == conventions.key(own) or not (conventions.kin(name) or conventions.kin(own))
    fix = f"If it is the id, set `columns: {{id: {flow(name)}}}`"
    if name not in source.keys:
        fix = "List the columns that together identify a row under `columns.id`"
    elif not alike:
        fix = "If it is the id, name it in each file's own `columns: {id: NAME}`"
    return InputError(
        f"{source.name}: its column {quote(name)} holds the same values as {quote(own)} in {first.name} in another "
        f"order, so matching rows by order would be wrong. {fix}; {KEEP}"
    )
