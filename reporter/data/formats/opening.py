"""Opening a file with the reader for its format."""

import io
import lzma
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa

from reporter.data.formats.delimited import Delimited
from reporter.data.formats.reader import Reader, Request
from reporter.data.formats.records import Records
from reporter.data.formats.typed import Feather, Parquet, Typed
from reporter.errors import InputError

CODECS = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\x28\xb5\x2f\xfd": "zstd"}
UNREAD = (".pkl", ".pickle", ".npy", ".npz", ".h5", ".hdf5", ".rds", ".orc", ".avro", ".pdf", ".html", ".png")


def open_bytes(data: memoryview, suffix: str, request: Request) -> Reader:
    """Binary formats are known by their first bytes, so a part needs no suffix."""
    if suffix in UNREAD:
        raise InputError(
            f"{request.name}: {suffix} files are not read. Save it as CSV, Parquet, Feather, JSON or xlsx."
        )
    data = _unpack(data, request.name)
    start = data[:4096].tobytes()
    if not start.strip() and not data.tobytes().strip():
        raise InputError(f"{request.name}: the file is empty. Check the job that wrote it.")
    if start.startswith(b"version https://git-lfs"):
        raise InputError(f"{request.name}: this is a Git LFS pointer, not the data. Run `git lfs pull`.")
    if start.startswith(b"PAR1") or suffix in (".parquet", ".pq"):
        return Parquet(data, request)
    if start.startswith(b"\xff\xff\xff\xff"):  # Arrow's stream format, as in a Hugging Face data set
        table = pa.ipc.open_stream(pa.py_buffer(data)).read_all()
        return Typed(table.schema, request, table)
    if start.startswith(b"ARROW1") or suffix in (".feather", ".arrow"):
        return Feather(data, request)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")) or suffix in (".xlsx", ".ods"):
        from reporter.data.formats.workbook import Workbook

        return Workbook(data, request)
    if suffix in (".json", ".jsonl", ".ndjson") or re.match(rb'\s*\[?\s*\{\s*"', start):
        return Records(data, request)
    return Delimited(data, request)


def _unpack(data: memoryview, name: str) -> memoryview:
    start = data[:8].tobytes()
    for magic, codec in CODECS.items():
        if start.startswith(magic):
            return memoryview(pa.input_stream(pa.py_buffer(data), compression=codec).read())
    if start.startswith(b"\xfd7zXZ"):
        return memoryview(lzma.decompress(data))
    if start.startswith(b"PK\x03\x04"):
        archive = zipfile.ZipFile(io.BytesIO(data))
        members = [member for member in archive.namelist() if not member.endswith("/") and "__MACOSX" not in member]
        if len(members) == 1:
            return memoryview(archive.read(members[0]))
        if not any(member.startswith("xl/") or member == "content.xml" for member in members):
            raise InputError(f"{name}: the archive holds {len(members)} files. Unpack it and name one.")
    return data


@contextmanager
def damage_reported(name: str) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except (pa.ArrowException, OSError, EOFError, lzma.LZMAError, zipfile.BadZipFile) as error:
        cause = str(error).split("\n")[0][:200]
        raise InputError(f"{name}: the file is damaged or cut off ({cause}). Write it again.") from None
