"""A `Logdir` that is a writer of its own, and takes each event's run, step and time as given."""

import os
import time
from collections.abc import Iterable, Mapping
from typing import Any

from tfevents_py.core.format.messages import message_frame
from tfevents_py.core.format.schema import Message
from tfevents_py.core.format.templates import frame_values
from tfevents_py.core.logdir.handle import Logdir
from tfevents_py.core.storage import Location
from tfevents_py.core.writing.arguments import run_name
from tfevents_py.core.writing.separate import SeparateWriter, living_writer
from tfevents_py.core.writing.writer import State
from tfevents_py.records import SummaryValue

Values = Mapping[str, float | str | SummaryValue]


class SeparateLogdir(Logdir):
    """It shares neither files nor hparams with other `Logdir`s of its path.

    Args:
        path: As for `Logdir`.
        suffix: The end of its event files' names.
        discard: Check everything, and write nothing.
    """

    __slots__ = ("_options",)

    def __init__(self, path: Location, suffix: str = "", discard: bool = False) -> None:
        super().__init__(os.devnull if discard else path)
        self._options = suffix, discard
        self._writer = SeparateWriter(self._writer.root, suffix, discard)

    def begin(self) -> None:
        """Make the directory and the event file now."""
        self._writer.begin()

    def log_values(self, values: Values, step: int, wall_time: float | None) -> None:
        """Log what is cast already, by tag, in the directory itself."""
        self.log_runs({".": values}, step, wall_time)

    def log_runs(self, runs: Mapping[str, Values], step: int, wall_time: float | None) -> None:
        """Log what is cast already into several runs, or into none."""
        when = time.time() if wall_time is None else wall_time
        blocks: dict[str, list[bytes]] = {}
        for run, values in runs.items():
            blocks.setdefault(run_name((run,)), []).append(frame_values(values, step, when))
        self._writer.log_blocks(blocks)

    def log_summary(self, summary: SummaryValue) -> None:
        """Log a summary that describes the run."""
        self._writer.log_summary(summary)

    def log_messages(self, events: Iterable[Message]) -> None:
        """Log protobuf events as they are, even with fields that we don't know."""
        self._writer.log_blocks({".": [message_frame(event, "event") for event in events]})

    def __reduce__(self) -> tuple[Any, ...]:
        return SeparateLogdir, (os.fspath(self), *self._options), self._writer.state()

    def __setstate__(self, state: State) -> None:
        # A copy in the same process keeps to the same files, which TensorBoard is following.
        self._writer = living_writer(state[0]) or self._writer
        self._writer.adopt(state)
