"""Where a `SummaryWriter`'s events get their step and time. Frameworks also hand it protobufs."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from google.protobuf.message import DecodeError

from tfevents_py.core.format import EventMessage, Message
from tfevents_py.core.logdir.separate import SeparateLogdir
from tfevents_py.core.storage import Location
from tfevents_py.errors import IncompatibleTypeError
from tfevents_py.records.base import number
from tfevents_py.summary_writer.casts import naming, whole_step


class FileWriter:
    """A `SummaryWriter`'s `file_writer`. It takes TensorBoard's messages and tensorboardX's."""

    def __init__(self, log_dir: Location, logs: SeparateLogdir) -> None:
        self._log_dir, self._logs = os.fspath(log_dir), logs
        self.defaults: dict[str, Any] = {}  # from `use_metadata`

    def get_logdir(self) -> str:
        """Return the directory, as it was given."""
        return self._log_dir

    def add_summary(self, summary: Any, global_step: Any = None, walltime: Any = None) -> None:
        """Log a `Summary` message, or its bytes."""
        event = EventMessage()
        _parse(event.summary, summary, "Summary")
        self._add(event, global_step, walltime)

    def add_event(self, event: Any, step: Any = None, walltime: Any = None) -> None:
        """Log an `Event` message, or its bytes. It keeps its own step if none is given."""
        _parse(own := EventMessage(), event, "Event")
        self._add(own, own.step if step is None and own.step else step, walltime)

    @contextmanager
    def use_metadata(self, *, global_step: Any = None, walltime: Any = None) -> Iterator[None]:
        """Give a step and a time to the calls in a `with` block that have none."""
        before, given = self.defaults, {"step": global_step, "time": walltime}
        self.defaults = before | {key: x for key, x in given.items() if x is not None}
        try:
            yield
        finally:
            self.defaults = before

    def stamp(self, tag: str, step: Any, walltime: Any) -> tuple[int, float]:
        """Return the step and the time at which to log `tag`."""
        step = self.defaults.get("step") if step is None else step
        if type(step) is not int or step.bit_length() > 63:
            step = 0 if step is None else whole_step(step, tag)
        walltime = self.defaults.get("time") if walltime is None else walltime
        if walltime is None:
            return step, time.time()
        if type(walltime) is not float:
            with naming(tag):
                walltime = number(walltime, "walltime")
        return step, walltime

    def flush(self) -> None:
        """Do nothing: every event is with the operating system already."""

    def close(self) -> None:
        """Close the files, and upload to an object store."""
        self._logs.close()

    def reopen(self) -> None:
        """Do nothing: logging opens the files again."""

    def _add(self, event: Message, step: Any, walltime: Any) -> None:
        tag = next((value.tag for value in event.summary.value if value.tag), "event")
        event.step, event.wall_time = self.stamp(tag, step, walltime)
        self._logs.log_messages([event])


def _parse(target: Message, given: Any, kind: str) -> None:
    problem = f"Can't log this <{type(given).__name__}>: pass a protobuf `{kind}`, or its bytes."
    if not isinstance(given, bytes):
        if getattr(getattr(given, "DESCRIPTOR", None), "name", None) != kind:
            raise IncompatibleTypeError(problem)
        given = given.SerializeToString()
    try:
        target.SetInParent()
        target.MergeFromString(given)
    except DecodeError:
        raise IncompatibleTypeError(problem) from None
