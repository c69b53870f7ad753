"""What a history keeps of one evaluation."""

from typing_extensions import TypedDict


class Measurement(TypedDict):
    model: str
    metric: str
    value: float | None
    low: float | None
    high: float | None


class Record(TypedDict):
    format_version: int
    sequence: int
    created: str
    task: str
    rows: int
    fingerprint: str
    metrics: list[Measurement]
