"""Take arrays from any framework without importing it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tfevents_py.errors import InputError

if TYPE_CHECKING:
    from numpy.typing import NDArray


def as_array(x: Any, name: str) -> NDArray[Any]:
    """Return `x` as a NumPy array. A masked item becomes NaN."""
    import numpy as np

    if isinstance(x, list | tuple) and x and hasattr(x[0], "detach"):
        x = [as_array(item, name) for item in x]
    if hasattr(x, "detach"):
        x = x.detach().cpu()
        # NumPy has no bfloat16 or float8.
        x = x.float() if x.is_floating_point() and x.element_size() < 4 else x
    try:
        masked = hasattr(x, "filled") and hasattr(x, "mask")
        array = np.asarray(x.astype(float).filled(np.nan) if masked else x)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"Can't make an array of `{name}`: {error}") from None
    return (
        array.astype(np.float32)
        if "float" in array.dtype.name and array.dtype.kind == "V"
        else array
    )
