"""CSV, TSV and other separated text. Arrow parses regular files; the csv module takes the rest and finds lines."""

import codecs
import csv
import io
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import pyarrow as pa

from reporter.config.encoding import decode, encoding_of
from reporter.core.text import count, quote
from reporter.data.formats.decimals import late_mark
from reporter.data.formats.grid import TITLE_ROWS, Row, find_header, width
from reporter.data.formats.reader import HEAD_ROWS, TAIL_ROWS, Reader, Request
from reporter.data.formats.regular import Irregular, RegularText
from reporter.data.values import cells

SEPARATORS = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", " ": "space"}
RULE = re.compile(r"[ :]*---[-: ]*")  # below the header of a Markdown table


class Delimited(Reader):
    def __init__(self, data: memoryview, request: Request) -> None:
        super().__init__(request)
        options = request.options
        csv.field_size_limit(2**31 - 1)
        encoding = options.encoding or encoding_of(data) or ""
        self.checked = encoding.lower() not in ("utf-8", "utf-8-sig")  # the parsers check UTF-8 as they go
        if not self.checked or (encoding == "ascii" and not options.encoding):
            self.data = data[3:] if bytes(data[:3]) == codecs.BOM_UTF8 else data
        else:
            self.data = memoryview(decode(data, request.name, encoding).encode())
        if not options.encoding and not encoding.lower().startswith(("ascii", "utf")):
            self.guessed_encoding = encoding
        self.separator = options.separator or self._find_separator()
        # Spark writes a quote within a cell as \". With more text right after it, that quote cannot be a closing one.
        if re.search(rb'\\"[^"\r\n%s]' % re.escape(self.separator.encode()), self.data[: 1 << 20]):
            self.data = memoryview(re.sub(rb'(\\\\)|\\"', lambda match: match[1] or b'""', self.data))
        rows = list(islice(self._rows(self.separator, options.skip_rows or 0), TITLE_ROWS + HEAD_ROWS))
        if not rows:
            raise self.error("the file is empty. Check the job that wrote it.")
        index = find_header(rows, request).index
        line, header = rows[index]
        if options.header and any(RULE.fullmatch("".join(row)) for _, row in rows[index + 1 : index + 2]):
            index += 1
        self.first_rows = [row for _, row in rows[index + options.header :]]
        self.skip = self._end_line(rows[index]) if options.header else line - 1
        if not options.header:
            header = [str(number + 1) for number in range(max(width(row) for row in self.first_rows))]
        elif self._has_row_names(header):
            header = ["", *header]
        self.least = width(header)
        self.set_names(header, f"line {line}")
        sample = self.first_rows[: max(10, 600 // len(self.names))]
        self.decimal = self.decimal or cells.usual_mark(cell for row in sample for cell in row)
        if encoding.lower() not in ("ascii", "utf-8"):
            self.notes.append(f"encoding {encoding}")
        self.notes.append(f"{SEPARATORS.get(self.separator, quote(self.separator))}-separated")
        self.notes += [f"header on line {line}"] * (options.header and line > 1)

    def _lines(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(pa.BufferReader(self.data), encoding="utf-8", errors="replace", newline="")

    def _rows(self, separator: str, skip: int) -> Iterator[Row]:
        """The rows that hold anything, each with the line that it starts on."""
        parser = csv.reader(islice(self._lines(), skip, None), delimiter=separator, skipinitialspace=True)
        line, lone = skip + 1, len(self.names) == 1  # with one column, "" is an empty cell and not an empty row
        for row in parser:
            if (
                (row and row[0].strip() and row[0][:3] != "```")
                or (len(row) > 1 and width(row))
                or (row == [""] and lone)
            ):
                yield line, row
            line = skip + parser.line_num + 1

    @staticmethod
    def _end_line(row: Row) -> int:
        return row[0] + sum(len(re.findall(r"\r\n?|\n", cell)) for cell in row[1])

    def _find_separator(self) -> str:
        """The one that shows the most known column names, then the one that gives an even table."""
        start = self.data[:200_000].tobytes()
        return max((sign for sign in SEPARATORS if sign == "\t" or sign.encode() in start), key=self._merit)

    def _merit(self, separator: str) -> tuple[int, bool, float, bool]:
        options = self.request.options
        if not (rows := list(islice(self._rows(separator, options.skip_rows or 0), TITLE_ROWS + 20))):
            return 0, False, 0, False
        header = find_header(rows, self.request)
        names, known = rows[header.index][1], header.known * options.header
        even = header.fit > 0.5 and len(names) > 1 and not (options.header and all(map(cells.NUMBER.fullmatch, names)))
        if separator != " ":
            return known, even, round(header.fit, 1), even
        # Spaces also occur within names and labels, so they need better evidence.
        return known * (even or known > 1), False, round(header.fit, 1), even and not known and not header.index

    def _has_row_names(self, header: Sequence[str]) -> bool:
        """R's write.table gives the first column, its row names, no cell in the header."""
        rows = self.first_rows
        if not rows or any(width(row) != len(header) + 1 for row in rows) or len({row[0] for row in rows}) < len(rows):
            return False
        return self.separator != "," or next(islice(self._lines(), self.skip, None)).startswith('"')

    def read(self, names: Sequence[str], numeric: Collection[str], values: Collection[str]) -> dict[str, Any]:
        """The decimal mark is the one that the `values` prove, in their first rows or else in any."""
        hint = self.decimal
        proven = self.request.options.decimal or cells.usual_mark(t for n in values for t in self.head[n][:50])
        self.decimal = proven
        sure = proven or (self.separator == "," and hint != ",")  # or else 1.234 must stay text for now
        table = super().read(names, numeric if sure else (), values)
        self.decimal = proven or late_mark(self, table, values, self.separator, hint)
        return table

    def columns(self, names: Sequence[str], numeric: Collection[str] = (), rows: int | None = None) -> list[Any]:
        indices = [self.names.index(name) for name in names]
        if rows is not None:
            return [
                pa.array([r[i] if i < len(r) else "" for r in self.first_rows[:rows]], pa.string()) for i in indices
            ]
        size = max(len(self.first_rows[0]) if self.first_rows else 0, self.least)
        header = [*self.names, *(f"\0{index}" for index in range(size))][:size]
        body = self.data[sum(len(line.encode()) for line in islice(self._lines(), self.skip)) :]
        with suppress(Irregular):
            table = RegularText(body, header, self.separator, self.decimal or ".", self.checked).read(
                [*names, *header[len(self.names) :]], numeric
            )
            if all(column.null_count == len(column) for column in table[len(names) :]):  # a trailing separator
                return table[: len(names)]
        return self._parse_irregular(indices)

    def _parse_irregular(self, indices: list[int]) -> list[Any]:
        columns: list[list[str | None]] = [[] for _ in indices]
        most = len(self.names)
        lines = list(io.StringIO(decode(self.data, self.request.name, "utf-8"), newline=""))
        for line, found in self._rows(self.separator, self.skip):
            row = list(found)
            if '"' in lines[line - 1] and ((end := self._end_line((line, row))) > line or line == len(lines)):
                self._refuse_stray_quote(lines[line - 1 : end], row, line)
            if len(row) != most:
                if len(row) < self.least or width(row) > most:
                    cause = "The file may be cut off" if len(row) < most else "A separator inside a value needs quotes"
                    raise self.error(
                        f"this row has {count(len(row), 'cell')} (from {quote(row[0])}) and the header has "
                        f"{self.least}. {cause}; correct or remove the line.",
                        f"line {line}",
                    )
                row += [""] * (most - len(row))
            for column, index in zip(columns, indices, strict=True):
                column.append(row[index] or None)
        return [pa.array(column, pa.string()) for column in columns]

    def _refuse_stray_quote(self, lines: list[str], row: list[str], line: int) -> None:
        """A cell of several lines is properly quoted, or else a stray quote has swallowed rows."""
        with suppress(csv.Error):
            next(csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=True))
            if not (self.separator == "\t" and any("\t" in cell and "\n" in cell for cell in row)):
                return
        raise self.error(
            "a quote opens here and does not close within its cell. The file may be cut off; if the quote is part "
            "of the text, write the file with quoting.",
            f"line {line}",
        )

    def place(self, row: int) -> str:
        return f"line {next(islice(self._rows(self.separator, self.skip), row, None))[0]}"

    def last_rows(self) -> Sequence[Sequence[str]]:
        lines = str(self.data[-20_000:], "utf-8", "ignore").splitlines()
        filled = [line for line in lines if line.strip(f' "{self.separator}')][-TAIL_ROWS:]
        return [next(csv.reader([line], delimiter=self.separator, skipinitialspace=True)) for line in filled]
