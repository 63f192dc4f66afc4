"""The event-file format, with no knowledge of directories or runs.

`framing`, `schema`, `messages`, `tensors`, `hparams_codec` and `templates` handle one record at
a time and load no NumPy. The modules in `bulk` handle many at once.
Tools import only the names given here.
"""

from tfevents_py.core.format import hparams_codec
from tfevents_py.core.format.framing import FOOTER_SIZE, HEADER_SIZE, frame
from tfevents_py.core.format.messages import (
    fill_summary,
    message_frame,
    read_event,
    read_summary,
    summary_frame,
    tag_of,
    to_float32,
    version_frame,
)
from tfevents_py.core.format.schema import EventMessage, Message
from tfevents_py.core.format.tensors import read_tensor, tensor_array
