"""JSON Lines, read a block at a time, so that only the columns that are asked for stay in memory."""

import io
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, closing, suppress
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.json

from reporter.config.encoding import wrong_encoding
from reporter.data.formats.reader import EMPTY, HEAD_ROWS, Reader, Request
from reporter.data.formats.records import SHAPES, Path, column_at, load_json, paths_in
from reporter.data.values import arrow

BLOCK = 8 << 20  # characters
MAX_LINE = 64 << 20
SAMPLE = 2000  # records of the first block, in which the keys are looked for

Block = tuple[int, bytes]  # whole lines as UTF-8, with the number of the first


class JsonLines(Reader):
    def __init__(self, opener: Callable[[], AbstractContextManager[Any]], request: Request, encoding: str) -> None:
        super().__init__(request)
        self.opener, self.encoding = opener, encoding
        lines: list[tuple[int, bytes]] = []
        with closing(self._blocks()) as blocks:
            while len(lines) < HEAD_ROWS and sum(len(line) for _, line in lines) < MAX_LINE:
                if not (block := next(blocks, None)):
                    break
                lines += _lines(block)
        if not lines:
            raise self.error(EMPTY)
        spread = lines[HEAD_ROWS :: 1 + len(lines) // SAMPLE]
        self.sample = [self._record(*line) for line in lines[:HEAD_ROWS] + spread]
        self.paths = paths_in(self.sample)
        self.set_nested_names(self.paths)

    def _blocks(self) -> Generator[Block, None, None]:
        with self.opener() as file:
            stream, line = io.TextIOWrapper(file, self.encoding, errors="surrogateescape"), 1
            while text := stream.read(BLOCK):
                rest = stream.readline(MAX_LINE)
                text = (text + rest).lstrip("\ufeff")
                try:
                    data = text.encode()
                except UnicodeError as error:
                    line += text.count("\n", 0, getattr(error, "start", 0))
                    raise wrong_encoding(self.request.name, line, self.encoding) from None
                first, line = line, line + data.count(b"\n")
                if len(rest) == MAX_LINE:
                    raise self.error(f"a line may have {MAX_LINE >> 20} MB at most. {SHAPES}", f"line {line}")
                yield first, data

    def _record(self, number: int, line: bytes) -> dict[str, Any]:
        record = load_json(line.decode(), self.request, number)
        if not isinstance(record, dict):
            raise self.error(f"this is not a record. {SHAPES}", f"line {number}")
        return record

    def columns(self, names: Sequence[str], numeric: Collection[str] = (), rows: int | None = None) -> list[Any]:
        paths = [self.paths[self.names.index(name)] for name in names]
        if rows is not None:
            return [column_at(self.sample[:rows], path) for path in paths]
        schema = pa.schema(_fields({path: column_at(self.sample, path).type for path in paths}))
        blocks = (block for block in self._blocks() if not block[1].isspace())
        parsed = (zip(names, self._parse(block, paths, schema), strict=True) for block in blocks)
        pieces = [[arrow.brief(cells) if name in self.brief else cells for name, cells in block] for block in parsed]
        return [arrow.joined(chunks) for chunks in zip(*pieces, strict=True)]

    def _parse(self, block: Block, paths: list[Path], schema: Any) -> list[Any]:
        """With the types stated, Arrow skips all other keys and leaves times as they are written. It takes neither a
        key whose values change type nor half an emoji, and it cannot name a line, so json reads such a block."""
        options = pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore")
        if b"\nnull" not in block[1] and not block[1].startswith(b"null"):  # such a line can crash Arrow
            with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
                table = pyarrow.json.read_json(pa.py_buffer(block[1]), parse_options=options)
                return [arrow.leaf(table[path[0]], path[1:]) for path in paths]
        records = [self._record(*line) for line in _lines(block)]
        return [column_at(records, path) for path in paths]

    def place(self, row: int) -> str:
        with closing(self._blocks()) as blocks:
            line = next(islice((number for block in blocks for number, _ in _lines(block)), row, None), None)
        return f"line {line}" if line else f"record {row + 1}"


def _lines(block: Block) -> Iterator[tuple[int, bytes]]:
    first, data = block
    return ((number, line) for number, line in enumerate(data.split(b"\n"), first) if line.strip())


def _fields(types: dict[Path, Any]) -> list[tuple[str, Any]]:
    """The fields of records that have these types at these paths."""
    by_key: dict[str, dict[Path, Any]] = {}
    for path, kind in types.items():
        by_key.setdefault(path[0], {})[path[1:]] = kind
    return [(key, inner[()] if () in inner else pa.struct(_fields(inner))) for key, inner in by_key.items()]
