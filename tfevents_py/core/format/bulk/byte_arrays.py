"""Treat a buffer of bytes as arrays: unaligned views, varints and checksums."""

from functools import lru_cache
from typing import Any

import numpy as np
from crc32c import crc32c

from tfevents_py.core.arrays import Array
from tfevents_py.core.format.framing import mask

# The first byte of each of an event's fields: its number and wire type.
WALL_TIME_KEY, STEP_KEY, SUMMARY_KEY = 0x09, 0x10, 0x2A


def at_any_byte(buffer: Any, dtype: str) -> Array:
    """Return a view whose item `i` is the value that starts at byte `i`."""
    count = max(len(buffer) - np.dtype(dtype).itemsize + 1, 0)
    return np.ndarray(count, dtype, buffer, strides=(1,))


def read_varints(words: Array) -> tuple[Array, Array]:
    """Decode the varint that starts each 8-byte word. Its width is 0 if it is any longer."""
    # Most steps end within four bytes, which take half the work.
    narrow = words.astype(np.uint32)
    words = narrow if (narrow & 0x80808080).max(initial=0) != 0x80808080 else words
    fits = np.iinfo(words.dtype).max
    stops = ~words & (0x8080808080808080 & fits)
    keep = stops ^ (stops - 1)
    words = words & keep & (0x7F7F7F7F7F7F7F7F & fits)
    for shift, high in ((1, 0x7F007F007F007F00), (2, 0x3FFF00003FFF0000), (4, 0x0FFFFFFF00000000)):
        if high & fits:
            moved = words & (high & fits)
            words = words ^ moved | moved >> shift
    return words.astype(np.int64), (np.bitwise_count(keep) >> 3) * (stops != 0)


@lru_cache(maxsize=4096)
def _crc_terms(distance: int) -> Array:
    """Return what each value of a byte, this far from the end, adds to a CRC."""
    zeros = bytes(distance)
    terms = np.zeros(256, np.uint32)
    for bit in (1 << shift for shift in range(8)):
        term = crc32c(bytes([bit]) + zeros) ^ crc32c(b"\0" + zeros)
        terms[bit : 2 * bit] = terms[:bit] ^ np.uint32(term)
    return terms


def checksums(template: bytes, columns: dict[int, Array]) -> Array:
    """Return the stored checksums of `template` with each row's bytes at its zero positions.

    A CRC is linear, so each varying byte costs one table lookup.
    """
    crcs: Any = np.uint32(crc32c(template))
    for position, raw in columns.items():
        crcs = crcs ^ _crc_terms(len(template) - 1 - position).take(raw)
    return np.asarray(mask(np.atleast_1d(crcs)))


def occurrences(buffer: bytearray, needle: bytes) -> Array:
    """Return where three or more bytes occur, in no order. `find` takes several times as long.

    >>> sorted(occurrences(bytearray(b"text, context"), b"text").tolist())
    [0, 9]
    """
    data, pairs = np.frombuffer(buffer, np.uint8), np.frombuffer(buffer, "<u2", len(buffer) // 2)
    # Wherever they lie, one of their last two pairs of bytes begins at an even place.
    starts = np.concatenate(
        [
            2 * np.flatnonzero(pairs == int.from_bytes(needle[at : at + 2], "little")) - at
            for at in (len(needle) - 3, len(needle) - 2)
        ]
    )
    starts = starts[(starts >= 0) & (starts + len(needle) <= len(data))]
    for at, byte in enumerate(needle):
        starts = starts[data[starts + at] == byte]
    return starts
