"""A mirror and the TensorBoard that serves it, from start to clean-up."""

import math
import tempfile
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NoReturn, Self

from tfevents_py.board.mirror import Mirror
from tfevents_py.board.server import Server
from tfevents_py.core.reading import Where
from tfevents_py.core.storage import Location
from tfevents_py.core.storage.files import STAGE_PREFIX
from tfevents_py.errors import InputError, TfeventsWarning, WriteError, warn


class Board:
    """TensorBoard on a temporary mirror of some logdirs, for the length of a `with` block.

    Args:
        *logdirs: Directories, event files or URLs.
        where: A mapping of hparams to values, or a function of a trial's hparams.
        arguments: For TensorBoard, which listens on loopback unless these say otherwise.
        interval: Seconds between looks at the logs.

    Attributes:
        url: Its address, once the block is entered.

    >>> summary = log_hparams(lr=0.1)
    >>> with Board("logs", arguments=["--port=0"]) as board:
    ...     board.url.startswith("http://127.0.0.1:")
    True
    """

    def __init__(
        self,
        *logdirs: Location,
        where: Where = None,
        arguments: Sequence[str] = (),
        interval: float = 5.0,
    ) -> None:
        if not logdirs:
            raise InputError("A board needs at least one logdir.")
        if not 0 < interval < math.inf:
            raise InputError(f"`interval` must be a positive number of seconds, not {interval}.")
        self._logdirs, self._where, self._interval = logdirs, where, interval
        self._arguments = [f"--reload_interval={math.ceil(interval)}", *arguments]
        self._told: set[str] = set()
        self.url = ""

    def __enter__(self) -> Self:
        with ExitStack() as cleanup:
            scratch = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="board-")))
            # Readers pass over this name, so a logdir may hold the temporary directory.
            path = str(scratch / f"{STAGE_PREFIX}mirror")
            self._server = Server(path, scratch / "output", self._arguments)
            cleanup.callback(self._server.stop)
            self._mirror = Mirror(path, self._logdirs, self._where)
            with self._warning_once():
                self._mirror.load()
            self._server.ensure_running()
            self.url, self._cleanup = self._server.url, cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def refresh(self) -> None:
        """Catch up with the logs. TensorBoard is restarted if it would miss a change."""
        with self._warning_once():
            try:
                self._mirror.refresh(self._server.stop)
            except WriteError:
                raise  # A copy has lost records that won't be read again.
            except OSError as error:
                warn(f"The board is behind the logs, and will try again: {error}")
        self._server.ensure_running()

    def follow(self) -> NoReturn:
        """Refresh after every interval, until interrupted."""
        while True:
            time.sleep(self._interval)
            self.refresh()

    @contextmanager
    def _warning_once(self) -> Iterator[None]:
        """Keep what is wrong on every pass from being said on every pass."""
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", TfeventsWarning)
            yield
        for each in caught:
            if str(each.message) not in self._told:
                self._told.add(str(each.message))
                warnings.warn_explicit(each.message, each.category, each.filename, each.lineno)
