"""Lay out logdirs so that TensorBoard finds one session for each trial, and no experiment.

With no experiment record, TensorBoard infers the columns on every request, so they keep up with
a growing sweep.
"""

import itertools
import os
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from tfevents_py.board.copies import Copies
from tfevents_py.board.sortable import sortable
from tfevents_py.core.reading import (
    Conditions,
    Found,
    LiveLogs,
    Values,
    Where,
    find_logs,
)
from tfevents_py.core.storage import Location
from tfevents_py.core.storage.files import FILE_PREFIX, absolute, is_url
from tfevents_py.core.storage.names import UniqueNames, safe_name
from tfevents_py.core.storage.urls import redact
from tfevents_py.errors import LogdirNotFoundError, SelectionError
from tfevents_py.monitor.folder import Content, Folder
from tfevents_py.monitor.plugin_records import HPARAMS_FILE, VERSION, plugin_frame
from tfevents_py.records import SessionEndInfo, SessionStartInfo
from tfevents_py.records.config import HParams


class _Source(NamedTuple):
    location: str
    label: str
    logs: LiveLogs
    copies: Copies
    identities: dict[int, Hashable]  # of each file, when it was first seen
    numbers: dict[int, int]  # in the name of each file's link or copies


class _Plan(NamedTuple):
    """What the mirror should hold: the trials by the names to show, and the files by their own."""

    hparams: dict[str, Values]
    ends: dict[str, SessionEndInfo]
    files: dict[str, Content]
    copies: list[tuple[Copies, dict[tuple[int, str], str]]]


class Mirror:
    """The directory `path`, which must not exist yet, kept in step with some logdirs."""

    def __init__(self, path: str, logdirs: Sequence[Location], where: Where = None) -> None:
        self._where, self._matches = where, Conditions(where)
        locations = list(dict.fromkeys(map(absolute, logdirs)))
        self._folder = Folder(path)
        self._sources = [
            _Source(
                location,
                label,
                logs := LiveLogs(report=lambda message: None),
                Copies(logs, self._folder),
                {},
                {},
            )
            for location, label in zip(locations, _labels(locations), strict=True)
        ]
        self._folder.make_directory()
        self._can_link = _can_link(self._folder)
        self._directories, self._names = {"": ""}, UniqueNames()
        self._counter = itertools.count(1)

    def load(self) -> None:
        """Make the first pass, on which a missing logdir or an empty selection is an error."""
        for source in self._sources:
            source.logs.refresh(find_logs(source.location), source.copies)
        errors = []
        for source in self._sources:
            try:
                if self._where is not None:
                    self._matches.choose(source.logs.hparams)
            except SelectionError as error:
                errors.append(error)
        if len(errors) == len(self._sources):
            raise errors[0]
        self._carry_out(self._plan(), lambda: None)

    def refresh(self, before_retracting: Callable[[], None]) -> None:
        """Catch up, with a call beforehand if that takes back what TensorBoard may have read."""
        for source in self._sources:
            try:
                files = find_logs(source.location)
            except LogdirNotFoundError:
                files = Found([])  # It was there at first, and its writer will make it again.
            source.logs.refresh(files, source.copies)
        self._carry_out(self._plan(), before_retracting)

    def _plan(self) -> _Plan:
        plan = _Plan({}, {}, {}, [])
        for source in self._sources:
            self._add(plan, source)
        return plan

    def _add(self, plan: _Plan, source: _Source) -> None:
        verdict, catalog = source.logs.verdict, source.logs.catalog
        trials, copied = verdict.trials, dict[tuple[int, str], str]()
        chosen = {trial for trial, values in source.logs.hparams.items() if self._matches(values)}
        # TensorBoard finds no metrics for a session in the root of its logdir.
        prefix = source.label if self._sources[1:] or "." in chosen else ""
        damaged = {stretch.file for stretch in catalog.damage}
        unfit = source.copies.odd_runs | {
            *verdict.sessions.experiments,
            *verdict.directories.adopted,
        }
        for number in filter(source.copies.is_stale, list(source.numbers)):
            source.copies.forget(number)
            del source.numbers[number]
        for run, files in verdict.files.items():
            trial, group, _ = trials.places[run]
            # A directory that only describes the sweep has no hparams to match.
            if trial not in chosen and (trial in trials.records or self._where is not None):
                continue
            row = _joined(prefix, trial)
            if trial in chosen:
                plan.hparams[row] = source.logs.hparams[trial]
                if (end := trials.end(trial)) and end.status != "running":
                    plan.ends[row] = end
            for number in files:
                file = catalog.files[number]
                if number not in source.numbers:
                    source.numbers[number] = next(self._counter)
                name = _joined(
                    self._directory(_joined(row, group)),
                    f"{FILE_PREFIX}.{source.numbers[number]:010}",
                )
                # TensorBoard misses points after damage, or in a file swapped for a longer copy.
                is_fit = source.identities.setdefault(number, file.identity) == file.identity
                is_fit &= not (
                    number in verdict.contested or file.run in unfit or file.path in damaged
                )
                if is_fit and self._can_link and not is_url(file.path):
                    plan.files[name] = file.path
                else:
                    plan.files[name], copied[number, run] = (), name
        plan.copies.append((source.copies, copied))

    def _carry_out(self, plan: _Plan, before_retracting: Callable[[], None]) -> None:
        # The sessions go first, so that TensorBoard meets them before any in a linked file.
        wanted: dict[str, Content] = {}
        for row, values in sortable(plan.hparams).items():
            start = plugin_frame(SessionStartInfo(row, hparams=HParams(values)))
            end = [plugin_frame(plan.ends[row])] if row in plan.ends else []
            wanted[f"{self._directory(row)}/{HPARAMS_FILE}"] = (VERSION, start, *end)
        wanted |= plan.files
        folder = self._folder
        if any(folder.contradicts(name, wanted.get(name)) for name in folder.made):
            before_retracting()
            folder.keep_only(wanted)
        for name, content in wanted.items():
            folder.put(name, content)
        for copies, names in plan.copies:
            copies.catch_up(names)

    def _directory(self, run: str) -> str:
        """Return a safe place in the mirror for a run, the same every time."""
        if run not in self._directories:
            parent, _, name = run.rpartition("/")
            wanted_name = _joined(self._directory(parent), safe_name(name))
            self._directories[run] = self._names.claim(wanted_name)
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
