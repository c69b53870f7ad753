"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from collections.abc import Collection, Sequence
from typing import Any
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from reporter.config.yaml_text import flow
from reporter.core.text import did_you_mean, fold, quote, quoted
from reporter.data.formats.decimals import late_mark
from reporter.data.formats.grid import TITLE_ROWS, Header, find_header
from reporter.data.formats.reader import Reader, Request
from reporter.data.formats.strays import TAIL_ROWS
from reporter.data.values import arrow, cells

# A formula that sums up its own column, with its column and row.
TOTAL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]*><f[^>]*>[^<]*(?:SUBTOTAL\(|(?:SUM|AVERAGE)\(\$?\1\$?\d+:\$?\1\$?\d+\))')
UNCALCULATED = re.compile(rb"</f>(<v></v>|<v ?/>|</c>)")  # a row of these alone looks empty
Rows = list[tuple[int, list[Any]]]


class Workbook(Reader):
    def __init__(self, data: bytes, request: Request) -> None:
        super().__init__(request)
        archive = zipfile.ZipFile(io.BytesIO(data)) if zipfile.is_zipfile(io.BytesIO(data)) else None
        self.archive = archive if archive and "xl/workbook.xml" in archive.namelist() else None
        try:
            self.sheet, rows, header = self._choose_sheet(CalamineWorkbook.from_filelike(io.BytesIO(data)))
        except CalamineError as error:
            raise self.error(
                f"the workbook cannot be read ({error}). Save it again, without a password or far-off cells."
            ) from None
        line, names = rows[header.index]
        self.first_line = line + 1 if request.options.header else line
        self.rows = [row for row in rows if row[0] >= self.first_line]
        if all(len(row) - row.count("") == 1 for _, row in rows):  # in a lone column, an empty row is an empty cell
            filled, empty = dict(self.rows), [""] * len(names)
            self.rows = [(at, filled.get(at, empty)) for at in range(self.first_line, rows[-1][0] + 1)]
        self.set_names(_texts(names) if request.options.header else range(1, len(names) + 1), self._at(line))
        self.decimal = self.decimal or cells.usual_mark(
            cell for _, row in self.rows[:100] for cell in row if isinstance(cell, str)
        )
        self.notes.append(f"sheet {quote(self.sheet)}")
        if line > 1:
            self.notes.append(f"header in row {line}")

    def _choose_sheet(self, book: CalamineWorkbook) -> tuple[str, Rows, Header]:
        """The sheet that was asked for, or else the only one that looks like predictions."""
        wanted = self.request.options.sheet
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        if wanted and not (names := [name for name in book.sheet_names if fold(name) == fold(wanted)]):
            raise self.error(f"there is no sheet {quote(wanted)}. {did_you_mean(wanted, book.sheet_names)}")
        sheets = {name: rows for name in names if (rows := self._filled_rows(book, name))}
        if not sheets:
            raise self.error("the workbook is empty. Check the job that wrote it.")
        headers = {name: self._header(rows) for name, rows in sheets.items()}
        enough = min(2, max(header.known for header in headers.values()))
        name, *others = (name for name, header in headers.items() if header.known >= enough)
        if others:
            raise self.error(
                f"the sheets {quoted([name, *others])} all hold data. Choose one: `read: {{sheet: {flow(name)}}}`."
            )
        return name, sheets[name], headers[name]

    def _header(self, rows: Rows) -> Header:
        return find_header([(line, _texts(row)) for line, row in rows[: 2 * TITLE_ROWS]], self.request)

    def _filled_rows(self, book: CalamineWorkbook, name: str) -> Rows:
        sheet = book.get_sheet_by_name(name, load_merged_cells=self.archive is not None)
        grid, skip = sheet.to_python(skip_empty_area=False), self.request.options.skip_rows or 0
        rows = [(line, row) for line, row in enumerate(grid[skip:], skip + 1) if any(str(cell).strip() for cell in row)]
        for (top, left), (bottom, _) in (sheet.merged_cell_ranges or []) if self.archive and grid else []:
            for row in grid[top + 1 : bottom + 1] if left < len(grid[0]) else []:
                row[left] = grid[top][left]  # cells merged downwards hold their value for every row
        return rows

    def read(self, names: Sequence[str], numeric: Collection[str], values: Collection[str]) -> dict[str, Any]:
        table = super().read(names, numeric, values)
        self.decimal = self.request.options.decimal or late_mark(self, table, values, "", self.decimal)
        return table

    def columns(self, names: Sequence[str], numeric: Collection[str] = (), rows: int | None = None) -> list[Any]:
        indices = [self.names.index(name) for name in names]
        columns = [[None if row[index] == "" else row[index] for _, row in self.rows[:rows]] for index in indices]
        if rows is None and self.archive:
            xml = _sheet_xml(self.archive, self.sheet)
            self._refuse_total_formulas(xml, indices)
            gaps = {index for index, column in zip(indices, columns, strict=True) if None in column}
            # Libraries store 0 for every formula, and mark the workbook so that a spreadsheet program computes it.
            pending = bool(re.search(rb'fullCalcOnLoad="(1|true)"', self.archive.read("xl/workbook.xml")))
            self._refuse_valueless(xml, set(indices) if pending or UNCALCULATED.search(xml) else gaps, pending)
        return [arrow.column_of(column, self.decimal) for column in columns]

    def _refuse_total_formulas(self, xml: bytes, indices: list[int]) -> None:
        """A row near either end in which every number that would be read sums up its column."""
        totals: dict[int, set[int]] = {}
        for letters, line in TOTAL.findall(xml[:20_000]) + TOTAL.findall(xml[-20_000:]):
            totals.setdefault(int(line), set()).add(_column_index(letters.decode()))
        for line, row in [*self.rows[:TAIL_ROWS], *self.rows[-TAIL_ROWS:]]:
            numbers = {index for index in indices if isinstance(row[index], int | float)}
            summed = totals.get(line, set()).intersection(indices)
            if summed and numbers <= summed and len(totals) < len(self.rows[:TAIL_ROWS]):
                raise self.error("this is a totals row, not a prediction. Remove it.", self._at(line))

    def _refuse_valueless(self, xml: bytes, indices: set[int], pending: bool) -> None:
        """Errors, and formulas that were never calculated, arrive as empty cells or 0. Only the sheet's XML tells."""
        if not indices or not re.search(rb't="e"|[<:]f[ >]', xml):
            return
        for cell in ElementTree.fromstring(xml).iterfind(".//{*}c"):
            value = cell.findtext("{*}v")
            is_blank = value is None or (not value and cell.get("t") != "str")
            uncalculated = cell.find("{*}f") is not None and (is_blank or (pending and value == "0"))
            if (cell.get("t") == "e" or uncalculated) and (at := re.fullmatch(r"([A-Z]+)(\d+)", cell.get("r", ""))):
                index = _column_index(at[1])
                if index in indices and int(at[2]) >= self.first_line:
                    raise self.error(
                        f"found the error {value}. Correct the cell."
                        if cell.get("t") == "e" and value
                        else "this formula has no stored value. "
                        "Open the workbook in a spreadsheet program and save it.",
                        f"{self._at(int(at[2]))}, column {quote(self.names[index])}",
                    )

    def _at(self, line: int) -> str:
        return f"sheet {quote(self.sheet)}, line {line}"

    def place(self, row: int) -> str:
        return self._at(self.rows[row][0])

    def last_rows(self) -> Sequence[Sequence[Any]]:
        return [row for _, row in self.rows[-TAIL_ROWS:]]


def _column_index(letters: str) -> int:
    return int(sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters)))) - 1


def _sheet_xml(archive: zipfile.ZipFile, name: str) -> bytes:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    key = next(v for s in sheets if s.get("name") == name for k, v in s.items() if k.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(link.attrib["Target"] for link in links if link.get("Id") == key)
    return archive.read(target[1:] if target.startswith("/") else f"xl/{target}")


def _texts(row: Sequence[Any]) -> list[str]:
    return [cells.label(str(cell)) if isinstance(cell, float) else str(cell) for cell in row]
