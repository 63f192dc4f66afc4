"""The kinds of summary, as plain data. A new kind needs a row here, and a module beside this one.

The module has `read(summary)`, for `value`. If it has `files(summary)` too, `write_media` saves
the suffixes and bytes which that yields. It is imported on first use, so that a program which logs
only scalars loads neither NumPy nor Pillow.
"""

from importlib import import_module
from typing import Any, NamedTuple

from tfevents_py.records.events import DataClass


class Kind(NamedTuple):
    name: str
    plugins: tuple[str, ...]  # TensorBoard's plugins that show it; we write for the first
    old_forms: tuple[str, ...] = ()  # fields that hold it with no need for metadata
    data_class: DataClass = "unknown"
    module: str = "other"
    is_series: bool = True  # The others describe a run, so no cut or restart touches them.

    def function(self, name: str) -> Any:
        """Return a function of the kind's module, or None."""
        return getattr(import_module(f"{__package__}.{self.module}"), name, None)


SCALARS = Kind("scalars", ("scalars",), ("simple_value",), "scalar", "scalar")
HPARAMS = Kind("hparams", ("hparams",), module="hparams", is_series=False)
KINDS = (
    SCALARS,
    HPARAMS,
    Kind("text", ("text",), (), "tensor", "text"),
    Kind("histograms", ("histograms",), ("histo",), "tensor", "histogram"),
    Kind("images", ("images",), ("image",), "blob_sequence", "image"),
    Kind("audio", ("audio",), ("audio",), "blob_sequence", "audio"),
    Kind("pr_curves", ("pr_curves",), (), "tensor", "pr_curve"),
    Kind("mesh", ("mesh",), (), "tensor", "mesh"),
    Kind("embeddings", ("embeddings",), module="embedding"),  # ours: TensorBoard passes over it
    Kind("custom_scalars", ("custom_scalars",), (), "tensor", "layout", is_series=False),
    Kind(
        "graphs",
        (
            "graph_keras_model",
            "graph_run_metadata",
            "graph_run_metadata_graph",
            "graph_tagged_run_metadata",
        ),
        ("graph_def", "meta_graph_def", "tagged_run_metadata"),
        is_series=False,
    ),
)
_BY_PLUGIN = {plugin: kind for kind in KINDS for plugin in kind.plugins}
_BY_FORM = {form: kind for kind in KINDS for form in kind.old_forms}


def find_kind(plugin: str, form: str = "") -> Kind:
    """Return the kind of a value. A plugin that we don't know is a series of its own name."""
    return _BY_FORM.get(form) or _BY_PLUGIN.get(plugin) or Kind(plugin or "tensors", (plugin,))
