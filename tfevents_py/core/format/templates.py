"""Frame numbers and texts quickly, by filling in bytes that protobuf laid out once for each tag.

The result is what `messages.summary_frame` gives, at a quarter of the cost.
"""

import struct
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from crc32c import crc32c

from tfevents_py.core.format.framing import HEADER_SIZE, MASK_DELTA, check_size, frame, header
from tfevents_py.core.format.messages import fill_summary, summary_frame
from tfevents_py.core.format.schema import EventMessage
from tfevents_py.records import SummaryMetadata, SummaryValue, Tensor
from tfevents_py.records.base import checked_key, integer, text

# R's reader needs this on every point, and TensorBoard needs the class to keep a description.
SCALAR_METADATA = SummaryMetadata("scalars", data_class="scalar")
TEXT_METADATA = SummaryMetadata("text", data_class="tensor")

_MAX_CACHED_TAGS = 1 << 15
_MAX_CACHED_LENGTH = 256


def text_tensor(data: bytes) -> Tensor:
    """Return the tensor of a text. It has rank 0, the one form that every reader takes."""
    return Tensor("string", strings=(data,))


def bare_summary(x: float | str, tag: str = "") -> SummaryValue:
    """Return the record of a number or text that is logged as it is."""
    if isinstance(x, str):
        return SummaryValue(tag, tensor=text_tensor(text(x, tag).encode()), metadata=TEXT_METADATA)
    return SummaryValue(tag, x, metadata=SCALAR_METADATA)


_SAMPLES = {False: bare_summary(0.125), True: bare_summary(0.1)}


class NumberBytes(NamedTuple):
    """A summary's bytes are `head`, the float32, `middle`, and the float64 if there is one."""

    head: bytes
    middle: bytes


def layout(tag: str, *, exact: bool) -> NumberBytes:
    """Ask protobuf for the bytes around a number, with or without its float64."""
    sample = _SAMPLES[exact]
    body = _body(sample, tag)
    head, _, middle = body[: len(body) - 8 * exact].rpartition(struct.pack("<f", sample.value))
    return NumberBytes(head, middle)


def _body(summary: SummaryValue, tag: str) -> bytes:
    message = EventMessage()
    fill_summary(message.summary.value.add(), summary, tag)
    return bytes(message.SerializeToString())


_TEXT_TAIL = _body(bare_summary("?"), "").partition(b"?")[2]
_stamp, _longer_stamp = struct.Struct("<BdBBB").pack, struct.Struct("<BdBBBB").pack
# For a number without and with its float64: how to pack its payload and then its whole record,
# the record's header, and the bytes before and after the float32.
_Template = tuple[Callable[..., bytes], Callable[..., bytes], bytes, bytes, bytes]
# By the size of the time and step, then by tag.
_templates: list[dict[str, tuple[_Template, _Template]]] = [{} for _ in range(21)]


def frame_values(values: Mapping[str, Any], step: int, wall_time: float) -> bytes:
    """Return a record for each tag's float, text or `SummaryValue`, all at one step and time."""
    # The time and step as protobuf spells them, where a varint holds seven bits a byte.
    if step >= 0x4000 and step < 0x200000:
        stamp = _longer_stamp(
            0x09, wall_time, 0x10, step & 127 | 128, step >> 7 & 127 | 128, step >> 14
        )
    elif step >= 0x200000:
        stamp = _stamp(0x09, wall_time, 0x10, step & 127 | 128, step >> 7 & 127 | 128)
        stamp += _high_bytes(step >> 14)
    elif step >= 0x80:
        stamp = _stamp(0x09, wall_time, 0x10, step & 127 | 128, step >> 7)
    elif step > 0:
        stamp = _stamp(0x09, wall_time, 0x10, step, 0)[:-1]
    else:
        stamp = EventMessage(wall_time=wall_time, step=step).SerializeToString()

    frames: list[bytes] = []
    templates = _templates[len(stamp)]
    for tag in values:
        x = values[tag]
        if type(x) is not float:
            if type(x) is str:
                data = text(x, tag).encode()
                frames.append(frame(stamp + _text_head(tag, len(data)) + data + _TEXT_TAIL))
            else:
                frames.append(summary_frame(x, tag, step, wall_time))
            continue
        try:
            # Veltkamp's split keeps the top 24 bits, as a float32 in its normal range does.
            split = x * 536870913.0
            error = split - (split - x) - x
            if error > 0.0 or error < 0.0:
                pack, wrap, head, before, after = templates[tag][1]
                payload = pack(stamp, before, x, after, x)
            elif 1.2e-38 < abs(x) < 3.4e38 or x == 0.0:
                pack, wrap, head, before, after = templates[tag][0]
                payload = pack(stamp, before, x, after)
            else:
                raise OverflowError
        except (KeyError, OverflowError):
            # A new tag, NaN and extreme magnitudes are rare enough to go the long way.
            frames.append(summary_frame(bare_summary(x), checked_key(tag), step, wall_time))
            if tag not in templates:
                _learn(tag, len(stamp))
            continue
        # `framing.mask`, spelt out to save the call.
        checksum = (crc32c(payload) * 0x100000001 >> 15) + MASK_DELTA & 0xFFFFFFFF
        frames.append(wrap(head, payload, checksum))
    return b"".join(frames)


@lru_cache(maxsize=4096)
def _text_head(tag: str, size: int) -> bytes:
    """Ask protobuf for the bytes before a text of this size."""
    tag = checked_key(tag)
    check_size(size + 4 * len(tag) + 100, tag[:80])
    return _body(bare_summary("?" * size), tag)[: -size - len(_TEXT_TAIL)]


@lru_cache(maxsize=64)
def _high_bytes(high: int) -> bytes:
    """Return the bytes of a step's varint after its first two."""
    return bytes(EventMessage(step=integer(high << 14, "step")).SerializeToString()[3:])


def _learn(tag: str, stamp_size: int) -> None:
    def template(exact: bool) -> _Template:
        before, after = layout(tag, exact=exact)
        packer = _packer(f"<{stamp_size}s{len(before)}sf{len(after)}s{'d' * exact}")
        framer = _packer(f"<{HEADER_SIZE}s{packer.size}sI")
        return packer.pack, framer.pack, header(packer.size), before, after

    if len(tag) <= _MAX_CACHED_LENGTH:
        if sum(map(len, _templates)) >= _MAX_CACHED_TAGS:
            for templates in _templates:
                templates.clear()
        _templates[stamp_size][tag] = template(False), template(True)


_packer = lru_cache(maxsize=1024)(struct.Struct)
