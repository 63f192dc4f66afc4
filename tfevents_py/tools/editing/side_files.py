"""The files beside the logs that give them meaning: configs, and the projector's data."""

import posixpath
import re

from tfevents_py.core.storage import EventFile, Location, list_files

_PROJECTOR = "projector_config.pbtxt"
_CONFIG = re.compile(r"(hparams|params|args|config|configuration|opt)\.(yaml|yml|json|toml)")
_PROJECTOR_PATH = re.compile(
    r'^\s*(?:tensor|metadata|image|bookmarks)_path:\s*"(.+)"', re.MULTILINE
)


def is_side_file(name: str, _: bool) -> bool:
    return name == _PROJECTOR or _CONFIG.fullmatch(name) is not None


def side_files(source: Location, found: list[EventFile], runs: set[str]) -> list[EventFile]:
    """Return those found that describe some runs, and the files that a projector's names."""
    homes = {
        "/".join(parts[:at]) or "."
        for parts in (x.split("/") for x in runs)
        for at in range(len(parts) + 1)
    }
    files = [x for x in found if (x.run.removesuffix(".hydra").rstrip("/") or ".") in homes]
    named = {
        posixpath.normpath(posixpath.join(file.run, path))
        for file in files
        if file.name == _PROJECTOR
        for path in _PROJECTOR_PATH.findall(file.read(0, file.size).decode(errors="replace"))
    }
    names = set(map(posixpath.basename, named))
    listed = (
        list_files(source, others=lambda name, _: name in names, report=lambda message: None).others
        if named
        else []
    )
    return files + [file for file in listed if file.relative in named]
