"""After a build that failed, nothing that a CI system looks at may stay green from an earlier one."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from reporter.config import yaml_text
from reporter.config.encoding import decode
from reporter.config.locations import expand
from reporter.errors import InputError, ReporterError
from reporter.jobs.folder import publish
from reporter.jobs.index import refresh_indexes
from reporter.jobs.job import default_folder
from reporter.jobs.ownership import is_marked
from reporter.jobs.stamp import Stamp
from reporter.jobs.summary import Failed
from reporter.report.outputs.formats import FILES
from reporter.report.outputs.junit import render_junit_error


@contextmanager
def failure_shown(config: Path | None, out: Path | None, settings: Sequence[str]) -> Iterator[None]:
    """Around the build of one report: an error goes into its junit.xml and any index that lists it."""
    try:
        yield
    except Exception as error:
        failed = Failed.of(config, out or folder_of_broken(config, settings), error)
        mark_junit(failed)
        with suppress(ReporterError, OSError):  # the build's own error matters more
            refresh_indexes([failed])
        raise


def mark_junit(failed: Failed) -> None:
    """Put the error in place of an earlier junit.xml. On a full disk, the file goes."""
    path = failed.folder / FILES["junit"]
    with suppress(OSError):
        if not is_marked(path):
            return
        stamp = Stamp.read(failed.folder)
        text = render_junit_error(stamp.summary.title if stamp else "Model comparison", failed.message)
        try:
            publish(failed.folder, {path.name: text.encode()})
        except ReporterError:
            path.unlink()


def folder_of_broken(config: Path | None, settings: Sequence[str]) -> Path:
    """Where the report belongs, whatever the config's mistakes. `output` is read alone if the rest is not YAML."""
    base = config.parent if config else Path()
    for key, _, value in (setting.partition("=") for setting in reversed(settings)):
        with suppress(InputError):
            if key == "output.dir" and value:
                return base / expand(value)
    text = _text_of(config) if config else ""
    for part in (text, *re.findall(r"(?m)^output:.*(?:\n[ #].*|\n\r?$)*", text)[:1]):
        with suppress(InputError, LookupError, TypeError):
            if folder := yaml_text.parse(part, "").value["output"]["dir"]:
                return base / expand(folder)
    return default_folder(config)


def _text_of(config: Path) -> str:
    with suppress(OSError, InputError):
        if config.is_file() and config.stat().st_size <= yaml_text.MAX_BYTES:
            return decode(config.read_bytes(), config.name)
    return ""
