"""Writers that share no file with the rest of the process, as each `SummaryWriter` needs."""

import re
from weakref import WeakValueDictionary

from tfevents_py.core.writing.run_file import LOCK, RunFile
from tfevents_py.core.writing.writer import State, Writer
from tfevents_py.errors import InputError
from tfevents_py.records.base import text

_by_id: WeakValueDictionary[str, "SeparateWriter"] = WeakValueDictionary()


class SeparateWriter(Writer):
    """To readers it is another job, even beside this process's earlier files."""

    def __init__(self, root: str, suffix: str, discard: bool) -> None:
        if re.search(r"[/\\\0]", text(suffix, "filename_suffix")):
            raise InputError(f"`filename_suffix` must be part of a file's name, not {suffix!r}.")
        self._suffix, self._discard = suffix, discard
        super().__init__(root)
        _by_id[self.id] = self

    def begin(self) -> None:
        """Make the directory and its event file now."""
        with LOCK:
            self._root_file.ready(0.0)

    def copy_of(self, state: State) -> "SeparateWriter":
        """Return this process's one copy of a pickled writer: this writer, if there is none yet.

        With a second file, TensorBoard would stop following the first.
        """
        writer = _by_id.setdefault(state[0], self)
        writer.adopt(state)
        return writer

    def _run_file(self, directory: str) -> RunFile:
        return (_NoFile if self._discard else RunFile)(directory, self.id, self._suffix)


class _NoFile(RunFile):
    def append(self, frames: bytes | memoryview, now: float) -> None:
        pass

    def ready(self, now: float) -> None:
        pass
