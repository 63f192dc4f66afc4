"""Keep the credentials of a store out of every message."""

import os
import re
from collections.abc import Iterator, Mapping
from typing import Any

from tfevents_py.errors import StoreError

_SECRET_NAME = re.compile("key|secret|token|passw|credential|connection_string", re.IGNORECASE)
_USER = re.compile(r"(?<=://)([^/\s:]*:\S*|[^/\s]*)@")
_QUERY = re.compile(r"\?[\w.%-]+=[^\s'\"]*")


def redact(url: str) -> str:
    """Return a URL without its user, password and query."""
    return _QUERY.sub("", _USER.sub("", url))


def safe_error(verb: str, url: str, error: Exception, options: Mapping[str, Any]) -> StoreError:
    """Turn what a store's library raised into an error that is safe to show."""
    cause = redact(f"{type(error).__name__}: {error}")
    in_url = re.split("[:@?&=]", "@".join(_USER.findall(url) + _QUERY.findall(url)))
    known = [*in_url, *_secrets(os.environ), *_secrets(options)]
    for secret in sorted(known, key=len, reverse=True):
        cause = cause.replace(secret, "***") if len(secret) > 5 else cause
    return StoreError(f"Can't {verb} {redact(url)!r}. {cause}")


def _secrets(options: Mapping[str, Any]) -> Iterator[str]:
    for name, option in options.items():
        if isinstance(option, Mapping):
            yield from _secrets(option)
        elif isinstance(option, str) and _SECRET_NAME.search(name):
            yield option
