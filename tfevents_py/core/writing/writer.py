"""The state of one logdir in this process: its counter, its files and its hparams."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from tfevents_py.core.format.messages import event_frame, summary_frame
from tfevents_py.core.format.templates import frame_values
from tfevents_py.core.kinds.hparams import changed_names, combine
from tfevents_py.core.storage.durable import flush_path
from tfevents_py.core.writing.arguments import Arguments, cast_in_place
from tfevents_py.core.writing.run_file import (
    EVERY_FILE,
    LOCK,
    RunFile,
    has_older_files,
    tail_of,
)
from tfevents_py.errors import InputError, ResumeWarning, WriteError, warn
from tfevents_py.records import Event, SessionLog, SummaryValue
from tfevents_py.records.base import integer
from tfevents_py.records.config import HParam

Blocks = Mapping[str, Iterable[bytes | memoryview]]
# Its id, its last step and its restart markers.
State = tuple[str, int, bytes]

_NO_LOCK = nullcontext()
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
        """Log one call. Most hold only numbers and texts for one run, and those are written here.

        All casts come before the lock, since a tensor's value may have to wait for another thread.
        """
        if step is not None and (type(step) is not int or step.bit_length() > 63):
            step = integer(step, "step")
        if data and not named and len(data) == 1 and type(data[0]) is dict:
            named = data[0].copy()
            data = ()
        if data or not named or "global_step" in named:
            return self._log_arguments(data, step, named)
        run, values = ".", named
        for key in named:
            x = named[key]
            if type(x) is float:
                continue
            if type(x) is dict and x and len(named) == 1 and key in self._files:
                run, values = key, x  # A run that has a file has had its name checked.
                for tag in x:
                    if type(x[tag]) is not float:
                        values = values.copy() if values is x else values
                        if not cast_in_place(values, tag):
                            return self._log_arguments(data, step, named)
            elif not cast_in_place(named, key):
                return self._log_arguments(data, step, named)

        with LOCK:
            is_counted = step is None
            if step is None:
                # Taken before the write, so that Ctrl-C can skip a step but never repeat one.
                step = self.step = self.step + 1
            frames = None
            try:
                now = time.time()
                frames = frame_values(values, step, now)
                (self._files.get(run) or self._file(run)).append(frames, now)
            except Exception as error:
                if is_counted:
                    self._give_back(step, error, frames is not None)
                raise
            self._has_points = True
        if step == 0 and is_counted:
            self.warn_of_fresh_count()
        return None

    def _log_arguments(
        self, data: tuple[Any, ...], step: int | None, named: dict[str, Any]
    ) -> None:
        """Log any call."""
        arguments = Arguments.of(data, named)
        if step is not None and arguments.records and not arguments.needs_step:
            raise InputError(
                "A record takes no `step`: an Event has its own, and the others describe the whole "
                "run. Leave `step` out, or use `event.replace(step=...)`."
            )
        is_counted = step is None and arguments.needs_step
        if is_counted and "global_step" in arguments.runs.get(".", ()):
            self._warn_of_global_step()
        # The functions that users registered may be slow, and must keep no other thread waiting.
        with _NO_LOCK if arguments.custom else LOCK:
            if step is None:
                step = self._take_step() if is_counted else 0
            is_writing = False
            try:
                now = time.time()
                blocks = arguments.frames(step, now)
                with self._setting_hparams(arguments.hparams) if arguments.hparams else LOCK:
                    is_writing = True
                    self._write(blocks, time.time() if arguments.custom else now)
                    self._has_points |= arguments.has_points
            except Exception as error:
                if is_counted:
                    self._give_back(step, error, is_writing)
                raise
        if step == 0 and is_counted:
            self.warn_of_fresh_count()

    def _take_step(self) -> int:
        with LOCK:
            step = self.step = self.step + 1
        return step

    def _give_back(self, step: int, error: Exception, was_writing: bool) -> None:
        """Return the step of a call that failed, if nothing of it can be in a file."""
        with LOCK:
            # Once the write has begun, what a signal handler raises may come after it.
            if self.step == step and (not was_writing or isinstance(error, WriteError)):
                self.step = step - 1

    def _warn_of_global_step(self) -> None:
        if not self._said_global_step:
            self._said_global_step = True
            warn(
                "`global_step` is logged as a scalar of that name, and the step is the logdir's "
                "own count. To choose the step, pass `step=`."
            )

    def next_step(self) -> int:
        """Take a step from the counter."""
        if (step := self._take_step()) == 0:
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
        now = time.time()
        frames = summary_frame(summary, summary.tag, 0, now)
        with LOCK:
            self._root_file.append(frames, now)

    def log_hparams(self, summary: SummaryValue, hparams: Mapping[str, HParam]) -> None:
        with self._setting_hparams([hparams]):
            self.log_summary(summary)

    @contextmanager
    def _setting_hparams(self, records: list[Mapping[str, HParam]]) -> Iterator[None]:
        """Hold the lock around the writing of some hparams, unless they would mislabel points."""
        with LOCK:
            if self.was_deleted():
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
                flush_path(str(directory), os.O_RDONLY)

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
        if len(blocks) > 1:
            for run in blocks:
                self._file(run).ready(now)
        written: list[tuple[RunFile, str, int, bytes]] = []
        try:
            for run, parts in blocks.items():
                file = self._file(run)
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
