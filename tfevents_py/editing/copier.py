"""Copy one run's kept entries: byte for byte where possible, else through protobuf."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping

import numpy as np

from tfevents_py.errors import DamageError
from tfevents_py.format import hparams as codec
from tfevents_py.format.bulk.decode import Entries
from tfevents_py.format.bulk.labels import PerLabel
from tfevents_py.format.bulk.octets import Array
from tfevents_py.format.framing import FOOTER_SIZE, HEADER_SIZE
from tfevents_py.format.messages import FILE_VERSION, message_frame, tag_of
from tfevents_py.format.schema import EventMessage, Message
from tfevents_py.summaries.hparams import PLUGIN


class Copier:
    """Takes a run's windows in order.

    Readers tell a restart by when each file began and ended, so both times outlive any cut.
    """

    def __init__(self, rename: Mapping[str, str], file_count: int, series_count: int) -> None:
        self._rename = rename
        self._is_edited = PerLabel(lambda label: label.tag in rename or label.plugin == PLUGIN)
        self._begun = np.zeros(file_count, bool)
        self._ended, self._ends_now = np.full((2, file_count), -np.inf)
        self._met = np.zeros(series_count, bool)
        # By series, the metadata of a first value that was left out. Later ones may have none.
        self._heirlooms: dict[int, Message] = {}
        self._last_time = 0.0

    def copy(self, entries: Entries, series: Array, kept: Array) -> Iterator[tuple[int, bytes]]:
        """Yield the index of each file in the window, and the records for its copy."""
        file, framed = entries.file, memoryview(entries.frames.framed())
        bounds = np.flatnonzero(np.diff(file, prepend=-1, append=-1)).tolist()
        for rows in map(slice, bounds, bounds[1:]):
            index = int(file[rows.start])
            parts = self._parts(index, entries.take(rows), series[rows], kept[rows], framed)
            yield index, b"".join(parts)

    def closing(self, index: int) -> bytes:
        """Return an empty event at the time when a file ended, if its copy would end sooner."""
        if len(self._ended) == 1 or self._ends_now[index] >= self._ended[index]:
            return b""
        return message_frame(EventMessage(wall_time=self._ended[index]), "event")

    def _parts(
        self, index: int, entries: Entries, series: Array, kept: Array, framed: memoryview
    ) -> Iterator[bytes | memoryview]:
        times = self._mended_times(entries.wall_time)
        self._ended[index] = np.fmax.reduce(entries.wall_time, initial=self._ended[index])
        self._ends_now[index] = times.max(initial=self._ends_now[index], where=kept)
        if not self._begun[index] and not kept[0]:
            yield message_frame(
                EventMessage(wall_time=times[0], file_version=FILE_VERSION), "event"
            )
        self._begun[index] = True

        heirs = self._find_heirs(entries, series, kept)
        changed = ~kept | np.isnan(entries.wall_time)
        changed |= self._is_edited(entries.labels, entries.label)
        changed[list(heirs)] = True
        firsts = np.flatnonzero(entries.slot == 0)  # each record's first row
        wanted = np.logical_or.reduceat(kept, firsts)
        edited = np.logical_or.reduceat(changed, firsts)[wanted]
        firsts = firsts[wanted]
        starts = entries.frames.begin[entries.record[firsts]] - HEADER_SIZE
        ends = entries.frames.end[entries.record[firsts]] + FOOTER_SIZE
        # Neighbours that stay as they are go in one piece.
        opens = edited | np.roll(edited, 1) | (starts != np.roll(ends, 1))
        columns = firsts[opens], edited[opens], starts[opens], ends[np.roll(opens, -1)]
        for row, edit, start, end in zip(*(column.tolist() for column in columns), strict=True):
            yield self._edit(entries, row, kept, heirs, times) if edit else framed[start:end]

    def _mended_times(self, times: Array) -> Array:
        """Give a record whose time is NaN that of the one before."""
        known = np.append(self._last_time, times)
        if np.isnan(times).any():
            known = known[np.maximum.accumulate(np.arange(len(known)) * ~np.isnan(known))]
        self._last_time = known[-1]
        return known[1:]

    def _find_heirs(self, entries: Entries, series: Array, kept: Array) -> dict[int, Message]:
        """Return the rows that now come first in their series, with the metadata they inherit."""
        new = np.flatnonzero(~self._met[series])
        self._met[series[new]] = True
        for row in new[np.unique(series[new], return_index=True)[1]].tolist():
            if not kept[row] and entries.labels[entries.label[row]].tag is not None:
                value = entries.summary(row)
                if value.HasField("metadata"):
                    # A copy, or it would keep the whole event in memory.
                    metadata = type(value.metadata).FromString(value.metadata.SerializeToString())
                    self._heirlooms[int(series[row])] = metadata
        rows = np.flatnonzero(kept & np.isin(series, list(self._heirlooms)))
        numbers, places = np.unique(series[rows], return_index=True)
        heirlooms = map(self._heirlooms.pop, numbers.tolist())
        return dict(zip(rows[places].tolist(), heirlooms, strict=True))

    def _edit(
        self, entries: Entries, row: int, kept: Array, heirs: dict[int, Message], times: Array
    ) -> bytes:
        """Return the record that starts at a row. Protobuf keeps unknown fields."""
        event = entries.message(row)
        if math.isnan(event.wall_time):
            event.wall_time = times[row]
        values = event.summary.value
        count = len(values)
        for slot in reversed(range(count)):
            if not kept[row + slot] or not self._edit_value(values[slot], heirs.get(row + slot)):
                del values[slot]
        return message_frame(event, "event") if values or not count else b""

    def _edit_value(self, value: Message, heirloom: Message | None) -> bool:
        """Change a summary value in place, and tell whether it is fit to keep."""
        if heirloom is not None and not value.metadata.plugin_data.plugin_name:
            value.metadata.MergeFrom(heirloom)
        elif heirloom is not None:
            for name in ("display_name", "description"):
                setattr(
                    value.metadata, name, getattr(heirloom, name) or getattr(value.metadata, name)
                )
        data = value.metadata.plugin_data
        if data.plugin_name != PLUGIN:
            if new := self._rename.get(tag_of(value)):
                value.tag = new
            return True
        try:
            message = codec.parse(data.content)
        except DamageError:
            return False
        for metric in message.experiment.metric_infos:
            if new := self._rename.get(metric.name.tag):
                metric.name.tag = new
                data.content = message.SerializeToString()
        return True
