"""The records that describe a run: restart markers, and those of the HParams plugin."""

from collections.abc import Collection, Iterable
from functools import reduce
from itertools import takewhile
from typing import Any, NamedTuple

import attrs

from tfevents_py.core.format import hparams_codec
from tfevents_py.core.format.messages import tag_of
from tfevents_py.core.format.schema import EventMessage
from tfevents_py.core.kinds.hparams import PLUGIN, changed_names, combine
from tfevents_py.core.reading.sources.texts import from_text
from tfevents_py.core.reading.sources.values import Values as Values
from tfevents_py.records import Experiment, SessionStartInfo
from tfevents_py.records.config import HParams

# Every record of a plugin holds its name, as protobuf spells the field.
NEEDLES = tuple(bytes([0x0A, len(name)]) + name.encode() for name in (PLUGIN, "text"))
MARKER, PLACEHOLDER, TEXT = "marker", "placeholder", "text"
EXPERIMENT, START, END = "experiment", "session_start_info", "session_end_info"


class Note(NamedTuple):
    """The entry at `position` in its file. Only a `START` and a `TEXT` have `values`."""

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
    if data.plugin_name != PLUGIN and value.tensor.string_val:
        cells = [cell.decode(errors="replace") for cell in value.tensor.string_val]
        is_table = [dim.size for dim in value.tensor.tensor_shape.dim[1:]] == [2]
        rows = ["-|-", *map("|".join, zip(cells[::2], cells[1::2], strict=False))]
        values = from_text("\n".join(rows if is_table else cells))
        return Note(position, TEXT, event.wall_time, event.step, tag_of(value).encode(), values)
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
    given = hparams_codec.session_values(message) if kind == START else None
    return Note(position, kind, event.wall_time, event.step, content, given)


def add_note(notes: list[Note], note: Note) -> None:
    """Add a note to those of its file. A text that is merely kept up to date counts once."""
    if note.kind == TEXT:
        since_marker = takewhile(lambda other: other.kind != MARKER, reversed(notes))
        earlier = next((other for other in since_marker if other.kind == TEXT), None)
        if not note.values or (
            earlier and earlier.content == note.content and earlier.step < note.step
        ):
            return
        if earlier and earlier.content != note.content:  # Two texts describe one job.
            earlier.values.update(note.values | earlier.values)  # type: ignore[union-attr, operator]
            return
    notes.append(note)


@attrs.define
class Sessions:
    """The plugin's records and the config texts by run, whichever trial they belong to."""

    hparams: dict[str, Values] = attrs.Factory(dict)
    starts: dict[str, list[Note]] = attrs.Factory(dict)
    experiments: dict[str, list[Note]] = attrs.Factory(dict)
    texts: dict[str, list[Note]] = attrs.Factory(dict)

    def add(self, run: str, note: Note) -> None:
        if note.kind == TEXT:
            self.texts.setdefault(run, []).append(note)
        elif note.values is not None:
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
        self.texts |= other.texts

    def in_texts(self, runs: Iterable[str]) -> Values:
        """Return the hparams in the texts of some runs."""
        notes = (note for run in runs for note in self.texts.get(run, ()))
        return {name: x for note in notes for name, x in (note.values or {}).items()}

    def of(self, runs: Collection[str]) -> "Sessions":
        """Return the records of some runs."""
        columns: Any = self.hparams, self.starts, self.experiments, self.texts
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
    return hparams_codec.read_content(content)


def _merge_starts(old: SessionStartInfo, new: SessionStartInfo) -> SessionStartInfo:
    if changed_names(old.hparams, new.hparams):
        return new
    return old.replace(hparams=HParams(combine(old.hparams, new.hparams)))
