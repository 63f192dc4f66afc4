"""Turn the options of a rewrite into what becomes of each tag and kind."""

from collections.abc import Iterable, Mapping
from typing import TypeAlias

from tfevents_py.core.kinds.table import KINDS
from tfevents_py.core.reading import (
    Label,
    Logs,
    Metrics,
    Names,
    Patterns,
    StepRange,
    Steps,
    is_config_text,
    nearest,
)
from tfevents_py.errors import IncompatibleTypeError, InputError, SelectionError
from tfevents_py.records.base import checked_key, integer

Every: TypeAlias = "int | Mapping[str, int] | None"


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
        *,
        is_cut: bool,
    ) -> None:
        self.is_cut = is_cut  # whether anything at all is left out or changed
        self._tags, self._drop = Metrics(tags, "tags", ()), Metrics(drop, "drop", ())
        self._drop_kinds = Names(drop_kinds, "drop_kinds")
        if not isinstance(rename, Mapping | None):
            raise IncompatibleTypeError(
                f"`rename` must map old tags to new ones, as in {{'b': 'c'}}, not {rename!r}."
            )
        self.rename = {old: checked_key(new) for old, new in (rename or {}).items()}
        self.steps = Steps(steps)
        given = every.items() if isinstance(every, Mapping) else [(None, every)]
        self._every = [
            (Metrics(name, "every", ()), _stride(n)) for name, n in given if every is not None
        ]
        self._kept: set[str] = set()
        self._dropped_kinds: set[str] = set()
        self.strides: dict[str, int] = {}  # by metric: n, where every n-th point is copied

    def settle(self, logs: Logs) -> None:
        """Choose among what the chosen runs hold."""
        series = logs.series()

        def chosen(choice: Metrics) -> set[str]:
            return choice.choose_series(series, lambda label: True, "")

        # A text that holds the hparams describes whatever is kept.
        self._kept = chosen(self._tags) | {metric for metric, x in series if is_config_text(x)}
        self._kept -= chosen(self._drop) if self._drop.patterns else set()
        if self._drop_kinds.patterns:
            # Dropping a kind that we know is no mistake in a log that has none.
            kinds = {kind.name for kind in (*KINDS, *(label.kind for _, label in series))}
            self._dropped_kinds = self._drop_kinds.choose(kinds)
        for choice, stride in self._every:
            self.strides |= dict.fromkeys(chosen(choice), stride)
        tags = {str(label.tag) for _, label in series}
        if unknown := [old for old in self.rename if old not in tags]:
            hint = nearest([str(unknown[0])], tags)
            raise SelectionError(f"`rename` matches nothing for {unknown}. {hint}")
        for run in sorted(logs.chosen_runs) if self.rename else ():
            self._check_clashes(
                run, (x for metric, x in logs.series([run]) if self.keeps(metric, x))
            )

    def keeps(self, metric: str, label: Label) -> bool:
        """Tell whether any entries of this series are copied."""
        has_kind = label.tag is not None or label.form in label.kind.old_forms
        is_dropped = has_kind and label.kind.name in self._dropped_kinds
        return not is_dropped and (not self.is_cut or not label.is_point or metric in self._kept)

    def _check_clashes(self, run: str, labels: Iterable[Label]) -> None:
        sources: dict[str, str] = {}
        for tag in sorted({str(label.tag) for label in labels}):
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
