"""reading scalars and hparams, checksums on"""

import warnings
from functools import partial

import numpy as np
from tbparse import SummaryReader

from benchmarks import logs
from benchmarks.timing import best, compare, limit, peak_memory, rust_loader
from tfevents_py import (
    Logdir,
    check_logdir,
    collect_events,
    events_logdir,
    read_hparams,
    read_scalars,
    write_table,
)

WRITERS = {"torch": logs.write_torch, "TF2": logs.write_tensorflow, "our own": logs.write_ours}


def run(scratch):
    for name, write in WRITERS.items():
        million(name, write(scratch / name, 100_000))

    sweep = str(logs.write_sweep(scratch / "sweep", 2000, 50))

    def with_tbparse():
        reader = SummaryReader(sweep, extra_columns={"dir_name"})
        return reader.scalars, reader.hparams

    ours = best(lambda: (read_scalars(sweep), read_hparams(sweep)))
    compare("read_scalars + read_hparams, 2,000 runs", ours, "tbparse", best(with_tbparse, 2), 40)

    few, plain, resumed = scratch / "our own", *(many_tags(scratch / str(x), x) for x in (0, 50))
    with warnings.catch_warnings(action="ignore"):
        ratio = best(lambda: read_scalars(resumed)) / best(lambda: read_scalars(plain))
    limit("a million points under 5,000 tags, after resume()", ratio, "x as long", 1.3)
    for job in (read_scalars, check_logdir):
        ratio = best(partial(job, plain)) / best(partial(job, few))
        limit(f"{job.__name__}, 5,000 tags against 10", ratio, "x as long", 1.5)

    reading = best(lambda: read_scalars(few), 9)
    export = best(lambda: write_table(read_scalars(few), scratch / "out.csv", overwrite=True))
    limit("a million points to CSV", export / reading, "x read_scalars", 3)
    iterating = best(lambda: sum(1 for _ in events_logdir(few)), 3)
    limit("iterating events_logdir", iterating / reading, "x read_scalars", 15)

    setup = "import sys; from tfevents_py import read_scalars"
    action = "print(read_scalars(sys.argv[1]).memory_usage().sum())"
    for what, path in {
        "10": logs.write_long(scratch / "long", 1_000_000),
        "5,000": many_tags(scratch / "broad", 0, 2000),
    }.items():
        peak, (result,) = peak_memory(setup, action, path)
        limit(
            f"peak memory, 10 million points, {what} tags", peak / int(result), "x the result", 1.6
        )


def many_tags(path, back, steps=200):
    """Log some steps, and after 150 go `back` by some."""
    tags, rng = [f"layer{number}/grad" for number in range(5000)], np.random.default_rng(0)
    with Logdir(path) as logdir:
        for count in range(steps):
            if count == 150 and back:
                logdir.resume(count - back)
            logdir.log_event(dict(zip(tags, rng.random(len(tags)).tolist(), strict=True)))
    return path


def million(name, path):
    assert len(read_scalars(path)) == 1_000_000
    table = "tensors" if name == "TF2" else "scalars"
    ours = best(lambda: read_scalars(path), 9)
    tbparse = best(lambda: getattr(SummaryReader(str(path)), table), 2)
    what = f"read_scalars, a million {name} points"
    compare(what, ours, "Rust loader", rust_loader(path), 12)
    compare(what, ours, "tbparse", tbparse, 150)
    events = best(lambda: collect_events(path, type="scalar"))
    compare('collect_events(type="scalar"), the same', events, "tbparse", tbparse, 30)
