"""reading scalars and hparams, checksums on"""

import warnings

import numpy as np
from tbparse import SummaryReader

from benchmarks import logs
from benchmarks.timing import best, compare, limit, peak_memory, rust_loader
from tfevents_py import Logdir, collect_events, read_hparams, read_scalars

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

    plain, resumed = (many_tags(scratch / str(back), back) for back in (0, 50))
    with warnings.catch_warnings(action="ignore"):
        ratio = best(lambda: read_scalars(resumed)) / best(lambda: read_scalars(plain))
    limit("a million points under 5,000 tags, after resume()", ratio, "x as long", 1.3)

    with Logdir(scratch / "large") as large:
        for start in range(0, 1_000_000, 1000):
            values = np.random.default_rng(start).random(1000)
            large.log_series(range(start, start + 1000), dict.fromkeys(logs.TAGS, values))
    setup = "import sys; from tfevents_py import read_scalars"
    action = "print(read_scalars(sys.argv[1]).memory_usage().sum())"
    peak, (result,) = peak_memory(setup, action, large.path)
    limit("peak memory, 10 million points", peak / int(result), "x the result", 3)


def many_tags(path, back):
    """Log 200 steps, and after 150 go `back` by some."""
    tags, rng = [f"layer{number}/grad" for number in range(5000)], np.random.default_rng(0)
    with Logdir(path) as logdir:
        for count in range(200):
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
    compare(what, ours, "Rust loader", rust_loader(path), 3)
    compare(what, ours, "tbparse", tbparse, 60)
    events = best(lambda: collect_events(path, type="scalar"))
    compare('collect_events(type="scalar"), the same', events, "tbparse", tbparse, 30)
