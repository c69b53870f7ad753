"""Rows in parts. Everything that touches rows is a function of one part, whose small results are merged.

In memory there is one part. On Dask there are many, on the workers, and the same functions run on each.
"""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, Generic, TypeVar

T = TypeVar("T")
U = TypeVar("U")


class Engine:
    """Runs functions in this process. A handle is the value itself."""

    part_rows: int | None = None  # the rows in one part of the joined data; None keeps them together

    def submit(self, function: Callable[..., Any], *args: Any) -> Any:
        return function(*args)

    def share(self, value: Any) -> Any:
        """A handle on a value that every part needs."""
        return value

    def fetch(self, handle: Any) -> Any:
        return handle


def merge(a: Any, b: Any) -> Any:
    """Numbers and arrays add, lists join, sets unite; tuples and dicts merge item by item."""
    if isinstance(a, tuple):
        return tuple(map(merge, a, b))
    if isinstance(a, dict):
        return a | b | {key: merge(a[key], b[key]) for key in a.keys() & b.keys()}
    return a | b if isinstance(a, set) else a + b


def _merge_all(*values: Any) -> Any:
    return reduce(merge, values)


@dataclass(frozen=True)
class Parts(Generic[T]):
    engine: Engine
    handles: Sequence[Any]

    def __len__(self) -> int:
        return len(self.handles)

    def map(self, function: Callable[..., U], *args: Any) -> "Parts[U]":
        """Call `function(part, *args)` on each part. An argument that is itself `Parts` gives its matching part."""
        columns = [arg.handles if isinstance(arg, Parts) else [self.engine.share(arg)] * len(self) for arg in args]
        return Parts(
            self.engine, [self.engine.submit(function, *row) for row in zip(self.handles, *columns, strict=True)]
        )

    def total(self, function: Callable[..., U], *args: Any) -> U:
        """Map, and merge the results in order."""
        handles = self.map(function, *args).handles
        while len(handles) > 1:
            handles = [self.engine.submit(_merge_all, *handles[i : i + 8]) for i in range(0, len(handles), 8)]
        result: U = self.engine.fetch(handles[0])
        return result

    def numbered(self) -> "Parts[int]":
        return Parts(self.engine, range(len(self)))

    def regroup(self, number: int, split: Callable[[T, int], list[T]], join: Callable[..., T]) -> "Parts[T]":
        """Split each part into `number` pieces, and join the pieces of the same index."""
        submit = self.engine.submit
        if number == 1:
            return Parts(self.engine, [submit(join, *self.handles)])
        pieces = [
            [submit(operator.getitem, cut, index) for index in range(number)] for cut in self.map(split, number).handles
        ]
        return Parts(self.engine, [submit(join, *column) for column in zip(*pieces, strict=True)])
