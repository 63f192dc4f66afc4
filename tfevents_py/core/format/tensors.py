"""Tensors, between messages, records and NumPy arrays."""

from __future__ import annotations

import math
import struct
from typing import TYPE_CHECKING, Any

from google.protobuf.unknown_fields import UnknownFieldSet

from tfevents_py.core.format.schema import Message
from tfevents_py.errors import DamageError, InputError
from tfevents_py.records import Tensor

if TYPE_CHECKING:
    from numpy.typing import NDArray

# How many items a tensor may gain by repeating its last one. A shape costs nothing to claim.
MAX_REPEATS = 1 << 16

# Number in the file: name, the typed field that may hold the items, and their struct code.
_DTYPES = {
    1: ("float32", "float_val", "f"),
    2: ("float64", "double_val", "d"),
    3: ("int32", "int_val", "i"),
    4: ("uint8", "int_val", "B"),
    5: ("int16", "int_val", "h"),
    6: ("int8", "int_val", "b"),
    7: ("string", "", ""),
    8: ("complex64", "scomplex_val", "f"),
    9: ("int64", "int64_val", "q"),
    10: ("bool", "bool_val", "?"),
    14: ("bfloat16", "half_val", "H"),
    17: ("uint16", "int_val", "H"),
    18: ("complex128", "dcomplex_val", "d"),
    19: ("float16", "half_val", "H"),
    22: ("uint32", "uint32_val", "I"),
    23: ("uint64", "uint64_val", "Q"),
    24: ("float8_e5m2", "", ""),
    25: ("float8_e4m3fn", "", ""),
    26: ("float8_e4m3fnuz", "", ""),
    27: ("float8_e4m3b11fnuz", "", ""),
    28: ("float8_e5m2fnuz", "", ""),
}
# The bits of the fraction, the bias of the exponent, and the bytes that mean NaN.
_FLOAT8 = {
    "float8_e5m2": (2, 15, [0x7D, 0x7E, 0x7F, 0xFD, 0xFE, 0xFF]),
    "float8_e4m3fn": (3, 7, [0x7F, 0xFF]),
    "float8_e4m3fnuz": (3, 8, [0x80]),
    "float8_e4m3b11fnuz": (3, 11, [0x80]),
    "float8_e5m2fnuz": (2, 16, [0x80]),
}
_FLOAT8_FIELD = 18  # their typed field, which holds bytes
_NUMBERS = {name: number for number, (name, _, _) in _DTYPES.items()}


def read_tensor(message: Message) -> Tensor:
    """Build the record for a tensor message. An unknown dtype is named by its number."""
    dtype, typed_field, code = _DTYPES.get(message.dtype, (str(message.dtype), "", ""))
    content = message.tensor_content
    if typed_field and not content:
        items = getattr(message, typed_field)
        if code in "bBhH":
            # Narrow items travel as int32, and some writers extend their sign.
            code, limit = code.upper(), 1 << 8 * struct.calcsize(code)
            items = [item % limit for item in items]
        content = struct.pack(f"<{len(items)}{code}", *items)
    elif dtype in _FLOAT8 and not content:
        fields: Any = UnknownFieldSet(message)
        found = (x.data for x in fields if x.field_number == _FLOAT8_FIELD)
        content = next((data for data in found if isinstance(data, bytes)), b"")
    shape = tuple(dim.size for dim in message.tensor_shape.dim)
    return Tensor(dtype, shape, content, tuple(message.string_val))


def fill_tensor(message: Message, tensor: Tensor) -> None:
    """Copy a record into a tensor message."""
    if tensor.dtype not in _NUMBERS and not tensor.dtype.isdecimal():
        raise InputError(f"`dtype` must be one of {', '.join(_NUMBERS)}, not {tensor.dtype!r}.")
    message.dtype = _NUMBERS.get(tensor.dtype) or int(tensor.dtype)
    message.tensor_shape.SetInParent()
    for size in tensor.shape:
        message.tensor_shape.dim.add(size=size)
    message.tensor_content = tensor.content
    message.string_val.extend(tensor.strings)


def tensor_array(tensor: Tensor) -> NDArray[Any]:
    """Return a tensor's items in its shape. Strings are bytes; bfloat16 and float8, float32."""
    import numpy as np

    problem = f"Can't read a {tensor.dtype} tensor of shape {tensor.shape[:8]}"
    if tensor.dtype not in _NUMBERS:
        raise DamageError(f"{problem}: no such dtype is known.")
    try:
        if tensor.dtype == "string":
            items = np.array(tensor.strings, object)
        elif tensor.dtype == "bfloat16":
            items = (np.frombuffer(tensor.content, "<u2").astype(np.uint32) << 16).view(np.float32)
        elif tensor.dtype in _FLOAT8:
            items = _float8_values(tensor.dtype)[np.frombuffer(tensor.content, np.uint8)]
        else:
            items = np.frombuffer(
                bytearray(tensor.content), np.dtype(tensor.dtype).newbyteorder("<")
            )
        missing = math.prod(tensor.shape[:64]) - len(items)
        if not 0 <= missing <= MAX_REPEATS or min(tensor.shape, default=0) < 0:
            raise ValueError(f"it holds {len(items):,} items")
        if missing:
            blank = b"" if tensor.dtype == "string" else 0
            last = items[-1] if len(items) else blank
            items = np.concatenate([items, np.array([last], items.dtype).repeat(missing)])
        return items.reshape(tensor.shape)
    except ValueError as error:
        raise DamageError(f"{problem}: {error}.") from None


def _float8_values(dtype: str) -> NDArray[Any]:
    """Return the number that each of the 256 bytes stands for."""
    import numpy as np

    bits, bias, nans = _FLOAT8[dtype]
    exponent, fraction = np.divmod(np.arange(128), 1 << bits)
    # With the lowest exponent, no 1 stands before the fraction.
    sizes = ((exponent > 0) + fraction / (1 << bits)) * 2.0 ** (np.maximum(exponent, 1) - bias)
    if dtype == "float8_e5m2":
        sizes[0x7C] = np.inf
    values = np.concatenate([sizes, -sizes]).astype(np.float32)
    values[nans] = np.nan
    return values


def tensor_number(message: Message) -> float | None:
    """Return the one real number in a tensor message, or None if it holds anything else."""
    dtype = _DTYPES.get(message.dtype, ("string",))[0]
    if dtype.startswith(("string", "complex")):
        return None
    if any(dim.size != 1 for dim in message.tensor_shape.dim):
        return None
    try:
        return float(tensor_array(read_tensor(message)).item())
    except DamageError:
        return None
