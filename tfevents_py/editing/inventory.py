"""One pass over a logdir, for what it holds and what is wrong with it."""

from __future__ import annotations

from collections import Counter

import attrs
import numpy as np

from tfevents_py.errors import InputError
from tfevents_py.format.bulk.labels import Label
from tfevents_py.reading.files import Origin, in_reading_order
from tfevents_py.reading.sessions import Sessions
from tfevents_py.reading.stream import read_entries
from tfevents_py.records import Damage
from tfevents_py.storage import EventFile, Location, find_files
from tfevents_py.storage.files import MARK, location_text
from tfevents_py.storage.urls import redact
from tfevents_py.summaries.hparams import PLUGIN

_GRAPH_FORMS = ("graph_def", "meta_graph_def", "tagged_run_metadata")


@attrs.define
class Inventory:
    """A logdir's files in reading order, and by run how many entries have each label."""

    files: dict[EventFile, Origin]
    counts: dict[str, Counter[Label]]
    sessions: Sessions = attrs.Factory(Sessions)
    damage: list[Damage] = attrs.Factory(list)
    timeless: set[str] = attrs.Factory(set)  # the files in which a wall time is NaN


def take_inventory(logdir: Location) -> Inventory:
    """Read every record of a logdir, keeping none."""
    ordered = in_reading_order(find_files(logdir))
    if not (files := list(ordered)):
        raise InputError(
            f"There are no event files in {redact(location_text(logdir))!r}: those have "
            f"{MARK!r} in their names."
        )
    found = Inventory(ordered, {file.run: Counter() for file in files})
    damage: list[Damage] = []
    for entries in read_entries(files, damage):
        codes, pairs = entries.groups()
        for (file, label), count in zip(pairs, np.bincount(codes).tolist(), strict=True):
            found.counts[files[file].run][label] += count
        if any(label.plugin == PLUGIN for _, label in pairs):
            found.sessions.add(entries.frames)
        found.timeless |= {files[x].path for x in set(entries.file[np.isnan(entries.wall_time)])}
    # A record may be rejected both as an event and as hparams.
    places = {(stretch.file, stretch.offset): stretch for stretch in damage}
    found.damage = [places[place] for place in sorted(places)]
    return found


def kind_of(label: Label) -> str:
    """Name a kind as `list_tags` does. It is empty for versions, markers and unknown events."""
    if label.tag is None:
        return "graphs" if label.form in _GRAPH_FORMS else ""
    return label.kind or "tensors"
