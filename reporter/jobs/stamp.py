"""What a report was built from, kept beside it, so that an unchanged one is skipped."""

import hashlib
import json
import os
import sys
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

from reporter.config.locations import combined_hash
from reporter.config.project import Project
from reporter.jobs.history import record_names
from reporter.report.outputs.formats import FILES

STAMP = ".reporter.json"
LIBRARIES = ("numpy", "pyarrow", "scipy", "matplotlib", "jinja2", "weasyprint", "chardet", "python_calamine")


@dataclass
class Summary:
    """What the terminal and the index page say about a report."""

    title: str
    verdict: str
    gates: int
    failures: list[str]
    warnings: list[str]


@dataclass
class Stamp:
    settings: str  # a hash of everything but the prediction files
    inputs: list[str | None]
    outputs: dict[str, str]  # file name: hash
    summary: Summary

    @classmethod
    def read(cls, folder: Path) -> "Stamp | None":
        with suppress(OSError, ValueError, TypeError, KeyError):
            stored = json.loads((folder / STAMP).read_bytes())
            outputs = {name: digest for name, digest in dict(stored["outputs"]).items() if name in FILES.values()}
            return cls(stored["settings"], stored["inputs"], outputs, Summary(**stored["summary"]))
        return None

    def to_bytes(self) -> bytes:
        return json.dumps(asdict(self), indent=1).encode()

    def intact(self, folder: Path) -> list[str]:
        """The files that are still as the build wrote them."""
        return [
            name
            for name, digest in self.outputs.items()
            if (folder / name).is_file() and sha256((folder / name).read_bytes()) == digest
        ]


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def input_hashes(project: Project) -> list[str | None]:
    """As in the results: one for each distinct input, in order."""
    return [
        combined_hash([part.sha256() for part in item.parts])
        for item in {item.location: item for item in project.inputs}.values()
    ]


def _content(folder: Path, pattern: str) -> list[tuple[str, str]]:
    return [
        (path.relative_to(folder).as_posix(), sha256(path.read_bytes()))
        for path in sorted(folder.rglob(pattern))
        if path.is_file()
    ]


@cache
def _program() -> str:
    from reporter.report.outputs.html import TEMPLATES

    installed = (name.lower() for folder in sys.path if os.path.isdir(folder) for name in os.listdir(folder))
    libraries = sorted({name for name in installed if name.endswith(".dist-info") and name.split("-")[0] in LIBRARIES})
    return sha256(json.dumps([_content(Path(__file__).parent, "*.py"), _content(TEMPLATES, "*"), libraries]).encode())


def settings_hash(project: Project) -> str:
    paths = project.paths
    parts = [
        _program(),
        project.config.model_dump_json(exclude={"output": {"formats", "dir"}}),
        [(item.name, [part.name for part in item.parts]) for item in project.inputs],
        [sha256(paths[key].read_bytes()) for key in ("logo", "css") if key in paths],
        _content(paths["templates"], "*") if "templates" in paths else None,
        os.environ.get("SOURCE_DATE_EPOCH"),
    ]
    return sha256(json.dumps(parts).encode())


def with_history(settings: str, names: list[str]) -> str:
    return sha256(json.dumps([settings, sorted(names)]).encode())


def history_names(project: Project) -> list[str]:
    return record_names(project.paths["history"]) if "history" in project.paths else []
