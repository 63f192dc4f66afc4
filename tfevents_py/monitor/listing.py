"""Sort a run's files by what the mirror does with them."""

from __future__ import annotations

import os
import shlex
from collections.abc import Container
from contextlib import suppress

import attrs

from tfevents_py.storage import EventFile
from tfevents_py.storage.files import MARK, STAGE_PREFIX, describe_file

_IMAGES = (".gif", ".jpeg", ".jpg", ".png", ".tif", ".tiff")
_PRIVATE, _MANIFEST = ".guild/", ".guild/manifest"


@attrs.define
class Listing:
    """A run's files, by their relative paths with slashes."""

    events: dict[str, EventFile] = attrs.Factory(dict)
    images: dict[str, float] = attrs.Factory(dict)  # when each was last changed
    others: list[str] = attrs.Factory(list)
    errors: list[OSError] = attrs.Factory(list)


def list_run(root: str, foreign: Container[str]) -> Listing:
    """Walk a run's directory, but not the `foreign` ones in it. What vanishes is left out."""
    listing = Listing()
    # Each item is a directory, its relative path, and whether a link led there.
    stack = [(root, "", False)]
    followed: set[str] = set()
    while stack:
        directory, prefix, linked = stack.pop()
        for entry in _entries(directory, listing):
            name = prefix + entry.name
            try:
                if not entry.is_dir():
                    _add_file(listing, entry, name, directory, linked)
                elif entry.path not in foreign and not entry.name.startswith(STAGE_PREFIX):
                    is_link = entry.is_symlink()
                    if not is_link or _leads_elsewhere(entry.path, root, followed):
                        stack.append((entry.path, f"{name}/", linked or is_link))
            except FileNotFoundError:
                pass
            except OSError as error:
                listing.errors.append(error)
    if listing.others:
        source = _source_code(f"{root}/{_MANIFEST}") if _MANIFEST in listing.others else ()
        listing.others = [
            name for name in listing.others if not name.startswith(_PRIVATE) and name not in source
        ]
    return listing


def _entries(directory: str, listing: Listing) -> list[os.DirEntry[str]]:
    try:
        return sorted(os.scandir(directory), key=lambda entry: entry.name)
    except FileNotFoundError:
        pass
    except OSError as error:
        listing.errors.append(error)
    return []


def _add_file(
    listing: Listing, entry: os.DirEntry[str], name: str, directory: str, linked: bool
) -> None:
    if not entry.is_file():
        return
    if f".{MARK}" in entry.name:
        listing.events[name] = describe_file(directory, entry.name, entry.path, entry.stat())
    elif not linked:  # A linked directory is often a data set.
        listing.others.append(name)
        if name.lower().endswith(_IMAGES) and not entry.is_symlink():
            listing.images[name] = entry.stat().st_mtime


def _leads_elsewhere(link: str, root: str, followed: set[str]) -> bool:
    """Tell whether a link leads outside all that is being walked, and count it in if so."""
    followed.add(os.path.join(os.path.realpath(root), ""))
    target = os.path.join(os.path.realpath(link), "")
    if any(target.startswith(other) or other.startswith(target) for other in followed):
        return False
    followed.add(target)
    return True


def _source_code(manifest: str) -> set[str]:
    """Return the files that Guild copied into a run as its source code."""
    paths = set()
    with suppress(OSError), open(manifest, encoding="utf-8", errors="surrogateescape") as lines:
        for line in lines:
            with suppress(ValueError):
                kind, path, *_ = shlex.split(line)
                if kind == "s":
                    paths.add(path)
    return paths
