"""The records of an event file: an event, and the summaries that it carries."""

import struct
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Literal, TypeAlias, get_args

from tfevents_py.errors import InputError, TfeventsError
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
DataClass: TypeAlias = Literal["unknown", "scalar", "tensor", "blob_sequence"]
SessionStatus: TypeAlias = Literal["unspecified", "start", "stop", "checkpoint"]
DATA_CLASSES: tuple[DataClass, ...] = get_args(DataClass)
SESSION_STATUSES: tuple[SessionStatus, ...] = get_args(SessionStatus)

# For printing: by plugin, what opens the `plugin_content`. The plugin's codec adds itself.
CONTENT_READERS: dict[str, Callable[[bytes], object]] = {}

_int32 = partial(integer, bits=32)


def _float32(x: object, name: str) -> float:
    # Rounded here, so that the record equals the one that is read back.
    try:
        return float(struct.unpack("<f", struct.pack("<f", number(x, name)))[0])
    except OverflowError:
        raise InputError(f"`{name}` must fit a float32, and {x} doesn't.") from None


@record
class SummaryMetadata(Record):
    """Which TensorBoard plugin shows a summary, and under what name.

    `summary_metadata` makes one for you.

    Attributes:
        plugin_name: The plugin, such as "scalars" or "images".
        display_name: A title to show in place of the tag.
        description: Markdown, shown beside the chart.
        plugin_content: Bytes for the plugin's own use.
        data_class: How TensorBoard stores the data.
    """

    plugin_name: str = field(converter=text, default="")
    display_name: str = field(converter=text, default="")
    description: str = field(converter=text, default="")
    plugin_content: bytes = field(converter=one(bytes), default=b"")
    data_class: DataClass = field(converter=choice(DATA_CLASSES), default="unknown")


@record
class Tensor(Record):
    """An array, as a log stores it. `value` turns its summary into a NumPy array.

    Attributes:
        dtype: The type of its items, such as "float32" or "string".
        shape: Its size along each axis. If there are fewer items, the last one repeats.
        content: The items as little-endian bytes, unless they are strings.
        strings: The items, if they are strings.
    """

    dtype: str = field(converter=text)
    shape: tuple[int, ...] = field(converter=several(int), default=())
    content: bytes = field(converter=one(bytes), default=b"")
    strings: tuple[bytes, ...] = field(converter=several(bytes), default=())


@record
class Image(Record):
    """One image, as a log stores it. `summary_image` makes it, and `value` gives its pixels.

    Attributes:
        height: In pixels.
        width: In pixels.
        colorspace: The number of channels: 1 for grey, 3 for RGB, one more with transparency.
        encoded_image_string: The bytes of a PNG, JPEG or GIF file.
    """

    height: int = field(converter=_int32, default=0)
    width: int = field(converter=_int32, default=0)
    colorspace: int = field(converter=_int32, default=0)
    encoded_image_string: bytes = field(converter=one(bytes), default=b"")


@record
class Audio(Record):
    """One clip, as a log stores it. `summary_audio` makes it, and `value` gives its samples.

    Attributes:
        sample_rate: Samples a second.
        num_channels: 1 for mono, 2 for stereo.
        length_frames: The number of samples in each channel.
        encoded_audio_string: The bytes of the sound file.
        content_type: The file's type, such as "audio/wav".
    """

    sample_rate: float = field(converter=_float32, default=0.0)
    num_channels: int = field(converter=integer, default=0)
    length_frames: int = field(converter=integer, default=0)
    encoded_audio_string: bytes = field(converter=one(bytes), default=b"")
    content_type: str = field(converter=text, default="")


@record
class Histogram(Record):
    """Counts in buckets. `summary_histogram` makes it, and `value` gives it as a table.

    Attributes:
        min: The smallest value.
        max: The largest value.
        num: How many values there were.
        sum: Their sum.
        sum_squares: The sum of their squares.
        bucket_limit: Each bucket's right edge.
        bucket: How many values fell into each bucket.
    """

    min: float = field(converter=number, default=0.0)
    max: float = field(converter=number, default=0.0)
    num: float = field(converter=number, default=0.0)
    sum: float = field(converter=number, default=0.0)
    sum_squares: float = field(converter=number, default=0.0)
    bucket_limit: Sequence[float] = field(converter=several(float), default=())
    bucket: Sequence[float] = field(converter=several(float), default=())


@record
class SummaryValue(Record):
    """One thing logged under one tag: a number, an image, a histogram, a clip or a tensor.

    The `summary_*` functions make these, and the function `value` gives their content back. At
    most one of `value`, `image`, `histo`, `audio` and `tensor` is set.

    Attributes:
        tag: Its name, such as "loss".
        value: A number.
        image: One image.
        histo: A histogram.
        audio: One clip.
        tensor: An array, which holds a text, a batch, or any other kind of data.
        metadata: How TensorBoard is to show it.
        caveat: How the data had to be changed, for a warning when it is logged. It is neither
            stored nor compared.

    >>> summary_scalar(0.5, tag="loss").tag
    'loss'
    >>> summary_text("warming up", tag="note")
    <SummaryValue 'note': 'warming up'>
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

    def __repr__(self) -> str:
        # The fields of a text or of hparams hold only bytes, which tell a person nothing.
        if (content := readable_content(self)) is None:
            return Record.__repr__(self)
        if isinstance(content, str) and len(content) > 200:
            content = content[:200] + "..."
        return f"<SummaryValue {self.tag!r}: {content!r}>"


def readable_content(summary: SummaryValue) -> object:
    """Return the text or the record that a summary holds as bytes, or else None."""
    metadata, tensor = summary.metadata or SummaryMetadata(), summary.tensor
    if metadata.plugin_name == "text" and tensor and len(tensor.strings) == 1:
        return tensor.strings[0].decode(errors="replace")
    with suppress(KeyError, TfeventsError):
        return CONTENT_READERS[metadata.plugin_name](metadata.plugin_content)
    return None


@record
class SessionLog(Record):
    """A note on the training session.

    Attributes:
        status: What happened. "start" marks a restart, as `Logdir.resume` writes it.
        checkpoint_path: Where a checkpoint was saved.
        msg: Any text.
    """

    status: SessionStatus = field(converter=choice(SESSION_STATUSES), default="unspecified")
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
    """One record of an event file, with the run that it belongs to.

    `events_logdir` gives these, and `log_event(event)` writes one as it is. At most one of the
    fields from `summary` to `tagged_run_metadata` is set.

    Attributes:
        run: Its directory, relative to the logdir. "." is the logdir itself.
        wall_time: When it was logged, in seconds since 1970, as `time.time()` gives them.
        step: The step of training.
        summary: The values logged, as a tuple.
        file_version: The format's version. Each file begins with such an event.
        session_log: A note such as a restart marker.
        graph_def: A model's graph, as protobuf bytes.
        meta_graph_def: A TensorFlow 1 graph with its metadata, as protobuf bytes.
        log_message: A TensorFlow 1 message, as protobuf bytes.
        tagged_run_metadata: Timings of a graph's run, as protobuf bytes.
        writer: The program that wrote the file. Only a file's first event says it.

    >>> event = Event("train", wall_time=1.5, step=7, summary=[summary_scalar(0.5, tag="loss")])
    >>> log_event(event)
    >>> list(events_logdir("logs"))[-1] == event
    True
    """

    run: str = field(converter=one(str), default=".")
    wall_time: float = field(converter=number, default=0.0)
    step: int = field(converter=integer, default=0)
    summary: Sequence[SummaryValue] | None = field(converter=several(SummaryValue), default=None)
    file_version: str | None = field(converter=text, default=None)
    session_log: SessionLog | None = field(converter=one(SessionLog), default=None)
    graph_def: bytes | None = field(converter=one(bytes), default=None)
    meta_graph_def: bytes | None = field(converter=one(bytes), default=None)
    log_message: bytes | None = field(converter=one(bytes), default=None)
    tagged_run_metadata: bytes | None = field(converter=one(bytes), default=None)
    writer: str = field(converter=text, default="")

    def __attrs_post_init__(self) -> None:
        self._check_at_most_one(*EVENT_CONTENTS)
