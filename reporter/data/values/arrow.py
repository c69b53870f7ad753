"""Arrow columns, whatever type and chunks a format gave them."""

from binascii import hexlify
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime, time
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reporter.core.arrays import Array
from reporter.core.text import shorten
from reporter.data.values.cells import GROUPED, NULL_WORDS, CellError, label, usual_mark

SAMPLE_ROWS = 200
BRIEF_LENGTH = 400
BRACKETED = r"^(\[+ *-?\d[\d.]*([eE][+-]?\d+)? *\]+)?$"


def is_text(column: Any) -> bool:
    return bool(column.type == pa.string() or pa.types.is_dictionary(column.type))


def repeats(column: Any) -> bool:
    """Whether a column starts with few distinct values, as labels do."""
    return len(pc.unique(column[:SAMPLE_ROWS])) <= SAMPLE_ROWS / 4


def plain(column: Any) -> Any:
    """One type for each kind of content, whatever the format stored. Text may stay a dictionary."""
    if pa.types.is_dictionary(column.type):
        if not len(column):
            return pa.array([], pa.string())
        pairs = [(chunk.indices, plain(chunk.dictionary)) for chunk in chunks(column)]
        if all(values.type == pa.string() and not values.null_count for _, values in pairs):
            return pa.chunked_array([pa.DictionaryArray.from_arrays(*pair) for pair in pairs])
        column = pa.chunked_array([values.take(index) for index, values in pairs])
    if column.type == pa.uuid():
        return _dashed(single(column).storage)
    if isinstance(column.type, pa.BaseExtensionType):
        column = single(column).storage
    if pa.types.is_duration(column.type):  # in seconds, whatever unit they were stored in
        ticks = column.cast(pa.int64()).cast(pa.float64(), safe=False)
        return pc.divide(ticks, {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}[column.type.unit])
    if is_spark_vector(column.type):
        return _dense(column)
    if column.type in (pa.large_string(), pa.string_view(), pa.null()):
        return column.cast(pa.string())
    return column.cast(pa.float32()) if column.type == pa.float16() else column


def _dense(vectors: Any) -> Any:
    """Spark's vectors as lists. A sparse one has a size, and the indices of its values."""
    if "indices" not in vectors.type.names or not pc.count(pc.struct_field(vectors, "indices")).as_py():
        return pc.struct_field(vectors, "values")

    def entries(vector: dict[str, Any]) -> Any:
        if vector["indices"] is None:
            return vector["values"]
        values = dict(zip(vector["indices"], vector["values"], strict=False))
        return [values.get(index, 0.0) for index in range(vector.get("size") or 0)]

    return pa.array([vector and entries(vector) for vector in vectors.to_pylist()], pa.list_(pa.float64()))


def _dashed(uuids: Any) -> Any:
    """UUIDs as they are written in text."""
    data = uuids.buffers()[1][16 * uuids.offset :][: 16 * len(uuids)]
    digits = np.frombuffer(hexlify(data), np.uint8).reshape(-1, 32)
    texts = np.ascontiguousarray(np.insert(digits, [8, 12, 16, 20], ord("-"), axis=1))
    return pa.array(texts.view("S36").ravel(), pa.string(), mask=to_numpy(uuids.is_null()))


def column_of(values: Sequence[Any] | Array, decimal: str | None = None) -> Any:
    """Python values as an Arrow column; text where they are of several kinds."""
    try:
        column = plain(pa.array(values, from_pandas=True))
        if pa.types.is_date(column.type) and any(isinstance(value, datetime) for value in values):
            moments = (datetime.combine(value, time()) if type(value) is date else value for value in values)
            return pa.array(moments, pa.timestamp("us"), from_pandas=True)  # Arrow goes by the first value's type
        return column
    except (pa.ArrowException, OverflowError, TypeError, UnicodeError):
        mark = usual_mark(islice((value for value in values if isinstance(value, str)), 2000)) or decimal or "."

    def written(number: float) -> str | None:
        """With the decimal mark of the text around it, and never so that it reads as thousands."""
        text = str(number)
        return None if number != number else (f"{text}0" if GROUPED["."].fullmatch(text) else text).replace(".", mark)

    texts = (written(v) if isinstance(v, float) else v if v is None else str(v) for v in values)
    return pa.array([text and text.encode(errors="replace").decode() for text in texts], pa.string())  # half an emoji


def joined(pieces: Sequence[Any]) -> Any:
    """Columns end to end, also where their types differ."""
    if len({piece.type for piece in pieces}) > 1:
        return column_of([value for piece in pieces for value in piece.to_pylist()])
    return pa.chunked_array([chunk for piece in pieces for chunk in chunks(piece)], pieces[0].type)


def leaves(kind: Any) -> list[tuple[str, ...]]:
    """The paths to the columns within a type of records. Spark's vector is a record too, but stays whole."""
    if not pa.types.is_struct(kind) or not kind.num_fields or is_spark_vector(kind):
        return [()]
    return [(field.name, *path) for field in kind for path in leaves(field.type)]


def leaf(column: Any, path: Sequence[str]) -> Any:
    return plain(pc.struct_field(column, list(path)) if path else column)


def is_spark_vector(kind: Any) -> bool:
    return bool(pa.types.is_struct(kind)) and is_vector_record({own.name for own in kind})


def is_vector_record(keys: Collection[str]) -> bool:
    return "values" in keys and set(keys) <= {"type", "size", "indices", "values"}


def is_list(kind: Any) -> bool:
    return bool(pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind))


def unwrapped(column: Any) -> Any:
    """Vectors of one entry, as a network with one output gives, as plain values."""
    if is_list(column.type) and pc.all(pc.equal(pc.list_value_length(column), 1)).as_py():
        return unwrapped(plain(pc.list_element(column, 0)))
    if not (is_text(column) and len(column) and (column[0].as_py() or "[").startswith("[")):
        return column
    bracketed = pc.all(pc.match_substring_regex(as_text(column[:SAMPLE_ROWS]), BRACKETED)).as_py()
    return pc.utf8_trim(as_text(column), "[] ") if bracketed else column


def chunks(column: Any) -> list[Any]:
    """Those that hold rows."""
    return [chunk for chunk in getattr(column, "chunks", [column]) if len(chunk)]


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
    if pa.types.is_timestamp(column.type) or pa.types.is_time(column.type):  # the same whatever their unit
        text = pc.replace_substring_regex(text, r"(\.\d*[1-9])0*|\.0+", r"\1", max_replacements=1)
        return pc.replace_substring_regex(text, " 00:00:00$", "")
    if pa.types.is_decimal(column.type):
        return pc.replace_substring_regex(text, r"^0E.*", "0")
    return text


def brief(column: Any) -> Any:
    """Prose, or lists of it, as one line of text for each row that keeps its start and its end."""

    def text(cell: Any) -> str:
        return " ".join(map(text, cell)) if isinstance(cell, list) else "" if cell is None else str(cell)

    return pa.array([shorten(text(cell), BRIEF_LENGTH) for cell in column.to_pylist()], pa.string())


def with_nulls(column: Any) -> Any:
    """Empty text as null."""
    if is_text(column) and pc.min(lengths := pc.binary_length(column)).as_py() == 0:
        return pc.if_else(pc.equal(lengths, 0), None, column)
    return column


def without_null_words(text: Any, *others: str) -> Any:
    """NA and the like, and the `others`, as null in any letter case."""
    return pc.if_else(pc.is_in(pc.ascii_lower(text), pa.array([*others, *NULL_WORDS])), None, text)


def text_bytes(text: Any) -> tuple[Array, Array]:
    """The UTF-8 of a string array, and where each cell starts in it, with the end of the last."""
    _, offsets, data = text.buffers()
    ends = np.frombuffer(offsets, np.int32)[text.offset : text.offset + len(text) + 1]
    return np.frombuffer(data or b"", np.uint8)[ends[0] : ends[-1]], ends - ends[0] if ends[0] else ends


def distinct(column: Any) -> tuple[Any, Any]:
    """A column's distinct values as text, and each row's index into them."""
    if pa.types.is_nested(column.type) or pa.types.is_null(column.type):
        column = as_text(column)
    encoded = _encode(single(column))
    values, index = as_text(encoded.dictionary), encoded.indices
    if index.null_count:
        return pa.concat_arrays([values, pa.nulls(1, pa.string())]), index.cast(pa.int32()).fill_null(len(values))
    return values, index


def _encode(column: Any) -> Any:
    """A dictionary array. Small whole numbers and single letters, as most labels are, need no hash table."""
    if len(column) and not column.null_count:
        if column.type == pa.string():
            data, ends = text_bytes(column)
            if len(data) == len(column) and (ends[1:] > ends[:-1]).all():
                return _ranked(data, lambda keys: pa.array(map(chr, keys), pa.string()))
        elif pa.types.is_integer(column.type):
            array = to_numpy(column)
            if int(array.max()) - int(array.min()) < 2**15 and array.max() < 2**62:
                return _ranked(array, pa.array)
    return column.dictionary_encode()


def _ranked(keys: Array, values: Callable[[list[int]], Any]) -> Any:
    low, high = int(keys.min()), int(keys.max())
    index = np.subtract(keys, keys.dtype.type(low), dtype=np.int16, casting="unsafe")
    found = np.ones(high - low + 1, bool) if high - low < 2 else np.bincount(index) > 0
    if not found.all():
        index = (np.cumsum(found) - 1).astype(np.int16).take(index)
    return pa.DictionaryArray.from_arrays(index, values((np.flatnonzero(found) + low).tolist()), safe=False)


@contextmanager
def by_row(index: Any) -> Iterator[None]:
    """Move an error about one of a column's distinct values to the first row that has it."""
    try:
        yield
    except CellError as error:
        raise CellError(first(pc.equal(index, error.row)), error.problem) from None


def coded(column: Any) -> Any:
    """Labels as a dictionary of the texts that occur, so that later work is done once for each."""
    if pa.types.is_dictionary(column.type):
        column = single(column)
        used = _encode(column.indices)
        index, values = used.indices, column.dictionary.take(used.dictionary)
    elif (column.type == pa.string() or pa.types.is_integer(column.type)) and repeats(column):
        encoded = _encode(single(column))
        index, values = encoded.indices, as_text(encoded.dictionary)
    else:
        return column
    return pa.DictionaryArray.from_arrays(index, values, safe=False)


def labels_of(values: Any, decimal: str | None) -> list[str]:
    """The empty text stands for an empty cell."""
    return [label(text or "", decimal) for text in values.to_pylist()]
