"""Trainings that log through the `TfeventsCallback` for transformers."""

import pickle
from contextlib import suppress

from peers.jobs import fates, models


def main():
    fates.block_tensorboard()
    from transformers import GPT2LMHeadModel, Trainer  # noqa: F401

    import tfevents_py.integrations.transformers  # noqa: F401

    fates.meet_every_fate(train, recover_in_one_process, odd_values, search)


def train(directory, stop=None, resume=False):
    """A checkpoint after step 6, and a stop after step 9."""
    from transformers import TrainerCallback

    class Stop(TrainerCallback):
        def on_step_begin(self, args, state, control, **kwargs):
            if stop and state.global_step == 9:
                stop()

    trainer = models.transformers_trainer(
        directory,
        [Stop],
        report_to="tfevents",
        learning_rate=0.1,
        max_steps=12,
        save_strategy="steps",
        save_steps=6,
        hub_token="hf_made_up",
    )
    trainer.train(resume)
    trainer.evaluate()


def recover_in_one_process():
    with suppress(MemoryError):
        train("recovered", stop=fates.crash)
    train("recovered", resume=True)


def odd_values():
    from tfevents_py.integrations.transformers import TfeventsCallback

    callback = TfeventsCallback("odd", hparams={"data": "toy"})
    trainer = models.transformers_trainer("elsewhere", [callback], max_steps=1)
    trainer.train()
    trainer.callback_handler.callbacks = [pickle.loads(pickle.dumps(callback))]
    trainer.log({"eval_none": None, "eval_f1": [0.5, 0.25], "eval_word": "hi", "eval_x": object()})


def search():
    """Two trials, of which the second is pruned at its first evaluation."""
    import optuna

    class PruneTheSecond(optuna.pruners.BasePruner):
        def prune(self, study, trial):
            return trial.number == 1

    options = {"report_to": "tfevents", "max_steps": 4, "eval_strategy": "steps", "eval_steps": 2}
    trainer = models.transformers_trainer("search", **options)
    model = trainer.model
    trainer.model_init = lambda: type(model)(model.config)
    trainer.hyperparameter_search(
        lambda trial: {"learning_rate": trial.suggest_categorical("learning_rate", [0.1, 0.2])},
        n_trials=2,
        backend="optuna",
        hp_name=lambda trial: f"trial{trial.number}",
        sampler=optuna.samplers.BruteForceSampler(0),
        pruner=PruneTheSecond(),
    )
