"""The class itself: PyTorch's methods and argument names, each handed on to the engine."""

from __future__ import annotations

import json
import os
import time
from array import array
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self

from tfevents_py import summary_writer as package
from tfevents_py.core.kinds.metadata import summary_metadata
from tfevents_py.core.kinds.scalar import summary_scalar
from tfevents_py.core.logdir.separate import SeparateLogdir
from tfevents_py.core.storage import Location
from tfevents_py.core.storage.files import absolute, is_url
from tfevents_py.errors import InputError
from tfevents_py.records import SummaryValue
from tfevents_py.records.base import checked_key, text
from tfevents_py.summary_writer.casts import naming, scalar, whole_step
from tfevents_py.summary_writer.file_writer import FileWriter
from tfevents_py.summary_writer.trials import ending, finished_trial, mapping


class SummaryWriter:
    """Log as with `torch.utils.tensorboard.SummaryWriter`, or tensorboardX's.

    When a method returns, its events are with the operating system. Each writer has files of its
    own. It can be pickled, and used again after `close`.

    Args:
        log_dir: A directory, which is made now, or a URL. By default `runs/<time>_<host>`.
        comment: Added to the default `log_dir`.
        purge_step: Mark a restart: readers leave out what was logged from this step on.
        max_queue, flush_secs: Ignored, since there is no queue.
        filename_suffix: The end of the event files' names.
        write_to_disk: If False, arguments are checked and nothing is written.
        logdir: tensorboardX's name for `log_dir`.
        comet_config: tensorboardX's. It must be disabled.

    >>> with SummaryWriter("runs/first") as writer:
    ...     writer.add_scalar("loss", 0.1, 7)
    >>> read_scalars("runs")[["run", "tag", "step", "value"]]
         run   tag  step  value
    0  first  loss     7    0.1
    """

    def __init__(
        self,
        log_dir: Location | None = None,
        comment: str = "",
        purge_step: int | None = None,
        max_queue: int = 10,
        flush_secs: float = 120,
        filename_suffix: str = "",
        write_to_disk: bool = True,
        *,
        logdir: Location | None = None,
        comet_config: Mapping[str, Any] | None = None,
    ) -> None:
        if comet_config and not comet_config.get("disabled"):
            raise InputError("This writer sends nothing to Comet. Leave `comet_config` out.")
        self.log_dir = self.logdir = logdir or log_dir or _dated_directory(comment)
        self.purge_step, self.max_queue, self.flush_secs = purge_step, max_queue, flush_secs
        self.filename_suffix, self._write_to_disk = filename_suffix, write_to_disk
        self._logs = SeparateLogdir(self.log_dir, filename_suffix or "", not write_to_disk)
        self.file_writer = FileWriter(self.log_dir, self._logs)
        self.all_writers = {self.file_writer.get_logdir(): self.file_writer}
        # For `export_scalars_to_json`: the time, step and value of each point, end to end.
        self._grouped: dict[tuple[str, str], array[float]] = {}
        if purge_step is not None:
            self._logs.resume(whole_step(purge_step, "purge_step"))
        self._logs.begin()

    def get_logdir(self) -> Location:
        """Return the directory, as it was given."""
        return self.log_dir

    def add_scalar(
        self,
        tag: str,
        scalar_value: Any,
        global_step: Any = None,
        walltime: float | None = None,
        new_style: bool | str = False,
        double_precision: bool | str = False,
        *,
        display_name: str = "",
        summary_description: str = "",
    ) -> None:
        """Log one number. It reads back exactly, whatever `new_style` and `double_precision`."""
        if type(tag) is not str:
            tag = checked_key(tag)
        x = scalar_value if type(scalar_value) is float else scalar(scalar_value, tag)
        # tensorboardX has its two labels where PyTorch has its two flags.
        if type(new_style) is str:
            display_name = new_style
        if type(double_precision) is str:
            summary_description = double_precision
        if display_name or summary_description:
            metadata = summary_metadata("scalars", display_name, summary_description)
            self._add(tag, global_step, walltime, lambda: summary_scalar(x, metadata=metadata))
        else:
            step, when = self.file_writer.stamp(tag, global_step, walltime)
            self._logs.log_values({tag: x}, step, when)

    def add_scalars(
        self,
        main_tag: str,
        tag_scalar_dict: Mapping[str, Any],
        global_step: Any = None,
        walltime: float | None = None,
    ) -> None:
        """Log numbers for one chart. Each goes into a run of its own, `<main_tag>_<key>`."""
        with naming(main_tag):
            given = mapping(tag_scalar_dict, "tag_scalar_dict")
            numbers = {checked_key(key): scalar(x, key) for key, x in given.items()}
            step, when = self.file_writer.stamp(main_tag, global_step, walltime)
            prefix = main_tag.replace("/", "_")
            runs = {f"{prefix}_{key}": {main_tag: x} for key, x in numbers.items()}
            self._logs.log_runs(runs, step, when)
        for key, x in numbers.items():
            self._grouped.setdefault((main_tag, key), array("d")).extend((when, step, x))

    def export_scalars_to_json(self, path: Location) -> None:
        """Save what `add_scalars` logged since the last export, as `[time, step, value]` lists."""
        curves = {
            os.path.join(self.log_dir, *names): [
                [flat[i], int(flat[i + 1]), flat[i + 2]] for i in range(0, len(flat), 3)
            ]
            for names, flat in self._grouped.items()
        }
        with open(path, "w") as file:
            json.dump(curves, file)
        self._grouped = {}

    def add_text(
        self, tag: str, text_string: str, global_step: Any = None, walltime: float | None = None
    ) -> None:
        """Log Markdown, under the tag `<tag>/text_summary`."""
        values = {f"{checked_key(tag)}/text_summary": str(text(text_string, tag))}
        self._logs.log_values(values, *self.file_writer.stamp(tag, global_step, walltime))

    def add_hparams(
        self,
        hparam_dict: Any,
        metric_dict: Mapping[str, Any] | None,
        hparam_domain_discrete: Mapping[str, Any] | str | None = None,
        run_name: str | int | None = None,
        global_step: Any = None,
        *,
        name: str | None = None,
    ) -> None:
        """Log a finished trial, in a run below this writer's directory.

        Args:
            hparam_dict: Any config that `log_hparams` takes.
            metric_dict: The trial's results, by tag.
            hparam_domain_discrete: The values that some hparams may take, by name.
            run_name, name: The run; the time by default. "." is the directory itself.
            global_step: The step of the results.
        """
        # By position, tensorboardX's third and fourth are the run and the step.
        if isinstance(hparam_domain_discrete, str):
            name, hparam_domain_discrete = hparam_domain_discrete, None
        if isinstance(run_name, int):
            global_step, run_name = run_name, None
        values = finished_trial(hparam_dict, metric_dict, hparam_domain_discrete)
        stamp = self.file_writer.stamp("hparams", global_step, None)
        run, root = os.fspath(run_name or name or str(time.time())), os.fspath(self._logs)
        if not is_url(root):
            target = absolute(os.path.join(root, run))
            if not os.path.join(target, "").startswith(os.path.join(root, "")):
                with SeparateLogdir(target, discard=not self._write_to_disk) as elsewhere:
                    return elsewhere.log_values(values, *stamp)
            run = os.path.relpath(target, root)
        return self._logs.log_runs({run: values}, *stamp)

    def add_histogram(
        self,
        tag: str,
        values: Any,
        global_step: Any = None,
        bins: Any = "tensorflow",
        walltime: float | None = None,
        max_bins: int | None = None,
    ) -> None:
        """Log how values are spread. `bins` is "tensorflow", or as for `numpy.histogram`."""
        make = package.media.histogram
        self._add(tag, global_step, walltime, lambda: make(tag, values, bins, max_bins))

    def add_image(
        self,
        tag: str,
        img_tensor: Any,
        global_step: Any = None,
        walltime: float | None = None,
        dataformats: str = "CHW",
    ) -> None:
        """Log an image of floats in 0..1 or integers in 0..255. `dataformats` names its axes."""
        make = package.media.image
        self._add(tag, global_step, walltime, lambda: make(tag, img_tensor, dataformats))

    def add_images(
        self,
        tag: str,
        img_tensor: Any,
        global_step: Any = None,
        walltime: float | None = None,
        dataformats: str = "NCHW",
    ) -> None:
        """Log a batch of images as one grid, eight to a row."""
        self.add_image(tag, img_tensor, global_step, walltime, dataformats)

    def add_figure(
        self,
        tag: str,
        figure: Any,
        global_step: Any = None,
        close: bool = True,
        walltime: float | None = None,
    ) -> None:
        """Log a matplotlib figure, or a list of them as a grid, and close it."""
        self._add(tag, global_step, walltime, lambda: package.media.figure(tag, figure, close))

    # MORE

    @contextmanager
    def use_metadata(self, *, global_step: Any = None, walltime: Any = None) -> Iterator[Self]:
        """Give a step and a time to the calls in a `with` block that have none."""
        with self.file_writer.use_metadata(global_step=global_step, walltime=walltime):
            yield self

    def log_hparams(self, /, *hparams: Any, **named: Any) -> SummaryValue:
        """Log this run's settings in its own directory, with no metric, as `log_hparams` does."""
        return self._logs.log_hparams(*hparams, **named)

    def log_status(self, status: str) -> None:
        """Say how this run ended: "success", "failure", "running" or "unknown"."""
        self._logs.log_summary(ending(status))

    def resume(self, step: int | None = None) -> int:
        """Mark a restart at `step`, or after the last step, and return it, as `Logdir` does."""
        return self._logs.resume(step)

    def sync(self) -> None:
        """Wait until everything logged so far would survive a loss of power, and is uploaded."""
        self._logs.sync()

    def flush(self) -> None:
        """Do nothing: every event is with the operating system already."""

    def close(self) -> None:
        """Close the files, and upload to an object store. Logging again opens them again."""
        self._logs.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _get_file_writer(self) -> FileWriter:
        return self.file_writer  # Lightning calls this.

    def _add(self, tag: str, step: Any, walltime: Any, make: Callable[[], SummaryValue]) -> None:
        stamp = self.file_writer.stamp(tag, step, walltime)
        with naming(tag):
            self._logs.log_values({tag: make()}, *stamp)


def _dated_directory(comment: str) -> str:
    import socket

    return os.path.join("runs", f"{time.strftime('%b%d_%H-%M-%S')}_{socket.gethostname()}{comment}")
