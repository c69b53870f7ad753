"""Where inputs are: files, folders of parts, patterns, URLs and in-memory tables."""

import glob
import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from email.utils import parsedate_to_datetime
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from reporter.errors import InputError, ReporterError
from reporter.text import did_you_mean, tidy

COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst", ".zip")
NO_DATA = re.compile(r"(^|/)([._]|~\$|readme|license|thumbs\.db|desktop\.ini)|\.(md|ya?ml|log|crc)$", re.IGNORECASE)


@dataclass(frozen=True)
class Location:
    """`address` opens it. `name` is safe to print: it holds no absolute path and no credentials."""

    address: str
    name: str
    frame: Any = field(default=None, compare=False, repr=False)

    @property
    def remote(self) -> bool:
        return is_url(self.address)

    @property
    def plain_name(self) -> PurePosixPath:
        """The name without a compression suffix."""
        path = PurePosixPath(self.name)
        return path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path

    def read(self) -> memoryview:
        """A copy, so that the hash and the numbers are of the same bytes even if a job rewrites the file."""
        with self._reaching():
            if self.remote:
                return memoryview(self._remote().cat_file(self.address))
            with open(self.address, "rb") as file:  # NumPy's large arrays fill several times faster than bytes
                return np.fromfile(file, np.uint8).data if file.seekable() else memoryview(file.read())

    def sha256(self) -> str:
        with self._reaching(), self._remote().open(self.address) if self.remote else open(self.address, "rb") as file:
            digest = hashlib.sha256()
            while block := file.read(1 << 20):
                digest.update(block)
            return digest.hexdigest()

    def size(self) -> int:
        with self._reaching():
            return int(self._remote().size(self.address) or 0) if self.remote else os.path.getsize(self.address)

    def modified(self) -> float:
        with self._reaching():
            if not self.remote:
                return os.path.getmtime(self.address)
            info = self._remote().info(self.address)
        stamp = next((info[key] for key in ("LastModified", "Last-Modified", "mtime") if info.get(key)), None)
        if stamp is None:
            raise InputError(f"{self.name}: the server does not say when it changed. Remove `max_age`.")
        stamp = parsedate_to_datetime(stamp) if isinstance(stamp, str) else stamp
        return stamp.timestamp() if isinstance(stamp, datetime) else float(stamp)

    def parts(self) -> list["Location"]:
        """The file itself, or a folder's data files. Markers such as _SUCCESS and hidden files are no data."""
        if self.frame is not None or self.address.startswith("http"):
            return [self]
        with self._reaching():
            if self.remote:
                system = self._remote()
                if system.info(self.address)["type"] != "directory":
                    return [self]
                root = system._strip_protocol(self.address)
                found = [PurePosixPath(path).relative_to(root).as_posix() for path in system.find(self.address)]
            else:
                folder = Path(self.address)
                folder.stat()
                if not folder.is_dir():
                    return [self]
                found = [path.relative_to(folder).as_posix() for path in folder.rglob("*") if not path.is_dir()]
        if any(path.startswith(("_delta_log/", "_temporary/")) for path in found):
            raise InputError(f"{self.name}: this is a Delta table or still being written. Export it as plain parts.")
        names = sorted((path for path in found if not NO_DATA.search(path)), key=natural)
        if not names:
            raise InputError(f"{self.name}: the folder holds no data files. Check the path.")
        parts = [Location(f"{self.address.rstrip('/')}/{name}", f"{self.name}/{name}") for name in names]
        return [part for part in parts if part.size()] or parts  # Spark writes empty parts

    def _remote(self) -> Any:
        try:
            from fsspec.core import url_to_fs

            return url_to_fs(self.address, use_listings_cache=False)[0]
        except ImportError:
            raise ReporterError(f"{self.name}: URLs need the `remote` extra: pip install '.[remote]'") from None
        except ValueError:
            raise InputError(f"{self.name}: this kind of URL is unknown. Use s3://, gs:// or https://.") from None

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        """Turn failures into messages. Those of remote libraries can quote a signed URL, so only their kind is told."""
        try:
            yield
        except ReporterError:
            raise
        except (FileNotFoundError, NotADirectoryError):
            folder = Path(self.address).parent
            nearby = [] if self.remote or not folder.is_dir() else sorted(os.listdir(folder))
            hint = did_you_mean(Path(self.address).name, nearby) if nearby else ""
            hint = hint if hint.startswith("Did") else "A path in a config is relative to that file."
            raise InputError(f"{self.name}: no such file. {'Check the URL.' if self.remote else hint}") from None
        except (PermissionError, IsADirectoryError) as error:
            raise InputError(f"{self.name}: it cannot be opened ({error.strerror or 'access denied'}).") from None
        except Exception as error:
            if not self.remote:
                raise
            cause = f"{type(error).__name__} {getattr(error, 'status', '')}".strip()
            raise ReporterError(f"{self.name}: it could not be fetched ({cause}). Check access to it.") from None


def combined_hash(hashes: Sequence[str | None]) -> str | None:
    """A folder's hash is that of its parts' hashes, in order."""
    return hashes[0] if len(hashes) == 1 else hashlib.sha256("".join(map(str, hashes)).encode()).hexdigest()


def is_url(path: str) -> bool:
    return bool(re.match(r"[a-zA-Z][\w+]+://", path))


def natural(text: str) -> list[Any]:
    """A sort key that puts run2 before run10."""
    return [int(piece) if index % 2 else piece for index, piece in enumerate(re.split(r"([0-9]{1,30})", text))]


def expand(path: str) -> str:
    """Fill in ${NAME} and ~."""

    def value(match: re.Match[str]) -> str:
        if not os.environ.get(match[1]):
            raise InputError(f"the environment variable {match[1]} is not set. Set it, or write the path out.")
        return os.environ[match[1]]

    if "\0" in path:
        raise InputError("a path cannot hold a NUL character. Put 'single quotes' around paths with backslashes.")
    return os.path.expanduser(re.sub(r"\$\{(\w+)\}", value, path))


def locate(path: str, folder: Path) -> Location:
    if is_url(path):
        return Location(path, re.sub(r"(?<=://)[^?#]*@|[?#].*", "", path).rstrip("/"))
    full = Path(os.path.normpath(folder / path))
    if not os.path.isabs(path):
        name = Path(os.path.normpath(path))
    else:
        name = full.relative_to(folder) if full.is_relative_to(folder) else Path(full.name)
    return Location(str(folder / path), tidy(name.as_posix()))


def matches(path: str, folder: Path) -> list[Location] | None:
    """What a pattern matches, in order; None where the path is no pattern."""
    if path.startswith("http") and is_url(path):
        return None
    if not glob.has_magic(path) or (not is_url(path) and (folder / path).exists()):
        return None
    if is_url(path):
        pattern = locate(path, folder)
        with pattern._reaching():
            found = [f"{path.split('://')[0]}://{match}" for match in pattern._remote().glob(path)]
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
