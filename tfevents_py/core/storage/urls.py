"""Reach an object store through fsspec, and keep its credentials out of every message."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from tfevents_py.errors import MissingExtraError, StoreError, TfeventsError, import_extra

_SECRET_NAME = re.compile("key|secret|token|passw|credential|connection_string", re.IGNORECASE)
_USER = re.compile(r"(?<=://)([^/\s:]*:\S*|[^/\s]*)@")
_QUERY = re.compile(r"\?[\w.%-]+=[^\s'\"]*")


def redact(url: str) -> str:
    """Return a URL without its user, password and query."""
    return _QUERY.sub("", _USER.sub("", url))


def open_store(url: str) -> tuple[Any, str]:
    """Return a URL's file system, and its path there."""
    schemes = [link.partition("://")[0] for link in url.split("::")]
    try:
        fsspec = import_extra("fsspec", "remote")
        for scheme in filter(str.isidentifier, schemes):
            fsspec.get_filesystem_class(scheme)
    except (ImportError, ValueError) as error:
        raise MissingExtraError(f"Can't use the scheme {schemes[-1]}://. {error}") from None
    with store_errors(url, "reach"):
        store, path = fsspec.core.url_to_fs(url)
    return store, path.rstrip("/")


@contextmanager
def store_errors(url: str, verb: str, store: Any = None) -> Iterator[None]:
    """Turn whatever a store's library raises into a `StoreError` that is safe to show."""
    try:
        yield
    except TfeventsError:
        raise
    except Exception as error:
        cause = redact(f"{type(error).__name__}: {error}")
        in_url = re.split("[:@?&=]", "@".join(_USER.findall(url) + _QUERY.findall(url)))
        known = [*in_url, *_secrets(os.environ), *_secrets(getattr(store, "storage_options", {}))]
        for secret in sorted(known, key=len, reverse=True):
            cause = cause.replace(secret, "***") if len(secret) > 5 else cause
        # Not chained, since a traceback would print the original.
        raise StoreError(f"Can't {verb} {redact(url)!r}. {cause}") from None


def _secrets(options: Mapping[str, Any]) -> Iterator[str]:
    for name, option in options.items():
        if isinstance(option, Mapping):
            yield from _secrets(option)
        elif isinstance(option, str) and _SECRET_NAME.search(name):
            yield option
