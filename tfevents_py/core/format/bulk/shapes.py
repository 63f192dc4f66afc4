"""Decode many similar records at once.

Summaries that are equal outside their data have one *shape*. Protobuf decodes one of each shape,
and every other is compared with it byte for byte, so a hash only ever suggests a match.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from tfevents_py.core.arrays import Array, spans
from tfevents_py.core.format.bulk.byte_arrays import at_any_byte
from tfevents_py.core.format.bulk.labels import Labels
from tfevents_py.core.format.bulk.layouts import find_layout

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


class Shapes:
    """The shapes met so far among summaries of up to `width` bytes. Shape 0 stands for none."""

    def __init__(self, width: int, labels: Labels) -> None:
        self._width, self._labels = width, labels
        self._forget()

    def _forget(self) -> None:
        self._by_hint: dict[int, int] = {}
        self._sightings: dict[int, int] = {}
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
        codes, distinct = pd.factorize(hints)
        keys = distinct.tolist()
        shapes = list(map(self._by_hint.get, keys))
        if None in shapes:
            example, counts, examples = np.empty(len(keys), np.int64), np.bincount(codes), {}
            example[codes] = np.arange(len(codes))
            for code in [code for code, shape in enumerate(shapes) if shape is None]:
                key, row = keys[code], example.item(code)
                self._sightings[key] = seen = self._sightings.get(key, 0) + counts.item(code)
                if seen >= _WORTH_LEARNING:
                    examples[key] = bytes(
                        buffer[body.item(row) : body.item(row) + length.item(row)]
                    )
            self._learn(examples)
            shapes = [self._by_hint.get(key, 0) for key in keys]
        return np.array(shapes, np.int64).take(codes)

    def _learn(self, examples: dict[int, bytes]) -> None:
        layouts = {hint: find_layout(body, self._labels) for hint, body in examples.items()}
        usable = {hint: layout for hint, layout in layouts.items() if layout}
        self._by_hint |= dict.fromkeys(examples, 0)
        self._by_hint |= {hint: shape for shape, hint in enumerate(usable, len(self._lengths))}
        if not usable:
            return
        masks = self._rows([layout.mask for layout in usable.values()])
        patterns = self._rows([examples[hint] for hint in usable]) & masks
        self._masks = np.concatenate([self._masks, masks])
        self._patterns = np.concatenate([self._patterns, patterns])
        self._lengths = np.append(self._lengths, [len(examples[hint]) for hint in usable])
        self._slot_counts = np.append(self._slot_counts, [len(x.slots) for x in usable.values()])
        self._first_slots = self._slot_counts.cumsum() - self._slot_counts
        slots = np.array([slot for layout in usable.values() for slot in layout.slots]).T
        self._slots = np.ascontiguousarray(np.concatenate([self._slots, slots], axis=1))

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
        return Lifted(records, place, label, value)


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
