"""Find the records in files and verify their checksums, a window of bytes at a time.

Small files share a window. A window with nothing wrong is proved so in one pass; any other
goes to `salvage`.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Protocol

import attrs
import numpy as np
from crc32c import crc32c

from tfevents_py.core.arrays import Array
from tfevents_py.core.format.bulk.byte_arrays import at_any_byte, occurrences
from tfevents_py.core.format.bulk.candidates import (
    PLACEHOLDER,
    Chains,
    claimed_end,
    length_checksums,
)
from tfevents_py.core.format.bulk.salvage import Cursor, Piece, Salvage
from tfevents_py.core.format.framing import (
    FOOTER_SIZE,
    FRAMING_SIZE,
    HEADER_SIZE,
    MASK_DELTA,
    frame,
    header,
    mask,
    record_end,
)
from tfevents_py.errors import StoreError
from tfevents_py.records import Damage

WINDOW = 1 << 21  # stays in the processor's cache, and is worth a thread's turn
PADDING = 1 << 14  # lets a fixed-width read start at any record

_SHORT = 256
# The last eight bytes of each short record's header.
_SHORT_HEADERS = np.frombuffer(b"".join(header(length)[4:] for length in range(_SHORT)), "<u8")
_FEW_SHORT = 4  # Every file begins with a short record, whatever follows.
_MAX_HOPS, _WORTH_A_HOP = 32, 4096
# Four bytes that take the CRC register from 0 to its starting value.
_RESTART = 0x641F6454


class Source(Protocol):
    """What a scan needs of a file."""

    @property
    def run(self) -> str: ...

    @property
    def path(self) -> str: ...

    @property
    def size(self) -> int: ...

    def read(self, offset: int, size: int) -> bytes: ...


@attrs.define(eq=False)
class Frames:
    """The verified records of one window. Record `i`'s payload is `buffer[begin[i]:end[i]]`."""

    buffer: bytearray
    begin: Array
    end: Array
    file: Array  # each record's index in `files`
    files: Sequence[Source]
    pieces: list[Piece]
    damage: list[Damage]
    intact: bool  # the quick check passed, and has overwritten the framing

    def payload(self, record: int) -> bytes:
        return bytes(memoryview(self.buffer)[self.begin.item(record) : self.end.item(record)])

    def framed(self) -> bytearray:
        """Return a copy of the buffer in which each record has its true framing."""
        buffer, lengths = self.buffer.copy(), (self.end - self.begin).astype("<u4")
        words = at_any_byte(buffer, "<u4")
        if self.intact:
            words[self.begin - HEADER_SIZE] = lengths
            words[self.begin - 4] = length_checksums(lengths)
            words[self.end] = mask(~words[self.end])
        for record in np.flatnonzero(words[self.end] == PLACEHOLDER).tolist():
            words[self.end[record]] = mask(crc32c(self.payload(record)))
        return buffer

    def offsets(self, records: Array) -> Array:
        """Return where some records start in their files."""
        piece = np.searchsorted([x.stop for x in self.pieces], self.begin[records], "right")
        shifts = np.array([x.offset - x.start - HEADER_SIZE for x in self.pieces], np.int64)
        offsets: Array = self.begin[records] + shifts[piece]
        return offsets

    def holding(self, needles: tuple[bytes, ...]) -> Frames:
        """Return only the records in which any of some bytes occur."""
        hits = np.concatenate([occurrences(self.buffer, needle) for needle in needles])
        records = np.unique(self.end.searchsorted(hits, "right"))
        records = records[records < len(self.end)]
        kept = {name: getattr(self, name)[records] for name in ("begin", "end", "file")}
        return attrs.evolve(self, **kept)

    def reject(self, record: int, cause: str) -> None:
        """Report a record whose checksums hold but whose payload makes no sense."""
        offset, size = self.offsets(np.array(record)), self.end[record] - self.begin[record]
        path = self.files[self.file[record]].path
        self.damage.append(Damage(path, int(offset), int(size) + FRAMING_SIZE, cause))


def scan(files: Sequence[Source], cursors: Sequence[Cursor] | None = None) -> Iterator[Frames]:
    """Yield every record of `files`, in order.

    With `cursors`, the files are live: each is read from its cursor, which moves along, and an
    unfinished last record is left for the next scan.
    """
    live = cursors is not None
    pieces: list[Piece] = []
    parts: list[bytes] = []
    for index, file in enumerate(files):
        cursor, size, wanted = cursors[index] if cursors else Cursor(), file.size, WINDOW
        while cursor.offset < size:
            wanted = min(wanted, size - cursor.offset)
            # One damaged file slows all that share its window, so they share less.
            if pieces and pieces[-1].stop + wanted > WINDOW // 2:
                yield _verify(files, pieces, parts, live)
                pieces, parts = [], []
            try:
                part = file.read(cursor.offset, wanted)
            except StoreError:
                raise  # An outage is no damage to one file.
            except OSError as error:
                cause = f"can't be read ({error.strerror or type(error).__name__})"
                offset, cursor.lost = cursor.lost[0] if cursor.lost else cursor.offset, None
                unread = Damage(file.path, offset, size - offset, cause)
                yield attrs.evolve(_verify(files, [], [], live), damage=[unread])
                break
            if len(part) < wanted:
                size = cursor.offset + len(part)
            start = pieces[-1].stop if pieces else 0
            piece = Piece(index, file.path, cursor, cursor.offset, start, start + len(part), size)
            pieces.append(piece)
            parts.append(part)
            if piece.is_last:
                break
            frames = _verify(files, pieces, parts, live)
            pieces, parts = [], []
            # The next window holds the record that this one ends in, and the header after it.
            position = cursor.offset - piece.offset
            needed = (claimed_end(part, position, len(part)) or position) - position + HEADER_SIZE
            # Amid damage that record may be none. With room to spare, reading still moves on.
            wanted = max(WINDOW, needed if frames.intact else 2 * needed)
            yield frames
    if pieces:
        yield _verify(files, pieces, parts, live)


def _verify(files: Sequence[Source], pieces: list[Piece], parts: list[bytes], live: bool) -> Frames:
    buffer = bytearray().join([*parts, bytes(PADDING)])
    damage: list[Damage] = []
    found = _intact_records(buffer, pieces)
    intact = found is not None
    if found is None:
        # The quick check overwrites the framing.
        buffer = bytearray().join([*parts, bytes(PADDING)])
        salvage = Salvage(buffer, pieces[-1].stop if pieces else 0, live=live)
        for piece in pieces:
            salvage.walk(piece)
        found, damage = salvage.records(), salvage.damage
    starts, ends = found
    counts = np.diff(starts.searchsorted([0, *(piece.stop for piece in pieces)]))
    file = np.repeat(np.array([piece.file for piece in pieces], np.int64), counts)
    begin, end = starts + HEADER_SIZE, ends - FOOTER_SIZE
    return Frames(buffer, begin, end, file, files, pieces, damage, intact)


def _intact_records(buffer: bytearray, pieces: list[Piece]) -> tuple[Array, Array] | None:
    """Return each record's start and end and move the cursors, if nothing at all is amiss."""
    if not pieces or any(piece.cursor.lost for piece in pieces):
        return None
    last = pieces[-1]
    starts, position = _follow_headers(buffer, last.stop)
    if not len(starts):
        return None
    if position < last.stop and (last.is_last or position < last.start):
        return None
    bounds = np.append(starts, position)
    firsts = [piece.start for piece in pieces]
    if (bounds[bounds.searchsorted(firsts)] != firsts).any():
        return None
    if position < (last.start + last.stop) // 2 and not record_end(buffer, position, last.stop):
        return None
    if not _all_checksums_hold(buffer, bounds[1:]):
        return None
    for piece in pieces:
        piece.cursor.offset = piece.offset + min(piece.stop, position) - piece.start
    return starts, bounds[1:]


def _follow_headers(buffer: bytearray, size: int) -> tuple[Array, int]:
    """Return the starts of the whole records that follow one another from 0, and where they end."""
    found: list[Array | list[int]] = [np.empty(0, np.int64)]
    position, hops, shorts, chains = 0, 0, 0, None
    while (end := record_end(buffer, position, size)) and end <= size:
        # Search in the cheapest way that pays: a few long records are quicker to hop over.
        shorts += end - position < _SHORT + FRAMING_SIZE
        if chains is None and shorts > _FEW_SHORT:
            chains = Chains(*_short_records(buffer, position, size))
        if hops == _MAX_HOPS and position < hops * _WORTH_A_HOP:
            chains, hops = Chains(*_medium_records(buffer, position, size)), hops + 1
        if chains and (chain := chains.starting_at(position, size)):
            found.append(chains.starts[chain])
            position = int(chains.ends[chain.stop - 1])
        else:
            found.append([position])
            position, hops = end, hops + 1
    return np.concatenate(found), position


def _short_records(buffer: bytearray, start: int, stop: int) -> tuple[Array, Array]:
    """Spot short records by their length's seven zero bytes, which hold an aligned zero word."""
    words = np.frombuffer(buffer, "<u4", stop // 4 - start // 4, start // 4 * 4)
    before = np.flatnonzero(words[1:] == 0)
    # The length is the last byte that isn't zero in the word before.
    word = words.take(before)
    shift = (word > 0xFF).view(np.uint8) + (word > 0xFFFF) + (word > 0xFFFFFF)
    lengths = (word >> (shift << 3)).astype(np.int64)
    starts = (before + start // 4) * 4 + shift
    ends = starts + lengths + FRAMING_SIZE
    valid = _SHORT_HEADERS.take(lengths) == at_any_byte(buffer, "<u8")[starts + 4]
    valid &= (ends <= stop) & (lengths != 0)
    return (starts, ends) if valid.all() else (starts[valid], ends[valid])


def _medium_records(buffer: bytearray, start: int, stop: int) -> tuple[Array, Array]:
    """Spot records under 64 KiB by their length's six zero bytes. A few may be missed."""
    zero = np.frombuffer(buffer, np.uint8)[start : stop + 8] == 0
    two = zero[:-1] & zero[1:]
    likely = (two[2:-4] & two[4:-2] & two[6:]) > zero[:-7]
    # The byte before a length under 256 looks like a start too.
    starts = np.flatnonzero(likely[:-1] > likely[1:]) + start
    words = at_any_byte(buffer, "V12")[starts].view("<u4").reshape(-1, 3)
    ends = starts + words[:, 0] + FRAMING_SIZE
    valid = (length_checksums(words[:, 0]) == words[:, 2]) & (ends <= stop)
    return starts[valid], ends[valid]


def _all_checksums_hold(buffer: bytearray, ends: Array) -> bool:
    """Check every payload in one hardware pass. Overwrites the framing.

    Data followed by its own raw CRC leaves the register at 0. So unmask each stored checksum,
    and turn each header into bytes that start the register again.
    """
    footers, joints = ends - FOOTER_SIZE, np.zeros((len(ends), 4), "<u4")
    rotated = at_any_byte(buffer, "<u4")[footers] - np.uint32(MASK_DELTA)
    joints[:, 0], joints[:, 3] = ~(rotated >> 17 | rotated << 15), _RESTART
    at_any_byte(buffer, "V16")[footers] = joints.view("V16")[:, 0]
    return crc32c(memoryview(buffer)[HEADER_SIZE : ends[-1]]) == 0xFFFFFFFF


def first_payload(file: Source) -> bytes:
    """Return a file's first good payload, reading little. It is empty if there is none."""
    with suppress(OSError):  # The scan says what this means.
        head = file.read(0, min(file.size, _SHORT))
        end = record_end(head, 0, len(head)) or 0
        if frame(payload := head[HEADER_SIZE : end - FOOTER_SIZE]) == head[:end]:
            return payload
    limit = _SHORT
    while limit < 16 * max(file.size, _SHORT):
        for frames in scan([_Head(file, limit)]):
            if len(frames.begin):
                return frames.payload(0)
        limit *= 16
    return b""


class _Head:
    """The first bytes of a file."""

    def __init__(self, file: Source, limit: int) -> None:
        self.run, self.path, self.read = file.run, file.path, file.read
        self.size = min(file.size, limit)
