"""Find what could be records in any bytes. Choosing among them is for `scan` and `salvage`."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import cache

import numpy as np
from crc32c import crc32c

from tfevents_py.core.arrays import Array
from tfevents_py.core.format.bulk.byte_arrays import at_any_byte, checksums
from tfevents_py.core.format.framing import (
    FOOTER_SIZE,
    FRAMING_SIZE,
    HEADER_SIZE,
    MASK_DELTA,
    MAX_PAYLOAD,
    U32,
    mask,
    record_end,
)

# SageMaker Debugger writes this in place of every payload's checksum.
PLACEHOLDER = 0x062DC0B3
# The first byte of each field of an event that holds any bytes: plugin content, images, audio,
# graphs and tensors.
_BLOB_KEYS = b"\x12\x22\x42\x4a"
_BLOCK = 1 << 14  # candidates at a time, so that they stay in the processor's cache


class Chains:
    """Candidate records, grouped into chains in which each starts where the last one ends."""

    def __init__(self, starts: Array, ends: Array) -> None:
        self.starts, self.ends = starts, ends
        firsts = np.flatnonzero(starts != np.append(-1, ends[:-1]))
        self._bounds: list[int] = [*firsts.tolist(), len(starts)]
        self.heads: list[int] = starts[firsts].tolist()

    def starting_at(self, position: int, stop: int) -> slice | None:
        """Return the indices of the chain from `position` on, as far as it stays within `stop`."""
        first = int(self.starts.searchsorted(position))
        if first == len(self.starts) or self.starts[first] != position:
            return None
        last = self._bounds[bisect_right(self._bounds, first)]
        if self.ends[last - 1] > stop:
            last = first + int(self.ends[first:last].searchsorted(stop, "right"))
        return slice(first, last) if last > first else None


def find_headers(buffer: bytearray, start: int, stop: int) -> tuple[Array, Array]:
    """Return the start and claimed end of every valid header within the size limit."""
    zero = np.frombuffer(buffer, np.uint8)[start:stop] == 0
    two = zero[:-1] & zero[1:]
    four = two[:-2] & two[2:]
    # A length's top four bytes are zero, and its checksum is not.
    starts = np.flatnonzero(four[4:-4] > four[8:]) + start
    headers, found = at_any_byte(buffer, "V12"), [np.empty(0, np.int64)]
    for at in range(0, len(starts), _BLOCK):
        block = starts[at : at + _BLOCK]
        words = headers[block].view("<u4").reshape(-1, 3)
        found.append(block[length_checksums(words[:, 0]) == words[:, 2]])
    starts = np.concatenate(found)
    lengths = at_any_byte(buffer, "<u4")[starts]
    starts, lengths = starts[lengths <= MAX_PAYLOAD], lengths[lengths <= MAX_PAYLOAD]
    return starts, starts + lengths + FRAMING_SIZE


def length_checksums(lengths: Array) -> Array:
    """Return the checksum that a header stores for each uint32 length."""
    raw = lengths[:, None].view(np.uint8)
    return checksums(bytes(8), dict(enumerate(raw.T)))


def good_records(buffer: bytearray, starts: Array, ends: Array) -> tuple[Array, Array]:
    """Return those of the records with a valid header whose payload's checksum holds too."""
    lengths, budget = ends - starts, 8 * len(buffer)
    if lengths.sum() > budget:
        # Only crafted headers overlap so much, and checking them all would take quadratic time.
        order = lengths.argsort(kind="stable")
        chosen = np.sort(order[lengths[order].cumsum() <= budget])
        starts, ends = starts[chosen], ends[chosen]
    data, footers = bytes(buffer), ends - FOOTER_SIZE
    bounds = zip((starts + HEADER_SIZE).tolist(), footers.tolist(), strict=True)
    actual = mask(np.array([crc32c(data[begin:end]) for begin, end in bounds], np.uint32))
    stored = at_any_byte(buffer, "<u4")[footers]
    good = (stored == actual) | (stored == PLACEHOLDER)
    return starts[good], ends[good]


def is_record(data: bytes) -> bool:
    """Tell whether some bytes are one whole record, whose checksums hold."""
    if record_end(data, 0, len(data)) != len(data):
        return False
    (stored,) = U32.unpack(data[-FOOTER_SIZE:])
    return stored in (PLACEHOLDER, mask(crc32c(memoryview(data)[HEADER_SIZE:-FOOTER_SIZE])))


def claimed_end(data: bytes | bytearray, start: int, stop: int) -> int | None:
    """Return where a record ends, if its header is at most one byte from one within the limit."""
    if start + HEADER_SIZE > stop:
        return None
    raw, (stored,) = data[start : start + 8], U32.unpack_from(data, start + 8)
    length, crc = int.from_bytes(raw, "little"), crc32c(raw)
    if (mask(crc) ^ stored).to_bytes(4, "little").count(0) < 3:
        rotated = stored - MASK_DELTA & 0xFFFFFFFF
        change = _length_changes().get(crc ^ (rotated >> 17 | rotated << 15) & 0xFFFFFFFF)
        if change is None:
            return None
        length ^= change
    return start + FRAMING_SIZE + length if length <= MAX_PAYLOAD else None


@cache
def _length_changes() -> dict[int, int]:
    """Map what a change to one byte of a length does to its CRC, to that change."""
    changes = (byte << shift for shift in range(0, 64, 8) for byte in range(1, 256))
    return {crc32c(change.to_bytes(8, "little")) ^ crc32c(bytes(8)): change for change in changes}


def field_ends(buffer: bytearray, after: int, start: int) -> Iterator[int]:
    """Yield where a blob would end, if the bytes between `after` and `start` end in its prefix."""
    size = 0
    for at in range(start - 1, max(after, start - 6), -1):
        if (buffer[at] < 0x80) != (at == start - 1):
            return
        size = size << 7 | buffer[at] & 0x7F
        if buffer[at - 1] in _BLOB_KEYS:
            yield start + size
