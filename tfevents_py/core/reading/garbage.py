"""Keep Python's garbage collector from walking the whole heap again and again during a read."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_THRESHOLD = 100_000  # new objects between collections, where Python's own is 700


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """Thousands of runs make many objects but no garbage, and looking for it is slow."""
    young, *older = gc.get_threshold()
    if is_ours := 0 < young < _THRESHOLD:
        gc.set_threshold(_THRESHOLD, *older)
    try:
        yield
    finally:
        if is_ours:
            gc.set_threshold(young, *older)
