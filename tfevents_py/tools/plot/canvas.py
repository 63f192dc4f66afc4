"""The look of our figures: panels, colours and the legend. It knows nothing of logs."""

from __future__ import annotations

import io
import math
import textwrap
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tfevents_py.core.storage import Location
from tfevents_py.core.storage.staging import staged
from tfevents_py.core.storage.targets import check_targets
from tfevents_py.errors import InputError, import_extra
from tfevents_py.tools.export.spelling import printable, without_common_ends

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SUFFIXES = (".png", ".svg", ".pdf")
MAX_PANELS = 36
_MAX_LEGEND = 16
# Okabe and Ito's colours, which stay distinct for colour-blind readers, less the yellow.
_COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")


class Canvas:
    """A figure with a panel for each tag, and a colour for each key of the legend."""

    def __init__(self, tags: Sequence[str], keys: Sequence[Any], x_label: str, log: bool) -> None:
        if not tags:
            raise InputError("There are no points to plot.")
        if len(tags) > MAX_PANELS:
            raise InputError(f"Can't plot {len(tags):,} tags at once. Choose at most {MAX_PANELS}.")
        self._matplotlib = import_extra("matplotlib", "plot")
        from matplotlib.figure import Figure
        from matplotlib.ticker import MaxNLocator

        columns = len(tags) if len(tags) < 4 else math.ceil(math.sqrt(len(tags)))
        rows = math.ceil(len(tags) / columns)
        self.figure = Figure((3.9 * columns + 0.5, 2.8 * rows + 0.2), dpi=100, layout="constrained")
        # A notebook shows a bare figure only once pyplot has been imported.
        self.figure._repr_png_ = partial(_png, self.figure)  # type: ignore[attr-defined]
        self.panels = {}
        for number, tag in enumerate(tags):
            axes = self.panels[tag] = self.figure.add_subplot(rows, columns, number + 1)
            axes.set_xlabel(x_label)
            axes.set_ylabel(_wrapped(tag, 32), parse_math=False)
            axes.set_yscale("log" if log else "linear")
            axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
            axes.ticklabel_format(axis="x", scilimits=(-3, 5), useMathText=True)
            axes.spines[["top", "right"]].set_visible(False)
            axes.grid(color="0.9", linewidth=0.6)
            axes.tick_params(labelsize=9)
            axes.margins(x=0.01)
        self._keys = keys
        self._numeric = all(type(key) in (int, float) and abs(key) < 1e300 for key in keys)
        self.colors = self._colors()

    def finish(self, title: str, labels: Sequence[str]) -> Figure:
        """Add the legend, beside the panels, and return the figure."""
        from matplotlib.lines import Line2D

        if self._numeric and len(labels) > _MAX_LEGEND:
            bar = self.figure.colorbar(self._scale(), ax=list(self.panels.values()), aspect=30)
            bar.set_label(_wrapped(title, 32), parse_math=False)
            return self.figure
        shown = [_wrapped(label, 44) for label in without_common_ends(labels, 44)[:_MAX_LEGEND]]
        handles = [Line2D([], [], color=color, linewidth=2) for color in self.colors[: len(shown)]]
        if len(labels) > len(shown):
            shown.append(f"and {len(labels) - len(shown):,} more")
            handles.append(Line2D([], [], alpha=0))
        # The labels are set afterwards, since matplotlib hides those that begin with "_".
        options = {"frameon": False, "fontsize": 9, "title_fontsize": 9, "alignment": "left"}
        legend = self.figure.legend(
            handles, ["-"] * len(shown), loc="outside right center", **options
        )
        legend.set_title(_wrapped(title, 44))
        legend.get_title().set_parse_math(False)
        for text, label in zip(legend.get_texts(), shown, strict=True):
            text.set(text=label, parse_math=False)
        room, (width, height) = legend.get_window_extent(), self.figure.get_size_inches()
        self.figure.set_size_inches(width + room.width / 100, max(height, room.height / 100 + 0.2))
        return self.figure

    def _colors(self) -> list[Any]:
        count, maps = len(self._keys), self._matplotlib.colormaps
        if self._numeric and count > _MAX_LEGEND:
            return list(self._scale().to_rgba(self._keys))
        if self._numeric and count > 2:
            return [maps["viridis"](0.78 * rank / (count - 1)) for rank in range(count)]
        if count <= len(_COLORS):
            return list(_COLORS[:count])
        # The strong shades first, then the pale ones.
        return [maps["tab20"](2 * rank % 20 + rank // 10 % 2) for rank in range(count)]

    def _scale(self) -> Any:
        from matplotlib.cm import ScalarMappable
        from matplotlib.colors import LogNorm, Normalize

        low, high = min(self._keys), max(self._keys)
        return ScalarMappable((LogNorm if 0 < 50 * low < high else Normalize)(low, high), "viridis")


def check_figure_path(path: Location, *, overwrite: bool) -> None:
    """Say at once if a figure can't be saved here."""
    check_targets([path], overwrite=overwrite)
    if Path(path).suffix.lower() not in SUFFIXES:
        raise InputError(f"The output {str(path)!r} must end in one of {', '.join(SUFFIXES)}.")
    import_extra("matplotlib", "plot")


def save_figure(figure: Figure, path: Location, *, overwrite: bool) -> None:
    """Save a figure whole or not at all, with the font type that publishers ask for."""
    import matplotlib

    with (
        staged([path], overwrite=overwrite) as (draft,),
        matplotlib.rc_context({"pdf.fonttype": 42}),
    ):
        figure.savefig(draft, dpi=200, format=Path(path).suffix[1:].lower())


def _png(figure: Figure) -> bytes:
    figure.savefig(file := io.BytesIO(), format="png")
    return file.getvalue()


def _wrapped(text: str, width: int) -> str:
    return textwrap.fill(printable(text), width, max_lines=4, placeholder="…")
