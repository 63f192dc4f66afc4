"""Float8 tensors, beside the library that defines them for TensorFlow and JAX."""

import numpy as np
import pytest
from support import plain

from tfevents_py import collect_events, value

ml_dtypes = pytest.importorskip("ml_dtypes")
types = pytest.importorskip("tensorflow.core.framework.types_pb2")
events = pytest.importorskip("tensorflow.core.util.event_pb2")


@pytest.mark.parametrize("field", ["tensor_content", "float8_val"])
@pytest.mark.parametrize("name", ["e5m2", "e4m3fn", "e4m3fnuz", "e4m3b11fnuz", "e5m2fnuz"])
def test_every_byte_reads_as_its_number(name, field):
    every = bytes(range(256))
    dtype = getattr(types, f"DT_FLOAT8_{name.upper()}")
    tensor = {"dtype": dtype, "tensor_shape": {"dim": [{"size": 256}]}, field: every}
    plain.write("logs", [events.Event(summary={"value": [{"tag": "x", "tensor": tensor}]})])
    (summary,) = collect_events("logs", type="summary")["summary"]
    expected = np.frombuffer(every, getattr(ml_dtypes, f"float8_{name}")).astype(np.float32)
    np.testing.assert_array_equal(value(summary), expected, strict=True)
