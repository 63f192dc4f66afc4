"""What lies around the event files: the names of the directories, and their config files."""

import copy
from collections.abc import Collection, Hashable, Iterable, Mapping
from functools import cached_property
from typing import Self

from tfevents_py.core.reading.run_paths import lineage
from tfevents_py.core.reading.sources.config_files import described_directory, from_file
from tfevents_py.core.reading.sources.names import from_name
from tfevents_py.core.reading.sources.values import MAX_BYTES, UNREADABLE, Values
from tfevents_py.core.storage import EventFile
from tfevents_py.core.storage.files import read_ahead
from tfevents_py.errors import StoreError


class Surroundings:
    """Knows all the `runs` of a logdir. A config file is read when it is first asked for.

    `roots` gives the directory of each logdir that the user named, with that logdir's own name.
    With `has_sources` false, hparams come from records alone.
    """

    def __init__(
        self,
        runs: Collection[str] = (),
        configs: Iterable[EventFile] = (),
        roots: Mapping[str, str] | None = None,
        *,
        has_sources: bool = True,
    ) -> None:
        self.runs, self.roots, self.has_sources = frozenset(runs), roots or {}, has_sources
        self.configs: dict[str, list[EventFile]] = {}  # by directory; the later one wins
        for file in sorted(configs if has_sources else (), key=lambda file: file.name):
            self.configs.setdefault(described_directory(file), []).append(file)
        self.problems: dict[str, str] = {}  # by path
        self._read: dict[Hashable, Values] = {}
        self.digests: dict[str, Hashable] = {}

    @cached_property
    def parents(self) -> set[str]:
        """The directories that have runs below them."""
        return {above for run in self.runs for above in lineage(run)[:-1]}

    def in_name(self, directory: str) -> Values:
        name = self.roots.get(directory) or directory.rpartition("/")[2]
        return from_name(name) if "=" in name and self.has_sources else {}

    def trusts_name(self, directory: str) -> bool:
        """Ray, which writes this file, rounds the values in its names and cuts them short."""
        return all(file.name != "params.json" for file in self.configs.get(directory, ()))

    def in_files(self, directory: str) -> list[tuple[EventFile, Values]]:
        return [(file, self._values(file)) for file in self.configs.get(directory, ())]

    def read_ahead(self, directories: Iterable[str]) -> None:
        """Say whose files will be asked for, so that a store can send many at once."""
        files = (file for name in directories for file in self.configs.get(name, ()))
        read_ahead([x for x in files if x.size <= MAX_BYTES and _key(x) not in self._read])

    def go_on_from(self, earlier: Self) -> None:
        """Keep what was read of the files that haven't changed since an earlier listing."""
        keys = (_key(file) for files in self.configs.values() for file in files)
        self._read = {key: earlier._read[key] for key in keys if key in earlier._read}
        self.problems = earlier.problems

    def without_files(self) -> Self:
        """Return a copy that is light enough for every worker. It knows the `digests` so far."""
        light = copy.copy(self)
        light.configs, light._read, light.problems = {}, {}, {}
        return light

    def _values(self, file: EventFile) -> Values:
        if (key := _key(file)) not in self._read:
            self.problems.pop(file.path, None)
            try:
                self._read[key] = from_file(file)
            except StoreError:
                raise
            except (*UNREADABLE, OSError) as error:
                self._read[key] = {}
                self.problems[file.path] = f"Took no hparams from {file.path!r}: {error}."
        return self._read[key]


def _key(file: EventFile) -> Hashable:
    return file.path, file.size, file.modified
