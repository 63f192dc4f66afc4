"""time per call of each framework's logger, against the framework's own, `close` included

The hooks are called directly, since a training step would hide them.
"""

import itertools
import os
from functools import partial

os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_DISABLE_TELEMETRY="1")

import keras
import transformers
from accelerate import PartialState
from accelerate.tracking import TensorBoardTracker
from lightning.pytorch.loggers import TensorBoardLogger
from stable_baselines3.common.logger import TensorBoardOutputFormat
from transformers.integrations import TensorBoardCallback

from benchmarks.timing import best, compare
from tfevents_py.integrations.accelerate import TfeventsTracker
from tfevents_py.integrations.keras import TfeventsCallback as KerasCallback
from tfevents_py.integrations.lightning import TfeventsLogger
from tfevents_py.integrations.sb3 import TfeventsOutput
from tfevents_py.integrations.transformers import TfeventsCallback

CALLS = 50


def with_lightning(kind, path, metrics):
    logger = kind(path)
    for step in range(CALLS):
        logger.log_metrics(metrics, step)
    logger.finalize("success")


def with_accelerate(kind, path, metrics):
    PartialState()
    tracker = kind("run", path)
    tracker.start()
    for step in range(CALLS):
        tracker.log(metrics, step)
    tracker.finish()


def with_sb3(kind, path, metrics):
    output, excluded = kind(path), dict.fromkeys(metrics, ())
    for step in range(CALLS):
        output.write(metrics, excluded, step)
    output.close()


def with_transformers(kind, path, metrics):
    os.environ["TENSORBOARD_LOGGING_DIR"] = path
    callback, state = kind(), transformers.TrainerState()
    hook = transformers.TrainingArguments(path, report_to=[]), state, transformers.TrainerControl()
    callback.on_train_begin(*hook)
    for state.global_step in range(CALLS):
        callback.on_log(*hook, logs=metrics)
    callback.on_train_end(*hook)


def with_keras(model, kind, path, metrics):
    callback = kind(path)
    callback.set_model(model)
    callback.on_train_begin()
    for epoch in range(CALLS):
        callback.on_epoch_begin(epoch)
        callback.on_epoch_end(epoch, metrics)
    callback.on_train_end()


def run(scratch):
    fresh = (str(scratch / str(number)) for number in itertools.count())
    model = keras.Sequential([keras.Input([1]), keras.layers.Dense(1)])
    model.compile("sgd", "mse")
    own_keras = partial(keras.callbacks.TensorBoard, write_graph=False)
    for name, job, *kinds in [
        ("Lightning", with_lightning, TfeventsLogger, TensorBoardLogger),
        ("accelerate", with_accelerate, TfeventsTracker, TensorBoardTracker),
        ("stable-baselines3", with_sb3, TfeventsOutput, TensorBoardOutputFormat),
        ("transformers", with_transformers, TfeventsCallback, TensorBoardCallback),
        ("Keras", partial(with_keras, model), KerasCallback, own_keras),
    ]:
        for count in (3, 30, 300):
            metrics = {f"metric{number}": number / 7 for number in range(count)}
            ours, theirs = (
                best(lambda job=job, kind=kind, x=metrics: job(kind, next(fresh), x), 3) / CALLS
                for kind in kinds
            )
            compare(f"{name}, {count} metrics", ours, "its own", theirs, 2)
