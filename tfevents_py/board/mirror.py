"""Lay out logdirs so that TensorBoard finds one session for each trial, and no experiment.

With no experiment record, TensorBoard infers the columns on every request, so they keep up with
a growing sweep.
"""

from __future__ import annotations

import itertools
import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from tfevents_py.board.cells import sortable
from tfevents_py.board.copies import Copies, Log
from tfevents_py.errors import LogdirNotFoundError, SelectionError
from tfevents_py.monitor.folder import Content, Folder
from tfevents_py.monitor.index import TrialIndex
from tfevents_py.monitor.records import HPARAMS_FILE, VERSION, plugin_frame
from tfevents_py.reading.following import Bookmark
from tfevents_py.reading.stream import report_damage
from tfevents_py.reading.trials import Place, Trials, Values, Where, predicate
from tfevents_py.records import SessionEndInfo, SessionStartInfo
from tfevents_py.records.config import HParams
from tfevents_py.storage import Location, find_files
from tfevents_py.storage.files import FILE_PREFIX, absolute, is_url
from tfevents_py.storage.names import UniqueNames, safe_name
from tfevents_py.storage.urls import redact

# Where a trial's `add_hparams` metrics go if they would overwrite its curves.
_ASIDE = "hparams"


class _Source(NamedTuple):
    location: str
    label: str
    logs: TrialIndex


class _Plan(NamedTuple):
    """What the mirror should hold, by the names that TensorBoard is to show."""

    hparams: dict[str, Values]
    ends: dict[str, SessionEndInfo]
    logs: list[tuple[str, Log]]


class Mirror:
    """The directory `path`, which must not exist yet, kept in step with some logdirs."""

    def __init__(self, path: str, logdirs: Sequence[Location], where: Where = None) -> None:
        self._where, self._matches = where, predicate(where)
        locations = list(dict.fromkeys(map(absolute, logdirs)))
        labelled = zip(locations, _labels(locations), strict=True)
        self._sources = [_Source(location, label, TrialIndex()) for location, label in labelled]
        self._folder = Folder(path)
        self._folder.make_directory()
        self._can_link = _can_link(self._folder)
        self._directories, self._names = {"": ""}, UniqueNames()
        self._numbers: dict[Bookmark, int] = {}
        self._counter = itertools.count(1)
        self._copies = Copies(self._folder)

    def load(self) -> None:
        """Make the first pass, on which a missing logdir or an empty selection is an error."""
        for source in self._sources:
            report_damage(source.logs.update(find_files(source.location)))
        errors = []
        for source in self._sources:
            try:
                source.logs.trials().matching(self._where)
            except SelectionError as error:
                errors.append(error)
        if len(errors) == len(self._sources):
            raise errors[0]
        self._carry_out(self._plan(), lambda: None)

    def refresh(self, before_retracting: Callable[[], None]) -> None:
        """Catch up, with a call beforehand if that takes back what TensorBoard may have read."""
        for source in self._sources:
            try:
                files = find_files(source.location)
            except LogdirNotFoundError:
                files = []  # It was there at first, and its writer will make it again.
            report_damage(source.logs.update(files))
        self._carry_out(self._plan(), before_retracting)

    def _plan(self) -> _Plan:
        plan = _Plan({}, {}, [])
        for source in self._sources:
            self._add(plan, source, source.logs.trials())
        return plan

    def _add(self, plan: _Plan, source: _Source, trials: Trials) -> None:
        runs, sessions = source.logs.runs, source.logs.sessions
        chosen = {trial for trial, values in trials.hparams.items() if self._matches(values)}
        # TensorBoard finds no metrics for a session in the root of its logdir.
        prefix = source.label if self._sources[1:] or "." in chosen else ""
        for name, run in runs.items():
            place = trials.places.get(name)
            # A directory that only describes the sweep has no place, and no hparams to match.
            is_wanted = place.trial in chosen if place else self._where is None
            if not is_wanted:
                continue
            trial, group = place or Place(name, "")
            is_adopted = place is not None and place.adopts(name)
            if is_adopted and trial in runs and run.tags & runs[trial].tags:
                group = _ASIDE
            row = _joined(prefix, trial)
            if place:
                plan.hparams[row] = trials.hparams[trial]
                if not group and (end := sessions.end(name)) and end.status != "running":
                    plan.ends[row] = end
            is_fit = not (run.awkward or is_adopted or name in sessions.experiments)
            for mark in run.bookmarks.values():
                is_linked = is_fit and self._can_link and not is_url(mark.file.path)
                plan.logs.append((_joined(row, group), Log(source.location, mark, run, is_linked)))

    def _carry_out(self, plan: _Plan, before_retracting: Callable[[], None]) -> None:
        # The sessions go first, so that TensorBoard meets them before any in a linked file.
        wanted: dict[str, Content] = {}
        for row, values in sortable(plan.hparams).items():
            start = plugin_frame(SessionStartInfo(row, hparams=HParams(values)))
            end = [plugin_frame(plan.ends[row])] if row in plan.ends else []
            wanted[f"{self._directory(row)}/{HPARAMS_FILE}"] = (VERSION, start, *end)
        known = self._numbers
        self._numbers = {
            log.mark: known.get(log.mark) or next(self._counter) for _, log in plan.logs
        }
        copied = {}
        for run, log in plan.logs:
            file = f"{FILE_PREFIX}.{self._numbers[log.mark]:010}"
            name = _joined(self._directory(run), file)
            wanted[name] = log.mark.file.path if log.is_linked else ()
            if not log.is_linked:
                copied[name] = log

        folder = self._folder
        if any(folder.contradicts(name, wanted.get(name)) for name in folder.made):
            before_retracting()
            folder.keep_only(wanted)
        for name, content in wanted.items():
            folder.put(name, content)
        self._copies.catch_up(copied)

    def _directory(self, run: str) -> str:
        """Return a safe place in the mirror for a run, the same every time."""
        if run not in self._directories:
            parent, _, name = run.rpartition("/")
            wish = _joined(self._directory(parent), safe_name(name))
            self._directories[run] = self._names.claim(wish)
        return self._directories[run]


def _labels(locations: list[str]) -> list[str]:
    """Name each logdir by as many of its last parts as it takes to tell them all apart."""
    shown = [redact(each) if is_url(each) else each.replace(os.sep, "/") for each in locations]
    parts = [each.split("/") for each in shown]
    for count in range(1, max(map(len, parts)) + 1):
        labels = [safe_name("_".join(own[-count:])) for own in parts]
        if len(set(labels)) == len(labels):
            break
    return list(map(UniqueNames().claim, labels))


def _joined(*parts: str) -> str:
    return "/".join([part for part in parts if part not in ("", ".")])


def _can_link(folder: Folder) -> bool:
    try:
        folder.put("probe", os.devnull)
    except OSError:
        return False
    folder.remove("probe")
    return True
