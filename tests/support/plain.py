"""Read and write event files the plain way, with TensorBoard's classes and none of our code."""

import struct
from pathlib import Path

from crc32c import crc32c
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.hparams.plugin_data_pb2 import HParamsPluginData


def checksum(data):
    crc = crc32c(data)
    return struct.pack("<I", (((crc >> 15) | (crc << 17)) + 0xA282EAD8) % 2**32)


def framed(event):
    """Return the record of an `Event`, or of raw bytes."""
    payload = event if isinstance(event, bytes) else event.SerializeToString()
    length = struct.pack("<Q", len(payload))
    return length + checksum(length) + payload + checksum(payload)


def version(time=1.0):
    return Event(wall_time=time, file_version="brain.Event:2")


def scalar(tag, step, value, time=2.0):
    values = [Summary.Value(tag=tag, simple_value=value)]
    return Event(wall_time=time, step=step, summary=Summary(value=values))


def start(step, time=2.0):
    return Event(wall_time=time, step=step, session_log=SessionLog(status=SessionLog.START))


def write(directory, events, name="events.out.tfevents.1"):
    path = Path(directory) / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(map(framed, events)))
    return path


def event_files(directory):
    return sorted(path for path in Path(directory).rglob("*tfevents*") if path.is_file())


def payloads(path):
    """Yield each record's payload, failing on any damage."""
    data, position = Path(path).read_bytes(), 0
    while position < len(data):
        (length,) = struct.unpack_from("<Q", data, position)
        payload = data[position + 12 : position + 12 + length]
        assert data[position : position + length + 16] == framed(payload), f"damage at {position}"
        yield payload
        position += length + 16


def events(directory):
    """Return every event in and below a directory, in the order of the files' names."""
    return [Event.FromString(data) for path in event_files(directory) for data in payloads(path)]


def points(directory):
    """Return the (tag, step, float32 value) of every plain scalar."""
    return [
        (value.tag, event.step, value.simple_value)
        for event in events(directory)
        for value in event.summary.value
        if value.HasField("simple_value")
    ]


def text(tag, step, content, time=2.0):
    tensor = {"dtype": "DT_STRING", "string_val": [content.encode()]}
    value = {"tag": tag, "tensor": tensor, "metadata": {"plugin_data": {"plugin_name": "text"}}}
    return Event(wall_time=time, step=step, summary={"value": [value]})


def _plugin_event(name, time, **fields):
    content = HParamsPluginData(**{name: fields}).SerializeToString()
    metadata = {"plugin_data": {"plugin_name": "hparams", "content": content}}
    return Event(
        wall_time=time, summary={"value": [{"tag": f"_hparams_/{name}", "metadata": metadata}]}
    )


def hparams(values, time=2.0):
    kinds = {bool: "bool_value", str: "string_value"}
    spelt = {name: {kinds.get(type(x), "number_value"): x} for name, x in values.items()}
    return _plugin_event("session_start_info", time, hparams=spelt)


def experiment(metrics=(), time=2.0):
    return _plugin_event("experiment", time, metric_infos=[{"name": {"tag": x}} for x in metrics])


def three_records(values, metrics, time=2.0):
    """What torch and Lightning write for one set of hparams."""
    end = _plugin_event("session_end_info", time, status="STATUS_SUCCESS")
    return [experiment(metrics, time), hparams(values, time), end]


def curve(tag, steps, value):
    return [scalar(tag, step, value) for step in steps]


def job(directory, begun, *parts, pace=0.001):
    """Write one writer's file. Its events, given singly or in lists, follow `pace` apart."""
    events = [x for part in parts for x in (part if isinstance(part, list) else [part])]
    for number, event in enumerate(events, 1):
        event.wall_time = begun + number * pace
    return write(directory, [version(begun), *events], f"events.out.tfevents.{begun}")
