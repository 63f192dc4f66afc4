"""Put users' text into a figure: as text, and in a font that has its letters."""

import textwrap
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import matplotlib
from matplotlib import font_manager

from tfevents_py.errors import warn
from tfevents_py.tools.export.spelling import printable


class Lettering:
    """The fonts for some texts. A letter that no installed font has is spelt as its code."""

    def __init__(self, texts: Iterable[str]) -> None:
        families = list(matplotlib.rcParams["font.family"])
        missing = {ord(x) for text in texts for x in printable(text) if not x.isascii()}
        if missing:
            missing -= _letters(font_manager.findfont(font_manager.FontProperties()))
        for font in sorted(font_manager.fontManager.ttflist, key=_preference) if missing else ():
            # The last resort has every letter, each as a box.
            if (
                missing
                and "Last Resort" not in font.name
                and (found := missing & _letters(font.fname))
            ):
                families.append(font.name)
                missing -= found
        if missing:
            warn(
                f"No installed font has {chr(min(missing))!r}, so such letters show as codes. "
                "Install one that has, such as Noto Sans CJK (on Debian, fonts-noto-cjk), and "
                f"delete matplotlib's list of fonts in {matplotlib.get_cachedir()!r}."
            )
        self._codes = {code: ascii(chr(code))[1:-1] for code in missing}
        self._families = families

    def write(self, label: Any, text: str, width: int) -> None:
        """Give one of matplotlib's labels a text, wrapped."""
        shown = printable(text).translate(self._codes)
        wrapped = textwrap.fill(shown, width, max_lines=4, placeholder="…")
        label.set(text=wrapped, parse_math=False, fontfamily=self._families)


def _preference(font: Any) -> tuple[bool, bool, str]:
    return (font.style, font.weight) != ("normal", 400), "Sans" not in font.name, font.name


@lru_cache(maxsize=64)
def _letters(path: str) -> frozenset[int]:
    try:
        return frozenset(font_manager.get_font(path).get_charmap())
    except (OSError, RuntimeError):  # It was removed since matplotlib listed it, or is a bitmap.
        return frozenset()
