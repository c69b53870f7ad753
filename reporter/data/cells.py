"""What a cell means as a number, a label or an id."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from decimal import Decimal
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reporter.arrays import Array
from reporter.text import quote, tidy

NULL_WORDS = {"na", "n/a", "nan", "none", "null", "<na>", "\\n"}
LARGEST = 1e75  # so that fourth powers stay finite
SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z]+(/0)?[!?])")
NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
WHOLE = re.compile(r"[+-]?(0|[1-9]\d*)(\.\d*)?([eE][+-]\d\d?)?", re.ASCII)
GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
MARKED = re.compile(r"[+-]?([\d.,]*)([.,])\d+([eE][+-]?\d+)?")


class CellError(Exception):
    """A cell that cannot be used. Whoever knows the file and the column adds them."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(row, problem)
        self.row, self.problem = row, problem


def _compact(text: str) -> str:
    """ASCII digits and minus, without the spaces or apostrophes that group thousands."""
    text = unicodedata.normalize("NFKC", text).replace("−", "-").strip()
    return re.sub(r"(?<=\d)[ '’](?=\d{3}(?!\d))", "", text)


def mark_of(text: str) -> str | None:
    """The decimal mark that a cell proves, as 0,5 does and 1,234 does not."""
    match = MARKED.fullmatch(text := _compact(text))
    if not match or match[2] in match[1] or GROUPED[match[2]].fullmatch(text):
        return None
    return match[2]


def usual_mark(cells: Iterable[str]) -> str | None:
    marks = [mark_of(cell) for cell in cells if "," in cell or "." in cell]
    return max(".,", key=marks.count) if any(marks) else None


def as_number(text: str, decimal: str | None = None) -> float | None:
    """None for text, and for 1,234 while the decimal mark is unknown."""
    if decimal == "," or not NUMBER.fullmatch(text):
        text = _compact(text)
        decimal = decimal or mark_of(text)
        if decimal:
            group = "." if decimal == "," else ","
            whole, mark, rest = text.partition(decimal)
            if group in whole and not GROUPED[group].fullmatch(whole):
                return None
            text = whole.replace(group, "") + ("." if mark else "") + rest
        if not NUMBER.fullmatch(text):
            return None
    return float(text)


def label(text: str, decimal: str | None = None) -> str:
    """A label's one spelling: trimmed, composed, and 1 for 1.0. 007 stays."""
    text = tidy(text)
    pointed = text.replace(",", ".") if decimal == "," else text
    if WHOLE.fullmatch(pointed) and len(pointed) < 60 and (exact := Decimal(pointed)) == exact.to_integral_value():
        return str(int(exact))
    return text


def is_null_word(text: str) -> bool:
    return text.casefold() in NULL_WORDS


def is_text(column: Any) -> bool:
    return bool(column.type == pa.string() or pa.types.is_dictionary(column.type))


def spellings(column: Any) -> Any:
    """Every text in a column, though perhaps only once."""
    if pa.types.is_dictionary(column.type):
        return pa.chunked_array([chunk.dictionary for chunk in column.chunks], pa.string())
    return column


def plain(column: Any) -> Any:
    """One type for each kind of content, whatever the format stored. Unused categories go."""
    if pa.types.is_dictionary(column.type):
        chunks = getattr(column, "chunks", [column]) or [pa.array([], column.type)]
        column = pa.chunked_array([plain(chunk.dictionary).take(chunk.indices) for chunk in chunks])
    if isinstance(column.type, pa.BaseExtensionType):
        column = single(column).storage
    if column.type in (pa.large_string(), pa.string_view(), pa.null()):
        return column.cast(pa.string())
    return column.cast(pa.float32()) if column.type == pa.float16() else column


def column_of(values: Sequence[Any], decimal: str | None = None) -> Any:
    """Python values as an Arrow column; text where they are of several kinds."""
    try:
        return plain(pa.array(values, from_pandas=True))
    except (pa.ArrowException, OverflowError, TypeError):
        mark = usual_mark(islice((value for value in values if isinstance(value, str)), 2000)) or decimal or "."

    def written(number: float) -> str | None:
        """With the decimal mark of the text around it, and never so that it reads as thousands."""
        text = str(number)
        return None if number != number else (text + "0" * bool(GROUPED["."].fullmatch(text))).replace(".", mark)

    return pa.array([written(v) if isinstance(v, float) else v if v is None else str(v) for v in values], pa.string())


def single(column: Any) -> Any:
    """A column in one chunk, copied only if it has several."""
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def to_numpy(column: Any) -> Array:
    array: Array = single(column).to_numpy(zero_copy_only=False)
    return array


def first(flags: Any) -> int:
    return int(pc.index(flags, True).as_py())


def as_text(column: Any) -> Any:
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
    if pa.types.is_nested(column.type):
        raise CellError(0, "it holds lists or records where single values are needed. Name another column.")
    try:
        text = column.cast(pa.string())
    except pa.ArrowInvalid:
        return pa.array([value and value.hex() for value in column.to_pylist()], pa.string())
    if pa.types.is_timestamp(column.type):
        return pc.replace_substring_regex(text, r"( 00:00:00)?(\.0+)?$", "", max_replacements=1)
    return text


def distinct(column: Any) -> tuple[Any, Any]:
    """A column's distinct values as text, and each row's index into them."""
    if pa.types.is_nested(column.type) or pa.types.is_null(column.type):
        column = as_text(column)
    encoded = single(column).dictionary_encode()
    values, index = as_text(encoded.dictionary), encoded.indices
    if index.null_count:
        return pa.concat_arrays([values, pa.nulls(1, pa.string())]), index.fill_null(len(values))
    return values, index


@contextmanager
def by_row(index: Any) -> Iterator[None]:
    """Move an error about one of a column's distinct values to the first row that has it."""
    try:
        yield
    except CellError as error:
        raise CellError(first(pc.equal(index, error.row)), error.problem) from None


def coded(column: Any) -> Any:
    """Text or whole numbers as a dictionary of text, so that later work is done once for each distinct value."""
    if column.type != pa.string() and not pa.types.is_integer(column.type):
        return column
    encoded = single(column).dictionary_encode()
    return pa.chunked_array([pa.DictionaryArray.from_arrays(encoded.indices, as_text(encoded.dictionary), safe=False)])


def labels_of(values: Any, decimal: str | None) -> list[str]:
    """The empty text stands for an empty cell."""
    return [label(text or "", decimal) for text in values.to_pylist()]


def numbers(column: Any, decimal: str | None = None, stated: bool = False) -> Any:
    """A column as finite floats, with nulls for empty cells. Unless `stated`, the cells can overrule `decimal`."""
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type) or pa.types.is_boolean(column.type):
        values = single(column.cast(pa.float64(), safe=False))
    else:
        values = single(_parse_numbers(column, decimal, stated))
    array = to_numpy(values)
    if array.min(initial=0) > -LARGEST and array.max(initial=0) < LARGEST:
        return values
    if (huge := np.abs(array) >= LARGEST).any():
        row = int(huge.argmax())
        raise CellError(row, f"found {array[row]}, and numbers must be finite and below {LARGEST:g}. Correct the cell.")
    return pa.array(array, from_pandas=True)


def _parse_numbers(text: Any, decimal: str | None, stated: bool) -> Any:
    if pa.types.is_dictionary(text.type):
        values, index = distinct(text)
        with by_row(index):
            return _parse_numbers(values, decimal, stated).take(index)
    text = as_text(text)
    if decimal != ",":
        with suppress(pa.ArrowInvalid):
            return text.cast(pa.float64())
    text = pc.utf8_trim_whitespace(text)
    text = pc.if_else(pc.is_in(pc.ascii_lower(text), pa.array(["", *NULL_WORDS])), None, text)
    with suppress(pa.ArrowInvalid):
        if decimal != ",":
            return text.cast(pa.float64())
        if not pc.any(pc.match_substring(text, ".")).as_py():
            return pc.replace_substring(text, ",", ".").cast(pa.float64())
    values, index = distinct(text)
    cells = values.to_pylist()
    if not stated:
        decimal = usual_mark(filter(None, cells[:2000])) or decimal or ""
    parsed = []
    for position, cell in enumerate(cells):
        parsed.append(number := None if cell is None else as_number(cell, decimal))
        if number is None and cell is not None:
            if as_number(cell, ".") is None and as_number(cell, ",") is None:
                fix = "which is not a number. Correct the cell, or empty it"
            elif decimal:
                fix = f"but the decimal mark is {quote(decimal)} here. Correct the cell, or set `read: {{decimal: }}`"
            else:
                fix = "whose comma may be a decimal mark or group thousands. Set `read: {decimal: ','}` or '.'"
            raise CellError(first(pc.equal(index, position)), f"found {quote(cell)}, {fix}.")
    return pa.array(parsed, pa.float64()).take(index)


def ids(column: Any, decimal: str | None = None) -> Any:
    """A column as trimmed, composed text with 1 for 1.0, and nulls for empty cells."""
    if pa.types.is_integer(column.type):
        return single(column.cast(pa.string()))
    if pa.types.is_floating(column.type):
        values = to_numpy(column)
        if (large := np.abs(values) >= 2.0 ** (np.finfo(values.dtype).nmant + 1)).any():
            raise CellError(int(large.argmax()), "this id is stored as a float and has lost digits. Store ids as text.")
        if not (np.nan_to_num(values) % 1).any():
            return pa.array(values, from_pandas=True).cast(pa.int64()).cast(pa.string())
    text = single(as_text(column))
    data = np.frombuffer(text.buffers()[2] or b"", np.uint8)
    if len(data) and (data.min() <= 32 or data.max() > 127):
        text = pc.utf8_trim_whitespace(text)
        if data.max() > 127:
            text = pa.array([cell and tidy(cell) for cell in text.to_pylist()], pa.string())
    seen = text.buffers()[2].to_pybytes() if len(data) else b""
    if b"." in seen or (decimal == "," and b"," in seen):
        text = pc.replace_substring_regex(text, r"^(-?\d+)[.,]0+$", r"\1")
    if b"e+" in seen:  # R writes 100000 as 1e+05, and numpy.savetxt every number so
        short = pc.match_substring_regex(text, r"^\d(\.\d+)?e\+(0\d|1[0-4])$").fill_null(False)
        text = pc.replace_with_mask(text, short, pa.array(map(label, text.filter(short).to_pylist()), pa.string()))
    if b":" in seen:
        text = pc.replace_substring_regex(text, r"^(\d{4}-\d\d-\d\d)T", r"\1 ")
        text = pc.replace_substring_regex(text, r"^(\d{4}-\d\d-\d\d) 00:00:00$", r"\1")
    if b"N" in seen or b"n" in seen:
        with suppress(pa.ArrowInvalid):
            without = pc.if_else(pc.is_in(pc.ascii_lower(text), pa.array(NULL_WORDS)), None, text)
            without.cast(pa.float64())  # only among numbers is NA missing
            text = without
    lengths = pc.binary_length(text)
    return pc.if_else(pc.equal(lengths, 0), None, text) if pc.min(lengths).as_py() == 0 else text
