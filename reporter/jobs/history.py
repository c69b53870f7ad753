"""A folder with one small record for each distinct evaluation. Records are never changed."""

import hashlib
import json
from pathlib import Path

from reporter.jobs.folder import publish
from reporter.results import Results
from reporter.results.record import Measurement, Record
from reporter.results.results import FORMAT_VERSION
from reporter.results.stored import read_record

PATTERN = "evaluation-*.json"


def record_names(folder: Path) -> list[str]:
    return sorted(path.name for path in folder.glob(PATTERN))


def read_history(folder: Path, results: Results) -> tuple[list[Record], dict[str, Record]]:
    """The records of this task, oldest first and with this evaluation; and its record by name, if that is new."""
    records = {
        name: read_record((folder / name).read_bytes(), f"{folder.name}/{name}") for name in record_names(folder)
    }
    overall = [row for row in results.metrics if row["class"] is None and row["slice"] is None]
    metrics = [
        Measurement(model=r["model"], metric=r["metric"], value=r["value"], low=r["low"], high=r["high"])
        for r in overall
    ]
    # Rounded, since the same rows in another order add up to another last digit.
    values = sorted((r["model"], r["metric"], f"{r['value']:.9g}") for r in overall if r["value"] is not None)
    digest = hashlib.sha256(json.dumps([results.task, results.fingerprint, values]).encode()).hexdigest()
    name = PATTERN.replace("*", digest[:20])
    new = {}
    if name not in records:
        new[name] = Record(
            format_version=FORMAT_VERSION,
            sequence=1 + max((record["sequence"] for record in records.values()), default=0),
            created=results.created,
            task=results.task,
            rows=results.rows,
            fingerprint=results.fingerprint,
            metrics=metrics,
        )
    ordered = sorted((records | new).values(), key=lambda record: (record["created"], record["sequence"]))
    if ordered[-1] is not (current := (records | new)[name]):  # results that were seen before still end the chart
        ordered.append(current.copy())
        ordered[-1]["created"] = results.created
    shown = [record.copy() for record in ordered if record["task"] == results.task]
    for record in shown:
        record["metrics"] = [row for row in record["metrics"] if row["metric"] == results.primary_metric]
    return shown, new


def add_records(folder: Path, records: dict[str, Record]) -> None:
    if files := {
        name: json.dumps(record).encode() + b"\n" for name, record in records.items() if not (folder / name).exists()
    }:
        publish(folder, files)
