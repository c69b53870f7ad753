"""NumPy's .npy and .npz files. A vector is a column, and a matrix is a column of vectors."""

import io
from typing import Any

import numpy as np
import pyarrow as pa

from reporter.core.arrays import Array
from reporter.core.text import quote
from reporter.data.formats.reader import Columns, Reader, Request
from reporter.data.values import arrow


def open_arrays(data: bytes, request: Request) -> Reader:
    arrays = _load(data, request)
    classes = arrays.pop("classes", arrays.pop("classes_", None))
    arrays = {name: array for name, array in arrays.items() if array.ndim in (1, 2)}
    if not arrays:
        raise request.error("it holds no vector or matrix. Save one with a row for each case.")
    known = [name for name in arrays if request.is_known(name)]
    longest = max(known or arrays, key=lambda name: len(arrays[name]))
    for name in known:
        if len(arrays[name]) != len(arrays[longest]):
            raise request.error(
                f"{quote(name)} has {len(arrays[name]):,} rows, and {quote(longest)} has {len(arrays[longest]):,}. "
                "Save arrays with a row for each case."
            )
    arrays = {name: array for name, array in arrays.items() if len(array) == len(arrays[longest])}
    if classes is not None and classes.ndim == 1:
        arrays = _by_class(arrays, classes)
    return Columns({name: _column(array) for name, array in arrays.items()}, request)


def _load(data: bytes, request: Request) -> dict[str, Array]:
    try:
        content = np.load(io.BytesIO(data), allow_pickle=False)
        if not isinstance(content, np.ndarray):
            return {name: np.asarray(array) for name, array in content.items()}
    except ValueError as error:
        if "pickle" not in str(error):
            raise request.error(f"the file is damaged or cut off ({error}). Write it again.") from None
        raise request.error(
            "it holds Python objects as a pickle, which is never read because it can run code. Save arrays of "
            "numbers or text, as `array.astype(str)` gives."
        ) from None
    if content.dtype.names:
        return {name: content[name] for name in content.dtype.names}
    return {"probabilities" if content.ndim == 2 and content.shape[1] > 1 else "value": content}


def _by_class(arrays: dict[str, Array], classes: Array) -> dict[str, Array]:
    """A matrix as a column for each of the archive's classes, unless its labels count the classes from 0."""
    vectors = [array for array in arrays.values() if array.ndim == 1]
    if vectors and not any(set(vector.tolist()) <= set(classes.tolist()) for vector in vectors):
        return arrays
    columns: dict[str, Array] = {}
    for name, array in arrays.items():
        if array.shape[1:] == classes.shape:
            columns |= {f"{name}.{label}": column for label, column in zip(classes.astype(str), array.T, strict=True)}
        else:
            columns[name] = array
    return columns


def _column(array: Array) -> Any:
    if array.ndim == 2 and array.shape[1] != 1:
        return pa.FixedSizeListArray.from_arrays(_column(array.ravel()), array.shape[1])
    if array.dtype.kind in "Mm":
        array = array.astype(f"{array.dtype.kind}8[us]")  # Arrow lacks units such as months
    elif array.dtype.kind == "S":
        array = np.char.decode(array, errors="replace")
    return arrow.column_of(array.astype(array.dtype.newbyteorder("="), copy=False).ravel())
