"""Recover every good record from bytes that hold damage, and say what was skipped.

A payload may itself hold valid records (a log stored as a blob), so after damage the next
valid record is not always the right place to go on.
"""

from bisect import bisect_left, bisect_right
from typing import NamedTuple

import attrs
import numpy as np
from crc32c import crc32c

from tfevents_py.core.arrays import Array, spans
from tfevents_py.core.format.bulk.candidates import (
    Chains,
    claimed_end,
    field_ends,
    find_headers,
    good_records,
)
from tfevents_py.core.format.framing import (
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
# How many chains, and how many bytes, are looked through for the end of one damaged record.
_LOOKAHEAD, _REACH = 16, 1 << 20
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


class Salvage:
    """Walks the pieces of one window, keeping good records and noting damage."""

    def __init__(self, buffer: bytearray, size: int, *, live: bool) -> None:
        self.damage: list[Damage] = []
        self._buffer, self._live = buffer, live
        self._headers, ends = find_headers(buffer, 0, size)
        self._good = Chains(*good_records(buffer, self._headers[ends <= size], ends[ends <= size]))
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
            end = claimed_end(self._buffer, position, piece.stop)
            if self._must_wait(piece, position, end):
                break
            after = self._skip(piece, position, end)
            if not cursor.lost:
                cause = self._cause(piece, position, after)
                cursor.lost = piece.offset + position - piece.start, cause
            position = after
        cursor.offset = piece.offset + position - piece.start
        if piece.is_last or position == piece.file_stop:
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
        if end is not None and end > piece.file_stop:
            return self._live
        if piece.is_last:
            return self._live and piece.stop - position < HEADER_SIZE
        if end is not None:
            return end + HEADER_SIZE > piece.stop
        return position > (piece.start + piece.stop) // 2

    def _skip(self, piece: Piece, position: int, end: int | None) -> int:
        """Return where to look for the next record. The one at `position` claims to `end`."""
        if end is None:
            return self._end_by_checksum(piece, position) or self._next_header(piece, position)
        if end > piece.file_stop:
            return self._next_header(piece, position, torn_end=end)
        if end < piece.stop and not claimed_end(self._buffer, end, piece.stop):
            return self._next_header(piece, position)
        # The record ends where it should, unless it was torn, and those appended after it happen
        # to fill its place.
        heads = self._heads_after(position, end)
        return next((head for head in heads if self._goes_on(piece, head, end)), end)

    def _cause(self, piece: Piece, position: int, after: int) -> str:
        """Say what is wrong with the bytes from `position` to `after`."""
        if end := record_end(self._buffer, position, piece.stop):
            if end - position > FRAMING_SIZE + MAX_PAYLOAD:
                return "a record over the size limit"
            return CUT_SHORT if after < end else "wrong checksum"
        if position == piece.start and not piece.offset:
            for magic, cause in _OTHER_FORMATS.items():
                if self._buffer.startswith(magic, position, piece.stop):
                    return cause
        return CUT_SHORT if piece.stop - position < HEADER_SIZE else "no valid record header"

    def _end_by_checksum(self, piece: Piece, position: int) -> int | None:
        """If only the header is bad, the payload's checksum still shows where the record ends."""
        crc, done, view = 0, position + HEADER_SIZE, memoryview(self._buffer)
        limit = min(piece.stop, position + _REACH)
        heads = self._heads_after(position, limit)
        for end in [*heads, limit] if len(heads) < _LOOKAHEAD and limit == piece.stop else heads:
            if (footer := end - FOOTER_SIZE) >= done:
                crc, done = crc32c(view[done:footer], crc), footer
                if mask(crc) == U32.unpack_from(view, footer)[0]:
                    return end
        return None

    def _heads_after(self, position: int, stop: int) -> list[int]:
        heads = self._good.heads
        first = bisect_right(heads, position)
        return heads[first : min(bisect_left(heads, stop), first + _LOOKAHEAD)]

    def _goes_on(self, piece: Piece, position: int, goal: int) -> bool:
        """Tell whether records lead from `position` to `goal` or beyond."""
        for _ in range(_LOOKAHEAD):
            if not (chain := self._good.starting_at(position, piece.stop)):
                return (record_end(self._buffer, position, piece.stop) or 0) > piece.stop
            position = int(self._good.ends[chain.stop - 1])
            if position >= goal:
                return True
        return False

    def _next_header(self, piece: Piece, position: int, torn_end: int = 0) -> int:
        """Return the next valid header, or the end of the protobuf field that it starts.

        `torn_end` is where the record at `position` would end, if the file ends before that.
        """
        index = self._headers.searchsorted(position, "right")
        start = self._headers.item(index) if index < len(self._headers) else piece.stop
        if start + HEADER_SIZE > piece.stop:
            if piece.is_last and not self._live:
                return piece.stop
            return max(position + 1, piece.stop - HEADER_SIZE + 1)  # A header may begin here.
        for end in field_ends(self._buffer, position, start):
            if piece.file_stop <= end < torn_end:
                return piece.file_stop
            chain = self._good.starting_at(start, piece.stop)
            if chain and self._good.ends[chain.stop - 1] == end:
                return end
        return start
