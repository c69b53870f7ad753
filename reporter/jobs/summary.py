"""What the terminal and the index page say about a report, whether it was built, skipped or failed."""

import traceback
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from reporter.core.text import count, listing
from reporter.errors import describe
from reporter.results import Results
from reporter.results.rows import Status


def gate_messages(results: Results, status: Status) -> list[str]:
    return [gate["message"] for gate in results.gates if gate["status"] == status]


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
