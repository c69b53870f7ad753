"""Opening a file with the reader for its format."""

import hashlib
import io
import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from reporter.config.compression import ZIP, damage_reported, is_numpy_archive, refuse_expansion, unpacked, unpacking
from reporter.config.encoding import decode
from reporter.config.locations import Location
from reporter.data.formats.arrays import open_arrays
from reporter.data.formats.delimited import Delimited
from reporter.data.formats.harness import HarnessSamples, holds_samples
from reporter.data.formats.inspect_log import InspectLog, is_log, open_archive
from reporter.data.formats.json_document import JsonDocument
from reporter.data.formats.json_lines import JsonLines
from reporter.data.formats.reader import EMPTY, Reader, Request
from reporter.data.formats.records import load_json
from reporter.data.formats.typed import open_arrow, open_frame, open_parquet
from reporter.errors import InputError

UNREAD = (".pkl", ".pickle", ".h5", ".hdf5", ".rds", ".orc", ".avro", ".pdf", ".html", ".png")
PARQUET, ARROW = b"PAR1", (b"ARROW1", b"\xff\xff\xff\xff")
JSON_LINES = (".jsonl", ".ndjson")
LARGE = 32 << 20  # bytes, from which JSON Lines are not held in memory
MAX_STREAMED = 2 << 30  # what a stream may always unpack to


def open_file(file: Location, request: Request) -> tuple[Reader, Callable[[], str | None]]:
    """A reader, and a function that gives the SHA-256 of the bytes behind its columns, once they have been read."""
    with damage_reported(file.name):
        reader, digest = _open_location(file, request)
        return HarnessSamples(reader) if holds_samples(reader) else reader, digest


def _open_location(file: Location, request: Request) -> tuple[Reader, Callable[[], str | None]]:
    if file.frame is not None:
        return open_frame(file.frame, request), lambda: None
    suffix = file.plain_name.suffix.lower()
    packing = file.name.lower().rpartition(suffix)[2] if suffix else ""
    if suffix in JSON_LINES and packing != ".zip" and (packing or file.size() > LARGE):
        stream = Streamed(file)
        return JsonLines(stream.open, request, request.options.encoding or "utf-8"), lambda: stream.sha256
    data = file.read()
    if len(data) < 1 << 20:
        return open_bytes(data, suffix, request), lambda: hashlib.sha256(data).hexdigest()
    pool = ThreadPoolExecutor(1)
    digest = pool.submit(lambda: hashlib.sha256(data).hexdigest())
    pool.shutdown(wait=False)
    return open_bytes(data, suffix, request), digest.result


def open_bytes(data: bytes, suffix: str, request: Request) -> Reader:
    """Binary formats are known by their first bytes, so a part needs no suffix."""
    if suffix in UNREAD:
        raise request.error(f"{suffix} files are not read. Save it as CSV, Parquet, Feather, JSON or xlsx.")
    if suffix == ".eval":
        return open_archive(data, request)
    data = unpacked(data, request.name)
    if data.startswith(PARQUET):
        return open_parquet(data, request)
    if data.startswith(ARROW):
        return open_arrow(data, request)
    return _open_other(data, suffix, request)


def _open_other(data: bytes, suffix: str, request: Request) -> Reader:
    if not data or data.isspace():
        raise request.error(EMPTY)
    if data.startswith(b"version https://git-lfs"):
        raise request.error("this is a Git LFS pointer, not the data. Run `git lfs pull`.")
    if suffix in (".parquet", ".pq", ".feather", ".arrow"):
        raise request.error(f"it does not start as a {suffix} file does, so it is damaged. Write it again.")
    if suffix in (".npy", ".npz") or data.startswith(b"\x93NUMPY") or is_numpy_archive(data):
        return open_arrays(data, request)
    if suffix in (".xlsx", ".ods") or data.startswith((ZIP, b"\xd0\xcf\x11\xe0")):
        from reporter.data.formats.workbook import Workbook

        return Workbook(data, request)
    if suffix in (".json", *JSON_LINES) or re.match(rb'\s*+\[?\s*+\{\s*+"', data):
        return _open_json(decode(data, request.name, request.options.encoding), request)
    return Delimited(data, request)


def _open_json(text: str, request: Request) -> Reader:
    if text.startswith("```"):  # copied from Markdown; the lines keep their numbers
        text = re.sub(r"\A```\w*", "", text).rstrip().removesuffix("```")
    if not re.match(r"\s*+\{[^\r\n]*\}[ \t]*+[\r\n]\s*+\{", text):
        value = load_json(text, request)
        return InspectLog(value, request) if is_log(value) else JsonDocument(value, request)
    data = text.encode()
    return JsonLines(lambda: io.BytesIO(data), request, "utf-8")


class Streamed:
    """A file that is read from its start for each pass, and hashed on the way."""

    def __init__(self, file: Location) -> None:
        self.file = file
        self.sha256: str | None = None

    @contextmanager
    def open(self) -> Iterator[Any]:
        digest, name = hashlib.sha256(), self.file.name
        with self.file.open() as source:
            packed = _Watched(source, digest.update)
            content: _Watched = _Watched(
                unpacking(io.BufferedReader(packed, 1 << 20)),
                lambda _: refuse_expansion(content.size, packed.size, name, MAX_STREAMED),
            )
            yield io.BufferedReader(content, 1 << 20)
            if content.ended:
                packed.readall()  # whatever follows the compressed data
                if self.sha256 not in (None, digest.hexdigest()):
                    raise InputError(f"{name}: it changed while it was being read. Build again.")
                self.sha256 = digest.hexdigest()


class _Watched(io.RawIOBase):
    """A stream that shows each block to a function."""

    def __init__(self, source: Any, watch: Callable[[bytes], None]) -> None:
        self.source, self.watch, self.size, self.ended = source, watch, 0, False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        block = self.source.read(len(buffer))
        buffer[: len(block)] = block
        self.size, self.ended = self.size + len(block), not block
        self.watch(block)
        return len(block)
