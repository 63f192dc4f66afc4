"""The array path gives what plain protobuf gives, whatever is in the file."""

import struct
import threading

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import plain
from support.plain import Event, Summary
from tensorboard.util.tensor_util import make_ndarray

from tfevents_py import DamageWarning, Logdir, collect_events, events_logdir, read_scalars

tags = st.sampled_from(
    ["a", "b", "loss", "lose", "é", "\x15\0\0\0\0", "x" * 116, "x" * 200 + "1", "x" * 200 + "2"]
)
numbers = st.floats(width=32) | st.sampled_from([0.0, 1.5, 2.5])
steps = st.integers(-(2**63), 2**63 - 1) | st.integers(0, 200) | st.sampled_from([2**56 - 1, 2**56])
FORMS = [
    "simple",
    "named",
    "content",
    "typed",
    "double",
    "int",
    "bare",
    "blob",
    "vector",
    "histo",
    "both",
]


def make_value(tag, form, x):
    value = Summary.Value(tag=tag)
    if form != "simple" and form != "bare":
        value.metadata.plugin_data.plugin_name = "text" if form == "blob" else "scalars"
    if form in ("simple", "named"):
        value.simple_value = x
    elif form in ("content", "bare"):
        value.tensor.dtype, value.tensor.tensor_content = 1, struct.pack("<f", x)
    elif form == "typed":
        value.tensor.dtype = 1
        value.tensor.float_val.append(x)
    elif form == "double":
        value.tensor.dtype = 2
        value.tensor.double_val.append(x / 3)
    elif form == "int":
        value.tensor.dtype = 9
        value.tensor.int64_val.append(-7)
    elif form == "histo":
        value.histo.max = x
        value.histo.bucket.extend([x, 0] * 10)
    elif form == "both":
        value.tensor.dtype, value.tensor.tensor_content = 1, struct.pack("<f", x)
        value.tensor.float_val.append(9)
    elif form == "vector":
        value.tensor.dtype = 1
        value.tensor.tensor_shape.dim.add(size=2)
        value.tensor.float_val.append(x)
    else:
        value.tensor.dtype = 7
        value.tensor.string_val.append(plain.framed(plain.scalar("phantom", 1, x)) * 3)
    return value


@st.composite
def payloads(draw):
    values = draw(
        st.lists(st.builds(make_value, tags, st.sampled_from(FORMS), numbers), max_size=3)
    )
    stamp = Event(wall_time=draw(st.sampled_from([0.0, 5.0, 1.7e9])), step=draw(steps))
    parts = [stamp.SerializeToString(), Event(summary=Summary(value=values)).SerializeToString()]
    # Protobuf allows fields in any order, and more than once.
    order = draw(st.sampled_from([(0, 1)] * 6 + [(1, 0), (0, 1, 2), (0, 1, 1)]))
    return b"".join([*parts, Event(step=9).SerializeToString()][index] for index in order)


def expected_rows(runs):
    rows = []
    for run, records in runs.items():
        plugins = {}
        for event in map(Event.FromString, records):
            for value in event.summary.value:
                own = value.metadata.plugin_data.plugin_name
                if own and value.HasField("tensor"):
                    plugins.setdefault(value.tag, own)
                if value.HasField("histo"):
                    continue
                x = value.simple_value
                if value.HasField("tensor"):
                    array = make_ndarray(value.tensor)
                    if (own or plugins.get(value.tag)) != "scalars" or array.size != 1:
                        continue
                    x = array.item()
                rows.append((run, value.tag, event.step, repr(float(x)), event.wall_time))
    return rows


def rows_of(table):
    columns = [table[name].tolist() for name in ("run", "tag", "step", "value", "wall_time")]
    columns[3] = map(repr, columns[3])
    return list(zip(*columns, strict=True))


@settings(max_examples=150)
@given(
    st.lists(st.lists(payloads(), max_size=25), min_size=1, max_size=3),
    st.sampled_from([300, 2**20]),
)
def test_the_array_path_agrees_with_protobuf(tmp_path_factory, files, window):
    root, runs = tmp_path_factory.mktemp("log"), dict(zip("abc", files, strict=False))
    for run, records in runs.items():
        plain.write(root / run, records)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tfevents_py.core.format.bulk.scan.WINDOW", window)
        patch.setattr("tfevents_py.core.format.bulk.shapes._WORTH_LEARNING", 1)
        table, events = read_scalars(root, resume="all"), collect_events(root, type="scalar")
        assert len(collect_events(root)) == sum(map(len, files))
        tags = collect_events(root, type="summary")["tag"].tolist()
        assert list(events_logdir(root)) == list(collect_events(root)["event"])
    assert tags == [x.tag for event in plain.events(root) for x in event.summary.value]
    expected = expected_rows(runs)
    assert rows_of(table) == sorted(expected, key=lambda row: row[:2])
    assert rows_of(events.assign(wall_time=[e.wall_time for e in events["event"]])) == expected


def test_many_tags_and_many_values_in_an_event(tmp):
    rng, records = np.random.default_rng(0), []
    for step in range(6000):
        picks = rng.integers(0, 3000 if step % 2 else 30, rng.choice([1, 1, 2, 40])).tolist()
        values = [
            make_value(
                f"layer{pick}/w",
                FORMS[pick % 5 if pick % 7 else pick % len(FORMS)],
                pick + step / 4,
            )
            for pick in picks
        ]
        records.append(
            Event(wall_time=1.0, step=step, summary=Summary(value=values)).SerializeToString()
        )
    plain.write(tmp, records)
    # A table's records are each decoded by protobuf, while iterating makes most as copies.
    assert list(events_logdir(tmp)) == list(collect_events(tmp)["event"])
    assert rows_of(read_scalars(tmp)) == sorted(
        expected_rows({".": records}), key=lambda row: row[:2]
    )


def test_tags_of_one_family_are_told_apart_and_one_that_is_no_text_is_damage(tmp):
    tags = [f"é{number:03}" for number in range(300)] + ["ab\x00\x15c"]
    records = [plain.scalar(tag, at, at).SerializeToString() for at, tag in enumerate(tags)]
    plain.write(tmp, [*records, records[0].replace("é".encode(), b"\xff\xff")])
    with pytest.warns(DamageWarning, match="no event"):
        table = read_scalars(tmp)
    assert dict(zip(table["tag"], table["value"], strict=True)) == {
        x: at for at, x in enumerate(tags)
    }


def test_a_stale_float64_is_not_trusted(tmp):
    def record(simple, exact):
        value = Summary.Value(tag="a", simple_value=simple)
        value.MergeFromString(b"\xc1\x3e" + struct.pack("<d", exact))
        return Event(wall_time=1.0, summary=Summary(value=[value]))

    plain.write(tmp, [record(0.1, 0.1), record(2.0, 0.1)])
    assert read_scalars(tmp)["value"].tolist() == [0.1, 2.0]
    assert [summary.value for summary in collect_events(tmp)["summary"]] == [0.1, 2.0]


@pytest.mark.parametrize("refusals", [0, 1])
def test_a_large_log_reads_alike_with_a_second_thread_or_without(tmp, monkeypatch, refusals):
    with Logdir("logs") as logdir:
        for first in range(0, 300_000, 100_000):
            logdir.log_series(range(first, first + 100_000), a=range(first, first + 100_000))
            for _ in range(5):  # Windows of so few records are read without the thread.
                logdir.log_event(note="x" * 1_000_000, step=first)
    start, tries = threading.Thread.start, []

    def start_or_refuse(thread):
        tries.append(thread)
        if len(tries) <= refusals:
            raise RuntimeError("can't start new thread")
        start(thread)

    monkeypatch.setattr(threading.Thread, "start", start_or_refuse)
    assert read_scalars("logs")["value"].tolist() == list(range(300_000))
    assert len(tries) == 1
