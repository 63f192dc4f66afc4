"""A feed and the server that shows it, from start to close."""

import html
import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import ClassVar, Self

from tfevents_py.core.reading import Found, HParamsFrom, Resume, Where, find_logs
from tfevents_py.core.storage import Location
from tfevents_py.core.storage.locations import absolute
from tfevents_py.errors import (
    TOLD,
    DamageError,
    InputError,
    LogdirNotFoundError,
    OnDamage,
    import_extra,
    warn,
)


class Board:
    """TensorBoard's pages, showing the points of `read_scalars` and the trials of `read_trials`.

    In a `with` block it serves the logs as they were at its start, and `refresh` or `follow`
    catches up. As the last line of a notebook's cell it displays itself, and follows the logs in
    the background. It needs the `board` extra.

    Args:
        *logdirs: Directories, event files or URLs.
        where: Only the trials that match, as for `read_scalars`.
        seeds: Add each setting's mean over its seeds as a run, with a band from the lowest seed
            to the highest.
        resume, hparams_from, on_damage: As for `read_scalars`.
        arguments: TensorBoard's own options. It listens on loopback unless they say otherwise.
        interval: Seconds between looks at the logs.

    Attributes:
        url: Its address, while it is serving.

    >>> summary = log_hparams(lr=0.1)
    >>> with Board("logs", arguments=["--port=0"]) as board:
    ...     board.url.startswith("http://127.0.0.1:")
    True
    """

    _displayed: ClassVar[dict[object, "Board"]] = {}

    def __init__(
        self,
        *logdirs: Location,
        where: Where = None,
        seeds: bool = False,
        resume: Resume = "latest",
        hparams_from: HParamsFrom = None,
        on_damage: OnDamage = "warn",
        arguments: Sequence[str] = (),
        interval: float = 5.0,
    ) -> None:
        if not logdirs:
            raise InputError("A board needs at least one logdir.")
        if not 0 < interval < math.inf:
            raise InputError(f"`interval` must be a positive number of seconds, not {interval}.")
        import_extra("tensorboard", "board")
        from tfevents_py.board.feed import Feed
        from tfevents_py.board.server import Server

        self.url, self._interval = "", interval
        self._logdirs = places = tuple(map(absolute, logdirs))
        self._server = Server(places, arguments)
        options = {"resume": resume, "hparams_from": hparams_from, "on_damage": on_damage}
        self._feed = Feed(places, where, self._server.size, seeds=seeds, **options)
        self._first: Found | None = None  # the listing that is still to be read
        self._told, self._reading = set[str](), threading.Lock()
        self._closed = threading.Event()
        self._follower: threading.Thread | None = None

    def __enter__(self) -> Self:
        with ExitStack() as undo:
            undo.callback(self.close)
            self.start().refresh()
            undo.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self) -> Self:
        """Serve at `url` at once. The page fills as `refresh` or `follow` reads the logs."""
        if not self.url:
            with self._warning_once():
                try:
                    self._first = find_logs(self._logdirs)
                except LogdirNotFoundError as error:
                    if self._displayed.get(self._logdirs) is not self:
                        raise
                    warn(f"{error} The board waits for it.")  # A later cell may train.
            self._closed, self._follower = threading.Event(), None
            self.url = self._server.start(self._feed, self._told)
        return self

    def refresh(self) -> None:
        """Catch up with the logs, reading only what is new."""
        with self._reading, self._warning_once():
            if first := self._first:
                self._first = None
                self._feed.load(first)
                return
            try:
                self._feed.refresh()
            except (OSError, DamageError) as error:
                if isinstance(error, DamageError) and error.damage:
                    raise  # `on_damage` asked for it.
                warn(f"The board is behind the logs, and will try again: {error}")

    def follow(self) -> None:
        """Refresh now and after every interval, until the board is closed or interrupted."""
        closed = self._closed
        while not closed.is_set():
            self.refresh()
            closed.wait(self._interval)

    def close(self) -> None:
        """Stop serving and following."""
        self._closed.set()
        if self._displayed.get(self._logdirs) is self:
            del self._displayed[self._logdirs]
        if self.url:
            self.url = ""
            self._server.stop()

    def _repr_html_(self) -> str:
        # A cell that is run again would otherwise leave a board behind each time.
        if (earlier := self._displayed.get(self._logdirs, self)) is not self:
            earlier.close()
        self._displayed[self._logdirs] = self
        self.__enter__()
        if self._follower is None:
            follow = partial(self._follow_unattended, self._closed)
            self._follower = threading.Thread(target=follow, name="tfevents feed", daemon=True)
            self._follower.start()
        url = html.escape(self.url)
        return (
            f'<a href="{url}" target="_blank">{url}</a>'
            f'<iframe src="{url}" width="100%" height="800" style="border: 0"></iframe>'
        )

    def _follow_unattended(self, closed: threading.Event) -> None:
        while not closed.wait(self._interval):
            try:
                self.refresh()
            except Exception as error:  # No caller is there to catch it. It may be the user's own.
                with self._warning_once():
                    warn(f"The board is behind the logs, and will try again: {error!r}")

    @contextmanager
    def _warning_once(self) -> Iterator[None]:
        """Keep what is wrong on every pass from being said on every pass."""
        token = TOLD.set(self._told)
        try:
            yield
        finally:
            TOLD.reset(token)
