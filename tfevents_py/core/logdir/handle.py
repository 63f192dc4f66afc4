"""The public handle on a log directory."""

import os
import posixpath
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from tfevents_py.core.kinds.hparams import hparams_summary, session_start, summary_hparams_config
from tfevents_py.core.kinds.layout import layout_summary
from tfevents_py.core.logdir.blocks import enter_block, leave_block
from tfevents_py.core.logdir.side_files import LocalFiles, NoFiles, SpooledFiles
from tfevents_py.core.storage.files import MARK
from tfevents_py.core.storage.locations import Location, absolute, is_url
from tfevents_py.core.storage.urls import redact
from tfevents_py.core.writing.writer import State, writer_for
from tfevents_py.errors import LogdirNotFoundError, TfeventsError
from tfevents_py.records import HParamInfo, MetricInfo, SummaryValue
from tfevents_py.records.base import integer

if TYPE_CHECKING:
    from tfevents_py.core.writing.spool import Spool


class Logdir:
    """A directory to log into. Nothing is created until something is logged.

    Its `log_*` methods do what the functions of the same names do, but in this directory. When one
    returns, its events are in the file: there is nothing to flush. All `Logdir`s of one path share
    a step counter and files.

    You can pass a `Logdir` wherever a path is expected, or to a worker process. And
    `with Logdir(path):` does the same as `with with_logdir(path):`.

    Args:
        path: The directory. It is made absolute now, and `~` is expanded. With a URL such as
            "s3://bucket/run", records go to a local spool, and from there to the store.

    >>> logdir = Logdir("logs/run1")
    >>> logdir.log_event(loss=0.1)
    >>> read_scalars(logdir)["value"].tolist()
    [0.1]
    """

    __slots__ = ("_files", "_location", "_spool", "_upload", "_writer")

    def __init__(self, path: Location) -> None:
        self._location = directory = absolute(path)
        self._upload: Callable[[], None] | None = None
        self._spool: Spool | None = None
        self._files: LocalFiles | SpooledFiles | NoFiles = LocalFiles(directory)
        if is_url(directory):
            from tfevents_py.core.writing.uploads import send, spool_for

            self._spool = spool = spool_for(directory)
            self._files = SpooledFiles(spool)
            directory, self._upload = str(spool.directory), partial(send, spool)
        self._writer = writer_for(directory)
        if self._upload:
            self._writer.store_has_logs = self._store_has_logs

    @property
    def path(self) -> Path | Any:  # `Any`, so that a type checker allows `path / "name"`
        """The directory as an absolute `Path`. For an object store, its URL as a `str`."""
        return self._location if self._upload else Path(self._location)

    def log_event(self, /, *data: Any, step: int | None = None, **named: Any) -> None:
        """Log values at one step, as `log_event` does."""
        self._writer.log_event(data, step, named)

    def log_series(self, /, steps: Any, *data: Any, wall_times: Any = None, **named: Any) -> None:
        """Log whole arrays of scalars, as `log_series` does."""
        from tfevents_py.core.writing.series_frames import series_frames

        self._writer.log_blocks(series_frames(steps, (*data, named), wall_times))

    def log_hparams(
        self,
        /,
        *hparams: Any,
        trial_id: str | None = None,
        time_created_secs: float | None = None,
        **named: Any,
    ) -> SummaryValue:
        """Log this trial's settings, as `log_hparams` does."""
        session = session_start([*hparams, named], trial_id, time_created_secs)
        summary = hparams_summary(session)
        self._writer.log_hparams(summary, session.hparams)
        return summary

    def log_hparams_config(
        self,
        hparams: HParamInfo | Iterable[HParamInfo],
        metrics: MetricInfo | Iterable[MetricInfo],
        time_created_secs: float | None = None,
    ) -> SummaryValue:
        """Describe a sweep, as `log_hparams_config` does."""
        summary = summary_hparams_config(hparams, metrics, time_created_secs)
        self._writer.log_summary(summary)
        return summary

    def log_embedding(
        self,
        vectors: Any,
        *,
        labels: Any = None,
        images: Any = None,
        tag: str = "default",
        step: int | None = None,
        channels_first: bool = False,
    ) -> None:
        """Log a vector for each item, as `log_embedding` does."""
        from tfevents_py.core.kinds.embedding import embedding_summary
        from tfevents_py.core.logdir.projector import log_embedding

        log_embedding(self, embedding_summary(vectors, labels, images, tag, channels_first), step)

    def log_layout(self, layout: Mapping[str, Mapping[str, Any]]) -> None:
        """Lay out the Custom Scalars tab, as `log_layout` does."""
        self._writer.log_summary(layout_summary(layout))

    def resume(self, step: int | None = None) -> int:
        """Go on with a run that stopped, such as after loading a checkpoint.

        Readers then leave out what was logged before from that step on, since it is to be redone.

        Args:
            step: The next step to log. By default it is the one after the last in the log, or 0 if
                there is no log yet.

        Returns:
            That step.

        >>> logdir = Logdir("logs")
        >>> logdir.log_event(loss=0.5, step=9)
        >>> logdir.resume()
        10
        """
        step = self._next_step() if step is None else integer(step, "step")
        self._writer.resume(step)
        return step

    def _next_step(self) -> int:
        from tfevents_py.core.reading import Logs

        if self._upload:
            self._upload()  # A killed process may have left its last points in the spool.
        try:
            return Logs(self._location).verdict.last_step() + 1
        except LogdirNotFoundError:
            return 0

    def _store_has_logs(self) -> bool:
        with suppress(OSError):
            keys = self._spool.store.find(patience=1) if self._spool else None
            own, names = self._writer.own_names(), map(posixpath.basename, keys or ())
            return any(MARK in name and not name.startswith(own) for name in names)
        return False

    def sync(self) -> None:
        """Wait until everything logged so far would survive a loss of power, and is uploaded."""
        self._writer.sync()
        if self._upload:
            self._upload()

    def close(self) -> None:
        """Close the open files, and upload. Logging again opens them again."""
        self._writer.close()
        if self._upload:
            self._upload()

    def __enter__(self) -> Self:
        enter_block(self)
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        leave_block(self)
        try:
            self.close()
        except TfeventsError as failure:
            # What ended the block matters most, and the user may be waiting to catch it.
            if not isinstance(error, Exception | KeyboardInterrupt):
                raise
            error.add_note(f"Closing the logdir failed too. {type(failure).__name__}: {failure}")

    def __fspath__(self) -> str:
        return self._location

    def __repr__(self) -> str:
        return f"Logdir({redact(self._location)!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Logdir) and self._writer is other._writer

    def __hash__(self) -> int:
        return hash(self._writer)

    def __reduce__(self) -> tuple[Any, ...]:
        return Logdir, (os.fspath(self),), self._writer.state()

    def __setstate__(self, state: State) -> None:
        self._writer.adopt(state)
