"""tbparse's `SummaryReader`."""

from __future__ import annotations

import os
from collections.abc import Collection
from typing import Any, TypeVar

import pandas as pd

from tfevents_py.core.reading import nearest
from tfevents_py.core.storage import Location
from tfevents_py.core.storage.locations import is_url
from tfevents_py.core.storage.urls import redact
from tfevents_py.errors import InputError
from tfevents_py.tbparse import helpers
from tfevents_py.tbparse.event_types import EVENT_TYPES
from tfevents_py.tbparse.exceptions import UnknownNameError
from tfevents_py.tbparse.long_and_pivoted import Places, long_table, pivoted_table
from tfevents_py.tbparse.raw import Accumulated, RawFile
from tfevents_py.tbparse.read_cells import Cells, read_cells
from tfevents_py.tbparse.reader_options import Options, check_event_type
from tfevents_py.tbparse.tree import Node, event_files, join

T = TypeVar("T")


class SummaryReader:
    """Read logs into tbparse's tables. Everything is read here, and laid out on request.

    Past 64 MB, large images, clips and tensors stay in their files until you ask for their table.

    Args:
        log_path: An event file, or a directory or URL that is read with all below it.
        pivot: Give each tag a column, instead of giving each value a row.
        extra_columns: Any of `dir_name`, `file_name` and `wall_time`; for histograms `min`,
            `max`, `num`, `sum` and `sum_squares`; for images `width` and `height`; for audio
            `content_type`, `length_frames` and `sample_rate`.
        event_types: The tables to keep in memory. By default, all seven.

    >>> log_series(range(2), loss=[0.5, 0.25], acc=[0.5, 0.75])
    >>> SummaryReader("logs", pivot=True).scalars
       step   acc  loss
    0     0  0.50  0.50
    1     1  0.75  0.25
    """

    tensor_to_histogram = staticmethod(helpers.tensor_to_histogram)
    buckets_to_histogram_dict = staticmethod(helpers.buckets_to_histogram_dict)
    tensor_to_image = staticmethod(helpers.tensor_to_image)
    tensor_to_audio = staticmethod(helpers.tensor_to_audio)
    histogram_to_cdf = staticmethod(helpers.histogram_to_cdf)
    histogram_to_pdf = staticmethod(helpers.histogram_to_pdf)
    histogram_to_bins = staticmethod(helpers.histogram_to_bins)

    def __init__(
        self,
        log_path: Location,
        *,
        pivot: bool = False,
        extra_columns: Collection[str] | None = None,
        event_types: Collection[str] | None = None,
    ) -> None:
        options = Options.check(pivot, extra_columns, event_types)
        self._open(log_path, options, Node.read(log_path, options.needs_payload))

    def _open(self, log_path: Location, options: Options, node: Node) -> None:
        self._log_path, self._options, self._node = log_path, options, node
        self._decoded: dict[str, Cells] = {}
        self._children: dict[str, SummaryReader] | None = None

    def __repr__(self) -> str:
        path = os.fsdecode(self._log_path)
        return f"SummaryReader(log_path='{redact(path) if is_url(path) else path}')"

    @property
    def log_path(self) -> Location:
        """The path, as it was given."""
        return self._log_path

    @property
    def children(self) -> dict[str, SummaryReader]:
        """A reader for each entry of the directory, by name."""
        return dict(self._entries())

    def __getitem__(self, child_idx: str) -> SummaryReader:
        return _pick(self._entries(), child_idx, f"entry of {self!r}")

    def _entries(self) -> dict[str, SummaryReader]:
        if self._children is None:
            children = {}
            for name, node in self._node.entries().items():
                node = node or Node.read(
                    join(self._node.location, name), self._options.needs_payload
                )
                children[name] = child = object.__new__(type(self))
                child._open(join(os.fsdecode(self._log_path), name), self._options, node)
            self._children = children
        return self._children

    @property
    def scalars(self) -> pd.DataFrame:
        """Numbers, whether stored plainly or as TensorFlow 2 does."""
        return self.get_events("scalars")

    @property
    def tensors(self) -> pd.DataFrame:
        """Every tensor other than text and hparams, and so all that TensorFlow 2 writes."""
        return self.get_events("tensors")

    @property
    def histograms(self) -> pd.DataFrame:
        """The `counts` of buckets, and their right edges as `limits`."""
        return self.get_events("histograms")

    @property
    def images(self) -> pd.DataFrame:
        """Arrays `(height, width, channels)`."""
        return self.get_events("images")

    @property
    def audio(self) -> pd.DataFrame:
        """Arrays `(frames, channels)`, in -1..1."""
        return self.get_events("audio")

    @property
    def hparams(self) -> pd.DataFrame:
        """The first set of hyperparameters in each file."""
        return self.get_events("hparams")

    @property
    def text(self) -> pd.DataFrame:
        """Texts, under their tags less any `/text_summary`."""
        return self.get_events("text")

    def get_events(self, event_type: str) -> pd.DataFrame:
        """Return a table by its name.

        Args:
            event_type: One of the keys of `tags`.

        Returns:
            A new DataFrame. With no data it has no columns either.

        >>> log_event(note="done")
        >>> SummaryReader("logs").get_events("text")
           step   tag value
        0     0  note  done
        """
        check_event_type(event_type, EVENT_TYPES)
        options = self._options
        if event_type not in options.types:
            raise InputError(
                f"event_type is ignored by user: {event_type}. Add it to `event_types`."
            )
        cells = self._cells(event_type)
        if not len(cells.series.rows):
            return pd.DataFrame()
        places: Places = {
            name: list(map(getattr(self._node, name), cells.series.files.tolist()))
            for name in ("dir_name", "file_name")
            if name in options.extras
        }
        lay_out = pivoted_table if options.pivot else long_table
        return lay_out(cells, options.fields(event_type), places)

    def _cells(self, event_type: str) -> Cells:
        if event_type not in self._decoded:
            self._decoded[event_type] = read_cells(self._node.log, event_type, self._node.files)
        return self._decoded[event_type]

    @property
    def tags(self) -> dict[str, list[str]]:
        """The tags of each event type."""
        return {event_type: self.get_tags(event_type) for event_type in EVENT_TYPES}

    def get_tags(self, event_type: str | None = None) -> Any:
        """List tags, in the order first seen.

        Args:
            event_type: A table's name.

        Returns:
            That table's tags, or without a name a dict of every table's.

        >>> log_event(loss=0.5, acc=0.9)
        >>> SummaryReader("logs").get_tags("scalars")
        ['loss', 'acc']
        """
        if event_type is None:
            return self.tags
        check_event_type(event_type, EVENT_TYPES)
        if event_type not in self._options.types:
            return []
        if event_type == "hparams":
            series = self._cells(event_type).series
        else:
            series = self._node.log.series(EVENT_TYPES[event_type].test).within(self._node.files)
        return list(dict.fromkeys(series.tags))

    @property
    def raw_tags(self) -> Any:
        """A file's tags as TensorBoard's `EventAccumulator` lists them."""
        return self.get_raw_tags()

    def get_raw_tags(self, event_type: str | None = None, event_acc: Any = None) -> Any:
        """Read a file again, and list its tags by how they are stored.

        Args:
            event_type: A table's name, `graph`, `meta_graph` or `run_metadata`.
            event_acc: A loaded `EventAccumulator`, to ask instead of reading.

        Returns:
            A list, or a bool for the two graphs. Without a type, a dict of them all.

        >>> log_event(note="done")
        >>> (file,) = SummaryReader("logs").children.values()
        >>> file.get_raw_tags("tensors")
        ['note']
        """
        if event_type is not None:
            check_event_type(event_type, [*EVENT_TYPES, "graph", "meta_graph", "run_metadata"])
        tags = self._raw(event_acc).tags()
        return tags if event_type is None else tags[event_type]

    @property
    def raw_events(self) -> Any:
        """A file's events as records: `{event_type: {tag: [events]}}`."""
        return self.get_raw_events()

    def get_raw_events(
        self, event_type: str | None = None, tag: str | None = None, event_acc: Any = None
    ) -> Any:
        """Read a file again, and return its events as records.

        Args:
            event_type: A table's name.
            tag: One of that type's raw tags.
            event_acc: A loaded `EventAccumulator`, to ask instead of reading.

        Returns:
            `{event_type: {tag: [events]}}`, or the part asked for. Hparams are bytes, not a list.

        >>> log_event(loss=0.5)
        >>> (file,) = SummaryReader("logs").children.values()
        >>> file.get_raw_events("scalars", "loss")[0].value
        0.5
        """
        raw = self._raw(event_acc)
        if event_type is None:
            if tag is not None:
                raise InputError("tag shouldn't be set if event_type is None.")
            return {name: raw.events(name) for name in EVENT_TYPES}
        _pick(EVENT_TYPES, event_type, "event type")
        events = raw.events(event_type)
        return events if tag is None else _pick(events, tag, f"tag in `{event_type}`")

    def _raw(self, event_acc: Any) -> RawFile | Accumulated:
        if not self._node.is_file:
            raise InputError(f"Not an event file: {self!r} is a directory. Ask its `children`.")
        if event_acc is not None:
            return Accumulated(event_acc)
        return RawFile(event_files(self._node.location))


def _pick(items: dict[str, T], name: str, what: str) -> T:
    if name not in items:
        raise UnknownNameError(f"{name!r} is no {what}. {nearest([str(name)], items)}")
    return items[name]
