"""our SummaryReader against tbparse's, from construction to a table"""

import warnings

import numpy as np
import tbparse
from torch.utils.tensorboard import SummaryWriter

from benchmarks import logs
from benchmarks.timing import best, compare, limit, peak_memory
from tfevents_py import Logdir, summary_image
from tfevents_py.tbparse import SummaryReader


def race(what, path, tables, goal=None, **options):
    sizes = []

    def read(reader_class):
        reader = reader_class(str(path), **options)
        sizes.append([reader.get_events(table).shape for table in tables.split()])

    ours, theirs = best(lambda: read(SummaryReader)), best(lambda: read(tbparse.SummaryReader), 1)
    assert sizes[0] == sizes[-1], sizes
    compare(what, ours, "tbparse", theirs, goal)


def run(scratch):
    warnings.filterwarnings("ignore", module="tbparse")
    million = logs.write_ours(scratch / "million", 100_000)
    race(".scalars, a million points", million, "scalars", 40)
    race(".scalars, the same pivoted", million, "scalars", 40, pivot=True)
    tensors = logs.write_tensorflow(scratch / "tensors", 20_000)
    race(".tensors, 200,000 TF2 scalars", tensors, "tensors")

    sweep, by_run = logs.write_sweep(scratch / "sweep", 2000, 10), {"extra_columns": {"dir_name"}}
    race(".scalars + .hparams, 2,000 tiny runs", sweep, "scalars hparams", **by_run)
    race(".scalars, one run of 20 points", sweep / "trial00000", "scalars")

    rng = np.random.default_rng(0)
    for what, table, count, goal, method, make in [
        ("with torch's buckets", "histograms", 2000, 5, "add_histogram", rng.normal),
        ("64x64 images", "images", 1000, None, "add_image", lambda size: rng.random((3, 64, 64))),
        ("texts", "text", 20_000, None, "add_text", lambda size: f"Epoch {rng.random()} done."),
    ]:
        with SummaryWriter(str(scratch / table), max_queue=10_000) as writer:
            for step in range(count):
                getattr(writer, method)(f"layer{step % 10}", make(size=1000), step // 10)
        race(f".{table}, {count:,} {what}", scratch / table, table, goal)
    with SummaryWriter(str(scratch / "coarse"), max_queue=10_000) as writer:
        for step in range(10_000):
            writer.add_histogram(f"layer{step % 10}", rng.normal(size=100), step // 10, bins=30)
    race(".histograms, 10,000 with 30 buckets", scratch / "coarse", "histograms", 6)

    image = summary_image(rng.integers(0, 256, (512, 512, 3), "u1"))
    with Logdir(scratch / "pictures") as logdir:
        for step in range(2600):
            logdir.log_event(loss=step, shot=image)
    setup = "import sys; from tfevents_py import SummaryReader"
    peak, _ = peak_memory(setup, "SummaryReader(sys.argv[1]).scalars", logdir.path)
    limit(".scalars beside 2 GB of images, peak memory", peak / 1e6, "MB", 100)
