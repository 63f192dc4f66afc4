"""Feed damaged and made-up bytes to our parsers, under a cap on memory and time.

    python scripts/fuzz.py --seconds 600
    python scripts/fuzz.py framing --seed 1234 --cases 1    # repeat a failure

Expected values come from TensorBoard's classes and the plain framing of `tests/support/plain.py`.
"""

import argparse
import faulthandler
import io
import json
import random
import resource
import struct
import sys
import tempfile
import time
import traceback
import warnings
import wave
from contextlib import chdir, suppress
from pathlib import Path

import numpy as np
import PIL.Image
from google.protobuf.message import DecodeError
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.tensor_pb2 import TensorProto
from tensorboard.plugins.hparams.plugin_data_pb2 import HParamsPluginData

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support import plain

import tfevents_py as tfe
from tfevents_py import check_logdir, rewrite_logdir
from tfevents_py.core.format.bulk import scan
from tfevents_py.core.format.bulk.salvage import Cursor
from tfevents_py.core.format.messages import summary_frame
from tfevents_py.core.format.templates import frame_values

MEMORY = 1 << 30  # bytes of address space, beyond what the imports take
SECONDS_A_CASE = 20
EXTREMES = [b"\0" * 4, b"\xff" * 4, b"\xff\xff\xff\x7f", b"\0\0\x7f\xff", b"\0\0\xc0\x7f"]
SIZES = [0, 1, 1, 2, 3, 3, 6, -1, 2**16, 2**24, 2**31, 2**40, 2**63 - 1]
PLUGINS = ["", "scalars", "text", "images", "audio", "histograms", "hparams", "other"]


def mutated(rng, data):
    data = bytearray(data)
    for _ in range(rng.choice([0, 1, 1, 1, 2, 5])):
        at, size = rng.randint(0, len(data)), rng.choice([1, 1, 2, 4, 30])
        new = [rng.randbytes(size), rng.choice(EXTREMES), data[rng.randint(0, at) : at][:size], b""]
        new = rng.choice(new)
        data[at : at + rng.choice([len(new), len(new), 0, size])] = new
    return bytes(data)


class Memory:
    """A file that is never on a disk."""

    run = path = "memory"

    def __init__(self, data):
        self.data, self.size = data, len(data)

    def read(self, offset, size):
        return self.data[offset : offset + size]


def scanned(files, cursors=None):
    """Return where records and damage lie, as (file, start, end), having checked the records."""
    records, damage = [], []
    for frames in scan.scan(files, cursors):
        damage += [(each.offset, each.offset + each.size) for each in frames.damage]
        framed = frames.framed()
        for index, (begin, end) in enumerate(zip(frames.begin, frames.end, strict=True)):
            piece = next(piece for piece in frames.pieces if begin < piece.stop)
            start, whole = (
                piece.offset + begin - 12 - piece.start,
                plain.framed(frames.payload(index)),
            )
            assert (
                files[piece.file].read(start, len(whole)) == whole == framed[begin - 12 : end + 4]
            )
            records.append((piece.file, start, start + len(whole)))
    return records, damage


def framing(rng):
    """Records and damage tile the file, and every untouched record is found, live or not."""
    scan.WINDOW = rng.choice([64, 200, 1000, 1 << 20])
    data, untouched, claimed, rate = b"", [], set(), rng.choice([0, 0.05, 0.3])
    for step in range(rng.randint(0, 40)):
        event = plain.scalar("x" * rng.choice([1, 1, 9, 300]), step, rng.random())
        if rng.random() < 0.1:
            blob = b"".join(plain.framed(rng.randbytes(9)) for _ in range(rng.randint(1, 30)))
            event = Event(step=step, graph_def=rng.choice([blob, rng.randbytes(2000), bytes(700)]))
        record = plain.framed(event)
        claimed.add(len(data) + len(record))
        if rng.random() >= rate:
            untouched.append((0, len(data), len(data) + len(record)))
        elif event.HasField("summary") or rng.random() < 0.5:
            record = mutated(rng, record)
        else:
            at = rng.randrange(len(record))
            record = record[:at] + bytes([record[at] ^ rng.randint(1, 255)]) + record[at + 1 :]
        data += record
    records, damage = scanned([Memory(data)])
    stretches = sorted([record[1:] for record in records] + damage)
    assert [start for start, _ in stretches] + [len(data)] == [0] + [end for _, end in stretches]
    assert set(untouched) <= set(records), sorted(set(untouched) - set(records))

    shared = scanned([Memory(data[: rng.randint(0, len(data))]), Memory(data), Memory(data[:50])])[
        0
    ]
    assert {(1, *record[1:]) for record in untouched} <= set(shared)

    cursor, live, live_damage = Cursor(), [], []
    # A torn record that a poll finds filled to its claimed end looks finished, and wrong.
    for size in [*sorted({rng.randint(0, len(data)) for _ in range(6)} - claimed), len(data)]:
        more = scanned([Memory(data[:size])], [cursor])
        live, live_damage = live + more[0], live_damage + more[1]
    assert live == sorted(set(live))
    assert {record for record in untouched if record[1] < cursor.offset} <= set(live)
    assert rate or (live, live_damage) == (records, [])


def arrays(rng):
    """Whatever the payloads, the array path gives the plain scalars that protobuf finds."""
    scan.WINDOW = rng.choice([300, 1 << 20])
    payloads, expected = [], []
    for _ in range(rng.randint(1, 40)):
        tag, step = rng.choice(["a", "b", "c" * 130]), rng.choice([0, 1, 200, -1, 2**60])
        event = plain.scalar(tag, step, rng.random())
        if rng.random() < 0.3:
            event.summary.value.add(tag="d", simple_value=rng.random())
        ours = frame_values({tag: rng.random()}, step, 2.0)[12:-4]
        payloads.append(mutated(rng, rng.choice([event.SerializeToString(), ours])))
        with suppress(DecodeError, UnicodeDecodeError):
            event = Event.FromString(payloads[-1])
            values = [x for x in event.summary.value if x.HasField("simple_value")]
            expected += [(x.tag or x.node_name, event.step, x.simple_value) for x in values]
    plain.write("logs", payloads)
    found = tfe.collect_events("logs", type="scalar")
    found = list(zip(found["tag"], found["step"], found["value"].astype("f4"), strict=True))
    # Our schema leaves some messages unparsed, so it may accept a record that TensorBoard's won't.
    found = iter(repr((tag, int(step), float(x))) for tag, step, x in found)
    assert all(repr(point) in found for point in expected)
    rewrite_logdir("logs", "copy", overwrite=True)
    assert check_logdir("copy") == ()
    source, copy = (tfe.read_scalars(path, resume="all") for path in ("logs", "copy"))
    assert source.drop(columns="wall_time").equals(copy.drop(columns="wall_time"))


def use(*payloads):
    """Read records in every way. The only error allowed is that of damage."""
    plain.write("logs", payloads)
    check_logdir("logs")
    tfe.read_scalars("logs")
    for summary in tfe.collect_events("logs", type="summary")["summary"]:
        with suppress(tfe.DamageError):
            tfe.value(summary)


def holding(plugin, content=b"", **form):
    event = Event(wall_time=1.0)
    data = event.summary.value.add(tag="x", **form).metadata.plugin_data
    data.plugin_name, data.content = plugin, content
    return event.SerializeToString()


def tensors(rng):
    payloads = []
    for _ in range(10):
        tensor = TensorProto(dtype=rng.choice([1, 2, 7, 7, rng.randint(-1, 24)]))
        for _ in range(rng.choice([0, 1, 1, 2, 2, 3, 70])):
            tensor.tensor_shape.dim.add(size=rng.choice(SIZES))
        count, field = rng.choice([0, 1, 2, 3, 6]), rng.choice(tensor.DESCRIPTOR.fields).name
        if field == "tensor_content" or rng.random() < 0.3:
            tensor.tensor_content = rng.randbytes(count * rng.choice([1, 4, 8]))
        elif tensor.dtype == 7:
            tensor.string_val.extend(rng.choices([b"", b"1", b"\xff", wav_file(rng)], k=count))
        elif field.endswith("_val") and not field.startswith(("str", "res", "var", "float8")):
            getattr(tensor, field).extend(rng.choices([0, 1, 70000], k=count))
        payloads.append(mutated(rng, holding(rng.choice(PLUGINS), tensor=tensor)))
    edges = rng.choices([0, 1, -1e308, 1e308, np.inf, np.nan], k=rng.randint(0, 3))
    use(*payloads, holding("", histo={"bucket_limit": edges, "bucket": [1] * rng.randint(0, 3)}))


def images(rng):
    payloads = []
    for form in ("PNG", "JPEG", "GIF", "BMP", "WEBP"):
        image = PIL.Image.frombytes("RGB", (6, 4), rng.randbytes(72)).convert(
            rng.choice(["L", "RGB"])
        )
        frames = {"save_all": True, "append_images": [image.rotate(90)]}
        image.save(file := io.BytesIO(), form, **frames if form in ("GIF", "PNG") else {})
        data = mutated(rng, file.getvalue())
        payloads.append(holding("", image={"encoded_image_string": data}))
    use(*payloads)


def wav_file(rng):
    with wave.open(file := io.BytesIO(), "wb") as writer:
        writer.setparams((rng.randint(1, 2), rng.randint(1, 4), 8000, 0, "NONE", ""))
        writer.writeframes(rng.randbytes(24))
    data = file.getvalue()
    return mutated(rng, data[:20] + struct.pack("<H", rng.choice([1, 1, 3, 0xFFFE])) + data[22:])


def wav(rng):
    use(*(holding("", audio={"encoded_audio_string": wav_file(rng)}) for _ in range(20)))


def hparams(rng):
    values = {"a": rng.choice([1, None, 2**2000, (1, (2.5, "x"))]), "b": "é", "c": float("nan")}
    config = tfe.summary_hparams_config(
        [tfe.hparams_hparam("a", rng.choice([[1, 2], ["x"], tfe.Interval(0, 1)]))],
        [tfe.hparams_metric("loss")],
    )
    spelt = rng.choice(
        [
            json.dumps({"a": [1, [2]], "b": {"int": "0x" + "f" * 5000}, "\ud800": 1}),
            '{"a":' + "[" * rng.choice([30, 40, 100_000]) + "]" * 30 + "}",
            '{"a":' + "9" * rng.choice([400, 5000]) + ',"":{"int":5}}',
            '{"b":{"int":"0x' + "f" * 5000 + '"},"":null}',
        ]
    )
    spelt = mutated(rng, spelt.encode())
    start = HParamsPluginData(session_start_info={"group_name": "g"}).SerializeToString()
    # Field 1000 of bytes, with the length as protobuf spells it for any field.
    extra = b"\xc2\x3e" + Event(graph_def=spelt).SerializeToString()[1:]
    contents = [tfe.summary_hparams(values).metadata.plugin_content, config.metadata.plugin_content]
    payloads = [holding("hparams", mutated(rng, content)) for content in contents]
    whole = mutated(rng, summary_frame(config, config.tag, 0, 1.0)[12:-4])
    use(*rng.sample([*payloads, holding("hparams", start + extra), whole], rng.randint(1, 4)))
    for read in (tfe.read_hparams, tfe.read_sessions, tfe.read_experiment, tfe.read_trials):
        read("logs")


TARGETS = {each.__name__: each for each in (framing, arrays, tensors, images, wav, hparams)}


def fuzz(name, seeds, deadline):
    """Run a target with each seed until the deadline, and return the number of failures."""
    failures = done = 0
    for seed in seeds:
        if time.monotonic() > deadline or failures == 3:
            break
        scan.WINDOW, done = 1 << 20, done + 1
        faulthandler.dump_traceback_later(SECONDS_A_CASE, exit=True)
        try:
            TARGETS[name](random.Random(seed))
        except Exception:
            failures += 1
            print(f"FAILED: {name} --seed {seed}\n{traceback.format_exc(-3)}")
    faulthandler.cancel_dump_traceback_later()
    print(f"{name}: {done} cases, {failures} failed", flush=True)
    return failures


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("targets", nargs="*", default=TARGETS, help=", ".join(TARGETS))
    parser.add_argument("--seed", type=int, default=random.randrange(10**9), help="the first")
    parser.add_argument("--cases", type=int, default=10**9, help="for each target")
    parser.add_argument("--seconds", type=float, default=600, help="for all targets together")
    options = parser.parse_args()
    faulthandler.enable()
    warnings.simplefilter("ignore")
    seeds, share = range(options.seed, options.seed + options.cases), options.seconds
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        use(holding("scalars", simple_value=1))
        cap = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize() + MEMORY
        resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
        share /= len(options.targets)
        return sum(fuzz(name, seeds, time.monotonic() + share) for name in options.targets) > 0


if __name__ == "__main__":
    sys.exit(main())
