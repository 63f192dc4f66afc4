"""When spools are sent to their stores: on a timer, on request, and at exit."""

import atexit
import concurrent.futures.thread  # noqa: F401  (its exit hook must be older than ours)
import math
import os
import subprocess
import sys
import threading

from tfevents_py.core.storage.files import Location, is_url, location_text
from tfevents_py.core.writing.spool import Spool
from tfevents_py.errors import InputError, TfeventsError
from tfevents_py.records.base import number

_SEND = "from tfevents_py.core.writing import uploads as u; u._send_or_say(u.Spool(input()))"

_interval = 60.0
_interval_changed = threading.Event()
_spools: dict[object, Spool] = {}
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
    spool.prepare()
    _spools[spool.directory] = spool
    if _timer_process != os.getpid():
        _timer_process = os.getpid()
        threading.Thread(target=_keep_sending, name="tfevents uploads", daemon=True).start()
    return spool


def send(spool: Spool) -> None:
    """Upload now, unless this is a signal handler that has interrupted an upload."""
    if not getattr(_sending, "busy", False):
        try:
            _sending.busy = True
            spool.send()
        finally:
            _sending.busy = False


def _keep_sending() -> None:
    while True:
        if _interval_changed.wait(_interval):
            _interval_changed.clear()
        else:
            for spool in list(_spools.values()):
                _send_or_say(spool)


def _send_or_say(spool: Spool) -> bool:
    try:
        send(spool)
    except (TfeventsError, OSError) as error:
        print(f"tfevents_py: {error}", file=sys.stderr)  # There is no caller to raise to.
        return False
    return True


def _before_exit() -> None:
    for key, spool in list(_spools.items()):
        # A fork that logged nothing, such as a data loader's worker, has nothing to send.
        is_ours = _timer_process == os.getpid() or spool.own_files()
        if not is_ours or not _send_or_say(spool):
            del _spools[key]


def _at_exit() -> None:
    for spool in list(_spools.values()):
        if spool.has_unsent(spool.own_files()):
            # Logged by a thread or an `atexit` handler, when only a new process can still upload.
            subprocess.run([sys.executable, "-c", _SEND], input=spool.url, text=True, check=False)
        spool.tidy(spool.own_files())


# `atexit` alone is too late: by then thread pools are shut, and the stores' libraries need one
# to look up a host. Nor does it run in the workers of `multiprocessing`.
threading._register_atexit(_before_exit)  # type: ignore[attr-defined]
atexit.register(_at_exit)
