"""Graphs. Tracing a model is its framework's job, so a peer's writer does it, and we copy."""

import importlib
import tempfile
from pathlib import Path
from typing import Any

from tfevents_py.core.format import FOOTER_SIZE, HEADER_SIZE, EventMessage, Message
from tfevents_py.core.format.framing import record_end
from tfevents_py.errors import MissingExtraError

TORCH, TENSORBOARDX = "torch.utils.tensorboard", "tensorboardX"
_PACKAGES = {TORCH: "torch tensorboard", TENSORBOARDX: "tensorboardX"}


def graph_events(peer: str, method: str, *args: Any) -> list[Message]:
    """Return the events that a method of a peer's `SummaryWriter` logs."""
    try:
        importlib.import_module(peer)
        # Not the package's own name for it, where users put our class in its place.
        writer_class = importlib.import_module(f"{peer}.writer").SummaryWriter
    except ImportError as error:
        raise MissingExtraError(
            f"`{method}` needs {peer} to read the model, and it can't be imported ({error}). "
            f"Install it with: pip install {_PACKAGES[peer]}"
        ) from error
    with tempfile.TemporaryDirectory() as scratch:
        with writer_class(scratch) as writer:
            getattr(writer, method)(*args)
        data = b"".join(file.read_bytes() for file in sorted(Path(scratch).iterdir()))
    events, start = [], 0
    while end := record_end(data, start, len(data)):
        events.append(EventMessage.FromString(data[start + HEADER_SIZE : end - FOOTER_SIZE]))
        start = end
    return [event for event in events if not event.file_version]
