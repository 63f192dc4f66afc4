"""The files beside the logs that give them meaning: configs, and the projector's data."""

import posixpath
import re

from tfevents_py.core.reading import described_directory, is_config_file, lineage
from tfevents_py.core.storage import EventFile, Location, list_files
from tfevents_py.core.storage.files import PROJECTOR_CONFIG

_PROJECTOR_PATH = re.compile(
    r'^\s*(?:tensor|metadata|image|bookmarks)_path:\s*"(.+)"', re.MULTILINE
)


def is_side_file(name: str, _: bool) -> bool:
    return name == PROJECTOR_CONFIG or is_config_file(name)


def side_files(source: Location, found: list[EventFile], runs: set[str]) -> list[EventFile]:
    """Return those found that describe some runs, and the files that a projector's names."""
    homes = {directory for run in runs for directory in lineage(run)}
    files = [file for file in found if described_directory(file) in homes]
    named = {
        posixpath.normpath(posixpath.join(file.run, path))
        for file in files
        if file.name == PROJECTOR_CONFIG
        for path in _PROJECTOR_PATH.findall(file.read(0, file.size).decode(errors="replace"))
    }
    names = set(map(posixpath.basename, named))
    listed = (
        list_files(source, others=lambda name, _: name in names, report=lambda message: None).others
        if named
        else []
    )
    return files + [file for file in listed if file.relative in named]
