"""Draw some outlines as one SVG chart."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np

from tfevents_py.core.arrays import Array
from tfevents_py.tools.report.outline import Outline

# The plotting area, in units so fine that whole numbers will do.
_LEFT, _RIGHT, _TOP, _BOTTOM = 120, 880, 20, 480


class _Scale:
    """Maps values to places on the chart. Positive ones of very different sizes get a log scale."""

    def __init__(self, values: Array, start: int, stop: int, *, may_be_log: bool) -> None:
        known = values[np.isfinite(values)]
        low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 1.0)
        self.is_log = may_be_log and 0 < 200 * low < high
        low, high = (math.log10(low), math.log10(high)) if self.is_log else (low, high)
        if high / 2 - low / 2 <= max(abs(low) * 1e-12, 1e-300):
            low, high = min(low * 0.9, low - 0.5), max(min(high * 1.1, 1.7e308), high + 0.5)
        self._low, self._half, self._start, self._stop = low, high / 2 - low / 2, start, stop

    def __call__(self, values: Array) -> Array:
        # Halved first, so that the widest range of floats doesn't overflow.
        shares = ((np.log10(values) if self.is_log else values) / 2 - self._low / 2) / self._half
        places: Array = np.rint(self._start + shares * (self._stop - self._start))
        return places

    def ticks(self, least: float = 0) -> Iterator[tuple[int, str]]:
        """Yield the place and the label of a few round values, at `least` so far apart."""
        rough = max(self._half / 3, least, float(self.is_log))
        unit = 10.0 ** math.floor(math.log10(rough))
        gap = next(unit * times for times in (1, 2, 5, 10) if unit * times >= rough)
        first, last = math.ceil(self._low / gap), math.floor(self._low / gap + self._half / gap * 2)
        digits = len(str(max(abs(first), abs(last)))) + 1
        for number in range(first, last + 1):
            x = 10 ** (number * gap) if self.is_log else number * gap
            yield int(self(np.array(x, float))), _label(x, digits)


def chart(outlines: Mapping[int, Outline], labels: Sequence[str]) -> tuple[str, bool]:
    """Return the SVG of each group's outline, and whether its y axis is logarithmic.

    The `labels` of the groups are HTML already.
    """
    xs = np.concatenate([outline.x for outline in outlines.values()])
    ys = np.concatenate([y for x in outlines.values() for y in (x.y, x.low, x.high)])
    across = _Scale(xs, _LEFT, _RIGHT, may_be_log=False)
    up = _Scale(ys, _BOTTOM, _TOP, may_be_log=True)
    parts = ['<svg viewBox="0 0 920 530" role="img">']
    for level, label in up.ticks():
        parts.append(f'<path class="grid" d="M{_LEFT} {level}H{_RIGHT}"/>')
        parts.append(f'<text x="{_LEFT - 10}" y="{level + 8}" text-anchor="end">{label}</text>')
    for at, label in across.ticks(least=1):
        parts.append(f'<path class="grid" d="M{at} {_TOP}V{_BOTTOM}"/>')
        parts.append(f'<text x="{at}" y="{_BOTTOM + 36}" text-anchor="middle">{label}</text>')
    for group, outline in sorted(outlines.items()):
        x, low, high = across(outline.band_x), up(outline.low), up(outline.high)
        band = "".join(
            _path(np.append(x[own], x[own][::-1]), np.append(high[own], low[own][::-1])) + "z"
            for own in _unbroken(low + high)
        )
        x, y = across(outline.x), up(outline.y)
        stretches = _unbroken(y)
        line = "".join(_path(x[own], y[own]) for own in stretches if own.stop - own.start > 1)
        dots = "".join(_path(x[own], y[own]) for own in stretches if own.stop - own.start == 1)
        paths = zip(("band", "line", "dots"), (band, line, dots), strict=True)
        parts.append(f'<g class="g{group}"><title>{labels[group]}</title>')
        parts += [f'<path class="{kind}" d="{path}"/>' for kind, path in paths if path]
        parts.append("</g>")
    return "".join(parts) + "</svg>", up.is_log


def _unbroken(y: Array) -> list[slice]:
    edges = np.flatnonzero(np.diff(np.isfinite(y), prepend=False, append=False)).tolist()
    return [slice(*pair) for pair in list(pairwise(edges))[::2]]


def _path(x: Array, y: Array) -> str:
    """Spell a line as moves from each point to the next, which take the fewest digits."""
    moves = np.stack([np.diff(x), np.diff(y)], axis=1).astype(np.int64).ravel().tolist()
    return f"M{x[0]:.0f} {y[0]:.0f}l" + " ".join(map(str, moves or [0, 0])).replace(" -", "-")


def _label(x: float, digits: int) -> str:
    for size, letter in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if size <= abs(x) < 1e12:
            return f"{x / size:.{max(digits, 3)}g}{letter}"
    return f"{x:.{max(digits, 3)}g}"
