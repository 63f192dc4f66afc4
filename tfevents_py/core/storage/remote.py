"""Event files in an object store: listed once, and fetched many at a time."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

import attrs

from tfevents_py.core.storage.files import MARK, STAGE_PREFIX, EventFile, Listing
from tfevents_py.core.storage.urls import open_store, redact, store_errors
from tfevents_py.errors import LogdirNotFoundError

_BLOCK = 8 << 20
_BATCH_BYTES, _BATCH_BLOCKS = 64 << 20, 256


@attrs.define(eq=False)
class RemoteFile(EventFile):
    """An object. `path` is its URL without credentials, and `key` its path in the store."""

    url: str = attrs.field(repr=False)
    store: Any = attrs.field(repr=False)
    key: str = attrs.field(repr=False)
    head: bytes = attrs.field(default=b"", repr=False)
    plan: _Plan | None = attrs.field(default=None, repr=False)

    def read(self, offset: int, size: int) -> bytes:
        stop = min(offset + size, self.size)
        data = self.head[offset:stop]
        if offset + len(data) >= stop:
            return data
        with store_errors(self.url, "read", self.store):
            start = offset + len(data)
            rest = self.plan.read(self, start, stop) if self.plan else None
            return data + (self.store.cat_file(self.key, start, stop) if rest is None else rest)

    @classmethod
    def read_ahead(cls, files: Sequence[Any], offsets: Sequence[int]) -> None:
        plan = _Plan(files, offsets)
        for file in files:
            file.plan = plan

    @classmethod
    def fetch_heads(cls, files: Sequence[Any], size: int) -> None:
        files = [file for file in files if file.size and not file.head]
        if files:
            with store_errors(files[0].url, "read", files[0].store):
                heads = _fetch([(file, 0, min(size, file.size)) for file in files])
            for file, head in zip(files, heads, strict=True):
                file.head = head


_Block = tuple[RemoteFile, int, int]


class _Plan:
    """The blocks that a reader will ask for, in order. A miss fetches a batch of them at once."""

    def __init__(self, files: Sequence[RemoteFile], offsets: Sequence[int]) -> None:
        self._blocks: list[_Block] = []
        self._firsts: dict[RemoteFile, tuple[int, int]] = {}
        self._held: dict[int, bytes] = {}
        for file, offset in zip(files, offsets, strict=True):
            origin = max(offset, len(file.head))
            self._firsts[file] = len(self._blocks), origin
            starts = range(origin, file.size, _BLOCK)
            self._blocks += [(file, start, min(start + _BLOCK, file.size)) for start in starts]

    def read(self, file: RemoteFile, start: int, stop: int) -> bytes | None:
        first, origin = self._firsts[file]
        if start < origin:
            return None
        parts = []
        for index in range((start - origin) // _BLOCK, (stop - 1 - origin) // _BLOCK + 1):
            begin = origin + index * _BLOCK
            parts.append(self._block(first + index)[max(start - begin, 0) : stop - begin])
        return b"".join(parts)

    def _block(self, index: int) -> bytes:
        if index not in self._held:
            batch, size = [], 0
            for block in self._blocks[index : index + _BATCH_BLOCKS]:
                if size < _BATCH_BYTES:
                    batch.append(block)
                    size += block[2] - block[1]
            # The block before stays, since a reader goes back to the start of a split record.
            self._held = {number: x for number, x in self._held.items() if number == index - 1}
            self._held |= enumerate(_fetch(batch), index)
        return self._held[index]


def list_store(url: str, others: Callable[[str, bool], object] | None) -> Listing:
    """List the files under a URL, or the one that it names."""
    store, root = open_store(url)
    with store_errors(url, "list", store):
        store.invalidate_cache()
        try:
            listing = store.find(root, detail=True)
            exists = bool(listing) or store.exists(root)
        except FileNotFoundError:
            exists = False
    if not exists:
        raise LogdirNotFoundError(f"There is nothing at {redact(url)!r}.")
    files = Listing([], [])
    for key, facts in listing.items():
        inner = "" if key.rstrip("/") == root else key.removeprefix(root).lstrip("/")
        run, name = posixpath.split(inner)
        is_log = MARK in name or (not inner and len(listing) == 1)
        is_wanted = is_log or (others and others(name, False))
        if is_wanted and facts["type"] == "file" and f"/{STAGE_PREFIX}" not in f"/{run}":
            path = posixpath.join(redact(url), inner) if inner else redact(url)
            identity = path, facts.get("ETag") or facts.get("etag")
            described = name or posixpath.basename(key), path, facts["size"], identity, _time(facts)
            file = RemoteFile(run or ".", *described, url, store, key)
            (files.events if is_log else files.others).append(file)
    return files


def _fetch(blocks: Sequence[_Block]) -> list[bytes]:
    files, starts, stops = map(list, zip(*blocks, strict=True))
    keys = [file.key for file in files]
    results: list[bytes] = files[0].store.cat_ranges(keys, starts, stops, on_error="return")
    for result in results:
        if isinstance(result, BaseException):
            raise result
    return results


def _time(facts: dict[str, Any]) -> float:
    """Return an object's time of change. Each store has its own name and type for it."""
    for name in ("LastModified", "last_modified", "mtime", "created"):
        if isinstance(time := facts.get(name), datetime | int | float):
            return time.timestamp() if isinstance(time, datetime) else time
    return 0.0
