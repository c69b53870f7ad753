"""Records of Python values as columns. A key whose values are records gives columns such as probabilities.cat."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from reporter.core.text import quote
from reporter.data.formats.reader import Request
from reporter.data.values import arrow

Path = tuple[Any, ...]
MAX_RARE_KEYS = 1000
SHAPES = 'Write one record per row, such as {"id": 1, "y_true": 0, "y_pred": 1}.'


class _RepeatedKey(Exception):
    pass


def _record(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(record := dict(pairs)) < len(pairs):
        raise _RepeatedKey(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return record


DECODER = json.JSONDecoder(object_pairs_hook=_record)


def load_json(text: str, request: Request, line: int | None = None) -> Any:
    """`line` is where the text is, if it is one line of a file."""
    try:
        return DECODER.decode(text)
    except _RepeatedKey as key:
        raise request.error(
            f"a record has the key {quote(key)} twice. Keep one.", f"line {line}" if line else ""
        ) from None
    except ValueError as error:
        cause = getattr(error, "msg", "a number is too long")
        raise request.error(
            f"this is not valid JSON ({cause}). The file may be cut off. {SHAPES}",
            f"line {line or getattr(error, 'lineno', 1)}",
        ) from None


def paths_in(records: Sequence[dict[Any, Any]]) -> list[Path]:
    """The columns. Keys may vary without end, so of those that most records lack, only the commonest count."""
    counts = Counter(dict(_counted_paths(records)))
    common = {path for path, _ in counts.most_common(MAX_RARE_KEYS)}
    return [path for path, times in counts.items() if path in common or 2 * times > len(records)]


def _counted_paths(records: Iterable[dict[Any, Any]]) -> Iterable[tuple[Path, int]]:
    by_key = defaultdict(list)
    for record in records:
        for key, value in record.items():
            by_key[key].append(value)
    for key, values in by_key.items():
        inner = [value for value in values if isinstance(value, dict) and value and not arrow.is_vector_record(value)]
        if 2 * len(inner) > sum(value is not None for value in values):
            yield from (((key, *path), times) for path, times in _counted_paths(inner))
        else:
            yield (key,), len(values)


def column_at(records: Iterable[Any], path: Path) -> Any:
    values = records
    for key in path:
        values = [value.get(key) if isinstance(value, dict) else None for value in values]
    return arrow.column_of(list(values))
