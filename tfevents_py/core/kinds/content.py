"""Give back what a summary holds, whatever its kind and whoever wrote it."""

from typing import Any

from tfevents_py.core.kinds.extensible import extensible
from tfevents_py.core.kinds.group import SummaryGroup
from tfevents_py.core.kinds.metadata import warn_of_caveat
from tfevents_py.core.kinds.table import find_kind
from tfevents_py.errors import IncompatibleTypeError, InputError
from tfevents_py.records import Event, SummaryValue
from tfevents_py.vctrs import as_items, is_vector


@extensible
def value(x: Any, *, as_list: bool = False) -> Any:
    """Return the content of a summary, such as its number, its text or its pixels.

    Teach it a type of your own with `value.register`.

    Args:
        x: A summary, an event, or several, such as the `summary` column of `collect_events`.
        as_list: Return a list, with an item for each summary and None for a missing one.

    Returns:
        For a scalar, a float. For text, a str. For a histogram, a DataFrame of `lower`, `upper`
        and `count`. For an image, a uint8 array `(height, width, channels)`. For audio, a `Clip`
        of `samples` and `sample_rate`. A batch gives every image or clip, and a video its frames.
        For an embedding, its `vectors`, `labels` and `images`. For a layout, a dict. For hparams,
        the `Experiment`, `SessionStartInfo` or `SessionEndInfo`. For a PR curve, each part of a
        mesh, and any other plugin, its tensor as an array.

    >>> value(summary_scalar(0.1))
    0.1
    >>> value([summary_scalar(1), summary_text("a")], as_list=True)
    [1.0, 'a']
    """
    summaries = _summaries(x)
    if as_list:
        return [_content(summary) for summary in summaries]
    if len(summaries) != 1:
        raise InputError(
            f"`x` must be a single summary_value, not {len(summaries)}. "
            "Pass `as_list=True` to get a list."
        )
    return _content(summaries[0])


def _summaries(x: Any) -> list[SummaryValue | None]:
    if isinstance(x, Event):
        return [None] if x.summary is None else list(x.summary)
    if x is None or isinstance(x, SummaryValue):
        return [x]
    if isinstance(x, SummaryGroup):
        return [*x.parts(x.tag).values()]
    if not is_vector(x):
        raise IncompatibleTypeError(f"`x` must hold summaries, not <{type(x).__name__}>.")
    return [summary for item in as_items(x) for summary in _summaries(item)]


def _content(summary: SummaryValue | None) -> Any:
    if summary is None:
        return None
    if summary.value is not None:
        return summary.value
    warn_of_caveat(summary.caveat, summary.tag or "x")
    plugin = summary.metadata.plugin_name if summary.metadata else ""
    form = next((name for name in ("image", "histo", "audio") if getattr(summary, name)), "")
    return find_kind(plugin, form).function("read")(summary)
