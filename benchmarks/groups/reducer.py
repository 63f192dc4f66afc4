"""the drop-in for tensorboard-reducer"""

import subprocess
import sys
from pathlib import Path

import numpy as np
import tensorboard_reducer as peer

from benchmarks import logs
from benchmarks.timing import best, compare
from tfevents_py import Logdir, reducer

OPS = ["mean", "std", "min", "max"]


def run(scratch):
    runs = write_runs(scratch / "long", 10, 10_000)
    size = "10 runs x 10 tags x 10,000 steps"
    assert reducer.load_tb_events(runs)[logs.TAGS[0]].shape == (10_000, 10)
    # First, so that the imports of the peer's first call aren't in the figure that has a goal.
    loading("200 runs x 10 tags x 50 steps", write_runs(scratch / "short", 200, 50), repeat=2)
    loading(size, runs, goal=40)

    def process(*command):
        program = Path(sys.executable).with_name(command[0])
        flags = ["-r", ",".join(OPS), "-f", "-o", scratch / command[0]]
        return lambda: subprocess.run(
            [program, *command[1:], *runs, *flags], check=True, capture_output=True
        )

    ours, theirs = best(process("tfevents", "reduce"), 3), best(process("tb-reducer"), 1)
    compare("the whole command on those, four ops to events", ours, "tb-reducer", theirs, 20)

    tables = reducer.load_tb_events(runs)
    ours, theirs = (best(lambda x=x: x.reduce_events(tables, OPS)) for x in (reducer, peer))
    compare("reduce_events on those, four ops", ours, "tb-reducer", theirs)


def loading(size, runs, goal=None, repeat=1):
    ours = best(lambda: reducer.load_tb_events(runs))
    theirs = best(lambda: peer.load_tb_events(runs), repeat)
    compare(f"load_tb_events, {size}", ours, "tb-reducer", theirs, goal)


def write_runs(path, runs, steps):
    """Write float32 values with the tags in turn, an event each, as PyTorch does."""
    for seed in range(runs):
        with Logdir(path / str(seed)) as logdir:
            for step, values in logs.curves(steps, seed=seed):
                for tag, x in values.items():
                    logdir.log_event({tag: float(np.float32(x))}, step=step)
    return [str(path / str(seed)) for seed in range(runs)]
