"""Trainings that log through `TfeventsTracker`."""

import pickle

from peers.jobs import fates, models


def main():
    fates.block_tensorboard()
    import tfevents_py.integrations.accelerate  # noqa: F401

    fates.meet_every_fate(train, by_name_and_never_ended, load_first_and_fail)


def train(directory, stop=None, resume=False):
    """A checkpoint after step 5, and a stop after step 8. The tracker counts the steps."""
    import torch
    from accelerate import Accelerator

    from tfevents_py.integrations.accelerate import TfeventsTracker

    tracker = pickle.loads(pickle.dumps(TfeventsTracker(directory)))
    accelerator = Accelerator(cpu=True, log_with=tracker)
    accelerator.register_for_checkpointing(tracker)
    accelerator.init_trackers(directory, {"lr": 0.1, "layers": [3, 1], "bias": True, "seed": 1})
    model = torch.nn.Linear(3, 1)
    model, optimizer = accelerator.prepare(model, torch.optim.SGD(model.parameters(), 0.1))
    x, y = map(torch.tensor, models.points())
    checkpoint = f"{directory.rstrip('01')}-checkpoint"  # The ranks share one.
    if resume:
        accelerator.load_state(checkpoint)
    for step in range(6 * resume, 12):
        if stop and step == 9:
            stop()
        optimizer.zero_grad()
        accelerator.backward(loss := torch.nn.functional.mse_loss(model(x), y))
        optimizer.step()
        accelerator.log({"loss": loss})
        if step == 5:
            accelerator.save_state(checkpoint)
    accelerator.wait_for_everyone()
    accelerator.load_state(checkpoint)
    accelerator.log({"test_loss": 0.5}, step=11)
    accelerator.end_training()


def by_name_and_never_ended():
    import numpy as np
    from accelerate import Accelerator

    accelerator = Accelerator(cpu=True, log_with="tfevents", project_dir="named")
    accelerator.init_trackers("run", {"lr": 0.1})
    accelerator.log({"loss": {"a": 0.1, "b": 0.2}, "word": "hi"}, step=3)
    accelerator.get_tracker("tfevents").log_images({"seen": np.zeros((1, 3, 2, 2), np.uint8)})
    accelerator.get_tracker("tfevents", unwrap=True).add_scalar("direct", 0.3, 4)


def load_first_and_fail():
    from accelerate import Accelerator

    from tfevents_py.integrations.accelerate import TfeventsTracker

    tracker = TfeventsTracker("late")
    accelerator = Accelerator(cpu=True, log_with=tracker)
    accelerator.register_for_checkpointing(tracker)
    accelerator.load_state("crashed-checkpoint")
    accelerator.init_trackers("late")
    try:
        accelerator.log({"loss": 0.5})
        fates.crash()
    except MemoryError:
        accelerator.end_training()
