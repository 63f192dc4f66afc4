"""The bars that `verbose` shows."""

from collections.abc import Collection, Iterable
from typing import TypeVar

T = TypeVar("T")


def progress(items: Collection[T], title: str, verbose: bool) -> Iterable[T]:
    """Return the items, behind a bar if `verbose`. Even a disabled tqdm would start a thread."""
    if not verbose:
        return items
    from tqdm import tqdm

    return tqdm(items, desc=title)
