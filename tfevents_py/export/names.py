"""Turn users' text into file names that are safe on every system."""

from __future__ import annotations

import re
from collections.abc import Hashable

_MAX_BYTES = 100


class FileNames:
    """Gives each key a name of its own, even on a disk that ignores letter case."""

    def __init__(self) -> None:
        self._names: dict[Hashable, str] = {}
        self._uses: dict[str, int] = {}

    def name(self, key: Hashable, text: str) -> str:
        """Return one path component that resembles `text`."""
        if key not in self._names:
            # TensorBoard takes anything with "tfevents" in its name for a log.
            name = re.sub(r"[^\w=,+.() -]", "_", text).replace("tfevents", "tf_events")
            name = name.encode()[:_MAX_BYTES].decode(errors="ignore").strip(". ") or "_"
            if re.match(r"-|(con|prn|aux|nul|com\d|lpt\d)(\.|$)", name, re.IGNORECASE):
                name = f"_{name}"
            uses = self._uses[name.casefold()] = self._uses.get(name.casefold(), 0) + 1
            self._names[key] = name if uses == 1 else f"{name}~{uses}"
        return self._names[key]
