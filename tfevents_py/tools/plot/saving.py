"""Save a figure whole or not at all."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from tfevents_py.core.storage import Location
from tfevents_py.core.storage.staging import staged
from tfevents_py.core.storage.targets import check_targets, checked_suffix
from tfevents_py.errors import import_extra

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SUFFIXES = (".png", ".svg", ".pdf")


def check_figure_path(path: Location, *, overwrite: bool, inputs: Iterable[Location]) -> None:
    """Say at once if a figure can't be saved here."""
    check_targets([path], overwrite=overwrite, inputs=inputs)
    checked_suffix(path, SUFFIXES)
    import_extra("matplotlib", "plot")


def save_figure(figure: Figure, path: Location, *, overwrite: bool) -> None:
    with staged([path], overwrite=overwrite) as (draft,):
        figure.savefig(draft, dpi=200, format=Path(path).suffix[1:].lower())
