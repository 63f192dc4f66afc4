"""Put each run's files in the order in which they were begun."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from google.protobuf.message import DecodeError

from tfevents_py.core.format.bulk.scan import first_payload
from tfevents_py.core.format.messages import WRITER_PREFIX
from tfevents_py.core.format.schema import EventMessage
from tfevents_py.core.storage import EventFile
from tfevents_py.core.storage.files import fetch_heads


class Origin(NamedTuple):
    """When a file was begun, and by whom. Each file of another library is its own writer."""

    begun: float
    writer: str


def by_run(files: Iterable[EventFile]) -> dict[str, list[EventFile]]:
    runs: dict[str, list[EventFile]] = {}
    for file in files:
        runs.setdefault(file.run, []).append(file)
    return runs


def in_reading_order(files: Iterable[EventFile]) -> tuple[list[EventFile], dict[EventFile, Origin]]:
    """Order the files of each run. Return the origins too, of those not alone in their run."""
    runs = by_run(files).values()
    origins = read_origins([file for run in runs if len(run) > 1 for file in run])
    for run in runs:
        if len(run) > 1:
            run.sort(key=lambda file: (origins[file].begun, _natural(file.name)))
    return [file for run in runs for file in run], origins


def read_origins(files: Sequence[EventFile]) -> dict[EventFile, Origin]:
    fetch_heads(files, 4096)
    return {file: _origin(file) for file in files}


def _origin(file: EventFile) -> Origin:
    try:
        first = EventMessage.FromString(first_payload(file))
    except (DecodeError, UnicodeDecodeError):
        first = EventMessage()  # The full read reports it.
    writer = first.source_metadata.writer
    begun = first.wall_time if math.isfinite(first.wall_time) else 0.0
    return Origin(begun, writer if writer.startswith(WRITER_PREFIX) else file.path)


def _natural(name: str) -> str:
    """Sort `.9` before `.10`."""
    return ".".join([part.zfill(20) if part.isdecimal() else part for part in name.split(".")])
