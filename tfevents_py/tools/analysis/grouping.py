"""Group the trials that differ only in their seed."""

import re
from collections.abc import Hashable, Mapping
from typing import NamedTuple

from tfevents_py.core.reading import Names, Patterns, Values, is_bookkeeping
from tfevents_py.errors import InputError, SelectionError, warn
from tfevents_py.records.base import identity
from tfevents_py.tools.analysis.hparam_columns import differing, hparam_names, sort_key


class Group(NamedTuple):
    hparams: Values
    trials: list[str]


def group_trials(trials: Mapping[str, Values], over: Patterns, by: Patterns) -> list[Group]:
    """Group trials that agree on the hparams in `by`, or on all but those in `over`."""
    if over is not None and by is not None:
        raise InputError("Give `over` or `by`, not both.")
    choice = Names(by, "by")
    if choice.patterns == ():
        return [Group({}, list(trials))]
    _warn_of_twins(trials)
    _leave_out([name for name, hparams in trials.items() if not hparams], len(trials))
    trials = {name: hparams for name, hparams in trials.items() if hparams}
    names = hparam_names(list(trials.values()))
    if by is not None:
        pooled = set(names) - choice.choose(names)
    elif over is not None:
        ignored = Names(over, "over")
        pooled = ignored.choose(names) if ignored.patterns else set()
    else:
        pooled = {name for name in names if _is_seed(name) or is_bookkeeping(name)}
    keys = [name for name in names if name not in pooled]

    groups: dict[Hashable, Group] = {}
    for trial, hparams in trials.items():
        shared = {name: hparams[name] for name in keys if name in hparams}
        groups.setdefault(identity(shared), Group(shared, [])).trials.append(trial)
    if len(groups) == len(trials) > 1:
        apart = differing([group.hparams for group in groups.values()])
        warn(
            f"Every trial is alone in its group, because they differ in {', '.join(apart)}. "
            "Name in `over` those that don't matter, or in `by` those that do."
        )
    return sorted(groups.values(), key=lambda g: [sort_key(g.hparams.get(key)) for key in keys])


def _is_seed(name: str) -> bool:
    return re.split(r"[./]", name)[-1] == "seed"


def _warn_of_twins(trials: Mapping[str, Values]) -> None:
    names = hparam_names(list(trials.values()))
    seeds, settings = list(filter(_is_seed, names)), [x for x in names if not is_bookkeeping(x)]
    first: dict[Hashable, str] = {}
    twins = [
        (earlier, trial)
        for trial, values in trials.items()
        if any(values.get(name) is not None for name in seeds)
        and (earlier := first.setdefault(identity(tuple(map(values.get, settings))), trial))
        != trial
    ]
    if twins:
        warn(
            f"{len(twins):,} trials equal another even in their seed, as {twins[0][1]!r} equals "
            f"{twins[0][0]!r}. Each counts. Use `runs` to leave one out."
        )


def _leave_out(bare: list[str], total: int) -> None:
    advice = 'To treat all trials as one group, pass `by=()`, or `--by ""` to the command.'
    if len(bare) == total:
        raise SelectionError(f"No trial has hparams to group by. {advice}")
    if bare:
        warn(f"Left out {len(bare):,} trials without hparams, such as {bare[0]!r}. {advice}")
