"""64-bit hashes of whole columns, the same on every machine and in every part."""

from typing import Any

import numpy as np

from reporter.core.arrays import Array, blocks
from reporter.data.values.arrow import text_bytes

MASKS = np.array([(1 << 8 * size) - 1 for size in range(9)], np.uint64)


def mix(values: Array) -> Array:
    """SplitMix64's finaliser: a bijection that spreads every input bit over the output."""
    x: Array = values.astype(np.uint64, copy=False) + np.uint64(0x9E3779B97F4A7C15)
    x ^= x >> np.uint64(30)
    x *= np.uint64(0xBF58476D1CE4E5B9)
    x ^= x >> np.uint64(27)
    x *= np.uint64(0x94D049BB133111EB)
    x ^= x >> np.uint64(31)
    return x


def hash_text(text: Any) -> Array:
    """Hash an Arrow string array, eight bytes at a time."""
    hashes = np.empty(len(text), np.uint64)
    for rows in blocks(len(text)):
        hashes[rows] = _hash_block(*text_bytes(text[rows]))
    return hashes


def _hash_block(data: Array, ends: Array) -> Array:
    data = np.concatenate([data, np.zeros(8, np.uint8)])
    words: Array = np.ndarray(len(data) - 7, "<u8", data, strides=(1,))

    def absorb(hashes: Array | int, starts: Array, left: Array) -> Array:
        return mix(words[starts] & MASKS.take(left, mode="clip") ^ hashes)

    starts = ends[:-1].astype(np.intp)
    left = ends[1:] - starts
    hashes = absorb(0, starts, left)
    rows: Array | slice = slice(None)
    while (longer := left > 8).any():
        if not longer.all():
            rows = np.flatnonzero(longer) if isinstance(rows, slice) else rows[longer]
            starts, left = starts[longer], left[longer]
        starts, left = starts + 8, left - 8
        hashes[rows] = absorb(hashes[rows], starts, left)
    return hashes


def checksum(hashes: Array) -> int:
    """A sum that ignores order. Sums of parts add up, modulo 2 ** 64."""
    return int(hashes.sum(dtype=np.uint64))
