"""Trainings that log through `TfeventsLogger`."""

import os
import pickle
from pathlib import Path

from peers.jobs import fates, models


def main():
    fates.block_tensorboard()
    import tfevents_py.integrations.lightning  # noqa: F401

    fates.meet_every_fate(train, only_test, one_logger_for_two_models, fabric)


def make_logger(*arguments, **options):
    from tfevents_py.integrations.lightning import TfeventsLogger

    return pickle.loads(pickle.dumps(TfeventsLogger(*arguments, **options)))


def train(directory, stop=None, resume=False):
    """Two steps an epoch, with a checkpoint after step 5, and a stop after step 8."""
    from lightning.pytorch.callbacks import LambdaCallback, ModelCheckpoint

    def before_batch(trainer, *_):
        if stop and trainer.global_step == 9:
            stop()
        trainer.logger.experiment.add_text("note", "hi", trainer.global_step)

    trainer = models.lightning_trainer(
        logger=make_logger(directory, name=None),
        max_epochs=6,
        use_distributed_sampler=False,
        callbacks=[
            ModelCheckpoint(every_n_epochs=3),
            LambdaCallback(on_train_batch_start=before_batch),
        ],
        **({"strategy": "ddp", "devices": 2} if "RANK" in os.environ else {}),
    )
    model = models.lightning_module(lr=0.1, seed=1)
    trainer.fit(model, ckpt_path=next(Path(directory).rglob("*.ckpt")) if resume else None)
    trainer.test(model, verbose=False)
    assert Path(trainer.log_dir).name == f"version_{int(resume)}"


def only_test():
    trainer = models.lightning_trainer(logger=make_logger("tested", name=None, version=""))
    checkpoint = next(Path("crashed").rglob("*.ckpt"))
    trainer.test(models.lightning_module(lr=0.1, seed=1), ckpt_path=checkpoint, verbose=False)


def one_logger_for_two_models():
    logger = make_logger("reused", name=None, version="run")
    for lr in (0.1, 0.2, 0.2):
        trainer = models.lightning_trainer(logger=logger, max_epochs=2, enable_checkpointing=False)
        trainer.fit(models.lightning_module(lr=lr, seed=1))


def fabric():
    from argparse import Namespace

    from lightning import Fabric

    logger = make_logger("fabric", name=None, prefix="gan")
    logger.log_hyperparams(Namespace(lr=0.1, data={"loader": object()}), {"gan-loss": -1})
    for loss in (0.3, 0.1):
        Fabric(accelerator="cpu", loggers=logger).log("loss", loss)
    logger.log_hyperparams({"lr": 0.1}, {"best": 0.1})
    logger.finalize("success")
