"""time per scalar written, against the fastest of three writers, their `close` included"""

import itertools
import os

import numpy as np

from benchmarks.logs import TAGS
from benchmarks.timing import best, compare, python
from tfevents_py import log_event, log_series, with_logdir

CALLS = 50_000
# Setting a module to None makes it look uninstalled.
HIDE = "import sys; sys.modules.update(dict.fromkeys(sys.argv[2:]))\n"
OURS = "import tfevents_py as t; t.set_default_logdir(sys.argv[1]); t.log_event(loss=0.1)"
THEIRS = """from tensorboardX import SummaryWriter
with SummaryWriter(sys.argv[1]) as writer: writer.add_scalar("loss", 0.1, 0)"""


def run(scratch):
    import tensorboard.summary
    import tensorboardX
    import torch.utils.tensorboard

    fresh = (str(scratch / str(number)) for number in itertools.count())
    array = np.random.default_rng(0).random(1_000_000)
    values = array[:CALLS].tolist()
    rows = [dict(zip(TAGS, row, strict=True)) for row in array[:CALLS].reshape(-1, 10).tolist()]

    def peer(make):
        writer = make(next(fresh))
        for step, x in enumerate(values):
            writer.add_scalar("loss", x, step)
        writer.close()

    def single():
        with with_logdir(next(fresh)):
            for x in values:
                log_event(loss=x)

    def nested():
        with with_logdir(next(fresh)):
            for x in values:
                log_event(train={"loss": x})

    def numpy_scalars(scalars=tuple(array[:CALLS].astype(np.float32))):  # noqa: B008
        with with_logdir(next(fresh)):
            for x in scalars:
                log_event(loss=x)

    def ten():
        with with_logdir(next(fresh)):
            for row in rows:
                log_event(**row)

    def series():
        with with_logdir(next(fresh)):
            log_series(range(len(array)), loss=array)

    peers = {
        "torch": torch.utils.tensorboard.SummaryWriter,
        "tensorboardX": tensorboardX.SummaryWriter,
        "tensorboard": tensorboard.summary.Writer,
    }
    timings = {name: best(lambda make=make: peer(make), 3) / CALLS for name, make in peers.items()}
    fastest = min(timings.items(), key=lambda item: item[1])
    compare("log_event(loss=x)", best(single, 9) / CALLS, *fastest, 10)
    compare("ten scalars per call", best(ten, 9) / CALLS, *fastest, 20)
    compare("log_series", best(series) / len(array), *fastest, 100)
    compare('log_event(train={"loss": x})', best(nested) / CALLS, *fastest)
    compare("log_event(loss=np.float32(x))", best(numpy_scalars) / CALLS, *fastest)

    # As installed, a package starts from bytecode.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    for what, hidden, goal in (("with", (), 10), ("without", ("torch",), 1)):
        ours, theirs = (
            best(lambda code=code, hidden=hidden: python(HIDE + code, next(fresh), *hidden))
            for code in (OURS, THEIRS)
        )
        compare(f"a process that logs one scalar, {what} torch", ours, "tensorboardX", theirs, goal)
