import itertools
import math
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfevents_py import (
    Event,
    Experiment,
    HParamInfo,
    IncompatibleTypeError,
    InputError,
    Interval,
    Logdir,
    LossyCastError,
    MetricInfo,
    MetricName,
    SessionEndInfo,
    SessionStartInfo,
    SummaryMetadata,
    SummaryValue,
    events_logdir,
    hparams_hparam,
    read_experiment,
    read_sessions,
    value,
)
from tfevents_py.records import Audio, Histogram, Image, SessionLog, Tensor

texts, floats = st.text(max_size=8), st.floats()
steps, blobs = st.integers(-(2**63), 2**63 - 1), st.binary(max_size=12)
plain = st.none() | st.booleans() | st.integers() | floats | texts
hparams = st.dictionaries(texts, st.recursive(plain, lambda x: st.lists(x, max_size=3).map(tuple)))
bounds = st.lists(st.floats(allow_nan=False), min_size=2, max_size=2).map(sorted)
domains = st.one_of(st.lists(x | st.none(), max_size=3) for x in (texts, floats, st.booleans()))
infos = st.builds(HParamInfo, texts, texts, texts, domain_discrete=domains | st.none()) | st.builds(
    HParamInfo, texts, domain_interval=bounds.map(lambda pair: Interval(*pair))
)
names = st.builds(MetricName, texts, texts)
metrics = st.builds(MetricInfo, names, texts, texts, st.sampled_from(["training", None]))
lists = [st.lists(x, max_size=3, unique_by=lambda x: x.name) for x in (infos, metrics)]
sweeps = st.builds(Experiment, texts, texts, texts, floats, *lists)
starts = st.builds(SessionStartInfo, texts, floats, hparams, texts, texts)
statuses = st.sampled_from(["unknown", "success", "failure", "running"])
plugin_records = sweeps | starts | st.builds(SessionEndInfo, statuses, floats)
contents = {
    "value": floats,
    "image": st.builds(Image, *[st.integers(0, 2**31 - 1)] * 3, blobs),
    "audio": st.builds(Audio, st.floats(0, 1e6), steps, steps, blobs, texts),
    "histo": st.builds(Histogram, *[floats] * 5, *[st.lists(floats, max_size=3)] * 2),
    "tensor": st.builds(Tensor, st.just("int8"), st.lists(st.integers(0, 3), max_size=2), blobs)
    | st.builds(Tensor, st.just("string"), strings=st.lists(blobs, max_size=2)),
}
metadata = st.none() | st.builds(SummaryMetadata, texts, texts, texts, blobs, st.just("tensor"))
summaries = st.one_of(
    st.builds(SummaryValue, texts, metadata=metadata, **{name: x}) for name, x in contents.items()
)
payloads = {
    "summary": st.lists(summaries, max_size=3),
    "file_version": texts,
    "graph_def": blobs,
    "session_log": st.builds(SessionLog, st.just("stop"), texts, texts),
}
events = st.one_of(
    st.builds(Event, st.just("."), floats, steps, writer=texts, **{name: x})
    for name, x in payloads.items()
)


@given(events, plugin_records)
def test_a_record_reads_back_equal(tmp_path_factory, event, record):
    with Logdir(tmp_path_factory.mktemp("log")) as logdir:
        logdir.log_event(event, record)
    _, first, second = events_logdir(logdir)
    assert (first, value(second)) == (event, record)
    assert hash(first) == hash(event)


@given(sweeps, starts)
def test_the_readers_give_the_records_back(tmp_path_factory, sweep, start):
    with Logdir(tmp_path_factory.mktemp("log")) as logdir:
        logdir.log_event(sweep)
        logdir.log_hparams(start)
    assert (read_experiment(logdir), read_sessions(logdir)) == (sweep, {".": start})


@given(events | plugin_records)
def test_records_pickle_and_hash_by_value(record):
    copy = pickle.loads(pickle.dumps(record))
    assert copy == record
    assert len({copy, record}) == 1


def test_true_is_not_one_and_nan_is_nan():
    assert SessionStartInfo(hparams={"a": True}) != SessionStartInfo(hparams={"a": 1})
    assert SessionStartInfo(hparams={"a": [math.nan]}) == SessionStartInfo(
        hparams={"a": [-math.nan]}
    )


def test_records_are_deeply_immutable():
    source = {"layers": [1]}
    session = SessionStartInfo(hparams=source)
    source["layers"].append(2)
    assert session.hparams == {"layers": (1,)}
    with pytest.raises(TypeError):
        session.hparams["x"] = 1
    with pytest.raises(AttributeError):
        session.group_name = "x"


def test_a_record_prints_what_is_set():
    assert repr(HParamInfo("n", domain_discrete=[8])) == (
        "HParamInfo(name='n', type='float64', domain_discrete=(8.0,))"
    )
    assert (
        repr(Image(encoded_image_string=bytes(5000))) == "Image(encoded_image_string=<5,000 bytes>)"
    )


@pytest.mark.parametrize(
    ("domain", "kind"),
    [
        ((0.1, 0.5), "float64"),
        (range(3), "float64"),
        (Interval(0, 1), "float64"),
        ({"min_value": 0, "max_value": 1}, "float64"),
        (["adam", None], "string"),
        ([[8], [8, 16]], "string"),
        ({True, False}, "bool"),
        (None, "unset"),
    ],
)
def test_the_type_follows_from_the_domain(domain, kind):
    assert hparams_hparam("x", domain).type == kind


def test_a_pair_is_two_values_and_a_type_casts_the_domain():
    assert hparams_hparam("x", (0.1, 0.5)).domain_discrete == (0.1, 0.5)
    assert (
        repr(HParamInfo("x", type="bool", domain_discrete=[0, 1]).domain_discrete)
        == "(False, True)"
    )


def test_a_new_domain_brings_its_own_type():
    units = HParamInfo("u", domain_discrete=[8, 16])
    assert repr(units.replace(domain_discrete=[True, False]).domain_discrete) == "(True, False)"
    assert units.replace(domain_discrete=["a"]).type == "string"
    assert units.replace(domain_discrete=None).type == "float64"
    assert HParamInfo("u", type="bool").replace(domain_discrete=[1]).type == "bool"


def test_a_generator_may_be_the_domain():
    assert hparams_hparam("x", (2**n for n in range(3))).domain_discrete == (1, 2, 4)
    assert HParamInfo("x", domain_discrete=map(str, [1])).domain_discrete == ("1",)


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: Event(step=2.5), LossyCastError, "`step`"),
        (lambda: Event(step="2"), IncompatibleTypeError, "`step`"),
        (lambda: Event(file_version="a", graph_def=b""), InputError, "not both"),
        (lambda: Interval(1, 0), InputError, "min_value"),
        (lambda: Interval(0, math.nan), InputError, "NaN"),
        (lambda: Interval(None, 1), IncompatibleTypeError, "min_value"),
        (lambda: hparams_hparam("wd", [1, "auto"]), IncompatibleTypeError, r"wd\[0.*wd\[1"),
        (lambda: hparams_hparam("wd", itertools.count()), InputError, "wd.*1,000,000"),
        (lambda: hparams_hparam("wd", {"min": 0}), InputError, "min_value"),
        (lambda: HParamInfo("x", type="bool", domain_discrete=[2]), LossyCastError, "x"),
        (lambda: HParamInfo("x", type="int"), InputError, "must be one of"),
        (lambda: Experiment(hparam_infos=["lr"]), IncompatibleTypeError, "hparam_infos"),
    ],
)
def test_a_bad_field_is_refused_by_name(make, error, message):
    with pytest.raises(error, match=message):
        make()
