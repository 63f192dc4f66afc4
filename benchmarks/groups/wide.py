"""every function and command on inputs of unusual shapes, and again at ten times the size

Each line gives the time on the larger input, how many times longer that is than on the smaller,
and where a peer does the same job, how many times faster we are on the smaller and the larger.
"""

import io
import itertools
import os
import shutil
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import yaml
from click.testing import CliRunner
from tbparse import SummaryReader
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import RecordWriter
from torch.utils.tensorboard import SummaryWriter

import tfevents_py as t
from benchmarks import logs
from benchmarks.timing import best, duration, rust_loader
from tfevents_py.board import Board
from tfevents_py.cli import main


def tiny_runs(path, size):
    logs.write_sweep(path, 1000 * size, 3)


def many_tags(path, size):
    tags = [f"layer{index % 50}/{'w' * (index % 17)}/{index}" for index in range(200 * size)]
    logs.write_sweep(path, 1, 100, tags)


def merged_events(path, size):
    """As TensorFlow 1 writes: every tag of a step in one event."""
    logs.write_sweep(path, 1, 0)
    with open(next(path.iterdir()) / "events.out.tfevents.merged", "wb") as file:
        for step, values in logs.curves(4000 * size):
            summary = {"value": [{"tag": tag, "simple_value": x} for tag, x in values.items()]}
            RecordWriter(file).write(
                Event(wall_time=1e9, step=step, summary=summary).SerializeToString()
            )


def media(path, size):
    rng = np.random.default_rng(0)
    with t.Logdir(path / "run") as logdir:
        logdir.log_hparams(lr=0.1)
        image = t.summary_image(rng.random((32, 32, 3)))
        for step, values in logs.curves(1000 * size):
            histogram = t.summary_histogram(rng.normal(size=50))
            logdir.log_event(values, weights=histogram, note=f"step {step}" * (step % 9))
            if step % 10 == 0:
                logdir.log_event(image=image)


def restarts(path, size):
    """One run in many files, each of which repeats some steps."""
    for number in range(100 * size):
        with t.Logdir(path.with_name(f"{path.name}-{number}")) as logdir:
            logdir.log_hparams(lr=0.1)
            logdir.log_series(range(40 * number, 40 * number + 50), dict.fromkeys(logs.TAGS, 0.5))
        shutil.copytree(logdir, path / "run", dirs_exist_ok=True)


def config_files(path, size):
    """A sweep with no hparams records: a Hydra config above each run, and the seed in its name."""
    for trial in range(100 * size):
        folder = path / f"setting{trial // 4}" / f"seed={trial % 4}"
        logs.write_ours(folder / "tb", 30, ("loss", "acc"), seed=trial)
        config = {"model": {f"layer{x}": {"width": [x, 8]} for x in range(20)}, "lr": trial // 4}
        (folder / ".hydra").mkdir()
        (folder / ".hydra/config.yaml").write_text(yaml.dump(config))


def corpus(path, size):
    for copy in range(size):
        shutil.copytree(
            os.environ["TFEVENTS_CORPUS"], path / str(copy), copy_function=shutil.copyfile
        )


def command(*args):
    result = CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False)
    assert "Error:" not in result.stderr, result.stderr


def load_board(path):
    with Board(path, arguments=["--port=0"]):
        pass


def writing_jobs(size):
    """Return each job by name, with what torch's writer does for it."""
    rng = np.random.default_rng(0)
    tags = {f"layer{index}/norm": index / 7 for index in range(200 * size)}
    runs = {f"run{index}": {"loss": index / 7} for index in range(20 * size)}
    values, pixels = rng.uniform(-1, 1, 10_000 * size), rng.random((32 * size, 32, 3))
    text, config = "Some **text**. " * 100 * size, dict(list(tags.items())[: 20 * size])
    return {
        "log_event, many tags": (
            lambda: t.log_event(tags),
            lambda writer: [writer.add_scalar(*item) for item in tags.items()],
        ),
        "log_event, many runs": (
            lambda: t.log_event(runs),
            lambda writer: writer.add_scalars("loss", dict.fromkeys(runs, 0.1)),
        ),
        "log_series": (
            lambda: t.log_series(range(100 * size), a=values[: 100 * size]),
            lambda writer: [writer.add_scalar("a", x) for x in values[: 100 * size]],
        ),
        "log_hparams": (
            lambda: t.log_hparams(config),
            lambda x: x.add_hparams(config, {}, run_name="."),
        ),
        "text": (lambda: t.log_event(a=text), lambda writer: writer.add_text("a", text)),
        "summary_histogram": (
            lambda: t.log_event(a=t.summary_histogram(values)),
            lambda writer: writer.add_histogram("a", values),
        ),
        "summary_image": (
            lambda: t.log_event(a=t.summary_image(pixels)),
            lambda writer: writer.add_image("a", pixels, dataformats="HWC"),
        ),
        "summary_audio": (
            lambda: t.log_event(a=t.summary_audio(values)),
            lambda writer: writer.add_audio("a", values),
        ),
    }


def time_writing(size, fresh):
    """Return the time of ten calls of each job, and torch's."""

    def ours(job):
        with t.with_logdir(next(fresh)):
            for _ in range(10):
                job()

    def theirs(job):
        with SummaryWriter(str(next(fresh))) as writer:
            for _ in range(10):
                job(writer)

    return {
        name: (best(partial(ours, job), 3), best(partial(theirs, peer), 3), "torch")
        for name, (job, peer) in writing_jobs(size).items()
    }


def time_reading(path, fresh):
    """Return the time of each job, and its peer's."""
    peers = {
        "Rust loader": rust_loader(path, 2),
        "tbparse": best(lambda: SummaryReader(str(path)).scalars, 1),
    }
    return {
        name: (best(job, 2), peers.get(peer), peer)
        for name, (job, peer) in jobs(path, fresh).items()
    }


def report(title, small, large):
    print(f"  {title}")
    for name, (seconds, peer_seconds, peer) in large.items():
        line = f"    {name:<26}{duration(seconds):>9} {seconds / small[name][0]:5.1f}x longer"
        if peer:
            ratios = small[name][1] / small[name][0], peer_seconds / seconds
            line += " {:6.1f}x {:6.1f}x {}".format(*ratios, peer) + "  BEHIND" * (min(ratios) < 1)
        print(line, flush=True)


def jobs(path, fresh):
    """Return each job by name, with the peer that does the same."""
    table = t.read_scalars(path)
    tag = table["tag"].iloc[0]
    metric = t.read_trials(path).columns[-1]
    few = table[table["run"].isin(table["run"].unique()[:20]) & (table["tag"] == tag)]
    return {
        "read_scalars": (lambda: t.read_scalars(path), "Rust loader"),
        "SummaryReader.scalars": (lambda: t.SummaryReader(path).scalars, "tbparse"),
        "collect_events": (lambda: t.collect_events(path, type="summary"), "tbparse"),
        "read_hparams": (lambda: t.read_hparams(path), "tbparse"),
        "read_sessions": (lambda: t.read_sessions(path), "tbparse"),
        "read_experiment": (lambda: t.read_experiment(path), None),
        "read_trials": (lambda: t.read_trials(path), "tbparse"),
        "read_trials, at_min": (lambda: t.read_trials(path, at_min=metric), None),
        "write_report": (lambda: t.write_report(path, f"{next(fresh)}.html"), None),
        "Board, its first load": (lambda: load_board(path), None),
        "aggregate": (lambda: t.aggregate(path, by=()), None),
        "to_wide, add_hparams": (lambda: t.add_hparams(t.to_wide(few), path), None),
        "plot_scalars": (lambda: t.plot_scalars(few).savefig(io.BytesIO()), None),
        "events_logdir, value": (lambda: t.value(list(t.events_logdir(path)), as_list=True), None),
        "follow_scalars": (lambda: next(t.follow_scalars(path)), "tbparse"),
        "tfevents ls": (lambda: command("ls", path), "tbparse"),
        "tfevents trials": (lambda: command("trials", path), "tbparse"),
        "tfevents trials --at-min": (
            lambda: command("trials", path, "--at-min", metric, "--top", 10),
            None,
        ),
        "tfevents report": (lambda: command("report", path, "-o", f"{next(fresh)}.html"), None),
        "tfevents aggregate": (
            lambda: command("aggregate", path, "--by", "", "-o", f"{next(fresh)}.parquet"),
            None,
        ),
        "tfevents aggregate, logs": (
            lambda: command("aggregate", path, "--by", "", "--tag", metric, "-o", next(fresh)),
            None,
        ),
        "tfevents plot": (
            lambda: command("plot", path, "--tag", tag, "-o", f"{next(fresh)}.png"),
            None,
        ),
        "tfevents export": (lambda: command("export", path), None),
        "tfevents export --media": (lambda: command("export", path, "--media", next(fresh)), None),
        "tfevents check": (lambda: command("check", path), "Rust loader"),
        "tfevents rewrite": (lambda: command("rewrite", path, next(fresh)), None),
    }


def run(scratch):
    warnings.simplefilter("ignore")
    fresh = (scratch / f"output{number}" for number in itertools.count())
    shapes = [tiny_runs, many_tags, merged_events, media, restarts, config_files]
    if Path(os.environ.get("TFEVENTS_CORPUS", ""), "expected.json").exists():
        shapes.append(corpus)
    report("writing", time_writing(1, fresh), time_writing(10, fresh))
    for shape in shapes:
        timings = []
        for size in (1, 10):
            shape(path := scratch / f"{shape.__name__}{size}", size)
            timings.append(time_reading(path, fresh))
        report(shape.__name__.replace("_", " "), *timings)
