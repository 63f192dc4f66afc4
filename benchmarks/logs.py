"""Logs to read in benchmarks."""

import numpy as np

from tfevents_py import Logdir

NAMES = ("loss", "acc", "f1", "grad_norm", "lr")
TAGS = [f"{split}/{name}" for split in ("train", "valid") for name in NAMES]


def curves(steps, tags=TAGS, seed=0):
    """Yield each step with a value for each tag."""
    rows = np.random.default_rng(seed).random((steps, len(tags))).tolist()
    return ((step, dict(zip(tags, row, strict=True))) for step, row in enumerate(rows))


def write_ours(path, steps, tags=TAGS, seed=0):
    with Logdir(path) as logdir:
        for step, values in curves(steps, tags, seed):
            logdir.log_event(step=step, **values)
    return path


def write_long(path, steps):
    random = np.random.default_rng(0)
    with Logdir(path) as logdir:
        for first in range(0, steps, 1000):
            values = {tag: random.random(1000) for tag in TAGS}
            logdir.log_series(range(first, first + 1000), **values)
    return path


def write_torch(path, steps, tags=TAGS, seed=0):
    from torch.utils.tensorboard import SummaryWriter

    with SummaryWriter(str(path), max_queue=10_000) as writer:
        for step, values in curves(steps, tags, seed):
            for tag, x in values.items():
                writer.add_scalar(tag, x, step)
    return path


def write_tensorflow(path, steps, tags=TAGS):
    import tensorflow as tf

    writer = tf.summary.create_file_writer(str(path), max_queue=10_000)

    @tf.function
    def loop():
        with writer.as_default():
            for step in tf.range(steps, dtype=tf.int64):
                for tag in tags:
                    tf.summary.scalar(tag, tf.random.uniform(()), step=step)

    loop()
    writer.close()
    return path


def write_sweep(path, trials, steps, tags=("loss", "acc")):
    """Write trials that differ in `lr` and `opt`, five seeds of each."""
    for trial in range(trials):
        with Logdir(path / f"trial{trial:05}") as logdir:
            setting, seed = divmod(trial, 5)
            logdir.log_hparams(
                lr=0.1 / (1 + setting // 2), opt=["adam", "sgd"][setting % 2], seed=seed
            )
        write_ours(logdir.path, steps, tags, seed=trial)
    return path
