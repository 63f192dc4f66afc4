"""One trial's log, as a framework's hooks fill it: hparams, a start, metrics and an end."""

import atexit
import math
import os
import sys
import time
from collections.abc import Mapping
from typing import Any

from tfevents_py.core.kinds.hparams import changed_names, combine
from tfevents_py.core.storage.locations import Location, absolute, is_url
from tfevents_py.errors import InputError, warn
from tfevents_py.records.base import checked_key
from tfevents_py.records.config import HParam, flatten
from tfevents_py.records.hparams import EndStatus
from tfevents_py.summary_writer import SummaryWriter
from tfevents_py.summary_writer.casts import scalar, whole_step
from tfevents_py.summary_writer.trials import ending
from tfevents_py.vctrs import as_items


class TrialLog:
    """Nothing is created until something is logged, so every rank may make one."""

    def __init__(self, directory: Location) -> None:
        self.step: int | None = None  # of the last metrics
        self._directory = absolute(directory)
        self._writer: SummaryWriter | None = None
        self._hparams: dict[str, HParam] = {}
        self._active_at = 0.0
        self._expects_end = False
        self._pid = os.getpid()
        self._older_error = id(sys.exception())  # A job may be started by an `except` block.

    @property
    def writer(self) -> SummaryWriter:
        if self._writer is None:
            self._writer = SummaryWriter(self._directory)
        return self._writer

    def log_hparams(self, *configs: Any) -> None:
        """Log what is new in some configs. Where they share a name, the later one holds."""
        hparams: dict[str, HParam] = {}
        for config in configs:
            hparams |= flatten([config], is_collected=True)
        if changed_names(self._hparams, hparams):
            self._start_afresh()
        if hparams.keys() - self._hparams.keys():
            self.writer.log_hparams(hparams)
            self._hparams = combine(self._hparams, hparams)

    def begin(self, step: int, *, expects_end: bool = True) -> None:
        """Say that training starts, and that `step` is the first which it may log.

        With `expects_end`, the framework always reports a training that ends well. So one that
        is still open when Python exits has failed. Otherwise only a traceback shows that.
        """
        if step:
            self.writer.resume(step)
        elif self.step is not None:
            hparams = self._hparams
            self._start_afresh()
            self.log_hparams(hparams)
        self.step = step - 1 if step else None
        self._active_at = time.time()
        self._expects_end = expects_end
        self._pid = os.getpid()
        self._older_error = id(sys.exception())
        atexit.unregister(self._end_at_exit)
        atexit.register(self._end_at_exit)

    def log(self, metrics: Mapping[str, Any], step: int | None, run: str = ".") -> None:
        """Log metrics at `step`, or else at the next one. None stands for no value."""
        if step is None:
            step = 0 if self.step is None else self.step + 1
        self.step = step = whole_step(step, next(iter(metrics), "metrics"))
        for tag, x in metrics.items():
            try:
                self._log_one(tag, x, step, run)
            except InputError as error:
                # A metric may first appear after hours, and is not worth the training.
                warn(f"`{tag}` was not logged. {error}")
        self._active_at = time.time()

    def end(self, status: EndStatus | None, wall_time: float | None = None) -> None:
        """Record how training ended, if it has, and close the files. More may still be logged."""
        atexit.unregister(self._end_at_exit)
        if self._writer is None:
            return
        if status and (error := sys.exception()) and id(error) != self._older_error:
            status = "failure"  # A `finally` block is tidying up.
        if status:
            when = wall_time or time.time()
            end = ending(status, when)
            self._writer._logs.log_values({end.tag: end}, 0, when)
        self._writer.close()

    def _log_one(self, tag: str, x: Any, step: int, run: str) -> None:
        if isinstance(x, str):
            self.writer.add_text(tag, x, step)
        elif isinstance(x, Mapping):
            self.writer.add_scalars(tag, x, step)
        elif isinstance(x, list | tuple) or math.prod(getattr(x, "shape", ())) > 1:
            for number, item in enumerate(as_items(x)):  # such as a score for each class
                self._log_one(f"{tag}/{number}", item, step, run)
        elif x is not None:
            self.writer._logs.log_runs({run: {checked_key(tag): scalar(x, tag)}}, step, time.time())

    def _start_afresh(self) -> None:
        """Go on as a new writer. Readers then tell a restart from another trial, as for a rerun."""
        if self._writer:
            self._writer.close()
        self._writer, self._hparams, self.step = None, {}, None

    def _end_at_exit(self) -> None:
        has_failed = self._expects_end or hasattr(sys, "last_value")
        # A fork inherits this hook, and a temporary directory may be gone by now.
        is_there = is_url(self._directory) or os.path.isdir(self._directory)
        if has_failed and is_there and self._pid == os.getpid():
            # Dated back, since a later attempt can only supersede one that had ended.
            self.end("failure", self._active_at)


def torch_rank() -> int:
    """Return this process's rank in torch's process group, or 0 if it is in none."""
    group = sys.modules.get("torch.distributed")
    return group.get_rank() if group and group.is_available() and group.is_initialized() else 0
