"""What a report was built from, kept beside it, so that an unchanged one is skipped."""

import hashlib
import json
import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from reporter.config.inputs import Input
from reporter.config.locations import combined_hash
from reporter.config.project import Project
from reporter.jobs.summary import Summary
from reporter.report.outputs.formats import FILES
from reporter.results.rows import InputInfo

STAMP = ".reporter.json"
LIBRARIES = "numpy pandas pyarrow scipy matplotlib jinja2 markdown_it_py weasyprint chardet python_calamine"


@dataclass(frozen=True)
class Stamp:
    settings: str  # a hash of everything but the data files
    inputs: list[str | None]
    outputs: dict[str, str]  # file name: hash
    summary: Summary

    @staticmethod
    def read(folder: Path) -> "Stamp | None":
        with suppress(OSError, ValueError):
            stamp = TypeAdapter(Stamp).validate_json((folder / STAMP).read_bytes())
            if all(map(format_of, stamp.outputs)):
                return stamp
        return None

    def to_bytes(self) -> bytes:
        return json.dumps(asdict(self), indent=1).encode()

    def is_intact(self, folder: Path, name: str) -> bool:
        """Whether a file is still as the build wrote it."""
        path = folder / name
        return name in self.outputs and path.is_file() and sha256(path.read_bytes()) == self.outputs[name]

    def intact_files(self, folder: Path, formats: Sequence[str]) -> list[str]:
        """The files of these formats, or none if a format is lacking or one of them has changed."""
        names = [name for kind in formats for name in self.outputs if format_of(name) == kind]
        complete = set(map(format_of, names)) == set(formats)
        return names if complete and all(self.is_intact(folder, name) for name in names) else []


def format_of(name: str) -> str | None:
    """The format that writes a file such as report.pdf or figures/roc.svg."""
    place = re.fullmatch(r"([\w.]+)(/[^/\\]+\.\w+)?", name)
    return next((kind for kind, own in FILES.items() if place and place[1] == own), None)


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def hash_of(*parts: Any) -> str:
    return sha256(json.dumps(parts).encode())


def input_hashes(project: Project, evaluated: Sequence[InputInfo] = ()) -> Iterator[str | None]:
    """One for each distinct input, in order. Those in `evaluated` are not read again."""
    known = defaultdict(list)
    for info in reversed(evaluated):
        known[info["path"]].append(info["sha256"])
    for item in _distinct(project):
        hashes = known[item.location.name]
        yield hashes.pop() if hashes else combined_hash([part.sha256() for part in item.parts])


def _distinct(project: Project) -> list[Input]:
    return list({item.location: item for item in project.inputs}.values())


def settings_hash(project: Project) -> str:
    """A key that is set to its default counts as a change, since it can turn a guess off."""
    paths = project.paths
    return hash_of(
        _program_hash(),
        project.config.model_dump_json(exclude={"output"}, exclude_unset=True),
        project.config.output.model_dump_json(exclude={"formats", "dir"}),
        [(item.name, [part.name for part in item.parts]) for item in project.inputs],
        [
            (own.run, own.settings.model_dump_json(include={"metadata"}))
            for own in project.models
            if own.settings.mlflow
        ],
        project.caveats,
        [sha256(paths[key].read_bytes()) for key in ("logo", "css") if key in paths],
        _folder_hash(paths["templates"]) if "templates" in paths else None,
        os.environ.get("SOURCE_DATE_EPOCH"),
    )


@cache
def _program_hash() -> str:
    from reporter.report.outputs.html import TEMPLATES

    installed = {name.lower() for folder in sys.path if os.path.isdir(folder) for name in os.listdir(folder)}
    libraries = [name for name in installed if name.endswith(".dist-info") and name.split("-")[0] in LIBRARIES.split()]
    return hash_of(_folder_hash(Path(__file__).parents[1]), _folder_hash(TEMPLATES), sorted(libraries))


def _folder_hash(root: Path) -> str:
    """Of the names and contents of all the files in a folder, behind links too."""
    contents, visited = [], set()
    for folder, subfolders, names in os.walk(root, followlinks=True):
        real = os.path.realpath(folder)
        subfolders[:] = [] if real in visited else sorted(set(subfolders) - {"__pycache__"})
        visited.add(real)
        within = Path(folder).relative_to(root).as_posix()
        for name in sorted(names):
            if os.path.isfile(path := os.path.join(folder, name)):
                with open(path, "rb", buffering=0) as file:
                    contents.append((within, name, sha256(file.read())))
    return hash_of(contents)
