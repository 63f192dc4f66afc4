"""Turn the pictures in a run's directory into image summaries."""

from collections.abc import Callable, Mapping

import PIL.Image
import xxhash

from tfevents_py.core.format import summary_frame
from tfevents_py.core.kinds.image import summary_image
from tfevents_py.core.kinds.pixels import MAX_PIXELS
from tfevents_py.core.storage.files import FILE_PREFIX
from tfevents_py.core.storage.names import decodable
from tfevents_py.errors import InputError
from tfevents_py.monitor.folder import Folder
from tfevents_py.monitor.plugin_records import VERSION

MAX_IMAGES = 100
_FORMATS = ("GIF", "JPEG", "PNG", "TIFF")


class Images:
    """The summaries of one run's pictures. `files` names those written so far."""

    def __init__(self) -> None:
        self.files: list[str] = []
        self._shown: set[str] = set()
        self._tried: dict[str, float] = {}

    def refresh(
        self, root: str, images: Mapping[str, float], folder: Folder, report: Callable[[str], None]
    ) -> None:
        """Add a file for each picture that is new or has changed."""
        for name, modified in images.items():
            is_admitted = name in self._shown or len(self._shown) < MAX_IMAGES
            if not is_admitted or self._tried.get(name) == modified:
                continue
            self._tried[name] = modified
            path, tag = f"{root}/{name}", decodable(name)
            try:
                record = _record(path, tag, modified)
            except Exception as error:  # Pillow's decoders raise many kinds.
                report(f"error adding image {path!r}: {error}")
                continue
            digest = xxhash.xxh3_128_hexdigest(tag.encode())
            file = f".images/{FILE_PREFIX}.{len(self.files):010}.image.{digest}"
            folder.put(file, (VERSION,))
            folder.append(file, [record])
            self.files.append(file)
            self._shown.add(name)


def _record(path: str, tag: str, wall_time: float) -> bytes:
    with PIL.Image.open(path, formats=_FORMATS) as image:
        if image.width * image.height > MAX_PIXELS:
            raise InputError(f"it has more than {MAX_PIXELS:,} pixels")
        return summary_frame(summary_image(image, tag=tag), tag, 0, wall_time)
