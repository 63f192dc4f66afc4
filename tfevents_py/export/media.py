"""Write a logdir's images, audio and text as ordinary files."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tfevents_py.errors import DamageError, DamageWarning, warn
from tfevents_py.export.cells import json_value
from tfevents_py.export.names import FileNames
from tfevents_py.format.bulk.labels import Label, PerLabel
from tfevents_py.format.messages import read_summary
from tfevents_py.reading.files import in_reading_order
from tfevents_py.reading.scalars import chosen_files
from tfevents_py.reading.selection import Names, Patterns, StepRange, Steps
from tfevents_py.reading.stream import read_entries, report_damage
from tfevents_py.reading.trials import Where
from tfevents_py.records import Damage, SummaryValue
from tfevents_py.storage import Location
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
    seen: set[str] = set()

    def is_wanted(label: Label) -> bool:
        seen.add(label.tag or "")
        return label.kind in _KINDS and choice.may_match(label.tag or "")

    wanted = PerLabel(is_wanted)
    names, repeats, damage = FileNames(), Counter[Path](), list[Damage]()
    empty = Path(directory).is_dir() and not any(Path(directory).iterdir())
    with staged([directory], overwrite=overwrite or empty, replaceable=_is_export) as (draft,):
        draft.mkdir()
        with (draft / _INDEX).open("w") as index:
            for entries in read_entries(files, damage):
                rows = wanted(entries.labels, entries.label) & chosen_steps.contains(entries.step)
                file = entries.file
                for row in np.flatnonzero(rows).tolist():
                    summary = read_summary(entries.message(row).summary.value[entries.slot[row]])
                    run, tag, step = files[file[row]].run, summary.tag, entries.step.item(row)
                    parts = [] if run == "." else run.split("/")
                    folder = Path(
                        *(names.name(tuple(parts[: i + 1]), x) for i, x in enumerate(parts))
                    )
                    stem = folder / names.name((run, tag, None), tag) / f"{step:06}"
                    for suffix, content in _files(summary, entries.labels[entries.label[row]].kind):
                        repeats[stem] += 1
                        path = Path(f"{stem}{f'-{repeats[stem]}' * (repeats[stem] > 1)}{suffix}")
                        (draft / path).parent.mkdir(parents=True, exist_ok=True)
                        (draft / path).write_bytes(content)
                        time = json_value(entries.wall_time.item(row))
                        facts = {"run": run, "tag": tag, "step": step, "wall_time": time}
                        print(json.dumps({"file": path.as_posix(), **facts}), file=index)
        report_damage(damage)
        choice.choose(seen - {""})
    return repeats.total()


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
