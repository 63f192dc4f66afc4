"""List one logdir, or several as if they were one."""

import os
import posixpath
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias

import attrs

from tfevents_py.core.reading.sources.config_files import is_config_file
from tfevents_py.core.storage import EventFile, Location, list_files
from tfevents_py.core.storage.listing import in_order
from tfevents_py.core.storage.locations import absolute, is_url
from tfevents_py.core.storage.names import decodable
from tfevents_py.core.storage.urls import redact
from tfevents_py.errors import InputError, LogdirNotFoundError

Logdirs: TypeAlias = "Location | Sequence[Location]"


class Found(NamedTuple):
    """Event files and config files. `roots` gives each logdir's directory among the runs."""

    events: list[EventFile]
    configs: list[EventFile] = []  # noqa: RUF012
    roots: dict[str, str] = {}  # noqa: RUF012


def find_logs(logdirs: Logdirs, *, missing_ok: bool = False) -> Found:
    """List logdirs. Of several, each run is named by its path below what they all share."""
    given: Any = list(logdirs) if isinstance(logdirs, list | tuple) else [logdirs]
    paths = {_parts(logdir): logdir for logdir in given}
    if not paths:
        raise InputError("`logdir` is an empty list. Give at least one.")
    # One that lies inside another is read with that one.
    paths = {x: y for x, y in paths.items() if not any(x[:at] in paths for at in range(len(x)))}
    shared = len(os.path.commonprefix(list(paths)))  # noqa: RUF071
    found = Found([], [], {})
    for parts, logdir in paths.items():
        root = "/".join(parts[shared:]) or "."
        found.roots[root] = parts[-1] if parts else ""
        with suppress(*[LogdirNotFoundError] if missing_ok else []):
            listing = list_files(logdir, others=is_config_file)
            for own, files in zip(found[:2], listing, strict=True):
                own += files if root == "." else [_below(root, file) for file in files]
    return found._replace(events=in_order(found.events)) if len(paths) > 1 else found


def _parts(logdir: Location) -> tuple[str, ...]:
    path = absolute(logdir)
    path = redact(path).replace("://", "/") if is_url(path) else decodable(path)
    return tuple(filter(None, re.split(f"[/{re.escape(os.sep)}]", path)))


def _below(root: str, file: EventFile) -> EventFile:
    return attrs.evolve(file, run=posixpath.normpath(f"{root}/{file.run}"))
