"""Bytes as text."""

import numpy as np

from reporter.core.arrays import blocks
from reporter.errors import InputError

SAMPLE = 1 << 18


def encoding_of(data: bytes | memoryview) -> str | None:
    """chardet weighs only the start of what it is shown, so it is shown the text from where ASCII ends."""
    codes = np.frombuffer(data, np.uint8)
    parts = (part for part in blocks(len(codes), SAMPLE) if codes[part].max() > 127)
    if not (part := slice(0, 1) if 0 in data[:4] else next(parts, None)):  # UTF-16 shows by its zeros
        return "ascii"
    import chardet

    start = part.start + int((codes[part] > 127).argmax()) // 4096 * 4096
    sample = codes[start : start + SAMPLE].tobytes()
    return chardet.detect(sample, encoding_era=chardet.EncodingEra.MODERN_WEB)["encoding"]


def decode(data: bytes | memoryview, name: str, encoding: str | None = None) -> str:
    if not (encoding := encoding or encoding_of(data)):
        raise InputError(
            f"{name}: this is not a text file. Save it again as UTF-8, or name its `read: {{encoding: }}`."
        )
    try:
        return str(data, encoding).lstrip("\ufeff")
    except UnicodeError as error:
        line = str(data[: getattr(error, "start", 0)], encoding, "replace").count("\n") + 1
        raise InputError(
            f"{name}, line {line}: the text is not {encoding}. Save the file as UTF-8, or set `read: {{encoding: }}`."
        ) from None
