"""The life of a `SummaryWriter`: its directory, its restarts and its closing."""

from __future__ import annotations

import os
import time
from array import array
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self

from tfevents_py.core.logdir.separate import SeparateLogdir
from tfevents_py.core.storage import Location
from tfevents_py.errors import InputError
from tfevents_py.records import SummaryValue
from tfevents_py.records.hparams import EndStatus
from tfevents_py.summary_writer.casts import naming, whole_step
from tfevents_py.summary_writer.file_writer import FileWriter
from tfevents_py.summary_writer.trials import ending


class BaseWriter:
    """All of a `SummaryWriter` but its `add_*` methods."""

    def __init__(
        self,
        log_dir: Location | None = None,
        comment: str = "",
        purge_step: int | None = None,
        max_queue: int = 10,
        flush_secs: float = 120,
        filename_suffix: str = "",
        write_to_disk: bool = True,
        *,
        logdir: Location | None = None,
        comet_config: Mapping[str, Any] | None = None,
    ) -> None:
        if comet_config and not comet_config.get("disabled"):
            raise InputError("This writer sends nothing to Comet. Leave `comet_config` out.")
        self.log_dir = self.logdir = logdir or log_dir or _dated_directory(comment)
        self.purge_step, self.max_queue, self.flush_secs = purge_step, max_queue, flush_secs
        self.filename_suffix, self._write_to_disk = filename_suffix, write_to_disk
        self._logs = SeparateLogdir(self.log_dir, filename_suffix or "", not write_to_disk)
        self.file_writer = FileWriter(self.log_dir, self._logs)
        self.all_writers = {self.file_writer.get_logdir(): self.file_writer}
        # For `export_scalars_to_json`: the time, step and value of each point, end to end.
        self._grouped: dict[tuple[str, str], array[float]] = {}
        if purge_step is not None:
            self._logs.resume(whole_step(purge_step, "purge_step"))
        self._logs.begin()

    def get_logdir(self) -> Location:
        """Return the directory, as it was given."""
        return self.log_dir

    @contextmanager
    def use_metadata(self, *, global_step: Any = None, walltime: Any = None) -> Iterator[Self]:
        """Give a step and a time to the calls in a `with` block that have none."""
        with self.file_writer.use_metadata(global_step=global_step, walltime=walltime):
            yield self

    def log_hparams(self, /, *hparams: Any, **named: Any) -> SummaryValue:
        """Log this run's settings in its own directory, with no metric, as `log_hparams` does."""
        return self._logs.log_hparams(*hparams, **named)

    def log_status(self, status: EndStatus) -> None:
        """Say how this run ended: "success", "failure", "running" or "unknown"."""
        self._logs.log_summary(ending(status, time.time()))

    def resume(self, step: int | None = None) -> int:
        """Mark a restart at `step`, or after the last step, and return it, as `Logdir` does."""
        return self._logs.resume(step)

    def sync(self) -> None:
        """Wait until everything logged so far would survive a loss of power, and is uploaded."""
        self._logs.sync()

    def flush(self) -> None:
        """Do nothing: every event is with the operating system already."""

    def close(self) -> None:
        """Close the files, and upload to an object store. Logging again opens them again."""
        self._logs.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._logs.__exit__(kind, error, traceback)

    def _get_file_writer(self) -> FileWriter:
        return self.file_writer  # Lightning calls this.

    def _add(
        self, tag: str, step: Any, walltime: Any, make: Callable[..., SummaryValue], *args: Any
    ) -> None:
        """Log the summary that `make(tag, *args)` returns."""
        stamp = self.file_writer.stamp(tag, step, walltime)
        with naming(tag):
            self._logs.log_values({tag: make(tag, *args)}, *stamp)


def _dated_directory(comment: str) -> str:
    import socket

    return os.path.join("runs", f"{time.strftime('%b%d_%H-%M-%S')}_{socket.gethostname()}{comment}")
