"""A folder with one small record for each evaluation. Records are never changed or deleted."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from reporter.config.project import Project
from reporter.jobs.folder import publish
from reporter.results import Results
from reporter.results.record import Record, is_deciding
from reporter.results.results import FORMAT_VERSION
from reporter.results.stored import read_record

PREFIX = "evaluation-"
HEAD_BYTES = 256
EARLIER_SHOWN, LATER_SHOWN = 120, 30  # the records on each side of a report's date that its results hold


@dataclass(frozen=True, order=True)
class Entry:
    """A record's place in the history. Those of format 1 are dated, and ordered, by their build."""

    as_of: str
    format_version: int
    old_order: str
    sequence: int
    name: str
    task: str


def record_names(folder: Path) -> list[str]:
    names = os.listdir(folder) if folder.is_dir() else []
    return sorted(name for name in names if name.startswith(PREFIX) and name.endswith(".json"))


def contents(folder: Path) -> list[tuple[str, int]]:
    """What tells one state of a history from another, without reading it."""
    return [(name, os.stat(os.path.join(folder, name)).st_size) for name in record_names(folder)]


def with_history(results: Results, project: Project) -> tuple[Results, Record | None]:
    """The results judged against the history, and their record unless the history has it. Hold the folder's lock."""
    from reporter.analysis.monitoring import monitor

    folder = project.paths["history"]
    entries = [_entry(folder, name) for name in record_names(folder)]
    before, replaced, after = _around(_timeline(entries, results.task), results.as_of)

    @cache
    def read(entry: Entry) -> Record:
        return _read(folder, entry.name)

    def earlier() -> Iterator[Record]:
        return (read(entry) for entry in reversed(before) if entry.as_of < results.as_of)

    sequence = 1 + max((entry.sequence for entry in entries), default=0)
    results, new = monitor(results, project.spelled_as(results.catalogue), earlier, sequence)
    record = read(replaced) if replaced and _substance(read(replaced)) == _substance(new) else new
    shown = [*map(read, before[-EARLIER_SHOWN:]), record, *map(read, after[:LATER_SHOWN])]
    results = replace(results, history=[_primary_only(own, results.primary_metric) for own in shown])
    return results, new if record is new else None


def add_record(folder: Path, record: Record) -> None:
    """The name holds the time, so that histories from two machines can be copied together."""
    time = "".join(filter(str.isdigit, record["created"]))
    name = f"{PREFIX}{record['as_of']}-{record['sequence']:06}-{time}.json"
    publish(folder, {name: json.dumps(record).encode() + b"\n"})


def _read(folder: Path, name: str) -> Record:
    return read_record((folder / name).read_bytes(), f"{folder.name}/{name}")


def _entry(folder: Path, name: str) -> Entry:
    """From a file's first bytes, since a history can be long. An unusual file is read whole, which checks it."""
    with open(os.path.join(folder, name), "rb", buffering=0) as file, suppress(ValueError, LookupError, TypeError):
        return _entry_of(from_json(file.read(HEAD_BYTES), allow_partial=True), name)
    _read(folder, name)
    return _entry_of(json.loads((folder / name).read_bytes()), name)


def _entry_of(stored: Any, name: str) -> Entry:
    version, sequence, task = int(stored["format_version"]), int(stored["sequence"]), stored["task"]
    if version > FORMAT_VERSION:
        raise ValueError("a later format")
    if version == 1:
        return Entry(str(stored["created"])[:10], version, str(stored["created"]), sequence, name, task)
    return Entry(str(stored["as_of"]), version, "", sequence, name, task)


def _timeline(entries: Sequence[Entry], task: str) -> list[Entry]:
    """Oldest first. The newest record of a date stands for it, but every record of format 1 stays."""
    own = sorted(entry for entry in entries if entry.task == task)
    return list({(entry.name if entry.format_version == 1 else entry.as_of): entry for entry in own}.values())


def _around(timeline: Sequence[Entry], as_of: str) -> tuple[list[Entry], Entry | None, list[Entry]]:
    """The entries before a date's place, the one that holds that place, and those after it."""
    before = [entry for entry in timeline if entry.as_of <= as_of]
    after = list(timeline[len(before) :])
    if before and before[-1].as_of == as_of and before[-1].format_version > 1:
        return before[:-1], before[-1], after
    return before, None, after


def _substance(record: Record) -> Any:
    """Values are rounded, since the same rows in another order add up to another last digit."""
    rows = [{**row, "value": f"{row['value'] or 0:.9g}", "low": 0, "high": 0} for row in record["metrics"]]
    drops = [{**drop, "size": 0} for drop in record["drops"]]
    lists = [sorted(json.dumps(item, sort_keys=True) for item in items) for items in (rows, drops)]
    return record["fingerprint"], record["deciding_set"], record["passed"], lists


def _primary_only(record: Record, metric: str) -> Record:
    shown = record.copy()
    shown["metrics"] = [row for row in record["metrics"] if is_deciding(row, metric, record["deciding_set"])]
    shown["drops"] = [drop for drop in record["drops"] if is_deciding(drop, metric, record["deciding_set"])]
    return shown
