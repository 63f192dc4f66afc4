"""The monitor: on each pass, bring a folder for each listed run up to date."""

import os
import threading
from collections.abc import Callable, Iterable
from functools import partial
from typing import Self

from tfevents_py.core.reading import Found, LiveLogs
from tfevents_py.core.storage import EventFile, Location, find_files
from tfevents_py.core.storage.locations import absolute
from tfevents_py.core.storage.names import UniqueNames, safe_name
from tfevents_py.errors import InputError, LogdirNotFoundError
from tfevents_py.monitor.plugin_records import plugin_frame
from tfevents_py.monitor.run_files import list_run
from tfevents_py.monitor.run_mirror import RunMirror, Scheme, Snapshot, clear_leftovers, log
from tfevents_py.monitor.runs import Run, RunLike, default_name, local_directory, session_name
from tfevents_py.monitor.scheme import hparams_of, metric_names, metrics_of, misfits
from tfevents_py.records import Experiment
from tfevents_py.records.base import number
from tfevents_py.tools.readers.infer_experiment import infer_experiment

MIN_INTERVAL = 5
_STOP_TIMEOUT = 5


class RunsMonitor(threading.Thread):
    """Mirror a changing list of runs into a directory, with their flags as hparams.

    Call `run_once` for one pass, or `start` and `stop` for a pass after every interval. As a
    context manager it makes one pass, and goes on in the background until the block ends.
    Messages go to the logger "tfevents_py.monitor".

    Args:
        logdir: An existing directory, for TensorBoard to read.
        list_runs_cb: Returns the runs: each a `Run`, or anything with its `id`, `dir`, `status`
            and `get`.
        interval: Seconds between passes: 5, or more.
        log_images: Show the pictures in the runs' directories.
        log_hparams: Show the runs in the HParams tab.
        run_name_cb: Returns the name of a run's folder.

    Attributes:
        experiment: The scheme, inferred from the first runs listed and then frozen.

    >>> import os
    >>> with with_logdir("logs/a"):
    ...     summary = log_hparams(lr=0.1)
    >>> os.mkdir("mirror")
    >>> from tfevents_py.monitor import runs_in
    >>> with RunsMonitor("mirror", lambda: runs_in("logs")):
    ...     os.listdir("mirror")
    ['a']
    """

    def __init__(
        self,
        logdir: Location,
        list_runs_cb: Callable[[], Iterable[RunLike]],
        interval: float | None = None,
        log_images: bool = True,
        log_hparams: bool = True,
        run_name_cb: Callable[..., str] | None = None,
    ) -> None:
        super().__init__(name="RunsMonitor", daemon=False)
        self.interval = number(interval or MIN_INTERVAL, "interval")
        if not self.interval >= MIN_INTERVAL:
            raise InputError(f"interval {interval} is too low - must be at least {MIN_INTERVAL}")
        self.logdir, self.list_runs_cb = logdir, list_runs_cb
        self.log_images, self.log_hparams = log_images, log_hparams
        self.run_name_cb = run_name_cb or default_name
        self.experiment: Experiment | None = None
        self._root = local_directory(logdir)
        self._logs = LiveLogs(resume="all", on_damage="ignore", report=log.debug)
        self._mirrors: dict[str, RunMirror] = {}
        self._scheme: Scheme | None = None
        self._checked: tuple[set[str], list[str]] = set(), []  # run ids, and their warnings
        self._reported: set[str] = set()
        self._passing, self._stopping = threading.Lock(), threading.Event()

    def run_once(self, exit_on_error: bool = False) -> None:
        """Make one pass. A `SystemExit` from the callback is logged, unless `exit_on_error`."""
        with self._passing:
            log.debug("Refreshing runs")
            try:
                runs = {run.id: run for run in self.list_runs_cb()}
            except SystemExit as error:
                if exit_on_error:
                    raise
                log.error("An error occurred while reading runs: %s", error)
                return
            if not os.path.isdir(self._root):
                raise LogdirNotFoundError(
                    f"There is no directory {self._root!r} to mirror the runs into. Make it first."
                )
            snapshots = self._look_at(runs)
            self._delete_stale(runs, snapshots)
            if self.log_hparams:
                self._read_metrics(snapshots)
                self._check_scheme(snapshots)
            self._refresh(snapshots)

    def run(self) -> None:
        while not self._stopping.wait(min(self.interval, threading.TIMEOUT_MAX)):
            try:
                self.run_once()
            except Exception as error:
                self._report(f"error refreshing runs: {error!r}")

    def stop(self) -> None:
        """End the passes, waiting up to 5 seconds for one under way. The mirror stays."""
        self._stopping.set()
        if self.is_alive() and threading.current_thread() is not self:
            self.join(_STOP_TIMEOUT)

    def __enter__(self) -> Self:
        self.run_once(exit_on_error=True)
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _look_at(self, runs: dict[str, RunLike]) -> dict[str, Snapshot]:
        roots = {key: absolute(run.dir) for key, run in runs.items()}
        foreign, sessions = {self._root, *roots.values()}, UniqueNames()
        own, inside = {each.name for each in self._mirrors.values()}, self._root + os.sep
        snapshots = {}
        for key, run in runs.items():
            root = roots[key]
            if root.startswith(inside) and root[len(inside) :].split(os.sep)[0] in own:
                continue  # The mirror lies among the runs, and was listed with them.
            try:
                name, session = safe_name(self.run_name_cb(run)), sessions.claim(session_name(run))
                listing = list_run(root, foreign, partial(self._report_run, key))
                if isinstance(run, Run) and run.logs:
                    listing.events = {name: find_files(path)[0] for name, path in run.logs}
                snapshots[key] = Snapshot(run, root, name, session, hparams_of(run), listing)
            except Exception as error:  # A run's attributes are its owner's code and files.
                self._report_run(key, repr(error))
        return snapshots

    def _delete_stale(self, runs: dict[str, RunLike], snapshots: dict[str, Snapshot]) -> None:
        for key, mirror in list(self._mirrors.items()):
            is_renamed = key in snapshots and snapshots[key].name != mirror.wanted_name
            if key not in runs or is_renamed or not os.path.isdir(mirror.folder.path):
                log.debug("Deleting run %r", mirror.name)
                del self._mirrors[key]
                try:
                    mirror.folder.delete()
                except OSError as error:
                    self._report(f"error deleting run {mirror.name!r}: {error}")

    def _read_metrics(self, snapshots: dict[str, Snapshot]) -> None:
        files: dict[str, EventFile] = {}
        for key, now in snapshots.items():
            for name, file in now.listing.events.items():
                file.run = f"{key}\0{name.rpartition('/')[0]}"
                files |= {} if name.endswith(".attrs") else {file.path: file}
        self._logs.refresh(Found(list(files.values())))
        catalog = self._logs.catalog
        for damage in {stretch.file: stretch for stretch in reversed(catalog.damage)}.values():
            self._report(f"error reading {damage.file!r} at byte {damage.offset}: {damage.cause}")
        for key, now in snapshots.items():
            for name, file in now.listing.events.items():
                labels = catalog.tags(file.run) if file.run in catalog.runs else ()
                now.tags[name.rpartition("/")[0]] = {x.tag for x in labels if x.is_scalar}
            try:
                now.metrics = metrics_of(now.run, now.tags)
            except Exception as error:
                self._report_run(key, repr(error))

    def _check_scheme(self, snapshots: dict[str, Snapshot]) -> None:
        hparams = [now.hparams for now in snapshots.values()]
        metrics = set().union(*(now.metrics for now in snapshots.values()))
        if self.experiment:
            ids, warnings = set(snapshots), misfits(self.experiment, hparams, metrics)
            for warning in warnings:
                if ids != self._checked[0] or warning not in self._checked[1]:
                    log.warning("%s", warning)
            self._checked = ids, warnings
        elif snapshots:
            self.experiment = infer_experiment(hparams, metrics)
            names = [info.name for info in self.experiment.hparam_infos]
            description = f"hparam experiment: hparams={names} metrics={metric_names(metrics)}"
            self._scheme = Scheme(plugin_frame(self.experiment), description)

    def _refresh(self, snapshots: dict[str, Snapshot]) -> None:
        names = UniqueNames(mirror.name for mirror in self._mirrors.values())
        for key, now in snapshots.items():
            try:
                if key not in self._mirrors:
                    self._mirrors[key] = self._new_mirror(now, names)
                self._mirrors[key].refresh(now, self._scheme, self.log_images, self._report)
            except Exception as error:
                self._report(f"error mirroring run {key!r}: {error!r}")

    def _new_mirror(self, now: Snapshot, names: UniqueNames) -> RunMirror:
        def is_free(name: str) -> bool:
            path = f"{self._root}{os.sep}{name}"
            return path != now.root and clear_leftovers(path, now.root)

        return RunMirror(self._root, now.name, names.claim(now.name, is_free))

    def _report_run(self, key: str, problem: str) -> None:
        self._report(f"error reading run {key!r}: {problem}")

    def _report(self, message: str) -> None:
        """Log an error, unless it has been logged before."""
        if message not in self._reported:
            self._reported.add(message)
            log.error("%s", message)
