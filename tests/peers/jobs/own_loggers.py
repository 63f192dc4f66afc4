"""The jobs behind `sweeps.py`. Each writes into the working directory."""

import sys
import time
from contextlib import suppress
from itertools import product

from peers.jobs import models
from peers.sweeps import RATES, SEEDS


def transformers_sweep(resumed=None):
    for (name, lr), seed in product(zip(["fast", "slow"], RATES, strict=True), SEEDS):
        models.transformers_trainer(
            f"{name}-{seed}",
            report_to="tensorboard",
            learning_rate=lr,
            seed=seed,
            max_steps=6,
            eval_strategy="steps",
            eval_steps=3,
        ).train()
    if resumed:
        transformers_resumed(resumed)


def transformers_resumed(directory):
    from transformers import TrainerCallback

    class RunOutOfMemory(TrainerCallback):
        def on_step_begin(self, args, state, control, **kwargs):
            if state.global_step == 10:
                raise MemoryError

    options = {"report_to": "tensorboard", "max_steps": 12, "save_strategy": "steps"}
    with suppress(MemoryError):
        models.transformers_trainer(directory, [RunOutOfMemory], save_steps=4, **options).train()
    time.sleep(1.1)  # The logging directory is named after the second.
    models.transformers_trainer(directory, save_steps=4, **options).train(True)


def lightning_sweep():
    from lightning.pytorch.loggers import TensorBoardLogger

    for lr, seed in product(RATES, SEEDS):
        logger = TensorBoardLogger(".", default_hp_metric=False)
        trainer = models.lightning_trainer(logger=logger, max_epochs=3)
        trainer.fit(models.lightning_module(lr=lr, seed=seed))


def hydra_sweep():
    from pathlib import Path
    from tempfile import TemporaryDirectory

    import hydra
    import torch
    from hydra.core.hydra_config import HydraConfig
    from torch.utils.tensorboard import SummaryWriter

    def train(config):
        torch.manual_seed(config.seed)
        x, y = map(torch.tensor, models.points())
        model = torch.nn.Linear(3, 1)
        optimizer = torch.optim.SGD(model.parameters(), config.optimizer.lr)
        with SummaryWriter(HydraConfig.get().runtime.output_dir) as writer:
            for step in range(config.steps):
                optimizer.zero_grad()
                loss = torch.nn.functional.mse_loss(model(x), y)
                loss.backward()
                optimizer.step()
                writer.add_scalar("loss", loss.item(), step)

    rates, seeds = (",".join(map(str, values)) for values in (RATES, SEEDS))
    sys.argv[1:] = "--multirun", f"optimizer.lr={rates}", f"seed={seeds}"
    with TemporaryDirectory() as configs:
        Path(configs, "config.yaml").write_text("optimizer:\n  lr: 1e-2\nseed: 0\nsteps: 6\n")
        hydra.main(configs, "config", version_base="1.3")(train)()


def sb3_sweep():
    for lr, seed in product(RATES, SEEDS):
        model = models.sb3_model(learning_rate=lr, seed=seed, tensorboard_log=".")
        model.learn(64, tb_log_name=f"lr={lr},seed={seed}")


def keras_sweep():
    import keras

    data = models.points()
    for lr, seed in product(RATES, SEEDS):
        board = keras.callbacks.TensorBoard(f"lr={lr},seed={seed}")
        model = models.keras_model(lr, seed)
        model.fit(*data, epochs=4, validation_data=data, callbacks=[board], verbose=0)
