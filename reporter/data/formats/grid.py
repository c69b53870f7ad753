"""Finding the header among the first rows of a text file or a sheet."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from reporter.data.formats.reader import Request
from reporter.data.values.cells import as_number

TITLE_ROWS = 60
Row = tuple[int, Sequence[str]]  # a line number and its cells


@dataclass(frozen=True)
class Header:
    index: int  # among the rows given
    known: int  # how many of its cells are likely column names
    fit: float  # the share of later rows that are as wide as it


def width(row: Sequence[str]) -> int:
    """The number of cells up to the last filled one."""
    size = len(row)
    while size and not row[size - 1].strip():
        size -= 1
    return size


def find_header(rows: Sequence[Row], request: Request) -> Header:
    """The first row with the most column names that we know; with none, the first that is as wide as the data."""
    widths = [width(cells) for _, cells in rows]
    usual = Counter(reversed(widths)).most_common(1)[0][0]
    known = []
    fixed = request.options.skip_rows is not None or not request.options.header
    for (_, cells), size in zip(rows[: 1 if fixed else TITLE_ROWS], widths, strict=False):
        known.append(sum(map(request.is_known, cells)))
        filled = [cell.strip() for cell in cells if cell.strip()]
        if size >= usual and not known[-1] and 2 * sum(as_number(cell) is not None for cell in filled) > len(filled):
            break  # the data has begun, and no header may hide it
    wide = [size >= min(usual, max(usual - 1, 2)) for size in widths]
    index = max(range(len(known)), key=lambda i: (wide[i] and known[i], known[i], wide[i]))
    later = [len(cells) == len(rows[index][1]) or width(cells) == widths[index] for _, cells in rows[index + 1 :]]
    return Header(index, known[index], sum(later) / len(later) if later else 1.0)
