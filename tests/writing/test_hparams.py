import argparse
import dataclasses
import enum
import math
from pathlib import Path
from types import SimpleNamespace

import attrs
import numpy as np
import pandas as pd
import pytest
import xxhash
from support import plain
from tensorboard.plugins.hparams.plugin_data_pb2 import HParamsPluginData

from tfevents_py import (
    InputError,
    TfeventsWarning,
    log_event,
    log_hparams,
    read_hparams,
    read_sessions,
    summary_hparams,
    value,
    with_logdir,
)


class Color(enum.IntEnum):
    RED = 1


@dataclasses.dataclass
class Optimiser:
    lr: float = 0.1


@attrs.define
class Model:
    opt: Optimiser = attrs.Factory(Optimiser)


class Attributes(dict):
    __getattr__ = dict.__getitem__


class Device:
    def __str__(self):
        return "cuda:0"


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        *[(x, x) for x in (0, 0.0, False, "", None, "None", 2**53 + 1, math.inf, "é\ud800", ())],
        (math.nan, math.nan),
        ([8, [0.9, None]], (8, (0.9, None))),
        ({3, 1, 2}, (1, 2, 3)),
        (np.array([1, 2]), (1, 2)),
        (np.int64(3), 3),
        (np.float32(0.5), 0.5),
        (np.bool_(False), False),
        (Path("a/b"), "a/b"),
        (Color.RED, "Color.RED"),
        (Device(), "cuda:0"),
        (Path, "pathlib.Path" if Path.__module__ == "pathlib" else "pathlib._local.Path"),
        (math.sqrt, "math.sqrt"),
        (np.float32, "numpy.float32"),
        (np.datetime64("2020-01-01", "ns"), "2020-01-01T00:00:00.000000000"),
        ([Attributes(c=2)], ((("c", 2),),)),
        ({}, "{}"),
        ([{"units": 8}], ((("units", 8),),)),
    ],
)
def test_a_value_reads_back_with_its_type(given, stored):
    log_hparams(x=given)
    assert repr(read_hparams("logs")) == repr({".": {"x": stored}})


def test_an_int_of_any_size_reads_back():
    log_hparams(x=-(10**5000))
    assert read_hparams("logs")["."]["x"] == -(10**5000)


def test_configs_flatten_to_dotted_names():
    log_hparams(Model(), argparse.Namespace(a=SimpleNamespace(b=1)), {"w": {0: 2}, "trial_id": 3})
    assert read_hparams("logs") == {".": {"opt.lr": 0.1, "a.b": 1, "w.0": 2, "trial_id": 3}}


class Defaults:
    epochs = 3
    _private = 1

    @property
    def slow(self):
        raise AssertionError

    def method(self):
        pass


class Config(Defaults):
    def __init__(self, **settings):
        vars(self).update(settings)


class Slotted:
    __slots__ = ("lr", "unset")

    def __init__(self):
        self.lr = 0.1


@pytest.mark.parametrize(
    ("config", "stored"),
    [
        (Config(lr=0.1, device=Device()), {"epochs": 3, "lr": 0.1, "device": "cuda:0"}),
        (Config(epochs=5, opt=Slotted()), {"epochs": 5, "opt.lr": 0.1}),
        (Defaults, {"epochs": 3}),
    ],
)
def test_a_plain_object_gives_a_column_for_each_attribute(config, stored):
    log_hparams(config)
    assert read_hparams("logs") == {".": stored}


def test_a_pydantic_model_gives_a_column_for_each_field():
    pydantic = pytest.importorskip("pydantic")

    class Inner(pydantic.BaseModel):
        lr: float = 0.1

    class Outer(pydantic.BaseModel, extra="allow"):
        opt: Inner = Inner()
        login: pydantic.SecretStr

    log_hparams(Outer(login="hunter2", seed=1))
    assert read_hparams("logs") == {".": {"opt.lr": 0.1, "login": "**********", "seed": 1}}


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"opt": {"lr": 1}, "opt.lr": 2}, "`opt.lr` is given twice"),
        ({"net": {"act": object()}}, "`net.act` <object>.*memory address"),
        ({"big": range(10**12)}, "`big`"),
        ({"weights": pd.DataFrame({"a": [1]})}, "`weights`.*table"),
        (0.1, "`hparams`"),
        ("config.yaml", "`hparams`"),
        (Path("config.yaml"), "`hparams`"),
        (object(), "`hparams`"),
    ],
)
def test_what_cannot_be_stored_is_refused_by_name(config, message):
    with pytest.raises(InputError, match=message):
        log_hparams(config)


def test_tensorboard_gets_only_what_it_can_sort():
    log_hparams(n=3, on=True, s="a", layers=[8, 16], none=None, nan=math.nan, huge=10**400)
    _, event = plain.events("logs")
    content = event.summary.value[0].metadata.plugin_data.content
    shown = HParamsPluginData.FromString(content).session_start_info.hparams
    assert {name: repr(getattr(x, x.WhichOneof("kind"))) for name, x in shown.items()} == {
        "n": "3.0",
        "on": "True",
        "s": "'a'",
        "layers": "'[8, 16]'",
    }


def test_the_trial_id_is_a_hash_in_any_key_order():
    def trial(**hparams):
        return value(summary_hparams(**hparams)).group_name

    assert trial(b="x", a=1) == trial(a=1, b="x") == xxhash.xxh3_128_hexdigest(b'{"a":1,"b":"x"}')
    assert len({trial(a=1), trial(a=True), trial(a="1"), trial(a=1, trial_id="")}) == 4


def test_a_second_call_may_add_names():
    first = log_hparams(lr=0.1)
    log_event(loss=1)
    log_hparams(lr=0.1)
    with pytest.warns(TfeventsWarning, match="only the first"):
        log_hparams(seed=1)
    assert read_sessions("logs") == {".": value(first).replace(hparams={"lr": 0.1, "seed": 1})}


def test_a_changed_value_would_mislabel_points_unless_the_run_restarts():
    with with_logdir("logs") as logdir:
        log_hparams(lr=0.1, seed=1)
        log_event(loss=1)
        with pytest.raises(InputError, match=r"`lr` from 0.1 to 0.2.*resume\(0\)"):
            log_hparams(lr=0.2)
        assert read_hparams("logs") == {".": {"lr": 0.1, "seed": 1}}
        logdir.resume(0)
        with pytest.warns(TfeventsWarning, match="only the first"):
            log_hparams(lr=0.2)
    assert read_hparams("logs") == {".": {"lr": 0.2}}
