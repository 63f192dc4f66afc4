"""Embeddings: a vector for each item, with its labels and its small picture.

TensorBoard's projector reads only ordinary files, which `files` gives. The summary holds the same
in the log itself, for our own readers. It is four strings: the vectors' type and shape with one
picture's size, as JSON; their bytes; the labels, as JSON; and the sheet of pictures, as PNG.
"""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfevents_py.core.format.png import write_png
from tfevents_py.core.kinds.arrays import real_array
from tfevents_py.core.kinds.image import decode_images, image_pixels
from tfevents_py.core.kinds.metadata import finish_summary, summary_metadata
from tfevents_py.core.kinds.pixels import tile
from tfevents_py.errors import DamageError, IncompatibleSizeError, InputError
from tfevents_py.records import SummaryValue, Tensor
from tfevents_py.records.base import checked_key, text
from tfevents_py.vctrs import as_items, only_item

Labels = list[str] | dict[str, list[str]]

VECTORS, LABELS, SPRITE = ".tensors.tsv", ".metadata.tsv", ".sprite.png"
MAX_SPRITE_SIDE = 8192  # the projector's own limit
_METADATA = summary_metadata("embeddings")
_DIGITS = {"<f4": b"%.9g", "<f8": b"%.17g"}  # enough to read back exactly
_SEPARATORS = re.compile(r"[\t\n\r]")


class Embedding(NamedTuple):
    """Vectors `(n, size)`, labels as a list or a dict of columns, and uint8 images, or None."""

    vectors: NDArray[Any]
    labels: Labels | None
    images: NDArray[np.uint8] | None


class _Stored(NamedTuple):
    vectors: NDArray[Any]
    labels: Labels | None
    sprite: bytes
    cell: tuple[int, int]  # one picture's width and height


def embedding_summary(
    vectors: Any, labels: Any, images: Any, tag: str, channels_first: bool
) -> SummaryValue:
    """Make the summary that `log_embedding` writes."""
    matrix, caveats = real_array(vectors, checked_key(tag)), list[str]()
    if matrix.ndim != 2 or not matrix.size:
        raise InputError(
            f"Can't log `{tag}`, of shape {matrix.shape}, as an embedding. It must have a row for "
            "each item, and at least one number."
        )
    matrix = matrix.astype("<f4" if np.can_cast(matrix.dtype, np.float32) else "<f8", copy=False)
    if odd := matrix.size - np.count_nonzero(np.isfinite(matrix)):
        caveats.append(f"kept {odd:,} NaN or infinite values, which the projector can't place")
    names = None if labels is None else _labels(labels, len(matrix), tag)
    sprite, cell = b"", (0, 0)
    if images is not None:
        pictures = image_pixels(images, tag, channels_first, caveats)
        _check_count(len(pictures), len(matrix), "images", tag)
        side = _side(len(matrix))
        sheet = tile(pictures, side, tag, rows=side)
        if max(sheet.shape) > MAX_SPRITE_SIDE:
            caveats.append(f"the projector shows no sheet of images over {MAX_SPRITE_SIDE} across")
        sprite, cell = write_png(sheet), (sheet.shape[1] // side, sheet.shape[0] // side)
    facts = json.dumps([matrix.dtype.str, matrix.shape, cell]).encode()
    strings = facts, matrix.tobytes(), json.dumps(names).encode(), sprite
    tensor = Tensor("string", (len(strings),), strings=strings)
    return finish_summary(_METADATA, None, tag, "; ".join(caveats), tensor=tensor)


def read(summary: SummaryValue) -> Embedding:
    vectors, labels, sprite, (width, height) = stored(summary)
    if not sprite:
        return Embedding(vectors.copy(), labels, None)
    (sheet,), side = decode_images((sprite,), summary.tag), _side(len(vectors))
    if sheet.shape[:-1] != (side * height, side * width):
        raise DamageError(f"The images of `{summary.tag}` don't fit its vectors.")
    cells = sheet.reshape(side, height, side, width, -1).swapaxes(1, 2)
    images = cells.reshape(side * side, height, width, -1)[: len(vectors)]
    return Embedding(vectors.copy(), labels, images)


def files(summary: SummaryValue) -> Iterator[tuple[str, bytes]]:
    vectors, labels, sprite, _ = stored(summary)
    line = b"\t".join([_DIGITS[vectors.dtype.str]] * vectors.shape[1]) + b"\n"
    yield VECTORS, b"".join([line % tuple(row.tolist()) for row in vectors])
    if labels is not None:
        columns = labels if isinstance(labels, dict) else {"": labels}
        # The projector expects a header if there are several columns, and only then.
        rows = [*[columns] * (len(columns) > 1), *zip(*columns.values(), strict=False)]
        lines = ("\t".join(map(_cell, row)) + "\n" for row in rows)
        yield LABELS, "".join(lines).encode(errors="replace")
    if sprite:
        yield SPRITE, sprite


def stored(summary: SummaryValue) -> _Stored:
    """Open a summary's four strings."""
    try:
        facts, content, names, sprite = summary.tensor.strings if summary.tensor else ()
        dtype, (count, size), (width, height) = json.loads(facts)
        labels = json.loads(names)
        columns = [] if labels is None else labels.values() if type(labels) is dict else [labels]
        is_text = all(type(x) is list and set(map(type, x)) == {str} for x in columns)
        if is_text and dtype in _DIGITS and min(count, size) > 0:
            vectors = np.frombuffer(content, dtype).reshape(count, size)
            return _Stored(vectors, labels, sprite, (int(width), int(height)))
    except (ValueError, TypeError, OverflowError, RecursionError):
        pass
    raise DamageError(f"`{summary.tag}` holds no embedding that can be read.")


def _labels(labels: Any, count: int, tag: str) -> Labels:
    def column(items: Any) -> list[str]:
        words = [x if type(x) is str else str(_plain(x)) for x in as_items(items)]
        _check_count(len(words), count, "labels", tag)
        return [text(word, tag) for word in words]

    if isinstance(labels, Mapping) or hasattr(labels, "columns"):
        if not (table := {text(str(name), tag): column(x) for name, x in labels.items()}):
            raise InputError(f"The labels of `{tag}` have no columns. Leave them out.")
        return table
    return column(labels)


def _plain(label: Any) -> Any:
    """Return 3 for `tensor(3)`."""
    return only_item(label) if getattr(label, "ndim", None) == 0 else label


def _cell(label: str) -> str:
    # The projector has no quoting, and skips a blank line, which would shift every later label.
    return _SEPARATORS.sub(" ", label) if label.replace("\ufeff", "").strip() else "\u200b"


def _check_count(found: int, count: int, what: str, tag: str) -> None:
    if found != count:
        raise IncompatibleSizeError(f"`{tag}` has {count:,} vectors and {found:,} {what}.")


def _side(count: int) -> int:
    """Return how many pictures go along each side of a square sheet."""
    return math.isqrt(count - 1) + 1
