"""Lift scalars out of many records at once.

Records that are equal outside their time, step and value bytes have one *shape*. Protobuf
decodes one record of each shape and confirms where its numbers lie. Every other record is then
compared with the shape byte for byte, so a hash only ever suggests a match.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from google.protobuf.message import DecodeError

from tfevents_py.format.bulk.labels import Labels
from tfevents_py.format.bulk.octets import Array, at_any_byte, spans
from tfevents_py.format.schema import EventMessage, Message

MAX_BODY = 1 << 14
_MAX_SHAPES = 1 << 16
_MAX_TABLE_BYTES = 1 << 24
_HINT_BYTES = 128
_ROUNDS = 4  # how many shapes may share a hint

_PREFIX_MASKS = (np.tri(_HINT_BYTES + 1, _HINT_BYTES, -1, np.uint8) * np.uint8(255)).view("<u8")
_WEIGHTS = np.cumprod(np.full(_HINT_BYTES // 8, 0x9E3779B97F4A7C15, np.uint64))
_STAMP = EventMessage(wall_time=1.0, step=1).SerializeToString()


class Lifted(NamedTuple):
    """Summary values: for each, its record, its place in that record, its label and number."""

    record: Array
    slot: Array | int
    label: Array
    value: Array


class Slot(NamedTuple):
    """A value in a shape: its label, and the offsets of its float32 and float64, or 0."""

    label: int
    single_at: int
    double_at: int


class Shapes:
    """The shapes met so far among summaries of up to `width` bytes. Shape 0 matches nothing."""

    def __init__(self, width: int, labels: Labels) -> None:
        self._width, self._labels = width, labels
        self._forget()

    def _forget(self) -> None:
        self._by_hint: dict[int, int] = {}
        self._patterns = np.ones((1, self._width // 8), "<u8")
        self._masks = np.zeros((1, self._width // 8), "<u8")
        self._lengths, self._first_slots, self._slot_counts = np.zeros((3, 1), np.int64)
        self._slots = np.zeros((3, 0), np.int64)

    def lift(
        self, buffer: bytearray, records: Array, body: Array, length: Array
    ) -> Iterator[Lifted]:
        """Yield the values of the records that have a shape. Their summaries start at `body`."""
        if len(self._by_hint) > _MAX_SHAPES or self._patterns.nbytes > _MAX_TABLE_BYTES:
            self._forget()
        words = at_any_byte(buffer, f"V{self._width}")[body].view("<u8").reshape(len(body), -1)
        hints = _hints(buffer, body, length, words)
        for _ in range(_ROUNDS):
            shape = self._suggest(buffer, hints, body, length)
            differences = words & self._masks.take(shape, axis=0)
            differences ^= self._patterns.take(shape, axis=0)
            matched = self._lengths.take(shape) == length
            if differences.any():
                matched[np.flatnonzero(differences != 0) // words.shape[1]] = False
            if matched.all():
                yield self._values(buffer, records, body, shape)
                return
            yield self._values(buffer, records[matched], body[matched], shape[matched])
            again = np.flatnonzero(~matched & (shape != 0))
            if not len(again):
                return
            records, body, length, words = records[again], body[again], length[again], words[again]
            hints = ~hints[again] * _WEIGHTS[0]

    def _suggest(self, buffer: bytearray, hints: Array, body: Array, length: Array) -> Array:
        """Return the shape that each hint suggests, learning those that are new."""
        codes, distinct = pd.factorize(hints)
        keys = distinct.tolist()
        if not self._by_hint.keys() >= set(keys):
            example = np.empty(len(keys), np.int64)
            example[codes] = np.arange(len(codes))
            bounds = zip(keys, body[example].tolist(), length[example].tolist(), strict=True)
            self._learn(
                {key: buffer[at : at + n] for key, at, n in bounds if key not in self._by_hint}
            )
        return np.array(list(map(self._by_hint.__getitem__, keys))).take(codes)

    def _learn(self, examples: dict[int, bytearray]) -> None:
        bodies: list[bytearray] = []
        masks, slots = [], []
        for hint, body in examples.items():
            found = _find_slots(bytes(body), self._labels)
            self._by_hint[hint] = len(self._lengths) + len(bodies) if found else 0
            if found:
                mask = bytearray(b"\xff" * len(body)).ljust(self._width, b"\0")
                for _, single_at, double_at in found:
                    for at, size in ((single_at, 4), (double_at, 8)):
                        if at:
                            mask[at : at + size] = bytes(size)
                bodies.append(body)
                masks.append(mask)
                slots.append(found)
        if not bodies:
            return
        new_masks = np.frombuffer(b"".join(masks), "<u8").reshape(len(masks), -1)
        padded = b"".join(body.ljust(self._width, b"\0") for body in bodies)
        new_patterns = np.frombuffer(padded, "<u8").reshape(len(masks), -1) & new_masks
        self._masks = np.concatenate([self._masks, new_masks])
        self._patterns = np.concatenate([self._patterns, new_patterns])
        self._lengths = np.append(self._lengths, list(map(len, bodies)))
        self._slot_counts = np.append(self._slot_counts, list(map(len, slots)))
        self._first_slots = self._slot_counts.cumsum() - self._slot_counts
        new_slots = np.array([slot for found in slots for slot in found]).T
        self._slots = np.concatenate([self._slots, new_slots], axis=1)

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
            if self._slots[2].any():
                double = at_any_byte(buffer, "<f8")[body + double_at]
                # As in `messages.simple_number`, a float64 counts only if it agrees.
                trusted = (double_at != 0) & ((double.astype("<f4") == single) | (single_at == 0))
                value = np.where(trusted, double, value)
        return Lifted(records, place, label, value)


def _hints(buffer: bytearray, body: Array, length: Array, words: Array) -> Array:
    """Hash each summary's length and its bytes up to the end of its first tag."""
    if words.shape[1] <= 16:
        tag_end = words.view(np.uint8)[:, 5].astype(np.int64) + 6
    else:
        # The lengths of the summary and of its first value may take two bytes each.
        octets, at = np.frombuffer(buffer, np.uint8), body + 1
        for _ in range(2):
            at = at + 2 + (octets[at] >> 7)
        tag_end = at - body + 1 + octets[at]
    count = min(words.shape[1], len(_WEIGHTS))
    size = np.minimum(tag_end, length)
    prefix = _PREFIX_MASKS[:, :count].take(size, axis=0, mode="clip")
    prefix &= words[:, :count]
    hints: Array = prefix @ _WEIGHTS[:count] + length.view(np.uint64)
    return hints


def _find_slots(body: bytes, labels: Labels) -> list[Slot] | None:
    """Find the numbers in a summary that holds only numbers, and have protobuf confirm them."""
    try:
        expected = EventMessage.FromString(body)
        if expected.wall_time or expected.step:
            return None
        probe, slots, position = bytearray(body), [], 0
        for value in expected.summary.value:
            offsets = {4: 0, 8: 0}
            for key, old, new in _swap_numbers(value):
                position = body.index(key + old, position) + len(key + old)
                offsets[len(old)] = position - len(old)
                probe[position - len(old) : position] = new
            if not any(offsets.values()):
                return None
            slots.append(Slot(labels.describe(value)[0], offsets[4], offsets[8]))
        expected.MergeFromString(_STAMP)
        confirmed = EventMessage.FromString(_STAMP + probe) == expected
    except (DecodeError, ValueError):
        return None
    return slots if confirmed else None


def _swap_numbers(value: Message) -> Iterator[tuple[bytes, bytes, bytes]]:
    """Change each of a value's numbers. Yield the bytes before it, and its old and new bytes."""

    def swap(number: float, code: str) -> tuple[bytes, bytes, float]:
        other = 1.5 if number != 1.5 else 2.5
        return struct.pack(code, number), struct.pack(code, other), other

    if value.HasField("simple_value"):
        old, new, value.simple_value = swap(value.simple_value, "<f")
        yield b"\x15", old, new
        if value.HasField("exact"):
            old, new, value.exact = swap(value.exact, "<d")
            yield b"\xc1\x3e", old, new
        return
    tensor = value.tensor
    if tensor.dtype not in (1, 2) or any(dim.size != 1 for dim in tensor.tensor_shape.dim):
        return
    code, items = ("<f", tensor.float_val) if tensor.dtype == 1 else ("<d", tensor.double_val)
    size = struct.calcsize(code)
    if len(old := tensor.tensor_content) == size:
        tensor.tensor_content = new = swap(struct.unpack(code, old)[0], code)[1]
        yield bytes([0x22, size]), old, new
    elif len(items) == 1 and not old:
        old, new, items[0] = swap(items[0], code)
        yield bytes([0x2A if tensor.dtype == 1 else 0x32, size]), old, new
