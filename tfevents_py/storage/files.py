"""Find event files, and read those on a local disk."""

from __future__ import annotations

import os
import re
import stat
from collections import defaultdict, deque
from collections.abc import Hashable, Sequence
from contextlib import suppress
from operator import attrgetter
from typing import Self, TypeAlias

import attrs

from tfevents_py.errors import IncompatibleTypeError, InputError, LogdirNotFoundError, warn

Location: TypeAlias = "str | os.PathLike[str]"

MARK = "tfevents"
FILE_PREFIX = f"events.out.{MARK}"
# Unfinished outputs lie in directories with this prefix, which readers pass over.
STAGE_PREFIX = ".unfinished-output-"
BINARY = getattr(os, "O_BINARY", 0)
_COPY_SUFFIXES = (".bak", ".orig", ".old", ".tmp", "~")
_COPY_SAMPLE = 256


@attrs.define(eq=False)
class EventFile:
    """A file of run `run`, as it was when listed. `identity` survives a rename."""

    run: str
    name: str
    path: str
    size: int
    identity: Hashable
    modified: float

    def read(self, offset: int, size: int) -> bytes:
        """Return up to `size` bytes. No file stays open, so any number can be read."""
        descriptor = os.open(self.path, os.O_RDONLY | BINARY)
        try:
            if offset:
                os.lseek(descriptor, offset, os.SEEK_SET)
            data = os.read(descriptor, size)
            while len(data) < size and (more := os.read(descriptor, size - len(data))):
                data += more
            return data
        finally:
            os.close(descriptor)

    @classmethod
    def read_ahead(cls, files: Sequence[Self], offsets: Sequence[int]) -> None:
        """Learn that these files are about to be read, in order. A disk needs no warning."""

    @classmethod
    def fetch_heads(cls, files: Sequence[Self], size: int) -> None:
        """Learn that the first bytes of these files are about to be read."""


def location_text(logdir: Location, arg: str = "logdir") -> str:
    """Return a path-like as text, with `~` expanded."""
    if not isinstance(logdir, str | bytes | os.PathLike):
        raise IncompatibleTypeError(f"`{arg}` must be a path, not <{type(logdir).__name__}>.")
    path = os.fsdecode(logdir)
    if not path or "\0" in path:
        raise InputError(f"`{arg}` must be a path, not {path!r}. Use '.' for this directory.")
    if re.match(r"[a-z][a-z0-9]+:[/\\][^/]", path) and not os.path.exists(path):
        raise InputError(f"`{arg}` looks like a URL that `Path` has mangled. Pass it as a string.")
    return os.path.expanduser(path)


def is_url(location: str) -> bool:
    """Tell "s3://bucket" from a local path. A one-letter scheme is a Windows drive."""
    return re.match(r"[A-Za-z][\w+.-]+(://|::)", location) is not None and "://" in location


def local_path(location: Location) -> str | None:
    """Return where a path or a file:// URL really leads on this machine. Other URLs give None."""
    path = os.path.expanduser(re.sub(r"^(\w+::)*(file|local)://", "", location_text(location)))
    return None if is_url(path) else os.path.realpath(path)


def absolute(logdir: Location) -> str:
    """Return a location that a later change of working directory leaves alone."""
    location = location_text(logdir)
    return location.rstrip("/") if is_url(location) else os.path.abspath(location)


def find_files(logdir: Location) -> list[EventFile]:
    """List the event files in and below a directory, by run and name, or the one file given."""
    root = location_text(logdir)
    if is_url(root):
        from tfevents_py.storage.remote import list_store

        return in_order(list_store(root))
    try:
        status = os.stat(root)
    except (FileNotFoundError, NotADirectoryError):
        raise LogdirNotFoundError(
            f"There is no file or directory {root!r} (looked at {os.path.abspath(root)!r})."
        ) from None
    if not stat.S_ISDIR(status.st_mode):
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"{root!r} is neither a directory nor a regular file.")
        return [describe_file(".", os.path.basename(root), root, status)]
    return in_order(_walk(root))


def in_order(files: list[EventFile]) -> list[EventFile]:
    """Sort files by run and name. Of a file and a copy beside it, keep one."""
    files = sorted(files, key=lambda file: (run_order(file.run), file.name))
    if not (suspects := {file for file in files if _is_named_as_copy(file.name)}):
        return files
    originals: dict[str, list[EventFile]] = defaultdict(list)
    for file in files:
        if file not in suspects:
            originals[file.run].append(file)
    spare = {_spare(file, originals[file.run]) for file in suspects}
    return [file for file in files if file not in spare]


def run_order(run: str) -> str:
    """Sort runs by name, with the root first."""
    return "" if run == "." else run


def _walk(root: str) -> list[EventFile]:
    """Visit each real directory and file once. Links come last, so real names win."""
    found: dict[Hashable, EventFile] = {}
    seen: set[str] = set()
    # Each item is a run, the name of a file in it or None for its directory, the path, and
    # the path with links resolved.
    queue: deque[tuple[str, str | None, str, str]] = deque()
    links = queue.copy()
    queue.append((".", None, root, os.path.realpath(root)))
    while queue or links:
        if not queue:
            queue.append(links.popleft())
        run, name, path, real = queue.popleft()
        try:
            if name is not None:
                status = os.stat(path)
                if stat.S_ISREG(status.st_mode):
                    file = describe_file(run, name, path, status)
                    found.setdefault(file.identity, file)
            elif real not in seen:
                seen.add(real)
                for entry in sorted(os.scandir(path), key=attrgetter("name")):
                    target, inner = queue, real + os.sep + entry.name
                    if entry.is_symlink():
                        if not os.path.exists(entry.path):
                            warn(f"Skipped the link {entry.path!r}, which leads nowhere.")
                            continue
                        target, inner = links, os.path.realpath(entry.path)
                    if entry.is_dir() and not entry.name.startswith(STAGE_PREFIX):
                        below = entry.name if entry.name.isascii() else decodable(entry.name)
                        below = below if run == "." else f"{run}/{below}"
                        target.append((below, None, entry.path, inner))
                    elif MARK in entry.name:
                        target.append((run, entry.name, entry.path, inner))
        except FileNotFoundError:
            pass  # It was removed after the listing.
        except PermissionError as error:
            if path == root:
                raise
            warn(f"Skipped {path!r}: {error.strerror}.")
    return list(found.values())


def decodable(name: str) -> str:
    """Spell out a name's undecodable bytes, whose surrogates a table can't hold."""
    return os.fsencode(name).decode(errors="backslashreplace")


def describe_file(run: str, name: str, path: str, status: os.stat_result) -> EventFile:
    return EventFile(run, name, path, status.st_size, file_identity(path, status), status.st_mtime)


def file_identity(path: Location, status: os.stat_result) -> Hashable:
    # Some network file systems give every file the inode 0.
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)


def _is_named_as_copy(name: str) -> bool:
    return name[0] == "." or " (" in name or "copy" in name.lower() or name.endswith(_COPY_SUFFIXES)


def _spare(file: EventFile, originals: list[EventFile]) -> EventFile | None:
    """If a file is a copy of one of some others, return the one of the two to pass over."""
    is_hidden = file.name.startswith(".")
    if file.name.startswith("._") or (is_hidden and any(x.name in file.name for x in originals)):
        return file
    with suppress(OSError):
        for original in originals:
            # A hidden one is still being transferred, and will replace the original.
            shorter = file if file.size <= original.size else original
            offset = max(shorter.size - _COPY_SAMPLE, 0)
            ends = {each.read(offset, shorter.size - offset) for each in (file, original)}
            if shorter.size and len(ends) == 1:
                return file if is_hidden else shorter
    return None
