"""The look of our figures: panels, colours and the legend. It knows nothing of logs."""

import io
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import matplotlib
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from tfevents_py.tools.export.spelling import without_common_ends
from tfevents_py.tools.plot.lettering import Lettering
from tfevents_py.tools.plot.palette import COLORS

_MAX_LEGEND = 16
_DASHES = ("-", "--", ":", "-.", (0, (7, 2)), (0, (4, 1, 1, 1, 1, 1)), (0, (1, 3)), (0, (9, 4)))


class PlotOptions(NamedTuple):
    """The options of the plotting functions that say where and how."""

    x: str
    log: bool
    log_x: bool
    ax: Axes | None


class _PaperFigure(Figure):
    def savefig(self, *args: Any, **options: Any) -> None:
        # Publishers refuse the Type 3 fonts that matplotlib embeds by default.
        with matplotlib.rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
            super().savefig(*args, **options)

    def _repr_png_(self) -> bytes:
        # A notebook shows a bare figure only once pyplot has been imported.
        self.savefig(file := io.BytesIO(), format="png")
        return file.getvalue()


class Canvas:
    """A figure with some `panels`, `colors` for the legend's keys, and `dashes` for its styles.

    `families` gives each panel's label a name. Panels with the same one share their y axis.
    """

    def __init__(
        self,
        families: Mapping[str, str],
        keys: Sequence[Any],
        styles: Sequence[str],
        options: PlotOptions,
    ) -> None:
        self._options, self._keys = options, keys
        self.panels = dict.fromkeys(families, options.ax) if options.ax else _panels(families)
        self.figure: Any = next(iter(self.panels.values())).figure
        for axes in self.panels.values():
            axes.set_yscale("log" if options.log else axes.get_yscale())
            axes.set_xscale("log" if options.log_x else axes.get_xscale())
        self._numeric = all(type(key) in (int, float) and abs(key) < 1e300 for key in keys)
        self.colors = self._colors()
        self.dashes = {style: _DASHES[at % len(_DASHES)] for at, style in enumerate(styles)}

    def finish(self, title: str, labels: Sequence[str]) -> Figure:
        """Add the labels and the legend, and return the figure."""
        x = "time (s)" if self._options.x == "time" else self._options.x
        has_bar = self._numeric and len(labels) > _MAX_LEGEND
        shown = [] if has_bar else without_common_ends(labels, 44)[:_MAX_LEGEND]
        lettering = Lettering([x, title, *shown, *self.panels, *self.dashes])
        for label, axes in self.panels.items():
            lettering.write(axes.set_xlabel("-"), x, 44)
            lettering.write(axes.set_ylabel("-"), label, 32)
            _set_ticks(axes, is_whole=x == "step")

        handles = [Line2D([], [], color=color, linewidth=2) for color in self.colors[: len(shown)]]
        if has_bar:
            bar = self.figure.colorbar(self._scale(), ax=list(self.panels.values()), aspect=30)
            lettering.write(bar.ax.set_ylabel("-"), title, 32)
        elif len(labels) > len(shown):
            shown.append(f"and {len(labels) - len(shown):,} more")
            handles.append(Line2D([], [], alpha=0))
        for style, dashes in self.dashes.items() if len(self.dashes) > 1 else ():
            shown.append(style)
            handles.append(Line2D([], [], color="0.3", linestyle=dashes))  # type: ignore[arg-type]
        if handles:
            self._add_legend("" if has_bar else title, handles, shown, lettering)
        return self.figure  # type: ignore[no-any-return]

    def _add_legend(
        self, title: str, handles: list[Line2D], labels: list[str], lettering: Lettering
    ) -> None:
        options: Any = {"frameon": False, "fontsize": 9, "title_fontsize": 9, "alignment": "left"}
        owner: Any
        owner, place = (
            (self._options.ax, "best")
            if self._options.ax
            else (self.figure, "outside right center")
        )
        # The labels are set afterwards, since matplotlib hides those that begin with "_".
        legend = owner.legend(handles, ["-"] * len(labels), title="-", loc=place, **options)
        for text, label in zip(
            [legend.get_title(), *legend.get_texts()], [title, *labels], strict=True
        ):
            lettering.write(text, label, 44)
        if not self._options.ax:
            room, (width, height) = legend.get_window_extent(), self.figure.get_size_inches()
            self.figure.set_size_inches(
                width + room.width / 100, max(height, room.height / 100 + 0.2)
            )

    def _colors(self) -> list[Any]:
        count, maps = len(self._keys), matplotlib.colormaps
        if self._numeric and count > _MAX_LEGEND:
            return list(self._scale().to_rgba(list(map(float, self._keys))))
        if self._numeric and count > 2:
            return [maps["viridis"](0.78 * rank / (count - 1)) for rank in range(count)]
        if count <= len(COLORS):
            return list(COLORS[:count])
        # The strong shades first, then the pale ones.
        return [maps["tab20"](2 * rank % 20 + rank // 10 % 2) for rank in range(count)]

    def _scale(self) -> Any:
        low, high = float(min(self._keys)), float(max(self._keys))
        return ScalarMappable((LogNorm if 0 < 50 * low < high else Normalize)(low, high), "viridis")


def _panels(families: Mapping[str, str]) -> dict[str, Axes]:
    columns = len(families) if len(families) < 4 else math.ceil(math.sqrt(len(families)))
    rows = math.ceil(len(families) / columns)
    figure = _PaperFigure((3.9 * columns + 0.5, 2.8 * rows + 0.2), dpi=100, layout="constrained")
    panels, firsts = {}, dict[str, Axes]()
    for number, (label, family) in enumerate(families.items()):
        axes = figure.add_subplot(rows, columns, number + 1, sharey=firsts.get(family))
        panels[label] = axes
        firsts.setdefault(family, axes)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="0.9", linewidth=0.6)
        axes.tick_params(labelsize=9)
        axes.margins(x=0.01)
    return panels


def _set_ticks(axes: Axes, *, is_whole: bool) -> None:
    if axes.get_xscale() == "linear":
        axes.xaxis.set_major_locator(ticker.MaxNLocator(6, integer=is_whole, steps=[1, 2, 5, 10]))
        axes.ticklabel_format(axis="x", scilimits=(-3, 5), useMathText=True)
    for axis in (axes.xaxis, axes.yaxis):
        low, high = sorted(axis.get_view_interval())
        # Over a short range, matplotlib labels one or two powers of ten, and little else.
        if axis.get_scale() == "log" and 0 < low < high < 1000 * low:
            if high < 8 * low:
                axis.set_major_locator(ticker.MaxNLocator(6, steps=[1, 2, 5, 10]))
            else:
                axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5), numticks=20))
            axis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
            axis.set_minor_formatter(ticker.NullFormatter())
