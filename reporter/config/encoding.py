"""Bytes as text."""

from reporter.errors import InputError


def encoding_of(data: bytes) -> str | None:
    import chardet

    return chardet.detect(data, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=len(data) + 1)["encoding"]


def decode(data: bytes, name: str, encoding: str | None = None) -> str:
    if not (encoding := encoding or encoding_of(data)):
        raise InputError(
            f"{name}: this is not a text file. Save it again as UTF-8, or name its `read: {{encoding: }}`."
        )
    try:
        return str(data, encoding).lstrip("\ufeff")
    except UnicodeError as error:
        line = str(data[: getattr(error, "start", 0)], encoding, "replace").count("\n") + 1
        raise wrong_encoding(name, line, encoding) from None


def wrong_encoding(name: str, line: int, encoding: str) -> InputError:
    return InputError(
        f"{name}, line {line}: the text is not {encoding}. Save the file as UTF-8, or set `read: {{encoding: }}`."
    )
