"""An object store: every request that we make through fsspec, each with a time limit."""

import math
import os
import pickle
import posixpath
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from functools import partial
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from tfevents_py.core.storage.helper import Helper, helper_for, is_exiting
from tfevents_py.core.storage.locations import file_url_path
from tfevents_py.core.storage.urls import redact, safe_error
from tfevents_py.errors import InputError, MissingExtraError, StoreError, import_extra

R = TypeVar("R")
Facts = dict[str, Any]  # what a store says of an object: "size", "type" and more
Range = tuple[str, int, int]  # a key, a start and a stop

_LIMIT = "TFEVENTS_STORE_TIMEOUT"
_SLOWEST = 100_000  # bytes a second that a working connection is sure to carry
_MEMORY, _DISK = "fsspec.implementations.memory", "fsspec.implementations.local"
_locks: WeakKeyDictionary[Any, threading.Lock] = WeakKeyDictionary()


class SilentStoreError(StoreError):
    """A store gave no answer within the time limit."""


def time_limit() -> float:
    """Return the seconds that a small request may take."""
    text = os.environ.get(_LIMIT) or "60"
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise InputError(f"{_LIMIT} must be a positive number of seconds, not {text!r}.")


class Store:
    """The place that a URL names. It can be shared by threads, pickled, and used after a fork.

    `root` is the URL's key in the store. Every failure is a `StoreError` without credentials.
    """

    def __init__(self, url: str) -> None:
        self.url = url
        self._system: Any = None
        self._process, self._environment = os.getpid(), dict(os.environ)
        self._settings = getattr(sys.modules.get("fsspec.config"), "conf", {})
        if not is_exiting():
            _import_libraries(url)
        self.root, self.endpoint = self._ask("reach", _whereabouts)

    @property
    def is_web(self) -> bool:
        return self.root.startswith(("http://", "https://"))

    def find(self, patience: float = 5) -> dict[str, Facts] | None:
        """Return the objects at or below the root by key, or None if there is no such place.

        A listing may be long, so it is given `patience` times the time limit.
        """
        return self._ask("list", _find, seconds=patience * time_limit())

    def describe(self, key: str) -> Facts:
        """Return the facts of an object that was listed without them."""
        return self._ask("list", partial(_describe, key))

    def read(self, ranges: Sequence[Range]) -> list[bytes]:
        """Return stretches of objects, fetched at the same time."""
        size = sum(stop - start for _, start, stop in ranges)
        return self._ask("read", partial(_read, ranges), size=size)

    def get(self, name: str) -> bytes | None:
        """Return a small object below the root, or None if there is none."""
        return self._ask("read", partial(_get, name))

    def put(self, objects: dict[str, bytes]) -> None:
        """Make or replace objects, given by their names below the root."""
        self._ask("upload to", partial(_put, objects), size=sum(map(len, objects.values())))

    @property
    def can_leave_process(self) -> bool:
        """Tell whether another process could reach it. The main script may define its class."""
        if getattr(sys, "frozen", False) or not sys.executable:
            return False  # A bundled application has no Python to start but itself.
        with suppress(pickle.PicklingError, TypeError, AttributeError):
            pickle.dumps(self)  # Its settings may hold a live session.
            return self._kind not in (_MEMORY, "__main__")
        return False

    @property
    def needs_helper(self) -> bool:
        """Tell whether it is too late for this process to reach it, but not for another."""
        return self._kind not in (_MEMORY, _DISK) and is_exiting() and self.can_leave_process

    @property
    def _kind(self) -> str:
        return type(self._system).__module__

    def helper(self) -> Helper:
        """Return a process that finds the endpoint and the keys as they were at the opening."""
        return helper_for(os.environ | self._environment)

    def __getstate__(self) -> dict[str, Any]:
        # An open file system carries its own settings, and others' are no business of a worker.
        unsent = {"_environment": {}, "_settings": {} if self._system else self._settings}
        return vars(self) | unsent

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _process=os.getpid())

    def _ask(
        self, verb: str, request: Callable[[Any, str], R], size: int = 0, seconds: float = 0
    ) -> R:
        seconds = seconds or time_limit() + size / _SLOWEST
        outcome: list[Any] = []
        attempt = partial(self._attempt, verb, request, outcome)
        if self.needs_helper:
            return self.helper().call(partial(self._ask, verb, request, size, seconds))
        if self._kind in (_MEMORY, _DISK) or is_exiting():
            attempt()
        else:
            # Only some libraries can be interrupted, but a thread can be left behind by all.
            thread = threading.Thread(target=attempt, name="tfevents store", daemon=True)
            thread.start()
            thread.join(min(seconds, threading.TIMEOUT_MAX))
        if not outcome:
            raise SilentStoreError(
                f"Can't {verb} {redact(self.url)!r}. It gave no full answer in {seconds:.0f} s. "
                f"If it is only slow, set {_LIMIT} to more than {time_limit():g} seconds."
            )
        if isinstance(outcome[0], Exception):
            raise outcome[0]
        return outcome[0]  # type: ignore[no-any-return]

    def _attempt(self, verb: str, request: Callable[[Any, str], Any], outcome: list[Any]) -> None:
        """Add the answer or the error to `outcome`.

        Raised here, the error would drag the library's own into a traceback, with its secrets.
        """
        try:
            if self._system is None or self._process != os.getpid():
                self._open()
            system = self._system
            # The others may have one connection, or one position in an archive.
            is_shareable = system.async_impl or self._kind in (_MEMORY, _DISK)
            with nullcontext() if is_shareable else _locks.setdefault(system, threading.Lock()):
                outcome.append(request(system, self.root))
        except MissingExtraError as error:
            outcome.append(error)
        except Exception as error:
            options = getattr(self._system, "storage_options", {})
            outcome.append(safe_error(verb, self.url, error, options))

    def _open(self) -> None:
        fsspec = _import_libraries(self.url)
        for protocol, settings in self._settings.items():
            fsspec.config.conf.setdefault(protocol, settings)
        system, root = fsspec.core.url_to_fs(file_url_path(self.url) or self.url)
        self.root, self._system, self._process = root.rstrip("/"), system, os.getpid()


def _import_libraries(url: str) -> Any:
    schemes = [link.partition("://")[0] for link in url.split("::")]
    try:
        fsspec = import_extra("fsspec", "remote")
        for scheme in filter(str.isidentifier, schemes):
            fsspec.get_filesystem_class(scheme)
    except (ImportError, ValueError) as error:
        raise MissingExtraError(f"Can't use the scheme {schemes[-1]}://. {error}") from None
    return fsspec


def _whereabouts(system: Any, root: str) -> tuple[str, str | None]:
    options = system.storage_options
    inner = options.get("client_kwargs") or {}
    return root, options.get("endpoint_url") or inner.get("endpoint_url")


def _find(system: Any, root: str) -> dict[str, Facts] | None:
    system.invalidate_cache()
    # fsspec's own `find` leaves out the directories that it fails to list.
    finder = getattr(type(system), "_find" if system.async_impl else "find")
    is_generic = finder.__module__ in ("fsspec.spec", "fsspec.asyn")
    try:
        found = _walk(system, root) if is_generic else system.find(root, detail=True)
        if found and isinstance(found, dict):
            return found
        if not (found or is_generic or system.exists(root)):
            return None
        # For the key of one object, some stores list nothing, and some only its name.
        facts = system.info(root)
    except FileNotFoundError:
        return None
    is_object = facts["type"] == "file" and facts.get("mimetype") != "text/html"
    return {root: facts} if is_object else {}


def _walk(system: Any, folder: str) -> dict[str, Facts]:
    found = {}
    for facts in system.ls(folder, detail=True):
        key = facts["name"]
        # A web page also links to itself, to the page above, and to itself in another order.
        name = key.removeprefix(folder).strip("/")
        if folder.startswith("http") and (name in ("", ".") or name.startswith(("../", "?", "#"))):
            continue
        if facts["type"] != "directory":
            found[key] = facts
        elif key.rstrip("/") != folder.rstrip("/"):
            with suppress(FileNotFoundError):  # It was removed after the listing.
                found |= _walk(system, key)
    return found


def _describe(key: str, system: Any, root: str) -> Facts:
    facts: Facts = system.info(key)
    # A web server that compresses its answers doesn't tell their length.
    return facts if facts["size"] is not None else facts | {"size": len(system.cat_file(key))}


def _read(ranges: Sequence[Range], system: Any, root: str) -> list[bytes]:
    answers = system.cat_ranges(*map(list, zip(*ranges, strict=True)), on_error="return")
    for answer in answers:
        if isinstance(answer, BaseException):
            raise answer
    # A plain web server ignores the range, and sends the whole file.
    pairs = zip(answers, ranges, strict=True)
    return [x[start:stop] if len(x) > stop - start else x for x, (_, start, stop) in pairs]


def _get(name: str, system: Any, root: str) -> bytes | None:
    system.invalidate_cache()
    with suppress(FileNotFoundError):
        return bytes(system.cat_file(f"{root}/{name}"))
    return None


def _put(objects: dict[str, bytes], system: Any, root: str) -> None:
    keyed = {f"{root}/{name}": data for name, data in objects.items()}
    # On object stores, which are the asynchronous ones, this would make buckets.
    for folder in () if system.async_impl else set(map(posixpath.dirname, keyed)):
        system.makedirs(folder, exist_ok=True)
    if type(system).__module__.startswith("gcsfs"):
        # gcsfs ends a small upload with "\n" and a boundary, so that a last "\r" may be taken for
        # part of the line break. What is as large as a chunk, it sends as it is.
        for key, data in list(keyed.items()):
            if data.endswith(b"\r"):
                system.pipe_file(key, data, chunksize=len(data))
                del keyed[key]
    if keyed:
        system.pipe(keyed)
