"""Read one run as tensorboard-reducer sees it: its own files by name, and no restarts."""

import os
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

import attrs

from tfevents_py.core.arrays import Array
from tfevents_py.core.reading import Scalars, Verdict, gather, report_damage
from tfevents_py.core.storage import EventFile, Location, list_files
from tfevents_py.core.storage.locations import is_url, location_text
from tfevents_py.core.storage.urls import redact


class Curve(NamedTuple):
    """One tag's points in one run."""

    run: str
    steps: Array
    values: Array


def input_name(directory: Location) -> str:
    """Return what messages call an input."""
    text = location_text(directory, "input_dirs")
    return redact(text) if is_url(text) else text


def run_files(directory: Location) -> list[EventFile]:
    """List the event files directly in a directory, by name. A file is no run, and has none."""
    if os.path.isfile(input_name(directory)):
        return []
    return [x for x in list_files(directory, skip=lambda path: True).events if x.run == "."]


def read_runs(directories: Iterable[Location]) -> list[dict[str, Curve]]:
    """Return every scalar point of each run, with its tags in the order first seen."""
    listed = [(input_name(directory), run_files(directory)) for directory in directories]
    runs: list[dict[str, Curve]] = [{} for _ in listed]
    # The files of one pass must lie in one store.
    for _, numbers in groupby(range(len(listed)), lambda x: is_url(listed[x][0]) and listed[x][0]):
        files = [attrs.evolve(file, run=str(x)) for x in numbers for file in listed[x][1]]
        catalog = gather(files, scalars := Scalars(), as_given=True)
        report_damage(catalog.damage)
        points = scalars.finish(Verdict(catalog, "all"))
        rows = {(run, tag): own for run, tag, own in points.series()}
        for run in catalog.runs:
            for label in catalog.tags(run):
                if label.is_scalar:
                    own = rows[run, label.tag]
                    runs[int(run)][label.tag] = Curve(
                        listed[int(run)][0], points.step[own], points.value[own]
                    )
    return runs
