"""Split a logdir into parts that are read one after another, or by an executor's workers."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from contextlib import nullcontext
from typing import TypeVar

import attrs

from tfevents_py.errors import IncompatibleTypeError, LogdirNotFoundError
from tfevents_py.reading.stream import PROGRESS
from tfevents_py.storage import EventFile
from tfevents_py.storage.files import is_url

R = TypeVar("R")
Part = list[EventFile]

_MAX_PART = 64 << 20  # bytes of log; bounds the memory of a reader that reduces each part
_PARTS_FOR_WORKERS = 64


def map_parts(
    read: Callable[[Part], R], units: Iterable[Part], executor: Executor | None
) -> Iterator[R]:
    """Apply `read` to parts made of whole units, such as runs. There is always one part."""
    if executor is not None and not hasattr(executor, "submit"):
        raise IncompatibleTypeError(
            f"`executor` must be a concurrent.futures.Executor, not <{type(executor).__name__}>."
        )
    units = list(units)
    total = sum(map(_size, units))
    limit = _MAX_PART if executor is None else min(_MAX_PART, total // _PARTS_FOR_WORKERS)
    parts: list[Part] = [[]]
    filled = 0
    for unit in units:
        if filled > limit:
            parts, filled = [*parts, []], 0
        parts[-1] += unit
        filled += _size(unit)
    if executor is None and len(parts) == 1:
        yield read(parts[0])
        return
    futures = (
        [executor.submit(_in_worker, read, _anchored(part)) for part in parts] if executor else []
    )
    try:
        with PROGRESS.get()(total) as bar:
            for part in parts:
                yield futures.pop(0).result() if executor else _quietly(read, part)
                if bar is not None:
                    bar.update(_size(part))
    finally:
        for future in futures:
            future.cancel()


def _anchored(part: Part) -> Part:
    """Make local paths absolute, since a worker has a working directory of its own."""
    return [x if is_url(x.path) else attrs.evolve(x, path=os.path.abspath(x.path)) for x in part]


def _in_worker(read: Callable[[Part], R], part: Part) -> R:
    if part and not any(is_url(file.path) or os.path.exists(file.path) for file in part):
        raise LogdirNotFoundError(
            f"A worker can't find {part[0].path!r}. Workers must see the logs at the same path."
        )
    return _quietly(read, part)


def _quietly(read: Callable[[Part], R], part: Part) -> R:
    token = PROGRESS.set(lambda total: nullcontext())
    try:
        return read(part)
    finally:
        PROGRESS.reset(token)


def _size(files: Part) -> int:
    return sum(file.size for file in files)
