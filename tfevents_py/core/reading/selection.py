"""Choose runs, tags and steps."""

import difflib
import fnmatch
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import TypeAlias

import numpy as np

from tfevents_py.core.arrays import Array
from tfevents_py.core.format.bulk.labels import Label
from tfevents_py.errors import IncompatibleTypeError, InputError, SelectionError, warn
from tfevents_py.records.base import integer, several

Patterns: TypeAlias = "str | Iterable[str] | None"
StepRange: TypeAlias = "range | slice | None"
Series: TypeAlias = set[tuple[str, Label]]  # names as metrics, with their labels


class Names:
    """A choice among names: everything, or those that exact names or globs match."""

    def __init__(self, given: Patterns, arg: str) -> None:
        if hasattr(given, "__next__"):
            given = list(given)  # type: ignore[arg-type]
        self.arg = arg
        self.patterns = None if given is None else several(str)(given, arg)
        self._globs = {
            pattern: re.compile(fnmatch.translate(pattern))
            for pattern in self.patterns or ()
            if re.search(r"[*?[]", pattern)
        }

    @property
    def is_by_name(self) -> bool:
        """Whether each choice is spelt out, so that there are few."""
        return self.patterns is not None and not self._globs

    def among(self, names: Collection[str]) -> tuple[set[str], list[str]]:
        """Return the names chosen, and the patterns that chose none.

        A pattern that is one of the names stands for that one alone.
        """
        known = set(names)
        chosen, idle = known.copy() if self.patterns is None else set(), []
        for pattern in self.patterns or ():
            if pattern in known:
                chosen.add(pattern)
            elif (glob := self._globs.get(pattern)) and (found := set(filter(glob.match, known))):
                chosen |= found
            else:
                idle.append(pattern)
        return chosen, idle

    def choose(self, names: Collection[str]) -> set[str]:
        """Return the names chosen, and tell the user of patterns that chose none."""
        chosen, idle = self.among(names)
        self.complain(idle, names, is_error=not chosen)
        return chosen

    def complain(
        self, idle: list[str], names: Collection[str], *, is_error: bool, advice: str = ""
    ) -> None:
        if idle or self.patterns == ():
            message = f"`{self.arg}` matches nothing for {idle}. {advice or nearest(idle, names)}"
            if is_error:
                raise SelectionError(message)
            warn(message)


class Metrics(Names):
    """A choice of series, each by its name as a metric ("valid/loss") or by its bare tag."""

    def __init__(self, given: Patterns, arg: str, runs: Iterable[str]) -> None:
        super().__init__(given, arg)
        folders = set("/".join(runs).split("/")) | {"hparams"} if self._globs else ()
        self._tags, self._ends = set[str](), list[str]()
        for pattern in self.patterns or ():
            parts = pattern.split("/")
            self._tags.update("/".join(parts[at:]) for at in range(len(parts)))
            start, *rest = re.split(r"[*?[\]]", pattern)
            if rest and any(x.startswith(start.partition("/")[0]) for x in folders):
                # It may begin in a run's name, so only its end says anything about the tag.
                self._ends.append(rest[-1].rpartition("/")[2])

    def may_match(self, tag: str) -> bool:
        """Tell, before the trials are known, whether a series with this tag could be chosen."""
        if self.patterns is None or tag in self._tags or tag.endswith(tuple(self._ends)):
            return True
        return any(glob.match(tag) for glob in self._globs.values())

    def among_series(self, tags: Mapping[str, str]) -> tuple[set[str], list[str]]:
        """Given each metric's tag, return the metrics chosen, and the patterns that chose none."""
        chosen, idle = self.among(tags)
        metrics_of: dict[str, list[str]] = {}
        for metric, tag in tags.items():
            metrics_of.setdefault(tag, []).append(metric)
        bare = Names([x for x in self.patterns or () if x not in tags], self.arg)
        found, unused = bare.among(metrics_of)
        chosen.update(metric for tag in found for metric in metrics_of[tag])
        return chosen, [pattern for pattern in idle if pattern in unused]

    def choose_series(self, series: Series, wanted: Callable[[Label], bool], what: str) -> set[str]:
        """Return the chosen metrics among those `wanted`. Tell of patterns that chose none."""
        tags = {metric: str(label.tag) for metric, label in series if wanted(label)}
        chosen, idle = self.among_series(tags)
        others = {metric: x for metric, x in series if not wanted(x)} if idle else {}
        missed = Metrics(idle, self.arg, ()).among_series(
            {k: str(x.tag) for k, x in others.items()}
        )
        advice = "".join(
            f"{name!r} holds {others[name].kind.name}, not {what}. `tfevents export` writes "
            "scalars as a table, and with --media the others as files."
            for name in sorted(missed[0])[:1]
        )
        self.complain(idle, {*tags, *tags.values()}, is_error=not chosen, advice=advice)
        return chosen


def nearest(wanted: list[str], names: Collection[str]) -> str:
    """Suggest what a user may have meant."""
    if not names:
        return "There are none to choose from."
    close = difflib.get_close_matches(wanted[0] if wanted else "", list(names)[:5000], 5, 0)
    return f"The nearest names are {', '.join(map(repr, close))}."


class Steps:
    """A choice of steps. A slice counts steps, not positions: -1 is the step -1."""

    def __init__(self, given: StepRange) -> None:
        if not isinstance(given, range | slice | None):
            raise IncompatibleTypeError(
                f"`steps` must be a range or a slice, such as slice(100, None), not {given!r}."
            )
        self.given = given
        bounds = (None,) * 3 if given is None else (given.start, given.stop, given.step)
        self._start, self._stop, self._stride = (
            None if bound is None else integer(bound, "steps", bits=128) for bound in bounds
        )
        if self._stride is not None and not 0 < self._stride < 2**63:
            raise InputError(f"The stride of `steps` must be positive, not {self._stride}.")

    def contains(self, steps: Array) -> Array:
        """Tell which of these steps are chosen."""
        chosen = np.ones(len(steps), bool)
        if self._start is not None:
            chosen &= steps >= self._start
        if self._stop is not None:
            chosen &= steps < self._stop
        if self._stride not in (None, 1):
            chosen &= steps % self._stride == (self._start or 0) % self._stride
        return chosen
