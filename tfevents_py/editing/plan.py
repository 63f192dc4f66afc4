"""Turn the options of a rewrite into what becomes of each tag and kind."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from typing import TypeAlias

from tfevents_py.editing.inventory import kind_of
from tfevents_py.errors import IncompatibleTypeError, InputError, SelectionError
from tfevents_py.format.bulk.labels import Label
from tfevents_py.reading.selection import Names, Patterns, StepRange, Steps, nearest
from tfevents_py.records.base import checked_key, integer
from tfevents_py.summaries.hparams import PLUGIN

Every: TypeAlias = "int | Mapping[str, int] | None"

# Dropping one of these is no mistake in a log that has none.
_USUAL_KINDS = {"scalars", "text", "histograms", "images", "audio", "graphs", PLUGIN}


def is_point(label: Label) -> bool:
    """Tell a value in a tag's series from a record that describes the run or the file."""
    return label.tag is not None and label.kind != PLUGIN


class Plan:
    """The options, checked at once. `settle` then matches them with what the runs hold."""

    def __init__(
        self,
        tags: Patterns,
        drop: Patterns,
        drop_kinds: Patterns,
        rename: Mapping[str, str] | None,
        steps: StepRange,
        every: Every,
    ) -> None:
        self._tags, self._drop = Names(tags, "tags"), Names(drop, "drop")
        self._drop_kinds = Names(drop_kinds, "drop_kinds")
        if not isinstance(rename, Mapping | None):
            raise IncompatibleTypeError(
                f"`rename` must map old tags to new ones, as in {{'b': 'c'}}, not {rename!r}."
            )
        self.rename = {old: checked_key(new) for old, new in (rename or {}).items()}
        self.steps = Steps(steps)
        given = every.items() if isinstance(every, Mapping) else [(None, every)]
        self._every = [(Names(name, "every"), _stride(n)) for name, n in given if every is not None]
        self._kept_tags: set[str] = set()
        self._dropped_kinds: set[str] = set()
        self._strides: dict[str | None, int] = {}

    def settle(self, runs: Mapping[str, Collection[Label]]) -> None:
        """Choose among the labels of the runs to be copied."""
        labels = {label for own in runs.values() for label in own}
        tags = {str(label.tag) for label in labels if is_point(label)}
        self._kept_tags = self._tags.choose(tags)
        if self._drop.patterns:
            self._kept_tags -= self._drop.choose(tags)
        if self._drop_kinds.patterns:
            kinds = _USUAL_KINDS.union(filter(None, map(kind_of, labels)))
            self._dropped_kinds = self._drop_kinds.choose(kinds)
        for names, stride in self._every:
            self._strides |= dict.fromkeys(names.choose(tags), stride)
        if unknown := [old for old in self.rename if old not in tags]:
            hint = nearest([str(unknown[0])], tags)
            raise SelectionError(f"`rename` matches nothing for {unknown}. {hint}")
        for run, own in runs.items():
            self._check_clashes(run, own)

    def keeps(self, label: Label) -> bool:
        """Tell whether any entries with this label are copied."""
        chosen = not is_point(label) or label.tag in self._kept_tags
        return chosen and kind_of(label) not in self._dropped_kinds

    def stride(self, label: Label) -> int:
        """Return n, where every n-th entry with this label is copied."""
        return self._strides.get(label.tag, 1) if is_point(label) else 1

    def _check_clashes(self, run: str, labels: Iterable[Label]) -> None:
        sources: dict[str, str] = {}
        for tag in sorted({x.tag for x in labels if x.tag is not None and self.keeps(x)}):
            new = self.rename.get(tag, tag)
            if sources.setdefault(new, tag) != tag:
                raise InputError(
                    f"Can't rename: {sources[new]!r} and {tag!r} would both be {new!r} in the run "
                    f"{run!r}. Drop one of them, or choose another name."
                )


def _stride(every: object) -> int:
    if (stride := integer(every, "every")) < 1:
        raise InputError(f"`every` must be positive, not {stride}.")
    return stride
