"""Copy the kept entries: byte for byte where possible, else through protobuf."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from tfevents_py.core.arrays import Array, firsts
from tfevents_py.core.format import (
    FOOTER_SIZE,
    HEADER_SIZE,
    Message,
    hparams_codec,
    message_frame,
    tag_of,
)
from tfevents_py.core.kinds.hparams import PLUGIN
from tfevents_py.core.reading import Entries, PerLabel, Values, Window
from tfevents_py.errors import DamageError
from tfevents_py.records.config import HParams


class Copier:
    """Takes windows in order. The files that are `settled` lose their versions and markers.

    Their start records get the `hparams` of their run's trial, so that no reader cuts them again.
    """

    def __init__(
        self, rename: Mapping[str, str], settled: set[int], hparams: Mapping[str, Values]
    ) -> None:
        self._rename, self._settled, self._hparams = rename, settled, hparams
        self._is_edited = PerLabel(lambda label: label.tag in rename or label.plugin == PLUGIN)
        self._is_history = PerLabel(lambda label: label.form in ("file_version", "start"))
        self._met = np.zeros(0, bool)
        # By series, the metadata of a first value that was left out. Later ones may have none.
        self._metadata: dict[int, Message] = {}
        self._values: Values | None = None
        self._last_time = 0.0

    def copy(self, window: Window, series: Array, kept: Array) -> Iterator[tuple[int, str, bytes]]:
        """Yield each file and run in a window, and the records for their copy."""
        framed = memoryview(window.entries.frames.framed())
        self._met = np.pad(self._met, (0, max(series.max() + 1 - len(self._met), 0)))
        bounds = [*firsts(window.file, window.run).tolist(), len(kept)]
        for rows in map(slice, bounds, bounds[1:]):
            if window.group[rows.start] < 0:
                continue
            file, run = window.file.item(rows.start), window.runs[window.run[rows.start]]
            entries, self._values = window.entries.take(rows), None
            if file in self._settled:
                kept[rows] &= ~self._is_history(entries.labels, entries.label)
                self._values = self._hparams[run]
            yield file, run, b"".join(self._parts(entries, series[rows], kept[rows], framed))

    def _parts(
        self, entries: Entries, series: Array, kept: Array, framed: memoryview
    ) -> Iterator[bytes | memoryview]:
        times = self._mended_times(entries.wall_time)
        inherited = self._moved_metadata(entries, series, kept)
        changed = ~kept | np.isnan(entries.wall_time)
        changed |= self._is_edited(entries.labels, entries.label)
        changed[list(inherited)] = True
        rows = np.flatnonzero(entries.slot == 0)  # each record's first row
        wanted = np.logical_or.reduceat(kept, rows)
        edited = np.logical_or.reduceat(changed, rows)[wanted]
        rows = rows[wanted]
        starts = entries.frames.begin[entries.record[rows]] - HEADER_SIZE
        ends = entries.frames.end[entries.record[rows]] + FOOTER_SIZE
        # Neighbours that stay as they are go in one piece.
        opens = edited | np.roll(edited, 1) | (starts != np.roll(ends, 1))
        columns = rows[opens], edited[opens], starts[opens], ends[np.roll(opens, -1)]
        for row, edit, start, end in zip(*(column.tolist() for column in columns), strict=True):
            yield self._edit(entries, row, kept, inherited, times) if edit else framed[start:end]

    def _mended_times(self, times: Array) -> Array:
        """Give a record whose time is NaN that of the one before."""
        known = np.append(self._last_time, times)
        if np.isnan(times).any():
            known = known[np.maximum.accumulate(np.arange(len(known)) * ~np.isnan(known))]
        self._last_time = known[-1]
        return known[1:]

    def _moved_metadata(self, entries: Entries, series: Array, kept: Array) -> dict[int, Message]:
        """Return the rows that now come first in their series, with the metadata they inherit."""
        new = np.flatnonzero(~self._met[series])
        self._met[series[new]] = True
        for row in new[np.unique(series[new], return_index=True)[1]].tolist():
            if not kept[row] and entries.labels[entries.label[row]].tag is not None:
                value = entries.summary(row)
                if value.HasField("metadata"):
                    # A copy, or it would keep the whole event in memory.
                    metadata = type(value.metadata).FromString(value.metadata.SerializeToString())
                    self._metadata[int(series[row])] = metadata
        if not self._metadata:
            return {}
        rows = np.flatnonzero(kept & np.isin(series, list(self._metadata)))
        numbers, places = np.unique(series[rows], return_index=True)
        inherited = map(self._metadata.pop, numbers.tolist())
        return dict(zip(rows[places].tolist(), inherited, strict=True))

    def _edit(
        self, entries: Entries, row: int, kept: Array, inherited: dict[int, Message], times: Array
    ) -> bytes:
        """Return the record that starts at a row. Protobuf keeps unknown fields."""
        event = entries.message(row)
        if math.isnan(event.wall_time):
            event.wall_time = times[row]
        values = event.summary.value
        count = len(values)
        for slot in reversed(range(count)):
            if not kept[row + slot] or not self._edit_value(
                values[slot], inherited.get(row + slot)
            ):
                del values[slot]
        return message_frame(event, "event") if values or not count else b""

    def _edit_value(self, value: Message, inherited: Message | None) -> bool:
        """Change a summary value in place, and tell whether it is fit to keep."""
        if inherited is not None and not value.metadata.plugin_data.plugin_name:
            value.metadata.MergeFrom(inherited)
        elif inherited is not None:
            for name in ("display_name", "description"):
                setattr(
                    value.metadata, name, getattr(inherited, name) or getattr(value.metadata, name)
                )
        data = value.metadata.plugin_data
        if data.plugin_name != PLUGIN:
            if new := self._rename.get(tag_of(value)):
                value.tag = new
            return True
        try:
            message = hparams_codec.parse(data.content)
        except DamageError:
            return False
        if self._values is not None and message.HasField("session_start_info"):
            start: Any = hparams_codec.decode(message)
            if start.hparams != self._values:
                data.content = hparams_codec.encode(start.replace(hparams=HParams(self._values)))
        for metric in message.experiment.metric_infos:
            if new := self._rename.get(metric.name.tag):
                metric.name.tag = new
                data.content = message.SerializeToString()
        return True
