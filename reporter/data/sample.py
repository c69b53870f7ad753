"""A test set's samples: its joined rows as metrics see them, and what is known about them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from reporter.config.keys import Config
from reporter.core.arrays import Array, blocks
from reporter.core.dataset import Categories, Dataset, Problem
from reporter.core.text import quote
from reporter.data import describe
from reporter.data.align import Joined
from reporter.data.clusters import cluster_columns
from reporter.data.encode import ENTITY, ROW, TOGETHER, Slot, as_arrays, slots
from reporter.data.folds import folds_per_repeat
from reporter.data.inventory import Inventory
from reporter.data.join import Join, join
from reporter.data.order import joins_by_position
from reporter.data.pieces import HASH, ID, POSITION
from reporter.data.questions import Questions, worded_with
from reporter.data.reading import Coding, Evidence, Reading, RunCoding
from reporter.data.runs_and_sets import Roster
from reporter.data.study import Run, Sample
from reporter.data.values import arrow
from reporter.data.values.hashing import checksum, hash_text, mix
from reporter.errors import InputError

# The reader's own roles. `Dataset.arrays` gets any other.
COMMON = ("actual", "weight", "cluster", "fold", "time", "slice", ENTITY.role, ROW.role, TOGETHER.role)


def evidence_of(inventory: Inventory, rosters: Sequence[Roster]) -> Evidence:
    tables = list(dict.fromkeys(table for roster in rosters for table in roster.tables))
    members = [member for own in rosters for member in own.members]
    return Evidence(inventory.project, inventory.engine, tables, members, inventory.tables)


def samples_of(inventory: Inventory, rosters: Sequence[Roster], reading: Reading, task_note: str) -> Iterator[Sample]:
    """The samples of one test set, which share their coding."""
    project, evidence = inventory.project, evidence_of(inventory, rosters)
    with worded_with(project.flags):
        questions = Questions()
        with questions.gathering():
            coding = reading.code(evidence)
        with questions.gathering():
            joins_by_position(rosters[0].tables)
        with questions.gathering():
            cluster_columns([table.layout for table in rosters[0].tables])
        questions.ask()
        contents = inventory.take(evidence.tables)
        for roster in rosters:
            joined = join(roster, contents, project.config, coding)
            if roster is rosters[-1]:  # the files' own columns go before the analysis starts
                contents.clear()
                pa.default_memory_pool().release_unused()
            sample = coding.finish(_sample(joined, roster, project.config, coding, task_note), roster.members)
            del joined
            yield sample


def _sample(joined: Join, roster: Roster, config: Config, coding: Coding, task_note: str) -> Sample:
    audit, tables = joined.audit, roster.tables
    roles = {role: names for table in reversed(tables) for role, names in table.layout.roles.items()}
    cluster, guessed = cluster_columns([table.layout for table in tables])
    roles |= {"cluster": cluster} if cluster else {}
    parts = joined.parts.map(_dataset, joined.runs, coding.problem, bool(config.examples))
    if "weight" in roles and not parts.total(lambda data: float(np.sum(data.weight))):
        raise InputError(f"{tables[0].name}, column {quote(roles['weight'][0])}: every weight is 0. Check the column.")
    folded = next((table for table in tables if "fold" in table.layout.roles), None)
    nameless = (entry[0] for key, entry in audit.items() if key[0] == "empty" and key[2] is None)
    notes = describe.notes(tables, roles, guessed, audit.get(("ignored",), 0), config.ignore)
    return Sample(
        parts=parts,
        problem=coding.problem,
        runs=list(_runs(joined, roster)),
        rows=audit["rows",],
        labelled_rows=audit["labelled",],
        left_out=audit["listed",] - audit["rows",] + max(nameless, default=0),
        fingerprint=f"{joined.parts.total(_fingerprint, coding.problem) % 2**64:016x}",
        roles=roles,
        dated=joined.dated,
        folds_per_repeat=folds_per_repeat(joined.parts, folded, config.test_share) if folded else None,
        searchable=_searchable(joined),
        inputs=list({table.source.name: table.source.info() for table in tables}.values()),
        reading={"Task": task_note, **coding.notes, **notes},
        findings=[*coding.findings, *describe.findings(tables, roles, len(roster.members))],
    )


def _runs(joined: Join, roster: Roster) -> Iterator[Run]:
    for index, (member, coding) in enumerate(zip(roster.members, joined.runs, strict=True)):
        yield Run(
            model=member.model,
            name=member.table.run,
            outputs=coding.outputs,
            scale=member.input.settings.scale,
            threshold=None,
            predicted_rows=joined.audit["predicted", index],
            unlabelled_rows=joined.audit["unlabelled", index],
            reading=f"{member.table.name}: {coding.reading}.",
            rule=member.input.settings.threshold,
        )


def _searchable(joined: Join) -> list[str]:
    """The slice columns on which the tables agree."""
    unsteady = {key[1] for key in joined.audit if key[0] == "differ"}
    names = dict.fromkeys(joined.parts.total(lambda part: part.rows.column_names))
    return [slot.item for slot in slots(list(names)) if slot.role == "slice" and slot not in unsteady]


def _dataset(joined: Joined, runs: Sequence[RunCoding], problem: Problem, keep_ids: bool) -> Dataset:
    rows = joined.rows
    by_run: dict[int | None, dict[Slot, Any]] = {None: {}}
    for slot in slots(rows.column_names):
        by_run.setdefault(slot.run, {})[slot] = rows[slot.name]
    shared = by_run[None]

    def of_role(role: str) -> dict[str, Any]:
        return {slot.item: _values(column) for slot, column in shared.items() if slot.role == role}

    columns = list(of_role("actual").values()) or [np.zeros(len(rows))]
    actual = np.stack(columns) == 1 if problem.multilabel else columns[0]
    return Dataset(
        actual=actual,
        runs=[coding.predict(as_arrays(by_run[index]), actual) for index, coding in enumerate(runs)],
        weight=of_role("weight").get(""),
        unit=_unit(shared, rows[HASH]),
        time=of_role("time").get(""),
        columns=of_role("slice"),
        folds=list(of_role("fold").values()),
        ids=arrow.single(rows[ID if ID in rows.column_names else POSITION]) if keep_ids else None,
        arrays={slot.role: _values(column) for slot, column in shared.items() if slot.role not in COMMON},
    )


def _values(column: Any) -> Array | Categories:
    column = arrow.single(column)
    if pa.types.is_dictionary(column.type):
        return Categories(column.dictionary.to_pylist(), arrow.to_numpy(column.indices))
    return arrow.to_numpy(column)


def _unit(shared: Mapping[Slot, Any], hashes: Any) -> Array:
    """A row whose guessed cluster is empty stands alone."""
    cluster = next((shared[slot] for slot in (Slot("cluster"), ROW, ENTITY) if slot in shared), hashes)
    return arrow.to_numpy(cluster.fill_null(hashes) if cluster.null_count else cluster)


def _fingerprint(joined: Joined, problem: Problem) -> int:
    """The same for the same ids and actual values, whatever the order of rows and classes."""
    hashes = arrow.to_numpy(joined.rows[HASH])
    labels = hash_text(pa.array(problem.classes, pa.string()))
    columns = [joined.rows[slot.name] for slot in slots(joined.rows.column_names) if slot.role == "actual"]
    total = 0 if columns else checksum(mix(hashes))
    for k, column in enumerate(columns):
        for rows in blocks(len(hashes)):
            values = arrow.to_numpy(column[rows])
            if not problem.classes:
                bits = values.view(np.uint64)
            else:
                bits = labels[k] * values.astype(np.uint64) if problem.multilabel else labels.take(values)
            total += checksum(mix(hashes[rows] ^ bits))
    return total
