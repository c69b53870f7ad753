"""NumPy arrays, as they pass between modules."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def members(codes: Array, number: int) -> list[Array]:
    """The rows that have each code from 0 to `number` - 1, in order."""
    order = np.argsort(codes.astype(np.int16), kind="stable")
    return np.split(order, np.cumsum(np.bincount(codes, minlength=number)))[:number]
