"""Choose trials by their hparams and results."""

import operator
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

from tfevents_py.core.reading.meaning.trials import Trials
from tfevents_py.core.reading.results import Result, is_stat
from tfevents_py.core.reading.selection import nearest
from tfevents_py.core.reading.sources.values import Values, natural
from tfevents_py.errors import IncompatibleTypeError, InputError, SelectionError, first_few
from tfevents_py.records.base import identity
from tfevents_py.records.config import flatten

Where: TypeAlias = "Mapping[str, Any] | str | Iterable[str] | Callable[[Values], object] | None"
# Given some metrics and stats, returns those stats of at least those metrics, by run and tag.
Summarise = Callable[[list[str], list[str]], Mapping[tuple[str, str], Result]]

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_CONDITION = re.compile(r"(.+?)(<=|>=|!=|==|=|<|>)(.*)", re.DOTALL)


class Condition(NamedTuple):
    name: str
    sign: str
    wanted: Any

    def holds(self, values: Mapping[str, Any]) -> bool:
        if self.name not in values:
            return False
        x = values[self.name]
        if self.sign in _ORDERS:
            return type(x) in (int, float) and bool(_ORDERS[self.sign](x, self.wanted))
        return (identity(x) == identity(self.wanted)) != (self.sign == "!=")


class Conditions:
    """What `where` asks. A trial that lacks a value which it needs doesn't match."""

    def __init__(self, where: Where) -> None:
        self._function = where if callable(where) else None
        self.each: list[Condition] = []
        if isinstance(where, Mapping):
            self.each = [Condition(name, "=", x) for name, x in flatten([where]).items()]
        elif isinstance(where, str | list | tuple):
            for text in [where] if isinstance(where, str) else where:
                self.each += _parse(text)
        elif where is not None and not callable(where):
            raise IncompatibleTypeError(
                "`where` must be a mapping such as {'lr': 0.1}, a text such as 'lr>0.01', or a "
                f"function, not {where!r}."
            )

    def __call__(self, values: Values) -> bool:
        try:
            is_chosen = not self._function or self._function(dict(values))
        except KeyError:
            return False
        return bool(is_chosen) and all(condition.holds(values) for condition in self.each)

    def may_name(self, tag: str) -> bool:
        """Tell whether a condition could be about a tag's results, in whatever run."""
        return any(f"/{tag}." in f"/{condition.name}." for condition in self.each)

    def with_results(
        self, hparams: Mapping[str, Values], trials: Trials, summarise: Summarise
    ) -> dict[str, Values]:
        """Return each trial's hparams, and the results that the conditions ask about.

        A name that no trial has as an hparam is a metric, or a metric and a stat: "loss.min".
        """
        values, metrics, stats = {name: dict(own) for name, own in hparams.items()}, [], []
        asked = list({x.name for x in self.each}.difference(*hparams.values()))
        for name in asked:
            metric, _, stat = name.rpartition(".")
            has_stat = metric and is_stat(stat)
            metrics.append(metric if has_stat else name)
            stats.append(stat if has_stat else "last")
        for (run, tag), result in summarise(metrics, stats).items() if asked else ():
            place = trials.places[run]
            for name, metric, x in zip(asked, metrics, result.stats, strict=True):
                if place.metric(tag) == metric and place.trial in values:
                    values[place.trial][name] = x
        return values

    def choose(self, trials: Mapping[str, Values]) -> set[str]:
        """Return the trials that match. Matching none is an error."""
        if chosen := {trial for trial, values in trials.items() if self(values)}:
            return chosen
        raise SelectionError(f"`where` matches no trial. {self._explain(trials)}".rstrip())

    def _explain(self, trials: Mapping[str, Values]) -> str:
        names, hints = {name for values in trials.values() for name in values}, []
        if not self.each:
            return f"The hparams are {', '.join(sorted(names)[:20])}." if names else ""
        for name in dict.fromkeys(condition.name for condition in self.each):
            if name not in names:
                return (
                    f"No trial has the hparam {name!r}, or such a metric. {nearest([name], names)}"
                )
            seen = dict.fromkeys(repr(each[name]) for each in trials.values() if name in each)
            hints.append(f"`{name}` takes {first_few(seen, 8)}.")
        return " ".join(hints)


def _parse(text: object) -> list[Condition]:
    match = _CONDITION.fullmatch(text) if isinstance(text, str) else None
    if not match or not (name := match[1].strip()):
        raise InputError(f"Write a condition of `where` as in opt=adam or lr>0.01, not {text!r}.")
    sign, wanted = match[2], natural(match[3].strip())
    if sign in _ORDERS and type(wanted) not in (int, float):
        raise InputError(f"The condition {text!r} needs a number after {sign}.")
    return [Condition(key, sign, x) for key, x in flatten([{name: wanted}]).items()]
