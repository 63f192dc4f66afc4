"""Cast the arguments of `log_series` to arrays, and frame them."""

import time
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np

from tfevents_py.core.arrays import Array
from tfevents_py.core.format.bulk.frame_series import frame_series
from tfevents_py.core.kinds.arrays import as_array
from tfevents_py.core.writing.arguments import Arguments
from tfevents_py.errors import IncompatibleSizeError, IncompatibleTypeError, InputError
from tfevents_py.records.base import integer, several
from tfevents_py.vctrs import as_items, common_size


def series_frames(
    steps: Any, data: tuple[Any, ...], wall_times: Any
) -> dict[str, Iterator[memoryview]]:
    """Return each run's records, as blocks of bytes. All checks are done by then."""
    steps = _vector(steps, "steps", np.int64)
    times = _vector(time.time() if wall_times is None else wall_times, "wall_times", np.float64)
    if not np.isfinite(times).all():
        raise InputError("`wall_times` must be finite: TensorBoard stops reading a file at a NaN.")
    arguments = Arguments(lambda x, tag: _vector(x, tag, np.float64))
    for item in data:
        arguments.add(item, ())
    if arguments.records:
        raise IncompatibleTypeError("`log_series` takes only numbers. Give records to `log_event`.")
    if arguments.custom:
        raise IncompatibleTypeError(f"`{'/'.join(arguments.custom[0][1])}` must hold numbers.")

    frames: dict[str, list[Iterator[memoryview]]] = {}
    for run, series in arguments.runs.items():
        for tag, values in series.items():
            sizes = [("steps", len(steps)), (tag, len(values)), ("wall_times", len(times))]
            if (size := common_size(sizes)) != len(steps):
                # Recycling one step would put all the points on top of each other.
                raise IncompatibleSizeError(f"`steps` has size 1, but `{tag}` has {size} points.")
            recycled = (np.broadcast_to(column, size) for column in (steps, values, times))
            if size:
                frames.setdefault(run, []).append(frame_series(tag, *recycled))
    return {run: chain(*series) for run, series in frames.items()}


def _vector(x: Any, name: str, dtype: type[np.generic]) -> Array:
    """Cast to a 1-d array without changing a value."""
    array = np.arange(x.start, x.stop, x.step) if _is_small_range(x) else as_array(x, name)
    if array.ndim > 1:
        raise InputError(f"Can't log `{name}`: a series has one axis, not the shape {array.shape}.")
    if array.dtype.kind in "mM":
        raise IncompatibleTypeError(f"`{name}` holds {array.dtype}. Convert it to seconds first.")
    array = array.reshape(-1)
    if array.dtype.kind in "biuf" and (
        not array.size or not (abs(array) >= np.float64(2**53)).any()
    ):
        with np.errstate(invalid="ignore"):
            cast = array.astype(dtype)
        if dtype is np.float64 or (cast == array).all():
            return cast
    if array.dtype == dtype and not isinstance(x, list | tuple):
        return array
    # Large or odd values: NumPy may have rounded them already, so go back to the ones given.
    items = as_items(x) if isinstance(x, list | tuple) else array.tolist()
    if dtype is np.float64:
        return np.array(several(float)(items, name), dtype)
    return np.array([integer(step, name) for step in several(int)(items, name)], dtype)


def _is_small_range(x: Any) -> bool:
    return isinstance(x, range) and max(abs(x.start), abs(x.stop)) < 2**53
