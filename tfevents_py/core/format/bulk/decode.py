"""Decode verified records into columns: by their shape where they have one, else by protobuf."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np
import pandas as pd
from google.protobuf.message import DecodeError

from tfevents_py.core.arrays import Array, firsts
from tfevents_py.core.format.bulk.byte_arrays import (
    STEP_KEY,
    SUMMARY_KEY,
    WALL_TIME_KEY,
    at_any_byte,
    read_varints,
)
from tfevents_py.core.format.bulk.labels import Label, Labels
from tfevents_py.core.format.bulk.scan import Frames
from tfevents_py.core.format.bulk.shapes import MAX_BODY, Lifted, Shapes
from tfevents_py.core.format.schema import EventMessage, Message
from tfevents_py.records.events import SESSION_STATUSES

_START = SESSION_STATUSES.index("start")
_WIDTHS = np.array([32, 48, 56, 64, 128, 384, 1024, 4096, MAX_BODY])
_NARROW = 64  # up to this width, padding costs less than splitting a window by width
_WIDTH_FOR_LENGTH = _WIDTHS[_WIDTHS.searchsorted(np.arange(MAX_BODY + 1))]


@attrs.define(eq=False)
class Entries:
    """A row for each summary value, and for each other event, in the order of the files."""

    frames: Frames
    labels: Labels
    record: Array  # index in `frames`
    slot: Array  # index among the event's summary values
    label: Array  # index in `labels`
    wall_time: Array
    step: Array
    value: Array  # NaN where there is no number
    lifted: Sequence[Lifted] = ()

    def __len__(self) -> int:
        return len(self.record)

    @property
    def file(self) -> Array:
        return self.frames.file.take(self.record)

    def pieces(self) -> tuple[Array, Array, Array]:
        """Return the first row, the number of rows, and the file, for each file with any."""
        if len(self.frames.pieces) == 1:
            starts = np.zeros(min(len(self), 1), np.int64)
        else:
            starts = firsts(self.file)
        counts = np.append(starts[1:], len(self))[: len(starts)] - starts
        return starts, counts, self.frames.file[self.record[starts]]

    def payloads(self, rows: Array) -> list[bytes]:
        """Return the bytes of some rows' events."""
        frames, records = self.frames, self.record[rows]
        bounds = map(slice, frames.begin[records].tolist(), frames.end[records].tolist())
        return list(map(bytes, map(frames.buffer.__getitem__, bounds)))

    def take(self, rows: Array | slice) -> Entries:
        """Return some of the rows."""
        columns = self.record, self.slot, self.label, self.wall_time, self.step, self.value
        taken: list[Any] = [column[rows] for column in columns]
        return Entries(self.frames, self.labels, *taken)

    def groups(self, rows: Array | slice = slice(None)) -> tuple[Array, list[tuple[int, Label]]]:
        """Number some rows by their file and label, as first met. Return those pairs too."""
        labels, width = self.labels, len(self.labels)
        codes, keys = pd.factorize(self.file[rows] * width + self.label[rows])
        return codes, [(key // width, labels[key % width]) for key in keys.tolist()]

    def shapes(self) -> Array:
        """Number the records, alike if they differ only in time, step and data. -1 is unknown."""
        shapes, used = np.full(len(self.frames.begin), -1), 0
        for part in self.lifted:
            if part.shape is not None and len(part.shape):
                shapes[part.record] = part.shape + used
                used += part.shape.max() + 1
        return shapes

    def summary(self, row: int) -> Message:
        """Return a row's summary value."""
        return self.message(row).summary.value[self.slot[row]]

    def message(self, row: int) -> Message:
        """Return the event that a row comes from."""
        return EventMessage.FromString(self.frames.payload(self.record[row]))


class Stamps(NamedTuple):
    """Each record's time and step, and where its summary begins, if it is laid out as `usual`."""

    wall_time: Array
    step: Array
    body: Array
    usual: Array


class Decoder:
    """Decodes window after window, remembering the labels and shapes that it has met."""

    def __init__(self) -> None:
        self.labels = Labels()
        self._shapes: dict[int, Shapes] = {}

    def decode(self, frames: Frames, stamps: Stamps) -> Entries:
        """Return the entries of a window, given what `read_stamps` found in it."""
        count = len(frames.begin)
        wall_time, step, body, usual = stamps
        parts = self._lift(frames, body, usual)
        if len(parts) == 1 and isinstance(parts[0].slot, int) and len(parts[0].record) == count:
            record, _, label, value, _ = parts[0]
            slot = np.zeros(count, np.int32)
            return Entries(frames, self.labels, record, slot, label, wall_time, step, value, parts)

        done = np.zeros(count, bool)
        for part in parts:
            done[part.record] = True
        if not done.all():
            parts.append(self._parse(frames, np.flatnonzero(~done), wall_time, step))

        counts = np.zeros(count, np.int64)
        for part in parts:
            counts += np.bincount(part.record, minlength=count)
        record, starts = np.arange(count).repeat(counts), counts.cumsum() - counts
        wall_time, step = wall_time.take(record), step.take(record)
        slot, label = np.zeros(len(record), np.int32), np.empty(len(record), np.int64)
        value = np.empty(len(record))
        for part in parts:
            rows = starts.take(part.record) + part.slot
            slot[rows], label[rows], value[rows] = part.slot, part.label, part.value
        return Entries(frames, self.labels, record, slot, label, wall_time, step, value, parts)

    def _lift(self, frames: Frames, body: Array, usual: Array) -> list[Lifted]:
        length = frames.end - body
        usual &= (length > 0) & (length <= MAX_BODY)
        widths = _WIDTH_FOR_LENGTH.take(length, mode="clip") * usual
        if (widest := widths.max(initial=0)) <= _NARROW:
            widths = usual * widest
        parts: list[Lifted] = []
        for width in _WIDTHS[widest >= _WIDTHS].tolist():
            if len(records := np.flatnonzero(widths == width)):
                if width not in self._shapes:
                    self._shapes[width] = Shapes(width, self.labels)
                shapes = self._shapes[width]
                parts += shapes.lift(frames.buffer, records, body[records], length[records])
        return parts

    def _parse(self, frames: Frames, records: Array, wall_time: Array, step: Array) -> Lifted:
        """Decode records one by one, filling in their `wall_time` and `step`."""
        rows: list[tuple[int, int, int, float]] = []
        labels = self.labels
        for record in records.tolist():
            try:
                event = EventMessage.FromString(frames.payload(record))
            except (DecodeError, UnicodeDecodeError):
                frames.reject(record, "the checksums hold, but the record is no event")
                continue
            wall_time[record], step[record] = event.wall_time, event.step
            what = event.WhichOneof("what") or ""
            if what == "summary" and (values := event.summary.value):
                for slot, value in enumerate(values):
                    rows.append((record, slot, *labels.describe(value)))
            else:
                if what == "session_log" and event.session_log.status == _START:
                    what = "start"
                rows.append((record, 0, labels.number(None, "", what), math.nan))
        table = np.array(rows, "i8,i8,i8,f8")
        return Lifted(table["f0"], table["f1"], table["f2"], table["f3"])


def read_stamps(frames: Frames) -> Stamps:
    """Read each record as a time, perhaps a step, and a summary. Say where that holds."""
    layout = np.dtype("u1,<f8,u1,<u8")
    heads = at_any_byte(frames.buffer, f"V{layout.itemsize}")[frames.begin].view(layout)
    has_step = heads["f2"] == STEP_KEY
    step, width = read_varints(heads["f3"] * has_step)
    body = frames.begin + (9 + (width + 1) * has_step)
    usual = (heads["f0"] == WALL_TIME_KEY) & (width > 0)
    usual &= np.frombuffer(frames.buffer, np.uint8).take(body) == SUMMARY_KEY
    return Stamps(heads["f1"].astype(np.float64), step, body, usual)
