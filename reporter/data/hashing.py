"""64-bit hashes of whole columns, the same on every machine and in every part."""

from typing import Any

import numpy as np

from reporter.arrays import Array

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
    if not len(text):
        return np.zeros(0, np.uint64)
    offsets = np.frombuffer(text.buffers()[1], np.int32)[text.offset : text.offset + len(text) + 1]
    data = np.concatenate([np.frombuffer(text.buffers()[2] or b"", np.uint8), np.zeros(8, np.uint8)])
    words: Array = np.ndarray(len(data) - 7, "<u8", data, strides=(1,))
    starts, left = offsets[:-1].astype(np.intp), np.diff(offsets)
    hashes = mix(words[starts] & MASKS.take(left, mode="clip"))
    rows = np.flatnonzero(left > 8)
    starts, left = starts[rows] + 8, left[rows] - 8
    while len(rows):
        hashes[rows] = mix(hashes[rows] ^ (words[starts] & MASKS.take(left, mode="clip")))
        longer = left > 8
        rows, starts, left = rows[longer], starts[longer] + 8, left[longer] - 8
    return hashes


def checksum(hashes: Array) -> int:
    """A sum that ignores order. Sums of parts add up, modulo 2 ** 64."""
    return int(hashes.sum(dtype=np.uint64))
