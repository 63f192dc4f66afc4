"""Copy the records of a file that TensorBoard can't be given a link to."""

from collections.abc import Iterator, Mapping

import numpy as np
import xxhash

from tfevents_py.core.arrays import firsts
from tfevents_py.core.format import EventMessage, frame, to_float32
from tfevents_py.core.kinds.hparams import PLUGIN
from tfevents_py.core.reading import LIVE, Entries, LiveLogs, PerLabel, Progress, Window
from tfevents_py.monitor.folder import Folder

_PLUGIN = PLUGIN.encode()
_FLOAT32 = 1


class Copies:
    """Adds what is new in some of a logdir's files to their copies in a folder."""

    def __init__(self, logs: LiveLogs, folder: Folder) -> None:
        self._logs, self._folder = logs, folder
        self._since: dict[int, Progress] = {}
        self._copied: dict[
            int, object
        ] = {}  # by file, what its entries meant when they were copied
        self._is_number = PerLabel(lambda label: label.form == "number" and label.is_scalar)
        self._is_marker = PerLabel(lambda label: label.form == "start")
        self.odd_runs: set[str] = set()  # those with a scalar in a tensor that is no plain float32

    def add(self, entries: Entries) -> None:
        """Look at a window as it is first read."""
        rows = np.flatnonzero(self._is_number(entries.labels, entries.label))
        codes, pairs = entries.groups(rows)
        for (file, _), row in zip(pairs, rows[np.unique(codes, return_index=True)[1]], strict=True):
            tensor = entries.summary(row).tensor
            if tensor.dtype != _FLOAT32 or tensor.tensor_shape.dim:
                self.odd_runs.add(entries.frames.files[file].run)

    def is_stale(self, file: int) -> bool:
        """Tell whether what was copied of a file now means something else."""
        return file in self._copied and self._copied[file] != self._meaning(file)

    def forget(self, file: int) -> None:
        self._since.pop(file, None)
        self._copied.pop(file, None)

    def catch_up(self, names: Mapping[tuple[int, str], str]) -> None:
        """Copy the new records of each file and run to the file of its name."""
        sizes, since = self._logs.catalog.sizes, self._since
        files = dict.fromkeys(file for file, _ in names)
        for file in since.keys() - files.keys():
            self.forget(file)
        behind = [
            file for file in files if since.setdefault(file, Progress()).entries < sizes[file]
        ]
        for window in self._logs.windows(behind, since) if behind else ():
            bounds = [*firsts(window.file, window.run).tolist(), len(window.file)]
            for rows in map(slice, bounds, bounds[1:]):
                key = window.file.item(rows.start), window.runs[window.run[rows.start]]
                if key in names:
                    self._folder.append(names[key], self._cleaned(window, rows))
        self._copied |= {file: self._meaning(file) for file in behind}

    def _meaning(self, file: int) -> object:
        verdict, count = self._logs.verdict, self._since[file].entries
        fate = (
            np.zeros(0)
            if verdict.fate is None
            else verdict.fate[verdict.file_starts[file] :][:count]
        )
        lost = xxhash.xxh3_64_intdigest(np.flatnonzero(fate != LIVE).tobytes())
        return lost, verdict.stretches(file)

    def _cleaned(self, window: Window, rows: slice) -> Iterator[bytes]:
        """Yield the records that stand, without hparams or markers, and with plain scalars."""
        entries = window.entries.take(rows)
        labels = entries.labels, entries.label
        is_live, starts = (
            (window.fate[rows] == LIVE) & ~self._is_marker(*labels),
            firsts(entries.record),
        )
        is_odd = entries.frames.files[entries.file[0]].run in self.odd_runs
        is_edited = np.logical_or.reduceat(~is_live | (is_odd & self._is_number(*labels)), starts)
        kept = np.logical_or.reduceat(is_live, starts)
        columns = starts[kept].tolist(), is_edited[kept].tolist(), entries.payloads(starts[kept])
        for row, edit, payload in zip(*columns, strict=True):
            if edit or _PLUGIN in payload:
                event = EventMessage.FromString(payload)
                for slot, value in reversed(list(enumerate(event.summary.value))):
                    label = entries.labels[entries.label[row + slot]]
                    if label.plugin == PLUGIN or not is_live[row + slot]:
                        del event.summary.value[slot]
                    elif label.form == "number" and label.is_scalar:
                        value.simple_value = to_float32(entries.value.item(row + slot))
                payload = event.SerializeToString()
            yield frame(payload)
