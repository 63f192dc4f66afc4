"""What a type checker and an editor make of a user's script."""

import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

import tfevents_py
from tfevents_py import HParamInfo, summary_image

RIGHT = """
from collections.abc import Sequence
from pathlib import Path
from typing import assert_type

import tfevents_py as t

sweep = t.Experiment(
    name="widths",
    hparam_infos=[t.HParamInfo("units", domain_discrete=[8, 16]), t.hparams_hparam("lr")],
    metric_infos=[t.MetricInfo("loss", dataset_type="training"), t.hparams_metric("acc")],
)
start = t.SessionStartInfo(hparams={"layers": [8, 16], "opt": {"lr": 0.1}})
event = t.Event(step=3, summary=[t.summary_scalar(0.5, tag="loss")])
with t.with_logdir("logs") as logdir:
    t.log_event(sweep, start, event, t.SessionEndInfo("success"))
    checkpoint: Path = logdir.path / "model.pt"
    config: Path = t.get_default_logdir() / "config.yaml"
assert_type(event.replace(step=4), t.Event)
assert_type(sweep.metric_infos[0].name.tag, str)
assert_type(t.summary_image([[0.5]], channels_first=True), t.SummaryValue)
assert_type(t.summary_scalar([1, 2], tag=["a", "b"]), tuple[t.SummaryValue, ...])
by_event = {event: t.Interval(0, 1)}


class Score:
    pass


@t.as_event.register(Score)
def events(x: Score, step: int, wall_time: float, *, name: Sequence[str] = ()) -> list[t.Event]:
    return t.as_event(1.0, step, wall_time, name=name)


@t.summary_text.register
def score_text(txt: Score, *, tag: str | None = None) -> t.SummaryValue:
    return t.summary_text("good", tag=tag)


assert_type(score_text(Score()), t.SummaryValue)
t.log_event(score=Score(), note=t.summary_text(Score()))
"""
# Each line, and the code of the error that it must get.
MISTAKES = {
    't.HParamInfo(nme="lr")': "call-arg",
    "t.Interval(0)": "call-arg",
    't.Event(step="3")': "arg-type",
    't.Experiment(hparam_infos=["lr"])': "list-item",
    't.SessionEndInfo("done")': "arg-type",
    't.HParamInfo("lr", type="int")': "arg-type",
    't.MetricInfo("loss", dataset_type="test")': "arg-type",
    't.hparams_metric("loss", dataset_type="test")': "arg-type",
    "event.step = 4": "misc",
    "sweep.hparam_infos.append(sweep.hparam_infos[0])": "attr-defined",
    'start.hparams["lr"] = 1': "index",
    "event.stp": "attr-defined",
    "t.summary_image([[0.5]], chanels_first=True)": "call-arg",
    't.summary_audio([0.5], sample_rate="8k")': "arg-type",
    't.collect_events(type="scalars")': "arg-type",
    't.read_hparams("logs", on_damage="skip")': "arg-type",
}


def test_mypy_passes_right_code_and_catches_each_mistake(pytestconfig, monkeypatch):
    pytest.importorskip("mypy", reason="mypy, from the dev group, is not installed")
    exec(RIGHT, {})
    Path("script.py").write_text(RIGHT + "\n".join(MISTAKES), encoding="utf-8")
    monkeypatch.setenv("MYPYPATH", str(Path(tfevents_py.__file__).parents[1]))
    # Reading other libraries would take most of the time, and none of them matters here.
    options = "--strict --follow-imports=silent --no-site-packages --ignore-missing-imports"
    cache = pytestconfig.rootpath / ".mypy_cache" / "user"
    command = [sys.executable, "-m", "mypy", *options.split(), "--cache-dir", cache, "script.py"]
    printed = subprocess.run(command, capture_output=True, text=True).stdout
    errors = re.findall(r"^script.py:(\d+): error: .*\[([\w-]+)\]$", printed, re.MULTILINE)
    expected = enumerate(MISTAKES.values(), RIGHT.count("\n") + 1)
    assert {(int(line), code) for line, code in errors} == set(expected), printed


def test_help_shows_real_signatures():
    assert "channels_first" in inspect.signature(summary_image).parameters
    assert str(inspect.signature(HParamInfo)).startswith("(name: str, display_name: str = ''")


@pytest.mark.parametrize(("name", "first"), [("summary_image", "img"), ("Interval", "min_value")])
def test_an_editor_shows_real_signatures(name, first):
    jedi = pytest.importorskip("jedi", reason="jedi, which comes with IPython, is not installed")
    project = jedi.Project(Path(tfevents_py.__file__).parents[1])
    script = jedi.Script(f"from tfevents_py import {name}\n{name}(", project=project)
    assert script.get_signatures()[0].params[0].name == first
