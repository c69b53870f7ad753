"""Where inputs are: files, folders of parts, patterns, URLs and in-memory tables."""

import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from email.utils import parsedate_to_datetime
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any, BinaryIO, TypeVar, cast

from reporter.core.text import did_you_mean, tidy
from reporter.errors import InputError, ReporterError

if TYPE_CHECKING:
    from http.client import HTTPResponse
    from io import BufferedIOBase

T = TypeVar("T")
COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst", ".zip")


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
    def on_web(self) -> bool:
        return self.address.lower().startswith(("http://", "https://"))

    @property
    def plain_name(self) -> PurePosixPath:
        """The name without a compression suffix."""
        path = PurePosixPath(self.name)
        return path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path

    def read(self) -> bytes:
        """A copy, so that the hash and the numbers are of the same bytes even if a job rewrites the file."""
        with self.reaching():
            if self.on_web:
                return bytes(self._get(lambda response: response.read()))
            if self.remote:
                return bytes(self.file_system().cat_file(self.address))
            return Path(self.address).read_bytes()

    def open(self) -> BinaryIO:
        """A stream from the file's start. A remote file is downloaded first, so that a failure can be tried again."""
        with self.reaching():
            if not self.remote:
                return open(self.address, "rb")
            if self.on_web:
                return self._get(_download)
            with self.file_system().open(self.address) as source:
                return copy_of(source)

    def sha256(self) -> str:
        with self.open() as file:
            return hashlib.file_digest(cast("BufferedIOBase", file), "sha256").hexdigest()

    def size(self) -> int:
        with self.reaching():
            if self.on_web:
                return int(self._get(lambda response: response.length) or 0)
            return int(self.file_system().size(self.address) or 0) if self.remote else os.path.getsize(self.address)

    def modified(self) -> float:
        with self.reaching():
            if not self.remote:
                return os.path.getmtime(self.address)
            info = (
                self._get(lambda response: response.headers) if self.on_web else self.file_system().info(self.address)
            )
        when: Any = next((info[key] for key in ("LastModified", "Last-Modified", "mtime") if info.get(key)), None)
        with suppress(TypeError, ValueError):
            when = parsedate_to_datetime(when) if isinstance(when, str) else when
            return when.timestamp() if isinstance(when, datetime) else float(when)
        raise InputError(f"{self.name}: the server does not say when it changed. Remove `max_age`.")

    def _get(self, take: "Callable[[HTTPResponse], T]") -> T:
        from reporter.config.web import get

        return get(self.address, self.name, take)

    def file_system(self) -> Any:
        try:
            from fsspec.core import url_to_fs

            return url_to_fs(self.address, use_listings_cache=False)[0]
        except ImportError:
            raise ReporterError(f"{self.name}: a bucket needs the `remote` extra: pip install '.[remote]'") from None
        except ValueError:
            raise InputError(f"{self.name}: this kind of URL is unknown. Use s3://, gs:// or https://.") from None

    @contextmanager
    def reaching(self) -> Iterator[None]:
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


def copy_of(source: Any) -> BinaryIO:
    copy = tempfile.TemporaryFile()  # noqa: SIM115
    shutil.copyfileobj(source, copy, 1 << 22)
    copy.seek(0)
    return copy


def _download(response: "HTTPResponse") -> BinaryIO:
    copy = copy_of(response)
    if response.length:  # the bytes that were promised and never came
        copy.close()
        raise ConnectionError(0, "the file was cut short")
    return copy


def combined_hash(hashes: Sequence[str | None]) -> str | None:
    """A folder's hash is that of its parts' hashes, in order."""
    return hashes[0] if len(hashes) == 1 else hashlib.sha256("".join(map(str, hashes)).encode()).hexdigest()


def is_url(path: str) -> bool:
    return bool(re.match(r"[a-zA-Z][\w+]+://", path))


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
