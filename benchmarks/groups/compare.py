"""trials, seeds, following and workers"""

from concurrent.futures import ProcessPoolExecutor

import numpy as np
from tbparse import SummaryReader

from benchmarks import logs
from benchmarks.timing import best, compare, limit
from tfevents_py import Logdir, aggregate, collect_events, events_logdir, read_scalars, read_trials


def run(scratch):
    sweep = str(logs.write_sweep(scratch / "sweep", 2000, 50))

    def with_tbparse():
        reader = SummaryReader(sweep, extra_columns={"dir_name"})
        return reader.hparams, reader.scalars

    ours = best(lambda: read_trials(sweep))
    compare("read_trials, 2,000 trials", ours, "tbparse", best(with_tbparse, 2), 20)
    connection = events_logdir(sweep)
    collect_events(connection)
    limit("an idle poll of those 2,000 runs", 1e3 * best(lambda: collect_events(connection)), "ms")

    short, long = (write_runs(scratch / str(steps), 1000, steps) for steps in (1000, 10_000))
    for align in ("exact", "interpolate"):
        small, large = (best(lambda p=p, a=align: aggregate(p, align=a), 3) for p in (short, long))
        limit(f"aggregate {align}, 1,000 trials, 1e6 points", small, "s")
        limit("with ten times the points", large / small, "x as long", 11)

    large = write_runs(scratch / "large", 200, 100_000)
    for read in (read_scalars, read_trials, aggregate):
        timings = []
        for workers in (2, 1):
            with ProcessPoolExecutor(workers) as pool:
                timings.append(best(lambda read=read, pool=pool: read(large, executor=pool), 3))
        what = f"{read.__name__}, 200 runs of 1e5 points, 2 workers"
        compare(what, timings[0], "one worker", timings[1], 1.5)
        compare(what, timings[0], "no executor", best(lambda read=read: read(large), 3))


def write_runs(path, trials, steps):
    rng = np.random.default_rng(0)
    for trial in range(trials):
        with Logdir(path / f"{trial:04}") as logdir:
            logdir.log_hparams(lr=trial // 5, seed=trial % 5)
            logdir.log_series(range(steps), loss=rng.random(steps))
    return path
