"""Event files in an object store: listed once, and fetched many at a time."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from itertools import accumulate, groupby
from urllib.parse import unquote

import attrs

from tfevents_py.core.storage.files import MARK, STAGE_PREFIX, EventFile
from tfevents_py.core.storage.listing import Listing
from tfevents_py.core.storage.store import Facts, Store
from tfevents_py.core.storage.urls import redact
from tfevents_py.errors import LogdirNotFoundError

_BLOCK = 8 << 20
_NEAR = 1 << 16  # bytes between two stretches, which cost less than a request
_BATCH_BYTES, _BATCH_BLOCKS = 64 << 20, 256
# Each store has its own names for what changes when an object is replaced, and for when it was.
_VERSIONS = ("ETag", "etag", "CRC", "Last-Modified")
_TIMES = ("LastModified", "last_modified", "mtime", "created")


@attrs.define(eq=False)
class RemoteFile(EventFile):
    """An object. `path` is its URL without credentials, and `key` its path in the store."""

    store: Store = attrs.field(kw_only=True, repr=False)
    key: str = attrs.field(repr=False)
    head: bytes = attrs.field(default=b"", repr=False)
    plan: _Plan | None = attrs.field(default=None, init=False, repr=False)

    def read(self, offset: int, size: int) -> bytes:
        stop = min(offset + size, self.size)
        data = self.head[offset:stop]
        if (start := offset + len(data)) >= stop:
            return data
        rest = self.plan.read(self, start, stop) if self.plan else None
        return data + (_fetch([(self, start, stop)])[0] if rest is None else rest)


def plan_reads(files: Sequence[EventFile], offsets: Sequence[int]) -> None:
    """Have the objects among some files fetched in batches, from these offsets on."""
    pairs = zip(files, offsets, strict=True)
    starts = {file: offset for file, offset in pairs if isinstance(file, RemoteFile)}
    plan = _Plan(starts)
    for file in starts:
        file.plan = plan


def keep_heads(files: Sequence[EventFile], size: int) -> None:
    """Fetch the first bytes of the objects among some files, and keep them."""
    objects = [x for x in files if isinstance(x, RemoteFile) and x.size and not x.head]
    for first in range(0, len(objects), _BATCH_BLOCKS):
        batch = objects[first : first + _BATCH_BLOCKS]
        heads = _fetch([(file, 0, min(size, file.size)) for file in batch])
        for file, head in zip(batch, heads, strict=True):
            file.head = head


def fetch_ranges(file: EventFile, ranges: Sequence[tuple[int, int]]) -> Iterator[bytes]:
    """Yield stretches of an object. Near ones share a request, and many are asked for at once."""
    assert isinstance(file, RemoteFile)
    gap = _BATCH_BYTES if file.store.is_web else _NEAR
    groups: list[list[tuple[int, int]]] = []
    for start, size in ranges:
        is_near = groups and start - groups[-1][-1][1] <= gap
        if not is_near or start + size - groups[-1][0][0] > _block_size(file):
            groups.append([])
        groups[-1].append((start, start + size))
    sizes = accumulate(own[-1][1] - own[0][0] + _BATCH_BYTES // _BATCH_BLOCKS for own in groups)
    for _, pairs in groupby(zip(groups, sizes, strict=True), lambda x: x[1] // _BATCH_BYTES):
        batch = [own for own, _ in pairs]
        blocks = _fetch([(file, own[0][0], own[-1][1]) for own in batch])
        for own, block in zip(batch, blocks, strict=True):
            yield from (block[start - own[0][0] : stop - own[0][0]] for start, stop in own)


_Block = tuple[RemoteFile, int, int]


def _block_size(file: RemoteFile) -> int:
    # A web server may answer each request with the whole file, so it is asked seldom.
    return _BATCH_BYTES if file.store.is_web else _BLOCK


class _Plan:
    """The blocks that a reader will ask for, in order. A miss fetches a batch of them at once."""

    def __init__(self, offsets: dict[RemoteFile, int]) -> None:
        self._blocks: list[_Block] = []
        self._firsts: dict[RemoteFile, tuple[int, int]] = {}
        self._held: dict[int, bytes] = {}
        for file, offset in offsets.items():
            origin, size = max(offset, len(file.head)), _block_size(file)
            self._firsts[file] = len(self._blocks), origin
            starts = range(origin, file.size, size)
            self._blocks += [(file, start, min(start + size, file.size)) for start in starts]

    def read(self, file: RemoteFile, start: int, stop: int) -> bytes | None:
        first, origin = self._firsts[file]
        if start < origin:
            return None
        parts, size = [], _block_size(file)
        for index in range((start - origin) // size, (stop - 1 - origin) // size + 1):
            begin = origin + index * size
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
    store, shown = Store(url), redact(url)
    if (listing := store.find()) is None:
        raise LogdirNotFoundError(f"There is nothing at {shown!r}.")
    files = Listing([], [])
    for key, facts in listing.items():
        if facts["type"] != "file" or key.endswith("/"):  # Consoles make such keys for folders.
            continue
        inner = key.removeprefix(store.root).lstrip("/").removeprefix("./")
        relative = inner or posixpath.basename(redact(key))
        run, name = posixpath.split(unquote(relative) if store.is_web else relative)
        is_log = MARK in name or (not inner and len(listing) == 1)
        if (is_log or (others and others(name, False))) and f"/{STAGE_PREFIX}" not in f"/{run}":
            facts = store.describe(key) if facts.get("size") is None else facts
            path = _below(shown, inner)
            identity = path, *map(facts.get, _VERSIONS)
            described = run or ".", name, path, facts["size"], identity, _time(facts)
            (files.events if is_log else files.others).append(
                RemoteFile(*described, key, store=store)
            )
    return files


def _below(url: str, name: str) -> str:
    """In a chain such as "zip://logs::s3://bucket/a.zip", the path is that of the first link."""
    links = re.split(r"::(?=\w+://)", url)
    at = next(number for number, link in enumerate(links) if "://" in link)
    links[at] = posixpath.join(links[at], name) if name else links[at]
    return "::".join(links)


def _fetch(blocks: Sequence[_Block]) -> list[bytes]:
    return [
        data
        for store, own in groupby(blocks, lambda block: block[0].store)
        for data in store.read([(file.key, start, stop) for file, start, stop in own])
    ]


def _time(facts: Facts) -> float:
    for time in map(facts.get, _TIMES):
        if isinstance(time, datetime | int | float):
            return time.timestamp() if isinstance(time, datetime) else time
    return 0.0
