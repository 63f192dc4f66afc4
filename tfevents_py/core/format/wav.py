"""WAV files. Python's `wave` reads neither float samples nor, before 3.12, extensible headers."""

import io
import struct
import wave
from typing import Any

import numpy as np
from numpy.typing import NDArray

_PCM, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE


def write_wav(samples: NDArray[np.int16], sample_rate: int) -> bytes:
    """Encode samples of shape `(frames, channels)`."""
    with wave.open(file := io.BytesIO(), "wb") as writer:
        writer.setparams((samples.shape[1], 2, sample_rate, len(samples), "NONE", ""))
        writer.writeframes(np.ascontiguousarray(samples).reshape(-1).data)
    return file.getvalue()


def read_wav(file: bytes) -> tuple[NDArray[Any], int]:
    """Return float32 samples of shape `(frames, channels)`, and their rate. Raises ValueError."""
    chunks: dict[bytes, memoryview] = {}
    position = 12 if file[:4] == b"RIFF" and file[8:12] == b"WAVE" else len(file)
    while position + 8 <= len(file) and b"data" not in chunks:
        name, size = struct.unpack_from("<4sI", file, position)
        chunks[name] = memoryview(file)[position + 8 : position + 8 + size]
        position += 8 + size + size % 2
    if len(chunks.get(b"fmt ", b"")) < 16 or b"data" not in chunks:
        raise ValueError("it has no WAV header")
    encoding, channels, rate, _, _, bits = struct.unpack_from("<HHIIHH", chunks[b"fmt "])
    if encoding == _EXTENSIBLE:
        encoding = int.from_bytes(chunks[b"fmt "][24:26], "little")
    if not channels or bits not in {_PCM: (8, 16, 24, 32), _FLOAT: (32, 64)}.get(encoding, ()):
        raise ValueError("its samples are neither plain integers nor floats")

    width = bits // 8
    data = chunks[b"data"][: len(chunks[b"data"]) // (width * channels) * width * channels]
    samples: NDArray[Any]
    if encoding == _FLOAT:
        samples = np.frombuffer(data, f"<f{width}")
    elif width == 1:
        samples = np.frombuffer(data, np.uint8) / np.float32(128) - 1
    elif width == 3:
        padded = np.pad(np.frombuffer(data, np.uint8).reshape(-1, 3), ((0, 0), (1, 0)))
        samples = padded.view("<i4") / 2**31
    else:
        samples = np.frombuffer(data, f"<i{width}") / np.float32(2 ** (bits - 1))
    with np.errstate(over="ignore", invalid="ignore"):
        return samples.astype(np.float32).reshape(-1, channels), rate
