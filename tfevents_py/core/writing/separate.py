"""Writers that share no file with the rest of the process, as each `SummaryWriter` needs."""

import os
from contextlib import suppress
from weakref import WeakValueDictionary

from tfevents_py.core.writing.run_file import LOCK, RunFile
from tfevents_py.core.writing.writer import Writer
from tfevents_py.errors import WriteError

_by_id: WeakValueDictionary[str, Writer] = WeakValueDictionary()


class SeparateWriter(Writer):
    """To readers it is another job, even beside this process's earlier files."""

    def __init__(self, root: str, suffix: str, discard: bool) -> None:
        self._kind = _NoFile if discard else RunFile
        super().__init__(root)
        _by_id[self.id] = self

    def begin(self) -> None:
        with LOCK:
            self._root_file.ready(0.0)

    def _file(self, run: str) -> RunFile:
        if not (file := self._files.get(run)):
            directory = os.path.normpath(os.path.join(self.root, run))
            file = self._files[run] = self._kind(directory, self.id)
            file.mark_restart(self._markers)
        return file


class _NoFile(RunFile):
    def append(self, frames: bytes | memoryview, now: float) -> None:
        pass

    def ready(self, now: float) -> None:
        pass


def living_writer(writer_id: str) -> Writer | None:
    return _by_id.get(writer_id)


def _after_fork() -> None:
    for writer in list(_by_id.values()):
        for file in writer._each_file():
            with suppress(WriteError):
                file.leave()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
