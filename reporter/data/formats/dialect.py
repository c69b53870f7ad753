"""How a file of separated text is written, decided once from its first lines."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import pyarrow as pa

from reporter.data.formats.grid import TITLE_ROWS, Header, Row, find_header, width
from reporter.data.formats.reader import EMPTY, Request
from reporter.data.values import cells

SEPARATORS = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", " ": "space"}
RULE = re.compile(r"[ :]*---[-: ]*")  # below the header of a Markdown table
ARFF = re.compile(rb"(\s*+%.*)*+\s*+@relation\s", re.IGNORECASE)
ATTRIBUTE = re.compile(r"""\s*@attribute\s+(?:'((?:\\.|[^'\\])*)'|"((?:\\.|[^"\\])*)"|([^\s{]+))""", re.IGNORECASE)
SAMPLE_ROWS = 20  # below any title

csv.field_size_limit(2**31 - 1)


@dataclass(frozen=True)
class Dialect:
    separator: str
    header: Sequence[str]
    header_line: int
    skip: int  # the number of lines above the data
    quote: str = '"'
    missing: Sequence[str] = ()  # words that, without quotes, are a missing value in any column


@dataclass(frozen=True)
class Sample:
    """The first rows as one separator splits them."""

    separator: str
    rows: list[Row]
    header: Header


def lines_of(data: bytes | memoryview) -> Iterator[str]:
    return io.TextIOWrapper(pa.BufferReader(data), encoding="utf-8", errors="replace", newline="")


def rows_of(
    data: bytes | memoryview, separator: str, skip: int, quote: str = '"', blank: bool = False
) -> Iterator[Row]:
    """Rows with the line that each starts on, for samples and messages. Empty ones are left out, unless `blank`."""
    lines = islice(lines_of(data), skip, None)
    parser = csv.reader(lines, delimiter=separator, quotechar=quote, skipinitialspace=True)
    line = skip + 1
    for row in parser:
        if blank or ((text := "".join(row).strip()) and not (len(row) == 1 and text.startswith("```"))):
            yield line, row
        line = skip + parser.line_num + 1


def last_line(row: Row) -> int:
    return row[0] + sum(len(re.findall(r"\r\n?|\n", cell)) for cell in row[1])


def find_dialect(data: bytes, request: Request) -> Dialect:
    if ARFF.match(data):
        return _arff_dialect(data, request)
    sample = _best_sample(data, request)
    separator, rows, index = sample.separator, sample.rows, sample.header.index
    line, header = rows[index]
    if not request.options.header:
        header, skip = [str(number + 1) for number in range(max(width(row) for _, row in rows))], line - 1
    else:
        if any(RULE.fullmatch("".join(row)) for _, row in rows[index + 1 : index + 2]):
            index += 1
        skip = last_line(rows[index])
        first_line = next(islice(lines_of(data), skip, None), "")
        if _has_row_names(header, [row for _, row in rows[index + 1 :]]) and (separator != "," or first_line[0] == '"'):
            header = ["", *header]
    start = "".join(islice(lines_of(data), line - 1, skip + SAMPLE_ROWS))
    return Dialect(separator, header, line, skip, missing=cells.NULL_SPELLINGS if _quotes_all_text(start) else ())


def _best_sample(data: bytes, request: Request) -> Sample:
    """That of the separator that shows the most known column names, then of the one that gives an even table."""
    stated = request.options.separator
    signs = [stated] if stated else [sign for sign in SEPARATORS if data.find(sign.encode(), 0, 200_000) >= 0]
    samples = [sample for sign in signs if (sample := _sample(data, sign, request))]
    is_table = any(sample.header.known > 1 for sample in samples)
    if not (stated or is_table) and (one_column := _sample(data, "\t", request)):
        samples.insert(0, one_column)
    if not samples:
        raise request.error(EMPTY)
    return max(samples, key=lambda sample: _merit(sample, request.options.header))


def _sample(data: bytes, separator: str, request: Request) -> Sample | None:
    first = islice(rows_of(data, separator, request.options.skip_rows or 0), TITLE_ROWS + SAMPLE_ROWS)
    rows = [(line, _uncommented(row, separator, request) if row[0][:1] == "#" else row) for line, row in first]
    return Sample(separator, rows, find_header(rows, request)) if rows else None


def _merit(sample: Sample, has_header: bool) -> tuple[int, bool, float, bool]:
    header = sample.header
    names, known = sample.rows[header.index][1], header.known if has_header else 0
    even = header.fit > 0.5 and len(names) > 1 and not (has_header and all(map(cells.NUMBER.fullmatch, names)))
    if sample.separator != " ":
        return known, even, round(header.fit, 1), even
    # Spaces also occur within names and labels, so they need better evidence.
    return known if even or known > 1 else 0, False, round(header.fit, 1), even and not known and not header.index


def _uncommented(row: Sequence[str], separator: str, request: Request) -> Sequence[str]:
    """numpy.savetxt writes its header as a comment."""
    if separator == " " and row[0] == "#" and row[1:]:
        return row[1:]
    return [row[0][2:], *row[1:]] if row[0].startswith("# ") and not request.is_known(row[0]) else row


def _has_row_names(header: Sequence[str], rows: list[Sequence[str]]) -> bool:
    """R's write.table gives the first column, its row names, no cell in the header."""
    return bool(rows) and all(width(row) == len(header) + 1 for row in rows) and len({r[0] for r in rows}) == len(rows)


def _quotes_all_text(sample: str) -> bool:
    """As R does. A bare NA is then no label."""
    if '"' not in sample:
        return False
    bare = re.findall(r"(?<![\w.])[^\W\d][\w/]*", re.sub(r'"[^"]*+"?', "", sample))
    return {word.lower() for word in bare} <= {*cells.NULL_WORDS, "true", "false", "inf"}


def _arff_dialect(data: bytes, request: Request) -> Dialect:
    """Weka's and OpenML's format: a line for each column, then values between commas."""
    names = []
    lines = enumerate(lines_of(data), 1)
    for number, line in lines:
        if attribute := ATTRIBUTE.match(line):
            names.append(re.sub(r"\\(.)", r"\1", "".join(attribute.groups(""))))
        elif line.lower().split()[:1] == ["@data"] and names:
            body = data[data.index(line.encode()) :]
            if re.search(rb"\n *+\{", body):
                raise request.error("sparse ARFF is not read. Save it as plain ARFF, or as CSV.")
            opening = re.search(rb"""[,\n] *+(['"])""", body)
            return Dialect(",", names, 1, number, opening[1].decode() if opening else "'", missing=["?"])
    raise request.error("this ARFF file has no @data section. It may be cut off.")
