"""Make what was written survive a loss of power."""

import errno
import os
import sys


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
