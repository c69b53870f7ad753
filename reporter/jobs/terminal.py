"""What the command prints."""

import os
import shutil
import sys
import time
import unicodedata
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from reporter.core.text import count, printable

if TYPE_CHECKING:
    from reporter.jobs.summary import Built, Outcome
    from reporter.report.blocks import Table
    from reporter.results import Results

QUIET_SECONDS = 2  # a log hears of progress only after this long
CLEAR = "\r\x1b[K"


def say(text: str = "") -> bool:
    """Whether the text was taken."""
    return _write(sys.stdout, f"{printable(text)}\n")


def _write(stream: TextIO | None, text: str) -> bool:
    """A log that is closed or full never stops the work or changes the exit code."""
    if stream is None:
        return False
    try:
        if _on_terminal():
            print(CLEAR, end="", file=sys.stderr, flush=True)
        print(text, end="", file=stream, flush=True)
    except OSError as error:
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())
        if stream is sys.stdout and not isinstance(error, BrokenPipeError):  # a reader such as `head` has seen enough
            complain(f"the rest of this command's output is lost ({error.strerror}).", "warning")
        return isinstance(error, BrokenPipeError)
    return True


def _on_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


def complain(text: str, kind: str = "error") -> None:
    _write(sys.stderr, f"{kind}: {printable(text)}\n")


def short_path(path: Path) -> str:
    full = Path(os.path.abspath(path))
    return str(full.relative_to(Path.cwd()) if full.is_relative_to(Path.cwd()) else full)


class Progress:
    """One line that rewrites itself on a terminal; plain lines in a log, once the work proves long."""

    def __init__(self) -> None:
        self.start = time.monotonic()

    def __call__(self, step: str) -> None:
        if _on_terminal():
            _write(sys.stderr, f"{printable(step)[: shutil.get_terminal_size().columns - 2]}…")
        elif (seconds := time.monotonic() - self.start) > QUIET_SECONDS:
            _write(sys.stderr, f"[{seconds:.0f} s] {printable(step)}\n")


def show_built(built: "Built") -> None:
    if built.results:
        _show_results(built.results)
    else:
        say(f"{built.summary.verdict}.")
    _show_notes(built, "")
    show_files("Unchanged:" if built.skipped else "Wrote", built.folder, built.files)


def show_files(verb: str, folder: Path, files: Sequence[Path]) -> None:
    """A subfolder stands for its files."""
    for path in dict.fromkeys(file if file.parent == folder else file.parent for file in files):
        say(f"{verb} {short_path(path)}")


def show_in_batch(outcome: "Outcome", position: str, debug: bool) -> None:
    from reporter.jobs.summary import Failed

    start = f"[{position}] {outcome.config}"
    if isinstance(outcome, Failed):
        complain(f"{start}: {outcome.trace if debug else outcome.message}")
        return
    verb, summary = "unchanged" if outcome.skipped else "built", outcome.summary
    say(f"{start}: {verb} in {short_path(outcome.folder)}, {summary.gates_text}. {summary.verdict}.")
    _show_notes(outcome, "  ")


def show_gates(failures: Sequence[str], unjudged: Sequence[str], indent: str = "") -> None:
    for message in failures:
        say(f"{indent}Gate failed: {message}")
    for message in unjudged:
        say(f"{indent}Gate unjudged: {message}")


def _show_notes(built: "Built", indent: str) -> None:
    show_gates(built.summary.failures, built.summary.unjudged, indent)
    for message in built.summary.warnings:
        complain(message, "warning")
    for file in built.removed:
        say(f"{indent}Removed {short_path(file)}, which showed earlier results")


def show_reading(config: Path, results: "Results") -> None:
    say(f"{config} is valid: {count(len(results.models), 'model')}, {count(results.rows, 'row')}.")
    for topic, text in [*results.reading.items(), *((model["name"], model["reading"]) for model in results.models)]:
        say(f"  {topic}: {text}")


def _show_results(results: "Results") -> None:
    import textwrap

    from reporter.jobs.job import presentation_of
    from reporter.report import compose
    from reporter.report.blocks import Bullets, Table, Verdict

    columns = min(shutil.get_terminal_size((110, 24)).columns, 120)
    fill = partial(textwrap.fill, break_on_hyphens=False)  # a model's name stays whole
    for block in compose(results, presentation_of(results), ("summary", "comparison", "findings")).blocks:
        if isinstance(block, Verdict):
            say(f"{fill(block.headline, columns)}.\n{fill(f'{block.text} {block.caveats}', columns)}\n")
        elif isinstance(block, Bullets):
            for start, rest in block.items:
                say(fill(f"- {start} {rest}", columns, subsequent_indent="  "))
            say()
        elif isinstance(block, Table) and block.kind == "comparison":
            _show_table(block)
        elif isinstance(block, Table) and len(block.rows) > 1:
            _show_table(block.without_bars())


def _show_table(table: "Table") -> None:
    from reporter.report.names import shorten_apart
    from reporter.report.outputs.markdown import MARKS

    short = shorten_apart([cell.text for row in (table.head, *table.rows) for cell in row], 44)
    rows = [[MARKS[cell.mark] + printable(short[cell.text]) for cell in row] for row in (table.head, *table.rows)]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    for name, *values in rows:
        padded = (" " * (width - _width(text)) + text for text, width in zip(values, widths[1:], strict=True))
        say("  ".join([name + " " * (widths[0] - _width(name)), *padded]))
    say()


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)
