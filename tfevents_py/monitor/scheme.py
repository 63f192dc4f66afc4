"""Name a run's hparams and metrics, and say which of them a frozen scheme can't show."""

import importlib
import re
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from tfevents_py.core.format import hparams_codec
from tfevents_py.core.reading import Values
from tfevents_py.monitor.runs import RunLike
from tfevents_py.records import Experiment
from tfevents_py.records.config import HParam
from tfevents_py.tools.export.spelling import printable
from tfevents_py.vctrs import unwrap

Metric: TypeAlias = tuple[str, str]  # group and tag

TIME = "time"
_PLAIN = {bool, int, float, str}
_KINDS = {"float64": (int, float), "bool": (bool,), "string": (str,)}
# A column of Guild's `compare` that is a scalar's last value, and no flag, attribute or step.
_LAST_SCALAR = re.compile(r"(?:last\s+)?(?!=|\.[^#]*$|flag:|attr:)(?:scalar:)?(\S+)(?:\s+as\s.+)?")
_YAML_WOULD_MISREAD = re.compile(
    r"|.*\s.*|~|null|true|false|yes|no|on|off|[-+]?\.(inf|nan)|[-+]?\.?\d[\d_.:-]*(e[-+]?\d+)?"
    r"|0[xob][\da-f_]+|[][{}#&*!|>'\"%@`,].*|.*:|-",
    re.IGNORECASE | re.DOTALL,
)
_ADVICE = "Restart this command to view them."


def hparams_of(run: RunLike) -> Values:
    """Return a run's flags as numbers, booleans and text, with the digest of its source code."""
    flags = run.get("flags") or {}
    values = {str(name): x if type(x) in _PLAIN else _plain(x) for name, x in flags.items()}
    values.setdefault("sourcecode", str(run.get("sourcecode_digest") or "")[:8])
    return values


def _plain(x: object) -> HParam:
    x = unwrap(x)
    for kind in (bool, int, float):
        if isinstance(x, kind):
            return kind(x)
    return str(x)


def repeats_a_tag(tags: Mapping[str, set[str]]) -> bool:
    """Tell whether two of a run's directories log one tag, as `train` and `valid` do."""
    return len(tags) > 1 and sum(map(len, tags.values())) > len(set().union(*tags.values()))


def metrics_of(run: RunLike, tags: Mapping[str, set[str]]) -> set[Metric]:
    """Return a run's metrics, given the scalar tags in each of its directories."""
    compare = _compare_spec(run) or ()
    columns = ",".join([compare] if isinstance(compare, str) else compare).split(",")
    matches = [_LAST_SCALAR.fullmatch(column.strip()) for column in columns] if compare else ()
    chosen = {match[1].rpartition("#")[2] for match in matches if match}
    apart = repeats_a_tag(tags)
    metrics = {
        (group if apart else "", tag)
        for group, own in tags.items()
        for tag in own
        if (tag in chosen if chosen else not tag.startswith("sys/"))
    }
    return metrics | {("", tag) for tag in {TIME, *chosen} - {tag for _, tag in metrics if apart}}


def _compare_spec(run: RunLike) -> Any:
    """For a run of Guild's own class, the spec is in its project's guild.yml."""
    if type(run).__module__ == "guild.run":
        return importlib.import_module("guild.run_util").latest_compare(run)
    return run.get("compare")


def metric_names(metrics: Iterable[Metric]) -> list[str]:
    return sorted({f"{group}/{tag}" if group else tag for group, tag in metrics})


def misfits(experiment: Experiment, runs: Iterable[Values], metrics: set[Metric]) -> list[str]:
    """Return a warning for each way in which these runs go beyond the experiment."""
    infos = {info.name: info for info in experiment.hparam_infos}
    texts = {name: set(info.domain_discrete or ()) for name, info in infos.items()}
    names, values = set(), set()
    for hparams in runs:
        for name, x in hparams.items():
            if name not in infos:
                names.add(name)
            elif (kinds := _KINDS.get(infos[name].type)) and (
                type(x) not in kinds
                or (type(x) is str and hparams_codec.shown_value(x) not in texts[name])
            ):
                values.add((name, _as_yaml(x)))
    known = {(info.name.group, info.name.tag) for info in experiment.metric_infos}
    found = {
        "new hyperparameters: {}. These hyperparameters will NOT appear in the HPARAMS plugin.": (
            sorted(names)
        ),
        "hyperparameter values that cannot be displayed in the HPARAMS plugin: {}.": (
            ["=".join(pair) for pair in sorted(values)]
        ),
        "new metrics: {}. These runs will NOT appear in the HPARAMS plugin.": (
            metric_names(metrics - known)
        ),
    }
    return [
        f"Runs found with {message.format(', '.join(map(printable, items)))} {_ADVICE}"
        for message, items in found.items()
        if items
    ]


def _as_yaml(x: HParam) -> str:
    if isinstance(x, bool):
        return "yes" if x else "no"
    if isinstance(x, str) and _YAML_WOULD_MISREAD.fullmatch(x):
        return "'{}'".format(x.replace("'", "''"))
    return str(x)
