"""Recover every good record from bytes that hold damage, and say what was skipped.

A payload may itself hold valid records (a log stored as a blob), so after damage the next
valid record is not always the right place to go on.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from typing import NamedTuple

import attrs
import numpy as np
from crc32c import crc32c

from tfevents_py.format.bulk.octets import Array, at_any_byte, checksums, spans
from tfevents_py.format.framing import (
    FOOTER_SIZE,
    FRAMING_SIZE,
    HEADER_SIZE,
    MAX_PAYLOAD,
    U32,
    mask,
    record_end,
)
from tfevents_py.records import Damage

CUT_SHORT = "cut short"
# SageMaker Debugger writes this in place of every payload's checksum.
_PLACEHOLDER = 0x062DC0B3
_LOOKAHEAD = 16
_OTHER_FORMATS = {
    b"version https://git-lfs": "a Git LFS pointer, not the log itself; run `git lfs pull`",
    b"\x1f\x8b\x08": "gzip data; decompress it",
    b"PK\x03\x04": "a zip archive; unpack it",
}


@attrs.define
class Cursor:
    """How far a file has been read. Inside damage, `lost` is where that began, and why."""

    offset: int = 0
    lost: tuple[int, str] | None = None


class Piece(NamedTuple):
    """The bytes of a file from `offset` on, which lie at `start:stop` in a window."""

    file: int
    path: str
    cursor: Cursor
    offset: int
    start: int
    stop: int
    file_size: int

    @property
    def file_stop(self) -> int:
        """Where the file would end, were the window large enough."""
        return self.start + self.file_size - self.offset

    @property
    def is_last(self) -> bool:
        return self.stop == self.file_stop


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


class Salvage:
    """Walks the pieces of one window, keeping good records and noting damage."""

    def __init__(self, buffer: bytearray, size: int, *, live: bool) -> None:
        self.damage: list[Damage] = []
        self._buffer, self._live = buffer, live
        self._good = Chains(*_good_records(buffer, size))
        self._kept: list[tuple[int, int]] = []

    def records(self) -> tuple[Array, Array]:
        """Return the start and end of each record kept."""
        firsts, lasts = np.array(self._kept, np.int64).reshape(-1, 2).T
        kept = spans(firsts, lasts - firsts)
        return self._good.starts[kept], self._good.ends[kept]

    def walk(self, piece: Piece) -> None:
        """Go through a piece, and move its cursor to where reading should go on."""
        cursor, position = piece.cursor, piece.start
        while position < piece.stop:
            if chain := self._good.starting_at(position, piece.stop):
                self._found(piece, position)
                self._kept.append((chain.start, chain.stop))
                position = int(self._good.ends[chain.stop - 1])
                continue
            end = record_end(self._buffer, position, piece.stop)
            if self._must_wait(piece, position, end):
                break
            cause, after = self._skip(piece, position, end)
            cursor.lost = cursor.lost or (piece.offset + position - piece.start, cause)
            position = after
        cursor.offset = piece.offset + position - piece.start
        if piece.is_last:
            self._found(piece, position)

    def _found(self, piece: Piece, position: int) -> None:
        """End the damaged stretch, if any, at `position`."""
        if piece.cursor.lost:
            offset, cause = piece.cursor.lost
            size = piece.offset + position - piece.start - offset
            self.damage.append(Damage(piece.path, offset, size, cause))
            piece.cursor.lost = None

    def _must_wait(self, piece: Piece, position: int, end: int | None) -> bool:
        """Tell whether more bytes could change what the trouble at `position` means."""
        overruns = end is not None and piece.stop < end <= position + FRAMING_SIZE + MAX_PAYLOAD
        if piece.is_last:
            return self._live and (overruns or piece.stop - position < HEADER_SIZE)
        if overruns and end is not None and end <= piece.file_stop:
            return True
        return position > (piece.start + piece.stop) // 2

    def _skip(self, piece: Piece, position: int, end: int | None) -> tuple[str, int]:
        """Return what is wrong at `position`, and where to look for the next record."""
        if end is None:
            return self._name_bad_header(piece, position), self._after_bad_header(piece, position)
        if end - position > FRAMING_SIZE + MAX_PAYLOAD:
            return "a record over the size limit", self._next_record(piece, position)
        # A writer that tore this record may have gone on to append whole ones.
        for head in self._heads_after(position, min(end, piece.stop)):
            if self._goes_on(piece, head, min(end, piece.stop)):
                return CUT_SHORT, head
        if end > piece.stop:
            return CUT_SHORT, piece.stop if piece.is_last else self._next_record(piece, position)
        if end + HEADER_SIZE > piece.stop or record_end(self._buffer, end, piece.stop):
            return "wrong checksum", end
        return "wrong checksum", self._next_record(piece, position)

    def _name_bad_header(self, piece: Piece, position: int) -> str:
        if position == piece.start and not piece.offset:
            for magic, cause in _OTHER_FORMATS.items():
                if self._buffer.startswith(magic, position, piece.stop):
                    return cause
        return CUT_SHORT if piece.stop - position < HEADER_SIZE else "no valid record header"

    def _after_bad_header(self, piece: Piece, position: int) -> int:
        """If only the header is bad, the payload's checksum still shows where the record ends."""
        crc, done, view = 0, position + HEADER_SIZE, memoryview(self._buffer)
        heads = self._heads_after(position, piece.stop)
        for end in heads if len(heads) == _LOOKAHEAD else [*heads, piece.stop]:
            if (footer := end - FOOTER_SIZE) >= done:
                crc, done = crc32c(view[done:footer], crc), footer
                if mask(crc) == U32.unpack_from(view, footer)[0]:
                    return end
        return self._next_record(piece, position)

    def _heads_after(self, position: int, stop: int) -> list[int]:
        heads = self._good.heads
        first = bisect_right(heads, position)
        return heads[first : min(bisect_left(heads, stop), first + _LOOKAHEAD)]

    def _goes_on(self, piece: Piece, position: int, goal: int) -> bool:
        """Tell whether good records lead from `position` to `goal` or beyond."""
        for _ in range(_LOOKAHEAD):
            if not (chain := self._good.starting_at(position, piece.stop)):
                return False
            position = int(self._good.ends[chain.stop - 1])
            if position >= goal:
                return True
        return True

    def _next_record(self, piece: Piece, position: int) -> int:
        """Return the next start of a good record, or of one that runs on past the piece."""
        starts = self._good.starts
        index = int(starts.searchsorted(position, "right"))
        limit = min(int(starts[index]), piece.stop) if index < len(starts) else piece.stop
        if limit < piece.stop or (piece.is_last and not self._live):
            return limit
        # The piece may end inside the next record, or even inside its header.
        starts, ends = find_headers(self._buffer, position + 1, piece.stop)
        reach = np.inf if piece.is_last else piece.file_stop
        unfinished = starts[(ends > piece.stop) & (ends <= reach)]
        tail = max(position + 1, piece.stop - HEADER_SIZE + 1)
        return int(unfinished[0]) if len(unfinished) else tail


def find_headers(buffer: bytearray, start: int, stop: int) -> tuple[Array, Array]:
    """Return the start and claimed end of every valid header within the size limit."""
    zero = np.frombuffer(buffer, np.uint8)[start:stop] == 0
    two = zero[:-1] & zero[1:]
    four = two[:-2] & two[2:]
    # A length's top four bytes are zero, and its checksum is not.
    starts = np.flatnonzero(four[4:-4] > four[8:]) + start
    words = at_any_byte(buffer, "<u4")
    lengths, stored = words[starts], words[starts + 8]
    likely = np.flatnonzero(lengths <= MAX_PAYLOAD)
    octets = lengths[likely].view(np.uint8).reshape(-1, 4)
    valid = likely[checksums(bytes(8), dict(enumerate(octets.T))) == stored[likely]]
    return starts[valid], starts[valid] + lengths[valid] + FRAMING_SIZE


def _good_records(buffer: bytearray, size: int) -> tuple[Array, Array]:
    """Return the start and end of everything in the buffer that passes both checksums."""
    starts, ends = find_headers(buffer, 0, size)
    chosen = np.flatnonzero(ends <= size)
    lengths = ends[chosen] - starts[chosen]
    if lengths.sum() > 8 * size:
        # Only crafted headers overlap so much, and checking them all would take quadratic time.
        order = lengths.argsort(kind="stable")
        chosen = np.sort(chosen[order[lengths[order].cumsum() <= 8 * size]])
    starts, ends = starts[chosen], ends[chosen]
    data, footers = bytes(buffer), ends - FOOTER_SIZE
    bounds = zip((starts + HEADER_SIZE).tolist(), footers.tolist(), strict=True)
    actual = mask(np.array([crc32c(data[begin:end]) for begin, end in bounds], np.uint32))
    stored = at_any_byte(buffer, "<u4")[footers]
    good = (stored == actual) | (stored == _PLACEHOLDER)
    return starts[good], ends[good]
