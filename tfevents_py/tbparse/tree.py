"""A file or directory within a log that has been read, and the entries below it."""

from __future__ import annotations

import os
from itertools import groupby
from pathlib import Path

import attrs

from tfevents_py.core.storage import EventFile, Location, find_files
from tfevents_py.core.storage.files import MARK
from tfevents_py.core.storage.locations import absolute, is_url, location_text
from tfevents_py.errors import LogdirNotFoundError
from tfevents_py.tbparse.exceptions import LogPathError
from tfevents_py.tbparse.log import Log, Test


@attrs.frozen(eq=False)
class Node:
    """An entry `depth` names below the log's root. Its event files are `log.paths[files]`."""

    log: Log
    location: str
    is_file: bool
    files: range
    depth: int = 0

    @classmethod
    def read(cls, log_path: Location, keep: Test) -> Node:
        """Read a file, or all that is in and below a directory."""
        location = location_text(log_path, "log_path")
        files = event_files(location)
        if is_url(location):
            last = location.partition("?")[0].rpartition("/")[2]
            is_file = [(file.run, file.name) for file in files] == [(".", last)]
        else:
            is_file = not os.path.isdir(location)
        log = Log(files, keep)
        return cls(log, absolute(location), is_file, range(len(files)))

    def dir_name(self, file: int) -> str:
        return "/".join(self.log.paths[file][self.depth : -1])

    def file_name(self, file: int) -> str:
        return self.log.paths[file][-1]

    def entries(self) -> dict[str, Node | None]:
        """Return the entries by name, with None for those from which the log holds no file."""
        if self.is_file:
            return {}
        paths, depth = self.log.paths, self.depth + 1
        nodes: dict[str, Node | None] = dict.fromkeys(self._listing())
        for name, group in groupby(self.files, lambda file: paths[file][self.depth]):
            own = list(group)
            is_file, files = len(paths[own[0]]) == depth, range(own[0], own[-1] + 1)
            nodes[name] = Node(self.log, join(self.location, name), is_file, files, depth)
        return {name: nodes[name] for name in sorted(nodes)}

    def _listing(self) -> list[str]:
        if is_url(self.location) or not os.path.isdir(self.location):
            return []
        return [entry.name for entry in os.scandir(self.location) if _is_child(entry)]


def event_files(location: str) -> list[EventFile]:
    """List event files. One whose name lacks "tfevents" doesn't count, even if given directly."""
    try:
        return [file for file in find_files(location) if MARK in file.name]
    except LogdirNotFoundError as error:
        raise LogPathError(f"File or directory not found. {error}") from None


def join(location: str, name: str) -> str:
    """Return the location of an entry."""
    if not is_url(location):
        return os.path.join(location, name)
    path, mark, query = location.partition("?")
    return f"{path.rstrip('/')}/{name}{mark}{query}"


def _is_child(entry: os.DirEntry[str]) -> bool:
    """Pass over what can't be read, and links to a directory that a walk is already in."""
    if not os.access(entry.path, os.R_OK) or not (entry.is_file() or entry.is_dir()):
        return False
    if not entry.is_symlink():
        return True
    return not any(os.path.samefile(entry.path, above) for above in Path(entry.path).parents)
