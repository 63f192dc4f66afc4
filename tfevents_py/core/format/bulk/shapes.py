"""Decode many similar records at once.

Summaries that are equal outside their data have one *shape*. Protobuf decodes one of each shape,
and every other is compared with it byte for byte, so a hash only ever suggests a match.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from tfevents_py.core.arrays import Array, spans
from tfevents_py.core.format.bulk.byte_arrays import at_any_byte
from tfevents_py.core.format.bulk.labels import Labels
from tfevents_py.core.format.bulk.layouts import TAG_START, Family, Layout, find_layout

MAX_BODY = 1 << 14
_MAX_HINTS = 1 << 16
_MAX_TABLE_BYTES = 1 << 24
_HINT_BYTES = 128
_ROUNDS = 4  # how many shapes may share a hint
_WORTH_LEARNING = 6  # sightings; learning a shape costs as much as decoding so many records

# Item [word, size] keeps those of a word's bytes that are among the first `size`.
_PREFIX_MASKS = (
    (np.tri(_HINT_BYTES + 1, _HINT_BYTES, -1, np.uint8) * np.uint8(255)).view("<u8").T.copy()
)
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Lifted(NamedTuple):
    """Summary values: for each, its record, its place in that record, its label and number."""

    record: Array
    slot: Array | int
    label: Array
    value: Array
    shape: Array | None = None  # equal for the values of one shape, among these


class Shapes:
    """The shapes met so far among summaries of up to `width` bytes. Shape 0 stands for none."""

    def __init__(self, width: int, labels: Labels) -> None:
        self._width, self._labels = width, labels
        self._forget()

    def _forget(self) -> None:
        self._by_hint: dict[int, int] = {}
        self._index(np.zeros(1, np.uint64))
        self._sightings: dict[Hashable, int] = {}
        self._families: dict[Hashable, Family | None] = {}
        self._patterns = np.ones((1, self._width // 8), "<u8")
        self._masks = np.zeros((1, self._width // 8), "<u8")
        self._lengths, self._first_slots, self._slot_counts = np.zeros((3, 1), np.int64)
        self._slots = np.zeros((3, 0), np.int64)

    def lift(
        self, buffer: bytearray, records: Array, body: Array, length: Array
    ) -> Iterator[Lifted]:
        """Yield the values of the records that have a shape. Their summaries start at `body`."""
        if len(records) < 4 * _WORTH_LEARNING:
            return  # Protobuf is quicker with so few.
        hints = len(self._by_hint) + len(self._sightings)
        if hints > _MAX_HINTS or self._patterns.nbytes > _MAX_TABLE_BYTES:
            self._forget()
        words = _words(buffer, body, min(self._width, _HINT_BYTES))
        hint = _hints(words, length)
        for attempt in range(_ROUNDS):
            shape = self._suggest(buffer, hint, body, length)
            if not (known := shape != 0).all():
                records, body, length, hint, shape = (
                    x[known] for x in (records, body, length, hint, shape)
                )
                if not len(shape):
                    return
            if attempt or words.shape != (len(body), self._width // 8):
                words = _words(buffer, body, self._width)
            words &= self._masks.take(shape, axis=0)
            words ^= self._patterns.take(shape, axis=0)
            other = self._lengths.take(shape) != length
            if words.max():
                other[np.flatnonzero(words != 0) // words.shape[1]] = True
            if not other.any():
                yield self._values(buffer, records, body, shape)
                return
            yield self._values(buffer, records[~other], body[~other], shape[~other])
            records, body, length, hint = (
                records[other],
                body[other],
                length[other],
                ~hint[other] * _MIXER,
            )

    def _suggest(self, buffer: bytearray, hints: Array, body: Array, length: Array) -> Array:
        """Return the shape that each hint suggests, learning those that have become common."""
        shape = self._by_top_bits.take((hints >> self._shift).view(np.int64)).astype(np.int64)
        if len(rows := np.flatnonzero(self._hints.take(shape) != hints)):
            codes, distinct = pd.factorize(hints[rows])
            keys = distinct.tolist()
            if new := [code for code, key in enumerate(keys) if key not in self._by_hint]:
                example = np.empty(len(keys), np.int64)
                example[codes] = rows
                starts, stops = (x[example[new]].tolist() for x in (body, body + length))
                examples = map(bytes, map(buffer.__getitem__, map(slice, starts, stops)))
                counts = np.bincount(codes)[new].tolist()
                self._learn(zip(distinct[new].tolist(), examples, counts, strict=True))
            shape[rows] = np.array([self._by_hint.get(x, 0) for x in keys], np.int64).take(codes)
        return shape

    def _layout(self, hint: int, example: bytes, count: int) -> Layout | None:
        """Count the sightings of an unknown hint. Return its layout, if that is worth finding."""
        kin = len(example), example[:TAG_START]
        if (family := self._families.get(kin)) and (layout := family.layout(example)):
            return layout
        # The first of a family pays for the others, so all their sightings count for it.
        key = hint if kin in self._families else kin
        self._sightings[key] = seen = self._sightings.get(key, 0) + count
        if seen < _WORTH_LEARNING:
            return None
        self._by_hint[hint], layout = 0, find_layout(example, self._labels)
        if kin not in self._families:
            self._families[kin] = Family.of(example, layout, self._labels)
        return layout

    def _learn(self, sightings: Iterable[tuple[int, bytes, int]]) -> None:
        usable, examples = {}, {}
        for hint, example, count in sightings:
            if layout := self._layout(hint, example, count):
                usable[hint], examples[hint] = layout, example
        if not usable:
            return
        self._by_hint |= {hint: shape for shape, hint in enumerate(usable, len(self._lengths))}
        self._index(np.append(self._hints, np.array(list(usable), np.uint64)))
        masks = self._rows([layout.mask for layout in usable.values()])
        patterns = self._rows([examples[hint] for hint in usable]) & masks
        self._masks = np.concatenate([self._masks, masks])
        self._patterns = np.concatenate([self._patterns, patterns])
        self._lengths = np.append(self._lengths, [len(examples[hint]) for hint in usable])
        self._slot_counts = np.append(self._slot_counts, [len(x.slots) for x in usable.values()])
        self._first_slots = self._slot_counts.cumsum() - self._slot_counts
        slots = np.array([slot for layout in usable.values() for slot in layout.slots]).T
        self._slots = np.ascontiguousarray(np.concatenate([self._slots, slots], axis=1))

    def _index(self, hints: Array) -> None:
        """Let a hint's top bits give its shape. Of the few that share them, `_by_hint` tells."""
        bits = min(len(hints).bit_length() + 8, 20)
        self._hints, self._shift = hints, np.uint64(64 - bits)
        self._by_top_bits = np.zeros(1 << bits, np.int32)
        self._by_top_bits[hints[1:] >> self._shift] = np.arange(1, len(hints))

    def _rows(self, items: Sequence[bytes | bytearray]) -> Array:
        padded = b"".join(item.ljust(self._width, b"\0") for item in items)
        return np.frombuffer(padded, "<u8").reshape(len(items), -1)

    def _values(self, buffer: bytearray, records: Array, body: Array, shape: Array) -> Lifted:
        slots = self._first_slots.take(shape)
        place: Array | int = 0
        if self._slot_counts.max() > 1:
            counts = self._slot_counts.take(shape)
            place = spans(np.zeros_like(counts), counts)
            records, body = records.repeat(counts), body.repeat(counts)
            slots = slots.repeat(counts) + place
        label, single_at, double_at = (column.take(slots) for column in self._slots)
        single = at_any_byte(buffer, "<f4")[body + single_at]
        with np.errstate(over="ignore", invalid="ignore"):
            value = single.astype(np.float64)
            if not self._slots[1].all():
                value[single_at == 0] = np.nan
            if self._slots[2].any():
                double = at_any_byte(buffer, "<f8")[body + double_at]
                # As in `messages.simple_number`, a float64 counts only if it agrees.
                trusted = (double_at != 0) & ((double.astype("<f4") == single) | (single_at == 0))
                value = np.where(trusted, double, value)
        return Lifted(records, place, label, value, slots)


def _words(buffer: bytearray, body: Array, width: int) -> Array:
    words: Array = at_any_byte(buffer, f"V{width}")[body].view("<u8").reshape(-1, width // 8)
    return words


def _hints(words: Array, length: Array) -> Array:
    """Hash each summary's length and its bytes up to the end of its first tag."""
    raw = words.view(np.uint8)
    tag_end: Array = raw[:, 5] + np.int64(6)
    if length.max() > 129:
        # The lengths of the summary and of its first value may take two bytes each.
        at = 5 + (length > 129) + (np.where(length > 129, raw[:, 4], 0) >> 7)
        tag_end = raw[np.arange(len(at)), at] + at + 1
    size = np.minimum(tag_end, length)
    hints = length.astype(np.uint64) * _MIXER
    for word in range(min(-(-size.max() // 8), words.shape[1])):
        hints ^= hints >> np.uint64(29)
        hints += words[:, word] & _PREFIX_MASKS[word].take(size, mode="clip")
        hints *= _MIXER
    return hints
