"""Write a logdir's images, audio and text as ordinary files."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from tfevents_py.errors import DamageError, DamageWarning, warn
from tfevents_py.export.cells import json_value
from tfevents_py.format.bulk.labels import PerLabel
from tfevents_py.format.messages import read_summary
from tfevents_py.reading.files import in_reading_order
from tfevents_py.reading.scalars import chosen_files
from tfevents_py.reading.selection import Names, Patterns, StepRange, Steps
from tfevents_py.reading.stream import read_entries, report_damage
from tfevents_py.reading.trials import Where
from tfevents_py.records import Damage, SummaryValue
from tfevents_py.storage import EventFile, Location
from tfevents_py.storage.files import location_text
from tfevents_py.storage.names import UniqueNames, portable_name
from tfevents_py.storage.staging import staged
from tfevents_py.summaries.audio import encoded_clips
from tfevents_py.summaries.image import encoded_images, image_suffix
from tfevents_py.summaries.text import read_text

_INDEX = "index.jsonl"
_KINDS = ("images", "audio", "text")


def write_media(
    logdir: Location,
    directory: Location,
    *,
    runs: Patterns = None,
    tags: Patterns = None,
    steps: StepRange = None,
    where: Where = None,
    overwrite: bool = False,
) -> int:
    """Write each image, clip and text to `directory/run/tag/step.suffix`, as it was logged.

    Names are made safe for the disk. `index.jsonl` gives each file's exact run, tag and step.

    Args:
        logdir: A directory, one event file, or a URL.
        directory: Where to write. It appears complete or not at all.
        runs, tags, steps, where: As for `read_scalars`.
        overwrite: Replace an earlier export.

    Returns:
        The number of files written, beside the index.

    >>> log_event(note="**done**")
    >>> write_media("logs", "media")
    1
    >>> open("media/note/000000.txt").read()
    '**done**'
    """
    choice, chosen_steps = Names(tags, "tags"), Steps(steps)
    files = list(in_reading_order(chosen_files(logdir, runs, where)[0]))
    chosen = None if tags is None else choice.choose(_tags(files))
    wanted = PerLabel(lambda x: x.kind in _KINDS and (chosen is None or x.tag in chosen))
    target, damage = Path(location_text(directory, "directory")), list[Damage]()
    is_empty = target.is_dir() and not any(target.iterdir())
    with staged([directory], overwrite=overwrite or is_empty, replaceable=_is_export) as (draft,):
        export = _Export(draft)
        for entries in read_entries(files, damage):
            rows = wanted(entries.labels, entries.label) & chosen_steps.contains(entries.step)
            file = entries.file
            for row in np.flatnonzero(rows).tolist():
                summary, kind = (
                    read_summary(entries.summary(row)),
                    entries.labels[entries.label[row]].kind,
                )
                source = files[file[row]].run, summary.tag, entries.step.item(row)
                for suffix, content in _files(summary, kind):
                    export.add(*source, entries.wall_time.item(row), suffix, content)
        (draft / _INDEX).write_text("".join(export.index))
        report_damage(damage)
    return len(export.index)


class _Export:
    """A directory of files, each under a name of its own."""

    def __init__(self, root: Path) -> None:
        root.mkdir()
        self.index: list[str] = []
        self._root, self._names, self._repeats = root, UniqueNames([_INDEX]), Counter[str]()
        self._folders: dict[tuple[str, ...], str] = {(): ""}

    def add(
        self, run: str, tag: str, step: int, wall_time: float, suffix: str, content: bytes
    ) -> None:
        parts = (tag,) if run == "." else (*run.split("/"), tag)
        stem = f"{self._folder(parts)}{step:06}"
        self._repeats[stem] += 1
        file = (
            stem + suffix if self._repeats[stem] == 1 else f"{stem}-{self._repeats[stem]}{suffix}"
        )
        (self._root / file).write_bytes(content)
        facts = {"run": run, "tag": tag, "step": step, "wall_time": json_value(wall_time)}
        self.index.append(json.dumps({"file": file, **facts}) + "\n")

    def _folder(self, parts: tuple[str, ...]) -> str:
        if parts not in self._folders:
            name = self._names.claim(self._folder(parts[:-1]) + portable_name(parts[-1]))
            (self._root / name).mkdir()
            self._folders[parts] = f"{name}/"
        return self._folders[parts]


def _tags(files: list[EventFile]) -> set[str]:
    labels = [entries.labels for entries in read_entries(files, [])][-1:]
    return {label.tag for label in chain(*labels) if label.tag is not None}


def _files(summary: SummaryValue, kind: str) -> Iterator[tuple[str, bytes]]:
    """Yield the suffix and content of each file in a summary."""
    if kind == "audio":
        yield from ((".wav", clip) for clip in encoded_clips(summary))
    elif kind == "images":
        for image in encoded_images(summary):
            try:
                yield image_suffix(image, summary.tag), image
            except DamageError:
                yield ".bin", image
    elif summary.tensor and summary.tensor.dtype == "string":
        try:
            table = np.array(read_text(summary.tensor), object, ndmin=1)
        except DamageError as error:
            warn(DamageWarning(f"Skipped a text of `{summary.tag}`. {error}"))
            return
        yield ".txt", "\n".join("\t".join(np.array(row, object).flat) for row in table).encode()


def _is_export(path: Path) -> bool:
    """Tell whether a directory holds nothing but what its index lists."""
    if not path.is_dir():
        return False
    present = {item.relative_to(path).as_posix() for item in path.rglob("*") if not item.is_dir()}
    try:
        lines = (path / _INDEX).read_text().splitlines() if present else []
        return present <= {_INDEX, *(json.loads(line)["file"] for line in lines)}
    except (OSError, ValueError, KeyError, TypeError):
        return False
