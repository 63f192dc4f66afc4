"""The metadata that tells TensorBoard which plugin shows a summary."""

from typing import Any

from tfevents_py.core.kinds.table import find_kind
from tfevents_py.errors import InputError, warn
from tfevents_py.records import SummaryMetadata, SummaryValue
from tfevents_py.vctrs import cast_one


def summary_metadata(
    plugin_name: str,
    display_name: str | None = None,
    description: str | None = None,
    *,
    plugin_content: bytes | None = None,
) -> SummaryMetadata:
    """Describe a summary to TensorBoard, which keeps a tag's first description.

    Args:
        plugin_name: The tab of TensorBoard that is to show it: "scalars", "text",
            "histograms", "images", "audio", or another plugin.
        display_name: A title to show in place of the tag.
        description: Markdown, shown beside the chart.
        plugin_content: Bytes for the plugin's own use.

    Returns:
        A record to pass as `metadata=` to a `summary_*` function.

    >>> summary_metadata("scalars", "Loss")
    SummaryMetadata(plugin_name='scalars', display_name='Loss', data_class='scalar')
    """
    plugin = cast_one(plugin_name, str, "plugin_name")
    data_class = find_kind(plugin).data_class
    return SummaryMetadata(
        plugin, display_name or "", description or "", plugin_content or b"", data_class
    )


def finish_summary(
    own: SummaryMetadata,
    given: SummaryMetadata | None,
    tag: str | None,
    caveat: str = "",
    **content: Any,
) -> SummaryValue:
    """Build a kind's summary, with the user's metadata if any.

    `caveat` says how the data had to be changed. It is told as soon as there is a tag to name.
    """
    if given is not None:
        if cast_one(given, SummaryMetadata, "metadata").plugin_name != own.plugin_name:
            raise InputError(
                f"`metadata` is for the plugin {given.plugin_name!r}, but this summary needs "
                f"{own.plugin_name!r}. Use summary_metadata({own.plugin_name!r})."
            )
        content_bytes = given.plugin_content or own.plugin_content
        own = given.replace(plugin_content=content_bytes, data_class=own.data_class)
    if tag:
        warn_of_caveat(caveat, tag)
    return SummaryValue(
        "" if tag is None else tag, metadata=own, caveat="" if tag else caveat, **content
    )


def warn_of_caveat(caveat: str, name: str) -> None:
    if caveat:
        warn(f"In `{name}`: {caveat}.")
