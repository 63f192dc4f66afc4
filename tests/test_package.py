import pickle
import subprocess
import sys
from pathlib import Path

import pytest

import tfevents_py
from tfevents_py import LossyCastError, TfeventsError, TfeventsWarning, WriteError

LOGGING = """
from tfevents_py import log_event, log_hparams, with_logdir
with with_logdir("logs"):
    log_hparams(opt="adam", layers=[8])
    log_event(train={"loss": 0.1}, note="hi")
"""
READING = """
from tfevents_py import *
assert len(read_scalars("logs")) == len(read_trials("logs")) == 1
assert len(collect_events("logs")) == 5
"""
# What Windows lacks, as far as it can be taken away here.
NO_POSIX = """
import os, signal, sys, pandas
sys.modules.update(dict.fromkeys(["fcntl", "pwd", "resource", "termios", "pty"]))
for name in "fork register_at_fork pread pwrite writev fdatasync getuid O_CLOEXEC".split():
    delattr(os, name)
del signal.SIGKILL, signal.SIGHUP, signal.pthread_sigmask
"""


def modules_after(code):
    command = [sys.executable, "-c", f"{code}\nimport sys; print(*sys.modules)"]
    return set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())


def test_logging_loads_nothing_heavy():
    assert not modules_after(LOGGING) & {"numpy", "pandas", "PIL", "click", "hashlib", "fsspec"}


def test_local_reading_loads_no_optional_library():
    heavy = {"fsspec", "tensorboard", "tensorflow", "torch", "matplotlib", "openpyxl"}
    assert not modules_after(LOGGING + READING) & heavy


@pytest.mark.skipif(sys.platform != "linux", reason="it takes names away from Linux")
def test_the_main_job_needs_nothing_of_posix():
    assert "tfevents_py.tools.readers.collect_events" in modules_after(NO_POSIX + LOGGING + READING)


def test_every_error_and_warning_has_our_base():
    public = [getattr(tfevents_py, name) for name in tfevents_py.__all__]
    kinds = [kind for kind in public if isinstance(kind, type) and issubclass(kind, Exception)]
    assert len(kinds) > 10
    assert all(issubclass(kind, TfeventsError | TfeventsWarning) for kind in kinds)


def test_errors_survive_the_trip_from_a_worker():
    errors = LossyCastError("lost", "x", (1,)), WriteError(28, "full", "a/file")
    lossy, full = pickle.loads(pickle.dumps(errors))
    assert (str(lossy), lossy.positions, full.errno, full.filename) == ("lost", (1,), 28, "a/file")


def test_a_warning_points_at_the_users_line():
    with pytest.warns(TfeventsWarning) as caught:
        tfevents_py.log_event(h=tfevents_py.summary_histogram([float("nan")]))
    tfevents_py.log_event(x=1)
    with pytest.warns(TfeventsWarning) as more:
        tfevents_py.read_scalars("logs", tags=["x", "typo"])
    assert Path(caught[0].filename) == Path(more[0].filename) == Path(__file__)
