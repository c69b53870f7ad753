"""What a history keeps of one evaluation."""

from typing_extensions import TypedDict

from reporter.results.rows import Key


class Measurement(Key):
    """Of several runs, their mean."""

    value: float | None
    low: float | None
    high: float | None


class Drop(Key):
    """A value that failed a `max_drop` gate, and so is no reference for later dates."""

    size: float
    since: str | None  # the gate's, so that a new `since` accepts the value


class Record(TypedDict):
    """The keys up to `task` order the records. They come first, so that a file's first bytes give them."""

    format_version: int
    as_of: str
    sequence: int  # counts the records in the order of their building
    created: str
    task: str
    rows: int
    fingerprint: str
    deciding_set: str | None
    passed: bool | None  # None in records of format 1, which do not say
    metrics: list[Measurement]
    drops: list[Drop]


def is_deciding(row: Key, metric: str, deciding_set: str | None) -> bool:
    """Whether a row is of a metric's overall value in the test set that decides."""
    return (row["metric"], row["class"], row["slice"], row["test_set"]) == (metric, None, None, deciding_set)


def deciding_measurement(record: Record, model: str, metric: str) -> Measurement | None:
    rows = (row for row in record["metrics"] if row["model"] == model)
    return next((row for row in rows if is_deciding(row, metric, record["deciding_set"])), None)
