"""Read files once, into columns with a row for each summary value and each other event."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence

import attrs
import numpy as np

from tfevents_py.format.bulk.decode import Entries
from tfevents_py.format.bulk.labels import Label, Labels, PerLabel
from tfevents_py.format.bulk.octets import Array
from tfevents_py.format.schema import EventMessage, Message
from tfevents_py.reading.stream import read_entries, report_damage
from tfevents_py.records import Damage
from tfevents_py.storage import EventFile

Test = Callable[[Label], bool]

# Of the columns of `Rows`, in order.
_DTYPES = np.int32, np.int32, np.float64, np.int64, np.float64, np.int32, np.int32
# An axis of length 1, as protobuf spells it in a tensor's shape.
_UNIT_AXIS = re.compile(b"\x12\x02\x08\x01")


@attrs.define(eq=False)
class Rows:
    """Entries in reading order. A row's `source` is its place in `payloads`, or -1."""

    labels: Labels
    payloads: list[bytearray]
    file: Array
    label: Array
    wall_time: Array
    step: Array
    value: Array
    slot: Array
    source: Array

    def where(self, test: Test) -> Array:
        """Tell which rows have a label that passes a test."""
        return PerLabel(test)(self.labels, self.label)

    def event(self, row: int) -> Message:
        """Return the event of a row whose payload was kept."""
        return EventMessage.FromString(bytes(self.payloads[self.source[row]]))

    def summaries(self, rows: Array) -> Iterator[tuple[int, Message, bytearray | None]]:
        """Yield each position in `rows`, its summary value and, if alone, its event's bytes."""
        order, parsed = rows.argsort(kind="stable"), -1
        places = (column.tolist() for column in (self.source[rows[order]], self.slot[rows[order]]))
        for position, source, slot in zip(order.tolist(), *places, strict=True):
            if source != parsed:
                parsed = source
                values = EventMessage.FromString(bytes(self.payloads[source])).summary.value
            yield position, values[slot], self.payloads[source] if len(values) == 1 else None


def read_rows(files: Sequence[EventFile], keep: Test, *, floats: bool) -> Rows:
    """Read files, with the payloads of the labels to `keep`.

    Without `floats`, those of rank-0 float tensors may be left out: their `value` says it all.
    """
    damage: list[Damage] = []
    labels, payloads = Labels(), list[bytearray]()
    kept, is_number = PerLabel(keep), PerLabel(lambda label: label.form == "number")
    parts: list[list[Array]] = [[np.empty(0, dtype)] for dtype in _DTYPES]
    for entries in read_entries(files, damage):
        labels, source = entries.labels, np.full(len(entries), -1, np.int32)
        if (wanted := kept(labels, entries.label)).any():
            if not floats and (numbers := is_number(labels, entries.label)).any():
                wanted &= ~(numbers & _surely_floats(entries))
            records, source[wanted] = np.unique(entries.record[wanted], return_inverse=True)
            source[wanted] += len(payloads)
            frames = entries.frames
            bounds = map(slice, frames.begin[records].tolist(), frames.end[records].tolist())
            payloads += map(frames.buffer.__getitem__, bounds)
        narrow = entries.file.astype(np.int32), entries.label.astype(np.int32)
        columns = *narrow, entries.wall_time, entries.step, entries.value, entries.slot, source
        for part, column in zip(parts, columns, strict=True):
            part.append(column)
    report_damage(damage)
    # Popped, so that each column's parts are freed as it is joined.
    return Rows(labels, payloads, *[np.concatenate(parts.pop(0)) for _ in range(len(parts))])


def _surely_floats(entries: Entries) -> Array:
    """Tell, of tensors of one number, those that are neither integers nor arrays."""
    frames = entries.frames
    has_axis = np.zeros(len(frames.end) + 1, bool)
    hits = [match.start() for match in _UNIT_AXIS.finditer(frames.buffer)]
    has_axis[frames.end.searchsorted(hits, "right")] = True
    floats: Array = (entries.value != np.floor(entries.value)) & ~has_axis.take(entries.record)
    return floats
