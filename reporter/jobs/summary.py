"""What the terminal and the index page say about a report, whether it was built, skipped or failed."""

import traceback
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from reporter.core.text import count, listing, shorten
from reporter.errors import describe
from reporter.results import Results
from reporter.results.record import deciding_measurement
from reporter.results.rows import Status

TREND_DATES = 14


def gate_messages(results: Results, status: Status) -> list[str]:
    return [gate["message"] for gate in results.gates if gate["status"] == status]


@dataclass(frozen=True)
class Trend:
    """The baseline's primary metric on the latest dates."""

    label: str
    values: list[float]
    failed: list[bool]  # whether a gate did not pass on that date
    first: str
    last: str

    @staticmethod
    def of(results: Results) -> "Trend | None":
        metric, points = results.primary_metric, []
        for record in results.history:
            row = deciding_measurement(record, results.baseline, metric)
            if row and row["value"] is not None and record["as_of"] <= results.as_of:
                points.append((row["value"], record["passed"] is False))
        if len(points) < 2:
            return None
        values, failed = map(list, zip(*points[-TREND_DATES:], strict=True))
        label, digits = (
            f"{results.catalogue[metric]['title']} of {shorten(results.baseline, 30)}",
            results.digits(metric),
        )
        return Trend(label, values, failed, digits(values[0]), digits(values[-1]))

    @property
    def points(self) -> list[tuple[float, float]]:
        """As percentages of a box, from its top left."""
        low, high = min(self.values), max(self.values)
        heights = [(value - low) / (high - low) if high > low else 0.5 for value in self.values]
        return [(round(100 * at / (len(heights) - 1), 1), round(100 - 100 * y, 1)) for at, y in enumerate(heights)]


@dataclass(frozen=True)
class Summary:
    title: str
    verdict: str
    gates: int
    failures: list[str]  # the messages of the gates that failed
    warnings: list[str]
    unjudged: list[str] = field(default_factory=list)
    created: str = ""
    as_of: str = ""
    trend: Trend | None = None

    @staticmethod
    def of(results: Results, verdict: str, warnings: list[str]) -> "Summary":
        return Summary(
            title=results.title,
            verdict=verdict,
            gates=len(results.gates),
            failures=gate_messages(results, "failed"),
            warnings=warnings,
            unjudged=gate_messages(results, "unjudged"),
            created=results.created,
            as_of=results.as_of,
            trend=Trend.of(results),
        )

    @property
    def passed(self) -> bool:
        return not (self.failures or self.unjudged)

    @property
    def gates_text(self) -> str:
        total = count(self.gates, "gate")
        if self.failures and self.unjudged:
            return f"{len(self.failures)} of {total} failed and {len(self.unjudged)} unjudged"
        if self.failures:
            return f"{len(self.failures)} of {total} failed"
        if self.unjudged:
            return f"{len(self.unjudged)} of {total} unjudged"
        return f"{total} passed" if self.gates else "no gates"


@dataclass(frozen=True)
class Built:
    config: Path | None
    folder: Path
    summary: Summary
    files: list[Path]
    skipped: bool = False
    removed: Sequence[Path] = ()
    results: Results | None = None  # only in the process that built them

    @property
    def exit_code(self) -> int:
        return 0 if self.summary.passed else 1


@dataclass(frozen=True)
class Failed:
    config: Path | None
    folder: Path
    message: str
    exit_code: int
    trace: str

    @staticmethod
    def of(config: Path | None, folder: Path, error: BaseException) -> "Failed":
        return Failed(config, folder, *describe(error), "".join(traceback.format_exception(error)))


Outcome = Built | Failed


def tally_of(outcomes: Sequence[Outcome]) -> str:
    reports = [outcome for outcome in outcomes if isinstance(outcome, Built)]
    skipped, not_passing = sum(own.skipped for own in reports), sum(not own.summary.passed for own in reports)
    return tally(len(reports) - skipped, skipped, len(outcomes) - len(reports), not_passing)


def tally(built: int, skipped: int, failed: int, not_passing: int) -> str:
    """One sentence on many reports."""
    counts = {"built": built, "unchanged": skipped, "not built": failed}
    text = f"{count(sum(counts.values()), 'report')}: {listing(f'{n} {word}' for word, n in counts.items() if n)}"
    return f"{text}; {not_passing} with a failed or unjudged gate." if not_passing else f"{text}."
