"""Stream files as checked records, then as columns, and tell the user of any damage."""

import concurrent.futures
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from contextvars import ContextVar
from typing import Any, get_args

import numpy as np

from tfevents_py.core.format.bulk.candidates import is_record
from tfevents_py.core.format.bulk.decode import Decoder, Entries, Stamps, read_stamps
from tfevents_py.core.format.bulk.labels import PerLabel
from tfevents_py.core.format.bulk.salvage import Cursor
from tfevents_py.core.format.bulk.scan import WINDOW, Frames, scan
from tfevents_py.core.format.framing import FOOTER_SIZE, HEADER_SIZE
from tfevents_py.core.storage import EventFile
from tfevents_py.core.storage.files import read_ahead, read_ranges
from tfevents_py.errors import DamageError, DamageWarning, OnDamage, check_choice, warn
from tfevents_py.records import Damage

_Prepared = tuple[Frames, Frames, Stamps]  # a window's records, those to decode, and their stamps
_WORTH_A_THREAD = 2000  # records in a window; fewer leave NumPy too little to do meanwhile

# Given a total of bytes, makes a progress bar: a context manager with `update(count)`.
PROGRESS: ContextVar[Callable[[int], AbstractContextManager[Any]]] = ContextVar(
    "progress", default=lambda total: nullcontext()
)


def stream(
    files: Sequence[EventFile],
    damage: list[Damage],
    decoder: Decoder,
    cursors: Sequence[Cursor] | None = None,
    needles: tuple[bytes, ...] = (),
) -> Iterator[Entries]:
    """Yield the files' entries, a window at a time, and add what is skipped to `damage`.

    With `cursors`, go on from those. With `needles`, decode only the records that hold one.
    """
    offsets = [cursor.offset for cursor in cursors or ()]
    read_ahead(files, offsets)
    total = sum(file.size for file in files) - sum(offsets)

    def prepare(frames: Frames) -> _Prepared:
        chosen = frames.holding(needles) if needles else frames
        return frames, chosen, read_stamps(chosen)

    windows: Iterator[_Prepared] = map(prepare, scan(files, cursors))
    # With small files the threads would only wait for each other.
    if not needles and total > (2 + len(files) / 8) * WINDOW:
        windows = _ahead(windows)
    with PROGRESS.get()(total) as bar:
        for frames, chosen, stamps in windows:
            entries = decoder.decode(chosen, stamps) if len(chosen.begin) or not needles else None
            damage += frames.damage
            if entries is not None:
                yield entries
            if bar is not None:
                bar.update(sum(piece.stop - piece.start for piece in frames.pieces))


def _ahead(windows: Iterator[_Prepared]) -> Iterator[_Prepared]:
    """Make the next window in a thread, since that mostly runs without the GIL."""
    window = next(windows, None)
    with ExitStack() as stack:
        pool = None
        while window is not None:
            if len(window[0].begin) < _WORTH_A_THREAD:
                yield window
                window = next(windows, None)
                continue
            try:
                pool = pool or stack.enter_context(
                    concurrent.futures.ThreadPoolExecutor(1, "tfevents reading")
                )
                future = pool.submit(next, windows, None)
            except RuntimeError:  # Python has begun to exit, or the system has no thread to spare.
                yield window
                yield from windows
                return
            yield window
            window = future.result()


def read_payloads(file: EventFile, records: Sequence[tuple[int, int]]) -> Iterator[bytes]:
    """Read some records of a file again, given their offsets and sizes. Any thread may ask."""
    for record in read_ranges(file, records):
        if not is_record(record):
            raise DamageError(f"{file.path!r} has changed since it was read. Read the logs again.")
        yield record[HEADER_SIZE:-FOOTER_SIZE]


class RunDecoder(Decoder):
    """A decoder that gives a tensor without metadata the plugin first named for its tag and run."""

    def __init__(self) -> None:
        super().__init__()
        self._is_tensor = PerLabel(lambda label: label.form in ("number", "tensor"))
        self._plugins: dict[tuple[str, str | None], str] = {}

    def decode(self, frames: Frames, stamps: Stamps) -> Entries:
        entries, labels = super().decode(frames, stamps), self.labels
        rows = np.flatnonzero(self._is_tensor(labels, entries.label))
        if not len(rows):
            return entries
        codes, pairs = entries.groups(rows)
        named_by, orphans = {}, []
        for code, (file, (tag, plugin, form)) in enumerate(pairs):
            key = frames.files[file].run, tag
            if not plugin:
                orphans.append((code, key, form))
            elif key not in self._plugins:
                self._plugins[key], named_by[key] = plugin, code
        if orphans := [orphan for orphan in orphans if orphan[1] in self._plugins]:
            first_rows = rows[np.unique(codes, return_index=True)[1]]
            adopted, after = np.zeros(len(pairs), np.int64), np.full(len(pairs), len(entries))
            for code, key, form in orphans:
                adopted[code] = labels.number(key[1], self._plugins[key], form)
                after[code] = first_rows[named_by[key]] if key in named_by else -1
            later = rows > after[codes]
            entries.label[rows[later]] = adopted[codes[later]]
        return entries


def report_damage(damage: Iterable[Damage], on_damage: OnDamage = "warn") -> None:
    """Give one warning for each damaged file, or an error for the first."""
    check_choice(on_damage, get_args(OnDamage), "on_damage")
    files: dict[str, list[Damage]] = {}
    for stretch in damage if on_damage != "ignore" else ():
        files.setdefault(stretch.file, []).append(stretch)
    for path, stretches in files.items():
        stretches.sort(key=lambda stretch: stretch.offset)
        first, *others = stretches
        message = f"{path!r} is damaged at byte offset {first.offset}: {first.cause}"
        if others:
            message += f" (and at {len(others):,} later offsets)"
        if on_damage == "raise":
            advice = 'Pass `on_damage="warn"` to read the good records.'
            raise DamageError(f"{message}. {advice}", tuple(stretches))
        skipped = sum(stretch.size for stretch in stretches)
        advice = f"Skipped {skipped:,} bytes, and read every good record."
        warn(DamageWarning(f"{message}. {advice}", tuple(stretches)))
