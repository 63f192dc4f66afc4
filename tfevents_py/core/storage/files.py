"""Find event files, and read those on a local disk."""

import os
import re
import stat
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import attrs

from tfevents_py.core.storage.durable import flush_to_disk
from tfevents_py.errors import (
    IncompatibleTypeError,
    InputError,
    LogdirNotFoundError,
    StoreError,
    WriteError,
    warn,
)

if TYPE_CHECKING:
    from tfevents_py.core.storage.store import Store

Location: TypeAlias = "str | os.PathLike[str]"

MARK = "tfevents"
FILE_PREFIX = f"events.out.{MARK}"
# Unfinished outputs lie in directories with this prefix, which readers pass over.
STAGE_PREFIX = ".unfinished-output-"
BINARY = getattr(os, "O_BINARY", 0)
_COPY_SUFFIXES = (".bak", ".orig", ".old", ".tmp", "~")
_COPY_SAMPLE = 256
_NAME = attrgetter("name")
_NUMBER = re.compile(r"([0-9]+(?:\.[0-9]+)?(?:e[-+][0-9]+)?)")
_DIGITS_AS_ZERO = str.maketrans("123456789", "0" * 9)


@attrs.define(eq=False)
class EventFile:
    """A file of run `run`, as it was when listed. `identity` survives a rename."""

    run: str
    name: str
    path: str
    size: int
    identity: Hashable
    modified: float
    store: "Store | None" = attrs.field(default=None, kw_only=True, repr=False)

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

    @property
    def relative(self) -> str:
        """Its path below the logdir, with slashes."""
        return self.name if self.run == "." else f"{self.run}/{self.name}"


def anchored(file: EventFile) -> EventFile:
    """Return a file that can be read whatever the working directory is."""
    return file if file.store else attrs.evolve(file, path=os.path.abspath(file.path))


def read_ahead(files: Sequence[EventFile], offsets: Sequence[int] | None = None) -> None:
    """Say that these files are about to be read, in order. A disk needs no warning."""
    if any(file.store for file in files):
        from tfevents_py.core.storage.remote import plan_reads

        plan_reads(files, offsets or [0] * len(files))


def fetch_heads(files: Sequence[EventFile], size: int) -> None:
    """Say that the first bytes of these files are about to be read."""
    if any(file.store for file in files):
        from tfevents_py.core.storage.remote import keep_heads

        keep_heads(files, size)


def read_whole(files: Sequence[EventFile]) -> list[bytes]:
    """Return the bytes of many small files. A store is asked for many at once."""
    read_ahead(files)
    return [file.read(0, file.size) for file in files]


def read_ranges(file: EventFile, ranges: Sequence[tuple[int, int]]) -> Iterator[bytes]:
    """Yield the bytes at some offsets and sizes, which are in order. Any thread may ask."""
    if file.store:
        from tfevents_py.core.storage.remote import fetch_ranges

        return fetch_ranges(file, ranges)
    return (file.read(*each) for each in ranges)


@contextmanager
def write_errors(path: Location) -> Iterator[None]:
    """Turn the system's refusal to write into a `WriteError` that names the file."""
    try:
        yield
    except OSError as error:
        message = f"Can't write the file ({error.strerror})"
        raise WriteError(error.errno, message, os.fspath(path)) from error


def write_whole(path: Location, data: bytes, *, is_alone: bool = False) -> None:
    """Make or replace a local file in one step, so that no reader sees a part of it.

    A writer that `is_alone` in the directory reuses any draft that a killed one left.
    """
    folder = os.path.dirname(path)
    draft = os.path.join(folder, STAGE_PREFIX + ("draft" if is_alone else os.urandom(8).hex()))
    try:
        with write_errors(path):
            os.makedirs(folder, exist_ok=True)
            with open(draft, "wb") as file:
                file.write(data)
                file.flush()
                flush_to_disk(file.fileno())
            os.replace(draft, path)
    finally:
        with suppress(OSError):
            os.remove(draft)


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


def file_url_path(url: str) -> str | None:
    """Return the path that a file:// URL names. Anything else gives None."""
    if not (match := re.fullmatch(r"(?:file|local)://(?:localhost(?=/))?(.+)", url, re.DOTALL)):
        return None
    from urllib.parse import unquote

    path = os.path.expanduser(re.sub(r"^/(?=[A-Za-z]:[/\\])", "", match[1]))
    # `Path.as_uri` escapes characters such as "=". A URL made by hand may hold a real "%".
    return path if os.path.exists(path) else unquote(path, errors="surrogateescape")


def local_path(location: Location) -> str | None:
    """Return where a path or a file:// URL really leads on this machine. Other URLs give None."""
    text = location_text(location)
    path = file_url_path(re.sub(r"^(\w+::)*", "", text)) or text
    return None if is_url(path) else os.path.realpath(path)


def absolute(logdir: Location) -> str:
    """Return a location that a later change of working directory leaves alone."""
    location = location_text(logdir)
    return location.rstrip("/") if is_url(location) else os.path.abspath(location)


class Listing(NamedTuple):
    """The event files, by run and name, and the other files that were asked for."""

    events: list[EventFile]
    others: list[EventFile]


def find_files(logdir: Location) -> list[EventFile]:
    """List the event files in and below a directory, or the one file given."""
    return list_files(logdir).events


def list_files(
    logdir: Location,
    *,
    others: Callable[[str, bool], object] | None = None,
    skip: Callable[[str], bool] | None = None,
    report: Callable[[str], None] = warn,
) -> Listing:
    """List a logdir. This is the only place that does.

    `others` is asked of every other file, given its name and whether a link led to its directory.
    `skip` is asked of each local directory's path. What can't be listed is told to `report`.
    """
    root = location_text(logdir)
    root = file_url_path(root) or root
    if is_url(root):
        from tfevents_py.core.storage.remote import list_store

        events, rest = list_store(root, others)
        return Listing(in_order(events), rest)
    try:
        status = os.stat(root)
    except (FileNotFoundError, NotADirectoryError):
        raise LogdirNotFoundError(
            f"There is no file or directory {root!r} (looked at {os.path.abspath(root)!r})."
        ) from None
    if not stat.S_ISDIR(status.st_mode):
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"{root!r} is neither a directory nor a regular file.")
        return Listing([_describe(".", os.path.basename(root), root, status)], [])

    events, rest, seen = [], [], dict[Hashable, set[str]]()
    for run, entry, is_linked in _walk(root, skip, report):
        is_log = MARK in entry.name
        if is_log or (others and others(entry.name, is_linked)):
            try:
                file = _describe(run, entry.name, entry.path, entry.stat())
            except FileNotFoundError:
                continue  # It was removed after the listing.
            except OSError as error:
                report(f"Skipped {entry.path!r}: {error.strerror}.")
                continue
            # A symbolic link is another name for a log. A hard link in another run is a copy.
            runs = seen.setdefault(file.identity, set()) if is_log else set()
            if not runs or not (run in runs or is_linked or entry.is_symlink()):
                (events if is_log else rest).append(file)
                runs.add(run)
    return Listing(in_order(events), rest)


def in_order(files: list[EventFile]) -> list[EventFile]:
    """Sort files by run and name. Of a file and a copy beside it, keep one."""
    ranks = {run: rank for rank, run in enumerate(sorted_names({file.run for file in files}))}
    files = sorted(files, key=lambda file: (ranks[file.run], file.name))
    if not (suspects := {file for file in files if _is_named_as_copy(file.name)}):
        return files
    originals: dict[str, list[EventFile]] = defaultdict(list)
    for file in files:
        if file not in suspects:
            originals[file.run].append(file)
    spare = {_spare(file, originals[file.run]) for file in suspects}
    return [file for file in files if file not in spare]


def sorted_names(names: Iterable[str]) -> list[str]:
    """Sort runs as people count, with the root first and each directory before its own.

    >>> sorted_names(["v10", "v2/a", "lr=0.1", "v2-b", "lr=0.05", "lr=1e-3", "v2", "."])
    ['.', 'lr=1e-3', 'lr=0.05', 'lr=0.1', 'v2', 'v2/a', 'v2-b', 'v10']
    """
    names = sorted(names)
    shapes = set("\0".join(names).translate(_DIGITS_AS_ZERO).split("\0")) - {"."}
    if len(shapes) > 1 or re.search(
        "0e[-+]0", "".join(shapes)
    ):  # Else the letters' order is right.
        names.sort(key=_counting_key)
    return sorted(names, key=".".__ne__) if "." in names else names


def _counting_key(name: str) -> list[Any]:
    parts: list[Any] = _NUMBER.split(name.replace("/", "\0"))
    parts[1::2] = map(float, parts[1::2])
    return parts


def _walk(
    root: str, skip: Callable[[str], bool] | None, report: Callable[[str], None]
) -> Iterator[tuple[str, os.DirEntry[str], bool]]:
    """Yield each regular file, with its run. Links come last, so that real names win."""
    # Each item is a run, its directory, and where that really is if a link led there.
    queue: deque[tuple[str, str, str | None]] = deque([(".", root, None)])
    links: deque[tuple[str, os.DirEntry[str], bool]] = deque()
    seen: set[str] = set()

    def is_wanted(entry: os.DirEntry[str]) -> bool:
        is_passed = entry.name.startswith(STAGE_PREFIX) or (skip and skip(entry.path))
        return entry.is_dir() and not is_passed

    while queue or links:
        if not queue:
            run, entry, is_linked = links.popleft()
            target, home = (os.path.join(os.path.realpath(x), "") for x in (entry.path, root))
            if not os.path.exists(entry.path):
                report(f"Skipped the link {entry.path!r}, which leads nowhere.")
            elif entry.is_file():
                yield run, entry, is_linked
            elif is_wanted(entry) and not (target.startswith(home) or home.startswith(target)):
                queue.append((_below(run, entry.name), entry.path, target))
            continue
        run, path, real = queue.popleft()
        if real in seen:
            continue
        if real:
            seen.add(real)
        try:
            entries = sorted(os.scandir(path), key=_NAME)
        except OSError as error:
            if path == root:
                raise
            if not isinstance(error, FileNotFoundError):  # It may be removed after the listing.
                report(f"Skipped {path!r}: {error.strerror}.")
            continue
        for entry in entries:
            if entry.is_file(follow_symlinks=False):
                yield run, entry, bool(real)
            elif entry.is_symlink():
                links.append((run, entry, bool(real)))
            elif is_wanted(entry):
                inner = real and real + entry.name + os.sep
                queue.append((_below(run, entry.name), entry.path, inner))


def _below(run: str, name: str) -> str:
    name = name if name.isascii() else decodable(name)
    return name if run == "." else f"{run}/{name}"


def decodable(name: str) -> str:
    """Spell out a name's undecodable bytes, whose surrogates a table can't hold."""
    return os.fsencode(name).decode(errors="backslashreplace")


def _describe(run: str, name: str, path: str, status: os.stat_result) -> EventFile:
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
    try:
        for original in originals:
            # A hidden one is still being transferred, and will replace the original.
            shorter = file if file.size <= original.size else original
            offset = max(shorter.size - _COPY_SAMPLE, 0)
            ends = {each.read(offset, shorter.size - offset) for each in (file, original)}
            if shorter.size and len(ends) == 1:
                return file if is_hidden else shorter
    except StoreError:
        raise  # Taken for no copy, it would double the rows.
    except OSError:
        pass  # Reading it will report this.
    return None
