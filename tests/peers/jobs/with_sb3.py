"""Trainings that log through `TfeventsOutput`."""

import pickle

from peers.jobs import fates, models


def main():
    fates.block_tensorboard()
    import tfevents_py.integrations.sb3  # noqa: F401

    fates.meet_every_fate(train, every_kind_of_value)


def train(directory, stop=None, resume=False):
    """A log every 16 steps, with a checkpoint at step 96, and a stop after step 144."""
    from stable_baselines3 import PPO
    from stable_baselines3.common.callbacks import CheckpointCallback, ConvertCallback

    from tfevents_py.integrations.sb3 import TfeventsCallback

    def on_step(*_):
        if stop and model.num_timesteps == 150:
            stop()
        return True

    model = models.sb3_model(learning_rate=0.1, seed=1)
    if resume:
        model = PPO.load(f"{directory}-saved/rl_model_96_steps", model.env, device="cpu")
    ours = pickle.loads(pickle.dumps(TfeventsCallback(directory, {"note": "toy"})))
    callbacks = [ours, CheckpointCallback(96, f"{directory}-saved"), ConvertCallback(on_step)]
    model.learn(192 - model.num_timesteps, callbacks, reset_num_timesteps=not resume)


def record_every_kind(logger):
    import numpy as np
    import torch
    from matplotlib.figure import Figure as Drawing
    from stable_baselines3.common.logger import Figure, HParam, Image, Video

    logger.record("hparams", HParam({"lr": 0.1}, {"train/loss": 0}))
    logger.record("video", Video(torch.zeros(1, 2, 3, 4, 4), fps=2))
    logger.record("figure", Figure(Drawing((1, 1)), close=True))
    logger.record("image", Image(np.zeros((4, 4, 3), np.uint8), "HWC"))
    logger.record("array", np.arange(5))
    logger.record("word", "hi")
    logger.record("hidden", 1.0, exclude=("stdout", "tensorboard"))


def every_kind_of_value():
    from stable_baselines3.common.logger import Logger

    from tfevents_py.integrations.sb3 import TfeventsOutput

    model = models.sb3_model()
    model.set_logger(Logger(None, [TfeventsOutput("kinds")]))
    record_every_kind(model.logger)
    model.learn(48)
    model.logger.close()
