"""Find which bytes of a summary are only data, and have protobuf confirm it.

Each number, array and blob is changed twice: in the message, and in the bytes where it seems to
lie. If the changed bytes decode to the changed message, then that is where it lies.
"""

import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple, Self

from google.protobuf.message import DecodeError

from tfevents_py.core.format.bulk.labels import Labels
from tfevents_py.core.format.schema import EventMessage, Message

# Above this many bytes, protobuf gets through a value sooner than a comparison does.
_MAX_VALUE = 1024
TAG_START = 6  # at the earliest, after the keys and lengths of the summary, its value and its tag
_STAMP = EventMessage(wall_time=1.0, step=1).SerializeToString()
# By protobuf's number for a field's type: double, float and bytes.
_CODES = {1: "d", 2: "f", 12: "s"}
# The messages to look into. A plugin's content, such as hparams, is data too.
_CONTENTS, _METADATA = {"image", "histo", "audio", "tensor"}, {"metadata", "plugin_data"}
# By dtype: the fields that may hold a tensor's floats.
_FLOAT_FIELDS = {1: ("tensor_content", "float_val"), 2: ("tensor_content", "double_val")}


class Slot(NamedTuple):
    """A value in a summary: its label, and the offsets of its float32 and float64, or 0."""

    label: int
    single_at: int
    double_at: int


class Layout(NamedTuple):
    """`mask` is zero at the bytes that may change without changing what the slots mean."""

    mask: bytearray
    slots: list[Slot]


def find_layout(body: bytes, labels: Labels) -> Layout | None:
    """Return the layout of an event's bytes after its time and step, if it has a usable one."""
    probe, layout, position = bytearray(body), Layout(bytearray(b"\xff") * len(body), []), 0
    try:
        event = EventMessage.FromString(body)
        if event.wall_time or event.step or len(body) > _MAX_VALUE * len(event.summary.value):
            return None
        for value in event.summary.value:
            label, is_float = labels.describe(value)[0], _is_stored_float(value)
            offsets = {4: 0, 8: 0}
            position = body.index(tag := value.tag.encode(), position) + len(tag)
            is_number = labels[label].form in ("simple_value", "number")
            for old, new in _change_data(value, _CONTENTS if is_number else _CONTENTS | _METADATA):
                position = body.index(old, position) + len(old)
                span = slice(position - len(old), position)
                probe[span], layout.mask[span] = new, bytes(len(old))
                offsets[len(old)] = span.start
            if not is_number:
                offsets = {4: 0, 8: 0}
            elif not is_float:
                return None
            layout.slots.append(Slot(label, offsets[4], offsets[8]))
        event.MergeFromString(_STAMP)
        return layout if EventMessage.FromString(_STAMP + probe) == event else None
    except (DecodeError, ValueError):
        return None


class Family:
    """The summaries of one value that differ from an example only in their tag and their data.

    A large model logs thousands of those, and comparing one is far quicker than decoding it.
    """

    def __init__(self, example: bytes, layout: Layout, labels: Labels) -> None:
        (self._slot,), self._labels, self._mask = layout.slots, labels, layout.mask
        self._label = labels[self._slot.label]
        start = example.index(tag := str(self._label.tag).encode(), TAG_START)
        self._tag, fixed = slice(start, start + len(tag)), layout.mask.copy()
        fixed[self._tag] = bytes(len(tag))
        self._fixed = int.from_bytes(fixed)
        self._pattern = int.from_bytes(example) & self._fixed

    @classmethod
    def of(cls, example: bytes, layout: Layout | None, labels: Labels) -> Self | None:
        """Return an example's family, if protobuf confirms where its tag lies."""
        if not layout or layout.slots[1:]:
            return None
        with suppress(DecodeError, ValueError):
            family, probe = cls(example, layout, labels), bytearray(example)
            event = EventMessage.FromString(example)
            tag = ("@" if example[family._tag].strip(b"@") else "A") * len(example[family._tag])
            event.summary.value[0].tag, probe[family._tag] = tag, tag.encode()
            if tag and EventMessage.FromString(bytes(probe)) == event:
                return family
        return None

    def layout(self, body: bytes) -> Layout | None:
        """Return the layout of a summary of the example's length, if it is of the family."""
        if int.from_bytes(body) & self._fixed != self._pattern:
            return None
        try:
            label = self._labels.number(body[self._tag].decode(), *self._label[1:])
        except UnicodeDecodeError:
            return None
        return Layout(self._mask, [Slot(label, *self._slot[1:])])


def _is_stored_float(value: Message) -> bool:
    """Tell whether a value of one number holds it as a float, and holds no other data."""
    if value.HasField("simple_value"):
        return True
    data = [field.name for field, _ in value.tensor.ListFields() if field.type in _CODES]
    usual = _FLOAT_FIELDS.get(value.tensor.dtype, ())
    return len(data) == 1 and data[0] in usual and not value.HasField("exact")


def _change_data(message: Message, inner: set[str]) -> Iterator[tuple[bytes, bytes]]:
    """Change a value's floats and blobs, and yield the bytes of each before and after."""
    for field, content in message.ListFields():
        if field.name in inner:
            yield from _change_data(content, inner)
        elif code := _CODES.get(field.type):
            repeated = not isinstance(content, float | bytes)
            items: list[Any] = list(content) if repeated else [content]
            olds = items if code == "s" else [struct.pack(f"<{len(items)}{code}", *items)]
            # These bytes spell an ordinary number in either width.
            news = [(b"@" if old.strip(b"@") else b"A") * len(old) for old in olds]
            items = news if code == "s" else list(struct.unpack(f"<{len(items)}{code}", news[0]))
            if repeated:
                content[:] = items
            else:
                setattr(message, field.name, items[0])
            yield from zip(olds, news, strict=True)
