"""The page that lists a batch's reports. It stores its own entries, so a build of some reports keeps the others."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from urllib.parse import unquote

from pydantic import TypeAdapter

from reporter.jobs.folder import locked, publish
from reporter.jobs.ownership import refuse_foreign
from reporter.jobs.stamp import Stamp
from reporter.jobs.summary import Built, Outcome, Summary, tally

NAMES = ("index.html", "reporter-index.html")  # the second, where another page has the first


@dataclass(frozen=True)
class Entry:
    folder: str  # relative to the index
    config: str
    file: str | None  # of the latest report that was built, as is `summary`
    summary: Summary | None
    error_code: int = 0  # of a build that failed since


def write_index(folder: Path, outcomes: Sequence[Outcome]) -> Path | None:
    """The index of a batch. If nothing was built, only to correct an old one."""
    if not _own_page(folder) and not any(isinstance(outcome, Built) for outcome in outcomes):
        return None
    with locked(folder):
        page = _page_in(folder)
        refuse_foreign(folder, [page.name])
        _write(page, _read(page) if page.exists() else {}, outcomes)
    return page


def link_to_index(report: Path, coming: Path | None = None) -> str | None:
    """From a report's folder to the index beside that folder, if one is there or a batch will write one to `coming`."""
    folder = Path(os.path.abspath(report)).parent
    return f"../{_page_in(folder).name}" if folder == coming or _own_page(folder) else None


def refresh_indexes(outcomes: Sequence[Outcome], written: Path | None = None) -> None:
    """Correct the existing indexes that list these reports. A config's report that lies beside one joins it."""
    folders = {Path(os.path.abspath(outcome.folder)).parent for outcome in outcomes}
    folders |= {Path(os.path.abspath(outcome.config)).parent / "reports" for outcome in outcomes if outcome.config}
    for folder in folders:
        if (page := _own_page(folder)) and not (written and page.samefile(written)):
            with locked(folder):
                entries = _read(page)
                if belonging := [outcome for outcome in outcomes if _belongs(outcome, folder, entries)]:
                    _write(page, entries, belonging)


def _belongs(outcome: Outcome, folder: Path, entries: dict[str, Entry]) -> bool:
    place = _relative(outcome.folder, folder)
    return place in entries or (isinstance(outcome, Built) and outcome.config is not None and "/" not in place)


def _relative(path: Path, folder: Path) -> str:
    return Path(os.path.relpath(path, folder)).as_posix()


def _own_page(folder: Path) -> Path | None:
    """A report that was copied to index.html is reporter's too, but it is no index."""
    for page in (folder / name for name in NAMES):
        if page.is_file() and re.search(rb'(?s)content="reporter".*<table class="index\b', page.read_bytes()):
            return page
    return None


def _page_in(folder: Path) -> Path:
    return _own_page(folder) or folder / (NAMES[1] if os.path.lexists(folder / NAMES[0]) else NAMES[0])


def _read(page: Path) -> dict[str, Entry]:
    text = page.read_text(encoding="utf-8", errors="replace")
    with suppress(ValueError):
        if stored := re.search(r'<script type="application/json" id="entries">(.*?)</script>', text):
            return {entry.folder: entry for entry in TypeAdapter(list[Entry]).validate_json(stored[1])}
    return {entry.folder: entry for entry in _linked(page, text)}


def _linked(page: Path, text: str) -> Iterator[Entry]:
    """The entries of a page of version 0.2, which stores none."""
    for link, config in re.findall(r'<a href="([^"]+)">.*</a> <small>(.*)</small>', text):
        folder, _, file = unquote(link).rpartition("/")
        stamp = Stamp.read(page.parent / folder)
        yield Entry(folder or ".", config, file, stamp.summary if stamp else None)


def _write(page: Path, entries: dict[str, Entry], outcomes: Sequence[Outcome]) -> None:
    from reporter.report.outputs.html import environment

    listed = _updated(page.parent, entries, outcomes)
    failed = sum(bool(entry.error_code) for entry in listed)
    not_passing = sum(not entry.summary.passed for entry in listed if entry.summary and not entry.error_code)
    template = environment().get_template(NAMES[0])
    text = template.render(
        entries=listed, stored=list(map(asdict, listed)), tally=tally(len(listed) - failed, 0, failed, not_passing)
    )
    publish(page.parent, {page.name: text.encode(errors="replace")})


def _updated(folder: Path, entries: dict[str, Entry], outcomes: Sequence[Outcome]) -> list[Entry]:
    """Entries keep their places, and new ones follow."""
    configs = [outcome.config for outcome in outcomes if outcome.config]
    current = {place: entry for place, entry in entries.items() if _still_exists(entry, folder, configs)}
    for outcome in outcomes:
        place = _relative(outcome.folder, folder)
        current[place] = _entry(place, outcome, current.get(place))
    return [current[place] for place in dict.fromkeys([*entries, *current]) if place in current]


def _still_exists(entry: Entry, folder: Path, configs: Sequence[Path]) -> bool:
    """An entry goes with its report. One that never had a report goes with its config, or when that is built."""
    if entry.file:
        return (folder / entry.folder / entry.file).exists()
    if any(config.name == entry.config for config in configs):
        return False
    return any((parent / entry.config).exists() for parent in {config.parent for config in configs})


def _entry(place: str, outcome: Outcome, earlier: Entry | None) -> Entry:
    config = outcome.config.name if outcome.config else ""
    if isinstance(outcome, Built):
        file = min(outcome.files, key=lambda path: (path.stem != "report", path.name))
        return Entry(place, config, _relative(file, outcome.folder), outcome.summary)
    return replace(earlier or Entry(place, config, None, None), error_code=outcome.exit_code)
