"""The open `with` blocks, and which of them a thread or task is in."""

from __future__ import annotations

import sys
import threading
from contextlib import suppress
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tfevents_py.core.logdir.handle import Logdir

# On free-threaded builds, a thread keeps for life the context in which it was started.
THREADS_INHERIT: bool = getattr(sys.flags, "thread_inherit_context", False)


class Block:
    __slots__ = ("in_task", "is_open", "logdir", "thread")

    def __init__(self, logdir: Logdir) -> None:
        self.logdir, self.thread, self.is_open = logdir, threading.get_ident(), True
        self.in_task = THREADS_INHERIT and _in_task()


# This context's blocks, and the main thread's, each with the innermost last.
BLOCKS: ContextVar[tuple[Block, ...]] = ContextVar("logdirs", default=())
_main_blocks: list[Block] = []


def enter_block(logdir: Logdir) -> None:
    block = Block(logdir)
    BLOCKS.set((*BLOCKS.get(), block))
    if threading.current_thread() is threading.main_thread():
        _main_blocks.append(block)


def leave_block(logdir: Logdir) -> None:
    # Not `reset`: blocks may end out of order, or in a later cell of a notebook.
    for block in reversed((*_main_blocks, *BLOCKS.get())):
        if block.logdir is logdir:
            block.is_open = False
            BLOCKS.set(tuple(other for other in BLOCKS.get() if other is not block))
            with suppress(ValueError):
                _main_blocks.remove(block)
            return


def innermost_block() -> Block | None:
    """Return this context's block, or else the main thread's."""
    if not _main_blocks and not BLOCKS.get():
        return None
    thread, followed = threading.get_ident(), list(_main_blocks)
    for block in BLOCKS.get()[-1:]:
        if not THREADS_INHERIT or block.thread == thread:
            return block
        # A pool's thread outlives the block that it was started in, and must move on with main.
        if block.is_open and (block.in_task or block not in followed):
            return block
        if block.is_open:
            followed = [other for other in followed if not other.in_task]
    # A task on the main thread must not follow another task's block.
    return followed[-1] if followed and followed[-1].thread != thread else None


def _in_task() -> bool:
    with suppress(KeyError, RuntimeError):
        return sys.modules["asyncio"].current_task() is not None
    return False
