"""Frame byte payloads as checksummed records. Payloads are opaque here.

A record is: the payload's length (u64), that length's checksum (u32), the payload, and the
payload's checksum (u32), all little-endian.
"""

import struct
from typing import Any

from crc32c import crc32c

from tfevents_py.errors import InputError

HEADER_SIZE = 12
FOOTER_SIZE = 4
FRAMING_SIZE = HEADER_SIZE + FOOTER_SIZE
MAX_PAYLOAD = 1 << 30
MASK_DELTA = 0xA282EAD8

U32 = struct.Struct("<I")
_LENGTH = struct.Struct("<Q")
_HEADER = struct.Struct("<QI")


def mask(crc: Any) -> Any:
    """Turn a CRC, or a uint32 array of them, into the form that files store."""
    return (crc >> 15 | crc << 17) + MASK_DELTA & 0xFFFFFFFF


def header(length: int) -> bytes:
    """Return the bytes that precede a payload of this length."""
    return _HEADER.pack(length, mask(crc32c(_LENGTH.pack(length))))


def frame(payload: bytes) -> bytes:
    """Return the whole record for a payload."""
    return b"".join((header(len(payload)), payload, U32.pack(mask(crc32c(payload)))))


def check_size(size: int, name: str) -> None:
    """Refuse a payload that no reader would take."""
    if size > MAX_PAYLOAD:
        raise InputError(
            f"Can't log `{name}`: it takes {size:,} bytes, and a record holds at most "
            f"{MAX_PAYLOAD:,}. Log it in smaller parts."
        )


def record_end(data: bytes | bytearray, start: int, stop: int) -> int | None:
    """Return where the record at `start` claims to end, or None if no valid header is there."""
    if start + HEADER_SIZE > stop:
        return None
    length, checksum = _HEADER.unpack_from(data, start)
    if checksum != mask(crc32c(data[start : start + 8])):
        return None
    return int(start + FRAMING_SIZE + length)
