"""Put each run's files in the order in which they were begun."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from google.protobuf.message import DecodeError

from tfevents_py.format.bulk.scan import first_payloads
from tfevents_py.format.messages import WRITER_PREFIX
from tfevents_py.format.schema import EventMessage
from tfevents_py.storage import EventFile


class Origin(NamedTuple):
    """When a file was begun, and by whom. Each file of another library is its own writer."""

    begun: float
    writer: str


def by_run(files: Iterable[EventFile]) -> dict[str, list[EventFile]]:
    """Group files that are sorted by run."""
    return {run: list(group) for run, group in groupby(files, lambda file: file.run)}


def in_reading_order(files: Iterable[EventFile]) -> dict[EventFile, Origin]:
    """Order the files of each run. One that is alone in its run needs no looking into."""
    runs = by_run(files).values()
    rivals = [file for run in runs if len(run) > 1 for file in run]
    if rivals:
        rivals[0].fetch_heads(rivals, 4096)
    origins = dict(zip(rivals, map(_origin, rivals, first_payloads(rivals)), strict=True))
    ordered = {}
    for run in runs:
        if len(run) > 1:
            run.sort(key=lambda file: (origins[file].begun, _natural(file.name)))
        for file in run:
            ordered[file] = origins.get(file) or Origin(-math.inf, file.path)
    return ordered


def _origin(file: EventFile, payload: bytes) -> Origin:
    try:
        first = EventMessage.FromString(payload)
    except (DecodeError, UnicodeDecodeError):
        first = EventMessage()  # The full read reports it.
    writer = first.source_metadata.writer
    begun = first.wall_time if math.isfinite(first.wall_time) else 0.0
    return Origin(begun, writer if writer.startswith(WRITER_PREFIX) else file.path)


def _natural(name: str) -> str:
    """Sort `.9` before `.10`."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)
