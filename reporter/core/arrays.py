"""NumPy arrays, and small operations on them that several modules need."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
T = TypeVar("T")
U = TypeVar("U")
BLOCK = 1 << 16


def blocks(length: int, size: int = BLOCK) -> list[slice]:
    """Stretches short enough for the temporary arrays of a calculation to stay in the processor's cache."""
    return [slice(start, start + size) for start in range(0, length, size)]


def each(function: Callable[[T], U], items: Sequence[T], rows: int) -> list[U]:
    """Map NumPy or Arrow work on `rows` rows, in threads if they are many. The first item's error comes first."""
    if rows <= BLOCK or len(items) < 2:
        return [function(item) for item in items]
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        contexts = [copy_context() for _ in items]  # they carry NumPy's errstate
        return list(pool.map(lambda context, item: context.run(function, item), contexts, items))


def members(codes: Array, number: int) -> list[Array]:
    """The rows that have each code from 0 to `number` - 1, in order."""
    order = np.argsort(codes.astype(np.int16), kind="stable")
    return np.split(order, np.cumsum(np.bincount(codes, minlength=number)))[:number]


def logistic(logits: Array) -> Array:
    return np.asarray(np.exp(-np.logaddexp(0, -logits)))
