"""Split a logdir into parts that are read one after another, or by an executor's workers."""

import concurrent.futures
import os
import pickle
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor
from contextlib import closing, nullcontext
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from tfevents_py.core.reading.stream import PROGRESS
from tfevents_py.core.storage import EventFile
from tfevents_py.core.storage.files import anchored
from tfevents_py.errors import IncompatibleTypeError, LogdirNotFoundError

R = TypeVar("R")
Part = list[EventFile]

MAX_PART = 64 << 20  # bytes of log; bounds the memory of a reader that reduces each part
_PARTS_FOR_WORKERS = 64


def check_executor(executor: object) -> None:
    if executor is not None and not hasattr(executor, "submit"):
        raise IncompatibleTypeError(
            f"`executor` must be a concurrent.futures.Executor, not <{type(executor).__name__}>."
        )


def map_parts(
    read: Callable[[Part], R], units: Iterable[Part], executor: Executor | None
) -> Iterator[R]:
    """Apply `read` to parts made of whole units, such as runs. There is always one part."""
    units = list(units)
    total = sum(map(_size, units))
    limit = MAX_PART if executor is None else min(MAX_PART, total // _PARTS_FOR_WORKERS)
    parts: list[Part] = [[]]
    filled = 0
    for unit in units:
        if filled > limit:
            parts.append([])
            filled = 0
        parts[-1] += unit
        filled += _size(unit)
    if executor is None and len(parts) == 1:
        yield read(parts[0])
        return
    results = _by_workers(read, parts, executor) if executor else (_quietly(read, x) for x in parts)
    with PROGRESS.get()(total) as bar, closing(results):
        for part, result in zip(parts, results, strict=True):
            yield result
            if bar is not None:
                bar.update(_size(part))


def _by_workers(
    read: Callable[[Part], R], parts: list[Part], executor: Executor
) -> Generator[R, None, None]:
    # A process pool's pipe is too slow for large tables, and its workers share our disk.
    is_local = isinstance(executor, concurrent.futures.ProcessPoolExecutor)
    with TemporaryDirectory(ignore_cleanup_errors=True) if is_local else nullcontext() as folder:
        paths = [folder and os.path.join(folder, str(number)) for number in range(len(parts))]
        # A worker has a working directory of its own.
        jobs = zip([list(map(anchored, part)) for part in parts], paths, strict=True)
        futures = deque(executor.submit(_in_worker, read, part, path) for part, path in jobs)
        try:
            for path in paths:
                result = futures.popleft().result()
                if path:
                    with open(path, "rb") as file:
                        result = pickle.load(file)
                    os.remove(path)
                yield result
        finally:
            for future in futures:
                future.cancel()


def _in_worker(read: Callable[[Part], R], part: Part, path: str | None) -> Any:
    """Return a part's result, or leave it in the file at `path`."""
    if part and not any(file.store or os.path.exists(file.path) for file in part):
        raise LogdirNotFoundError(
            f"A worker can't find {part[0].path!r}. Workers must see the logs at the same path."
        )
    result = _quietly(read, part)
    if not path:
        return result
    with open(path, "wb") as file:
        return pickle.dump(result, file, pickle.HIGHEST_PROTOCOL)


def _quietly(read: Callable[[Part], R], part: Part) -> R:
    token = PROGRESS.set(lambda total: nullcontext())
    try:
        return read(part)
    finally:
        PROGRESS.reset(token)


def _size(files: Part) -> int:
    return sum(file.size for file in files)
