"""The records of an event file: an event, and the summaries that it carries."""

import struct
from functools import partial

from tfevents_py.errors import InputError
from tfevents_py.records.base import (
    Record,
    choice,
    field,
    integer,
    number,
    one,
    record,
    several,
    text,
)

# A word's position is its number in the file format.
DATA_CLASSES = ("unknown", "scalar", "tensor", "blob_sequence")
SESSION_STATUSES = ("unspecified", "start", "stop", "checkpoint")

_int32 = partial(integer, bits=32)


def _float32(x: object, name: str) -> float:
    # Rounded here, so that the record equals the one that is read back.
    try:
        return float(struct.unpack("<f", struct.pack("<f", number(x, name)))[0])
    except OverflowError:
        raise InputError(f"`{name}` must fit a float32, and {x} doesn't.") from None


@record
class SummaryMetadata(Record):
    """Which TensorBoard plugin shows a summary, and under what name."""

    plugin_name: str = field(converter=text, default="")
    display_name: str = field(converter=text, default="")
    description: str = field(converter=text, default="")
    plugin_content: bytes = field(converter=one(bytes), default=b"")
    data_class: str = field(converter=choice(DATA_CLASSES), default="unknown")


@record
class Tensor(Record):
    """An array as stored: `strings` for dtype "string", else little-endian `content`.

    Fewer items than `shape` calls for means that the last one repeats.
    """

    dtype: str = field(converter=text)
    shape: tuple[int, ...] = field(converter=several(int), default=())
    content: bytes = field(converter=one(bytes), default=b"")
    strings: tuple[bytes, ...] = field(converter=several(bytes), default=())


@record
class Image(Record):
    """One encoded image. `colorspace` is its number of channels."""

    height: int = field(converter=_int32, default=0)
    width: int = field(converter=_int32, default=0)
    colorspace: int = field(converter=_int32, default=0)
    encoded_image_string: bytes = field(converter=one(bytes), default=b"")


@record
class Audio(Record):
    """One encoded clip."""

    sample_rate: float = field(converter=_float32, default=0.0)
    num_channels: int = field(converter=integer, default=0)
    length_frames: int = field(converter=integer, default=0)
    encoded_audio_string: bytes = field(converter=one(bytes), default=b"")
    content_type: str = field(converter=text, default="")


@record
class Histogram(Record):
    """Counts in buckets. `bucket_limit[i]` is the right edge of `bucket[i]`."""

    min: float = field(converter=number, default=0.0)
    max: float = field(converter=number, default=0.0)
    num: float = field(converter=number, default=0.0)
    sum: float = field(converter=number, default=0.0)
    sum_squares: float = field(converter=number, default=0.0)
    bucket_limit: tuple[float, ...] = field(converter=several(float), default=())
    bucket: tuple[float, ...] = field(converter=several(float), default=())


@record
class SummaryValue(Record):
    """One thing logged under one tag: a number, an image, a histogram, a clip or a tensor.

    `caveat` says how the data had to be changed, for a warning when it is logged. It is neither
    stored nor compared.
    """

    tag: str = field(converter=text, default="")
    value: float | None = field(converter=number, default=None)
    image: Image | None = field(converter=one(Image), default=None)
    histo: Histogram | None = field(converter=one(Histogram), default=None)
    audio: Audio | None = field(converter=one(Audio), default=None)
    tensor: Tensor | None = field(converter=one(Tensor), default=None)
    metadata: SummaryMetadata | None = field(converter=one(SummaryMetadata), default=None)
    caveat: str = field(converter=text, default="", eq=False)

    def __attrs_post_init__(self) -> None:
        self._check_at_most_one("value", "image", "histo", "audio", "tensor")


@record
class SessionLog(Record):
    """A note on the training session. Status "start" marks a restart."""

    status: str = field(converter=choice(SESSION_STATUSES), default="unspecified")
    checkpoint_path: str = field(converter=text, default="")
    msg: str = field(converter=text, default="")


# An event carries one of these, beside its run, time, step and writer.
EVENT_CONTENTS = (
    "summary",
    "file_version",
    "session_log",
    "graph_def",
    "meta_graph_def",
    "log_message",
    "tagged_run_metadata",
)


@record
class Event(Record):
    """One record of an event file, with the run that it belongs to."""

    run: str = field(converter=one(str), default=".")
    wall_time: float = field(converter=number, default=0.0)
    step: int = field(converter=integer, default=0)
    summary: tuple[SummaryValue, ...] | None = field(converter=several(SummaryValue), default=None)
    file_version: str | None = field(converter=text, default=None)
    session_log: SessionLog | None = field(converter=one(SessionLog), default=None)
    graph_def: bytes | None = field(converter=one(bytes), default=None)
    meta_graph_def: bytes | None = field(converter=one(bytes), default=None)
    log_message: bytes | None = field(converter=one(bytes), default=None)
    tagged_run_metadata: bytes | None = field(converter=one(bytes), default=None)
    writer: str = field(converter=text, default="")

    def __attrs_post_init__(self) -> None:
        self._check_at_most_one(*EVENT_CONTENTS)
