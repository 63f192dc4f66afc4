"""Gather the HParams plugin's records, without decoding the records around them."""

from __future__ import annotations

from contextlib import suppress
from functools import reduce
from typing import Any

import attrs
from google.protobuf.message import DecodeError

from tfevents_py.errors import DamageError
from tfevents_py.format import hparams as codec
from tfevents_py.format.bulk.decode import parse_event
from tfevents_py.format.bulk.scan import Frames
from tfevents_py.format.schema import EventMessage
from tfevents_py.records import Experiment, SessionEndInfo, SessionStartInfo
from tfevents_py.records.config import HParam, HParams
from tfevents_py.records.events import SESSION_STATUSES
from tfevents_py.summaries.hparams import PLUGIN, changed_names, combine

# Every record of the plugin holds these bytes: its name, as protobuf spells the field.
_NEEDLE = bytes([0x0A, len(PLUGIN)]) + PLUGIN.encode()


@attrs.define
class Sessions:
    """The plugin's records by run, in reading order. Most are decoded only on request."""

    hparams: dict[str, dict[str, HParam]] = attrs.Factory(dict)
    starts: dict[str, list[bytes]] = attrs.Factory(dict)
    ends: dict[str, list[bytes]] = attrs.Factory(dict)
    experiments: dict[str, list[bytes]] = attrs.Factory(dict)
    # The runs whose hparams were replaced: the time of the `resume(0)` just before, if any.
    replaced: dict[str, float | None] = attrs.Factory(dict)

    def add(self, frames: Frames) -> None:
        """Take in a window's records."""
        buffer, hits = frames.buffer, []
        position = buffer.find(_NEEDLE)
        while position >= 0:
            hits.append(position)
            position = buffer.find(_NEEDLE, position + 1)
        for record in dict.fromkeys(frames.end.searchsorted(hits, "right").tolist()):
            if record < len(frames.end) and (event := parse_event(frames, record)) is not None:
                run = frames.files[frames.file[record]].run
                for value in event.summary.value:
                    data = value.metadata.plugin_data
                    try:
                        if data.plugin_name == PLUGIN and self._add_content(run, data.content):
                            self.replaced[run] = _fresh_start(frames, record)
                    except DamageError:
                        frames.reject(record, "an hparams record that can't be decoded")

    def update(self, other: Sessions) -> None:
        """Take in the records of other runs."""
        for name, runs in attrs.asdict(other, recurse=False).items():
            getattr(self, name).update(runs)

    def start(self, run: str) -> SessionStartInfo:
        """Return a run's start records as one."""
        starts: list[SessionStartInfo] = _decoded(self.starts[run])
        return reduce(_merge_starts, starts)

    def end(self, run: str) -> SessionEndInfo | None:
        """Return a run's last end record."""
        return _decoded(self.ends[run][-1:])[0] if run in self.ends else None

    def declared(self) -> list[Experiment]:
        """Return the distinct experiment records."""
        return _decoded(list(dict.fromkeys(c for run in self.experiments.values() for c in run)))

    def _add_content(self, run: str, content: bytes) -> bool:
        """Take in a record, and tell whether it replaces the run's hparams."""
        message = codec.parse(content)
        kind = message.WhichOneof("data")
        if kind != "session_start_info":
            if kind:
                runs = self.experiments if kind == "experiment" else self.ends
                runs.setdefault(run, []).append(content)
            return False
        before, values = self.hparams.get(run), codec.session_values(message)
        self.hparams[run] = combine(before, values) if before else values
        self.starts.setdefault(run, []).append(content)
        return bool(before and changed_names(before, values))


def _fresh_start(frames: Frames, record: int) -> float | None:
    """Return the time of a marker, just before a record, that starts its run again from step 0."""
    if record and frames.file[record - 1] == frames.file[record]:
        with suppress(DecodeError, UnicodeDecodeError):
            before = EventMessage.FromString(frames.payload(record - 1))
            if before.session_log.status == SESSION_STATUSES.index("start") and before.step <= 0:
                return float(before.wall_time)
    return None


def _decoded(contents: list[bytes]) -> list[Any]:
    return [codec.decode(codec.parse(content)) for content in contents]


def _merge_starts(old: SessionStartInfo, new: SessionStartInfo) -> SessionStartInfo:
    if changed_names(old.hparams, new.hparams):
        return new
    return old.replace(hparams=HParams(combine(old.hparams, new.hparams)))
