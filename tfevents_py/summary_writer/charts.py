"""Turn a layout of custom scalars, as PyTorch spells it, into `log_layout`'s."""

from typing import Any

from tfevents_py.errors import InputError
from tfevents_py.summary_writer.trials import mapping
from tfevents_py.vctrs import as_items


def plain_layout(layout: Any) -> dict[str, dict[str, Any]]:
    """Return the layout for `{heading: {title: ["Multiline" or "Margin", tags]}}`."""
    return {
        heading: {title: _chart(title, chart) for title, chart in mapping(charts, heading).items()}
        for heading, charts in mapping(layout, "layout").items()
    }


def _chart(title: str, chart: Any) -> Any:
    if not isinstance(chart, list | tuple) or len(chart) < 2:
        raise InputError(f'The chart `{title}` must be ["Multiline", tags] or ["Margin", tags].')
    if chart[0] != "Margin":
        return chart[1]
    if len(tags := as_items(chart[1])) != 3:
        raise InputError(
            f"The chart `{title}` needs three tags, for the value and its lower and upper bounds. "
            f"It has {len(tags)}."
        )
    return [dict(zip(("value", "lower", "upper"), tags, strict=True))]
