"""Choose which of one run's entries a rewrite keeps."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping

import attrs
import numpy as np

from tfevents_py.editing.inventory import kind_of
from tfevents_py.editing.plan import Plan, is_point
from tfevents_py.errors import DamageError
from tfevents_py.format.bulk.decode import Entries
from tfevents_py.format.bulk.labels import Label, PerLabel
from tfevents_py.format.bulk.octets import Array, spans
from tfevents_py.reading.files import Origin
from tfevents_py.reading.points import PointCollector
from tfevents_py.reading.selection import Names
from tfevents_py.reading.stream import read_entries
from tfevents_py.reading.survey import ALL_STEPS
from tfevents_py.storage import EventFile

_BATCH = 1 << 20  # scalars at a time, in looking for those that a restart superseded


class Sieve:
    """Reads a run as often as it must, so as to hold little of it."""

    def __init__(self, files: Mapping[EventFile, Origin], counts: Counter[Label], plan: Plan):
        self._files, self._counts, self._plan = files, counts, plan
        numbers: dict[tuple[str | None, str], int] = {}
        self.series = {x: numbers.setdefault((x.tag, kind_of(x)), len(numbers)) for x in counts}
        self._superseded = self._find_superseded()

    def __iter__(self) -> Iterator[tuple[Entries, Array, Array]]:
        """Yield each window's entries, the number of each one's series, and which are kept."""
        strides = np.ones(len(self.series), np.int64)
        strides[list(self.series.values())] = list(map(self._plan.stride, self.series))
        if (strides == 1).all():
            yield from self._unthinned()
            return
        totals, seen = np.zeros((2, len(strides)), np.int64)
        for _, series, kept in self._unthinned():
            totals += np.bincount(series[kept], minlength=len(totals))
        for entries, series, kept in self._unthinned():
            rows = np.flatnonzero(kept)
            rows = rows[series[rows].argsort(kind="stable")]
            own = series[rows]
            counts = np.bincount(own, minlength=len(seen))
            rank = spans(seen, counts)
            kept[rows] = (rank % strides[own] == 0) | (rank == totals[own] - 1)
            seen += counts
            yield entries, series, kept

    def _unthinned(self) -> Iterator[tuple[Entries, Array, Array]]:
        keeps, points = PerLabel(self._plan.keeps), PerLabel(is_point)
        # The decoder also lists labels that no entry ends up with.
        series = PerLabel(lambda label: self.series.get(label, 0), np.int64)
        for entries, numbers in self._numbered():
            labels = entries.labels, entries.label
            kept = keeps(*labels) & (self._plan.steps.contains(entries.step) | ~points(*labels))
            if self._superseded is not None:
                kept &= ~self._superseded[numbers]
            yield entries, series(*labels), kept

    def _numbered(self) -> Iterator[tuple[Entries, slice]]:
        done = 0
        for entries in read_entries(list(self._files), []):
            yield entries, slice(done, done + len(entries))
            done += len(entries)
        if done != self._counts.total():
            raise DamageError(
                f"A file of the run {next(iter(self._files)).run!r} was removed or replaced while "
                "it was being copied. Try again."
            )

    def _find_superseded(self) -> Array | None:
        """Mark the scalars that a restart superseded, where a cut could bring them back."""
        if len(self._files) == 1 and all(label.form != "start" for label in self._counts):
            return None
        superseded = np.zeros(self._counts.total(), bool)
        for labels in self._batches():
            tags = Names({str(label.tag) for label in labels}, "tags")
            collector = PointCollector(self._files, tags, ALL_STEPS)
            wanted = PerLabel(labels.__contains__)
            for entries, numbers in self._numbered():
                # With its number for a value, each point that is left tells which it is.
                collector.add(attrs.evolve(entries, value=np.arange(numbers.start, numbers.stop)))
                superseded[numbers] |= wanted(entries.labels, entries.label)
            superseded[collector.finish("latest")[0].value.astype(np.int64)] = False
        return superseded

    def _batches(self) -> Iterable[set[Label]]:
        """Group the labels of scalars that are cut or thinned. Those of one tag stay together."""
        plan, batches, size = self._plan, defaultdict[int, set[Label]](set), 0
        batch_of: dict[str | None, int] = {}
        for label, count in self._counts.items():
            is_cut = plan.steps.given is not None or plan.stride(label) > 1
            if label.is_scalar and plan.keeps(label) and is_cut:
                size += count
                batches[batch_of.setdefault(label.tag, size // _BATCH)].add(label)
        return batches.values()
