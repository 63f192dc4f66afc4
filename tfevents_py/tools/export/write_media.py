"""Write a logdir's images, audio, text and other summaries as ordinary files."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import xxhash

from tfevents_py.core.format import read_summary
from tfevents_py.core.reading import (
    LIVE,
    HParamsFrom,
    Label,
    Logs,
    Metrics,
    Patterns,
    Resume,
    StepRange,
    Steps,
    Where,
    warn_of_superseded,
)
from tfevents_py.core.storage import Location
from tfevents_py.core.storage.locations import location_text
from tfevents_py.core.storage.names import UniqueNames, portable_name
from tfevents_py.core.storage.staging import staged
from tfevents_py.core.storage.targets import contents
from tfevents_py.errors import DamageError, DamageWarning, OnDamage, warn
from tfevents_py.tools.export.spelling import json_value

_INDEX = "index.jsonl"


def write_media(
    logdir: Location,
    directory: Location,
    *,
    runs: Patterns = None,
    tags: Patterns = None,
    steps: StepRange = None,
    where: Where = None,
    resume: Resume = "latest",
    hparams_from: HParamsFrom = None,
    on_damage: OnDamage = "warn",
    overwrite: bool = False,
) -> int:
    """Write each image, clip and text to `directory/run/tag/step.suffix`, as it was logged.

    Videos are GIF files, PR curves and the parts of meshes CSV, embeddings TSV, and layouts JSON.
    Names are made safe for the disk. `index.jsonl` gives each file's exact run, tag and step.

    Args:
        logdir: A directory, one event file, or a URL.
        directory: Where to write. It appears complete or not at all.
        runs, tags, steps, where, resume, hparams_from, on_damage: As for `read_scalars`. A
            histogram that `tags` names is written too, as a CSV file of its buckets.
        overwrite: Replace an earlier export.

    Returns:
        The number of files written, beside the index.

    >>> log_event(note="**done**")
    >>> write_media("logs", "media")
    1
    >>> open("media/note/000000.txt").read()
    '**done**'
    """
    logs = Logs(
        logdir,
        runs=runs,
        where=where,
        resume=resume,
        hparams_from=hparams_from,
        on_damage=on_damage,
    )
    return save_media(logs, directory, tags, steps, overwrite=overwrite)


def save_media(
    logs: Logs, directory: Location, tags: Patterns, steps: StepRange, *, overwrite: bool
) -> int:
    """Do the work of `write_media`."""
    choice, chosen_steps = Metrics(tags, "tags", ()), Steps(steps)

    def is_media(label: Label) -> bool:
        # Most logs hold so many histograms that they would bury the rest.
        is_asked_for = tags is not None or label.kind.name != "histograms"
        return label.tag is not None and is_asked_for and label.kind.function("files") is not None

    target = Path(location_text(directory, "directory"))
    is_empty = target.is_dir() and not contents(target)
    with staged([directory], overwrite=overwrite or is_empty, replaceable=_is_export) as (draft,):
        export, catalog = _Export(draft), logs.catalog
        metrics = None if tags is None else choice.choose_series(logs.series(), is_media, "media")
        live, lost = set[tuple[str, str, int, int]](), []

        def is_chosen(metric: str, label: Label) -> bool:
            return is_media(label) and (metrics is None or metric in metrics)

        media = set(filter(is_media, catalog.decoder.labels))
        files = [
            x
            for run, own in catalog.runs.items()
            if media and not media.isdisjoint(catalog.tags(run))
            for x in own
        ]
        for window in logs.windows(files) if files or not logs.is_whole else ():
            entries = window.entries
            for row in np.flatnonzero(
                window.where(is_chosen) & chosen_steps.contains(entries.step)
            ).tolist():
                summary, kind = (
                    read_summary(entries.summary(row)),
                    entries.labels[entries.label[row]].kind,
                )
                source = window.runs[window.run[row]], summary.tag, entries.step.item(row)
                try:
                    saved = list(kind.function("files")(summary))
                except DamageError as error:
                    warn(DamageWarning(f"Skipped a value of `{summary.tag}`. {error}"))
                    continue
                key = *source, xxhash.xxh3_64_intdigest(b"".join(content for _, content in saved))
                if window.fate[row] != LIVE:
                    lost.append(key)
                    continue
                live.add(key)
                for suffix, content in saved:
                    export.add(*source, entries.wall_time.item(row), suffix, content)
        (draft / _INDEX).write_text("".join(export.index))
        warn_of_superseded(Counter(key[:2] for key in lost if key not in live))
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
        # An embedding's files, such as ".sprite.png" and ".tensors.tsv", are no repeats.
        part = stem + suffix.rpartition(".")[0]
        self._repeats[part] += 1
        file = stem + (f"-{self._repeats[part]}" if self._repeats[part] > 1 else "") + suffix
        (self._root / file).write_bytes(content)
        facts = {"run": run, "tag": tag, "step": step, "wall_time": json_value(wall_time)}
        self.index.append(json.dumps({"file": file, **facts}) + "\n")

    def _folder(self, parts: tuple[str, ...]) -> str:
        if parts not in self._folders:
            name = self._names.claim(self._folder(parts[:-1]) + portable_name(parts[-1]))
            (self._root / name).mkdir()
            self._folders[parts] = f"{name}/"
        return self._folders[parts]


def _is_export(path: Path) -> bool:
    """Tell whether a directory holds nothing but what its index lists."""
    if not path.is_dir():
        return False
    present = {item.relative_to(path).as_posix() for item in contents(path) if not item.is_dir()}
    try:
        lines = (path / _INDEX).read_text().splitlines() if present else []
        return present <= {_INDEX, *(json.loads(line)["file"] for line in lines)}
    except (OSError, ValueError, KeyError, TypeError):
        return False
