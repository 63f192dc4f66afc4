"""Read one run as tensorboard-reducer sees it: its own files by name, and no restarts."""

from __future__ import annotations

import math
import os
from typing import NamedTuple

import attrs
import pandas as pd

from tfevents_py.format.bulk.octets import Array
from tfevents_py.reading.files import Origin
from tfevents_py.reading.points import PointCollector
from tfevents_py.reading.stream import RunDecoder, report_damage, windows
from tfevents_py.reading.survey import ALL_STEPS, ALL_TAGS
from tfevents_py.records import Damage
from tfevents_py.storage import EventFile, Location, find_files
from tfevents_py.storage.files import MARK, in_order, is_url, location_text
from tfevents_py.storage.urls import redact


class Curve(NamedTuple):
    """One tag's points in one run."""

    run: str
    steps: Array
    values: Array


def run_name(directory: Location) -> str:
    """Return what messages call an input."""
    text = location_text(directory, "input_dirs")
    return redact(text) if is_url(text) else text


def run_files(directory: Location) -> list[EventFile]:
    """List the event files directly in a directory, by name. A file is no run, and has none."""
    name = run_name(directory)
    if os.path.isdir(name):
        # Not a walk, which would warn of things below, and credit a link's file to its own run.
        paths = sorted(each.path for each in os.scandir(name) if _is_log(each))
        files = in_order([*{x.identity: x for path in paths for x in find_files(path)}.values()])
    else:
        files = [] if os.path.isfile(name) else find_files(directory)
    return [attrs.evolve(file, run=name) for file in files if file.run == "."]


def _is_log(entry: os.DirEntry[str]) -> bool:
    return MARK in entry.name and not entry.is_dir()


def read_run(directory: Location, decoder: RunDecoder) -> dict[str, Curve]:
    """Return every scalar point of a run. Unlike `survey`, keep the tags in first-seen order."""
    files = run_files(directory)
    collector = PointCollector(dict.fromkeys(files, Origin(-math.inf, "")), ALL_TAGS, ALL_STEPS)
    tags: dict[str | None, None] = {}
    damage: list[Damage] = []
    for entries in map(decoder.decode, windows(files, damage)):
        collector.add(entries)
        labels = (entries.labels[number] for number in pd.unique(entries.label).tolist())
        tags |= dict.fromkeys(label.tag for label in labels if label.is_scalar)
    report_damage(damage)
    points, _ = collector.finish("all")
    curves = {
        tag: Curve(run, points.step[own], points.value[own]) for run, tag, own in points.series()
    }
    return {tag: curves[tag] for tag in tags if tag in curves}
