"""An output format for the logger of stable-baselines3, and a callback that sets it up."""

import inspect
from contextlib import suppress
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Figure, HParam, Image, KVWriter, Video
from stable_baselines3.common.utils import FloatSchedule

from tfevents_py.core.storage import Location
from tfevents_py.integrations.trial_log import TrialLog, torch_rank

_NO_SETTINGS = {"policy", "env", "verbose", "tensorboard_log"}


class TfeventsOutput(KVWriter):
    """Write what a `Logger` records for TensorBoard. Closing it records success.

    Args:
        folder: This trial's directory, or URL.
        hparams: Settings to log, in any form that `log_hparams` takes.
    """

    def __init__(self, folder: Location, hparams: Any = None) -> None:
        self._log, self._hparams = TrialLog(folder), hparams or {}
        self._has_begun = False

    def begin(self, model: BaseAlgorithm, *, expects_end: bool = False) -> None:
        """Log a model's settings as hparams, and mark a restart if it has been trained before."""
        self._begin(_settings(model), model.num_timesteps and model.num_timesteps + 1, expects_end)

    def write(
        self, key_values: dict[str, Any], key_excluded: dict[str, tuple[str, ...]], step: int = 0
    ) -> None:
        if not self._has_begun:
            self._begin({}, 0, expects_end=False)
        if torch_rank() == 0:
            for tag, x in key_values.items():
                if not {"tensorboard", "tfevents"}.intersection(key_excluded.get(tag) or ()):
                    self._write(tag, x, step)

    def close(self) -> None:
        self._log.end("success")
        self._has_begun = False

    def _begin(self, settings: dict[str, Any], step: int, expects_end: bool) -> None:
        self._has_begun = True
        if torch_rank() == 0:
            self._log.log_hparams(settings, self._hparams)
            self._log.begin(step, expects_end=expects_end)

    def _write(self, tag: str, x: Any, step: int) -> None:
        if isinstance(x, HParam):
            self._log.log_hparams(x.hparam_dict)  # Its metrics are placeholders.
        elif isinstance(x, Video):
            self._log.writer.add_video(tag, x.frames, step, x.fps)
        elif isinstance(x, Figure):
            self._log.writer.add_figure(tag, x.figure, step, close=x.close)
        elif isinstance(x, Image):
            self._log.writer.add_image(tag, x.image, step, dataformats=x.dataformats)
        elif isinstance(x, np.ndarray | torch.Tensor) and x.ndim:
            self._log.writer.add_histogram(tag, x, step)
        else:
            self._log.log({tag: x}, step)


class TfeventsCallback(BaseCallback):
    """Add a `TfeventsOutput` to the model's logger, and tell it where `learn` starts and ends.

    Args:
        folder: This trial's directory, or URL.
        hparams: Settings to log beside the model's own, in any form that `log_hparams` takes.
    """

    def __init__(self, folder: Location, hparams: Any = None) -> None:
        super().__init__()
        self._output = TfeventsOutput(folder, hparams)

    def _on_training_start(self) -> None:
        if self._output not in self.logger.output_formats:
            self.logger.output_formats.append(self._output)
        self._output.begin(self.model, expects_end=True)

    def _on_step(self) -> bool:
        return True

    def _on_training_end(self) -> None:
        self.logger.output_formats.remove(self._output)
        self._output.close()


def _settings(model: BaseAlgorithm) -> dict[str, Any]:
    """Return the arguments that a model was made with, as far as it keeps them."""
    settings: dict[str, Any] = {"algorithm": type(model).__name__}
    settings["policy"] = type(model.policy).__name__
    with suppress(AttributeError, NotImplementedError):  # Only a registered environment has an id.
        settings["env"] = model.env and model.env.get_attr("spec", 0)[0].id
    for name in inspect.signature(type(model)).parameters:
        if name not in _NO_SETTINGS and hasattr(model, name):
            x = getattr(model, name)
            # A plain number, such as `clip_range`, is kept as a schedule.
            settings[name] = x(1) if isinstance(x, FloatSchedule) and x(0) == x(1) else x
    return settings
