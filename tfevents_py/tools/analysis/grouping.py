"""Group the trials that differ only in their seed."""

from collections.abc import Hashable, Mapping
from typing import NamedTuple

from tfevents_py.core.reading import Names, Patterns, Values, is_bookkeeping
from tfevents_py.errors import InputError, SelectionError, warn
from tfevents_py.records.base import identity
from tfevents_py.tools.analysis.hparam_columns import differing, hparam_names, sort_key
from tfevents_py.tools.analysis.seed_rule import is_seed, propose_pattern, settings_of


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
    if by is None and over is None:
        settings = settings_of(trials)
    else:
        ignored = Names(over, "over")
        if by is not None:
            kept = choice.choose(names)
        else:
            kept = set(names) - (ignored.choose(names) if ignored.patterns else set())
        settings = {x: {k: y for k, y in own.items() if k in kept} for x, own in trials.items()}
    groups = with_equal(settings)
    if len(groups) == len(trials) > 1:
        apart = differing([group.hparams for group in groups])
        warn(
            f"Every trial is alone in its group, because they differ in {', '.join(apart)}. "
            "Name in `over` those that don't matter, or in `by` those that do."
        )
    return groups


def group_seeds(trials: Mapping[str, Values]) -> list[Group]:
    """Group as `group_trials` does by default, in silence. A trial without hparams stands alone."""
    known = {name: hparams for name, hparams in trials.items() if hparams}
    return with_equal(settings_of(known)) + [Group({}, [x]) for x in trials if x not in known]


def with_equal(settings: Mapping[str, Values]) -> list[Group]:
    """Group the trials whose settings are equal, in the order of those."""
    keys = differing(list(settings.values()))
    groups: dict[Hashable, Group] = {}
    for trial, own in settings.items():
        key = identity({name: own[name] for name in keys if name in own})
        groups.setdefault(key, Group(own, [])).trials.append(trial)
    return sorted(groups.values(), key=lambda g: [sort_key(g.hparams.get(key)) for key in keys])


def pooled_over(groups: list[Group], trials: Mapping[str, Values]) -> list[str]:
    """Return the hparams that differ within any group."""
    within = (differing([trials[name] for name in group.trials]) for group in groups)
    return list(dict.fromkeys(name for names in within for name in names))


def _warn_of_twins(trials: Mapping[str, Values]) -> None:
    names = hparam_names(list(trials.values()))
    seeds = list(filter(is_seed, names))
    settings = [x for x in differing(list(trials.values())) if not is_bookkeeping(x)]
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
    if not bare:
        return
    if pattern := propose_pattern(bare):
        advice = f'Their names fit a pattern: pass `hparams_from="{pattern}"`.'
    else:
        advice = 'Give a pattern for their names, as in `hparams_from="{model}_{seed}"`.'
    if len(bare) == total:
        raise SelectionError(f"No trial, such as {bare[0]!r}, has hparams to group by. {advice}")
    warn(f"Left out {len(bare):,} trials without hparams, such as {bare[0]!r}. {advice}")
