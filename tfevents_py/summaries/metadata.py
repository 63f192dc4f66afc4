"""The metadata that tells TensorBoard which plugin shows a summary."""

from __future__ import annotations

from tfevents_py.errors import InputError
from tfevents_py.records import SummaryMetadata
from tfevents_py.vctrs import cast_one

_DATA_CLASSES = {
    "scalars": "scalar",
    "text": "tensor",
    "histograms": "tensor",
    "images": "blob_sequence",
    "audio": "blob_sequence",
}


def summary_metadata(
    plugin_name: str,
    display_name: str | None = None,
    description: str | None = None,
    *,
    plugin_content: bytes | None = None,
) -> SummaryMetadata:
    """Describe a summary to TensorBoard, which keeps a tag's first description.

    Args:
        plugin_name: "scalars", "text", "histograms", "images", "audio", or another plugin.
        display_name: A title to show in place of the tag.
        description: Markdown, shown beside the chart.
        plugin_content: Bytes for the plugin's own use.

    Returns:
        A record to pass as `metadata=` to a `summary_*` function.

    >>> summary_metadata("scalars", "Loss")
    SummaryMetadata(plugin_name='scalars', display_name='Loss', data_class='scalar')
    """
    plugin = cast_one(plugin_name, str, "plugin_name")
    data_class = _DATA_CLASSES.get(plugin, "unknown")
    return SummaryMetadata(plugin, display_name, description, plugin_content, data_class)


def metadata_for(default: SummaryMetadata, given: SummaryMetadata | None) -> SummaryMetadata:
    """Check a user's metadata against a kind's own, and fill in what TensorBoard needs."""
    if given is None:
        return default
    if cast_one(given, SummaryMetadata, "metadata").plugin_name != default.plugin_name:
        raise InputError(
            f"`metadata` is for the plugin {given.plugin_name!r}, but this summary needs "
            f"{default.plugin_name!r}. Use summary_metadata({default.plugin_name!r})."
        )
    content = given.plugin_content or default.plugin_content
    return given.replace(plugin_content=content, data_class=default.data_class)
