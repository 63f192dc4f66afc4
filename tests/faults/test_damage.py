"""Damage costs only the damaged record, wherever windows and polls happen to end."""

import struct
import subprocess
import sys
from pathlib import Path

import pytest
from support import plain

import tfevents_py as tfe
from tfevents_py.core.format.bulk import scan
from tfevents_py.core.format.bulk.salvage import Cursor

RECORDS = [plain.framed(plain.scalar("loss", step, step)) for step in range(10)]
INNER = b"".join(plain.framed(plain.scalar("inner", step, 0)) for step in range(4))
BLOB = plain.framed(plain.Event(wall_time=2.0, graph_def=INNER))
MIXED = [*RECORDS[:2], BLOB, plain.framed(b""), plain.framed(b"\1" * 260), *RECORDS[2:4]]


class Memory:
    run = path = "memory"

    def __init__(self, data):
        self.data, self.size, self.bytes_read = bytes(data), len(data), 0

    def read(self, offset, size):
        self.bytes_read += size
        return self.data[offset : offset + size]


def scanned(file, cursor=None):
    records, damage = [], []
    for frames in scan.scan([file], cursor and [cursor]):
        records += [plain.framed(frames.payload(index)) for index in range(len(frames.begin))]
        damage += [(each.offset, each.size) for each in frames.damage]
    return records, damage


def places(records):
    """Yield each byte's offset, the index of its record, and that record's offset."""
    start = 0
    for index, record in enumerate(records):
        yield from ((at, index, start) for at in range(start, start + len(record)))
        start += len(record)


def flipped(data, at, bits=0xFF):
    return data[:at] + bytes([data[at] ^ bits]) + data[at + 1 :]


def write(data):
    path = plain.write("logs", [])
    path.write_bytes(data)
    return path


@pytest.fixture(params=[64, 1 << 20])
def window(request, monkeypatch):
    monkeypatch.setattr(scan, "WINDOW", request.param)


@pytest.mark.usefixtures("window")
@pytest.mark.parametrize("bits", [0x01, 0xFF])
def test_any_changed_byte_costs_exactly_its_record(bits):
    for at, index, start in places(MIXED):
        found = scanned(Memory(flipped(b"".join(MIXED), at, bits)))
        assert found == (MIXED[:index] + MIXED[index + 1 :], [(start, len(MIXED[index]))]), at


@pytest.mark.usefixtures("window")
def test_any_truncation_costs_exactly_its_record():
    for at, index, start in places(MIXED):
        found = scanned(Memory(b"".join(MIXED)[:at]))
        assert found == (MIXED[:index], [(start, at - start)] * (at > start)), at


@pytest.mark.usefixtures("window")
@pytest.mark.parametrize("torn", [RECORDS[0], MIXED[4]], ids=["short", "long"])
def test_records_appended_after_a_torn_one_come_back(torn):
    for at in range(1, len(torn)):
        for appended in (RECORDS[:2], RECORDS):
            assert scanned(Memory(torn[:at] + b"".join(appended))) == (appended, [(0, at)]), at


@pytest.mark.usefixtures("window")
def test_a_live_reader_waits_wherever_the_file_ends():
    data = b"".join(MIXED)
    for at, index, _ in places(MIXED):
        cursor = Cursor()
        assert scanned(Memory(data[:at]), cursor) == (MIXED[:index], []), at
        assert scanned(Memory(data[:at]), cursor) == ([], []), at
        assert scanned(Memory(data), cursor) == (MIXED[index:], []), at


@pytest.mark.usefixtures("window")
def test_a_stored_log_is_passed_over_after_junk():
    for junk in range(1, 150):
        assert scanned(Memory(b"?" * junk + BLOB + RECORDS[0]))[0] == [BLOB, RECORDS[0]], junk


def test_a_stored_log_is_passed_over_when_its_header_and_checksum_are_both_gone():
    wrecked = b"?" * 12 + BLOB[12:-4] + b"????"
    assert scanned(Memory(wrecked + RECORDS[0])) == ([RECORDS[0]], [(0, len(BLOB))])


def test_headers_that_claim_much_take_linear_reading(monkeypatch):
    monkeypatch.setattr(scan, "WINDOW", 1000)
    file = Memory((plain.framed(bytes(1500))[:12] + RECORDS[1]) * 1000)
    assert scanned(file)[0] == [RECORDS[1]] * 1000
    assert file.bytes_read < 4 * file.size


@pytest.mark.parametrize(
    ("data", "lost", "cause"),
    [
        (b"".join(RECORDS)[:-3], 9, "cut short"),
        (flipped(b"".join(RECORDS), len(b"".join(RECORDS[:4])) + 20), 4, "wrong checksum"),
    ],
    ids=["cut", "flipped"],
)
def test_damage_is_reported_with_its_file_and_offset(data, lost, cause):
    path, offset = write(data), len(b"".join(RECORDS[:lost]))
    message = f"{path.name}.* offset {offset}: {cause}"
    with pytest.warns(tfe.DamageWarning, match=message):
        assert tfe.read_scalars("logs")["step"].tolist() == [n for n in range(10) if n != lost]
    with pytest.raises(tfe.DamageError, match=message):
        tfe.read_scalars("logs", on_damage="raise")


def test_a_shape_allocates_nothing_by_its_claim():
    event = plain.Event()
    tensor = event.summary.value.add(tag="x").tensor
    tensor.dtype = 2
    tensor.double_val.append(1)
    tensor.tensor_shape.dim.add(size=10**7)
    plain.write("logs", [event])
    with pytest.raises(tfe.DamageError, match="holds 1 items"):
        tfe.value(tfe.collect_events("logs", type="summary")["summary"])


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [9000, 12_000, 60_000])
def test_an_image_that_claims_a_huge_size_is_refused(side):
    gif = b"GIF89a" + struct.pack("<HH3x", side, side) + b",\0\0\0\0\1\0\1\0\0\2\2D\1\0;"
    event = plain.Event()
    event.summary.value.add(tag="x", image={"encoded_image_string": gif})
    plain.write("logs", [event])
    with pytest.raises(tfe.DamageError, match="too large"):
        tfe.value(tfe.collect_events("logs", type="summary")["summary"])


def test_a_gif_whose_mode_changes_as_it_loads_gives_its_own_pixels():
    """Its second frame is transparent, and grows the canvas."""
    pixel = b"\1\0\1\0\0\2\2D\1\0"
    gif = b"GIF89a\1\0\1\0\x80\0\0\1\2\3\4\5\6,\0\0\0\0" + pixel
    gif += b"!\xf9\4\1\0\0\1\0,\2\0\2\0" + pixel + b";"
    event = plain.Event()
    event.summary.value.add(tag="x", image={"encoded_image_string": gif})
    plain.write("logs", [event])
    frame = tfe.value(tfe.collect_events("logs", type="summary")["summary"])[1]
    assert frame[0, 0, :3].tolist() == frame[2, 2, :3].tolist() == [1, 2, 3]


def test_hparams_that_another_tool_edited_are_read_as_edited():
    from tensorboard.plugins.hparams.plugin_data_pb2 import HParamsPluginData

    tfe.log_hparams(lr=1, decay=None)
    events = plain.events("logs")
    data = events[1].summary.value[0].metadata.plugin_data
    content = HParamsPluginData.FromString(data.content)
    content.session_start_info.hparams["lr"].number_value = 2
    data.content = content.SerializeToString()
    plain.write("edited", events)
    assert tfe.read_hparams("edited") == {".": {"lr": 2.0}}


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory needs /proc")
def test_a_quick_run_of_the_fuzzer():
    script = Path(__file__).parents[2] / "scripts/fuzz.py"
    command = [sys.executable, script, "--seed", "0", "--cases", "30"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.stdout.count("30 cases, 0 failed") == 6, done.stdout + done.stderr
