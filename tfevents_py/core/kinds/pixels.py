"""Pixels as arrays: casting them to bytes, tiling a batch, and drawing boxes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from tfevents_py.core.kinds.arrays import clip_to, real_array
from tfevents_py.errors import IncompatibleSizeError, InputError, TfeventsError
from tfevents_py.records.base import integer
from tfevents_py.vctrs import as_items

MAX_PIXELS = 80_000_000  # in one summary, over all its images and frames


def check_pixels(count: int, name: str, error: type[TfeventsError]) -> None:
    if count > MAX_PIXELS:
        raise error(f"`{name}` is too large: a summary holds at most {MAX_PIXELS:,} pixels.")


def to_bytes(pixels: NDArray[Any], name: str, caveats: list[str]) -> NDArray[np.uint8]:
    """Cast bools, floats in 0..1 or integers in 0..255."""
    if pixels.dtype.kind == "b":
        return np.where(pixels, np.uint8(255), np.uint8(0))
    if pixels.dtype.kind == "f":
        pixels = clip_to(pixels, 0, 1, caveats) * np.float32(255)
        np.rint(pixels, out=pixels)
    elif pixels.dtype != np.uint8 and pixels.size and (pixels.min() < 0 or pixels.max() > 255):
        raise InputError(
            f"`{name}` holds integers from {pixels.min()} to {pixels.max()}. "
            "Scale them to 0..255, or to floats in 0..1."
        )
    return pixels.astype(np.uint8, copy=False)


def in_color(pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Turn grey into red, green and blue. Any alpha channel stays last."""
    channels = pixels.shape[-1]
    return pixels if channels > 2 else pixels[..., [0, 0, 0, 1][: channels + 2]]


def tile(
    cells: Sequence[NDArray[Any]] | NDArray[Any], columns: int, name: str, rows: int = 0
) -> NDArray[np.uint8]:
    """Lay out arrays `(..., height, width, channels)` row by row, on black, in equal cells."""
    if integer(columns, "columns") < 1:
        raise InputError(f"`columns` must be positive, not {columns}.")
    if not len(cells):
        raise InputError(f"Can't make a grid of `{name}`: the batch is empty.")
    *frames, height, width, channels = map(max, zip(*{cell.shape for cell in cells}, strict=True))
    if len({cell.shape[-1] for cell in cells}) > 1:
        cells, channels = [_opaque(in_color(cell)) for cell in cells], 4
    rows = rows or -(-len(cells) // columns)
    shape = (*frames, rows * height, int(columns) * width)
    check_pixels(int(np.prod(shape, dtype=object)), name, InputError)
    grid = np.zeros((*shape, channels), np.uint8)
    for place, cell in enumerate(cells):
        top, left = place // columns * height, place % columns * width
        grid[..., top : top + cell.shape[-3], left : left + cell.shape[-2], :] = cell
    return grid


def draw_boxes(pixels: NDArray[np.uint8], boxes: Any, labels: Any, name: str) -> NDArray[np.uint8]:
    """Return an image with a red outline for each `(left, top, right, bottom)`, and its label."""
    from PIL import ImageDraw

    corners = real_array(boxes, "boxes").astype(float)
    if (corners.size and (corners.ndim != 2 or corners.shape[1] != 4)) or not all(
        np.isfinite(corners.flat)
    ):
        raise InputError(
            f"The boxes of `{name}` must be rows of four finite numbers: left, top, right and "
            f"bottom, in pixels. These have the shape {corners.shape}."
        )
    # Pillow's time grows with a line's length, even outside the image.
    corners = corners.reshape(-1, 4).clip(-100, max(pixels.shape) + 100)
    texts = [""] * len(corners) if labels is None else as_items(labels)
    if len(texts) != len(corners):
        raise IncompatibleSizeError(f"`{name}` has {len(corners)} boxes and {len(texts)} labels.")
    image = PIL.Image.fromarray(in_color(pixels))
    pen = ImageDraw.Draw(image)
    for (x0, y0, x1, y1), label in zip(corners.tolist(), texts, strict=True):
        left, top, right, bottom = min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)
        pen.rectangle((left, top, right, bottom), outline="red", width=2)
        if label is not None and (words := str(label)):
            _, _, width, height = pen.textbbox((0, 0), words)
            pen.rectangle((left, bottom - height - 1, left + width + 1, bottom), fill="red")
            pen.text((left + 1, bottom - height - 1), words, fill="black")
    return np.asarray(image)


def _opaque(pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return pixels if pixels.shape[-1] == 4 else np.insert(pixels, 3, 255, axis=-1)
