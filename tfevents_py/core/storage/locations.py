"""What users give as a logdir or an output: a path, or a URL."""

import os
import re
from typing import TypeAlias

from tfevents_py.errors import IncompatibleTypeError, InputError

Location: TypeAlias = "str | os.PathLike[str]"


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
