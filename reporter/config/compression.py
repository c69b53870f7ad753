"""Compressed files, and the limit on what they may unpack to."""

import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from reporter.errors import InputError

MAX_BYTES, MAX_RATIO = 256 << 20, 100  # a file may unpack to the larger of the two
CODECS = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\x28\xb5\x2f\xfd": "zstd"}
DAMAGE = (OSError, EOFError, lzma.LZMAError, zlib.error, zipfile.BadZipFile)
XZ, ZIP = b"\xfd7zXZ", b"PK\x03\x04"


def unpacking(file: "io.BufferedReader[Any]") -> Any:
    """The stream of what a file holds, whether or not it is compressed."""
    import pyarrow as pa

    start = file.peek(8)
    for magic, codec in CODECS.items():
        if start.startswith(magic):
            return pa.CompressedInputStream(file, codec)
    return lzma.open(file) if start.startswith(XZ) else file


def unpacked(data: bytes, name: str) -> bytes:
    """What a file holds. Workbooks and NumPy's archives are formats of their own, so they stay as they are."""
    if data.startswith(ZIP):
        archive = zipfile.ZipFile(io.BytesIO(data))
        refuse_expansion(sum(member.file_size for member in archive.infolist()), len(data), name, MAX_BYTES)
        members = [member for member in archive.namelist() if not member.endswith("/") and "__MACOSX" not in member]
        if {"content.xml", "xl/workbook.xml", "xl/workbook.bin"} & {*members} or is_numpy_archive(data):
            return data
        if len(members) != 1:
            raise InputError(f"{name}: the archive holds {len(members)} files. Unpack it and name one.")
        try:
            return archive.read(members[0])
        except RuntimeError as error:  # it needs a password, or a method that zipfile lacks
            raise InputError(f"{name}: it cannot be unpacked ({error}). Unpack it first.") from None
    if not data.startswith((XZ, *CODECS)):
        return data
    packed, content = io.BufferedReader(io.BytesIO(data)), io.BytesIO()
    stream = unpacking(packed)
    while block := stream.read(1 << 20):
        content.write(block)
        refuse_expansion(content.tell(), packed.tell(), name, MAX_BYTES)
    return content.getvalue()


def is_numpy_archive(data: bytes) -> bool:
    return data.startswith(ZIP) and all(name.endswith(".npy") for name in zipfile.ZipFile(io.BytesIO(data)).namelist())


def refuse_expansion(size: int, packed_size: int, name: str, allowed: int) -> None:
    if size > max(allowed, MAX_RATIO * packed_size):
        raise InputError(
            f"{name}: it unpacks to more than {allowed >> 20:,} MB and {MAX_RATIO} times its size, which is the "
            "limit. If that is right, save it without compression, or as Parquet."
        )


@contextmanager
def damage_reported(name: str) -> Iterator[None]:
    """Turn what libraries raise on a broken file into a message."""
    from pyarrow import ArrowInvalid, ArrowNotImplementedError

    try:
        yield
    except RecursionError:
        raise InputError(f"{name}: its records are nested too deeply. Write one flat record per row.") from None
    except (ArrowInvalid, ArrowNotImplementedError, *DAMAGE) as error:
        cause = str(error).split("\n")[0][:200]
        raise InputError(f"{name}: the file is damaged or cut off ({cause}). Write it again.") from None
