"""time per scalar written, against the fastest of three writers, their `close` included

The peers write through TensorFlow's files where it is installed, which is faster, so they are
timed both without it and with it.
"""

import itertools
import os

import numpy as np

from benchmarks.logs import TAGS
from benchmarks.timing import best, compare, python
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

    def per_scalar(action, count=CALLS):
        def in_logdir():
            with with_logdir(next(fresh)):
                action()

        return best(in_logdir, 9) / count

    peers = fastest_peer(next(fresh), "tensorflow"), fastest_peer(next(fresh))
    for what, seconds, goal in [
        ("log_event(loss=x)", per_scalar(single), 10),
        ("ten scalars per call", per_scalar(ten), 20),
        ("log_series", per_scalar(lambda: log_series(range(len(array)), a=array), len(array)), 100),
        ('log_event(train={"loss": x})', per_scalar(nested), None),
        ("log_event(loss=np.float32(x))", per_scalar(lambda: single(narrow)), None),
    ]:
        for peer in peers:
            compare(what, seconds, *peer, goal)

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
