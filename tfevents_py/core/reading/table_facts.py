"""What a table of scalars remembers of its runs, for a figure that is drawn from it later.

It is kept in `attrs` as JSON, which pandas carries through filters and writes to Parquet.
"""

import json
from collections.abc import Iterable, Mapping

import pandas as pd

from tfevents_py.core.reading.clocks import Clock
from tfevents_py.core.reading.meaning.directories import Place, home

_CLOCKS, _PLACES = "tfevents_clocks", "tfevents_places"


def remember_clocks(frame: pd.DataFrame, clocks: Mapping[str, Clock]) -> None:
    frame.attrs[_CLOCKS] = json.dumps(clocks)


def remember_places(frame: pd.DataFrame, places: Mapping[str, Place]) -> None:
    frame.attrs[_PLACES] = json.dumps(places)


def places_in(frame: pd.DataFrame, runs: Iterable[str]) -> dict[str, Place]:
    """Return each run's place. One that the table doesn't remember is placed by its name."""
    known = json.loads(frame.attrs.get(_PLACES, "{}"))
    return {run: Place(*known[run]) if run in known else _by_name(run) for run in runs}


def clocks_in(frame: pd.DataFrame) -> dict[str, list[list[float]]]:
    """Return when each trial was at work, as far as the table remembers."""
    by_run, clocks = json.loads(frame.attrs.get(_CLOCKS, "{}")), dict[str, list[list[float]]]()
    for run, place in places_in(frame, by_run).items():
        clocks.setdefault(place.trial, []).extend(by_run[run])
    return clocks


def _by_name(run: str) -> Place:
    trial = home(run)
    return Place(trial, "" if run == trial else run.removeprefix(f"{trial}/"))
