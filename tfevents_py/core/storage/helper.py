"""A second Python process, which reaches a store when this one no longer can.

Once Python has begun to exit, it refuses new thread pools. The stores' libraries need them, even
to be imported. A helper can also be left work to do when this process has gone.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from typing import IO, Any, TypeVar, cast

from tfevents_py.errors import StoreError, TfeventsError

R = TypeVar("R")

_MAIN = "from tfevents_py.core.storage.helper import serve; serve()"
# Each thread has its own, so that none waits for another's request.
_helpers: dict[Hashable, "Helper"] = {}


def is_exiting() -> bool:
    """Tell whether Python has begun to refuse thread pools."""
    try:
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(1) as pool:
            pool.submit(int)
    except RuntimeError:
        return True
    return False


class Helper:
    """Runs functions that can be pickled. It ends when this process does."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _MAIN],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**environment, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            start_new_session=True,  # Ctrl-C is meant for this process alone.
        )
        self._requests = cast("IO[bytes]", self.process.stdin)
        self._answers = cast("IO[bytes]", self.process.stdout)

    def call(self, function: Callable[[], R]) -> R:
        """Return what a function returns there, or raise the error that it raises."""
        try:
            self._send(function, is_due=True)
            answer: R = pickle.load(self._answers)
        except Exception as error:
            self.process.kill()
            answer = cast("R", StoreError(f"Can't reach the store from a new process: {error!r}."))
        except BaseException:
            self.process.kill()  # Its answer would be taken for that to the next request.
            raise
        if isinstance(answer, Exception):
            raise answer
        return answer

    def call_afterwards(self, function: Callable[[], object]) -> None:
        """Have a function run once this process has ended, even if it is killed."""
        self._send(function, is_due=False)

    def dismiss(self) -> None:
        with suppress(OSError), self._answers:
            self._requests.close()

    def _send(self, function: Callable[[], object], *, is_due: bool) -> None:
        # Pickled twice, so that the helper imports nothing for it until it is due.
        self._requests.write(pickle.dumps((is_due, pickle.dumps(function))))
        self._requests.flush()


def helper_for(environment: Mapping[str, str]) -> Helper:
    """Return this thread's helper with these environment variables."""
    key = threading.get_ident(), frozenset(environment.items())
    if key not in _helpers or _helpers[key].process.poll() is not None:
        _helpers[key] = Helper(environment)
    return _helpers[key]


def dismiss_helpers() -> None:
    """Let the helpers end, and wait until they have."""
    for helper in list(_helpers.values()):
        helper.dismiss()
        helper.process.wait()
    _helpers.clear()


def serve() -> None:
    """Be the helper."""
    answers, afterwards = os.fdopen(os.dup(1), "wb"), []
    os.dup2(2, 1)  # What a library prints is no answer.
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError), answers:
        while True:
            is_due, function = pickle.load(sys.stdin.buffer)
            if is_due:
                pickle.dump(_outcome(function), answers)
                answers.flush()
            else:
                afterwards.append(function)
    for function in afterwards:
        _outcome(function)


def _outcome(function: bytes) -> Any:
    try:
        return pickle.loads(function)()
    except TfeventsError as error:
        return error


def _after_fork() -> None:
    """Let go of the parent's helpers, which see its end only when no one holds their pipes."""
    for helper in _helpers.values():
        helper.process.poll()  # It finds that this is no child of ours.
        helper.dismiss()
    _helpers.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
