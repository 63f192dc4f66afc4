"""Choose runs, tags and steps."""

from __future__ import annotations

import difflib
import fnmatch
import re
from collections.abc import Collection, Iterable
from typing import TypeAlias

import numpy as np

from tfevents_py.errors import IncompatibleTypeError, InputError, SelectionError, warn
from tfevents_py.format.bulk.octets import Array
from tfevents_py.records.base import integer, several

Patterns: TypeAlias = "str | Iterable[str] | None"
StepRange: TypeAlias = "range | slice | None"


class Names:
    """A choice among names: everything, or those that exact names or globs match."""

    def __init__(self, given: Patterns, arg: str) -> None:
        if hasattr(given, "__next__"):
            given = list(given)  # type: ignore[arg-type]
        self.arg = arg
        self.patterns = None if given is None else several(str)(given, arg)
        self._exact = set(self.patterns or ())
        self._globs = {
            pattern: re.compile(fnmatch.translate(pattern))
            for pattern in self._exact
            if re.search(r"[*?[]", pattern)
        }

    def may_match(self, name: str) -> bool:
        """Tell, before all the names are known, whether this one could be chosen."""
        if self.patterns is None or name in self._exact:
            return True
        return any(glob.match(name) for glob in self._globs.values())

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
        if idle or self.patterns == ():
            message = f"`{self.arg}` matches nothing for {idle}. {nearest(idle, names)}"
            if not chosen:
                raise SelectionError(message)
            warn(message)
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
