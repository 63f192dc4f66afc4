"""Say which runs must be read together, when only some are wanted or they are read in parts."""

import re
from collections.abc import Collection, Mapping

import attrs

from tfevents_py.core.reading.meaning.directories import (
    Directories,
    conflict,
    home,
    runs_above,
)
from tfevents_py.core.reading.outcome import Outcome, read_sessions
from tfevents_py.core.reading.run_paths import parent
from tfevents_py.core.reading.selection import Names
from tfevents_py.core.reading.sessions import Sessions
from tfevents_py.core.reading.surroundings import Surroundings
from tfevents_py.core.storage import EventFile

Runs = Mapping[str, list[EventFile]]

HEAD = 1 << 16  # bytes of a file, in which to look for hparams that tie it to a chosen run


def by_home(runs: Runs) -> list[list[str]]:
    """Guess from names alone. `parted` tells afterwards where the guess was wrong."""
    homes: dict[str, list[str]] = {}
    for run in runs:
        homes.setdefault(home(run), []).append(run)
    return list(homes.values())


def parted(runs: Runs, outcomes: list[Outcome], around: Surroundings) -> list[list[str]]:
    """Return the sets of related runs that were read in different parts."""
    sessions, grouped, part_of = Sessions(), dict[str, str](), dict[str, int]()
    for number, outcome in enumerate(outcomes):
        sessions.update(outcome.sessions)
        grouped |= outcome.grouped
        trials = outcome.trials
        part_of |= {x: number for run in trials.places for x in trials.directories(run)}
    related = Directories(runs, sessions, grouped, around).related()
    return [own for own in related if len({part_of[run] for run in own}) > 1]


def likely_directories(runs: Runs, sessions: Sessions, around: Surroundings) -> Directories:
    """Place the runs before their tags are known. Any that `add_scalars` may have made, it has."""
    return Directories(runs, sessions, runs_above(runs, sessions.hparams, runs), around)


def in_doubt(runs: Runs, sessions: Sessions, found: Directories, *, split: bool) -> list[list[str]]:
    """Return the sets of related runs whose trials their hparams records alone don't settle."""

    def is_clear(own: list[str]) -> bool:
        sets = [note.values or {} for run in own for note in sessions.starts.get(run, ())]
        texts = [note.values or {} for run in own for note in sessions.texts.get(run, ())]
        if split or any(run in found.grouped or run in found.adopted for run in own):
            return False
        is_one_directory = len({found.places[run].trial for run in own}) == 1
        if not sets and (not texts or found.is_parent(found.places[own[0]].trial)):
            return is_one_directory and not texts and sessions.experiments.keys().isdisjoint(own)
        sets = sets or texts
        is_one_set = all(x.keys() == sets[0].keys() and not conflict(sets[0], x) for x in sets[1:])
        # With fewer sets than files, some job logged none.
        return is_one_directory and is_one_set and len(sets) >= max(len(runs[run]) for run in own)

    return [own for own in found.related() if not is_clear(own)]


def with_related(units: list[set[str]], related: list[list[str]]) -> list[list[str]]:
    """Add to each unit the runs related to its own, and merge the units that then overlap."""
    sets = {run: runs for runs in map(set, related) for run in runs}
    for unit in units:
        whole, *others = {id(sets[run]): sets[run] for run in unit}.values()
        for other in others:
            whole |= other
            sets |= dict.fromkeys(other, whole)
    return list(map(sorted, {id(sets[run]): sets[run] for unit in units for run in unit}.values()))


def may_be_chosen(runs: Runs, choice: Names) -> set[str]:
    """Return the directories in which the runs that some patterns name could lie."""
    patterns = choice.patterns or ()
    # A run such as "name~1/valid" lies in "name/valid", and "name/hparams" in "name".
    bare = [re.sub(r"~[^/]*", "", pattern).removeprefix("./") for pattern in patterns]
    bare += [parent(pattern) for pattern in bare if pattern.rpartition("/")[2] == "hparams"]
    named = Names([*patterns, *bare], choice.arg).among(runs)[0]
    return named | {run for run in runs if home(run) in bare} or choice.choose(runs)


def bearing_on(
    chosen: Collection[str], runs: Runs, around: Surroundings
) -> tuple[set[str], Outcome]:
    """Return the runs that bear on what some mean, and the hparams at the start of every file."""
    files = (file for own in runs.values() for file in own)
    heads = read_sessions([x if x.size <= HEAD else attrs.evolve(x, size=HEAD) for x in files])
    related = likely_directories(runs, heads.sessions, around).related()
    wanted = {run for own in related if any(run in chosen for run in own) for run in own}
    for run in chosen:  # Those above may have logged their hparams last.
        while run != ".":
            wanted.add(run := parent(run))
    return wanted, heads
