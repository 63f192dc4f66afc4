"""other people's sweeps: config files, many tags and hparams, ragged steps, and the report"""

import warnings

import numpy as np
import yaml

from benchmarks import logs
from benchmarks.timing import best, limit, peak_memory
from tfevents_py import Logdir, aggregate, read_scalars, read_trials, write_report

POINT = 24  # bytes: a step, a value and a time
SETUP = """import sys, warnings
warnings.simplefilter("ignore")
from tfevents_py import *
from tfevents_py.cli import main
plot = lambda *words: main(["plot", *words, "-f", "-o", sys.argv[2] + ".png"], standalone_mode=False)
plot(sys.argv[2], "--color", "lr"), aggregate(sys.argv[2]), read_trials(sys.argv[2])"""


def run(scratch):
    config_files(scratch)
    memory(scratch)
    with warnings.catch_warnings(action="ignore"):
        ragged(scratch / "ragged")
    report(scratch)


def config_files(scratch):
    recorded, files = logs.write_sweep(scratch / "recorded", 2000, 50), []
    for trial in range(2000):
        path = scratch / "configs" / f"trial{trial:05}"
        logs.write_ours(path, 50, ("loss", "acc"), seed=trial)
        config = {
            f"part{a}": {f"key{b}": [a / 7, b, "text"][b % 3] for b in range(10)} for a in range(10)
        }
        config["part0"] |= {"key0": 0.1 / (1 + trial // 5), "key1": trial % 5}
        files.append(path / "config.yaml")
        files[-1].write_text(yaml.dump(config, Dumper=yaml.CDumper))
    parsing = best(lambda: [yaml.load(x.read_bytes(), yaml.CSafeLoader) for x in files], 3)
    allowed = parsing + best(lambda: read_trials(recorded), 3)
    ratio = best(lambda: read_trials(scratch / "configs"), 3) / allowed
    limit("read_trials, 2,000 YAML files of 100 keys", ratio, "x records plus libyaml", 1.3)


def write(path, trials, tags, steps, hparams=0):
    rng, shared = np.random.default_rng(0), {f"h{n}": n / 3 or "text" for n in range(hparams)}
    for trial in range(trials):
        with Logdir(path / f"trial{trial}") as logdir:
            logdir.log_hparams(shared, lr=0.1 / (1 + trial // 5), seed=trial % 5)
            logdir.log_series(range(steps), {f"tag{n}": rng.random(steps) for n in range(tags)})
    return path


def memory(scratch):
    warm = write(scratch / "warm", 2, 1, 2)
    cases = (
        ("one tag of 100", write(scratch / "tags", 20, 100, 10_000), 200_000),
        ("1,000 hparams", write(scratch / "hparams", 20, 1, 50_000, 1000), 1_000_000),
    )
    for name, path, points in cases:
        for what, action in {
            "read_scalars": "read_scalars(sys.argv[1], tags='tag0')",
            "read_trials": "read_trials(sys.argv[1], metrics='tag0')",
            "aggregate": "aggregate(sys.argv[1], tags='tag0')",
            "plot --color": "plot(sys.argv[1], '--tag', 'tag0', '--color', 'lr')",
        }.items():
            peak = peak_memory(SETUP, action, path, warm)[0]
            limit(f"{what}, {name}: peak memory", peak / points / POINT, "x the points", 3)


def ragged(path):
    rng = np.random.default_rng(0)
    for seed in range(1000):
        with Logdir(path / f"seed={seed}") as logdir:
            logdir.log_series(rng.integers(1, 2000, 1000).cumsum(), reward=rng.random(1000))
    ratio = best(lambda: aggregate(path, align="interpolate"), 3) / best(lambda: read_scalars(path))
    limit("aggregate, 1,000 runs with ragged steps", ratio, "x a read")


def report(scratch):
    path, page = write(scratch / "report", 200, 20, 10_000), scratch / "report.html"
    ours = best(lambda: write_report(path, page, overwrite=True), 2)
    what = "report, 200 runs x 20 tags x 10,000 steps"
    limit(what, ours / best(lambda: read_scalars(path), 2), "x a read", 10)
    limit(what, page.stat().st_size / 1e6, "MB", 5)
