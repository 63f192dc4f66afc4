"""Print a table: aligned for people, or as CSV or JSON for programs."""

import shutil
import sys
import unicodedata
from collections.abc import Iterable, Sequence

import pandas as pd

from tfevents_py.tools.export.spelling import (
    brief,
    column_cells,
    printable,
    without_common_ends,
)
from tfevents_py.tools.export.write_table import TEXT_FORMATS

_GAP = 2


def print_table(frame: pd.DataFrame, form: str, priority: Sequence[str] | None = None) -> None:
    """Print a table. With a `priority` of columns, those that fit a terminal's width are kept."""
    if form != "table":
        print_blocks(TEXT_FORMATS[form](frame))
        return
    columns = {
        str(name): [printable(str(name)), *map(brief, column_cells(column))]
        for name, column in frame.items()
    }
    footer = ""
    if priority is not None and sys.stdout.isatty():
        room = shutil.get_terminal_size().columns
        columns = _fitted(columns, [*priority, *columns], room)
        if hidden := frame.shape[1] - len(columns):
            footer = _cut(f"{hidden} more columns; --format csv has them all", room) + "\n"
    aligned = []
    for name, cells in columns.items():
        widths = list(map(_width, cells))
        most, right = max(widths), frame[name].dtype.kind in "iuf"
        pad = str.rjust if right else str.ljust
        aligned.append([pad(x, most - n + len(x)) for x, n in zip(cells, widths, strict=True)])
    lines = ((" " * _GAP).join(row).rstrip() + "\n" for row in zip(*aligned, strict=True))
    print_blocks(["".join(lines), footer])


def print_blocks(blocks: Iterable[str]) -> None:
    """Print text of many lines. A program gets it as it is, and a terminal no control codes."""
    for block in blocks:
        if sys.stdout.isatty():
            block = "\n".join(map(printable, block.split("\n")))
        sys.stdout.write(block)
    sys.stdout.flush()


def _fitted(columns: dict[str, list[str]], priority: list[str], room: int) -> dict[str, list[str]]:
    def needs(cells: list[str]) -> int:
        return max(map(_width, cells)) + _GAP

    if sum(map(needs, columns.values())) <= room + _GAP:
        return columns
    kept, left = {}, room + _GAP
    for name in dict.fromkeys(priority):
        heading, *body = columns[name]
        width = max(room // 3, 13)
        cells = [_cut(cell, width) for cell in (heading, *without_common_ends(body, width))]
        if needs(cells) > left:
            break
        kept[name], left = cells, left - needs(cells)
    return {name: kept[name] for name in columns if name in kept}


def _cut(text: str, width: int) -> str:
    """Shorten in the middle, since names often differ only at one end."""
    keep, cut = width - 1, text
    while _width(cut) > width:
        cut, keep = f"{text[: keep - keep // 2]}…{text[len(text) - keep // 2 :]}", keep - 1
    return cut


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)
    return len(text) + wide - sum(unicodedata.combining(letter) > 0 for letter in text)
