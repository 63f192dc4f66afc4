"""What one pass learns of some files, beside what its gatherers keep."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
import pandas as pd

from tfevents_py.core.arrays import Array, narrow, spans
from tfevents_py.core.format.bulk.decode import Entries
from tfevents_py.core.format.bulk.labels import Label, PerLabel
from tfevents_py.core.format.framing import FRAMING_SIZE
from tfevents_py.core.kinds.table import HPARAMS
from tfevents_py.core.reading.clocks import Clock
from tfevents_py.core.reading.origins import Origin, in_reading_order
from tfevents_py.core.reading.sessions import NEEDLES, Note, Sessions, add_note, read_note
from tfevents_py.core.reading.sources.texts import is_config_text
from tfevents_py.core.reading.stream import RunDecoder, stream
from tfevents_py.core.storage import EventFile
from tfevents_py.errors import DamageError
from tfevents_py.records import Damage

_OTHER, _SCALAR, _HP_METRIC, _MARKER, _HPARAMS = range(5)
_BATCH = 1 << 17  # entries to tally at a time


class Gatherer(Protocol):
    def add(self, entries: Entries) -> None: ...


class Tally(NamedTuple):
    entries: int
    min_step: int
    max_step: int


class _Chunk(NamedTuple):
    """One window: `counts[i]` entries of the file `files[i]`, and each entry's label and step."""

    files: Array
    counts: Array
    label: Array
    rise: Array  # of the step above `base`, which takes fewer bytes than the step
    base: int

    @classmethod
    def of(cls, files: Array, counts: Array, entries: Entries) -> Self:
        base = int(entries.step.min())
        return cls(files, counts, narrow(entries.label), narrow(entries.step - base), base)

    def columns(self) -> tuple[Array, Array, Array, Array]:
        return self.files, self.counts, self.label, narrow(self.rise + np.int64(self.base))


class Catalog:
    """Each entry's label and step, in two to four bytes, and a `Note` of a few special ones.

    Files are known by their number, which is their place in `files` and in the arrays. What costs
    time for each run or tag is worked out only when it is asked for.
    """

    def __init__(self, decoder: RunDecoder) -> None:
        self.files: list[EventFile] = []
        self.runs: dict[str, list[int]] = {}  # the files of each, in reading order
        self.origins: dict[int, Origin] = {}  # as far as they are known
        self.sizes = np.zeros(0, np.int64)  # in entries
        self.times = np.zeros((3, 0))  # of the first entry, of the second, and the latest
        self.has_scalars = np.zeros(0, bool)
        self.timeless: set[int] = set()  # the files in which a wall time is NaN
        self.damage: list[Damage] = []
        self.decoder = decoder
        self.note_files: list[int] = []  # the file of each note
        self._role = PerLabel(_role, np.int8)
        self._chunks: list[_Chunk] = []
        self._untallied: list[_Chunk] = []
        self._tallies: dict[int, dict[Label, Tally]] = {}
        self._unparsed: list[tuple[Array, Array, Array, Array, list[bytes]]] = []
        self._notes: dict[int, list[Note]] = {}

    def enrol(self, files: Sequence[EventFile]) -> None:
        """Give more files their numbers."""
        for number, file in enumerate(files, len(self.files)):
            self.runs.setdefault(file.run, []).append(number)
        self.files += files
        self.sizes = np.append(self.sizes, np.zeros(len(files), np.int64))
        self.times = np.append(self.times, np.full((3, len(files)), -np.inf), axis=1)
        self.has_scalars = np.append(self.has_scalars, np.zeros(len(files), bool))

    def add(self, entries: Entries, numbers: Array | None = None) -> None:
        """Take in a window. `numbers` are those of the files being read, unless that is all."""
        if not len(entries):
            return
        starts, counts, files = entries.pieces()
        files = files if numbers is None else numbers[files]
        role = self._role(entries.labels, entries.label)
        times, before = entries.wall_time, self.sizes[files]
        for index in (0, 1):
            here = (before <= index) & (index < before + counts)
            self.times[index, files[here]] = times[(starts + index - before)[here]]
        self.times[2, files] = np.fmax(self.times[2, files], np.fmax.reduceat(times, starts))
        self.has_scalars[files] |= np.logical_or.reduceat(role == _SCALAR, starts)
        self.sizes[files] += counts
        if np.isnan(times).any():
            self.timeless.update(files.repeat(counts)[np.isnan(times)].tolist())
        self._chunks.append(_Chunk.of(files, counts, entries))
        self._untallied.append(self._chunks[-1])

        rows = np.flatnonzero(role > _SCALAR)
        if len(rows):
            piece = starts.searchsorted(rows, "right") - 1
            is_result = (role[rows] == _HP_METRIC) & (entries.value[rows] != -1)
            self.has_scalars[files[piece[is_result]]] = True
            rows, piece = rows[~is_result], piece[~is_result]
            index = rows - starts[piece] + before[piece]
            self.note_files += files[piece].tolist()
            places = entries.slot[rows], entries.frames.offsets(entries.record[rows])
            self._unparsed.append((files[piece], index, *places, entries.payloads(rows)))

    @property
    def notes(self) -> dict[int, list[Note]]:
        """The markers, hparams records, config texts and placeholders in each file that has any."""
        for *columns, payloads in self._unparsed:
            for file, index, slot, offset, payload in zip(
                *(x.tolist() for x in columns), payloads, strict=True
            ):
                try:
                    add_note(self._notes.setdefault(file, []), read_note(payload, slot, index))
                except DamageError:
                    cause = "an hparams record that can't be decoded"
                    self.damage.append(
                        Damage(self.files[file].path, offset, len(payload) + FRAMING_SIZE, cause)
                    )
        self._unparsed.clear()
        return self._notes

    def sessions(self) -> Sessions:
        """Return the hparams records, by run."""
        notes, sessions = self.notes, Sessions()
        for run, files in self.runs.items():
            for file in files:
                for note in notes.get(file, ()):
                    sessions.add(run, note)
        return sessions

    def tags(self, run: str, key: Callable[[Label], Any] | None = None) -> dict[Any, Tally]:
        """Return what a run holds, in the order first met: by label, or by a `key` of that."""
        for batch in self._batches():
            for file, label, tally in self._tally(batch):
                _add_tally(self._tallies.setdefault(file, {}), label, tally)
        tallies = [self._tallies.get(file, {}) for file in self.runs[run]]
        if len(tallies) == 1 and key is None:
            return tallies[0]
        tags: dict[Any, Tally] = {}
        for label, tally in (item for own in tallies for item in own.items()):
            _add_tally(tags, key(label) if key else label, tally)
        return tags

    def spans(self) -> list[list[float]]:
        """Return when each file was begun and last written to. An unknown time is not positive."""
        first, second, latest = np.nan_to_num(self.times, neginf=0.0)
        # Points may be given an earlier time than their file.
        begun = np.where((second > 0) & ((second < first) | (first <= 0)), second, first)
        spans: list[list[float]] = np.stack([begun, latest], axis=1).tolist()
        return spans

    def clocks(self, files_of: Mapping[str, Iterable[int]]) -> dict[str, Clock]:
        """Return when each of some sets of files was at work, as far as that is known."""
        spans = self.spans()
        return {x: [spans[y] for y in files if spans[y][0] > 0] for x, files in files_of.items()}

    def columns(self) -> tuple[Array, Array]:
        """Return the label and the step of every entry, file after file."""
        files, counts, label, step = _joined(self._chunks)
        if (files[1:] < files[:-1]).any():  # The files have grown in turns.
            order = files.argsort(kind="stable")
            rows = spans((counts.cumsum() - counts)[order], counts[order])
            label, step = label[rows], step[rows]
        return label, step

    def latest(self, files: Array, count: int) -> list[Array]:
        """Return the file, the place in it, the label and the step of some files' last entries.

        There are `count` of them, or all, in the order in which they were read.
        """
        found, ends = [np.zeros((4, 0), np.int64)], self.sizes.copy()
        is_wanted = np.isin(np.arange(len(ends)), files)
        for chunk in reversed(self._chunks):
            if count <= 0:
                break
            ends[chunk.files] -= chunk.counts
            if is_wanted[chunk.files].any():
                file = chunk.files.repeat(chunk.counts)
                rows = np.flatnonzero(is_wanted[file])[-count:]
                columns = file, spans(ends[chunk.files], chunk.counts), *chunk.columns()[2:]
                found.append(np.array([column[rows] for column in columns]))
                count -= len(rows)
        return list(np.concatenate(found[::-1], axis=1))

    def _batches(self) -> Iterator[list[_Chunk]]:
        while self._untallied:
            sizes = np.cumsum([len(chunk.label) for chunk in self._untallied[:64]])
            count = sizes.searchsorted(_BATCH) + 1
            batch, self._untallied = self._untallied[:count], self._untallied[count:]
            yield batch

    def _tally(self, batch: list[_Chunk]) -> Iterator[tuple[int, Label, Tally]]:
        files, counts, label, step = _joined(batch)
        labels = self.decoder.labels
        codes, keys = pd.factorize((files * len(labels)).repeat(counts) + label)
        lows, highs = np.empty((2, len(keys)), step.dtype)
        lows[codes] = highs[codes] = step
        np.minimum.at(lows, codes, step)
        np.maximum.at(highs, codes, step)
        tallies = map(Tally, np.bincount(codes).tolist(), lows.tolist(), highs.tolist())
        file, number = np.divmod(keys, len(labels))
        return zip(file.tolist(), map(labels.__getitem__, number.tolist()), tallies, strict=True)


def gather(
    files: Iterable[EventFile],
    *gatherers: Gatherer,
    only_hparams: bool = False,
    as_given: bool = False,
) -> Catalog:
    """Read files once: in reading order, or `as_given`.

    With `only_hparams`, the records around those aren't even decoded.
    """
    catalog = Catalog(RunDecoder())
    ordered, origins = (list(files), {}) if as_given else in_reading_order(files)
    catalog.enrol(ordered)
    catalog.origins = {number: origins[x] for number, x in enumerate(ordered) if x in origins}
    needles = NEEDLES if only_hparams else ()
    for entries in stream(ordered, catalog.damage, catalog.decoder, needles=needles):
        for gatherer in (catalog, *gatherers):
            gatherer.add(entries)
    return catalog


def _joined(chunks: list[_Chunk]) -> Iterator[Array]:
    columns = zip(np.zeros((4, 0), np.int8), *map(_Chunk.columns, chunks), strict=True)
    return map(np.concatenate, columns)


def _role(label: Label) -> int:
    if label.is_scalar:
        return _HP_METRIC if label.tag == "hp_metric" else _SCALAR
    if label.kind is HPARAMS or is_config_text(label):
        return _HPARAMS
    return _MARKER if label.form == "start" else _OTHER


def _add_tally(tags: dict[Label, Tally], label: Label, more: Tally) -> None:
    if (old := tags.setdefault(label, more)) is not more:
        low, high = min(old.min_step, more.min_step), max(old.max_step, more.max_step)
        tags[label] = Tally(old.entries + more.entries, low, high)
