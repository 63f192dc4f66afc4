"""Keep entries as bytes, and build their records on request."""

from __future__ import annotations

import numpy as np

from tfevents_py.format.bulk.decode import Entries
from tfevents_py.format.messages import read_event, read_summary
from tfevents_py.format.schema import EventMessage, Message
from tfevents_py.records import Event, SummaryMetadata, SummaryValue


class Page:
    """Some entries of one window. It holds on to little more of the window than they need."""

    def __init__(self, entries: Entries) -> None:
        frames, file = entries.frames, entries.file
        self.runs = [each.run for each in frames.files[file[0] : file[-1] + 1]]
        self.run = (file - file[0]).astype(np.int32)  # index in `runs`
        self.labels, self.label = entries.labels, entries.label.astype(np.int32)
        self.step, self.value, self._slot = entries.step, entries.value, entries.slot
        self.wall_time = entries.wall_time
        begin, end = frames.begin.take(entries.record), frames.end.take(entries.record)
        self._data: bytes | bytearray = frames.buffer
        if 4 * (end - begin).sum() < len(frames.buffer):
            bounds = zip(begin.tolist(), end.tolist(), strict=True)
            self._data = b"".join([frames.buffer[start:stop] for start, stop in bounds])
            lengths = end - begin
            begin, end = lengths.cumsum() - lengths, lengths.cumsum()
        self._begin, self._end = begin.astype(np.int32), end.astype(np.int32)

    def __len__(self) -> int:
        return len(self.label)

    def event(self, row: int) -> Event:
        """Return a row's whole event."""
        return read_event(self._message(row), self.runs[self.run[row]])

    def summary(self, row: int) -> SummaryValue:
        """Return a row's summary value. One without metadata gets its tag's plugin."""
        summary = read_summary(self._message(row).summary.value[self._slot[row]])
        plugin = self.labels[self.label[row]].plugin
        if plugin and not (summary.metadata and summary.metadata.plugin_name):
            metadata = (summary.metadata or SummaryMetadata()).replace(plugin_name=plugin)
            return summary.replace(metadata=metadata)
        return summary

    def summaries(self, row: int) -> SummaryValue | tuple[SummaryValue, ...]:
        """Return the summary value of a row's event, or a tuple if it has several."""
        values = self._message(row).summary.value
        return self.summary(row) if len(values) == 1 else tuple(map(read_summary, values))

    def _message(self, row: int) -> Message:
        return EventMessage.FromString(bytes(self._data[self._begin[row] : self._end[row]]))
