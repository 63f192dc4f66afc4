"""the runs monitor, on 1,000 runs"""

import itertools
import os
from unittest import mock

from benchmarks import logs
from benchmarks.timing import best, limit
from tfevents_py import read_trials
from tfevents_py.core.storage import EventFile
from tfevents_py.monitor import RunsMonitor, runs_in


def run(scratch):
    fresh = (scratch / f"mirror{number}" for number in itertools.count())
    for steps in (50, 500):
        sweep = logs.write_sweep(scratch / f"sweep{steps}", 1000, steps)
        first_pass(f"{steps} steps", sweep, fresh)

    monitor = RunsMonitor(made(next(fresh)), lambda: runs_in(sweep))
    monitor.run_once()
    idle(monitor.run_once)


def first_pass(what, sweep, fresh):
    runs = [run.replace(status="completed", started=1e15, stopped=2e15) for run in runs_in(sweep)]
    reading = best(lambda: read_trials(sweep))

    def mirror(path):
        RunsMonitor(made(path), lambda: runs).run_once()

    mirror(model := next(fresh))
    files = best(same_files(model, fresh))
    ratio = best(lambda: mirror(next(fresh))) / (2 * reading + files)
    limit(f"first pass, {what}", ratio, "x (2 read_trials + its files)", 1)


def same_files(model, fresh):
    """Return an action that only makes the directories, files and links of a finished mirror."""
    items = [
        (
            str(path.relative_to(model)),
            os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes(),
        )
        for path in sorted(model.rglob("*"))
    ]

    def make():
        root = made(next(fresh))
        for name, content in items:
            path = f"{root}/{name}"
            if isinstance(content, str):
                os.symlink(content, path)
            elif content:
                descriptor = os.open(path, os.O_WRONLY | os.O_CREAT)
                os.write(descriptor, content)
                os.close(descriptor)
            else:
                os.mkdir(path)

    return make


def idle(refresh):
    with mock.patch.object(EventFile, "read", autospec=True, side_effect=EventFile.read) as read:
        seconds = best(refresh)
    assert not read.called
    limit("a pass with no change (no log is read)", seconds * 1000, "ms")


def made(path):
    path.mkdir()
    return path
