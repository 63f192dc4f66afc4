"""Say which runs belong together, as far as their names and hparams records tell."""

import re
from collections.abc import Container, Hashable, Iterable, Mapping
from typing import NamedTuple

from tfevents_py.core.kinds.hparams import changed_names
from tfevents_py.core.reading.sessions import Values
from tfevents_py.records.base import identity

# Hparams that say where and on what a job ran, and so tell no two settings apart.
BOOKKEEPING = frozenset(
    "logging_dir output_dir save_dir run_name run_id device gpu gpu_id local_rank".split()  # noqa: SIM905
)
_SPLITS = {"train", "valid", "validation", "val", "eval", "test"}
# PyTorch's `add_hparams` names its directory `str(time.time())`.
_TIMESTAMP = re.compile(r"\d{9,10}\.\d+")
_NAMES_A_CHECKPOINT = re.compile(r"(.*\.)?(resume[^.]*|ckpt_path)")
_SETS_THE_LENGTH = re.compile(r"(.*\.)?max_steps|.*epochs")


class Place(NamedTuple):
    """A run's trial, and its path below that trial, which is "" for the trial's own scalars."""

    trial: str
    group: str
    is_final: bool = False  # It holds the results that `add_hparams` wrote after their curves.

    def metric(self, tag: str) -> str:
        """Name one of the run's tags as a metric of the trial."""
        return f"{self.group}/{tag}" if self.group else tag


class Directories:
    """The place of each run, and the `hparams` and `runs` of each directory that holds trials.

    `grouped` gives, for each directory that `add_scalars` made, the run above it.
    """

    def __init__(
        self, runs: Iterable[str], hparams: Mapping[str, Values], grouped: dict[str, str]
    ) -> None:
        owners, self.grouped = dict(hparams), grouped
        self.adopted = _adopt_children(owners)
        self.places = {run: self.adopted.get(run) or _place(run, owners, grouped) for run in runs}
        self.runs: dict[str, list[str]] = {}
        for run, place in self.places.items():
            self.runs.setdefault(place.trial, []).append(run)
        self.hparams = {name: owners.get(name, {}) for name in self.runs}

    def twins(self) -> list[list[str]]:
        """Return the sets of directories, side by side, that may hold one continued job."""
        names = {name for values in self.hparams.values() for name in values}
        ignored = {x for x in names if is_bookkeeping(x) or names_a_checkpoint(x)}
        ignored.update(filter(_SETS_THE_LENGTH.fullmatch, names))
        sets: dict[Hashable, list[str]] = {}
        for name, values in self.hparams.items():
            if name != "." and (settings := [x for x in values.items() if x[0] not in ignored]):
                key = frozenset([(hparam, identity(x)) for hparam, x in settings])
                sets.setdefault((parent(name), key), []).append(name)
        return [own for own in sets.values() if len(own) > 1]

    def related(self) -> list[list[str]]:
        """Return the sets of runs that must be read together to be understood."""
        sets = dict(self.runs)
        for first, *others in self.twins():
            sets[first] = [run for name in (first, *others) for run in sets.pop(name)]
        return list(sets.values())


def is_bookkeeping(name: str) -> bool:
    return name.rpartition(".")[2] in BOOKKEEPING


def names_a_checkpoint(name: str) -> bool:
    return _NAMES_A_CHECKPOINT.fullmatch(name) is not None


def conflict(old: Values, new: Values) -> bool:
    """Tell whether two sets of hparams give a setting different values."""
    return not all(map(is_bookkeeping, changed_names(old, new)))


def parent(run: str) -> str:
    return run.rpartition("/")[0] or "."


def home(run: str) -> str:
    """Return the directory that a run most likely belongs to, by its name alone."""
    while (name := run.rpartition("/")[2]) in _SPLITS or _TIMESTAMP.fullmatch(name):
        run = parent(run)
    return run


def runs_above(
    runs: Iterable[str], hparams: Container[str], known: Container[str]
) -> dict[str, str]:
    """Return the nearest `known` run above each that `add_scalars` may have made."""
    found = {}
    for run in runs:
        above = parent(run)
        while above != "." and above not in known:
            above = parent(above)
        is_free = run not in hparams and above not in hparams and home(run) != above
        if is_free and above in known and run != ".":
            found[run] = above
    return found


def is_scalar_group(run: str, above: str, tags: set[str | None]) -> bool:
    """Tell a directory of `add_scalars`: torch's `Loss_train`, or tensorboardX's `Loss/train`."""
    tag = str(min(tags, key=str, default=""))
    starts = f"{tag}/", f"{tag.replace('/', '_')}_"
    return len(tags) == 1 and run.removeprefix(f"{above}/").startswith(starts)


def _adopt_children(owners: dict[str, Values]) -> dict[str, Place]:
    """Move the hparams of timestamp-named children up to their parent, where all agree."""
    families: dict[str, list[str]] = {}
    for run in owners:
        if "." in run and _TIMESTAMP.fullmatch(run.rpartition("/")[2]):
            families.setdefault(parent(run), []).append(run)
    adopted = {}
    for above, children in families.items():
        if above in adopted:
            continue
        merged = dict(owners.get(above, {}))
        for child in children:
            if conflict(merged, owners[child]):
                break
            merged |= owners[child]
        else:
            owners[above] = merged
            for child in children:
                del owners[child]
                adopted[child] = Place(above, "")
    return adopted


def _place(run: str, owners: Mapping[str, Values], grouped: Mapping[str, str]) -> Place:
    trial = run
    while trial not in owners and trial != ".":
        trial = parent(trial)
    if trial not in owners:
        trial = grouped.get(run, run)
        while trial.rpartition("/")[2] in _SPLITS:
            trial = parent(trial)
    return Place(trial, "" if run == trial else run.removeprefix(f"{trial}/"))
