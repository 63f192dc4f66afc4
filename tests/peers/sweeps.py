"""Have each real framework write a tiny sweep with its own logger, as its users ordinarily do.

Every sweep tries the learning rates `RATES` with the seeds `SEEDS`. None of our code takes part.
"""

from peers.jobs import run_job

RATES = 0.1, 0.001
SEEDS = 1, 2


def transformers(directory, resumed=None):
    """Write `{fast,slow}-{seed}/runs/<time>_<host>`, each with `train/loss` at steps 1 to 6.

    With `resumed`, also write one job there, in two directories under `runs`. The first logs
    `train/loss` at steps 1 to 10 and fails. The second goes on from step 8, and logs 9 to 12.
    """
    run_job("own_loggers", "transformers_sweep", directory, *([resumed] if resumed else []))


def lightning(directory):
    """Write `lightning_logs/version_{0..3}`, each with `hparams.yaml` and `loss` at 0 to 5."""
    run_job("own_loggers", "lightning_sweep", directory)


def hydra(directory):
    """Write `multirun/<date>/<time>/{0..3}`, each with `.hydra` and `loss` at steps 0 to 5."""
    run_job("own_loggers", "hydra_sweep", directory)


def sb3(directory):
    """Write `lr={rate},seed={seed}_1`, each with `train/learning_rate` at 32, 48 and 64."""
    run_job("own_loggers", "sb3_sweep", directory)


def keras(directory):
    """Write `lr={rate},seed={seed}/{train,validation}`, each with `epoch_loss` at 0 to 3."""
    run_job("own_loggers", "keras_sweep", directory)
