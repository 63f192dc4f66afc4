"""Images, singly or in batches."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import PIL.Image
import PIL.ImageSequence
from numpy.typing import NDArray

from tfevents_py.core.format.png import write_png
from tfevents_py.core.kinds.arrays import real_array, stack_alike
from tfevents_py.core.kinds.extensible import extensible
from tfevents_py.core.kinds.metadata import finish_summary, summary_metadata
from tfevents_py.core.kinds.other import holds_strings, stored_array
from tfevents_py.core.kinds.pixels import MAX_PIXELS, check_pixels, draw_boxes, tile, to_bytes
from tfevents_py.errors import DamageError, InputError, TfeventsError
from tfevents_py.records import Image, SummaryMetadata, SummaryValue, Tensor
from tfevents_py.records.base import integer

_METADATA = summary_metadata("images")
# What browsers show. Pillow's other decoders never see a log's bytes.
_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "WEBP")
_MODES = ("L", "LA", "RGB", "RGBA", "I;16")
_Size = tuple[int | None, int | None]  # a width and a height, where given


@extensible
def summary_image(
    img: Any,
    *,
    metadata: SummaryMetadata | None = None,
    tag: str | None = None,
    channels_first: bool = False,
    columns: int | None = None,
    boxes: Any = None,
    labels: Any = None,
    width: int | None = None,
    height: int | None = None,
    colorspace: int | None = None,
) -> SummaryValue:
    """Make the summary of an image or of a batch. Add types with `summary_image.register`.

    Args:
        img: An array or tensor `(height, width)`, `(height, width, channels)` or
            `(batch, height, width, channels)`, of floats in 0..1 or integers in 0..255; a PIL
            image; a matplotlib figure; the bytes of a PNG, JPEG or GIF; or a list of any of these.
            Floats out of range are clipped, with a warning.
        metadata: From `summary_metadata("images", ...)`.
        tag: Its name, if `log_event` is not to give it one.
        channels_first: Channels come before height and width, as in PyTorch.
        columns: Join a batch into one image, with at most this many in a row.
        boxes: Rows of `(left, top, right, bottom)` in pixels, to outline on one image or a grid.
        labels: A text for each box.
        width: The width in pixels at which to draw a figure. Any other image must have it already.
        height: The same, for the height.
        colorspace: The number of channels that the image must have. It is never needed.

    Returns:
        A summary for `log_event`.

    >>> value(summary_image(np.zeros((3, 8, 6)), channels_first=True)).shape
    (8, 6, 3)
    """
    name, caveats = tag or "img", list[str]()
    if columns is None and boxes is None and labels is None:
        images, is_batch = _encode(img, name, channels_first, caveats, (width, height))
    else:
        pixels = _joined(image_pixels(img, name, channels_first, caveats), columns, name)
        if boxes is not None or labels is not None:
            pixels = draw_boxes(pixels, [] if boxes is None else boxes, labels, name)
        images, is_batch = [_array_png(pixels)], False
    check_pixels(sum(image.width * image.height for image in images), name, InputError)
    for arg, stated in (("width", width), ("height", height), ("colorspace", colorspace)):
        actual = {getattr(image, arg) for image in images} - {stated}
        if stated is not None and actual:
            raise InputError(f"`{arg}` is {stated}, but `{name}` has {actual.pop()}. Leave it out.")
    caveat = "; ".join(caveats[:3])
    if not is_batch:
        return finish_summary(_METADATA, metadata, tag, caveat, image=images[0])
    first = images[0] if images else Image()
    size = b"%d" % first.width, b"%d" % first.height
    strings = (*size, *(image.encoded_image_string for image in images))
    tensor = Tensor("string", (len(strings),), strings=strings)
    return finish_summary(_METADATA, metadata, tag, caveat, tensor=tensor)


def image_pixels(
    x: Any, name: str, channels_first: bool, caveats: list[str]
) -> list[NDArray[np.uint8]]:
    """Return each image in what `summary_image` takes as bytes `(height, width, channels)`."""
    if _is_array(x):
        return [*to_bytes(_as_batch(real_array(x, name), name, channels_first), name, caveats)]
    encoded = (image.encoded_image_string for image in _encode(x, name, channels_first, caveats)[0])
    images = decode_images(tuple(encoded), name)
    if any(getattr(pixels, "ndim", 0) != 3 for pixels in images):
        raise InputError(f"`{name}` holds an animation, where still images belong.")
    return [to_bytes(pixels, name, caveats) for pixels in images]


def encoded_images(summary: SummaryValue) -> tuple[bytes, ...]:
    """Return the files in an image summary of either form."""
    if summary.image:
        return (summary.image.encoded_image_string,)
    return summary.tensor.strings[2:] if summary.tensor else ()


def read(summary: SummaryValue) -> Any:
    """Return an image's pixels. A batch or an animation has one more axis, in front."""
    if not summary.image and not holds_strings(summary):
        return stored_array(summary)
    images = decode_images(encoded_images(summary), summary.tag)
    return images[0] if summary.image else stack_alike(images)


def decode_images(encoded: tuple[bytes, ...], name: str) -> list[NDArray[Any]]:
    """Decode files to arrays `(height, width, channels)`, within the limit on pixels."""
    images, pixels = [], 0
    for file in encoded:
        with _opened(file, name, DamageError) as image:
            frames = []
            for frame in PIL.ImageSequence.Iterator(image):
                pixels += frame.width * frame.height
                check_pixels(pixels, name, DamageError)
                frames.append(np.atleast_3d(np.array(_in_plain_mode(frame))))
        images.append(frames[0] if len(frames) == 1 else stack_alike(frames))
    return images


def files(summary: SummaryValue) -> Iterator[tuple[str, bytes]]:
    for file in encoded_images(summary):
        suffix = ".bin"
        with suppress(DamageError), _opened(file, summary.tag, DamageError) as image:
            suffix = ".jpg" if image.format in ("JPEG", "MPO") else f".{image.format}".lower()
        yield suffix, file


def _encode(
    x: Any, name: str, channels_first: bool, caveats: list[str], size: _Size = (None, None)
) -> tuple[list[Image], bool]:
    """Return the images in `x`, and whether it is a batch."""
    if isinstance(x, list | tuple) and all(map(_is_whole_image, x)):
        batches = [_encode(item, name, channels_first, caveats, size)[0] for item in x]
        return [image for batch in batches for image in batch], True
    if summary_image.is_extended_for(type(x)):
        return [_from_bytes(file, name) for file in encoded_images(summary_image(x))], False
    if isinstance(x, bytes | bytearray):
        return [_from_bytes(bytes(x), name)], False
    if isinstance(x, PIL.Image.Image) and x.mode not in ("F", "I"):
        return [_png(_in_plain_mode(x), name)], False
    if hasattr(figure := getattr(x, "figure", x), "savefig"):
        return [_from_bytes(_draw(figure, size, name), name)], False
    array = real_array(x, name)
    batch = to_bytes(_as_batch(array, name, channels_first), name, caveats)
    return [_array_png(pixels) for pixels in batch], array.ndim == 4


def _draw(figure: Any, size: _Size, name: str) -> bytes:
    """Return a figure as a PNG file. Its own size is as before afterwards."""
    file = io.BytesIO()
    if size == (None, None):
        figure.savefig(file, format="png")
        return file.getvalue()
    inches, dpi = figure.get_size_inches(), figure.dpi
    width, height = (
        round(own * dpi) if given is None else integer(given, arg)
        for arg, given, own in zip(("width", "height"), size, inches, strict=True)
    )
    if min(width, height) < 1:
        raise InputError(f"`width` and `height` must be positive, not {width} and {height}.")
    check_pixels(width * height, name, InputError)
    try:
        # A hair more, since matplotlib rounds down.
        figure.set_size_inches((width + 0.01) / dpi, (height + 0.01) / dpi, forward=False)
        figure.savefig(file, format="png", dpi=dpi, bbox_inches=figure.bbox_inches.frozen())
    finally:
        figure.set_size_inches(inches, forward=False)
    return file.getvalue()


def _joined(images: list[NDArray[np.uint8]], columns: int | None, name: str) -> NDArray[np.uint8]:
    if columns is not None:
        return tile(images, min(integer(columns, "columns"), len(images) or 1), name)
    if len(images) != 1:
        raise InputError(f"Boxes go on one image, and `{name}` has {len(images)}. Pass `columns`.")
    return images[0]


def _is_whole_image(x: Any) -> bool:
    """Tell an item of a batch from a row of pixels."""
    return not isinstance(x, list | tuple | int | float) and getattr(x, "ndim", 2) >= 2


def _as_batch(array: NDArray[Any], name: str, channels_first: bool) -> NDArray[Any]:
    batch = array[..., None] if array.ndim == 2 else array
    if channels_first and array.ndim > 2:
        batch = np.moveaxis(batch, -3, -1)
    if batch.ndim not in (3, 4) or not 0 < batch.shape[-1] <= 4 or 0 in batch.shape[-3:]:
        image = "channels, height, width" if channels_first else "height, width, channels"
        raise InputError(
            f"Can't log `{name}`, of shape {array.shape}, as an image. It must be (height, width), "
            f"({image}) or (batch, {image}), with 1 to 4 channels. "
            f"If the channels come {'last' if channels_first else 'first'}, "
            f"pass `channels_first={not channels_first}`."
        )
    check_pixels(batch.size // batch.shape[-1], name, InputError)
    return batch if batch.ndim == 4 else batch[None]


def _is_array(x: Any) -> bool:
    return hasattr(x, "ndim") and not summary_image.is_extended_for(type(x))


def _array_png(pixels: NDArray[np.uint8]) -> Image:
    height, width, channels = pixels.shape
    return Image(height, width, channels, write_png(pixels))


def _png(image: PIL.Image.Image, name: str) -> Image:
    if not image.width or not image.height:
        raise InputError(f"Can't log `{name}`: the image has no pixels.")
    # On photographs the lowest level is three times as fast, for a tenth more bytes.
    image.save(file := io.BytesIO(), "PNG", compress_level=1)
    return Image(image.height, image.width, len(image.getbands()), file.getvalue())


def _from_bytes(file: bytes, name: str) -> Image:
    with _opened(file, name, InputError) as image:
        record = Image(image.height, image.width, PIL.Image.getmodebands(_plain_mode(image)), file)
        image.verify()
    return record


def _plain_mode(image: PIL.Image.Image) -> str:
    if image.mode in _MODES:
        return image.mode
    if image.mode.startswith("I"):
        return "I;16"
    return "L" if image.mode == "1" else "RGBA" if image.has_transparency_data else "RGB"


def _in_plain_mode(image: PIL.Image.Image) -> PIL.Image.Image:
    image.load()  # This may change its mode, and NumPy would then read past the end of its bytes.
    if image.mode.startswith("I;16") and image.mode not in _MODES:
        # Pillow converts between byte orders by way of 8 bits.
        return PIL.Image.fromarray(np.asarray(image).astype("<u2"))
    return image if image.mode in _MODES else image.convert(_plain_mode(image))


@contextmanager
def _opened(file: bytes, name: str, error: type[TfeventsError]) -> Iterator[PIL.Image.Image]:
    try:
        with PIL.Image.open(io.BytesIO(file), formats=_FORMATS) as image:
            yield image
    except TfeventsError:
        raise
    except (PIL.Image.DecompressionBombError, PIL.Image.DecompressionBombWarning):
        check_pixels(MAX_PIXELS + 1, name, error)
        raise
    except Exception as cause:  # Pillow's decoders raise many kinds.
        raise error(f"`{name}` is no whole {', '.join(_FORMATS)} image.") from cause
