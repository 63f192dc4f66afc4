"""A tiny model for each framework, with its data."""


def points(count=8):
    """Inputs, and targets that a linear model can learn."""
    import numpy as np

    x = np.random.default_rng(0).normal(size=(count, 3)).astype("float32")
    return x, x.sum(axis=1, keepdims=True)


def transformers_trainer(output_dir, callbacks=(), **arguments):
    import transformers

    usual = {"logging_steps": 1, "save_strategy": "no", "per_device_train_batch_size": 2}
    args = transformers.TrainingArguments(
        output_dir, use_cpu=True, disable_tqdm=True, **usual | arguments
    )
    transformers.set_seed(args.seed)
    config = transformers.GPT2Config(
        vocab_size=8, n_positions=4, n_embd=4, n_layer=1, n_head=1, bos_token_id=0, eos_token_id=0
    )
    texts = [dict.fromkeys(["input_ids", "labels"], (i, i + 1, i + 2)) for i in range(4)]
    return transformers.Trainer(
        transformers.GPT2LMHeadModel(config),
        args,
        train_dataset=texts,
        eval_dataset=texts,
        callbacks=list(callbacks),
    )


def lightning_module(**hparams):
    import lightning
    import torch

    def batches(self):
        return torch.utils.data.DataLoader(list(zip(*points(), strict=True)), batch_size=4)

    class Line(lightning.LightningModule):
        train_dataloader = val_dataloader = test_dataloader = batches

        def __init__(self, lr, seed, layers=(3, 1), bias=True):
            super().__init__()
            self.save_hyperparameters()
            torch.manual_seed(seed)
            self.line = torch.nn.Linear(*layers, bias=bias)

        def logged_loss(self, name, batch):
            loss = torch.nn.functional.mse_loss(self.line(batch[0]), batch[1])
            self.log(name, loss)
            return loss

        def training_step(self, batch):
            return self.logged_loss("loss", batch)

        def validation_step(self, batch):
            return self.logged_loss("val_loss", batch)

        def test_step(self, batch):
            return self.logged_loss("test_loss", batch)

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), self.hparams.lr)

    return Line(**hparams)


def lightning_trainer(**options):
    import lightning

    quiet = {"enable_progress_bar": False, "enable_model_summary": False}
    return lightning.Trainer(accelerator="cpu", log_every_n_steps=1, **quiet, **options)


def sb3_model(**options):
    from stable_baselines3 import PPO

    small = {"n_steps": 16, "batch_size": 16, "n_epochs": 1, "policy_kwargs": {"net_arch": [4]}}
    return PPO("MlpPolicy", "CartPole-v1", device="cpu", **small, **options)


def keras_model(lr, seed):
    import keras

    keras.utils.set_random_seed(seed)
    model = keras.Sequential([keras.Input([3]), keras.layers.Dense(1)])
    model.compile(keras.optimizers.SGD(lr), "mse")
    return model
