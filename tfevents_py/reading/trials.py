"""Say which runs make up a trial, and choose trials by their hparams."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

from tfevents_py.errors import IncompatibleTypeError, SelectionError
from tfevents_py.reading.selection import nearest
from tfevents_py.records.base import identity
from tfevents_py.records.config import HParam, flatten
from tfevents_py.storage.files import run_order
from tfevents_py.summaries.hparams import changed_names

Values: TypeAlias = dict[str, HParam]
Where: TypeAlias = "Mapping[str, Any] | Callable[[Values], object] | None"

# Hugging Face logs these with the hparams, and they differ in every run.
BOOKKEEPING = ("logging_dir", "output_dir", "run_name")
SPLITS = {"train", "valid", "validation", "val", "eval", "test"}
# PyTorch's `add_hparams` names its directory `str(time.time())`.
_TIMESTAMP = re.compile(r"\d{9,10}\.\d+")


class Place(NamedTuple):
    """A run's trial, and its path below that trial, which is "" for the trial's own scalars."""

    trial: str
    group: str

    def adopts(self, run: str) -> bool:
        """Tell whether the run at this place is a timestamp-named child of the trial."""
        return run != self.trial and not self.group

    def metric(self, tag: str) -> str:
        """Name one of the run's tags as a metric of the trial."""
        return f"{self.group}/{tag}" if self.group else tag


class Trials:
    """A logdir's trials: the `hparams` of each, by name, and the place of each run."""

    def __init__(self, runs: Iterable[str], hparams: Mapping[str, Values]) -> None:
        owners = dict(hparams)
        adopted = _adopt_children(owners)
        self.places = {run: adopted.get(run) or _place(run, owners) for run in runs}
        names = sorted({place.trial for place in self.places.values()}, key=run_order)
        self.hparams = {trial: owners.get(trial, {}) for trial in names}

    def matching(self, where: Where) -> list[str]:
        """Return the trials whose hparams satisfy `where`. Matching none is an error."""
        if where is None:
            return list(self.hparams)
        test = predicate(where)
        if chosen := [trial for trial, values in self.hparams.items() if test(values)]:
            return chosen
        raise SelectionError(f"`where` matches no trial. {self._explain(where)}".rstrip())

    def runs_matching(self, where: Where, among: set[str]) -> set[str]:
        """Return those of some runs that belong to a trial which satisfies `where`."""
        trials = set(self.matching(where))
        if runs := {run for run in among if self.places[run].trial in trials}:
            return runs
        raise SelectionError("`where` matches none of the trials that `runs` chose.")

    def _explain(self, where: Where) -> str:
        names = {name for values in self.hparams.values() for name in values}
        if not isinstance(where, Mapping):
            return f"The hparams are {', '.join(sorted(names)[:20])}." if names else ""
        hints = []
        for name in flatten([where]):
            if name not in names:
                return f"No trial has the hparam {name!r}. {nearest([name], names)}"
            seen = dict.fromkeys(repr(each[name]) for each in self.hparams.values() if name in each)
            hints.append(f"`{name}` takes {', '.join(list(seen)[:8])}{', ...' * (len(seen) > 8)}.")
        return " ".join(hints)


def predicate(where: Where) -> Callable[[Values], bool]:
    """Turn `where` into a test. A trial that lacks an hparam which it needs doesn't match."""
    if isinstance(where, Mapping) or where is None:
        wanted: dict[str, Hashable] = {k: identity(x) for k, x in flatten([where or {}]).items()}
        return lambda values: all(k in values and identity(values[k]) == wanted[k] for k in wanted)
    if not callable(where):
        raise IncompatibleTypeError(
            f"`where` must be a mapping such as {{'lr': 0.1}}, or a function, not {where!r}."
        )

    def test(values: Values) -> bool:
        try:
            return bool(where(dict(values)))
        except KeyError:
            return False

    return test


def _parent(run: str) -> str:
    return posixpath.dirname(run) or "."


def _adopt_children(owners: dict[str, Values]) -> dict[str, Place]:
    """Move the hparams of timestamp-named children up to their parent, where all agree."""
    families: dict[str, list[str]] = {}
    for run in owners:
        if _TIMESTAMP.fullmatch(posixpath.basename(run)):
            families.setdefault(_parent(run), []).append(run)
    adopted = {}
    for parent, children in families.items():
        if parent in adopted:
            continue
        merged = dict(owners.get(parent, {}))
        for child in children:
            if set(changed_names(merged, owners[child])) - set(BOOKKEEPING):
                break
            merged |= owners[child]
        else:
            owners[parent] = merged
            for child in children:
                del owners[child]
                adopted[child] = Place(parent, "")
    return adopted


def _place(run: str, owners: Mapping[str, Values]) -> Place:
    trial = run
    while trial not in owners and trial != ".":
        trial = _parent(trial)
    if trial not in owners:
        trial = run
        while posixpath.basename(trial) in SPLITS:
            trial = _parent(trial)
    return Place(trial, "" if run == trial else run.removeprefix(f"{trial}/"))
