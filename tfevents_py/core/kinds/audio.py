"""Audio clips, singly or in batches."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfevents_py.core.format.wav import read_wav, write_wav
from tfevents_py.core.kinds.arrays import clip_to, real_array
from tfevents_py.core.kinds.extensible import extensible
from tfevents_py.core.kinds.metadata import finish_summary, summary_metadata
from tfevents_py.core.kinds.other import holds_strings, stored_array
from tfevents_py.errors import DamageError, InputError, TfeventsError
from tfevents_py.records import Audio, SummaryMetadata, SummaryValue, Tensor
from tfevents_py.records.base import integer

MAX_CHANNELS = 8
MAX_SAMPLE_RATE = 10_000_000
# The content says "WAV". Without it TensorBoard serves clips that browsers won't play.
_METADATA = summary_metadata("audio", plugin_content=b"\x10\x0b")
_BLOCK = 1 << 15  # frames at a time, so that they stay in the processor's cache


class Clip(NamedTuple):
    """Float32 samples in -1..1, of shape `(frames, channels)` or `(batch, frames, channels)`."""

    samples: NDArray[np.float32]
    sample_rate: int


@extensible
def summary_audio(
    audio: Any,
    *,
    sample_rate: int = 44100,
    metadata: SummaryMetadata | None = None,
    tag: str | None = None,
    channels_first: bool = False,
) -> SummaryValue:
    """Make the summary of a clip or of a batch, as 16-bit WAV.

    Teach it a type of your own with `summary_audio.register`.

    Args:
        audio: An array or tensor `(samples,)`, `(samples, channels)` or
            `(batch, samples, channels)`, of floats in -1..1 or of int16; the bytes of a WAV file;
            or a list of these. Floats out of range are clipped, with a warning.
        sample_rate: Samples a second. A WAV file keeps its own.
        metadata: From `summary_metadata("audio", ...)`.
        tag: Its name, if `log_event` is not to give it one.
        channels_first: Channels come before samples, as in torchaudio.

    Returns:
        A summary for `log_event`.

    >>> clip = value(summary_audio(np.array([0.0, 0.5]), sample_rate=8000))
    >>> clip.samples.tolist(), clip.sample_rate
    ([[0.0], [0.5]], 8000)
    """
    name, caveats, rate = tag or "audio", list[str](), integer(sample_rate, "sample_rate")
    if not 0 < rate <= MAX_SAMPLE_RATE:
        raise InputError(f"`sample_rate` must be positive and at most 10 MHz, not {rate}.")
    is_batch = isinstance(audio, list | tuple) and all(map(_is_whole_clip, audio))
    clips = []
    for item in audio if is_batch else [audio]:
        if isinstance(item, bytes | bytearray):
            samples, own_rate = _decode(bytes(item), name, InputError)
            clips.append(_record(samples, own_rate, bytes(item)))
            continue
        array = real_array(item, name)
        is_batch |= array.ndim == 3
        for clip in _as_batch(array, name, channels_first):
            clips.append(_record(clip, rate, write_wav(_to_int16(clip, name, caveats), rate)))
    caveat = "; ".join(caveats[:3])
    if not is_batch:
        return finish_summary(_METADATA, metadata, tag, caveat, audio=clips[0])
    strings = tuple(cell for clip in clips for cell in (clip.encoded_audio_string, b""))
    tensor = Tensor("string", (len(clips), 2), strings=strings)
    return finish_summary(_METADATA, metadata, tag, caveat, tensor=tensor)


def encoded_clips(summary: SummaryValue) -> tuple[bytes, ...]:
    """Return the files in an audio summary of either form."""
    if summary.audio:
        return (summary.audio.encoded_audio_string,)
    tensor = summary.tensor or Tensor("string")
    # TensorFlow puts a label beside each clip, and R doesn't.
    return tensor.strings[::2] if tensor.shape[1:] == (2,) else tensor.strings


def files(summary: SummaryValue) -> list[tuple[str, bytes]]:
    return [(".wav", clip) for clip in encoded_clips(summary)]


def read(summary: SummaryValue) -> Any:
    """Return a clip. A batch is one `Clip` with a batch axis, or a list if its clips differ."""
    if not summary.audio and not holds_strings(summary):
        return stored_array(summary)
    clips = [decode_clip(file, summary.tag) for file in encoded_clips(summary)]
    if summary.audio:
        return clips[0]
    if len({(clip.samples.shape, clip.sample_rate) for clip in clips}) != 1:
        return clips
    return Clip(np.stack([clip.samples for clip in clips]), clips[0].sample_rate)


def decode_clip(file: bytes, name: str) -> Clip:
    """Decode a WAV file from a log."""
    return _decode(file, name, DamageError)


def _decode(file: bytes, name: str, error: type[TfeventsError]) -> Clip:
    try:
        return Clip(*read_wav(file))
    except ValueError as cause:
        raise error(f"`{name}` can't be read as a WAV file: {cause}.") from None


def _record(samples: NDArray[Any], rate: int, file: bytes) -> Audio:
    return Audio(rate, samples.shape[1], len(samples), file, "audio/wav")


def _is_whole_clip(x: Any) -> bool:
    """Tell an item of a batch from a sample or a frame."""
    return isinstance(x, bytes | bytearray) or getattr(x, "ndim", 0) >= 1


def _as_batch(array: NDArray[Any], name: str, channels_first: bool) -> NDArray[Any]:
    batch = array[:, None] if array.ndim == 1 else array
    if channels_first and array.ndim > 1:
        batch = batch.swapaxes(-2, -1)
    if batch.ndim not in (2, 3) or not 0 < batch.shape[-1] <= MAX_CHANNELS:
        clip = "channels, samples" if channels_first else "samples, channels"
        raise InputError(
            f"Can't log `{name}`, of shape {array.shape}, as audio. It must be (samples,), "
            f"({clip}) or (batch, {clip}), with 1 to {MAX_CHANNELS} channels. "
            f"If the channels come {'last' if channels_first else 'first'}, "
            f"pass `channels_first={not channels_first}`."
        )
    return batch if batch.ndim == 3 else batch[None]


def _to_int16(clip: NDArray[Any], name: str, caveats: list[str]) -> NDArray[np.int16]:
    if clip.dtype.name == "int16":
        return clip.astype(np.int16, copy=False)
    if clip.dtype.kind != "f" and clip.size and (clip.min() < -1 or clip.max() > 1):
        raise InputError(
            f"`{name}` holds {clip.dtype} from {clip.min()} to {clip.max()}, so its full scale is "
            "unknown. Pass floats in -1..1, or int16."
        )
    clip, samples = clip_to(clip, -1, 1, caveats), np.empty(clip.shape, np.int16)
    for start in range(0, len(clip), _BLOCK):
        scaled = clip[start : start + _BLOCK] * np.float32(32768)
        samples[start : start + _BLOCK] = np.rint(scaled, out=scaled).clip(
            -32768, 32767, out=scaled
        )
    return samples
