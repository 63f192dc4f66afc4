"""Say which runs belong together, as far as their names and hparams records tell."""

import re
from collections.abc import Container, Hashable, Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

import xxhash

from tfevents_py.core.kinds.hparams import changed_names
from tfevents_py.core.reading.run_paths import parent
from tfevents_py.core.reading.sessions import Sessions, Values
from tfevents_py.core.reading.surroundings import Surroundings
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
        self, runs: Iterable[str], sessions: Sessions, grouped: dict[str, str], around: Surroundings
    ) -> None:
        owners, self.grouped = dict(sessions.hparams), grouped
        self._sessions, self._around = sessions, around
        self.adopted = _adopt_children(owners)
        self.places = {
            run: self.adopted.get(run) or _place(run, owners, grouped, around.runs) for run in runs
        }
        self.runs: dict[str, list[str]] = {}
        for run, place in self.places.items():
            self.runs.setdefault(place.trial, []).append(run)
        self.hparams = {name: owners.get(name, {}) for name in self.runs}

    def is_parent(self, name: str) -> bool:
        """Tell whether other trials may lie below a directory."""
        return name in self._around.parents and len(self.runs[name]) < len(self._around.runs)

    def texts(self, name: str) -> Values:
        """Return the hparams in the texts of a directory's runs."""
        is_any = self._sessions.texts and self._around.has_sources
        return self._sessions.in_texts(self.runs[name]) if is_any else {}

    def twins(self, *, with_files: bool = True) -> list[list[str]]:
        """Return the sets of directories, side by side, that may hold one continued job."""
        around = self._around
        alike: dict[Hashable, list[str]] = {}
        for name, records in self.hparams.items():
            logged = _settings(records or self.texts(name))
            is_filed = not records and (name in around.configs or name in around.digests)
            if name != "." and (logged or (is_filed and with_files)):
                key = parent(name), logged, _settings(around.in_name(name)), is_filed
                alike.setdefault(key, []).append(name)
        # Config files cost the most, so only those are read that could make a difference.
        several = [own for own in alike.values() if len(own) > 1]
        filed = {x: None for own in several for x in own if not self.hparams[x] and with_files}
        around.read_ahead(filed)
        sets: dict[Hashable, list[str]] = {}
        for number, own in enumerate(several):
            for name in own:
                digest = config_digest(around, name) if name in filed else None
                if digest or self.hparams[name] or self.texts(name):
                    sets.setdefault((number, digest), []).append(name)
        return [own for own in sets.values() if len(own) > 1]

    def related(self) -> list[list[str]]:
        """Return the sets of runs that must be read together to be understood."""
        sets = dict(self.runs)
        for first, *others in self.twins():
            sets[first] = [run for name in (first, *others) for run in sets.pop(name)]
        return list(sets.values())


def config_digest(around: Surroundings, directory: str) -> Hashable:
    """Return what is equal for directories whose config files give the same settings."""
    if directory in around.configs and directory not in around.digests:
        values = {name: x for _, own in around.in_files(directory) for name, x in own.items()}
        settings = sorted((name, x) for name, x in values.items() if _is_setting(name))
        digest = xxhash.xxh3_128_intdigest(ascii(settings).encode())
        around.digests[directory] = digest if settings else None
    return around.digests.get(directory)


def _settings(values: Values) -> Hashable:
    return frozenset([(name, identity(x)) for name, x in values.items() if _is_setting(name)])


@lru_cache(maxsize=1 << 14)
def _is_setting(name: str) -> bool:
    """Tell an hparam that a job keeps when it goes on from a checkpoint."""
    return not (
        is_bookkeeping(name) or names_a_checkpoint(name) or _SETS_THE_LENGTH.fullmatch(name)
    )


def is_bookkeeping(name: str) -> bool:
    return name.rpartition(".")[2] in BOOKKEEPING


def names_a_checkpoint(name: str) -> bool:
    return _NAMES_A_CHECKPOINT.fullmatch(name) is not None


def conflict(old: Values, new: Values) -> bool:
    """Tell whether two sets of hparams give a setting different values."""
    return not all(map(is_bookkeeping, changed_names(old, new)))


def without_split(metric: str) -> str:
    """Return "loss" for "valid/loss", and for "policy/loss" that name itself."""
    first, _, rest = metric.partition("/")
    return rest if rest and first in _SPLITS else metric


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


def _place(
    run: str, owners: Mapping[str, Values], grouped: Mapping[str, str], known: Container[str]
) -> Place:
    trial = run
    while trial not in owners and trial != ".":
        trial = parent(trial)
    if trial not in owners:
        trial = grouped.get(run, run)
        # YOLO names its trials `train`, `train2` and so on.
        while trial.rpartition("/")[2] in _SPLITS and f"{trial}2" not in known:
            trial = parent(trial)
    return Place(trial, "" if run == trial else run.removeprefix(f"{trial}/"))
