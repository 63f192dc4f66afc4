"""Turn users' text into names for files and directories."""

import os
import re
from collections.abc import Callable, Iterable

from tfevents_py.core.storage.files import MARK

_UNSAFE = re.compile(r'[/\\]+|[\0-\x1f:<>?*|"]' if os.name == "nt" else r"[/\\]+|[\0-\x1f]")


def safe_name(text: str, max_bytes: int = 148) -> str:
    """Turn text into one component of a path on this system, changing as little as possible."""
    name = _UNSAFE.sub("_", text.strip().replace("…", "?"))
    # TensorBoard would open a directory with this mark as if it were a log.
    encoded = name.replace(MARK, "tf_events").encode(errors="replace")[:max_bytes]
    name = encoded.decode(errors="ignore").rstrip(". " if os.name == "nt" else " ")
    return name if name.strip(".") else "_"


def portable_name(text: str) -> str:
    """Turn text into a name that any system takes, and that isn't hidden or like an option."""
    name = safe_name(re.sub(r"[^\w=,+.() -]", "_", text), 100).strip(". ") or "_"
    is_reserved = re.match(r"-|(con|prn|aux|nul|com\d|lpt\d)(\.|$)", name, re.IGNORECASE)
    return f"_{name}" if is_reserved else name


def decodable(name: str) -> str:
    """Spell out a name's undecodable bytes, whose surrogates a table can't hold."""
    return os.fsencode(name).decode(errors="backslashreplace")


class UniqueNames:
    """Hands out each name once, even to a disk that ignores letter case."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._uses = dict.fromkeys(map(str.casefold, taken), 1)

    def claim(self, wanted_name: str, is_free: Callable[[str], bool] = bool) -> str:
        """Return the name asked for, or the first of "name (2)", "name (3)"... that is free."""
        name, key = wanted_name, wanted_name.casefold()
        while name.casefold() in self._uses or not is_free(name):
            self._uses[key] = self._uses.get(key, 1) + 1
            name = f"{wanted_name} ({self._uses[key]})"
        self._uses[name.casefold()] = 1
        return name
