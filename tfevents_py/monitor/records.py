"""The records that a mirror adds to a run's own."""

from __future__ import annotations

from typing import get_args

from tfevents_py.format.hparams import PluginRecord, encode
from tfevents_py.format.messages import (
    FILE_VERSION,
    WRITER_PREFIX,
    event_frame,
    fill_summary,
    message_frame,
)
from tfevents_py.format.schema import EventMessage
from tfevents_py.records import Event
from tfevents_py.storage.files import FILE_PREFIX
from tfevents_py.summaries.hparams import hparams_summary

# TensorBoard reads a directory's files by name, and keeps the first hparams that it meets.
HPARAMS_FILE = f"{FILE_PREFIX}.0000000000.hparams"
TIME_FILE = f"{FILE_PREFIX}.9999999999.time"
# Every file of a mirror starts with this, by which a later monitor knows it.
VERSION = event_frame(
    Event(".", 0.0, 0, file_version=FILE_VERSION, writer=f"{WRITER_PREFIX}mirror")
)


def plugin_frame(record: PluginRecord) -> bytes:
    """Return one of the HParams plugin's records, framed. Equal records give equal bytes."""
    message = EventMessage.FromString(_TEMPLATES[type(record)])
    message.summary.value[0].metadata.plugin_data.content = encode(record)
    return message_frame(message, "hparams")


def _template(kind: type[PluginRecord]) -> bytes:
    """Return the event around any record of a kind: building it costs more than the record."""
    message, summary = EventMessage(), hparams_summary(kind())
    fill_summary(message.summary.value.add(), summary, summary.tag)
    return bytes(message.SerializeToString())


_TEMPLATES = {kind: _template(kind) for kind in get_args(PluginRecord)}
