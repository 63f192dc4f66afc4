"""A logger for Lightning's `Trainer` and `Fabric`."""

import os
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from lightning.fabric.loggers.logger import rank_zero_experiment
from lightning.pytorch import Callback, LightningModule, Trainer
from lightning.pytorch.loggers import CSVLogger
from lightning.pytorch.utilities import rank_zero_only

from tfevents_py.core.storage import Location
from tfevents_py.integrations.trial_log import TrialLog
from tfevents_py.records.hparams import EndStatus
from tfevents_py.summary_writer import SummaryWriter

# A job that SLURM requeues is "finished" too, but its training hasn't ended.
_STATUSES: dict[str, EndStatus] = {"success": "success", "failed": "failure"}


# The base only names directories. For a logger that isn't one of Lightning's own two,
# `trainer.log_dir` is `save_dir`, where the configs and profiles of all versions would collide.
class TfeventsLogger(CSVLogger):
    """Log into `save_dir/name/version_N`, as `TensorBoardLogger` does.

    Args:
        save_dir: The directory, or URL, of all experiments.
        name: This experiment's directory in it.
        version: A number or a directory's name. By default it is the next free number.
        prefix: Goes before each metric's name, with a hyphen.
    """

    def __init__(
        self,
        save_dir: Location = ".",
        name: str | None = "lightning_logs",
        version: int | str | None = None,
        prefix: str = "",
    ) -> None:
        super().__init__(os.path.expanduser(save_dir), name, version, prefix)
        self._is_training = True

    @cached_property
    def _log(self) -> TrialLog:
        return TrialLog(self.log_dir)

    @property
    @rank_zero_experiment
    def experiment(self) -> SummaryWriter:
        """The `SummaryWriter`, for images and the like. On other ranks than 0 it does nothing."""
        return self._log.writer

    @rank_zero_only
    def log_metrics(self, metrics: Mapping[str, Any], step: int | None = None) -> None:
        prefix = self._prefix and f"{self._prefix}-"
        self._log.log({prefix + name: x for name, x in metrics.items()}, step)

    @rank_zero_only
    def log_hyperparams(self, params: Any = None, metrics: Any = None, step: Any = None) -> None:
        """Log the hparams. `metrics` that come before any other are placeholders, and left out."""
        self._log.log_hparams(params or {})
        if metrics is not None and self._log.step is not None:
            named = metrics if isinstance(metrics, Mapping) else {"hp_metric": metrics}
            self.log_metrics(named, self._log.step if step is None else step)

    def log_graph(self, model: Any, input_array: Any = None) -> None:
        """Log no graph, but meet the trainer: no other hook of a logger leads to it."""
        if isinstance(model, LightningModule) and (trainer := model._trainer):
            self._is_training = trainer.state.fn == "fit"
            if not any(isinstance(each, _TrainingStart) for each in trainer.callbacks):
                trainer.callbacks.insert(0, _TrainingStart())

    def save(self) -> None:
        """Do nothing, since nothing is held back."""

    @rank_zero_only
    def finalize(self, status: str) -> None:
        self._log.end(_STATUSES.get(status) if self._is_training else None)
        self._is_training = True

    def __getstate__(self) -> dict[str, Any]:
        # A copy in a spawned process must not choose a version of its own.
        return vars(self) | {"_version": self.version}


class _TrainingStart(Callback):
    """Tells the loggers where training starts, which is known once the checkpoint is loaded."""

    @rank_zero_only
    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        for logger in trainer.loggers:
            if isinstance(logger, TfeventsLogger):
                # Metrics are logged by this count. `global_step` counts each optimizer's steps.
                logger._log.begin(trainer.fit_loop.epoch_loop._batches_that_stepped)
