"""Each framework's own logger, with our `SummaryWriter` in the place of the one that it imports."""

import os
import sys

from peers.jobs import models, with_sb3


def main():
    # Where Keras finds TensorFlow, it uses no SummaryWriter.
    os.environ["KERAS_BACKEND"], sys.modules["tensorflow"] = "torch", None
    import tensorboardX
    import torch.utils.tensorboard

    from tfevents_py import SummaryWriter

    torch.utils.tensorboard.SummaryWriter = tensorboardX.SummaryWriter = SummaryWriter
    for job in (lightning, transformers, accelerate, sb3, keras):
        job(job.__name__)


def lightning(directory):
    from lightning.pytorch.loggers import TensorBoardLogger

    trainer = models.lightning_trainer(logger=TensorBoardLogger(directory), max_epochs=2)
    trainer.fit(models.lightning_module(lr=0.1, seed=1))


def transformers(directory):
    trainer = models.transformers_trainer(
        directory, report_to="tensorboard", max_steps=4, learning_rate=0.1
    )
    trainer.train()


def accelerate(directory):
    from accelerate import Accelerator

    accelerator = Accelerator(cpu=True, log_with="tensorboard", project_dir=directory)
    accelerator.init_trackers("run", {"lr": 0.1})
    for step in range(4):
        accelerator.log({"loss": 1 / (step + 1), "word": "hi", "parts": {"a": 0.5}}, step)
    accelerator.end_training()


def sb3(directory):
    from stable_baselines3.common.logger import configure

    model = models.sb3_model()
    model.set_logger(configure(directory, ["tensorboard"]))
    with_sb3.record_every_kind(model.logger)
    model.learn(48)


def keras(directory):
    import keras

    board = keras.callbacks.TensorBoard(directory, histogram_freq=1, write_images=True)
    data = models.points()
    model = models.keras_model(0.1, 1)
    model.fit(*data, epochs=4, validation_data=data, callbacks=[board], verbose=0)
    assert type(board._train_writer).__module__.startswith("tfevents_py")
