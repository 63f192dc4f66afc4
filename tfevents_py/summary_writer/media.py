"""Turn arrays, as PyTorch's writer takes them, into the engine's summaries."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfevents_py.core.kinds.arrays import real_array
from tfevents_py.core.kinds.histogram import summary_histogram
from tfevents_py.core.kinds.image import summary_image
from tfevents_py.errors import InputError
from tfevents_py.records import SummaryValue


def histogram(tag: str, values: Any, bins: Any, max_bins: Any) -> SummaryValue:
    return summary_histogram(values, tag=tag)


def image(tag: str, x: Any, dataformats: str) -> SummaryValue:
    return summary_image(_arranged(tag, x, dataformats, "NHWC"), tag=tag)


def figure(tag: str, figures: Any, close: bool) -> SummaryValue:
    summary = summary_image(figures, tag=tag)
    if close and (pyplot := sys.modules.get("matplotlib.pyplot")):
        for each in figures if isinstance(figures, list | tuple) else [figures]:
            pyplot.close(each.figure)
    return summary


def _arranged(tag: str, x: Any, dataformats: str, order: str) -> NDArray[Any]:
    array, axes = real_array(x, tag), str(dataformats).upper()
    if array.ndim != len(axes):
        raise InputError(f"`{tag}` has the shape {array.shape}, not {dataformats!r}.")
    axes += "".join(axis for axis in order if axis not in axes)
    array = np.expand_dims(array, tuple(range(array.ndim, len(order))))
    return array.transpose([axes.index(axis) for axis in order])
