"""One file's events as records with the attributes of TensorBoard's own."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import attrs
import numpy as np
from google.protobuf.message import DecodeError

from tfevents_py.core.format import Message
from tfevents_py.core.kinds.hparams import PLUGIN
from tfevents_py.core.reading import Label
from tfevents_py.core.storage import EventFile
from tfevents_py.tbparse.event_types import EVENT_TYPES, is_tensor
from tfevents_py.tbparse.log import Log, Test


@attrs.frozen
class Dim:
    size: int


@attrs.frozen
class TensorShapeProto:
    dim: list[Dim]


@attrs.frozen
class TensorProto:
    """A tensor as stored, which `make_ndarray` of TensorFlow or TensorBoard accepts."""

    tensor_shape: TensorShapeProto
    dtype: int
    tensor_content: bytes
    float_val: list[float]
    double_val: list[float]
    int_val: list[int]
    string_val: list[bytes]
    scomplex_val: list[float]
    int64_val: list[int]
    bool_val: list[bool]
    dcomplex_val: list[float]
    half_val: list[int]
    uint32_val: list[int]
    uint64_val: list[int]


@attrs.frozen
class HistogramValue:
    min: float
    max: float
    num: float
    sum: float
    sum_squares: float
    bucket_limit: list[float]
    bucket: list[float]


@attrs.frozen
class RawEvent:
    wall_time: float
    step: int


@attrs.frozen
class ScalarEvent(RawEvent):
    value: float


@attrs.frozen
class TensorEvent(RawEvent):
    tensor_proto: TensorProto


@attrs.frozen
class HistogramEvent(RawEvent):
    histogram_value: HistogramValue


@attrs.frozen
class ImageEvent(RawEvent):
    encoded_image_string: bytes
    width: int
    height: int


@attrs.frozen
class AudioEvent(RawEvent):
    encoded_audio_string: bytes
    content_type: str
    sample_rate: float
    length_frames: int


def _filled(kind: Any, message: Message, *given: object) -> Any:
    """Build a record from its first fields, and the message's fields that are named as the rest."""
    rest = (getattr(message, each.name) for each in attrs.fields(kind)[len(given) :])
    return kind(*given, *(x if isinstance(x, bytes | str | int | float) else list(x) for x in rest))


def _tensor_event(value: Message, wall_time: float, step: int) -> TensorEvent:
    shape = TensorShapeProto([Dim(dim.size) for dim in value.tensor.tensor_shape.dim])
    return TensorEvent(wall_time, step, _filled(TensorProto, value.tensor, shape))


# Each builds a raw event from a summary value, a wall time and a step.
_BUILDERS: dict[str, Callable[[Message, float, int], Any]] = {
    "images": lambda value, *stamp: _filled(ImageEvent, value.image, *stamp),
    "audio": lambda value, *stamp: _filled(AudioEvent, value.audio, *stamp),
    "histograms": lambda x, time, step: HistogramEvent(
        time, step, _filled(HistogramValue, x.histo)
    ),
    "tensors": _tensor_event,
    "hparams": lambda value, *stamp: value.metadata.plugin_data.content,
    "text": _tensor_event,
}
# Raw events go by how they are stored: a TensorFlow 2 scalar is a tensor and nothing else.
_TESTS: dict[str, Test] = {name: kind.test for name, kind in EVENT_TYPES.items()} | {
    "scalars": lambda label: label.form == "simple_value",
    "tensors": is_tensor,
    "hparams": lambda label: label.plugin == PLUGIN,
}


class RawFile:
    """A file, read afresh."""

    def __init__(self, files: list[EventFile]) -> None:
        self._log = Log(files, _needs_payload, floats=True)

    def tags(self) -> dict[str, Any]:
        """Return the tags of each event type, and what else the file holds."""
        rows = self._log.rows
        tags = {name: list(self._log.series(test).tags) for name, test in _TESTS.items()}
        forms = {label.form for label in rows.labels}
        profiles = np.flatnonzero(rows.where(lambda label: label.form == "tagged_run_metadata"))
        return {name: tags[name] for name in ("images", "audio", "histograms", "scalars")} | {
            "distributions": list(tags["histograms"]),
            "tensors": tags["tensors"],
            "graph": bool(forms & {"graph_def", "meta_graph_def"}),
            "meta_graph": "meta_graph_def" in forms,
            "run_metadata": list({_profile_tag(rows.message(x)): 0 for x in profiles.tolist()}),
            "hparams": tags["hparams"],
            "text": tags["text"],
        }

    def events(self, event_type: str) -> dict[str, Any]:
        """Return the events of one type, by tag."""
        rows, series = self._log.rows, self._log.series(_TESTS[event_type])
        times, steps = rows.wall_time[series.rows].tolist(), rows.step[series.rows].tolist()
        events: list[Any] = [None] * len(steps)
        if event_type == "scalars":
            events = list(map(ScalarEvent, times, steps, rows.value[series.rows].tolist()))
        else:
            for at, value, _ in rows.values(series.rows):
                events[at] = _BUILDERS[event_type](value, times[at], steps[at])
        return {
            tag: events[start] if event_type == "hparams" else events[start:stop]
            for tag, (start, stop) in zip(series.tags, pairwise(series.bounds), strict=True)
        }


class Accumulated:
    """What `RawFile` gives, from an `EventAccumulator` that the caller has loaded."""

    def __init__(self, accumulator: Any) -> None:
        self._accumulator = accumulator

    def tags(self) -> dict[str, Any]:
        return {**self._accumulator.Tags()} | {x: list(self._owned(x)) for x in ("hparams", "text")}

    def events(self, event_type: str) -> dict[str, Any]:
        if event_type == "hparams":
            return self._owned(event_type)
        fetch = getattr(self._accumulator, event_type.replace("text", "tensors").title())
        return {tag: fetch(tag) for tag in self.tags()[event_type]}

    def _owned(self, plugin: str) -> dict[str, Any]:
        try:
            return dict(self._accumulator.PluginTagToContent(plugin))
        except KeyError:
            return {}


def _needs_payload(label: Label) -> bool:
    return label.form not in ("simple_value", "graph_def", "meta_graph_def")


def _profile_tag(event: Message) -> str:
    """Return the tag of run metadata. Like our `source_metadata`, it starts with a string."""
    try:
        return str(type(event.source_metadata).FromString(event.tagged_run_metadata).writer)
    except (DecodeError, UnicodeDecodeError):
        return ""
