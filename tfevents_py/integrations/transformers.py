"""A callback for the `Trainer` of transformers. Importing it allows `report_to="tfevents"`."""

import os
from typing import Any

from transformers import TrainerCallback, TrainerControl, TrainerState, TrainingArguments
from transformers.integrations.integration_utils import INTEGRATION_TO_CALLBACK, rewrite_logs

from tfevents_py.core.storage import Location
from tfevents_py.integrations.trial_log import TrialLog

# These hold an entry for each class, and describe the data.
_LABEL_TABLES = "id2label", "label2id"


class TfeventsCallback(TrainerCallback):
    """Log the metrics, with the training arguments and the model's config as hparams.

    Args:
        logdir: A directory or URL. By default it is `$TENSORBOARD_LOGGING_DIR`, or else the
            trainer's `output_dir`. A named trial of a search gets a directory in it.
        hparams: More hparams, such as the name of the data set.
    """

    def __init__(self, logdir: "Location | None" = None, hparams: Any = None) -> None:
        self._logdir = logdir or os.environ.get("TENSORBOARD_LOGGING_DIR")
        self._hparams = hparams or {}
        self._logs: dict[str, TrialLog] = {}

    def on_train_begin(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: Any
    ) -> None:
        if state.is_world_process_zero:
            log = self._log(args, state)
            # `to_dict` has put a stand-in for each token, which tells nothing.
            settings = {key: x for key, x in args.to_dict().items() if not key.endswith("_token")}
            settings |= _model_settings(kwargs.get("model"))
            log.log_hparams(settings | (state.trial_params or {}), self._hparams)
            # A step is logged before its checkpoint is saved, so it isn't repeated.
            log.begin(state.global_step and state.global_step + 1)

    def on_log(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: Any
    ) -> None:
        if state.is_world_process_zero:
            self._log(args, state).log(rewrite_logs(kwargs["logs"]), state.global_step)

    def on_train_end(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: Any
    ) -> None:
        if state.is_world_process_zero:
            # A search calls this hook for a trial that it prunes, too.
            is_pruned = state.is_hyper_param_search and not control.should_training_stop
            self._log(args, state).end(None if is_pruned else "success")

    def _log(self, args: TrainingArguments, state: TrainerState) -> TrialLog:
        directory = os.path.join(self._logdir or args.output_dir or ".", state.trial_name or "")
        if directory not in self._logs:
            self._logs[directory] = TrialLog(directory)
        return self._logs[directory]


def _model_settings(model: Any) -> dict[str, Any]:
    config: Any = getattr(model, "config", None)
    if not hasattr(config, "to_diff_dict"):
        return {}
    settings = {name: x for name, x in config.to_diff_dict().items() if name not in _LABEL_TABLES}
    return {"model": settings | {"name_or_path": config.name_or_path}}


INTEGRATION_TO_CALLBACK["tfevents"] = TfeventsCallback
