"""Meshes and point clouds. A log holds their vertices, faces and colours under a tag each."""

import json
from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np
from google.protobuf.message import DecodeError
from numpy.typing import NDArray

from tfevents_py.core.format.schema import MeshMessage
from tfevents_py.core.kinds.arrays import array_tensor, csv_bytes, real_array
from tfevents_py.core.kinds.group import SummaryGroup
from tfevents_py.core.kinds.metadata import finish_summary, summary_metadata
from tfevents_py.core.kinds.other import stored_array
from tfevents_py.core.kinds.pixels import to_bytes
from tfevents_py.errors import DamageError, IncompatibleSizeError, InputError
from tfevents_py.records import SummaryMetadata, SummaryValue
from tfevents_py.records.base import text

_METADATA = summary_metadata("mesh")
# Each part's number in the file, and its columns in an export.
_PARTS = {
    "VERTEX": (1, ("x", "y", "z")),
    "FACE": (2, ("first", "second", "third")),
    "COLOR": (3, ("red", "green", "blue")),
}


@attrs.frozen
class Mesh(SummaryGroup):
    """What `summary_mesh` returns."""

    tag: str
    summaries: dict[str, SummaryValue]  # by the names in `_PARTS`
    config: str

    def parts(self, tag: str) -> dict[str, SummaryValue]:
        present = sum(1 << _PARTS[part][0] for part in self.summaries)
        parts = {}
        for part, summary in self.summaries.items():
            content = MeshMessage(
                name=tag,
                content_type=_PARTS[part][0],
                json_config=self.config,
                shape=summary.tensor and summary.tensor.shape,
                components=present,
            ).SerializeToString()
            metadata = summary.metadata and summary.metadata.replace(plugin_content=content)
            parts[f"{tag}_{part}"] = SummaryValue(
                tensor=summary.tensor, metadata=metadata, caveat=summary.caveat
            )
        return parts


def summary_mesh(
    vertices: Any,
    *,
    faces: Any = None,
    colors: Any = None,
    config: Mapping[str, Any] | None = None,
    metadata: SummaryMetadata | None = None,
    tag: str | None = None,
) -> Mesh:
    """Make the summary of a mesh, or without faces of a point cloud.

    It is stored under the tags `<tag>_VERTEX`, `<tag>_FACE` and `<tag>_COLOR`. `value` gives each
    as an array `(batch, n, 3)`.

    Args:
        vertices: An array or tensor `(n, 3)` or `(batch, n, 3)`. It is stored as float32.
        faces: For each triangle, the positions of three vertices, counted from 0.
        colors: Red, green and blue for each vertex, as floats in 0..1 or integers in 0..255.
        config: Settings of three.js for the camera, lights and material.
        metadata: From `summary_metadata("mesh", ...)`.
        tag: Its name, if `log_event` is not to give it one.

    Returns:
        A summary for `log_event`.

    >>> log_event(corner=summary_mesh(np.eye(3), faces=[[0, 1, 2]]))
    >>> list_tags("logs")["tag"].tolist()
    ['corner_FACE', 'corner_VERTEX']
    """
    name, caveats = tag or "vertices", list[str]()
    points = _triples(vertices, "vertices", name).astype(np.float32)
    arrays: dict[str, NDArray[Any]] = {"VERTEX": points}
    if faces is not None:
        corners = _triples(faces, "faces", name, len(points))
        if not ((corners >= 0) & (corners < points.shape[1]) & (corners % 1 == 0)).all():
            raise InputError(
                f"The faces of `{name}` must be whole numbers from 0 to {points.shape[1] - 1}, "
                f"the positions of its vertices. They run from {corners.min()} to {corners.max()}."
            )
        arrays["FACE"] = corners.astype(np.int32)
    if colors is not None:
        paint = to_bytes(_triples(colors, "colors", name, len(points)), name, caveats)
        if paint.shape != points.shape:
            raise IncompatibleSizeError(
                f"`{name}` has {points.shape[1]:,} vertices and {paint.shape[1]:,} colors."
            )
        arrays["COLOR"] = paint
    try:
        settings = json.dumps({} if config is None else config, sort_keys=True, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"The config of `{name}` must be plain JSON: {error}.") from None
    caveat = "; ".join(caveats)
    summaries = {
        part: finish_summary(
            _METADATA, metadata, tag, caveat * (part == "COLOR"), tensor=array_tensor(x)
        )
        for part, x in arrays.items()
    }
    return Mesh(text(tag or "", "tag"), summaries, settings)


read = stored_array


def files(summary: SummaryValue) -> list[tuple[str, bytes]]:
    array = np.asarray(stored_array(summary))
    if array.dtype.kind not in "iuf" or array.ndim != 3 or array.shape[2] != 3:
        raise DamageError(f"The mesh `{summary.tag}` has the shape {array.shape}, not (b, n, 3).")
    try:
        part = MeshMessage.FromString(summary.metadata and summary.metadata.plugin_content)
        columns = dict(_PARTS.values())[part.content_type]
    except (DecodeError, KeyError, TypeError):
        raise DamageError(f"The mesh `{summary.tag}` doesn't say which part it is.") from None
    rows = ([number, *row] for number, mesh in enumerate(array.tolist()) for row in mesh)
    return [(".csv", csv_bytes(("mesh", *columns), rows))]


def _triples(x: Any, arg: str, name: str, batch: int = 0) -> NDArray[Any]:
    """Return an array `(batch, n, 3)`. One that is given for a single mesh serves for all."""
    array = real_array(x, arg)
    if array.ndim not in (2, 3) or array.shape[-1] != 3:
        raise InputError(
            f"The {arg} of `{name}` have the shape {array.shape}, not (n, 3) or (batch, n, 3)."
        )
    array = array if array.ndim == 3 else array[None]
    if batch and len(array) not in (1, batch):
        raise IncompatibleSizeError(f"`{name}` has {batch} meshes, and {arg} for {len(array)}.")
    return array.repeat(batch, axis=0) if batch and len(array) != batch else array
