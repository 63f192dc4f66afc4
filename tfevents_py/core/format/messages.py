"""Events and summaries, between records and protobuf messages."""

import math
import struct
from functools import lru_cache
from typing import Any, TypeVar

import attrs

from tfevents_py.core.format.framing import check_size, frame
from tfevents_py.core.format.schema import EventMessage, Message, MetadataMessage
from tfevents_py.core.format.tensors import fill_tensor, read_tensor
from tfevents_py.errors import Word
from tfevents_py.records import (
    Audio,
    Event,
    Histogram,
    Image,
    SessionLog,
    SummaryMetadata,
    SummaryValue,
)
from tfevents_py.records.events import DATA_CLASSES, EVENT_CONTENTS, SESSION_STATUSES

FILE_VERSION = "brain.Event:2"
# In a version event, our writer's id follows this. All the files of one writer share the id.
WRITER_PREFIX = "tfevents_py/"
_MEDIA: dict[str, Any] = {"image": Image, "histo": Histogram, "audio": Audio}
_FLOAT32 = struct.Struct("<f")
R = TypeVar("R")


def read_record(kind: type[R], message: Message, **given: object) -> R:
    """Build a record from the message's fields of the same names, except those `given`."""
    names = (each.name for each in attrs.fields(kind))  # type: ignore[arg-type]
    return kind(
        **{name: given[name] if name in given else getattr(message, name) for name in names}
    )


def fill_fields(message: Message, record: Any, *, skip: tuple[str, ...] = (), **given: int) -> None:
    """Copy a record's plain fields into the message's fields of the same names."""
    message.SetInParent()
    for each in record.__attrs_attrs__:
        if (name := each.name) in skip:
            continue
        item = given[name] if name in given else getattr(record, name)
        if item is each.default and name not in given:
            continue  # A record's defaults are protobuf's too.
        if isinstance(item, tuple):
            getattr(message, name).extend(item)
        else:
            setattr(message, name, item)


def enum_word(words: tuple[Word, ...], number: int) -> Word:
    """Name an enum's number. One from a later TensorBoard reads as the default."""
    return words[number] if 0 <= number < len(words) else words[0]


def to_float32(x: float) -> float:
    """Round as `simple_value` does."""
    try:
        return float(_FLOAT32.unpack(_FLOAT32.pack(x))[0])
    except OverflowError:
        return math.copysign(math.inf, x)


def simple_number(value: Message) -> float:
    """Return a `simple_value`, at full precision where the writer kept it."""
    simple: float = value.simple_value
    # A tool that edits values may leave our extra field stale.
    if value.HasField("exact") and to_float32(value.exact) == simple:
        return float(value.exact)
    return simple


def tag_of(value: Message) -> str:
    """Return a summary value's tag. Early TensorFlow named tensors by their node."""
    return str(value.tag or value.node_name)


def read_summary(value: Message) -> SummaryValue:
    """Build the record for a summary value's message."""
    form = value.WhichOneof("form")
    content: dict[str, Any] = {}
    if form == "simple_value":
        content["value"] = simple_number(value)
    elif form == "tensor":
        content[form] = read_tensor(value.tensor)
    elif form in _MEDIA:
        content[form] = read_record(_MEDIA[form], getattr(value, form))
    if value.HasField("metadata"):
        stored = value.metadata.SerializeToString()
        read = _common_metadata if len(stored) < 256 else _read_metadata
        content["metadata"] = read(stored)
    return SummaryValue(tag_of(value), **content)


def _read_metadata(stored: bytes) -> SummaryMetadata:
    metadata = MetadataMessage.FromString(stored)
    plugin, data_class = metadata.plugin_data, enum_word(DATA_CLASSES, metadata.data_class)
    labels = metadata.display_name, metadata.description
    return SummaryMetadata(plugin.plugin_name, *labels, plugin.content, data_class)


# Most summaries repeat the same metadata, and frozen records can be shared.
_common_metadata = lru_cache(maxsize=1024)(_read_metadata)


def fill_summary(value: Message, summary: SummaryValue, tag: str) -> None:
    """Copy a record into a summary value's message, under `tag`."""
    value.tag = tag
    if summary.value is not None:
        value.simple_value = simple = to_float32(summary.value)
        if simple != summary.value and not math.isnan(simple):
            value.exact = summary.value
    elif summary.tensor:
        fill_tensor(value.tensor, summary.tensor)
    else:
        for form in _MEDIA:
            if media := getattr(summary, form):
                fill_fields(getattr(value, form), media)
    if metadata := summary.metadata:
        target = value.metadata
        target.plugin_data.plugin_name = metadata.plugin_name
        target.plugin_data.content = metadata.plugin_content
        target.display_name = metadata.display_name
        target.description = metadata.description
        target.data_class = DATA_CLASSES.index(metadata.data_class)


def read_event(message: Message, run: str) -> Event:
    """Build the record for an event's message."""
    what = message.WhichOneof("what")
    content = {what: getattr(message, what)} if what else {}
    if what == "summary":
        content[what] = tuple(map(read_summary, message.summary.value))
    elif what == "session_log":
        status = enum_word(SESSION_STATUSES, message.session_log.status)
        content[what] = read_record(SessionLog, message.session_log, status=status)
    writer = message.source_metadata.writer
    return Event(run, message.wall_time, message.step, writer=writer, **content)


def event_frame(event: Event) -> bytes:
    """Return an event as a whole record."""
    message = EventMessage(wall_time=event.wall_time, step=event.step)
    if event.writer:
        message.source_metadata.writer = event.writer
    if event.summary is not None:
        message.summary.SetInParent()
        for summary in event.summary:
            fill_summary(message.summary.value.add(), summary, summary.tag)
    elif log := event.session_log:
        fill_fields(message.session_log, log, status=SESSION_STATUSES.index(log.status))
    else:
        for name in EVENT_CONTENTS:
            if (content := getattr(event, name)) is not None:
                setattr(message, name, content)
    return message_frame(message, event.summary[0].tag if event.summary else "event")


def version_frame(wall_time: float, writer_id: str) -> bytes:
    """Return the record with which a file of ours begins."""
    writer = WRITER_PREFIX + writer_id
    return event_frame(Event(wall_time=wall_time, file_version=FILE_VERSION, writer=writer))


def summary_frame(summary: SummaryValue, tag: str, step: int, wall_time: float) -> bytes:
    """Return the record of an event that holds one summary, under `tag`."""
    message = EventMessage(wall_time=wall_time, step=step)
    fill_summary(message.summary.value.add(), summary, tag)
    return message_frame(message, tag)


def message_frame(message: Message, name: str) -> bytes:
    """Return a message as a whole record. `name` is what an error calls it."""
    payload = message.SerializeToString()
    check_size(len(payload), name)
    return frame(payload)
