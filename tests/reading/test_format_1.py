"""Logs that the first release wrote read as tests/data/format-1/README.md says."""

import math
from pathlib import Path

import numpy as np
import pytest

import tfevents_py as tfe

LOGS = Path(__file__).parents[1] / "data/format-1"


def rows(name, *columns):
    return tfe.read_scalars(LOGS / name)[list(columns)].values.tolist()


def test_exact():
    assert rows("exact", "run", "tag", "step", "value") == [
        *([".", "series", step, x] for step, x in enumerate([0, 0.1, 0.2, 0.3, 0.4], -2)),
        *([".", "x", step, x] for step, x in enumerate([0.1, 1e-300, 2**53 - 1, -math.inf])),
        ["valid", "损失 (avg)", 2**62, 1 / 3],
    ]
    session = tfe.read_sessions(LOGS / "exact")["."]
    assert session.group_name == "one"
    assert repr(dict(session.hparams)) == repr(
        {"seed": 2**70 + 1, "lr": 0.1, "wd": None, "clip": math.inf, "amp": False, "zero": 0}
        | {"name": "", "layers": (8, 16), "opt.kind": "adam", "opt.betas": (0.9, 0.999)}
    )


def test_media():
    table = tfe.collect_events(LOGS / "media", type="summary")
    found = dict(zip(table["tag"], tfe.value(table["summary"], as_list=True), strict=True))
    assert found["note"] == "héllo **world**"
    np.testing.assert_array_equal(found["picture"], np.arange(24).reshape(2, 4, 3))
    np.testing.assert_array_equal(found["batch"], [np.full((5, 6, 3), x) for x in (1, 200)])
    assert found["weights"]["count"].tolist() == [25] * 4
    samples, rate = found["clip"]
    assert ((samples[:, 0] * 32768).tolist(), rate) == ([0, 1000, -1000, 32767], 8000)


def test_sweep():
    table = tfe.read_trials(LOGS / "sweep", stats=["max", "last"])
    columns = ["trial", "lr", "valid/loss.max", "valid/loss.last"]
    assert table[columns].values.tolist() == [["adam", 0.1, 0.1, 0.05], ["sgd", 0.5, 0.5, 0.25]]
    experiment = tfe.read_experiment(LOGS / "sweep")
    lr, opt = experiment.hparam_infos
    assert (lr.domain_interval, opt.domain_discrete) == (tfe.Interval(0, 1), ("adam", "sgd"))
    assert experiment.metric_infos[0].name == tfe.MetricName("valid", "loss")


def test_resumed():
    with pytest.warns(tfe.ResumeWarning, match="2 points"):
        assert rows("resumed", "value") == [[9], [8], [7], [6], [5.5], [4.5], [3.5]]


@pytest.mark.parametrize("name", ["forked", "parts"])
def test_the_files_of_one_writer_are_no_restarts(name):
    assert rows(name, "value") == [[0], [0.1], [0.2]]
