"""The `add_*` methods that take arrays. `media` turns each one's arguments into a summary."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from tfevents_py import summary_writer as package
from tfevents_py.summary_writer.base import BaseWriter
from tfevents_py.summary_writer.casts import naming


class ArrayMethods(BaseWriter):
    """The part of `SummaryWriter` that needs NumPy, which is imported when first used."""

    def add_histogram(
        self,
        tag: str,
        values: Any,
        global_step: Any = None,
        bins: Any = "tensorflow",
        walltime: float | None = None,
        max_bins: int | None = None,
    ) -> None:
        """Log how values are spread, such as a layer's weights.

        Args:
            values: An array or tensor of any shape.
            bins: "tensorflow" for buckets that widen away from 0. Or what `numpy.histogram` takes:
                their number, their edges, or a rule such as "auto".
            max_bins: Join neighbouring buckets until there are about this many.
        """
        self._add(tag, global_step, walltime, package.media.histogram, values, bins, max_bins)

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
        """Log a histogram that you counted yourself.

        Args:
            min: The smallest value.
            max: The largest value.
            num: How many values there were.
            sum: Their sum.
            sum_squares: The sum of their squares.
            bucket_limits: Each bucket's right edge.
            bucket_counts: How many values fell into each bucket.
        """
        arguments = (min, max, num, sum, sum_squares), bucket_limits, bucket_counts
        self._add(tag, global_step, walltime, package.media.counted_histogram, *arguments)

    def add_image(
        self,
        tag: str,
        img_tensor: Any,
        global_step: Any = None,
        walltime: float | None = None,
        dataformats: str = "CHW",
    ) -> None:
        """Log an image.

        Args:
            img_tensor: An array or tensor of floats in 0..1, or of integers in 0..255.
            dataformats: A letter for each axis: C for channels, H for height and W for width.
        """
        self._add(tag, global_step, walltime, package.media.image, img_tensor, dataformats)

    def add_images(
        self,
        tag: str,
        img_tensor: Any,
        global_step: Any = None,
        walltime: float | None = None,
        dataformats: str = "NCHW",
    ) -> None:
        """Log a batch of images as one grid, eight to a row.

        Args:
            img_tensor: An array or tensor of floats in 0..1, or of integers in 0..255.
            dataformats: A letter for each axis, as for `add_image`, with N for the batch.
        """
        self.add_image(tag, img_tensor, global_step, walltime, dataformats)

    def add_figure(
        self,
        tag: str,
        figure: Any,
        global_step: Any = None,
        close: bool = True,
        walltime: float | None = None,
    ) -> None:
        """Log a matplotlib figure as an image.

        Args:
            figure: A figure, or a list of them for a grid.
            close: Close it afterwards, which frees its memory.
        """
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
        """Log an image with boxes drawn on it.

        Args:
            img_tensor: The image, as for `add_image`.
            box_tensor: A row `(left, top, right, bottom)` for each box, in pixels.
            rescale: Multiply the image's width and height by this.
            dataformats: A letter for each axis, as for `add_image`.
            labels: A text for each box.
        """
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
        """Log a batch of videos, side by side in one GIF.

        Args:
            vid_tensor: An array or tensor of floats in 0..1, or of integers in 0..255.
            fps: Frames a second.
            dataformats: A letter for each axis, as for `add_images`, with T for time.
        """
        self._add(tag, global_step, walltime, package.media.video, vid_tensor, fps, dataformats)

    def add_audio(
        self,
        tag: str,
        snd_tensor: Any,
        global_step: Any = None,
        sample_rate: int = 44100,
        walltime: float | None = None,
    ) -> None:
        """Log a sound clip.

        Args:
            snd_tensor: Floats in -1..1, or int16. If it has two axes, the shorter is the channels.
            sample_rate: Samples a second.
        """
        self._add(tag, global_step, walltime, package.media.audio, snd_tensor, sample_rate)

    def add_tensor(
        self, tag: str, tensor: Any, global_step: Any = None, walltime: float | None = None
    ) -> None:
        """Log a whole array. TensorBoard doesn't show it, and `value` gives it back."""
        self._add(tag, global_step, walltime, package.media.tensor, tensor)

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
        """Log a precision-recall curve: how a yes-or-no classifier does at each threshold.

        Args:
            labels: The truth for each example: 0 or 1.
            predictions: Each example's probability, in 0..1.
            num_thresholds: How many thresholds, evenly spaced from 0 to 1.
            weights: What each example counts for. 1 by default.
        """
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
        """Log a precision-recall curve that you counted yourself.

        Each of the six arrays has a number for every threshold. `num_thresholds` and `weights` are
        ignored.
        """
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
        """Log 3D meshes or point clouds.

        Args:
            vertices: The points, as an array `(batch, n, 3)`.
            colors: Red, green and blue for each point, in 0..255.
            faces: For each triangle, the positions of its three points, counted from 0.
            config_dict: Settings of three.js for the camera, lights and material.
        """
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
        """Log a vector for each item, for TensorBoard's Projector tab.

        Args:
            mat: An array or tensor `(items, size)`.
            metadata: A label for each item, or a row of labels.
            label_img: A small image for each item, as `(items, channels, height, width)`.
            metadata_header: The columns' names, if `metadata` has rows.
        """
        step, _ = self.file_writer.stamp(tag, global_step, None)
        with naming(tag):
            labels = package.media.label_columns(tag, metadata, metadata_header)
            images = package.media.label_images(tag, label_img)
            self._logs.log_embedding(mat, labels=labels, images=images, tag=tag, step=step)
