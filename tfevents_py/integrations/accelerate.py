"""A tracker for accelerate. Importing it allows `log_with="tfevents"`."""

import os
from collections.abc import Mapping
from typing import Any

from accelerate.tracking import GeneralTracker, on_main_process, register_tracker_class

from tfevents_py.core.storage import Location
from tfevents_py.integrations.trial_log import TrialLog
from tfevents_py.summary_writer import SummaryWriter


class TfeventsTracker(GeneralTracker):
    """Log into `logging_dir/run_name`, as accelerate's TensorBoard tracker does.

    Give it to `accelerator.register_for_checkpointing`, and `load_state` marks the restart.

    Args:
        run_name: This run's directory.
        logging_dir: The directory, or URL, of all runs.
    """

    name = "tfevents"
    requires_logging_directory = True

    def __init__(self, run_name: Location, logging_dir: Location = "") -> None:
        super().__init__()
        self._log = TrialLog(os.path.join(logging_dir, run_name))
        self._first_step = 0

    @property
    def tracker(self) -> SummaryWriter:
        """The `SummaryWriter`."""
        return self._log.writer

    @on_main_process
    def start(self) -> None:
        self._log.begin(self._first_step, expects_end=False)

    @on_main_process
    def store_init_configuration(self, values: Any) -> None:
        self._log.log_hparams(values)

    @on_main_process
    def log(self, values: Mapping[str, Any], step: int | None = None) -> None:
        self._log.log(values, step)

    @on_main_process
    def log_images(self, values: Mapping[str, Any], step: int | None = None, **kwargs: Any) -> None:
        for tag, images in values.items():
            self.tracker.add_images(tag, images, self._log.step if step is None else step, **kwargs)

    @on_main_process
    def finish(self) -> None:
        self._log.end("success")
        self._first_step = 0

    def state_dict(self) -> dict[str, int | None]:
        return {"step": self._log.step}

    @on_main_process
    def load_state_dict(self, state: Mapping[str, int | None]) -> None:
        # Loading the best checkpoint after training, in order to test it, is no restart.
        if self._log.step is None and state["step"] is not None:
            self._first_step = state["step"] + 1
            self.start()  # `init_trackers` may come before or after.


register_tracker_class(TfeventsTracker)
