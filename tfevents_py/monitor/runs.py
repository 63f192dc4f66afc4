"""What a run is to the monitor, and a plain logdir's trials as runs."""

import functools
import os
import re
import threading
import time
from collections.abc import Mapping
from typing import Any, Protocol

import attrs

from tfevents_py.core.reading import Conditions, LiveLogs, Verdict, Where, find_logs
from tfevents_py.core.storage import Location
from tfevents_py.core.storage.locations import absolute, is_url, location_text
from tfevents_py.errors import InputError
from tfevents_py.records.base import Record, field, number, record, text
from tfevents_py.records.config import HParam, HParams, flatten

MICROSECONDS = 1_000_000
_STATUS_OF_END = {"success": "completed", "failure": "error", "running": "running"}
_HASH = re.compile(r"[0-9a-f]{9,}")
_LOCK = threading.Lock()


class RunLike(Protocol):
    """What the monitor needs of a run. It also uses `short_id`, `opref` and `batch_proto`."""

    @property
    def id(self) -> str: ...

    @property
    def dir(self) -> Location: ...

    @property
    def status(self) -> str | None: ...

    def get(self, name: str, /) -> Any:
        """Return "flags", "label", "started", "stopped", "sourcecode_digest" or "compare"."""


@record
class Run(Record):
    """A run for `RunsMonitor`.

    Args:
        id: What tells it from the other runs.
        dir: The directory of its files.
        flags: Its hyperparameters, as for `log_hparams`.
        status: "running", "completed", "terminated" or "error".
        started, stopped: Microseconds since the epoch.
        label: The end of its folder's name.
        logs: Its event files, each a name in its folder and a path. By default, all in `dir`.

    >>> Run("a", "logs/a", {"lr": 0.1}, status="running").get("flags")
    {'lr': 0.1}
    """

    id: str = field(converter=text)
    dir: str = field(converter=location_text)
    flags: Mapping[str, HParam] = field(converter=lambda x, _: flatten([x]), default=HParams({}))
    status: str = field(converter=text, default="")
    started: float | None = field(converter=number, default=None)
    stopped: float | None = field(converter=number, default=None)
    label: str = field(converter=text, default="")
    logs: tuple[tuple[str, str], ...] = field(converter=lambda x, _: tuple(x), default=())

    def get(self, name: str, default: Any = None) -> Any:
        """Return a field by its name, or `default` if there is none or it is None."""
        found = getattr(self, name) if name in _FIELDS else None
        return default if found is None else found


_FIELDS = attrs.fields_dict(Run)


def runs_in(logdir: Location, *, where: Where = None) -> list[Run]:
    """List a logdir's trials as runs. Called again, it reads only what has been logged since.

    Args:
        logdir: A local directory.
        where: A mapping of hparams to values, or a function of a trial's hparams.

    Returns:
        A `Run` for each trial, with the trial's name as its `id` and its hparams as `flags`.

    >>> with with_logdir("logs/a"):
    ...     summary = log_hparams(lr=0.1)
    >>> [(run.id, run.flags) for run in runs_in("logs")]
    [('a', {'lr': 0.1})]
    """
    matches, root = Conditions(where), local_directory(logdir)
    with _LOCK:
        logs = _logs_of(root)
        logs.refresh(find_logs(root))
        trials, own_files, runs = logs.verdict.trials, _own_files(logs.verdict), []
        for name in logs.chosen_trials():
            directory = trials.homes.get(name, name)
            status = _STATUS_OF_END.get(end.status, "") if (end := trials.end(name)) else ""
            path = os.path.normpath(os.path.join(root, directory))
            files = tuple(own_files.get(name, ()))
            runs.append(Run(name, path, logs.hparams[name], status, logs=files))
    return [run for run in runs if matches(dict(run.flags))]


def _own_files(verdict: Verdict) -> dict[str, list[tuple[str, str]]]:
    """Return the event files of each trial whose directory holds others too, or only some of it."""
    trials, files = verdict.trials, dict[str, list[tuple[str, str]]]()
    for run in trials.moved:
        trial, _, is_final = trials.places[run]
        below = "" if run == trial else run.removeprefix(f"{trial}/") + "/"
        own = (verdict.catalog.files[number] for number in verdict.files.get(run, ()))
        files.setdefault(trial, []).extend((below + x.name, x.path) for x in own if not is_final)
    moved = [
        (run, x)
        for run, names in trials.moved.items()
        for x in names - {run}
        if not trials.places[run].is_final
    ]
    names = {trials.places[x].trial for pair in moved for x in pair if x in trials.places}
    return {name: files[name] for name in names}


@functools.lru_cache(maxsize=8)
def _logs_of(root: str) -> LiveLogs:
    return LiveLogs(report=lambda message: None)


def local_directory(logdir: Location) -> str:
    """Return an absolute path, refusing what can't be linked to or from."""
    given = location_text(logdir)
    if is_url(given) or os.path.isfile(given):
        raise InputError(
            "The monitor needs a local directory. For a file or a URL, use `tfevents board`."
        )
    return absolute(given)


def default_name(run: RunLike) -> str:
    """Return `<short id> <operation> <local start> <label>`, less the parts that a run lacks."""
    started = run.get("started")
    start = started and time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(started / MICROSECONDS))
    return _words(_short_id(run), _operation(run), start, run.get("label"))


def session_name(run: RunLike) -> str:
    """Return `<short id> <operation>`, which names the run's row."""
    batch = getattr(run, "batch_proto", None)
    operations = [_operation(each, packaged=True) for each in (batch, run) if each is not None]
    return _words(_short_id(run), "+".join(operations))


def _short_id(run: RunLike) -> str:
    # Only a hash is told apart by its first characters.
    whole = str(run.id)
    return getattr(run, "short_id", None) or (whole[:8] if _HASH.fullmatch(whole) else whole)


def _operation(run: RunLike, *, packaged: bool = False) -> str:
    if (opref := getattr(run, "opref", None)) is None:
        return ""
    name = ":".join(filter(None, (opref.model_name, opref.op_name)))
    return f"{opref.pkg_name}/{name}" if packaged and opref.pkg_type == "package" else name


def _words(*parts: object) -> str:
    return " ".join([str(part) for part in parts if part])
