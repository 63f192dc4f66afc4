import subprocess
import sys
import textwrap

import pytest

_PRELUDE = """import os, signal, sys, threading, time
from tfevents_py import Logdir, local_logdir, log_event, with_logdir
"""


@pytest.fixture
def start():
    """Start a script in a new interpreter. Whatever still runs at the end is killed."""
    processes = []

    def start(script, *args):
        command = [sys.executable, "-c", _PRELUDE + textwrap.dedent(script), *map(str, args)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        processes.append(subprocess.Popen(command, text=True, **pipes))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.communicate()


@pytest.fixture
def run(start):
    """Run a script to its end, and return what it printed. A hang fails the test."""

    def run(script, *args, status=0):
        process = start(script, *args)
        printed, errors = process.communicate(timeout=120)
        assert process.returncode == status, errors
        assert status or not errors
        return printed

    return run
