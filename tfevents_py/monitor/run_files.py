"""Sort a run's files by what the mirror does with them."""

import os
import shlex
from collections.abc import Callable, Container
from contextlib import suppress

import attrs

from tfevents_py.core.storage import EventFile, list_files
from tfevents_py.errors import LogdirNotFoundError

_IMAGES = (".gif", ".jpeg", ".jpg", ".png", ".tif", ".tiff")
_PRIVATE, _MANIFEST = ".guild/", ".guild/manifest"


@attrs.define
class RunFiles:
    """A run's files, by their relative paths with slashes."""

    events: dict[str, EventFile] = attrs.Factory(dict)
    images: dict[str, float] = attrs.Factory(dict)  # when each was last changed
    others: list[str] = attrs.Factory(list)


def list_run(root: str, foreign: Container[str], report: Callable[[str], None]) -> RunFiles:
    """List a run's directory, but not the `foreign` ones in it."""
    try:
        # A linked directory is often a data set, so only its logs count.
        events, others = list_files(
            root + os.sep,
            others=lambda _, linked: not linked,
            skip=lambda path: path in foreign or _is_link_to_run(path),
            report=report,
        )
    except LogdirNotFoundError:
        if os.path.exists(root):
            report(f"Not a directory: {root!r}")
        return RunFiles()
    files = {file.path[len(root) + 1 :].replace(os.sep, "/"): file for file in others}
    source = _source_code(files[_MANIFEST].path) if _MANIFEST in files else ()
    return RunFiles(
        {file.path[len(root) + 1 :].replace(os.sep, "/"): file for file in events},
        {
            k: x.modified
            for k, x in files.items()
            if k.lower().endswith(_IMAGES) and not os.path.islink(x.path)
        },
        [name for name in files if not name.startswith(_PRIVATE) and name not in source],
    )


def _is_link_to_run(path: str) -> bool:
    """A batch of Guild's links to its trials, whose metrics are their own."""
    return os.path.islink(path) and os.path.exists(os.path.join(path, _PRIVATE, "opref"))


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
