"""Encode frames as an animated GIF file.

Pillow's own animations merge equal frames, so that fewer would be read back than were logged.
"""

import struct

import numpy as np
import PIL.GifImagePlugin
import PIL.Image
from numpy.typing import NDArray

MAX_SIDE = 65535
_LOOP_FOR_EVER = b"!\xff\x0bNETSCAPE2.0\x03\x01\0\0\0"


def write_gif(frames: NDArray[np.uint8], hundredths: int) -> bytes:
    """Return the file for `(frames, height, width, 1 or 3)`, each shown for some 1/100 s."""
    parts = [b"GIF89a", struct.pack("<HH3x", frames.shape[2], frames.shape[1]), _LOOP_FOR_EVER]
    for frame in frames:
        parts += PIL.GifImagePlugin.getdata(
            _with_palette(frame), duration=10 * hundredths, include_color_table=True
        )
    return b"".join([*parts, b";"])


def _with_palette(frame: NDArray[np.uint8]) -> PIL.Image.Image:
    if frame.shape[-1] == 1:
        return PIL.Image.fromarray(frame[..., 0]).convert("P")
    image, methods = PIL.Image.fromarray(frame), PIL.Image.Quantize
    # The slower method is exact when the colours fit in a palette.
    return image.quantize(256, methods.MEDIANCUT if image.getcolors(256) else methods.FASTOCTREE)
