"""Turn arrays, as PyTorch's writer takes them, into the engine's summaries."""

import sys
from typing import Any

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from tfevents_py.core.kinds.arrays import array_tensor, as_array, real_array
from tfevents_py.core.kinds.audio import summary_audio
from tfevents_py.core.kinds.content import value
from tfevents_py.core.kinds.group import SummaryGroup
from tfevents_py.core.kinds.histogram import (
    MAX_BUCKETS,
    log_spaced_edges,
    summary_histogram,
    without_empty_ends,
)
from tfevents_py.core.kinds.image import summary_image
from tfevents_py.core.kinds.mesh import summary_mesh
from tfevents_py.core.kinds.metadata import summary_metadata
from tfevents_py.core.kinds.pixels import check_pixels
from tfevents_py.core.kinds.pr_curve import counted_curve, summary_pr_curve
from tfevents_py.core.kinds.video import summary_video
from tfevents_py.errors import IncompatibleSizeError, InputError, warn
from tfevents_py.records import Histogram, SummaryValue
from tfevents_py.records.base import integer, number
from tfevents_py.summary_writer.casts import scalar
from tfevents_py.vctrs import as_items

_COLUMNS = 8  # in a grid of images
_HISTOGRAM, _TENSOR = summary_metadata("histograms"), summary_metadata("tensor")


def histogram(tag: str, values: Any, bins: Any, max_bins: Any) -> SummaryValue:
    array = real_array(values, tag)
    if isinstance(bins, str) and bins == "tensorflow":
        if max_bins is None:
            return summary_histogram(array, buckets="tensorflow", tag=tag)
        edges = log_spaced_edges()
    elif isinstance(bins, str) or not real_array(bins, "bins").ndim:
        edges = _even_edges(array, bins)
    else:
        edges = real_array(bins, "bins")
    if max_bins is not None:
        if (most := integer(max_bins, "max_bins")) < 1:
            raise InputError(f"`max_bins` must be positive, not {most}.")
        edges = np.append(edges[: -1 : max((len(edges) - 1) // most, 1)], edges[-1:])
    summary = summary_histogram(array, buckets=edges, tag=tag)
    return summary.replace(histo=summary.histo and without_empty_ends(summary.histo))


def counted_histogram(tag: str, totals: tuple[Any, ...], limits: Any, counts: Any) -> SummaryValue:
    limits, counts = (real_array(x, tag).astype(float).ravel().tolist() for x in (limits, counts))
    if len(limits) != len(counts):
        raise IncompatibleSizeError(
            f"`{tag}` has {len(limits)} bucket limits for {len(counts)} counts. "
            "Give each bucket's right edge."
        )
    low, high, count, total, squares = (scalar(x, tag) for x in totals)
    histo = Histogram(low, high, count, total, squares, limits, counts)
    return SummaryValue(histo=histo, metadata=_HISTOGRAM)


def tensor(tag: str, x: Any) -> SummaryValue:
    return SummaryValue(tensor=array_tensor(as_array(x, tag)), metadata=_TENSOR)


def image(
    tag: str, x: Any, dataformats: str, boxes: Any = None, labels: Any = None
) -> SummaryValue:
    if isinstance(x, PIL.Image.Image | bytes) or hasattr(x, "savefig"):
        return summary_image(x, boxes=boxes, labels=labels, tag=tag)
    array, axes = real_array(x, tag), str(dataformats)
    if isinstance(x, list | tuple) and array.ndim == len(axes) + 1 and "N" not in axes.upper():
        axes = f"N{axes}"  # tensorboardX names the axes of a list's items.
    batch = _arranged(tag, array, axes, "NHWC")
    return summary_image(batch, columns=_COLUMNS, boxes=boxes, labels=labels, tag=tag)


def boxed_image(
    tag: str, x: Any, boxes: Any, rescale: float, dataformats: str, labels: Any
) -> SummaryValue:
    corners = real_array(boxes, "box_tensor")
    # Detectors often put a score and a class after the corners.
    corners = corners[:, :4] if corners.ndim == 2 else corners
    if labels is not None and corners.ndim == 2 and len(as_items(labels)) != len(corners):
        warn(f"In `{tag}`: left out the labels, since there must be one for each box.")
        labels = None
    summary = image(tag, x, dataformats, corners, labels)
    if (factor := number(rescale, "rescale")) == 1:
        return summary
    if not 0 < factor < np.inf:
        raise InputError(f"`rescale` must be positive and finite, not {factor}.")
    drawn = PIL.Image.fromarray(value(summary))
    width, height = (max(int(side * factor), 1) for side in drawn.size)
    check_pixels(width * height, tag, InputError)
    return summary_image(np.asarray(drawn.resize((width, height), PIL.Image.Resampling.LANCZOS)))


def figure(tag: str, figures: Any, close: bool) -> SummaryValue:
    is_several = isinstance(figures, list | tuple)
    summary = summary_image(figures, columns=_COLUMNS if is_several else None, tag=tag)
    if close and (pyplot := sys.modules.get("matplotlib.pyplot")):
        for each in figures if is_several else [figures]:
            if hasattr(each, "figure"):
                pyplot.close(each.figure)
    return summary


def video(tag: str, x: Any, fps: float, dataformats: str) -> SummaryValue:
    batch = _arranged(tag, real_array(x, tag), str(dataformats), "NTHWC")
    # PyTorch's grid has a power of two along each side.
    cells = 1 << max(len(batch) - 1, 0).bit_length()
    rows = 1 << max(len(batch).bit_length() - 1, 0) // 2
    if len(batch) and (blanks := cells - len(batch)):
        batch = np.concatenate([batch, np.zeros_like(batch[:1]).repeat(blanks, axis=0)])
    return summary_video(batch, fps=fps, columns=cells // rows, tag=tag)


def audio(tag: str, x: Any, sample_rate: int) -> SummaryValue:
    given = real_array(x, tag)
    if (clip := np.atleast_1d(given.squeeze())).ndim > 2:
        raise InputError(f"`{tag}` has the shape {given.shape}. Log one clip at a time.")
    # PyTorch has channels first and tensorboardX last. A clip has more samples than channels.
    channels_first = clip.shape[0] < clip.shape[-1]
    return summary_audio(clip, sample_rate=sample_rate, channels_first=channels_first, tag=tag)


def pr_curve(tag: str, labels: Any, predictions: Any, count: int, weights: Any) -> SummaryValue:
    return summary_pr_curve(labels, predictions, thresholds=count, weights=weights, tag=tag)


def counted_pr_curve(tag: str, columns: tuple[Any, ...]) -> SummaryValue:
    rows = [real_array(column, tag).ravel() for column in columns]
    if len(sizes := {len(row) for row in rows}) > 1 or 0 in sizes:
        raise IncompatibleSizeError(
            f"The six arrays of `{tag}` must each have a number for every threshold. "
            f"Their sizes are {[len(row) for row in rows]}."
        )
    return counted_curve(np.array(rows), None, tag)


def mesh(tag: str, vertices: Any, colors: Any, faces: Any, config: Any) -> SummaryGroup:
    if colors is not None:
        colors = real_array(colors, "colors")
        if colors.dtype.kind == "f" and (colors > 1).any():
            colors = colors / 255  # In PyTorch, even floats are in 0..255.
    return summary_mesh(vertices, faces=faces, colors=colors, config=config, tag=tag)


def label_columns(tag: str, metadata: Any, header: Any) -> Any:
    """Return an embedding's labels, by column if there is a header."""
    names = () if header is None else as_items(header)
    if metadata is None or not names:
        return metadata
    rows = [as_items(row) for row in as_items(metadata)]
    if any(len(row) != len(names) for row in rows) or len(set(names)) < len(names):
        raise IncompatibleSizeError(
            f"The `metadata_header` of `{tag}` must give each column of `metadata` its own name."
        )
    return {name: [row[place] for row in rows] for place, name in enumerate(names)}


def label_images(tag: str, images: Any) -> NDArray[Any] | None:
    """Return an embedding's images, with their channels last."""
    return None if images is None else _arranged(tag, real_array(images, tag), "NCHW", "NHWC")


def _even_edges(array: NDArray[Any], bins: Any) -> NDArray[Any]:
    if not isinstance(bins, str) and not 0 < (bins := integer(bins, "bins")) <= MAX_BUCKETS:
        raise InputError(f"`bins` must be positive and at most {MAX_BUCKETS:,}, not {bins}.")
    try:
        return np.histogram_bin_edges(array[np.isfinite(array)].astype(float), bins)
    except (ValueError, MemoryError) as error:
        raise InputError(f"`bins` can't be {bins!r} here: {error}") from None


def _arranged(tag: str, array: NDArray[Any], dataformats: str, order: str) -> NDArray[Any]:
    """Return pixels with their axes in `order`. Those that `dataformats` lacks get a size of 1."""
    axes = dataformats.upper()
    if len(set(axes)) < len(axes) or not {"H", "W"} <= set(axes) <= set(order):
        raise InputError(
            f"`dataformats` must name each axis once, with letters from {order!r}, among them "
            f"H and W. It is {dataformats!r}."
        )
    if array.ndim != len(axes):
        raise InputError(
            f"`{tag}` has the shape {array.shape}, but `dataformats` is {dataformats!r}. "
            "Give a letter for each axis."
        )
    if "C" in axes and not 0 < (channels := array.shape[axes.index("C")]) <= 4:
        raise InputError(
            f"`{tag}` has the shape {array.shape}, which as {dataformats!r} means {channels} "
            "channels. There can be 1 to 4: say where they are with `dataformats`."
        )
    is_wide = array.dtype.kind in "iu" and array.dtype != np.uint8
    if is_wide and array.size and array.min() >= 0 and array.max() <= 1:
        array = array.astype(bool)  # a mask, which PyTorch shows in black and white
    axes += "".join(axis for axis in order if axis not in axes)
    array = np.expand_dims(array, tuple(range(array.ndim, len(order))))
    return array.transpose([axes.index(axis) for axis in order])
