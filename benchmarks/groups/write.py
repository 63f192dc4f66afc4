"""time per scalar written, against other writers, their `close` included

The usual three write through TensorFlow's files where it is installed, which is faster, so the
fastest of them is timed both without it and with it.

The two quickest writers that we know, tboard and tuff-bird, each run in an environment that uv
makes for them (`pip install uv`). tboard's wheel is for Python 3.10, which uv finds or downloads.
If it can't, set PYTHON310 to such an interpreter. A peer that can't be had is skipped.
"""

import itertools
import os
import shutil
import subprocess
import sys
import sysconfig

import numpy as np

from benchmarks.logs import TAGS
from benchmarks.timing import best, compare, limit, python
from tfevents_py import SummaryWriter as OurWriter
from tfevents_py import log_event, log_hparams, log_series, with_logdir

CALLS = 50_000
# Setting a module to None makes it look uninstalled.
HIDE = "import sys; sys.modules.update(dict.fromkeys(sys.argv[2:]))\n"
OURS = "import tfevents_py as t; t.set_default_logdir(sys.argv[1]); t.log_event(loss=0.1)"
THEIRS = """from tensorboardX import SummaryWriter
with SummaryWriter(sys.argv[1]) as writer: writer.add_scalar("loss", 0.1, 0)"""
PEERS = f"""
import random, tensorboard.summary, tensorboardX, torch.utils.tensorboard
from benchmarks.timing import best
values = [random.random() for _ in range({CALLS})]
def write(make):
    writer = make(sys.argv[1] + str(random.random()))
    for step, x in enumerate(values):
        writer.add_scalar("loss", x, step)
    writer.close()
makers = torch.utils.tensorboard.SummaryWriter, tensorboardX.SummaryWriter
for make in *makers, tensorboard.summary.Writer:
    print(make.__module__.split(".")[0], best(lambda: write(make), 3) / len(values))
"""


# Each one's interpreter, its module, how to open it, and the method that ends its writing.
RIVALS = {
    "tboard==0.1.2": (os.environ.get("PYTHON310", "3.10"), "tboard", "EventWriter(path)", "flush"),
    "tuff-bird==0.2.1": (sys.executable, "tuffbird", "SummaryWriter(path, board=False)", "close"),
}
RIVAL = """
import random, sys, {module}
from benchmarks.timing import best
values = [random.random() for _ in range({calls})]
def write():
    path = sys.argv[1] + str(random.random())
    writer = {module}.{make}
    for step, x in enumerate(values):
        writer.add_scalar("loss", x, step)
    writer.{end}()
print(best(write, 9) / len(values))
"""


def rivals(path):
    """Yield the name and the time per scalar of each that can be had."""
    uv = shutil.which("uv", path=sysconfig.get_path("scripts")) or shutil.which("uv")
    for package, (interpreter, module, make, end) in RIVALS.items():
        name = package.partition("==")[0]
        if not uv:
            print(f"  skipped {name}: uv is not installed")
            continue
        code = RIVAL.format(module=module, calls=CALLS, make=make, end=end)
        options = ["--isolated", "--no-project", "--no-build", "--python", interpreter]
        command = [uv, "run", "--quiet", *options, "--with", package, "python", "-c", code, path]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            print(f"  skipped {name}: {' '.join(done.stderr.split())[-200:]}")
        else:
            yield name, float(done.stdout)


def fastest_peer(path, *hidden):
    lines = map(str.split, python(HIDE + PEERS, path, *hidden).splitlines())
    seconds, name = min((float(seconds), name) for name, seconds in lines)
    return name + " + TF" * (not hidden), seconds


def run(scratch):
    from torch.utils.tensorboard import SummaryWriter

    fresh = (str(scratch / str(number)) for number in itertools.count())
    array = np.random.default_rng(0).random(1_000_000)
    values, narrow = array[:CALLS].tolist(), list(array[:CALLS].astype(np.float32))
    rows = [dict(zip(TAGS, row, strict=True)) for row in array[:CALLS].reshape(-1, 10).tolist()]

    def single(numbers=values):
        for x in numbers:
            log_event(loss=x)

    def nested():
        for x in values:
            log_event(train={"loss": x})

    def ten():
        for row in rows:
            log_event(**row)

    def add_scalar():
        with OurWriter(next(fresh)) as writer:
            for step, x in enumerate(values):
                writer.add_scalar("loss", x, step)

    def per_scalar(action, count=CALLS, repeat=9):
        def in_logdir():
            with with_logdir(next(fresh)):
                action()

        return best(in_logdir, repeat) / count

    calls = {
        "log_event(loss=x)": single,
        'log_event(train={"loss": x})': nested,
        "log_event(loss=np.float32(x))": lambda: single(narrow),
        "add_scalar": add_scalar,
    }
    # In turns, so that a slow spell of the machine hits them all alike.
    rounds = [[per_scalar(action, repeat=1) for action in calls.values()] for _ in range(9)]
    times = dict(zip(calls, np.min(rounds, axis=0), strict=True))
    plain, *others, _ = times
    for what in others:
        limit(what, times[what] / times[plain], "x a plain float's time", 1.15)
    for rival in rivals(next(fresh)):
        for what in (plain, "add_scalar"):
            compare(what, times[what], *rival, 2)

    without_tf, with_tf = fastest_peer(next(fresh), "tensorflow"), fastest_peer(next(fresh))
    for what, seconds, goal in [
        (plain, times[plain], 15),
        ("ten scalars per call", per_scalar(ten), 20),
        ("log_series", per_scalar(lambda: log_series(range(len(array)), a=array), len(array)), 100),
    ]:
        compare(what, seconds, *without_tf, goal)
        compare(what, seconds, *with_tf)

    config = {f"setting{number}": [0.1, "adam", True][number % 3] for number in range(20)}

    def torch_trial():
        with SummaryWriter(next(fresh)) as writer:
            writer.add_hparams(config, {}, run_name=".")

    ours = per_scalar(lambda: log_hparams(config), 1)
    compare("a new run with twenty hparams", ours, "torch + TF", best(torch_trial, 9))

    # As installed, a package starts from bytecode.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    for what, hidden, goal in (("with", (), 10), ("without", ("torch",), 1)):
        ours, theirs = (
            best(lambda code=code, hidden=hidden: python(HIDE + code, next(fresh), *hidden))
            for code in (OURS, THEIRS)
        )
        compare(f"a process that logs one scalar, {what} torch", ours, "tensorboardX", theirs, goal)
