"""Gather entries as columns, with the bytes from which their records are built on request."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, cast

import numpy as np

from tfevents_py.core.arrays import Array
from tfevents_py.core.format.bulk.decode import Entries
from tfevents_py.core.format.bulk.labels import Label, Labels, PerLabel
from tfevents_py.core.format.framing import FRAMING_SIZE
from tfevents_py.core.format.messages import read_event, read_summary
from tfevents_py.core.format.schema import EventMessage, Message
from tfevents_py.core.reading.stream import read_payloads
from tfevents_py.core.storage import EventFile
from tfevents_py.core.storage.files import anchored
from tfevents_py.records import Event, SummaryMetadata, SummaryValue

_LARGE = 4096  # bytes in a record, from which on it is cheap to read it again by itself


def _column(dtype: type) -> Any:
    """Declare a column that is joined on first use, which frees its parts."""

    def joined(rows: "Rows") -> Array:
        return np.concatenate([np.empty(0, dtype), *rows.parts.pop(column.attrname)], dtype=dtype)

    column: Any = cached_property(joined)
    return column


class Rows:
    """A row for each entry. `keep` tells of which to keep the bytes: by default, of all.

    Once `room` bytes are held, large records stay in their files until they are asked for.
    """

    file: Array = _column(np.int32)  # index in `runs`
    label: Array = _column(np.int32)
    wall_time: Array = _column(np.float64)
    step: Array = _column(np.int64)
    value: Array = _column(np.float64)
    slot: Array = _column(np.int32)
    is_kept: Array = _column(bool)

    def __init__(
        self, keep: Callable[[Entries], Array] | None = None, room: float = math.inf
    ) -> None:
        self._room = room
        self.labels, self.runs = Labels(), list[str]()
        names = "file", "label", "wall_time", "step", "value", "slot", "is_kept"
        self.parts: dict[str | None, list[Array]] = {name: [] for name in names}
        self.keep, self._base = keep, 0
        self._files: object = None
        # For each window: its first row, some of its bytes, and where each row's lie in those.
        self._firsts = [0]
        self._pages: list[_Page | _Left | None] = []

    def __len__(self) -> int:
        return self._firsts[-1]

    def add(self, entries: Entries) -> None:
        frames, self.labels = entries.frames, entries.labels
        if frames.files is not self._files:
            self._files, self._base = frames.files, len(self.runs)
            self.runs += [file.run for file in frames.files]
        kept = self.keep(entries) if self.keep else np.ones(len(entries), bool)
        narrow = (entries.file + self._base).astype(np.int32), entries.label.astype(np.int32)
        columns = *narrow, entries.wall_time, entries.step, entries.value, entries.slot, kept
        for part, column in zip(self.parts.values(), columns, strict=True):
            part.append(column)
        self._firsts.append(len(self) + len(entries))
        self._pages.append(self._keep(entries, kept) if kept.any() else None)

    def _keep(self, entries: Entries, kept: Array) -> "_Page | _Left":
        frames = entries.frames
        begin, end = frames.begin.take(entries.record), frames.end.take(entries.record)
        sizes = (end - begin) * kept
        if self._room < 0 and sizes.sum() > _LARGE * np.count_nonzero(kept):
            own = cast(Sequence[EventFile], frames.files)
            file = entries.file
            files = {number: anchored(own[number]) for number in np.unique(file).tolist()}
            return _Left(files, file, frames.offsets(entries.record), sizes)
        # Little more of a window is held than the kept entries need.
        if 4 * sizes.sum() < len(frames.buffer):
            page = _joined(entries.payloads(np.flatnonzero(kept)), sizes)
        else:
            page = _Page(frames.buffer, begin.astype(np.int32), end.astype(np.int32))
        self._room -= len(page.data)
        return page

    def _page(self, number: int) -> "_Page":
        page = self._pages[number]
        assert page, "None of this window's bytes were kept."
        return page.read() if isinstance(page, _Left) else page

    def where(self, test: Callable[[Label], bool]) -> Array:
        """Tell which rows have a label that passes a test."""
        return PerLabel(test)(self.labels, self.label)

    def message(self, row: int) -> Message:
        number = bisect_right(self._firsts, row) - 1
        data, begin, end = self._page(number)
        row -= self._firsts[number]
        return EventMessage.FromString(bytes(data[begin[row] : end[row]]))

    def values(self, rows: Array) -> Iterator[tuple[int, Message, bytearray | None]]:
        """Yield each position in `rows`, its summary value and, if alone, its event's bytes."""
        order = rows.argsort(kind="stable")
        bounds = rows[order].searchsorted(self._firsts).tolist()
        for number, (low, high) in enumerate(pairwise(bounds)):
            if self._pages[number] and low < high:
                data, begins, ends = self._page(number)
                first, own, parsed = self._firsts[number], rows[order[low:high]], -1
                columns = order[low:high], begins[own - first], ends[own - first], self.slot[own]
                for position, begin, end, slot in zip(*(x.tolist() for x in columns), strict=True):
                    if begin != parsed:
                        parsed, payload = begin, data[begin:end]
                        values = EventMessage.FromString(bytes(payload)).summary.value
                    yield position, values[slot], payload if len(values) == 1 else None

    def event(self, row: int) -> Event:
        """Return a row's whole event."""
        return read_event(self.message(row), self.runs[self.file[row]])

    def summary(self, row: int) -> SummaryValue:
        """Return a row's summary value. One without metadata gets its tag's plugin."""
        summary = read_summary(self.message(row).summary.value[self.slot[row]])
        plugin = self.labels[self.label[row]].plugin
        if plugin and not (summary.metadata and summary.metadata.plugin_name):
            metadata = (summary.metadata or SummaryMetadata()).replace(plugin_name=plugin)
            return summary.replace(metadata=metadata)
        return summary

    def summaries(self, row: int) -> SummaryValue | tuple[SummaryValue, ...]:
        """Return the summary value of a row's event, or a tuple if it has several."""
        values = self.message(row).summary.value
        return self.summary(row) if len(values) == 1 else tuple(map(read_summary, values))


class _Page(NamedTuple):
    """Some bytes of a window. Row `i` of it has the payload `data[begin[i]:end[i]]`."""

    data: bytearray
    begin: Array
    end: Array


class _Left(NamedTuple):
    """Where each row of a window lies in its file. The size of one that isn't kept is 0."""

    files: dict[int, EventFile]
    file: Array
    offset: Array
    size: Array

    def read(self) -> _Page:
        payloads = list[bytes]()
        for number, file in self.files.items():
            rows = (self.file == number) & (self.size > 0)
            sizes = self.size[rows] + FRAMING_SIZE
            payloads += read_payloads(
                file, list(zip(self.offset[rows].tolist(), sizes.tolist(), strict=True))
            )
        return _joined(payloads, self.size)


def _joined(payloads: list[bytes], sizes: Array) -> _Page:
    end = sizes.cumsum()
    return _Page(bytearray().join(payloads), (end - sizes).astype(np.int32), end.astype(np.int32))
