"""The parts of TensorBoard that it doesn't promise to keep. No other file touches them."""

from collections.abc import Callable
from typing import Any

from tensorboard import data_compat, dataclass_compat
from tensorboard.backend import application
from tensorboard.backend.http_util import Respond as respond
from tensorboard.compat.proto import event_pb2
from tensorboard.data import provider

__all__ = ["make_app", "modern", "provider", "respond"]


def make_app(program: Any, loaders: list[Any], source: Any, guard: Callable[[Any], Any]) -> Any:
    """Return TensorBoard's web application, with a `guard` wrapped around its routes."""
    return application.TensorBoardWSGIApp(
        program.flags,
        loaders,
        source,
        program.assets_zip_provider,
        experimental_middlewares=[guard],
    )


def modern(payload: bytes, slot: int, plugin: str) -> Any:
    """Return one of an event's summaries in the form that TensorBoard's plugins expect."""
    event = event_pb2.Event.FromString(payload)
    if values := event.summary.value:
        del values[slot + 1 :], values[:slot]
        values[0].metadata.plugin_data.plugin_name = plugin  # Often only the first one names it.
    event = dataclass_compat.migrate_event(data_compat.migrate_event(event), {})[-1]
    return event.summary.value[0]
