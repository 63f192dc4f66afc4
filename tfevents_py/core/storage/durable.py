"""Write local files so that they are whole, and survive a loss of power."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from tfevents_py.core.storage.files import STAGE_PREFIX
from tfevents_py.core.storage.locations import Location
from tfevents_py.errors import WriteError


def flush_to_disk(descriptor: int) -> None:
    """Wait until an open file or directory is on the disk."""
    if sys.platform == "darwin":
        import fcntl

        # There, `fsync` stops at the drive's cache. Some file systems offer nothing more.
        try:
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
        except OSError as error:
            if error.errno not in (errno.ENOTSUP, errno.ENOTTY, errno.EINVAL):
                raise
    os.fsync(descriptor)


def flush_path(path: str, flags: int) -> None:
    """Do the same for one that isn't open."""
    descriptor = os.open(path, flags)
    try:
        flush_to_disk(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def write_errors(path: Location) -> Iterator[None]:
    """Turn the system's refusal to write into a `WriteError` that names the file."""
    try:
        yield
    except OSError as error:
        message = f"Can't write the file ({error.strerror})"
        raise WriteError(error.errno, message, os.fspath(path)) from error


def write_whole(path: Location, data: bytes, *, is_alone: bool = False) -> None:
    """Make or replace a local file in one step, so that no reader sees a part of it.

    A writer that `is_alone` in the directory reuses any draft that a killed one left.
    """
    folder = os.path.dirname(path)
    draft = os.path.join(folder, STAGE_PREFIX + ("draft" if is_alone else os.urandom(8).hex()))
    try:
        with write_errors(path):
            os.makedirs(folder, exist_ok=True)
            with open(draft, "wb") as file:
                file.write(data)
                file.flush()
                flush_to_disk(file.fileno())
            os.replace(draft, path)
    finally:
        with suppress(OSError):
            os.remove(draft)
