"""Take arrays from any framework without importing it."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfevents_py.errors import IncompatibleTypeError, InputError
from tfevents_py.records import Tensor


def as_array(x: Any, name: str) -> NDArray[Any]:
    """Return `x` as a NumPy array. A masked item becomes NaN."""
    if isinstance(x, list | tuple) and x and hasattr(x[0], "detach"):
        x = [as_array(item, name) for item in x]
    if hasattr(x, "detach"):
        x = x.detach().cpu()
        x = x.to_dense() if x.is_sparse else x
        # NumPy has no bfloat16 or float8.
        x = x.float() if x.is_floating_point() and x.element_size() < 4 else x
    try:
        masked = hasattr(x, "filled") and x.mask.any()
        array = np.asarray(x.astype(float).filled(np.nan) if masked else x)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"Can't make an array of `{name}`: {error}") from None
    narrow_float = array.dtype.kind == "V" and "float" in array.dtype.name  # as JAX has them
    return array.astype(np.float32) if narrow_float else array


def real_array(x: Any, name: str) -> NDArray[Any]:
    """Return `x` as an array of bools, integers or floats."""
    array = as_array(x, name)
    if array.dtype.kind not in "biuf":
        what = f"holds {array.dtype}" if array.ndim else f"is a <{type(x).__name__}>"
        raise IncompatibleTypeError(f"Can't log `{name}`: it {what}, where real numbers belong.")
    return array


def clip_to(array: NDArray[Any], low: int, high: int, caveats: list[str]) -> NDArray[Any]:
    """Clip to a range and turn NaN into 0, adding to `caveats` what that changed."""
    if not array.size or (array.min() >= low and array.max() <= high):
        return array
    if nans := np.count_nonzero(np.isnan(array)):
        caveats.append(f"stored {nans:,} NaN values as 0")
    least, most = np.fmin.reduce(array, None), np.fmax.reduce(array, None)
    if least < low or most > high:
        caveats.append(f"clipped values from {least:g} to {most:g} to the range {low}..{high}")
    return np.asarray(np.nan_to_num(array.clip(low, high)))


def array_tensor(array: NDArray[Any]) -> Tensor:
    """Return the record of an array of numbers."""
    if array.dtype.kind not in "biufc":
        raise IncompatibleTypeError(f"A tensor must hold numbers, not {array.dtype}.")
    content = array.astype(array.dtype.newbyteorder("<"), copy=False).tobytes()
    return Tensor(array.dtype.name, array.shape, content)


def csv_bytes(columns: Iterable[str], rows: Iterable[Iterable[float]]) -> bytes:
    """Return a CSV file of numbers."""
    lines = [",".join(columns), *(",".join(map(repr, row)) for row in rows), ""]
    return "\n".join(lines).encode()


def stack_alike(arrays: list[NDArray[Any]]) -> Any:
    """Stack arrays of one shape. Any others stay a list."""
    return np.stack(arrays) if len({np.shape(array) for array in arrays}) == 1 else arrays
