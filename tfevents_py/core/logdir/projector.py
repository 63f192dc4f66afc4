"""The files that TensorBoard's projector reads, and the list of them at the top of a logdir."""

from __future__ import annotations

import itertools
import os
import re
from typing import TYPE_CHECKING

from google.protobuf import text_format

from tfevents_py.core.format.schema import ProjectorMessage
from tfevents_py.core.kinds import embedding
from tfevents_py.core.storage.files import PROJECTOR_CONFIG
from tfevents_py.records import SummaryValue
from tfevents_py.records.base import integer

if TYPE_CHECKING:
    from tfevents_py.core.logdir.handle import Logdir

_UNSAFE = re.compile(r"[%/\\\0-\x1f]|^\.(?=\.?$)" + r'|[<>:"|?*]|[. ]$' * (os.name == "nt"))
_MAX_NAME = 200  # bytes; file systems allow 255


def log_embedding(logdir: Logdir, summary: SummaryValue, step: int | None) -> None:
    """Write an embedding's files, and then its summary."""
    step = logdir._writer.next_step() if step is None else integer(step, "step")
    _put_files(logdir, summary, step)
    # Under the bare tag, it would make TensorBoard hide a histogram or an image of the same name.
    logdir.log_event(summary.replace(tag=f"{summary.tag}/embedding"), step=step)


def _put_files(logdir: Logdir, summary: SummaryValue, step: int) -> None:
    """Save an embedding's files as `<step>/<tag>/tensors.tsv` and so on, and list them."""
    contents = dict(embedding.files(summary))
    safe = _UNSAFE.sub(lambda found: f"%{ord(found[0]):02x}", summary.tag)
    safe = safe.encode()[:_MAX_NAME].decode(errors="ignore")
    # A tag that is logged twice at one step gets a second folder, so that nothing is replaced.
    for copy in itertools.chain([""], (f"~{number}" for number in itertools.count(2))):
        folder = f"{step:05}/{safe}{copy}"
        if logdir._files.reserve(f"{folder}/{embedding.VECTORS[1:]}"):
            break
    paths = {suffix: f"{folder}/{suffix[1:]}" for suffix in contents}
    for suffix, content in contents.items():
        logdir._files.put(paths[suffix], content)
    added = ProjectorMessage()
    entry = added.embeddings.add(
        tensor_name=f"{summary.tag}{copy}:{step:05}",
        tensor_path=paths[embedding.VECTORS],
        metadata_path=paths.get(embedding.LABELS),
    )
    if embedding.SPRITE in paths:
        entry.sprite.image_path = paths[embedding.SPRITE]
        entry.sprite.single_image_dim.extend(embedding.stored(summary).cell)
    # Entries follow one another in this format, so what other writers listed stays as it is. Their
    # last line may be an unfinished comment.
    logdir._files.append(PROJECTOR_CONFIG, b"\n" + text_format.MessageToString(added).encode())
