"""What a build may write over: only its own earlier output, and never an input."""

import os
import re
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from reporter.errors import InputError
from reporter.jobs.stamp import Stamp

MAX_BYTES = 1 << 26  # of a file, searched for a mark
# How each kind of output shows that reporter wrote it. A second form is that of version 0.2 and earlier.
MARKS = {
    ".html": rb'<meta name="generator" content="reporter"',
    ".json": rb'\A\{\s*"format_version": ?\d+,\s*("passed": ?\w+,\s*)?"reporter_version":',
    ".csv": rb'\A"model",[a-z_",]*"metric",[a-z_",]*"value","low","high",[a-z_",]*\r?\n',
    ".md": rb"\A<!-- generator: reporter -->|"
    rb"\A## .*\n\r?\n[\d,]+ models? \xc2\xb7 [\d,]+ (weighted )?test rows? \xc2\xb7",
    ".xml": rb"\A<\?xml.*\?>\s+(<!-- generator: reporter -->|"
    rb'<testsuites (tests="\d+" failures="\d+")>\s+<testsuite \2 name="[^"]*" errors="0" ?/?>)',
    ".tex": rb"\A% generator: reporter",
    ".pdf": rb"/Creator \(reporter\)",
    ".svg": rb"<dc:title>reporter</dc:title>",
    ".png": rb"tEXtSoftware\x00reporter",
}


def is_marked(path: Path) -> bool:
    """Whether the content says that reporter wrote this file."""
    if path.suffix not in MARKS or not path.is_file():
        return False
    with path.open("rb") as file:
        data = file.read(MAX_BYTES)
    return bool(re.search(MARKS[path.suffix], data + _pdf_objects(data) if path.suffix == ".pdf" else data))


def _pdf_objects(pdf: bytes) -> bytes:
    """WeasyPrint packs a document's properties into one compressed stream of objects."""
    if start := re.search(rb"/Type /ObjStm[^>]{0,200}>>\s*stream\r?\n", pdf):
        with suppress(zlib.error):
            return zlib.decompressobj().decompress(pdf[start.end() :], MAX_BYTES)
    return b""


def refuse_foreign(folder: Path, names: Iterable[str]) -> None:
    """Refuse to replace a file that is not empty, not marked, and not as the folder's stamp remembers it."""
    stamp = Stamp.read(folder)
    for name in names:
        path = folder / name
        if not os.path.lexists(path) or (path.is_file() and not path.stat().st_size) or is_marked(path):
            continue
        if not (stamp and stamp.is_intact(folder, name)):
            raise InputError(
                f"{path}: reporter did not write this, so it is left as it is. Move it, or choose another folder."
            )


class Inputs:
    """The files and folders that builds read, known by device and inode, so that no link hides one."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._paths = {identity: path for path in dict.fromkeys(paths) if (identity := _identity(path))}

    def __contains__(self, path: Path) -> bool:
        return self._find(path) is not None

    def _find(self, path: Path) -> Path | None:
        identity = _identity(path)
        return self._paths.get(identity) if identity else None

    def refuse_writing(self, folder: Path, names: Iterable[str], what: str = "the report") -> None:
        """Refuse a folder that lies in an input folder, and names in it that are inputs."""
        for place in (folder.resolve(), Path(os.path.abspath(folder))):
            for parent in (place, *place.parents):
                if (source := self._find(parent)) and source.is_dir():
                    raise InputError(
                        f"{folder}: {what} would lie in {source.resolve().name}, whose files are read as data. "
                        "Choose another folder."
                    )
        for name in names:
            if folder / name in self:
                raise InputError(
                    f"{folder / name} is an input, and {what} is written there. Choose another folder, or narrow the "
                    "pattern that matches it."
                )


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino
