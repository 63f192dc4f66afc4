"""The records that a mirror adds to a run's own."""

from typing import get_args

from tfevents_py.core.format import (
    EventMessage,
    fill_summary,
    hparams_codec,
    message_frame,
    version_frame,
)
from tfevents_py.core.kinds.hparams import hparams_summary
from tfevents_py.core.storage.files import FILE_PREFIX

# TensorBoard reads a directory's files by name, and keeps the first hparams that it meets.
HPARAMS_FILE = f"{FILE_PREFIX}.0000000000.hparams"
TIME_FILE = f"{FILE_PREFIX}.9999999999.time"
# Every file of a mirror starts with this, by which a later monitor knows it.
VERSION = version_frame(0.0, "mirror")
# The Python loader drops a file for good once its latest wall time is a day old. A run may take
# longer than that to end, so a file that will tell of its end has an empty event of the future.
KEEP_READING = message_frame(EventMessage(wall_time=9999999999), "hparams")


def plugin_frame(record: hparams_codec.PluginRecord) -> bytes:
    """Return one of the HParams plugin's records, framed. Equal records give equal bytes."""
    message = EventMessage.FromString(_TEMPLATES[type(record)])
    message.summary.value[0].metadata.plugin_data.content = hparams_codec.encode(record)
    return message_frame(message, "hparams")


def _template(kind: type[hparams_codec.PluginRecord]) -> bytes:
    """Return the event around any record of a kind: building it costs more than the record."""
    message, summary = EventMessage(), hparams_summary(kind())
    fill_summary(message.summary.value.add(), summary, summary.tag)
    return bytes(message.SerializeToString())


_TEMPLATES = {kind: _template(kind) for kind in get_args(hparams_codec.PluginRecord)}
