"""Frame single numbers quickly, by filling in bytes that protobuf laid out once for each tag.

The result is what `messages.summary_frame` gives, at a quarter of the cost.
"""

from __future__ import annotations

import struct
from collections.abc import Mapping
from typing import Any, NamedTuple

from crc32c import crc32c

from tfevents_py.format.framing import MASK_DELTA, U32, header
from tfevents_py.format.messages import fill_summary, summary_frame
from tfevents_py.format.schema import EventMessage
from tfevents_py.records import SummaryMetadata, SummaryValue
from tfevents_py.records.base import integer, text

# R's reader needs this on every point, and TensorBoard needs the class to keep a description.
SCALAR_METADATA = SummaryMetadata("scalars", data_class="scalar")

_MAX_CACHED_TAGS = 1 << 15
_MAX_CACHED_LENGTH = 256


def scalar_summary(x: float, tag: str = "") -> SummaryValue:
    """Return the record of a bare number."""
    return SummaryValue(tag, x, metadata=SCALAR_METADATA)


_SAMPLES = {False: scalar_summary(0.125), True: scalar_summary(0.1)}


class Layout(NamedTuple):
    """A summary's bytes are `head`, the float32, `middle`, and the float64 if there is one."""

    head: bytes
    middle: bytes


def layout(tag: str, *, exact: bool) -> Layout:
    """Ask protobuf for the bytes around a number, with or without its float64."""
    sample, message = _SAMPLES[exact], EventMessage()
    fill_summary(message.summary.value.add(), sample, tag)
    body = message.SerializeToString()
    head, _, middle = body[: len(body) - 8 * exact].rpartition(struct.pack("<f", sample.value))
    return Layout(head, middle)


_PLAIN_MIDDLE, _EXACT_MIDDLE = layout("", exact=False).middle, layout("", exact=True).middle
_plain_tail = struct.Struct(f"<f{len(_PLAIN_MIDDLE)}s").pack
_exact_tail = struct.Struct(f"<f{len(_EXACT_MIDDLE)}sd").pack
_stamp2, _stamp3 = (struct.Struct(f"<BdB{width}B").pack for width in (2, 3))
_footer = U32.pack
_HEADERS = [header(length) for length in range(_MAX_CACHED_LENGTH + 100)]
_heads: dict[str, tuple[bytes, bytes]] = {}


def frame_values(values: Mapping[str, Any], step: int, wall_time: float) -> bytes:
    """Return a record for each tag's float or `SummaryValue`, all at one step and time."""
    # The usual steps are spelt here as varints, of seven bits a byte.
    if step >= 0x4000 and step < 0x200000:
        stamp = _stamp3(0x09, wall_time, 0x10, step & 127 | 128, step >> 7 & 127 | 128, step >> 14)
    elif step >= 0x80 and step < 0x4000:
        stamp = _stamp2(0x09, wall_time, 0x10, step & 127 | 128, step >> 7)
    else:
        stamp = EventMessage(wall_time=wall_time, step=integer(step, "step")).SerializeToString()

    frames: list[bytes] = []
    for tag, x in values.items():
        if type(x) is not float:
            frames.append(summary_frame(x, tag, step, wall_time))
            continue
        try:
            plain, exact = _heads.get(tag) or _learn(tag)
            # Veltkamp's split keeps the top 24 bits, as a float32 in its normal range does.
            split = x * 536870913.0
            if split - (split - x) != x and split - split == 0.0:
                payload = stamp + exact + _exact_tail(x, _EXACT_MIDDLE, x)
            elif 1.2e-38 < abs(x) < 3.4e38 or x == 0.0:
                payload = stamp + plain + _plain_tail(x, _PLAIN_MIDDLE)
            else:
                raise OverflowError
        except OverflowError:
            # NaN, extreme magnitudes and very long tags are rare enough to go the long way.
            frames.append(summary_frame(scalar_summary(x), tag, step, wall_time))
            continue
        # `framing.mask`, spelt out: a call costs a tenth of the whole.
        checksum = (crc32c(payload) * 0x100000001 >> 15) + MASK_DELTA & 0xFFFFFFFF
        frames += _HEADERS[len(payload)], payload, _footer(checksum)
    return b"".join(frames)


def _learn(tag: str) -> tuple[bytes, bytes]:
    if len(text(tag, f"the key {tag!r}").encode()) > _MAX_CACHED_LENGTH:
        raise OverflowError
    if len(_heads) >= _MAX_CACHED_TAGS:
        _heads.clear()
    _heads[tag] = heads = layout(tag, exact=False).head, layout(tag, exact=True).head
    return heads
