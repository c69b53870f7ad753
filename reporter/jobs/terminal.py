"""What the command prints."""

import os
import shutil
import sys
import time
import unicodedata
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from reporter.core.text import printable, shorten

if TYPE_CHECKING:
    from reporter.results import Results

QUIET_SECONDS = 2  # a log hears of progress only after this long
CLEAR = "\r\x1b[K"


def say(text: str = "", stream: TextIO | None = None) -> None:
    if sys.stderr.isatty():
        sys.stderr.write(CLEAR)
        sys.stderr.flush()
    try:
        print(printable(text), file=stream or sys.stdout, flush=True)
    except BrokenPipeError:  # a reader such as `head` has seen enough, and the work goes on
        os.dup2(os.open(os.devnull, os.O_WRONLY), (stream or sys.stdout).fileno())


def complain(text: str, kind: str = "error") -> None:
    say(f"{kind}: {text}", sys.stderr)


def shown(path: Path) -> str:
    full = Path(os.path.abspath(path))
    return str(full.relative_to(Path.cwd()) if full.is_relative_to(Path.cwd()) else full)


class Progress:
    """One line that rewrites itself on a terminal; plain lines in a log, once the work proves long."""

    def __init__(self) -> None:
        self.start = time.monotonic()

    def __call__(self, step: str) -> None:
        if sys.stderr.isatty():
            sys.stderr.write(f"{CLEAR}{printable(step)[: shutil.get_terminal_size().columns - 2]}…")
            sys.stderr.flush()
        elif (seconds := time.monotonic() - self.start) > QUIET_SECONDS:
            say(f"[{seconds:.0f} s] {step}", sys.stderr)


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


def show_results(results: "Results") -> None:
    from textwrap import fill

    from reporter.report import compose
    from reporter.report.blocks import Bullets, Table, Verdict
    from reporter.report.outputs.markdown import MARKS
    from reporter.tasks.presentations import PRESENTATIONS

    columns = min(shutil.get_terminal_size((110, 24)).columns, 120)
    for block in compose(results, PRESENTATIONS[results.task], ("summary", "comparison", "findings")).blocks:
        if isinstance(block, Verdict):
            say(f"{fill(block.headline, columns)}.\n{fill(block.text, columns)}\n")
        elif isinstance(block, Bullets):
            say(
                "\n".join(fill(f"- {start} {rest}", columns, subsequent_indent="  ") for start, rest in block.items)
                + "\n"
            )
        elif isinstance(block, Table) and block.kind == "comparison":
            rows = [
                [MARKS[cell.mark] + printable(shorten(cell.text, 44)) for cell in row]
                for row in (block.head, *block.rows)
            ]
            widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
            for name, *values in rows:
                padded = (" " * (width - _width(text)) + text for text, width in zip(values, widths[1:], strict=True))
                say("  ".join([name + " " * (widths[0] - _width(name)), *padded]))
            say()
