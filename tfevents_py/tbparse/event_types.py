"""The seven event types: which summaries each one takes, and the cells that they give."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from tfevents_py.core.arrays import Array
from tfevents_py.core.format import EventMessage, Message, hparams_codec, read_tensor, tensor_array
from tfevents_py.core.kinds.audio import decode_clip
from tfevents_py.core.kinds.hparams import PLUGIN, TAGS
from tfevents_py.core.kinds.image import decode_images
from tfevents_py.core.kinds.text import read_text
from tfevents_py.core.reading import Label
from tfevents_py.records import SessionStartInfo
from tfevents_py.records.config import HParam
from tfevents_py.tbparse.log import Test


class EventType(NamedTuple):
    """A table. `cells` turns a summary value into a cell for each of `fields + extras`.

    It is also given the event's bytes, if that holds no other value.
    """

    test: Test
    cells: Callable[[Message, bytearray | None], tuple[Any, ...]]
    fields: tuple[str, ...] = ("value",)
    extras: tuple[str, ...] = ()


def is_tensor(label: Label) -> bool:
    return label.form in ("number", "tensor")


def pixels(file: bytes, name: str) -> Any:
    """Decode an image as TensorFlow does, for which a GIF is always frames of RGB."""
    (image,) = decode_images((file,), name)
    if not file.startswith(b"GIF8"):
        return image
    frames = image if isinstance(image, list) or image.ndim == 4 else [image]
    if len({frame.shape[:2] for frame in frames}) > 1:
        return frames
    return np.stack([frame[..., [0, 1, 2] if frame.shape[2] > 2 else [0] * 3] for frame in frames])


def _is_scalar(label: Label) -> bool:
    return label.is_scalar


def _is_other_tensor(label: Label) -> bool:
    return is_tensor(label) and label.plugin not in ("text", PLUGIN)


def _is_text(label: Label) -> bool:
    return is_tensor(label) and label.plugin == "text"


def _is_histogram(label: Label) -> bool:
    return label.form == "histo"


def _is_image(label: Label) -> bool:
    return label.form == "image"


def _is_audio(label: Label) -> bool:
    return label.form == "audio"


def _is_session_start(label: Label) -> bool:
    return label.plugin == PLUGIN and label.tag == TAGS[SessionStartInfo]


def _tensor(value: Message, _: object = None) -> tuple[Any]:
    array = tensor_array(read_tensor(value.tensor))
    return (array if array.ndim else array.item(),)


def _text(value: Message, _: object = None) -> tuple[Any]:
    tensor = value.tensor
    if len(strings := tensor.string_val) == 1 and all(x.size == 1 for x in tensor.tensor_shape.dim):
        return (strings[0].decode(errors="replace"),)
    record = read_tensor(tensor)
    return (read_text(record),) if record.dtype == "string" else _tensor(value)


def _histogram(value: Message, payload: bytearray | None) -> tuple[Any, ...]:
    histo = value.histo
    arrays = payload and _in_place(payload, len(histo.bucket), len(histo.bucket_limit))
    arrays = arrays or (np.array(histo.bucket, float), np.array(histo.bucket_limit, float))
    return *arrays, histo.max, histo.min, histo.num, histo.sum, histo.sum_squares


def _in_place(payload: bytearray, counts: int, limits: int) -> tuple[Array, Array] | None:
    """Return views of a lone histogram's arrays, if they end its event, as they usually do."""
    before_counts, before_limits = (
        _array_prefix("bucket", counts),
        _array_prefix("bucket_limit", limits),
    )
    counts_at = len(payload) - 8 * counts
    limits_at = counts_at - len(before_counts) - 8 * limits
    if not counts or limits_at < 1 or not payload.endswith(before_limits, 0, limits_at):
        return None
    if not payload.endswith(before_counts, 0, counts_at):
        return None
    return np.ndarray(counts, float, payload, counts_at), np.ndarray(
        limits, float, payload, limits_at
    )


@lru_cache(maxsize=4096)
def _array_prefix(field: str, size: int) -> bytes:
    histo = EventMessage().summary.value.add(histo={field: [0.0] * size}).histo
    return bytes(histo.SerializeToString().rstrip(b"\0"))


def _image(value: Message, _: object = None) -> tuple[Any, ...]:
    image = value.image
    return pixels(image.encoded_image_string, value.tag), image.height, image.width


def _audio(value: Message, _: object = None) -> tuple[Any, ...]:
    audio = value.audio
    samples = decode_clip(audio.encoded_audio_string, value.tag).samples
    return samples, audio.content_type, audio.length_frames, audio.sample_rate


def _hparams(value: Message, _: object = None) -> tuple[dict[str, HParam]]:
    values = hparams_codec.session_values(hparams_codec.parse(value.metadata.plugin_data.content))
    return ({name: _hparam(x) for name, x in values.items()},)


def _hparam(x: HParam) -> HParam:
    """Return what TensorBoard shows of a value, unless that would lose it or round it."""
    shown = hparams_codec.shown_value(x)
    return x if shown is None or (isinstance(x, int) and shown != x) else shown


# In the order of tbparse's `tags`.
EVENT_TYPES = {
    "images": EventType(_is_image, _image, extras=("height", "width")),
    "audio": EventType(_is_audio, _audio, extras=("content_type", "length_frames", "sample_rate")),
    "histograms": EventType(
        _is_histogram, _histogram, ("counts", "limits"), ("max", "min", "num", "sum", "sum_squares")
    ),
    "scalars": EventType(_is_scalar, _tensor),
    "tensors": EventType(_is_other_tensor, _tensor),
    "hparams": EventType(_is_session_start, _hparams),
    "text": EventType(_is_text, _text),
}
