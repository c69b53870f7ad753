"""Paths that stand for several files, and the names that those give their models."""

import glob
from pathlib import Path, PurePosixPath

from reporter.config.locations import Location, is_url, locate
from reporter.core.text import natural, tidy
from reporter.errors import InputError


def matches(path: str, folder: Path) -> list[Location] | None:
    """What a pattern matches, in order; None where the path is no pattern."""
    if path.startswith("http") and is_url(path):
        return None
    if not glob.has_magic(path) or (not is_url(path) and (folder / path).exists()):
        return None
    if is_url(path):
        pattern = locate(path, folder)
        with pattern.reaching():
            found = [f"{path.split('://')[0]}://{match}" for match in pattern.file_system().glob(path)]
    else:
        found = [m for m in glob.glob(path, root_dir=folder, recursive=True) if not Path(m).name.startswith("~$")]
    if not found:
        raise InputError(f"no file matches '{locate(path, folder).name}'. A path in a config is relative to that file.")
    return [locate(match, folder) for match in sorted(found, key=natural)]


def distinct_names(locations: list[Location]) -> list[str]:
    """Each file's stem or, where stems repeat, the parts of the paths that tell them apart."""
    stems = [location.plain_name.stem for location in locations]
    if len(set(stems)) == len(stems):
        return stems
    paths = [PurePosixPath(where.name if where.remote else Path(where.address).as_posix()).parts for where in locations]
    depth = max(map(len, paths))
    steps = [[path[-back] if back <= len(path) else "" for path in paths] for back in range(2, depth + 1)]
    names = stems if len(set(stems)) > 1 else [""] * len(stems)
    for step in steps:
        if len(set(step)) > 1 and len(set(names)) < len(names):
            if len(set(step)) == len(step):
                return [tidy(name) for name in step]
            names = [f"{front}/{name}".strip("/") for front, name in zip(step, names, strict=True)]
    return names if len(set(names)) == len(names) else [PurePosixPath(where.name).name for where in locations]
