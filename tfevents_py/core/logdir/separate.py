"""A `Logdir` that is a writer of its own, and takes each event's run, step and time as given."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from tfevents_py.core.format.messages import message_frame
from tfevents_py.core.format.schema import Message
from tfevents_py.core.format.templates import frame_values
from tfevents_py.core.logdir.handle import Logdir
from tfevents_py.core.logdir.side_files import NoFiles
from tfevents_py.core.storage import Location
from tfevents_py.core.writing.arguments import run_name
from tfevents_py.core.writing.separate import SeparateWriter
from tfevents_py.core.writing.writer import State
from tfevents_py.records import SummaryValue

Values = Mapping[str, float | str | SummaryValue]


class SeparateLogdir(Logdir):
    """It shares neither files nor hparams with other `Logdir`s of its path.

    Args:
        path: As for `Logdir`.
        suffix: The end of its event files' names.
        discard: Check everything, and write nothing.

    Attributes:
        log_values: The writer's own method, since one call more would slow every scalar.
    """

    __slots__ = ("_discard", "_suffix", "log_values")
    _writer: SeparateWriter

    def __init__(self, path: Location, suffix: str = "", discard: bool = False) -> None:
        super().__init__(os.devnull if discard else path)
        self._suffix, self._discard = suffix, discard
        if discard:
            self._files = NoFiles()
        self._use(SeparateWriter(self._writer.root, suffix, discard))

    def _use(self, writer: SeparateWriter) -> None:
        self._writer, self.log_values = writer, writer.log_values

    def begin(self) -> None:
        """Make the directory and the event file now."""
        self._writer.begin()

    def log_runs(self, runs: Mapping[str, Values], step: int, wall_time: float) -> None:
        """Log what is cast already into several runs, or into none."""
        blocks: dict[str, list[bytes]] = {}
        for run, values in runs.items():
            blocks.setdefault(run_name((run,)), []).append(frame_values(values, step, wall_time))
        self._writer.log_blocks(blocks)

    def log_summary(self, summary: SummaryValue) -> None:
        """Log a summary that describes the run."""
        self._writer.log_summary(summary)

    def log_messages(self, events: Iterable[Message]) -> None:
        """Log protobuf events as they are, even with fields that we don't know."""
        self._writer.log_blocks({".": [message_frame(event, "event") for event in events]})

    def __reduce__(self) -> tuple[Any, ...]:
        return SeparateLogdir, (os.fspath(self), self._suffix, self._discard), self._writer.state()

    def __setstate__(self, state: State) -> None:
        self._use(self._writer.copy_of(state))
