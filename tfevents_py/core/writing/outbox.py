"""Ordinary files that wait in a spool, to go to the store beside the logs."""

import time
from contextlib import suppress
from pathlib import Path

import xxhash

from tfevents_py.core.storage.durable import write_whole

_PREFIX = ".file-"


class Outbox:
    """Each version is a file of its own, so removing one that was sent never removes a newer one.

    Such a file holds the name, a zero byte, and the data.
    """

    def __init__(self, directory: Path) -> None:
        self._directory = directory

    def put(self, name: str, data: bytes) -> None:
        newest = max((int(path.suffix[1:]) for path in self.waiting(name)), default=0)
        version = max(time.time_ns(), newest + 1)
        path = self._directory / f"{_stem(name)}.{version:020}"
        write_whole(path, name.encode() + b"\0" + data)

    def get(self, name: str) -> bytes | None:
        """Return the newest version, unless it has been sent."""
        with suppress(FileNotFoundError):
            return self.contents(self.waiting(name)[-1:]).get(name)
        return None

    def waiting(self, name: str = "") -> list[Path]:
        """Return the versions of one file, or of all. Each file's oldest comes first."""
        return sorted(self._directory.glob(f"{_stem(name) if name else _PREFIX}*"))

    @staticmethod
    def contents(versions: list[Path]) -> dict[str, bytes]:
        """Return the data of each file's last version, by name."""
        newest = {path.stem: path for path in versions}
        pairs = (path.read_bytes().split(b"\0", 1) for path in newest.values())
        return {name.decode(): data for name, data in pairs}


def _stem(name: str) -> str:
    return _PREFIX + xxhash.xxh3_128_hexdigest(name.encode())
