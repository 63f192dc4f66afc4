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
from tfevents_py.records.hparams import EndStatus
from tfevents_py.summary_writer.casts import naming, scalar, whole_step
from tfevents_py.summary_writer.charts import plain_layout
from tfevents_py.summary_writer.file_writer import FileWriter
from tfevents_py.summary_writer.graphs import TENSORBOARDX, TORCH, graph_events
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
        self._add(tag, global_step, walltime, package.media.histogram, values, bins, max_bins)

    def add_image(
        self,
        tag: str,
        img_tensor: Any,
        global_step: Any = None,
        walltime: float | None = None,
        dataformats: str = "CHW",
    ) -> None:
        """Log an image of floats in 0..1 or integers in 0..255. `dataformats` names its axes."""
        self._add(tag, global_step, walltime, package.media.image, img_tensor, dataformats)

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
        self._add(tag, global_step, walltime, package.media.figure, figure, close)

    def add_image_with_boxes(
        self,
        tag: str,
        img_tensor: Any,
        box_tensor: Any,
        global_step: Any = None,
        walltime: float | None = None,
        rescale: float | str = 1,
        dataformats: Any = "CHW",
        labels: Any = None,
    ) -> None:
        """Log an image with a box drawn for each row `(left, top, right, bottom)`."""
        if isinstance(rescale, str):  # tensorboardX has the last two one place earlier.
            labels = labels if dataformats == "CHW" else dataformats
            rescale, dataformats = 1, rescale
        arguments = img_tensor, box_tensor, rescale, dataformats, labels
        self._add(tag, global_step, walltime, package.media.boxed_image, *arguments)

    def add_video(
        self,
        tag: str,
        vid_tensor: Any,
        global_step: Any = None,
        fps: float = 4,
        walltime: float | None = None,
        dataformats: str = "NTCHW",
    ) -> None:
        """Log a batch of videos, side by side in one GIF."""
        self._add(tag, global_step, walltime, package.media.video, vid_tensor, fps, dataformats)

    def add_audio(
        self,
        tag: str,
        snd_tensor: Any,
        global_step: Any = None,
        sample_rate: int = 44100,
        walltime: float | None = None,
    ) -> None:
        """Log a clip of floats in -1..1 or of int16. Of two axes, the shorter is the channels."""
        self._add(tag, global_step, walltime, package.media.audio, snd_tensor, sample_rate)

    def add_tensor(
        self, tag: str, tensor: Any, global_step: Any = None, walltime: float | None = None
    ) -> None:
        """Log a whole array. TensorBoard doesn't show it, and `value` gives it back."""
        self._add(tag, global_step, walltime, package.media.tensor, tensor)

    def add_histogram_raw(
        self,
        tag: str,
        min: float,
        max: float,
        num: float,
        sum: float,
        sum_squares: float,
        bucket_limits: Any,
        bucket_counts: Any,
        global_step: Any = None,
        walltime: float | None = None,
    ) -> None:
        """Log a histogram that you counted. `bucket_limits` are the buckets' right edges."""
        arguments = (min, max, num, sum, sum_squares), bucket_limits, bucket_counts
        self._add(tag, global_step, walltime, package.media.counted_histogram, *arguments)

    def add_pr_curve(
        self,
        tag: str,
        labels: Any,
        predictions: Any,
        global_step: Any = None,
        num_thresholds: int = 127,
        weights: Any = None,
        walltime: float | None = None,
    ) -> None:
        """Log a precision-recall curve, from labels of 0 or 1 and probabilities."""
        arguments = labels, predictions, num_thresholds, weights
        self._add(tag, global_step, walltime, package.media.pr_curve, *arguments)

    def add_pr_curve_raw(
        self,
        tag: str,
        true_positive_counts: Any,
        false_positive_counts: Any,
        true_negative_counts: Any,
        false_negative_counts: Any,
        precision: Any,
        recall: Any,
        global_step: Any = None,
        num_thresholds: int = 127,
        weights: Any = None,
        walltime: float | None = None,
    ) -> None:
        """Log a curve that you counted. The arrays' size is the number of thresholds."""
        positives = true_positive_counts, false_positive_counts
        columns = *positives, true_negative_counts, false_negative_counts, precision, recall
        self._add(tag, global_step, walltime, package.media.counted_pr_curve, columns)

    def add_mesh(
        self,
        tag: str,
        vertices: Any,
        colors: Any = None,
        faces: Any = None,
        config_dict: Mapping[str, Any] | None = None,
        global_step: Any = None,
        walltime: float | None = None,
    ) -> None:
        """Log meshes or point clouds, from arrays `(batch, n, 3)`."""
        stamp = self.file_writer.stamp(tag, global_step, walltime)
        with naming(tag):
            mesh = package.media.mesh(tag, vertices, colors, faces, config_dict)
            self._logs.log_values(mesh.parts(tag), *stamp)

    def add_embedding(
        self,
        mat: Any,
        metadata: Any = None,
        label_img: Any = None,
        global_step: Any = None,
        tag: str = "default",
        metadata_header: Any = None,
    ) -> None:
        """Log a vector for each item, with its label and its image, for the projector."""
        step, _ = self.file_writer.stamp(tag, global_step, None)
        with naming(tag):
            labels = package.media.label_columns(tag, metadata, metadata_header)
            images = package.media.label_images(tag, label_img)
            self._logs.log_embedding(mat, labels=labels, images=images, tag=tag, step=step)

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

    @contextmanager
    def use_metadata(self, *, global_step: Any = None, walltime: Any = None) -> Iterator[Self]:
        """Give a step and a time to the calls in a `with` block that have none."""
        with self.file_writer.use_metadata(global_step=global_step, walltime=walltime):
            yield self

    def log_hparams(self, /, *hparams: Any, **named: Any) -> SummaryValue:
        """Log this run's settings in its own directory, with no metric, as `log_hparams` does."""
        return self._logs.log_hparams(*hparams, **named)

    def log_status(self, status: EndStatus) -> None:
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

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._logs.__exit__(kind, error, traceback)

    def _get_file_writer(self) -> FileWriter:
        return self.file_writer  # Lightning calls this.

    def _add(
        self, tag: str, step: Any, walltime: Any, make: Callable[..., SummaryValue], *args: Any
    ) -> None:
        """Log the summary that `make(tag, *args)` returns."""
        stamp = self.file_writer.stamp(tag, step, walltime)
        with naming(tag):
            self._logs.log_values({tag: make(tag, *args)}, *stamp)


def _dated_directory(comment: str) -> str:
    import socket

    return os.path.join("runs", f"{time.strftime('%b%d_%H-%M-%S')}_{socket.gethostname()}{comment}")
