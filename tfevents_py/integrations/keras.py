"""A callback for Keras, on any of its back ends."""

from typing import Any

import keras

from tfevents_py.core.storage import Location
from tfevents_py.integrations.trial_log import TrialLog, torch_rank

Metrics = dict[str, Any] | None


class TfeventsCallback(keras.callbacks.Callback):
    """Log each epoch into `train/` and `validation/`, with the tags of Keras's own callback.

    Args:
        log_dir: This trial's directory, or URL.
        hparams: Its settings, in any form that `log_hparams` takes.
    """

    def __init__(self, log_dir: Location = "logs", hparams: Any = None) -> None:
        super().__init__()
        self._log, self._hparams = TrialLog(log_dir), hparams or {}
        self._is_fitting = self._is_first_epoch = False

    def set_params(self, params: dict[str, Any]) -> None:
        super().set_params(params)
        self._is_fitting = False  # Each `fit` and `evaluate` begins here, however the last ended.

    def on_train_begin(self, logs: Metrics = None) -> None:
        self._is_fitting = self._is_first_epoch = True

    def on_epoch_begin(self, epoch: int, logs: Metrics = None) -> None:
        # Only now is it known where `initial_epoch` or `BackupAndRestore` lets training start.
        if self._is_first_epoch and self._is_chief():
            self._log.log_hparams(self._hparams)
            self._log.begin(epoch)
        self._is_first_epoch = False

    def on_epoch_end(self, epoch: int, logs: Metrics = None) -> None:
        if self._is_chief():
            rate = getattr(self.model.optimizer, "learning_rate", None)
            for name, x in ({"learning_rate": rate} | (logs or {})).items():
                run = "validation" if name.startswith("val_") else "train"
                self._log.log({f"epoch_{name.removeprefix('val_')}": x}, epoch, run=run)

    def on_test_end(self, logs: Metrics = None) -> None:
        # Within `fit` these repeat the epoch's metrics, in other units than a restart marker's.
        if not self._is_fitting and self._is_chief():
            step = getattr(getattr(self.model, "optimizer", None), "iterations", 0)
            tagged = {f"evaluation_{name}_vs_iterations": x for name, x in (logs or {}).items()}
            self._log.log(tagged, int(keras.ops.convert_to_numpy(step)), run="validation")

    def on_train_end(self, logs: Metrics = None) -> None:
        self._log.end("success")

    def _is_chief(self) -> bool:
        if keras.backend.backend() == "tensorflow":
            return bool(self.model.distribute_strategy.extended.should_save_summary)
        if keras.backend.backend() == "jax":
            import jax

            return bool(jax.process_index() == 0)
        return torch_rank() == 0
