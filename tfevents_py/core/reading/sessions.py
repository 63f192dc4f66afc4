"""The records that describe a run: restart markers, and those of the HParams plugin."""

from collections.abc import Collection
from functools import reduce
from typing import Any, NamedTuple, TypeAlias

import attrs

from tfevents_py.core.format import hparams_codec
from tfevents_py.core.format.messages import tag_of
from tfevents_py.core.format.schema import EventMessage
from tfevents_py.core.kinds.hparams import PLUGIN, changed_names, combine
from tfevents_py.records import Experiment, SessionStartInfo
from tfevents_py.records.config import HParam, HParams

Values: TypeAlias = dict[str, HParam]

# Every record of the plugin holds these bytes: its name, as protobuf spells the field.
NEEDLE = bytes([0x0A, len(PLUGIN)]) + PLUGIN.encode()
MARKER, PLACEHOLDER = "marker", "placeholder"
EXPERIMENT, START, END = "experiment", "session_start_info", "session_end_info"


class Note(NamedTuple):
    """The entry at `position` in its file. Only a `START` has `values`."""

    position: int
    kind: str
    time: float
    step: int
    content: bytes = b""
    values: Values | None = None


def read_note(payload: bytes, slot: int, position: int) -> Note:
    event = EventMessage.FromString(payload)
    if not event.summary.value:
        return Note(position, MARKER, event.wall_time, event.step)
    value = event.summary.value[slot]
    data = value.metadata.plugin_data
    if data.plugin_name != PLUGIN:
        return Note(
            position,
            PLACEHOLDER if tag_of(value) == "hp_metric" else "",
            event.wall_time,
            event.step,
        )
    content = data.content
    message = hparams_codec.parse(content)
    kind = message.WhichOneof("data") or ""
    values = hparams_codec.session_values(message) if kind == START else None
    return Note(position, kind, event.wall_time, event.step, content, values)


@attrs.define
class Sessions:
    """The plugin's records by run, in reading order, whichever trial they belong to."""

    hparams: dict[str, Values] = attrs.Factory(dict)
    starts: dict[str, list[Note]] = attrs.Factory(dict)
    experiments: dict[str, list[Note]] = attrs.Factory(dict)

    def add(self, run: str, note: Note) -> None:
        if note.values is not None:
            before = self.hparams.get(run)
            self.hparams[run] = combine(before, note.values) if before else note.values
            self.starts.setdefault(run, []).append(note)
        elif note.kind == EXPERIMENT:
            self.experiments.setdefault(run, []).append(note)

    def update(self, other: "Sessions") -> None:
        """Take in the records of other runs."""
        self.hparams |= other.hparams
        self.starts |= other.starts
        self.experiments |= other.experiments

    def of(self, runs: Collection[str]) -> "Sessions":
        """Return the records of some runs."""
        columns: Any = self.hparams, self.starts, self.experiments
        return Sessions(*({run: x[run] for run in runs if run in x} for x in columns))

    def start(self, run: str) -> SessionStartInfo:
        """Return a run's start records as one."""
        starts: list[SessionStartInfo] = [decoded(note.content) for note in self.starts[run]]
        return reduce(_merge_starts, starts)

    def declared(self) -> list[Experiment]:
        """Return the distinct experiment records."""
        contents = (note.content for notes in self.experiments.values() for note in notes)
        return list(map(decoded, dict.fromkeys(contents)))


def decoded(content: bytes) -> Any:
    return hparams_codec.decode(hparams_codec.parse(content))


def _merge_starts(old: SessionStartInfo, new: SessionStartInfo) -> SessionStartInfo:
    if changed_names(old.hparams, new.hparams):
        return new
    return old.replace(hparams=HParams(combine(old.hparams, new.hparams)))
