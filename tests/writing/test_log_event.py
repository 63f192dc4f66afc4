import decimal
import math
import struct

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from support import plain

from tfevents_py import (
    IncompatibleSizeError,
    InputError,
    Logdir,
    as_event,
    collect_events,
    events_logdir,
    get_global_step,
    hparams_hparam,
    hparams_metric,
    log_event,
    log_hparams,
    log_hparams_config,
    log_series,
    read_scalars,
    set_global_step,
    summary_metadata,
    summary_scalar,
    value,
)
from tfevents_py.core.format.framing import frame

steps = st.integers(-(2**63), 2**63 - 1) | st.integers(0, 2**22)
numbers = st.floats() | st.floats(width=32)
tags = st.text(min_size=1, max_size=6) | st.integers(90, 400).map(lambda size: "t" * size)


def same(a, b):
    return [repr(float(x)) for x in a] == [repr(float(x)) for x in b]


def as_float32(x):
    with np.errstate(over="ignore"):
        return np.float32(x)


def test_a_record_has_the_published_bytes():
    payload = bytes.fromhex("09000000000000f03f1a0d627261696e2e4576656e743a32")
    assert frame(payload).hex() == f"1800000000000000a37f4b22{payload.hex()}86bf577a"


@given(st.lists(st.tuples(steps, numbers), min_size=1, max_size=20), tags, st.booleans())
@example(
    [(1, 1e-40), (127, 2.0**-149), (128, 2.0**-150), (2**14, 3.4028235e38), (0, -0.0)], "a", False
)
@example([(2**21, 2.0**127), (2**63 - 1, 1e308), (-1, 2.0**128), (5, 5e-324)], "a", False)
def test_tensorboard_gets_a_float32_and_we_get_the_number(tmp_path_factory, points, tag, at_once):
    with Logdir(tmp_path_factory.mktemp("log")) as logdir:
        given_steps, values = map(list, zip(*points, strict=True))
        if at_once:
            logdir.log_series(given_steps, {tag: values})
        for step, x in [] if at_once else points:
            logdir.log_event({tag: x}, step=step)
    written = plain.points(logdir.path)
    assert [point[:2] for point in written] == [(tag, step) for step in given_steps]
    assert same([point[2] for point in written], map(as_float32, values))
    table = read_scalars(logdir)
    assert table["step"].tolist() == given_steps
    assert same(table["value"], values)


def test_only_a_number_that_needs_it_carries_a_float64():
    log_event(a=0.5, b=0.1)
    _, half, tenth = plain.payloads(plain.event_files("logs")[0])
    assert tenth.endswith(b"\xc1\x3e" + struct.pack("<d", 0.1))
    assert len(tenth) == len(half) + 10
    assert {
        e.summary.value[0].metadata.plugin_data.plugin_name for e in plain.events("logs")[1:]
    } == {"scalars"}


@pytest.mark.parametrize(
    ("x", "number"),
    [
        (True, 1),
        (7, 7),
        (2**70, 2**70),
        (np.bool_(True), 1),
        (np.float32(0.5), 0.5),
        (np.longdouble(0.25), 0.25),
        (np.array([[3]]), 3),
        (decimal.Decimal("0.1"), 0.1),
    ],
)
def test_anything_that_is_one_number_is_a_scalar(x, number):
    log_event(x=x)
    assert read_scalars("logs")["value"].tolist() == [number]


def test_later_calls_to_a_run_cast_as_the_first_and_change_no_dict():
    inner = {"a": np.float32(0.5), "b": 2, "c": 0.25}
    outer = {"train": inner}
    for _ in range(3):
        log_event(outer)
    log_event(train={"a": 1, "deep": {"a": np.float64(0.1)}})
    log_event(train={})
    assert (type(inner["a"]), type(inner["b"]), outer["train"] is inner) == (np.float32, int, True)
    table = read_scalars("logs")
    assert table["value"].tolist() == [0.5, 0.5, 0.5, 1, 2, 2, 2, 0.25, 0.25, 0.25, 0.1]
    assert table["run"].tolist() == ["train"] * 10 + ["train/deep"]
    for bad in ({1: 0.5}, {"": 0.5}, {None: "text"}, {"a": None}):
        with pytest.raises(InputError):
            log_event(train=bad)
    assert get_global_step() == 5


def test_a_masked_number_is_nan():
    log_event(a=np.ma.masked, b=np.ma.array([5.0], mask=[1]))
    log_series([0], c=np.ma.array([5], mask=[1]))
    assert repr(read_scalars("logs")["value"].tolist()) == "[nan, nan, nan]"


def test_nested_keys_are_runs_and_a_slash_stays_in_the_tag():
    log_event({"step": 1, "a/b": 2}, {"train": {"acc": 3}}, train={"deep": {"x/y": 4}}, self=5)
    assert read_scalars("logs")[["run", "tag", "value"]].values.tolist() == [
        [".", "a/b", 2],
        [".", "self", 5],
        [".", "step", 1],
        ["train", "acc", 3],
        ["train/deep", "x/y", 4],
    ]
    assert len({(event.step, event.wall_time) for event in events_logdir() if event.summary}) == 1


def test_tags_keep_exactly_their_names():
    names = ["val loss (avg)", "val_loss__avg_", "损失/é", "/a", "a//b", "x[0]", "x0", "*"]
    log_event({name: index for index, name in enumerate(names)})
    for index, name in enumerate(names):
        assert read_scalars("logs", tags=name)[["tag", "value"]].values.tolist() == [[name, index]]


def test_the_counter_is_that_of_r():
    assert get_global_step(increment=False) == -1
    log_event(a=1)
    log_event(a=1, step=50)
    log_hparams(lr=1)
    log_series([7], a=[1])
    assert get_global_step() == 1
    set_global_step(100)
    log_event(a=1)
    assert [step for _, step, _ in plain.points("logs")] == [0, 50, 7, 101]


def test_the_counts_of_rows_are_those_of_r():
    log_hparams_config([hparams_hparam("lr")], [hparams_metric("a")])
    log_hparams(lr=1)
    for _ in range(10):
        log_event(a=1, b=2, c=3, valid={"a": 4})
    assert [len(collect_events(type=kind)) for kind in ("any", "summary", "scalar")] == [44, 42, 40]


cyclic = {}
cyclic["again"] = cyclic
doubling = {}
for _ in range(30):
    doubling = {"a": doubling, "b": doubling}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: log_event(ok=1, loss=[1, 2]), "Can't log `loss`"),
        (lambda: log_event(loss=np.zeros((2, 3))), r"Can't log `loss`.*\(2, 3\)"),
        (lambda: log_event(loss=None), "Can't log `loss`"),
        (lambda: log_event(t=np.timedelta64(5, "ns")), "Can't log `t`"),
        (lambda: log_series([0], a=1, wall_times=np.datetime64(5, "ns")), "`wall_times`"),
        (lambda: log_event(loss=1j), "Can't log `loss`"),
        (lambda: log_event(loss=2**53 + 1), "`loss`.*lossy"),
        (lambda: log_event(0.5), "must have a tag"),
        (lambda: log_event(summary_scalar(1)), "must have a tag"),
        (lambda: log_event(**{"": 1.0}), "must have a tag"),
        (lambda: log_event(a=summary_scalar(1, tag="b")), "Two tags"),
        (lambda: log_event({"a": 1}, a=2), "`a` is given twice"),
        (lambda: log_event({"x/y": {"a": 1}}, x={"y": {"a": 1}}), "`a` is given twice"),
        (lambda: log_event({1: 1.0}), "key 1"),
        (lambda: log_event(**{"\ud800": 1.0}), "surrogate"),
        (lambda: log_event(ok=1.0, note="\ud800"), "`note`.*surrogate"),
        (lambda: log_event({"..": {"a": 1}}), "inside the logdir"),
        (lambda: log_event({"a/../../b": {"a": 1}}), "inside the logdir"),
        (lambda: log_event({"/abs": {"a": 1}}), "inside the logdir"),
        (lambda: log_event(a=1.0, step=2**63), r"`step`.*2\*\*63 - 1, not 9223372036854775808"),
        (lambda: log_event(a=1.0, step=1.5), "`step`"),
        (lambda: log_event(loop=cyclic), "`loop` contains itself"),
        (lambda: log_hparams(loop=cyclic), "`loop` contains itself"),
        (lambda: log_event(wide=doubling), "`wide` takes the call past"),
        (lambda: log_event(a=summary_scalar(1, metadata=summary_metadata("text"))), "`metadata`"),
        (lambda: log_series([0, 1], ok=[1, 2], a=[1, 2, 3]), "`a`"),
        (lambda: log_series([0.5], a=[1]), "`steps`"),
        (lambda: log_series([2**63], a=[1]), "`steps`"),
        (lambda: log_series([0], a=["1"]), "`a`"),
        (lambda: log_series([0, 1], a=[0.5, 2**53 + 1]), "`a`"),
        (lambda: log_series([0, 1], a=[1, None]), "`a`"),
        (lambda: log_series([0], a=[[1]]), "`a`"),
        (lambda: log_series([0], a=[1], wall_times=math.nan), "`wall_times`"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(tmp, call, message):
    with pytest.raises(InputError, match=message):
        call()
    assert list(tmp.iterdir()) == []
    assert get_global_step() == 0


def test_a_record_over_the_limit_is_refused(tmp, monkeypatch):
    monkeypatch.setattr("tfevents_py.core.format.framing.MAX_PAYLOAD", 1000)
    with pytest.raises(InputError, match=r"`essay`.*at most 1,000"):
        log_event(ok=1.0, essay="x" * 1001)
    assert list(tmp.iterdir()) == []


def test_a_series_recycles_values_and_times_but_not_steps():
    log_series(np.arange(40_000), train={"a": np.arange(40_000) / 7}, b=0.5, wall_times=12.5)
    table = read_scalars("logs")
    assert table["value"].tolist() == [0.5] * 40_000 + [step / 7 for step in range(40_000)]
    assert {event.wall_time for event in plain.events("logs") if event.HasField("summary")} == {
        12.5
    }
    with pytest.raises(IncompatibleSizeError):
        log_series(3, a=[1, 2])


def test_as_event_gives_what_is_written():
    data = {"a": 0.1, "note": "hi", "valid": {"b": summary_scalar(2)}}
    log_event(data, step=4)
    written = [event for event in events_logdir() if event.summary]
    assert as_event(x=data, step=4, wall_time=written[0].wall_time) == written


def test_users_can_teach_log_event_a_type():
    class Score(tuple):
        pass

    @as_event.register(Score)
    def _(x, step, wall_time, *, name=()):
        return as_event({"low": x[0], "high": x[1]}, step, wall_time, name=name)

    log_event(lr=0.5, valid={"f1": Score([1, 2])})
    table = collect_events(type="scalar")
    assert table[["run", "tag"]].values.tolist() == [
        [".", "lr"],
        ["valid/f1", "low"],
        ["valid/f1", "high"],
    ]
    assert value(table["summary"], as_list=True) == [0.5, 1, 2]
