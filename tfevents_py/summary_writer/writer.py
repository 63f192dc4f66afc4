"""The class itself, with the `add_*` methods for numbers, text, hparams, charts and graphs."""

from __future__ import annotations

import json
import os
import time
from array import array
from collections.abc import Mapping
from typing import Any

from tfevents_py.core.kinds.metadata import summary_metadata
from tfevents_py.core.kinds.scalar import summary_scalar
from tfevents_py.core.logdir.separate import SeparateLogdir
from tfevents_py.core.storage import Location
from tfevents_py.core.storage.locations import absolute, is_url
from tfevents_py.records.base import checked_key, text
from tfevents_py.summary_writer.array_methods import ArrayMethods
from tfevents_py.summary_writer.casts import naming, scalar
from tfevents_py.summary_writer.charts import plain_layout
from tfevents_py.summary_writer.graphs import TENSORBOARDX, TORCH, graph_events
from tfevents_py.summary_writer.trials import finished_trial, mapping


class SummaryWriter(ArrayMethods):
    """Log as with `torch.utils.tensorboard.SummaryWriter`, or tensorboardX's.

    When a method returns, its events are with the operating system. Each writer has files of its
    own. It can be pickled, and used again after `close`.

    Most `add_*` methods share three arguments. `tag` is the name under which TensorBoard shows the
    value. `global_step` is the step of training, 0 by default. `walltime` is the time in seconds
    since 1970, now by default.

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
        """Log one number. It reads back exactly.

        Args:
            scalar_value: A number, or an array or tensor of one element.
            new_style: Ignored. In PyTorch it chooses another form of record.
            double_precision: Ignored, since every digit is always kept.
            display_name: A title for TensorBoard to show in place of the tag.
            summary_description: Markdown, shown beside the chart.
        """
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
            self._add(tag, global_step, walltime, lambda _: summary_scalar(x, metadata=metadata))
        elif (
            walltime is None
            and type(global_step) is int
            and global_step.bit_length() < 64
            and not self.file_writer.defaults
        ):
            self._logs.log_values({tag: x}, global_step, None)  # the usual call, kept quick
        else:
            self._logs.log_values({tag: x}, *self.file_writer.stamp(tag, global_step, walltime))

    def add_scalars(
        self,
        main_tag: str,
        tag_scalar_dict: Mapping[str, Any],
        global_step: Any = None,
        walltime: float | None = None,
    ) -> None:
        """Log several numbers for one chart. Each goes into a run of its own, `<main_tag>_<key>`.

        Args:
            main_tag: The chart's name, which is the tag of every number.
            tag_scalar_dict: A number for each line, as in `{"train": 0.1, "valid": 0.2}`.
        """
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
        """Log a text, under the tag `<tag>/text_summary`.

        Args:
            text_string: The text. TensorBoard shows it as Markdown.
        """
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

    def add_custom_scalars(self, layout: Mapping[str, Mapping[str, Any]]) -> None:
        """Lay out charts, as `{heading: {title: ["Multiline" or "Margin", tags]}}`."""
        self._logs.log_layout(plain_layout(layout))

    def add_custom_scalars_multilinechart(
        self, tags: Any, category: str = "default", title: str = "untitled"
    ) -> None:
        """Lay out one chart, with a line for each tag."""
        self.add_custom_scalars({category: {title: ["Multiline", tags]}})

    def add_custom_scalars_marginchart(
        self, tags: Any, category: str = "default", title: str = "untitled"
    ) -> None:
        """Lay out one chart of three tags: a value, and its lower and upper bounds."""
        self.add_custom_scalars({category: {title: ["Margin", tags]}})

    def add_graph(
        self,
        model: Any,
        input_to_model: Any = None,
        verbose: bool = False,
        use_strict_trace: bool = True,
    ) -> None:
        """Log a PyTorch model's graph. PyTorch traces it, which needs TensorBoard installed."""
        arguments = model, input_to_model, verbose, use_strict_trace
        self._logs.log_messages(graph_events(TORCH, "add_graph", *arguments))

    def add_onnx_graph(self, prototxt: Any = None, *, onnx_model_file: Any = None) -> None:
        """Log the graph in an ONNX file. PyTorch reads it, which needs onnx and TensorBoard."""
        self._logs.log_messages(graph_events(TORCH, "add_onnx_graph", prototxt or onnx_model_file))

    def add_openvino_graph(self, xmlname: Any) -> None:
        """Log the graph in an OpenVINO file. tensorboardX reads it."""
        self._logs.log_messages(graph_events(TENSORBOARDX, "add_openvino_graph", xmlname))
