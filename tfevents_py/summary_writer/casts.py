"""Take numbers and steps as loosely as PyTorch does, and name the tag in every error."""

from contextlib import suppress
from typing import Any

from tfevents_py.core.kinds.scalar import as_number
from tfevents_py.errors import IncompatibleTypeError, InputError, LossyCastError, warn
from tfevents_py.records.base import checked_key, integer
from tfevents_py.vctrs import only_item


def scalar(x: Any, tag: str) -> float:
    """Return one number. Digits in a string count, and a huge integer is rounded."""
    if isinstance(x, str):
        with suppress(ValueError):
            return float(x)
    try:
        return as_number(x, tag)
    except LossyCastError:
        with suppress(OverflowError):
            return float(only_item(x))
        raise


def whole_step(step: Any, tag: str) -> int:
    """Return a step, without its fraction."""
    try:
        given = only_item(step)
        whole = int(given)
    except (TypeError, ValueError, OverflowError, RuntimeError):
        raise IncompatibleTypeError(
            f"Can't log `{tag}`: `global_step` must be a whole number, not {step!r:.80}."
        ) from None
    if whole != given and not isinstance(given, str):
        warn(f"In `{tag}`: dropped the fraction of `global_step`. Count in batches to keep it.")
    with naming(tag):
        return integer(whole, "global_step")


class naming:
    """In a `with` block, check a tag, and put it in any error about the arguments that go with it.

    A `contextmanager` would take several times as long.
    """

    def __init__(self, tag: str) -> None:
        self._tag = checked_key(tag)

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, InputError) and f"`{self._tag}`" not in str(error):
            error.args = (f"Can't log `{self._tag}`. {error}",)
