"""The state of one logdir in this process: its counter, its files and its hparams."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tfevents_py.core.format.messages import event_frame
from tfevents_py.core.format.templates import frame_values
from tfevents_py.core.kinds.hparams import changed_names, combine
from tfevents_py.core.writing.arguments import Arguments, cast_in_place, run_name
from tfevents_py.core.writing.run_file import (
    EVERY_FILE,
    LOCK,
    RunFile,
    fsync,
    has_older_files,
    tail_of,
)
from tfevents_py.errors import InputError, ResumeWarning, WriteError, warn
from tfevents_py.records import Event, SessionLog, SessionStartInfo, SummaryValue
from tfevents_py.records.base import integer
from tfevents_py.records.config import HParam

Blocks = Mapping[str, Iterable[bytes | memoryview]]
# Its id, its last step and its restart markers.
State = tuple[str, int, bytes]

_LAST_STEP = 2**63 - 1
_writers: dict[str, Writer] = {}
# By directory. Nested logdirs share a file: to TensorBoard, a second would hide the first's news.
_run_files: dict[str, RunFile] = {}


def writer_for(path: str) -> Writer:
    """Return this process's one writer for a directory. A deleted one starts afresh."""
    root = os.path.realpath(path)
    with LOCK:
        if root not in _writers:
            _writers.setdefault(root, Writer(root))  # A signal handler may be quicker.
        writer = _writers[root]
        if writer.was_deleted():
            writer.reset()
        return writer


class Writer:
    """Writes everything that this process logs in and below one directory."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.store_has_logs: Callable[[], bool] = bool  # for a spool: whether others' are uploaded
        self._files: dict[str, RunFile] = {}
        self.reset()

    def reset(self) -> None:
        """Become a new writer, which has written nothing."""
        for file in self._each_file():
            file.forget()
        self.id = os.urandom(8).hex()
        self.step, self.may_be_requeued, self._made = -1, True, time.time()
        self._markers = b""
        self._hparams: dict[str, HParam] = {}
        self._has_points = self._said_global_step = False
        self._files = {}
        self._root_file = self._file(".")

    def was_deleted(self) -> bool:
        """Tell whether this writer has written files, and all of them are gone."""
        written = [path for file in self._each_file() for path in file.paths]
        return bool(written) and not any(map(os.path.exists, reversed(written)))

    def log_event(self, data: tuple[Any, ...], step: int | None, named: dict[str, Any]) -> None:
        if step is not None and (type(step) is not int or abs(step) > _LAST_STEP):
            step = integer(step, "step")
        # Numbers and texts under plain names are most calls, and need no sorting out. All casts
        # come before the lock, since a tensor's value may have to wait for another thread.
        plain = not data
        for tag in named:
            if type(named[tag]) is not float:
                plain = plain and cast_in_place(named, tag)
        arguments = None if plain and named else _arguments(data, named)
        counted = step is None
        if counted and "global_step" in (arguments.runs.get(".", ()) if arguments else named):
            self._warn_of_global_step()
        if arguments is not None and (arguments.custom or arguments.records):
            self._log_custom(arguments, step)
            return

        with LOCK:
            if step is None:
                # Taken before the write, so that Ctrl-C can skip a step but never repeat one.
                step = self.step = self.step + 1
            file = None
            try:
                now = time.time()
                if arguments is None:
                    frames, file = frame_values(named, step, now), self._root_file
                    file.append(frames, now)
                elif len(arguments.runs) == 1:
                    run, values = arguments.runs.popitem()
                    frames, file = frame_values(values, step, now), self._file(run)
                    file.append(frames, now)
                else:
                    blocks, file = _frame_arguments(arguments, step, now), self._root_file
                    self._write(blocks, now)
            except Exception as error:
                # Once the write has begun, what a signal handler raises may come after it.
                if counted and self.step == step and (not file or isinstance(error, WriteError)):
                    self.step = step - 1
                raise
            self._has_points = True
        if step == 0 and counted:
            self.warn_of_fresh_count()

    def _log_custom(self, arguments: Arguments, given: int | None) -> None:
        """Log records, and types that users registered. Their functions may be slow: no lock."""
        has_points = bool(arguments.runs or arguments.custom)
        if given is not None and not has_points:
            raise InputError(
                "A record takes no `step`: an Event has its own, and the others describe the whole "
                "run. Leave `step` out, or use `event.replace(step=...)`."
            )
        counted = given is None and has_points
        has_points |= any(isinstance(x, Event) and x.summary for x in arguments.records)
        starts = [x.hparams for x in arguments.records if isinstance(x, SessionStartInfo)]
        with LOCK:
            step = self.step + 1 if given is None else given
            if counted:
                self.step = step
        is_writing = False
        try:
            blocks = _frame_arguments(arguments, step, time.time())
            with self._setting_hparams(*starts):
                is_writing = True
                self._write(blocks, time.time())
                self._has_points |= has_points
        except Exception as error:
            with LOCK:
                is_unwritten = not is_writing or isinstance(error, WriteError)
                if counted and self.step == step and is_unwritten:
                    self.step = step - 1
            raise
        if step == 0 and counted:
            self.warn_of_fresh_count()

    def _warn_of_global_step(self) -> None:
        if not self._said_global_step:
            self._said_global_step = True
            warn(
                "`global_step` is logged as a scalar of that name, and the step is the logdir's "
                "own count. To choose the step, pass `step=`."
            )

    def next_step(self) -> int:
        """Take a step from the counter."""
        with LOCK:
            step = self.step = self.step + 1
        if step == 0:
            self.warn_of_fresh_count()
        return step

    def warn_of_fresh_count(self) -> None:
        """Say once that the counter began at 0 beside an older log. A requeued job can't know."""
        is_due, self.may_be_requeued = self.may_be_requeued, False
        files = self._each_file()
        if is_due and (self.store_has_logs() or any(has_older_files(x, self._made) for x in files)):
            warn(
                ResumeWarning(
                    "This logdir holds an earlier log, and this process counts its steps from 0, "
                    "which readers take for a fresh start. To go on after the last step, first "
                    "call `resume()` on the `Logdir`. If you mean to start again, call `resume(0)`."
                )
            )

    def log_events(self, events: Iterable[Event]) -> None:
        """Write ready-made events, each with its own run, step and wall time, or none of them."""
        blocks = _frame_events(events, {})
        with LOCK:
            self._write(blocks, time.time())

    def log_values(self, values: Mapping[str, Any], step: int, wall_time: float | None) -> None:
        """Write floats, texts and summaries that are cast already, by tag, in the root."""
        now = time.time()
        frames = frame_values(values, step, now if wall_time is None else wall_time)
        with LOCK:
            self._root_file.append(frames, now)
            self._has_points = True

    def log_blocks(self, blocks: Blocks) -> None:
        """Write points that are framed already."""
        with LOCK:
            self._write(blocks, time.time())
            self._has_points |= bool(blocks)

    def log_summary(self, summary: SummaryValue) -> None:
        """Write a summary that describes the run, at step 0."""
        self.log_events([Event(wall_time=time.time(), summary=[summary])])

    def log_hparams(self, summary: SummaryValue, hparams: Mapping[str, HParam]) -> None:
        with self._setting_hparams(hparams):
            self.log_summary(summary)

    @contextmanager
    def _setting_hparams(self, *records: Mapping[str, HParam]) -> Iterator[None]:
        """Hold the lock around the writing of some hparams, unless they would mislabel points."""
        with LOCK:
            if records and self.was_deleted():
                self._hparams, self._has_points = {}, False
            known, is_unseen = self._hparams, False
            for hparams in records:
                changed = changed_names(known, hparams)
                if changed and self._has_points:
                    name = changed[0]
                    raise InputError(
                        f"Can't change `{name}` from {known[name]!r} to {hparams[name]!r}: the "
                        f"points already logged in {self.root!r} would be mislabelled. Use a new "
                        "logdir, or call `resume(0)` on this one to start the run again."
                    )
                is_unseen |= bool(known and (changed or hparams.keys() - known.keys()))
                known = combine(known, hparams)
            yield
            if records:
                self._hparams = known
        if is_unseen:
            warn(
                f"These hparams are kept, but TensorBoard shows only the first ones logged in "
                f"{self.root!r}. Log them all in one call, or view them with `tfevents board`."
            )

    def resume(self, step: int) -> None:
        # Twice, because TensorBoard's Python loader ignores a run's first marker.
        marker = Event(wall_time=time.time(), step=step, session_log=SessionLog("start"))
        with LOCK:
            self.step, self.may_be_requeued = step - 1, False
            self._mark_restart(event_frame(marker) * 2)
            self._has_points &= step > 0

    def _mark_restart(self, markers: bytes) -> None:
        self._markers = markers
        for file in self._each_file():
            file.mark_restart(markers)

    def state(self) -> State:
        """Return what a copy of this writer needs in another process."""
        with LOCK:
            return self.id, self.step, self._markers

    def adopt(self, state: State) -> None:
        """Go on as a copy of a writer from another process."""
        writer_id, step, markers = state
        with LOCK:
            if writer_id == self.id:
                return
            self.id, self.step, self.may_be_requeued = writer_id, max(self.step, step), False
            for file in self._each_file():
                file.leave()
                file.writer_id = writer_id
            self._mark_restart(markers)

    def sync(self) -> None:
        with LOCK:
            for file in self._each_file():
                file.sync()
            runs = [Path(file.directory) for file in self._each_file() if file.paths]
        # A new file is durable only once the directories that lead to it are.
        for directory in {each for run in runs for each in (run, *run.parents)}:
            with suppress(OSError):  # Windows and some file systems can't sync a directory.
                fsync(str(directory), os.O_RDONLY)

    def own_names(self) -> tuple[str, ...]:
        """Return the names of the files that this writer has begun."""
        return tuple(os.path.basename(path) for file in self._each_file() for path in file.paths)

    def close(self) -> None:
        if sys.is_finalizing():
            return  # A daemon thread may have been stopped for good with the lock in hand.
        with LOCK:
            for file in self._each_file():
                file.close()

    def _write(self, blocks: Blocks, now: float) -> None:
        """Write to several runs, or to none."""
        files = [self._file(run) for run in blocks]
        if len(files) > 1:
            for file in files:
                file.ready(now)
        written: list[tuple[RunFile, str, int, bytes]] = []
        try:
            for file, parts in zip(files, blocks.values(), strict=True):
                for part in parts:
                    file.append(part, now)
                    written.append((file, file.path, len(part), tail_of(part)))
        except Exception:
            for file, path, size, tail in reversed(written):
                file.take_back(path, size, tail)
            raise

    def _file(self, run: str) -> RunFile:
        if not (file := self._files.get(run)):
            directory = os.path.normpath(os.path.join(self.root, run))
            file = self._run_file(directory)
            if not file.paths:
                file.writer_id = self.id
            if self._markers and run not in self._files:
                file.mark_restart(self._markers)
            self._files[run] = file
        return file

    def _run_file(self, directory: str) -> RunFile:
        return _run_files.setdefault(directory, RunFile(directory, self.id))

    def _each_file(self) -> list[RunFile]:
        """Return a list, since a signal handler may add a run."""
        return list(self._files.values())


def _arguments(data: tuple[Any, ...], named: dict[str, Any]) -> Arguments:
    arguments = Arguments()
    for item in data:
        arguments.add(item, ())
    arguments.add_mapping(named)
    return arguments


def _frame_arguments(arguments: Arguments, step: int, now: float) -> Blocks:
    # Records come first, so that hparams stand before the points that they label.
    blocks = _frame_events(arguments.record_events(now), {}) if arguments.records else {}
    for run, values in arguments.runs.items():
        blocks.setdefault(run, []).append(frame_values(values, step, now))
    if arguments.custom:
        _frame_events(arguments.custom_events(step, now), blocks)
    return {run: [b"".join(parts)] for run, parts in blocks.items()}


def _frame_events(
    events: Iterable[Event], blocks: dict[str, list[bytes]]
) -> dict[str, list[bytes]]:
    for event in events:
        blocks.setdefault(run_name((event.run,)), []).append(event_frame(event))
    return blocks


def _after_fork() -> None:
    try:
        for writer in _writers.values():
            writer.may_be_requeued = False
        for file in list(EVERY_FILE):
            with suppress(WriteError):
                file.leave()
    finally:
        LOCK.release()


if hasattr(os, "register_at_fork"):
    # Holding the lock across a fork means that the child inherits no half-done write.
    os.register_at_fork(
        before=LOCK.acquire, after_in_parent=LOCK.release, after_in_child=_after_fork
    )
