"""Sentences on how the files were read, so that no guess stays hidden."""

from collections.abc import Iterator, Mapping, Sequence

from reporter.config.keys import Columns
from reporter.core.text import count, listing, quote, quoted
from reporter.data import conventions
from reporter.data.classes import is_number
from reporter.data.tables import Table
from reporter.results.rows import Finding, finding

TOPICS = {"model": "Models", "run": "Runs", "test_set": "Test sets"}


def notes(
    tables: Sequence[Table],
    roles: Mapping[str, Sequence[str]],
    guessed_cluster: bool,
    ignored: int,
    marks: Sequence[str],
) -> dict[str, str]:
    """`ignored` rows had one of the `marks` for their actual value."""
    first, entity = tables[0], roles["cluster"][0] if guessed_cluster else None
    notes = {}
    if holders := list({table.source.name: table for table in tables if table.layout.claim.actual}.values()):
        more = f"; the same in {count(len(holders) - 1, 'other file')}" if holders[1:] else ""
        notes["Actual values"] = f"{quoted(holders[0].layout.claim.actual, 4)} in {holders[0].source.name}{more}."
    if len(tables) > 1:
        notes["Join"] = (
            f"By {quoted(first.layout.id)}." if first.layout.id else "By row order, as the files have no id."
        )
    for table in reversed(tables):
        for role, column in table.dimensions.items():
            why = "as the config says" if role in table.layout.dimensions else "going by its name and values"
            notes[TOPICS[role]] = f"One for each value of {quote(column)}, {why}."
    if removed := list(_removed(tables, ignored, marks)):
        notes["Removed rows"] = f"{listing(removed, 4)}."
    if unused := _unused(tables, entity):
        notes["Unused columns"] = f"{quoted(unused, 12)}."
    return notes | _role_notes(roles, entity)


def _removed(tables: Sequence[Table], ignored: int, ignore: Sequence[str]) -> Iterator[str]:
    if ignored:
        yield f"{count(ignored, 'row')} whose actual value is {quoted(ignore, word='or')}"
    for table in {table.source.name: table for table in tables if table.removed}.values():
        columns = [*table.layout.where, *table.layout.pooled]
        yield f"{count(table.removed, 'row')} of {table.source.name} by {quoted(columns)}"


def _unused(tables: Sequence[Table], entity: str | None) -> list[str]:
    used = {entity, *(name for table in tables for name in [*table.layout.used, *table.dimensions.values()])}
    names = dict.fromkeys(name for table in tables for name in table.layout.header.head)
    return [name for name in names if name not in used and not name.startswith("Unnamed: ")]


def _role_notes(roles: Mapping[str, Sequence[str]], entity: str | None) -> dict[str, str]:
    notes = {}
    if entity:
        notes["Cluster"] = (
            f"{quote(entity)}, because it names an entity and repeats. If its rows are independent, set "
            "“columns: {cluster: []}”."
        )
    if "weight" in roles:
        notes["Weights"] = (
            f"{quoted(roles['weight'])}. Metrics, charts and confusion matrices are weighted; counts of rows are not."
        )
    if "fold" in roles:
        notes["Folds"] = (
            f"{quoted(roles['fold'])}. Values are pooled over all rows, and differences are tested over the folds."
        )
    return notes


def findings(tables: Sequence[Table], roles: Mapping[str, Sequence[str]], runs: int) -> Iterator[Finding]:
    names = [name for name in tables[0].layout.spare if name.lower() == "fold" and name not in tables[0].layout.where]
    if names and "fold" not in roles and runs > 1 and names[0] not in tables[0].dimensions.values():
        fix = f"If these are cross-validation results, set “columns: {{fold: {names[0]}}}”, or the tests are too sure."
        yield finding("unused_folds", None, f"The column “{names[0]}” is not used", fix)


def common_columns(tables: Sequence[Table]) -> dict[str, str]:
    """The roles that have one column, and the same one wherever they occur."""
    by_role: dict[str, set[tuple[str, ...]]] = {"id": {tuple(table.layout.id) for table in tables}}
    for table in tables:
        claim = table.layout.claim
        roles = [*table.dimensions.items(), *(pair for outputs in claim.outputs for pair in outputs.stated().items())]
        for role, column in roles:
            by_role.setdefault(role, set()).add((column,) if column else ())
        if claim.actual:
            by_role.setdefault("actual", set()).add(tuple(claim.actual))
    common = {role: columns.pop() for role, columns in by_role.items() if len(columns) == 1}
    return {
        role: common[role][0] for role in sorted(common, key=list(Columns.model_fields).index) if len(common[role]) == 1
    }


def sliceable(tables: Sequence[Table]) -> list[str]:
    """Spare columns with a few repeated values, and then numeric ones."""
    few, numeric = [], []
    for table in tables[:2]:
        for name in filter(conventions.is_feature, table.layout.spare):
            values = table.layout.header.head[name]
            distinct = set(values) - {""}
            if 1 < len(distinct) <= min(20, len(values) / 2) and name not in table.dimensions.values():
                few.append(name)
            elif len(distinct) > 20 and all(map(is_number, distinct)):
                numeric.append(name)
    return list(dict.fromkeys([*few, *numeric]))
