"""Trainings that log through the `TfeventsCallback` for Keras."""

import os
import pickle

from peers.jobs import fates, models


def on_torch():
    main("torch")


def on_tensorflow():
    main("tensorflow")


def main(backend):
    os.environ["KERAS_BACKEND"] = backend
    fates.block_tensorboard()
    import tfevents_py.integrations.keras  # noqa: F401

    fates.meet_every_fate(train, has_ranks=backend == "torch")


def train(directory, stop=None, resume=False):
    """A checkpoint after epoch 5, and a stop after epoch 8."""
    import keras

    from tfevents_py.integrations.keras import TfeventsCallback

    def before_epoch(epoch, logs):
        if epoch == 6:
            model.save(f"{directory}.keras")
        if stop and epoch == 9:
            stop()

    model = keras.saving.load_model(f"{directory}.keras") if resume else models.keras_model(0.1, 1)
    ours = TfeventsCallback(directory, {"lr": 0.1, "layers": [3, 1], "bias": True, "seed": 1})
    callbacks = [
        pickle.loads(pickle.dumps(ours)),
        keras.callbacks.LambdaCallback(on_epoch_begin=before_epoch),
    ]
    data = models.points()
    options = {"epochs": 12, "initial_epoch": 6 * resume, "verbose": 0}
    model.fit(*data, validation_data=data, callbacks=callbacks, **options)
    model.evaluate(*data, callbacks=callbacks, verbose=0)
