"""tbparse's static helpers: read TensorFlow 2's tensors, and resample histograms."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tfevents_py.core.arrays import Array
from tfevents_py.core.kinds.arrays import stack_alike
from tfevents_py.core.kinds.audio import decode_clip
from tfevents_py.tbparse.event_types import pixels
from tfevents_py.tbparse.exceptions import HistogramError


def tensor_to_histogram(tensor: ArrayLike) -> dict[str, Any]:
    """Turn a TensorFlow 2 histogram into the fields of the `histograms` table.

    Args:
        tensor: Rows of left edge, right edge and count, from the `tensors` table.

    Returns:
        `limits`, `counts`, `min`, `max` and `num`. `sum` and `sum_squares` aren't stored: NaN.

    >>> histogram = tensor_to_histogram([[0, 1, 2], [1, 2, 3]])
    >>> histogram["limits"], histogram["counts"]
    (array([0, 1, 2]), array([0, 2, 3]))
    """
    rows = np.asarray(tensor)
    if rows.shape[1:] != (3,) or not len(rows):
        raise HistogramError(f"`tensor` must have the shape (buckets, 3), not {rows.shape}.")
    limits, counts = np.append(rows[0, 0], rows[:, 1]), np.append([0], rows[:, 2])
    totals = {"num": counts.sum(), "sum": math.nan, "sum_squares": math.nan}
    return {"limits": limits, "counts": counts, "min": limits[0], "max": limits[-1], **totals}


def buckets_to_histogram_dict(lst: ArrayLike) -> dict[str, Any]:
    """The same as `tensor_to_histogram`, under tbparse's other name for it."""
    return tensor_to_histogram(lst)


def tensor_to_image(tensor: Any) -> dict[str, Any]:
    """Decode a TensorFlow 2 image summary.

    Args:
        tensor: Width, height and the encoded images, from the `tensors` table.

    Returns:
        `image`, with a batch axis in front unless there is one image; `width` and `height`.

    >>> log_event(x=summary_image(np.zeros((2, 8, 6, 3))))
    >>> tensor_to_image(SummaryReader("logs").tensors["value"][0])["image"].shape
    (2, 8, 6, 3)
    """
    width, height, *files = tensor
    images = [pixels(bytes(file), "tensor") for file in files]
    return {"image": _batch(images), "width": int(width), "height": int(height)}


def tensor_to_audio(tensor: Any) -> dict[str, Any]:
    """Decode a TensorFlow 2 audio summary.

    Args:
        tensor: Rows of a WAV file and a label, from the `tensors` table.

    Returns:
        `audio` and `sample_rate`, each with a batch axis in front unless there is one clip;
        `content_type` and `length_frames`.

    >>> log_event(x=summary_audio(np.zeros((2, 100, 1)), sample_rate=8000))
    >>> tensor_to_audio(SummaryReader("logs").tensors["value"][0])["sample_rate"]
    array([8000, 8000], dtype=int32)
    """
    # R writes the clips without labels.
    files = [row if isinstance(row, bytes) else row[0] for row in tensor]
    clips = [decode_clip(bytes(file), "tensor") for file in files]
    return {
        "audio": _batch([clip.samples for clip in clips]),
        "content_type": "audio/wav",
        "length_frames": max((len(clip.samples) for clip in clips), default=0),
        "sample_rate": _batch([np.array(clip.sample_rate, np.int32) for clip in clips]),
    }


def histogram_to_cdf(counts: ArrayLike, limits: ArrayLike, x: ArrayLike) -> Array:
    """Return a histogram's cumulative share at some points.

    Args:
        counts, limits: From a row of the `histograms` table.
        x: Points that rise strictly.

    Returns:
        For each point, a share: 0 up to the first limit, 1 past the last, and linear between.

    >>> histogram_to_cdf([0, 1, 3], [0, 1, 2], [0, 0.5, 1.5, 3])
    array([0.   , 0.125, 0.625, 1.   ])
    """
    (counts, limits), x = _buckets(counts, limits), np.asarray(x, float)
    if x.ndim != 1 or not (x[1:] > x[:-1]).all():
        raise HistogramError("`x` must be a sequence of numbers that rise strictly.")
    bucket = limits.searchsorted(x)
    shares: Array = (bucket == len(limits)).astype(float)
    inside = (bucket > 0) & (bucket < len(limits))
    left, right = bucket[inside] - 1, bucket[inside]
    part = (x[inside] - limits[left]) / (limits[right] - limits[left])
    shares[inside] = (counts.cumsum()[left] + part * counts[right]) / counts.sum()
    return shares


def histogram_to_pdf(counts: ArrayLike, limits: ArrayLike, x: ArrayLike) -> tuple[Array, Array]:
    """Return a histogram's density between some points.

    Args:
        counts, limits, x: As for `histogram_to_cdf`.

    Returns:
        The middle of each interval of `x`, and the density over it.

    >>> histogram_to_pdf([0, 1, 3], [0, 1, 2], [0, 1, 2])
    (array([0.5, 1.5]), array([0.25, 0.75]))
    """
    shares, x = histogram_to_cdf(counts, limits, x), np.asarray(x, float)
    return (x[:-1] + x[1:]) / 2, np.diff(shares) / np.diff(x)


def histogram_to_bins(
    counts: ArrayLike,
    limits: ArrayLike,
    lower_bound: float | None = None,
    upper_bound: float | None = None,
    n_bins: int = 30,
) -> tuple[list[float], list[float]]:
    """Share a histogram's counts among bins of equal width. Every count lands in some bin.

    Args:
        counts, limits: From a row of the `histograms` table. The first count must be 0.
        lower_bound, upper_bound: The outer edges. Without both, -1 and 1.
        n_bins: How many bins.

    Returns:
        The bins' centres, and their counts.

    >>> histogram_to_bins([0, 1, 2], [0, 1, 2], 0, 2, n_bins=2)
    ([0.5, 1.5], [1.0, 2.0])
    """
    counts, limits = _buckets(counts, limits)
    if counts[0]:
        raise HistogramError("`counts` must start with 0: the first bucket has no left edge.")
    low, high = (0, 0) if lower_bound is None or upper_bound is None else (lower_bound, upper_bound)
    if low == high:
        low, high = low / 1.1 - 1, high * 1.1 + 1
    if not low < high or n_bins < 1:
        raise HistogramError(f"Can't make {n_bins} bins from {low} to {high}.")
    edges, limits = np.linspace(low, high, n_bins + 1), limits.clip(low, high)
    counts, is_point = counts[1:], limits[1:] == limits[:-1]
    # Cut at every limit and edge, so that each piece lies in one bucket and one bin.
    cuts = np.union1d(edges.clip(limits[0], limits[-1]), limits)
    bucket = limits.searchsorted(cuts[:-1], "right") - 1
    pieces = counts[bucket] * (np.diff(cuts) / np.diff(limits)[bucket])
    bins = edges[1:-1].searchsorted(np.append(cuts[:-1], limits[1:][is_point]), "right")
    totals = np.bincount(bins, np.append(pieces, counts[is_point]), n_bins)
    return ((edges[:-1] + edges[1:]) / 2).tolist(), totals.tolist()


def _buckets(counts: ArrayLike, limits: ArrayLike) -> tuple[Array, Array]:
    counts, limits = np.asarray(counts, float), np.asarray(limits, float)
    if counts.ndim != 1 or counts.shape != limits.shape or not len(counts):
        raise HistogramError(
            "`counts` and `limits` must be sequences of one length, with at least one item, "
            f"not of the shapes {counts.shape} and {limits.shape}."
        )
    return counts, limits


def _batch(arrays: list[Any]) -> Any:
    return arrays[0] if len(arrays) == 1 else stack_alike(arrays)
