"""The monitor on Guild's own runs, beside the metrics that Guild chooses."""

import os
from pathlib import Path

import pytest
from support import plain

from tfevents_py.monitor import RunsMonitor

guild_run = pytest.importorskip("guild.run")
guild_board = pytest.importorskip("guild.tensorboard")


def make_run(name, operation, tags):
    run = guild_run.Run(name * 32, os.path.abspath(name * 32))
    run.init_skel()
    opref = f"guildfile:{os.path.abspath('guild.yml')} 0 '' {operation}"
    Path(run.guild_path("opref")).write_text(opref)
    plain.write(run.guild_path(), [plain.version(), *(plain.scalar(x, 0, 1) for x in tags)])
    return run


def metrics(*runs):
    os.mkdir("mirror")
    monitor = RunsMonitor("mirror", lambda: runs, run_name_cb=lambda run: run.id[0])
    monitor.run_once()
    return sorted(x.name.tag for x in monitor.experiment.metric_infos if x.name.tag != "time")


@pytest.fixture(autouse=True)
def project(tmp, monkeypatch):
    monkeypatch.setenv("GUILD_HOME", str(tmp / "home"))
    Path("guild.yml").write_text("train: {main: train, compare: [loss]}\nplain: {main: train}")


def test_the_compare_spec_comes_from_the_project():
    run = make_run("a", "train", ["loss", "acc"])
    assert metrics(run) == list(guild_board._run_metric_tags(run)) == ["loss"]


def test_a_batch_does_not_repeat_its_trials():
    batch, trials = make_run("a", "plain", ["best"]), [make_run(x, "plain", ["loss"]) for x in "bc"]
    for trial in trials:
        os.symlink(trial.dir, os.path.join(batch.dir, trial.id))
    theirs = {tag for run in (batch, *trials) for tag in guild_board._run_metric_tags(run)}
    assert metrics(batch, *trials) == sorted(theirs) == ["best", "loss"]
    linked = [os.readlink(path) for path in plain.event_files("mirror/a") if path.is_symlink()]
    assert linked == list(guild_board._iter_tfevents(batch.dir))
