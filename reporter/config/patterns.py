"""Paths that stand for several files, and the names that those give their models."""

import glob
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path, PurePosixPath

from reporter.config.keys import MAX_FILES
from reporter.config.locations import Location, is_url, locate
from reporter.core.text import natural, tidy
from reporter.errors import InputError

DIMENSIONS = ("model", "run", "test_set")
PLACEHOLDER = re.compile(r"\{(\w+)\}")
TOKEN = re.compile(r"(\{\w+\}|\*\*/|\*+|\?|\[!?+.[^\]]*\])")
STAMP = re.compile(r"_\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d\.\d{6}")  # as lm-evaluation-harness adds to a file's name
WILDCARDS = {"**/": "(?:.*/)?", "*": "[^/]*", "**": ".*", "?": "[^/]"}


@dataclass(frozen=True)
class Match:
    """A file that a path stands for. `values` are those of the placeholders."""

    location: Location
    family: Location  # the path without its run and test set, which the files of one model share
    values: Mapping[str, str] = field(default_factory=dict)


def is_pattern(path: str, folder: Path) -> bool:
    if is_url(path):
        return not path.startswith("http") and bool(TOKEN.search(path))
    return bool(TOKEN.search(path)) and not (folder / path).exists()


def matches(path: str, folder: Path) -> list[Match]:
    """What a path stands for, in natural order."""
    if not is_pattern(path, folder):
        return [Match(locate(path, folder), locate(path, folder))]
    for name in PLACEHOLDER.findall(path):
        if name not in DIMENSIONS:
            raise InputError(f"{{{name}}} is no placeholder. Use {{model}}, {{run}} or {{test_set}}.")
    path = path if is_url(path) else Path(path).as_posix()
    form = as_regex(path)
    listed = sorted(_listed(PLACEHOLDER.sub("?*", path), folder), key=natural)
    if not PLACEHOLDER.search(path):
        found = [Match(where, where) for where in (locate(file, folder) for file in listed)]
    else:
        found = [_match(fit, folder) for fit in map(form.fullmatch, listed) if fit]
    if not found:
        raise InputError(f"no file matches '{locate(path, folder).name}'. A path in a config is relative to that file.")
    return found


def _listed(pattern: str, folder: Path) -> list[str]:
    if is_url(pattern):
        where = locate(pattern, folder)
        with where.reaching():
            paths = [f"{pattern.split('://')[0]}://{path}" for path in where.file_system().glob(pattern)]
    else:
        local = islice(glob.iglob(pattern, root_dir=folder, recursive=True), MAX_FILES + 1)
        paths = [path.replace(os.sep, "/") for path in local if not os.path.basename(path).startswith("~$")]
    if len(paths) > MAX_FILES:
        raise InputError(f"the limit is {MAX_FILES:,} files in a report. Narrow the pattern.")
    return paths


def as_regex(path: str) -> re.Pattern[str]:
    """A placeholder that occurs twice has the same value both times."""
    pieces: list[str] = []
    for index, piece in enumerate(TOKEN.split(path)):
        if index % 2 == 0:
            pieces.append(re.escape(piece))
        elif piece.startswith("{"):
            group = f"(?P<{piece[1:-1]}>[^/]+)"
            pieces.append(f"(?P={piece[1:-1]})" if group in pieces else group)
        else:
            pieces.append("[^/]" if piece.startswith("[") else WILDCARDS.get(piece, "[^/]*"))
    return re.compile("".join(pieces))


def _match(fit: re.Match[str], folder: Path) -> Match:
    where, family = locate(fit.string, folder), fit.string
    for start, end in sorted((fit.span(name) for name in fit.groupdict() if name != "model"), reverse=True):
        family = f"{family[:start]}\0{family[end:]}"
    family = re.sub(r"(?i)[-_.]?((?<![a-z])(seed|run)[-_=]?)?\0[-_]?", "", STAMP.sub("", family))
    steps = [step for step in family.split("/") if not step.startswith(".")]
    values = {name: tidy(value) for name, value in fit.groupdict().items()}
    return Match(where, locate("/".join(steps).rstrip("/") or "model", folder), values)


def distinct_names(locations: list[Location]) -> list[str]:
    """Each file's stem or, where stems repeat, the parts of the paths that tell them apart."""
    stems = [location.plain_name.stem for location in locations]
    if len(set(stems)) == len(stems) and not any(map(STAMP.search, stems)):
        return stems
    steps = _folders(locations)
    names = stems if len(set(stems)) > 1 else [""] * len(stems)
    if len(set(stems)) == len(stems):  # a time is a poor name, so folders that differ are better
        return next(([*map(tidy, step)] for step in steps if len(set(step)) == len(step)), stems)
    for step in steps:
        if len(set(step)) > 1 and len(set(names)) < len(names):
            if len(set(step)) == len(step):
                return [tidy(name) for name in step]
            names = [f"{front}/{name}".strip("/") for front, name in zip(step, names, strict=True)]
    return names if len(set(names)) == len(names) else [PurePosixPath(where.name).name for where in locations]


def _folders(locations: list[Location]) -> list[list[str]]:
    """The folder of each file, then the folders above those, and so on."""
    paths = [PurePosixPath(where.name if where.remote else Path(where.address).as_posix()).parts for where in locations]
    depth = max(map(len, paths))
    return [[path[-back] if back <= len(path) else "" for path in paths] for back in range(2, depth + 1)]
