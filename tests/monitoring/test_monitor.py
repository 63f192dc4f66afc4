"""The monitor's folders, read with TensorBoard's own classes."""

import io
import json
import logging
import math
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import PIL.Image
import pytest
import xxhash
from support import plain
from support.server import eventually, tensorboard
from tensorboard.backend.event_processing import directory_loader, event_file_loader
from tensorboard.plugins.hparams import api_pb2
from tensorboard.plugins.hparams.plugin_data_pb2 import HParamsPluginData

from tfevents_py import Logdir
from tfevents_py.core.storage import EventFile
from tfevents_py.errors import InputError, LogdirNotFoundError
from tfevents_py.monitor import Run, RunsMonitor, runs_in

HPARAMS, TIME = "events.out.tfevents.0000000000.hparams", "events.out.tfevents.9999999999.time"
LOG = "events.out.tfevents.1"
STARTED = 1_700_000_000_000_000
RESTART = " Restart this command to view them."


def guild_run(letter, flags=None, tags=("m1",), status="completed", **attributes):
    """Make a run shaped like Guild's, with its scalars in `.guild`."""
    if tags:
        points = [plain.scalar(tag, 0, 1.5) for tag in tags]
        plain.write(f"runs/{letter}/.guild", [plain.version(), *points])
    attributes = {"flags": flags, "started": STARTED, "stopped": STARTED + 2_500_000} | attributes
    return SimpleNamespace(
        id=letter * 32,
        short_id=letter * 8,
        dir=os.path.abspath(f"runs/{letter}"),
        status=status,
        get=attributes.get,
        opref=SimpleNamespace(model_name="", op_name="op", pkg_type="script", pkg_name=""),
        batch_proto=None,
    )


@pytest.fixture
def runs():
    return []


@pytest.fixture
def monitor(runs):
    os.mkdir("mirror")
    return RunsMonitor("mirror", lambda: runs, run_name_cb=lambda run: run.id[0])


@pytest.fixture
def said(caplog):
    """Return a function that gives the messages since its last call."""
    caplog.set_level(logging.DEBUG, "tfevents_py.monitor")

    def messages(level=logging.WARNING):
        found = [record.getMessage() for record in caplog.records if record.levelno >= level]
        caplog.clear()
        return found

    return messages


def files(root="mirror"):
    paths = (path for path in Path(root).rglob("*") if path.is_symlink() or not path.is_dir())
    return sorted(path.relative_to(root).as_posix() for path in paths)


def contents(root):
    return {path: (path.is_file() and path.read_bytes()) for path in Path(root).rglob("*")}


def plugin_records(path):
    first, _, *events = map(plain.Event.FromString, plain.payloads(path))
    assert first.file_version == "brain.Event:2"
    metadata = (event.summary.value[0].metadata for event in events)
    records = [HParamsPluginData.FromString(each.plugin_data.content) for each in metadata]
    return [getattr(record, record.WhichOneof("data")) for record in records]


def test_the_first_runs_set_the_scheme_and_later_ones_are_checked_against_it(monitor, runs, said):
    runs += [
        guild_run("a", {"a": 1, "b": "x", "c": "hi", "d": True}),
        guild_run("b", {"a": 2.5, "b": 2, "c": "hello", "d": True}),
        guild_run("c", {"a": -3, "b": False, "c": "hi"}),
    ]
    monitor.run_once()
    assert files() == [f"{run}/.guild/{name}" for run in "abc" for name in (HPARAMS, LOG, TIME)]
    scheme = "hparam experiment: hparams=['a', 'b', 'c', 'd', 'sourcecode'] metrics=['m1', 'time']"
    source, link = (os.path.abspath(f"{root}/a/.guild/{LOG}") for root in ("runs", "mirror"))
    linking = f"Creating link from {source!r} to {link!r}"
    assert said(logging.DEBUG)[:3] == ["Refreshing runs", scheme, linking]
    assert os.readlink(link) == source
    assert plain.points("mirror/a") == [("m1", 0, 1.5), ("time", 0, 2.5)]

    experiment, start, end = plugin_records(f"mirror/a/.guild/{HPARAMS}")
    a, b, c, d, sourcecode = experiment.hparam_infos
    assert a.type == api_pb2.DATA_TYPE_FLOAT64
    assert (a.domain_interval.min_value, a.domain_interval.max_value) == (-math.inf, math.inf)
    assert (b.type, b.WhichOneof("domain")) == (api_pb2.DATA_TYPE_UNSET, None)
    assert (c.type, list(c.domain_discrete)) == (api_pb2.DATA_TYPE_STRING, ["hello", "hi"])
    assert (d.type, list(d.domain_discrete)) == (api_pb2.DATA_TYPE_BOOL, [False, True])
    assert list(sourcecode.domain_discrete) == [""]
    assert (start.group_name, start.hparams["a"].number_value) == ("aaaaaaaa op", 1)
    assert (end.status, end.end_time_secs) == (api_pb2.STATUS_SUCCESS, 1_700_000_002.5)

    runs.append(guild_run("d", {"a": 1e9, "b": "anything", "c": "hello", "d": False}))
    monitor.run_once()
    assert said() == []

    runs.append(guild_run("e", {"a": "0", "b": 0, "c": "bye", "d": 1}))
    monitor.run_once()
    values = (
        "Runs found with hyperparameter values that cannot be displayed in the HPARAMS plugin: "
        "a='0', c=bye, d=1." + RESTART
    )
    assert said() == [values]

    runs.append(guild_run("f", {"e": 1}))
    monitor.run_once()
    names = (
        "Runs found with new hyperparameters: e. "
        "These hyperparameters will NOT appear in the HPARAMS plugin." + RESTART
    )
    assert said() == [names, values]

    runs.append(guild_run("g", tags=["m3", "m2", "sys/cpu"]))
    monitor.run_once()
    metrics = (
        "Runs found with new metrics: m2, m3. These runs will NOT appear in the HPARAMS plugin."
    )
    assert said() == [names, values, metrics + RESTART]
    assert plugin_records(f"mirror/g/.guild/{HPARAMS}")[0] == experiment
    monitor.run_once()
    assert said() == []


def test_a_metric_that_comes_later_is_warned_of_once(monitor, runs, said):
    monitor.run_once()  # An empty list sets no scheme.
    runs.append(guild_run("a"))
    monitor.run_once()
    record = plain.framed(plain.scalar("val/acc", 1, 0.5))
    for part, count in ((record[:20], 0), (record[20:], 1), (record, 0)):
        with open(f"runs/a/.guild/{LOG}", "ab") as file:
            file.write(part)
        monitor.run_once()
        assert ["new metrics: val/acc." in message for message in said()] == [True] * count


@pytest.mark.parametrize(
    ("x", "spelt"),
    [
        (True, "yes"),
        ("a b", "'a b'"),
        ("no", "'no'"),
        ("1e-3", "'1e-3'"),
        ("", "''"),
        ("1st", "1st"),
    ],
)
def test_values_in_a_warning_are_yaml(monitor, runs, said, x, spelt):
    for run in (guild_run("a", {"x": 1}), guild_run("b", {"x": x})):
        runs.append(run)
        monitor.run_once()
    assert f"plugin: x={spelt}. Restart" in said()[0]


def test_the_domain_and_the_session_spell_values_alike(monitor, runs):
    flags = {"none": None, "list": [1, "a"], "dict": {"k": 1}, "numpy": np.int64(3)}
    runs.append(guild_run("a", flags, sourcecode_digest="0123456789"))
    monitor.run_once()
    experiment, start, _ = plugin_records(f"mirror/a/.guild/{HPARAMS}")
    texts = {"none": "None", "list": "[1, 'a']", "dict": "{'k': 1}", "sourcecode": "01234567"}
    infos = {info.name: info for info in experiment.hparam_infos}
    assert {name: start.hparams[name].string_value for name in texts} == texts
    assert {name: infos[name].domain_discrete[0] for name in texts} == texts
    assert start.hparams["numpy"].number_value == 3


@pytest.mark.parametrize(
    ("compare", "metrics"),
    [
        (["=lr", "acc as a", "max loss", "loss step", ".label"], ["acc", "time"]),
        (["=lr, last .guild#loss"], ["loss", "time"]),
        (["=lr", "min loss"], ["acc", "loss", "time"]),
    ],
)
def test_a_compare_spec_chooses_the_metrics(monitor, runs, compare, metrics):
    runs.append(guild_run("a", tags=["loss", "acc"], compare=compare))
    plain.write("runs/a/.guild", [plain.scalar("attribute", 0, 1)], f"{LOG}.attrs")
    monitor.run_once()
    experiment = plugin_records(f"mirror/a/.guild/{HPARAMS}")[0]
    assert [info.name.tag for info in experiment.metric_infos] == metrics


@pytest.mark.parametrize(
    ("status", "ends"),
    [
        ("terminated", [api_pb2.STATUS_SUCCESS]),
        ("error", [api_pb2.STATUS_FAILURE]),
        ("lost", [api_pb2.STATUS_UNKNOWN]),
        ("pending", []),
        ("", []),
    ],
)
def test_the_end_is_appended_once_a_run_has_ended(monitor, runs, status, ends):
    runs.append(guild_run("a", tags=(), status="running", stopped=None))
    monitor.run_once()
    assert files() == [f"a/{HPARAMS}"]
    with open(f"mirror/a/{HPARAMS}", "rb") as reader:
        assert len(plugin_records(reader.name)) == 2
        runs[0] = guild_run("a", tags=(), status=status)
        monitor.run_once()
        assert reader.read() == Path(reader.name).read_bytes()
    assert [end.status for end in plugin_records(reader.name)[2:]] == ends
    assert files() == [f"a/{HPARAMS}", f"a/{TIME}"]


def test_the_python_loader_sees_an_end_that_comes_days_later(monitor, runs):
    runs.append(guild_run("a", tags=(), status="running", stopped=None))
    monitor.run_once()
    in_a_week = time.time() + 7 * 86400
    loader = directory_loader.DirectoryLoader(
        "mirror/a",
        event_file_loader.TimestampedEventFileLoader,
        active_filter=lambda latest: latest + 86400 >= in_a_week,
    )
    list(loader.Load())
    runs[0] = guild_run("a", tags=())
    monitor.run_once()
    tags = [value.tag for event in loader.Load() for value in event.summary.value]
    assert "_hparams_/session_end_info" in tags


def test_default_names():
    run = guild_run("a", label="lr=0.1 data/x\\/y… ")
    run.opref = SimpleNamespace(model_name="m", op_name="fit", pkg_type="package", pkg_name="pkg")
    run.batch_proto = guild_run("b")
    os.mkdir("mirror")
    RunsMonitor("mirror", lambda: [run]).run_once()
    start = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(STARTED / 1e6))
    name = f"aaaaaaaa m:fit {start} lr=0.1 data_x_y?"
    assert os.listdir("mirror") == [name]
    session = plugin_records(f"mirror/{name}/.guild/{HPARAMS}")[1]
    assert session.group_name == "aaaaaaaa op+pkg/m:fit"


@pytest.mark.parametrize("name", ["same", "é" * 500, "..", "", "../out", "a\0b", "x.tfevents"])
def test_every_run_gets_its_own_folder_inside_the_logdir(monitor, runs, said, name):
    runs += map(guild_run, "abc")
    monitor.run_name_cb = lambda run: name
    monitor.run_once()
    assert (len(os.listdir("mirror")), len(files()), said()) == (3, 9, [])
    assert sorted(os.listdir()) == ["mirror", "runs"]
    assert not any("tfevents" in folder for folder in os.listdir("mirror"))


def test_only_what_it_made_is_removed_and_no_source_changes(monitor, runs):
    runs += map(guild_run, "abc")
    plain.write("runs/a/.guild", [plain.version()], HPARAMS)  # It has the name of one of ours.
    plain.write("mirror/b", [plain.version()])
    before = contents("runs")
    monitor.run_once()
    assert sorted(os.listdir("mirror")) == ["a", "b", "b (2)", "c"]
    Path("mirror/a/.guild/notes").write_text("mine")
    monitor.run_name_cb = lambda run: run.id[:2]
    monitor.run_once()
    assert sorted(os.listdir("mirror")) == ["a", "aa", "b", "bb", "cc"]
    runs.clear()
    monitor.run_once()
    assert files() == ["a/.guild/notes", f"b/{LOG}"]
    assert contents("runs") == before


def test_a_mirror_among_the_runs_leaves_them_alone(said):
    Logdir("logs/a").log_event(loss=1)
    before = contents("logs/a")
    monitor = RunsMonitor("logs", lambda: runs_in("logs"))
    for _ in range(3):
        monitor.run_once()
    assert (sorted(os.listdir("logs")), contents("logs/a"), said()) == (["a", "a (2)"], before, [])


def test_a_new_monitor_takes_over_the_folders_of_an_old_one(monitor, runs):
    runs.append(guild_run("a"))
    monitor.run_once()
    runs.append(guild_run("b", {"new": 1}))
    RunsMonitor("mirror", lambda: runs, run_name_cb=monitor.run_name_cb).run_once()
    assert sorted(os.listdir("mirror")) == ["a", "b"]
    assert plugin_records(f"mirror/a/.guild/{HPARAMS}")[0].hparam_infos[0].name == "new"


def test_other_files_are_linked_for_as_long_as_they_exist(monitor, runs):
    runs.append(guild_run("a"))
    plain.write("elsewhere", [plain.version()])
    for name in ("runs/a/my code.py", "runs/a/out/vectors.tsv", "elsewhere/data.csv"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).touch()
    Path("runs/a/.guild/manifest").write_text("s 'my code.py' 1\nd out/vectors.tsv 2\n'torn")
    for name, target in {"loop": ".", "up": "..", "far": "../../elsewhere", "no": "none"}.items():
        os.symlink(target, f"runs/a/{name}")
    monitor.log_hparams = False
    monitor.run_once()
    assert files() == [f"a/.guild/{LOG}", f"a/far/{LOG}", "a/out/vectors.tsv"]
    shutil.rmtree("runs/a/out")
    monitor.run_once()
    assert sorted(os.listdir("mirror/a")) == [".guild", "far"]


def test_images_become_png_summaries(monitor, runs, said):
    runs.append(guild_run("a"))
    os.mkdir("runs/a/plots")
    PIL.Image.new("RGB", (3, 2), "red").save("runs/a/plots/x.TIFF")
    Path("runs/a/bad.png").write_text("no picture")
    os.symlink("plots/x.TIFF", "runs/a/link.tiff")
    monitor.run_once()
    assert ["error adding image" in message for message in said()] == [True]
    PIL.Image.new("RGB", (3, 2), "blue").save("runs/a/plots/x.TIFF")
    os.utime("runs/a/plots/x.TIFF", (2e9, 2e9))
    for _ in range(2):
        monitor.run_once()
    assert said() == []
    digest = xxhash.xxh3_128_hexdigest(b"plots/x.TIFF")
    assert files("mirror/a/.images") == [
        f"events.out.tfevents.000000000{n}.image.{digest}" for n in (0, 1)
    ]
    values = [value for event in plain.events("mirror/a/.images") for value in event.summary.value]
    images = [PIL.Image.open(io.BytesIO(value.image.encoded_image_string)) for value in values]
    assert [value.tag for value in values] == ["plots/x.TIFF"] * 2
    assert [(each.format, each.getpixel((0, 0))) for each in images] == [
        ("PNG", (255, 0, 0)),
        ("PNG", (0, 0, 255)),
    ]


def test_the_cap_on_images_leaves_updates_alone(monitor, runs):
    runs.append(guild_run("a"))
    for number in range(102):
        PIL.Image.new("L", (1, 1)).save(f"runs/a/{number:03}.gif")
    monitor.run_once()
    assert len(files("mirror/a/.images")) == 100
    for name in ("000", "101"):
        os.utime(f"runs/a/{name}.gif", (2e9, 2e9))
    monitor.run_once()
    assert len(files("mirror/a/.images")) == 101


def test_a_bad_run_is_reported_once_and_stops_no_other(monitor, runs, said):
    runs += map(guild_run, "abcde")
    monitor.run_once()
    shutil.rmtree("runs/a")
    runs[1].get = lambda name: 1 / 0
    Path(f"runs/c/.guild/{LOG}").write_bytes(b"version https://git-lfs" + bytes(100))
    shutil.rmtree("runs/d")
    Path("runs/d").touch()
    shutil.rmtree("mirror/e")
    runs.append(guild_run("f"))
    for _ in range(2):
        monitor.run_once()
    errors = said()
    assert ["ZeroDivision" in errors[0], "Not a directory" in errors[1]] == [True, True]
    assert len(errors) == len(set(errors))
    assert [len(files(f"mirror/{run}")) for run in "abcdef"] == [2, 3, 3, 2, 3, 3]


def test_an_unreadable_file_is_tried_again(monitor, runs, said, monkeypatch):
    runs.append(guild_run("a"))

    def refuse(*_):
        raise PermissionError(13, "Permission denied")

    with monkeypatch.context() as patch:
        patch.setattr(EventFile, "read", refuse)  # Permissions don't bind root.
        monitor.run_once()
        monitor.run_once()
    assert ["Permission denied" in message for message in said()] == [True]
    monitor.run_once()
    assert "new metrics: m1." in said()[0]


def test_a_pass_reads_only_what_is_new(monkeypatch):
    for name in "ab":
        Logdir(f"logs/{name}").log_series(range(1000), loss=1.0)
    os.mkdir("mirror")
    monitor = RunsMonitor("mirror", lambda: runs_in("logs"))
    monitor.run_once()
    sizes, read = [], EventFile.read
    monkeypatch.setattr(EventFile, "read", lambda *call: sizes.append(call[2]) or read(*call))
    monitor.run_once()
    assert sizes == []
    Logdir("logs/a").log_event(loss=2.0, step=1000)
    monitor.run_once()
    assert 0 < sum(sizes) < 1000


def test_an_exit_from_the_callback_changes_nothing(monitor, runs, said):
    runs.append(guild_run("a"))
    monitor.run_once()
    monitor.list_runs_cb = lambda: sys.exit("no runs")
    monitor.run_once()
    assert said() == ["An error occurred while reading runs: no runs"]
    with pytest.raises(SystemExit):
        monitor.run_once(exit_on_error=True)
    monitor.list_runs_cb = lambda: 1 / 0
    with pytest.raises(ZeroDivisionError):
        monitor.run_once()
    assert len(files()) == 3


def test_background_passes_outlive_an_error(monitor, said):
    answers = iter([[], None, None])
    monitor.list_runs_cb, monitor.interval = lambda: next(answers, [run]), 0.01
    run = guild_run("a")
    with monitor:
        eventually(lambda: len(files()) == 3)
        assert (monitor.is_alive(), monitor.daemon) == (True, False)
    assert not monitor.is_alive()
    assert ["TypeError" in message for message in said()] == [True]


def test_arguments():
    assert [RunsMonitor("mirror", list, x).interval for x in (None, 0, 7)] == [5, 5, 7]
    with pytest.raises(ValueError, match="is too low - must be at least 5"):
        RunsMonitor("mirror", list, 4.9)
    with pytest.raises(LogdirNotFoundError, match="mirror"):
        RunsMonitor("mirror", list).run_once()
    with pytest.raises(InputError, match="tfevents board"):
        runs_in("memory://logs")
    assert os.listdir() == []


def test_runs_in_lists_trials_as_they_change():
    Logdir("logs/a").log_hparams(lr=0.1)
    Logdir("logs/a").log_event(valid={"loss": 1})
    Logdir("logs/b/1700000000.5").log_hparams(lr=0.2)
    a, b = (Run(name, os.path.abspath(f"logs/{name}")) for name in "ab")
    a, b = a.replace(flags={"lr": 0.1}), b.replace(flags={"lr": 0.2})
    assert (runs_in("logs"), runs_in("logs", where={"lr": 0.2})) == ([a, b], [b])
    shutil.rmtree("logs/b")
    assert runs_in("logs") == [a]


def test_tensorboard_shows_a_row_for_each_run_and_averages_nothing():
    for name, lr in (("trial-0001", 1), ("trial-0002", 2), ("trial-0002/inner", 4)):
        Logdir(f"logs/{name}").log_hparams(lr=lr)
        Logdir(f"logs/{name}").log_event(loss=lr, valid={"loss": 10 * lr})
    os.mkdir("mirror")
    RunsMonitor("mirror", lambda: runs_in("logs")).run_once()
    expected = {
        name: {"/loss": lr, "valid/loss": 10 * lr}
        for name, lr in (("trial-0001", 1), ("trial-0002", 2), ("trial-0002/inner", 4))
    }

    def rows():
        return {
            row["name"]: {
                "{group}/{tag}".format(**x["name"]): x["value"] for x in row["metricValues"]
            }
            for row in server.session_groups("lr")
        }

    with tensorboard("mirror") as server:
        eventually(lambda: rows() == expected)


def test_the_plugin_list_is_all_that_is_printed():
    command = [sys.executable, "-m", "tfevents_py.monitor"]
    printed = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert list(printed) == ["plugins"]
    assert printed["plugins"][0] == "tensorboard.plugins.core.core_plugin.CorePluginLoader"
    assert "tensorboard.plugins.scalar.scalars_plugin.ScalarsPlugin" in printed["plugins"]
