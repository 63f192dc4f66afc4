"""Videos. In a log they are animated images, so `image` reads them back and exports them."""

import math
from typing import Any

import numpy as np

from tfevents_py.core.format.gif import MAX_SIDE, write_gif
from tfevents_py.core.kinds.arrays import real_array
from tfevents_py.core.kinds.metadata import finish_summary, summary_metadata
from tfevents_py.core.kinds.pixels import check_pixels, tile, to_bytes
from tfevents_py.errors import InputError
from tfevents_py.records import Image, SummaryMetadata, SummaryValue
from tfevents_py.records.base import number

_METADATA = summary_metadata("images")


def summary_video(
    frames: Any,
    *,
    fps: float = 4,
    columns: int | None = None,
    metadata: SummaryMetadata | None = None,
    tag: str | None = None,
    channels_first: bool = False,
) -> SummaryValue:
    """Make the summary of a video, as a GIF that plays in TensorBoard's Images tab.

    A GIF's frame has at most 256 colours, so a frame with more is approximated.

    Args:
        frames: An array or tensor `(frames, height, width)`, `(frames, height, width, channels)`
            or `(batch, frames, height, width, channels)`, with 1 or 3 channels, of floats in 0..1
            or integers in 0..255. A batch plays side by side.
        fps: Frames a second. Browsers play at most 50.
        columns: How many videos of a batch go in a row. By default the grid is about square.
        metadata: From `summary_metadata("images", ...)`.
        tag: Its name, if `log_event` is not to give it one.
        channels_first: Channels come before height and width, as in PyTorch.

    Returns:
        A summary for `log_event`.

    >>> value(summary_video(np.zeros((5, 8, 6, 3)))).shape
    (5, 8, 6, 3)
    """
    name, caveats = tag or "frames", list[str]()
    if not 0 < (rate := number(fps, "fps")) < math.inf:
        raise InputError(f"`fps` must be positive and finite, not {fps}.")
    given = real_array(frames, name)
    array = given[..., None] if given.ndim == 3 else given
    if channels_first and given.ndim > 3:
        array = np.moveaxis(array, -3, -1)
    if array.ndim not in (4, 5) or array.shape[-1] not in (1, 3, 4) or not array.size:
        frame = "channels, height, width" if channels_first else "height, width, channels"
        raise InputError(
            f"Can't log `{name}`, of shape {given.shape}, as a video. It must be (frames, {frame}) "
            f"or (batch, frames, {frame}), with 1 or 3 channels and at least one pixel."
        )
    check_pixels(array.size // array.shape[-1], name, InputError)
    pixels = to_bytes(array, name, caveats)
    if pixels.shape[-1] == 4 and pixels[..., 3].min() < 255:
        caveats.append("left out the transparency")
    pixels = pixels[..., :3]
    if pixels.ndim == 5:
        pixels = tile(pixels, math.isqrt(len(pixels) - 1) + 1 if columns is None else columns, name)
    _, height, width, _ = pixels.shape
    if max(height, width) > MAX_SIDE:
        raise InputError(f"`{name}` is too large: a GIF is at most {MAX_SIDE:,} pixels across.")
    # Browsers take a delay of under 2/100 s for 1/10 s.
    file = write_gif(pixels, round(min(max(100 / rate, 2), 65535)))
    image = Image(height, width, 3, file)
    return finish_summary(_METADATA, metadata, tag, "; ".join(caveats), image=image)
