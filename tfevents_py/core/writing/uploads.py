"""When spools are sent to their stores: on a timer, on request, and at a process's end."""

import atexit
import math
import multiprocessing
import multiprocessing.util
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from tfevents_py.core.storage.helper import dismiss_helpers
from tfevents_py.core.storage.locations import Location, is_url, location_text
from tfevents_py.core.storage.store import SilentStoreError
from tfevents_py.core.storage.urls import redact
from tfevents_py.core.writing.spool import Spool, sweep
from tfevents_py.errors import InputError, TfeventsError
from tfevents_py.records.base import number

_interval = 60.0
_interval_changed = threading.Event()
_spools: dict[Path, Spool] = {}
_timer_process = 0  # the process in which the timer runs; a fork leaves it behind
_sending = threading.local()


def set_upload_interval(seconds: float = 60.0) -> None:
    """Choose how often logs go to an object store, beside at `sync()`, a block's end and exit.

    Args:
        seconds: The time between uploads. Each makes one object for each run that has news.

    >>> set_upload_interval(300)
    """
    global _interval
    if not 0 < number(seconds, "seconds") < math.inf:
        raise InputError(f"`seconds` must be positive and finite, not {seconds}.")
    _interval = min(float(seconds), threading.TIMEOUT_MAX)
    _interval_changed.set()


def upload_spool(url: Location) -> int:
    """Send what this machine has logged to a URL but not uploaded, as after a killed process.

    Args:
        url: The logdir, exactly as it was given to `with_logdir`.

    Returns:
        The number of bytes sent.

    >>> upload_spool("memory://bucket/run1")
    0
    """
    if not is_url(text := location_text(url, "url")):
        raise InputError(f"`url` must be a URL such as s3://bucket/logs, not {text!r}.")
    return Spool(text.rstrip("/")).send()


def spool_for(url: str) -> Spool:
    """Return a URL's spool, which is uploaded from now on."""
    global _timer_process
    spool = Spool(url)
    known = _spools.get(spool.directory)
    if known and known.process == os.getpid():
        _renew_claim(known)
        known.store = spool.store  # It has the newest credentials.
        return known
    spool.claim()
    _spools[spool.directory] = spool
    if multiprocessing.parent_process() and spool.store.can_leave_process:
        # A pool kills its workers, and their parent may never have heard of this URL.
        spool.store.helper().call_afterwards(partial(_finish, [spool], os.getpid()))
    if _timer_process != os.getpid():
        _timer_process = os.getpid()
        with suppress(RuntimeError):  # Python is exiting, and the last upload is near.
            threading.Thread(target=_keep_sending, name="tfevents uploads", daemon=True).start()
    return spool


def send(spool: Spool) -> None:
    """Upload now, unless this is a signal handler that has interrupted an upload."""
    if not getattr(_sending, "busy", False):
        try:
            _sending.busy = True
            _renew_claim(spool)
            spool.send()
        finally:
            _sending.busy = False


def _renew_claim(spool: Spool) -> None:
    if spool.process == os.getpid():
        if not spool.is_claimed():
            _say(
                f"The spool {str(spool.directory)!r} was deleted, and with it any records that "
                f"hadn't gone to {redact(spool.url)!r}. Set TFEVENTS_SPOOL to a safer place."
            )
        spool.claim()


def _keep_sending() -> None:
    while True:
        if _interval_changed.wait(_interval):
            _interval_changed.clear()
        else:
            _send_each(list(_spools.values()))


def _send_each(spools: list[Spool]) -> list[Spool]:
    """Upload with no caller to raise to, and return the spools that went up."""
    sent, silent = [], set()
    for spool in spools:
        # Many logdirs may share a bucket. One wait for it is enough.
        bucket = spool.store.endpoint, *spool.url.split("/")[:3]
        try:
            if bucket in silent and spool.has_unsent():
                _say(f"Didn't try {redact(spool.url)!r}, whose store is silent. {spool.advice}")
                continue
            send(spool)
            sent.append(spool)
        except (TfeventsError, OSError) as error:
            silent |= {bucket} if isinstance(error, SilentStoreError) else set()
            _say(str(error))
    return sent


def _say(message: str) -> None:
    print("tfevents_py:", *message.splitlines(), file=sys.stderr)


def _our_spools() -> list[Spool]:
    """A fork that logged nothing, such as a data loader's worker, has nothing to send."""
    process = os.getpid()
    return [x for x in list(_spools.values()) if x.process == process or x.files_of(process)]


def _send_at_end() -> None:
    ours = _our_spools()
    for spool in set(ours) - set(_send_each(ours)):
        del _spools[spool.directory]  # Its failure has been told, and its time limit spent.


def _finish(spools: list[Spool], process: int) -> None:
    """Send and remove what a process has logged, now that it logs no more."""
    for spool in _send_each(spools):
        spool.release(process)


class _AtExit:
    """Uploads in its turn among the `atexit` handlers, and again when all of them have run.

    Other handlers may log after its turn, and if one of them imported this module, it gets no
    turn. But Python lets go of all handlers once the last has run, and that calls `__del__`.
    """

    def __init__(self) -> None:
        self._process = os.getpid()

    def __call__(self) -> None:
        self._process = os.getpid()
        _send_at_end()

    def __del__(self) -> None:
        if self._process == os.getpid():  # A new worker also lets go of its parent's handlers.
            spools = _our_spools()
            _spools.clear()
            _finish(spools, os.getpid())
            for home in {spool.directory.parent for spool in spools}:
                sweep(home)
            dismiss_helpers()


def _call_at_end_of_worker(function: Callable[[], None]) -> None:
    """The forked workers of `multiprocessing` run its finalizers, and no `atexit` handlers."""
    multiprocessing.util.Finalize(None, function, exitpriority=-100)


atexit.register(_AtExit())
multiprocessing.util.register_after_fork(_send_at_end, _call_at_end_of_worker)
if multiprocessing.parent_process():
    _call_at_end_of_worker(_send_at_end)
