"""The data files in a folder of parts."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath

from reporter.config.compression import damage_reported, unpacked
from reporter.config.locations import COMPRESSIONS, Location
from reporter.core.text import natural, quote
from reporter.errors import InputError

FORMATS = {
    *(".csv", ".tsv", ".txt", ".arff", ".json", ".jsonl", ".ndjson", ".parquet", ".pq", ".feather", ".arrow"),
    *(".xlsx", ".xls", ".ods", ".npy", ".npz"),
}
HIDDEN = re.compile(r"(^|/)(\.|~\$|_(?![^/]*=))")  # but _batch=1/ is a partition
NOTICE = re.compile(r"(readme|licen[cs]e|notice|copying)(\.txt)?|thumbs\.db|.*\.(md|rst|ya?ml|ini|log|crc)", re.I)
BACKUP = re.compile(r".*(~|\.(bak|backup|old|orig))|#.*#", re.I)
COPY = re.compile(r"( \(\d+\)|( -)? copy( \(?\d+\)?)?)(?=\.|$)", re.I)  # as file managers and browsers name one
TINY = 100  # bytes; a part with no rows is no larger, even when compressed


def parts_of(where: Location) -> list[Location]:
    """The file itself, or a folder's data files."""
    if where.frame is not None or where.on_web:
        return [where]
    with where.reaching():
        paths = _listing(where)
    if paths is None:
        return [where]
    if any(path.startswith(("_delta_log/", "_temporary/")) for path in paths):
        raise InputError(f"{where.name}: this is a Delta table or still being written. Export it as plain parts.")
    names = sorted((path for path in paths if not _is_no_data(path, paths)), key=natural)
    if not names:
        raise InputError(f"{where.name}: the folder holds no data files. Check the path.")
    _refuse_doubtful(where, names)
    parts = [Location(f"{where.address.rstrip('/')}/{name}", f"{where.name}/{name}") for name in names]
    return [part for part in parts if not _is_empty(part)] or parts


def _listing(where: Location) -> set[str] | None:
    """The paths of the files within a folder; None for a file."""
    if where.remote:
        system = where.file_system()
        info = system.info(where.address)
        if info["type"] != "directory":
            return None
        return {PurePosixPath(path).relative_to(info["name"]).as_posix() for path in system.find(where.address)}
    folder = Path(where.address)
    folder.stat()
    if not folder.is_dir():
        return None
    return {path.relative_to(folder).as_posix() for path in _walk(folder, {os.path.realpath(folder)})}


def _walk(folder: Path, visited: set[str]) -> Iterator[Path]:
    """Links are followed, and a file or folder that has several names counts once."""
    for path in sorted(folder.iterdir(), key=lambda path: (path.is_symlink(), path.name)):
        if not path.name.startswith(".") and (target := os.path.realpath(path)) not in visited:
            visited.add(target)
            yield from _walk(path, visited) if path.is_dir() else [path]


def _is_no_data(path: str, paths: Collection[str]) -> bool:
    """Markers, notices, backups, and whatever is named after another file, as a.csv.md5 and a.csv.tmp are."""
    name, (original, suffix) = PurePosixPath(path).name, os.path.splitext(path)
    is_data_suffix = suffix.lower() in {"", *FORMATS, *COMPRESSIONS} or suffix[1:].isdigit()
    derived = original in paths and not is_data_suffix
    return derived or bool(HIDDEN.search(path) or NOTICE.fullmatch(name) or BACKUP.fullmatch(name))


def _refuse_doubtful(where: Location, names: list[str]) -> None:
    """Reading such a file may count rows twice, and skipping it may lose some."""
    stems = {name: _stem_and_suffix(name) for name in names}
    usual = Counter(suffix for _, suffix in stems.values()).most_common(1)[0][0]
    originals: dict[str, str] = {}
    for name in sorted(names, key=len):
        stem, suffix = stems[name]
        is_copy = stem in originals or COPY.sub("", stem) in originals
        if is_copy or (suffix != usual and not {suffix, usual} <= FORMATS):
            other = originals.get(COPY.sub("", stem)) or next(own for own in names if stems[own][1] == usual)
            raise InputError(
                f"{where.name}: {quote(name)} may be a copy or a stray file beside {quote(other)}, and not a part of "
                "the data. Move it out of the folder, or name it like the other parts."
            )
        originals[stem] = name


def _stem_and_suffix(name: str) -> tuple[str, str]:
    """Without a compression's suffix. A number after a point counts the parts, so it belongs to the stem."""
    stem, suffix = os.path.splitext(os.path.splitext(name)[0] if name.lower().endswith(COMPRESSIONS) else name)
    return (stem, suffix.lower()) if suffix[1:].isalpha() else (stem + suffix, "")


def _is_empty(part: Location) -> bool:
    """Workers that had no rows write nothing, or an empty JSON array."""
    if part.size() > TINY:
        return False
    with damage_reported(part.name):
        return b"".join(unpacked(part.read(), part.name).split()) in (b"", b"[]", b"{}")
