"""Encode pixels as a PNG file, quickly.

Pillow tries five filters on every row and searches for repeats. One filter and run lengths take a
third of the time, for a tenth more bytes on a photograph and fewer on a drawing.
"""

import struct
import zlib

import numpy as np
from numpy.typing import NDArray

_COLOR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}  # by the number of channels
_LESS_THE_ROW_ABOVE = 2


def write_png(pixels: NDArray[np.uint8]) -> bytes:
    """Return the file for an array `(height, width, channels)`."""
    height, width, channels = pixels.shape
    rows, filtered = pixels.reshape(height, -1), np.empty((height, 1 + width * channels), np.uint8)
    filtered[:, 0], filtered[0, 1:] = _LESS_THE_ROW_ABOVE, rows[0]
    np.subtract(rows[1:], rows[:-1], out=filtered[1:, 1:])
    packer = zlib.compressobj(1, memLevel=9, strategy=zlib.Z_RLE)
    header = struct.pack(">IIBB3x", width, height, 8, _COLOR_TYPES[channels])
    chunks = b"IHDR" + header, b"IDAT" + packer.compress(filtered.data) + packer.flush(), b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )
