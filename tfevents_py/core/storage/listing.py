"""Find the event files in a logdir, each once, and in order."""

import os
import re
import stat
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from operator import attrgetter
from typing import Any, NamedTuple

from tfevents_py.core.storage.files import MARK, STAGE_PREFIX, EventFile, file_identity
from tfevents_py.core.storage.locations import Location, file_url_path, is_url, location_text
from tfevents_py.core.storage.names import decodable
from tfevents_py.errors import InputError, LogdirNotFoundError, StoreError, warn

_COPY_SUFFIXES = (".bak", ".orig", ".old", ".tmp", "~")
_COPY_SAMPLE = 256
_NAME = attrgetter("name")
_NUMBER = re.compile(r"([0-9]+(?:\.[0-9]+)?(?:e[-+][0-9]+)?)")
_DIGITS_AS_ZERO = str.maketrans("123456789", "0" * 9)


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
    # Names of one shape, such as "v01" and "v02", are in order already.
    if len(shapes) > 1 or re.search("0e[-+]0", "".join(shapes)):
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


def _describe(run: str, name: str, path: str, status: os.stat_result) -> EventFile:
    return EventFile(run, name, path, status.st_size, file_identity(path, status), status.st_mtime)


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
