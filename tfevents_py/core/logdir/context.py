"""Which logdir the module-level functions act on."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from tfevents_py.core.logdir.blocks import innermost_block
from tfevents_py.core.logdir.handle import Logdir
from tfevents_py.core.storage import Location
from tfevents_py.errors import IncompatibleTypeError

_default: Logdir | None = None


def current_logdir() -> Logdir:
    """Return this context's logdir, else the main thread's, else the default."""
    global _default
    if block := innermost_block():
        return block.logdir
    if _default is None:
        _default = Logdir("logs")
    return _default


def get_default_logdir() -> Path | Any:
    """Tell where `log_event` would write now.

    Returns:
        The absolute path, or the URL, of the enclosing `with_logdir`, or else of the default.

    >>> get_default_logdir().name
    'logs'
    """
    return current_logdir().path


def set_default_logdir(logdir: Location = "logs") -> None:
    """Choose where to log outside any `with_logdir` block, for the whole process.

    Args:
        logdir: A directory. It is made absolute now, and created when something is logged.

    >>> set_default_logdir("runs/first")
    >>> get_default_logdir().name
    'first'
    """
    global _default
    _default = Logdir(logdir)


@contextmanager
def with_logdir(logdir: Location) -> Iterator[Logdir]:
    """Log into a directory for the length of a `with` block.

    Blocks nest, and each thread and asyncio task has its own. A thread with none follows the
    main thread's. Entering a logdir again goes on with its step counter and its file.

    Args:
        logdir: A directory, or a URL such as "s3://bucket/run".

    Returns:
        A context manager that yields the `Logdir`.

    >>> with with_logdir("logs/run1"):
    ...     log_event(loss=0.1)
    >>> read_scalars("logs")["run"].tolist()
    ['run1']
    """
    with Logdir(logdir) as entered:
        yield entered


def local_logdir(logdir: Location, stack: ExitStack) -> Logdir:
    """Log into a directory until an `ExitStack` closes.

    Args:
        logdir: A directory, or a URL such as "s3://bucket/run".
        stack: Its closing restores the previous logdir.

    Returns:
        The `Logdir`.

    >>> from contextlib import ExitStack
    >>> with ExitStack() as stack:
    ...     local_logdir("logs/run1", stack).path.name
    'run1'
    """
    if not hasattr(stack, "enter_context"):
        raise IncompatibleTypeError(f"`stack` must be an ExitStack, not <{type(stack).__name__}>.")
    return stack.enter_context(with_logdir(logdir))
