"""A place in a logdir from which reading goes on."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Self

import numpy as np

from tfevents_py.core.reading import (
    Entries,
    Follower,
    Logs,
    PerLabel,
    Rows,
    event_at,
    plain_events,
    report_damage,
)
from tfevents_py.core.storage import Location, find_files
from tfevents_py.core.storage.locations import absolute
from tfevents_py.core.storage.urls import redact
from tfevents_py.errors import InputError, LogdirNotFoundError, OnDamage, StoreError
from tfevents_py.records import Damage, Event

_MOST = 1 << 15  # rows to prepare at a time


class Connection:
    """What `events_logdir` returns: an iterator of `Event`s that `collect_events` also takes.

    It holds no file open. Iteration stops when there is nothing new, and may be begun again.
    """

    def __init__(
        self, logdir: Location, on_damage: OnDamage = "warn", *, live: bool = True
    ) -> None:
        self._logdir, self._on_damage = absolute(logdir), on_damage
        self._damage: list[Damage] = []
        self._wanted = {
            "summary": PerLabel(lambda label: label.tag is not None),
            "scalar": PerLabel(lambda label: label.is_scalar),
        }
        logs = Logs(logdir, on_damage=on_damage)
        self._follower = Follower() if live else None
        self._windows: Iterator[Entries] = iter(()) if live else logs.stream(self._damage)
        self._entries: Entries | None = None
        self._row = 0
        self._ready: dict[int, Event] = {}  # by row, for some of the rows up to `_prepared`
        self._prepared, self._stride = 0, 64
        self._closed = False

    def take(self, count: int | None, kind: str) -> Rows:
        """Return up to `count` more events ("any"), summary values or scalars."""
        taken = Rows()
        left, polled = np.inf if count is None else count, False
        while left:
            try:
                entries = self._current()
            except StoreError:
                if len(taken) and self._follower:
                    break  # These are read and must be delivered. The next call tries again.
                raise
            if entries is None:
                if polled or not self._poll():
                    break
                polled = True
                continue
            if kind == "any":
                wanted = entries.slot[self._row :] == 0
            else:
                wanted = self._wanted[kind](entries.labels, entries.label[self._row :])
            rows = np.flatnonzero(wanted)[: int(min(left, len(wanted)))] + self._row
            left -= len(rows)
            self._row = len(entries) if left else int(rows[-1]) + 1
            if kind == "any":
                self._skip_rest_of_event(entries)
            if len(rows):
                taken.add(entries if len(rows) == len(entries) else entries.take(rows))
        return taken

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Event:
        if event := self._ready.pop(self._row, None):
            self._row += 1
            return event
        entries = self._current()
        if entries is None and self._poll():
            entries = self._current()
        self.report_damage()
        if entries is None:
            raise StopIteration
        row = self._row
        self._row += 1
        self._skip_rest_of_event(entries)
        if self._prepared <= self._row:
            # Whoever takes one event may take no more, so few are prepared at first.
            self._prepared, self._stride = self._row + self._stride, min(4 * self._stride, _MOST)
            self._ready = plain_events(entries, slice(self._row, self._prepared))
        return event_at(entries, row)

    def report_damage(self, on_damage: OnDamage | None = None) -> None:
        """Tell the user of the damage met since the last report."""
        if self._damage or on_damage:
            damage, self._damage[:] = self._damage[:], []
            report_damage(damage, on_damage or self._on_damage)

    def close(self) -> None:
        """Let go of what was read ahead."""
        self._closed, self._entries, self._windows = True, None, iter(())
        self._ready = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"events_logdir({redact(self._logdir)!r})"

    def _current(self) -> Entries | None:
        """Return the window in which the next row lies, if this poll has one."""
        if self._closed:
            raise InputError("This connection is closed. Make a new one with `events_logdir`.")
        while self._entries is None or self._row >= len(self._entries):
            self._entries, self._row = next(self._windows, None), 0
            self._ready, self._prepared = {}, 0
            if self._entries is None:
                break
        return self._entries

    def _poll(self) -> bool:
        if self._follower:
            with suppress(LogdirNotFoundError):  # Its writer will make it again.
                marks = self._follower.behind(self._follower.bookmarks(find_files(self._logdir)))
                self._windows = self._follower.follow(marks, self._damage)
        return self._follower is not None

    def _skip_rest_of_event(self, entries: Entries) -> None:
        while self._row < len(entries) and entries.slot[self._row]:
            self._row += 1
