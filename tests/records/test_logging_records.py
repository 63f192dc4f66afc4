"""Records given to `log_event` and `log_hparams`, and how logged things print."""

import re

import numpy as np
import pandas as pd
import pytest
from support import plain
from support.command import in_terminal
from tensorboard.plugins.hparams import api_pb2
from tensorboard.plugins.hparams.plugin_data_pb2 import HParamsPluginData

from tfevents_py import (
    Event,
    Experiment,
    HParamInfo,
    InputError,
    SessionEndInfo,
    SessionStartInfo,
    SummaryMetadata,
    SummaryValue,
    TfeventsWarning,
    as_event,
    collect_events,
    events_logdir,
    get_global_step,
    hparams_hparam,
    log_event,
    log_hparams,
    log_hparams_config,
    log_series,
    read_experiment,
    read_hparams,
    read_sessions,
    summary_image,
    summary_scalar,
    summary_text,
    value,
    with_logdir,
)

START = SessionStartInfo("id", 5.0, {"lr": 0.1}, "checkpoints", "http://localhost/job")


def test_tensorboard_sees_a_sweeps_name_and_how_a_trial_ended():
    log_event(Experiment("widths", "Does it help?", "me"), SessionEndInfo("failure", 9.0))
    contents = (x.summary.value[0].metadata.plugin_data.content for x in plain.events("logs")[1:])
    sweep, end = map(HParamsPluginData.FromString, contents)
    assert sweep.experiment == api_pb2.Experiment(
        name="widths", description="Does it help?", user="me"
    )
    assert end.session_end_info.status == api_pb2.STATUS_FAILURE


def test_the_leaderboard_says_how_trials_ended():
    for lr, status in enumerate(["success", "failure"]):
        with with_logdir(f"logs/{lr}"):
            log_event(START.replace(hparams={"lr": lr}), loss=1.0)
            log_event(SessionEndInfo(status))
    printed = in_terminal("trials", "logs")
    assert re.search(r"^0 .*success.*\n^1 .*failure", printed, re.MULTILINE), printed


def test_a_name_may_come_after_the_columns():
    log_hparams_config([hparams_hparam("lr")], [])
    log_event(Experiment("widths"))
    sweep = read_experiment("logs")
    assert (sweep.name, sweep.hparam_infos[0].name) == ("widths", "lr")


def test_records_take_no_step():
    event = Event("valid", 2.5, 70, [summary_scalar(1, tag="a")])
    log_event(START, event)
    assert get_global_step(increment=False) == -1
    log_event(SessionEndInfo("success"), loss=1.0, step=9)
    written = [x for x in events_logdir() if x.summary]
    assert [x.step for x in written] == [0, 0, 9, 70]
    assert as_event([START, event], 3, written[0].wall_time) == [written[0], event]


def test_log_hparams_writes_a_start_record_as_it_is():
    assert value(log_hparams(START)) == START
    assert read_sessions("logs") == {".": START}
    with with_logdir("more"):
        log_hparams(START, seed=1, trial_id="other")
    more = START.replace(group_name="other", hparams={"lr": 0.1, "seed": 1})
    assert read_sessions("more") == {".": more}


def test_a_record_cannot_mislabel_points():
    log_event(START, loss=1.0)
    with pytest.raises(InputError, match="Can't change `lr`"):
        log_event(START.replace(hparams={"lr": 0.2}), loss=2.0)
    assert (read_hparams("logs"), get_global_step()) == ({".": {"lr": 0.1}}, 1)


def test_a_record_leaks_no_secret():
    with pytest.warns(TfeventsWarning, match="api_key"):
        log_event(SessionStartInfo(hparams={"api_key": "hunter2"}))
    log_event(Experiment(hparam_infos=[HParamInfo("api_key", domain_discrete=["hunter2"])]))
    assert b"hunter2" not in b"".join(plain.payloads(plain.event_files("logs")[0]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: log_event(sweep=Experiment()), "by position"),
        (lambda: log_event(Event(), step=3), "takes no `step`"),
        (lambda: log_event(Event(run=".."), loss=1.0), "inside the logdir"),
        (lambda: log_hparams(Experiment()), "`log_event`"),
        (lambda: log_hparams(START, START), "one SessionStartInfo"),
        (lambda: log_series([0], Event()), "`log_event`"),
    ],
)
def test_a_misplaced_record_is_refused(tmp, call, message):
    with pytest.raises(InputError, match=message):
        call()
    assert (list(tmp.iterdir()), get_global_step()) == ([], 0)


def test_a_logged_summary_prints_its_content():
    assert "hparams={'opt': 'adam'}" in repr(log_hparams(opt="adam"))
    assert "HParamInfo(name='lr'" in repr(log_hparams_config([hparams_hparam("lr")], []))
    assert "word " * 20 in repr(summary_text("word " * 20))
    assert len(repr(summary_text("word " * 2000))) < 300
    broken = SummaryValue(metadata=SummaryMetadata("hparams", plugin_content=b"\xff"))
    assert r"b'\xff'" in repr(broken)


@pytest.mark.parametrize(
    ("kind", "last_row"),
    [
        ("any", "<summary> . 1234 <valid/loss: 0.25>"),
        ("summary", "<summary> . 1234 <0.25> valid/loss scalars"),
        ("scalar", "<summary> . 1234 <0.25> valid/loss scalars 0.25"),
    ],
)
def test_a_table_of_events_fits_a_terminal(kind, last_row):
    log_hparams(opt="adam")
    log_event(note="\x1b[2J" + "long " * 50, picture=summary_image(np.zeros((6, 8))))
    log_event({"valid/loss": 0.25}, step=1234)
    with pd.option_context("display.width", 90, "display.max_columns", 20):
        printed = repr(collect_events(type=kind))
    assert printed.splitlines()[-1].split()[1:] == last_row.split()
    assert "\x1b" not in printed
    assert kind == "scalar" or "image 8x6" in printed
