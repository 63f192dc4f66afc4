"""One run's folder in the monitor's logdir."""

import logging
import os
from collections.abc import Callable

import attrs

from tfevents_py.core.format import summary_frame
from tfevents_py.core.reading import Values
from tfevents_py.monitor.folder import Content, Folder
from tfevents_py.monitor.images import Images
from tfevents_py.monitor.plugin_records import (
    HPARAMS_FILE,
    KEEP_READING,
    TIME_FILE,
    VERSION,
    plugin_frame,
)
from tfevents_py.monitor.run_files import RunFiles
from tfevents_py.monitor.runs import MICROSECONDS, RunLike
from tfevents_py.monitor.scheme import TIME, Metric, repeats_a_tag
from tfevents_py.records import SessionEndInfo, SessionStartInfo, SummaryValue
from tfevents_py.records.config import HParams
from tfevents_py.records.hparams import EndStatus

log = logging.getLogger("tfevents_py.monitor")

_ENDS: dict[str, EndStatus] = {"completed": "success", "terminated": "success", "error": "failure"}
_NOT_ENDED = ("running", "pending", "staged")


@attrs.define(eq=False)
class Snapshot:
    """A run as one pass finds it. `tags` has the scalar tags of each directory with logs."""

    run: RunLike
    root: str
    name: str
    session: str
    hparams: Values
    listing: RunFiles
    tags: dict[str, set[str]] = attrs.Factory(dict)
    metrics: set[Metric] = attrs.Factory(set)


@attrs.frozen
class Scheme:
    """The frozen experiment's record, and the line that describes it."""

    record: bytes
    description: str


class RunMirror:
    """Keeps a folder in step with a run. It asked for `wanted_name`, and got `name`."""

    def __init__(self, logdir: str, wanted_name: str, name: str) -> None:
        self.wanted_name, self.name = wanted_name, name
        self.folder = Folder(f"{logdir}{os.sep}{name}")
        self._images = Images()

    def refresh(
        self, now: Snapshot, scheme: Scheme | None, images: bool, report: Callable[[str], None]
    ) -> None:
        folder, listing = self.folder, now.listing
        # The hparams go first, or TensorBoard might meet others in a linked file and keep those.
        wanted = _own_files(now, scheme) if scheme else {}
        for name, file in listing.events.items():
            wanted.setdefault(name, file.path)
        for name in listing.others:
            wanted.setdefault(name, os.path.join(now.root, name))
        if folder.made:
            folder.keep_only({*wanted, *self._images.files})
        folder.make_directory()
        # The Python loader never goes back to a file that sorts before one it has read.
        for name, content in sorted(wanted.items(), key=lambda item: item[0].endswith(TIME_FILE)):
            if folder.made.get(name) == content:
                continue
            if name in listing.events and log.isEnabledFor(logging.DEBUG):
                if scheme:
                    log.debug("%s", scheme.description)
                log.debug("Creating link from %r to %r", content, os.path.join(folder.path, name))
            try:
                folder.put(name, content)
            except OSError as error:
                report(f"error mirroring {name!r} of {now.root!r}: {error.strerror}")
        if images and listing.images:
            self._images.refresh(now.root, listing.images, folder, report)


def _own_files(now: Snapshot, scheme: Scheme) -> dict[str, Content]:
    run = now.run
    started, stopped = ((run.get(name) or 0) / MICROSECONDS for name in ("started", "stopped"))
    session = [plugin_frame(SessionStartInfo(now.session, started, HParams(now.hparams)))]
    # TensorBoard keeps a run's first end record, so there is none until the status is final.
    if (status := run.status) and status not in _NOT_ENDED:
        session.append(plugin_frame(SessionEndInfo(_ENDS.get(status, "unknown"), stopped)))
    duration = None
    if run.get("started") is not None and run.get("stopped") is not None:
        seconds = (run.get("stopped") - run.get("started")) / MICROSECONDS
        duration = summary_frame(SummaryValue(TIME, value=seconds), TIME, 0, stopped)

    # A row averages its sessions, so a run whose directories share a tag gets just one, on top.
    one_session = repeats_a_tag(now.tags) or not now.tags
    files: dict[str, Content] = {}
    for directory in ("", *now.tags) if one_session else now.tags:
        prefix = f"{directory}/" if directory else ""
        own = () if one_session and directory else session
        files[prefix + HPARAMS_FILE] = (VERSION, KEEP_READING, scheme.record, *own)
        if duration:
            files[prefix + TIME_FILE] = (VERSION, duration)
    return files


def clear_leftovers(path: str, root: str) -> bool:
    """Remove a folder if an earlier monitor left it for the run in `root`. Tell if it is gone."""
    if not os.path.lexists(path):
        return True
    if os.path.islink(path) or not os.path.isdir(path):
        return False
    files: list[str] = []
    directories = []
    for directory, below, names in os.walk(path, topdown=False):
        directories.append(directory)
        if any(os.path.islink(os.path.join(directory, name)) for name in below):
            return False
        files += (os.path.join(directory, name) for name in names)
    if not files or not all(_is_mirrored(file, root) for file in files):
        return False
    for file in files:
        os.unlink(file)
    for directory in directories:
        os.rmdir(directory)
    return True


def _is_mirrored(path: str, root: str) -> bool:
    if os.path.islink(path):
        return os.readlink(path).removeprefix("\\\\?\\").startswith(os.path.join(root, ""))
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return file.read(len(VERSION)) == VERSION
