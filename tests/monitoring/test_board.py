"""The board, through the real TensorBoard's HTTP interface, and its mirror on disk."""

import errno
import math
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from support import plain
from support.server import Server, eventually
from tensorboard.plugins.hparams.plugin_data_pb2 import HParamsPluginData
from tensorboard.util.tensor_util import make_tensor_proto

from tfevents_py import Logdir, hparams_hparam, hparams_metric, read_hparams
from tfevents_py.board import Board
from tfevents_py.board.mirror import Mirror
from tfevents_py.cli import main
from tfevents_py.core.storage import EventFile
from tfevents_py.errors import DamageWarning, TfeventsWarning, WriteError

POINTS = [plain.scalar("loss", step, step) for step in range(4)]


def trial(path, hparams, **scalars):
    with Logdir(path) as logdir:
        if hparams:
            logdir.log_hparams(hparams)
        logdir.log_event(**scalars)


def table(server):
    """Return each row's hparams and metrics, together."""
    return {
        row["name"]: row["hparams"]
        | {"{group}/{tag}".format(**x["name"]): x["value"] for x in row["metricValues"]}
        for row in server.session_groups()
    }


def mirrored(*logdirs, **choices):
    mirror = Mirror(os.path.abspath("mirror"), logdirs, **choices)
    mirror.load()
    return mirror


def retracts(mirror):
    calls = []
    mirror.refresh(lambda: calls.append(True))
    return bool(calls)


def sessions():
    """Return the name of each directory's first session, which is the one TensorBoard keeps."""
    names = {}
    for path in plain.event_files("mirror"):
        for event in map(plain.Event.FromString, plain.payloads(path)):
            for value in event.summary.value:
                if value.tag == "_hparams_/session_start_info":
                    data = HParamsPluginData.FromString(value.metadata.plugin_data.content)
                    run = path.parent.relative_to("mirror").as_posix()
                    names.setdefault(run, data.session_start_info.group_name)
    return names


@pytest.mark.parametrize("fast", ["true", "false"])
def test_every_trial_is_one_sortable_row_as_the_sweep_grows(fast):
    Logdir("logs").log_hparams_config(hparams_hparam("lr"), hparams_metric("none"))
    trial("logs/a", {"lr": 1, "batch": 32, "decay": None}, loss=1, valid={"loss": 2})
    trial("logs/twin", {"lr": 1, "batch": 32, "decay": None}, loss=3)
    trial("logs/twice", {"lr": 2}, loss=4)
    with pytest.warns(TfeventsWarning):
        Logdir("logs/twice").log_hparams(batch=64)
    trial("logs/bare", {}, loss=5)
    double = plain.Summary.Value(tag="wide", tensor=make_tensor_proto(0.5, dtype="float64"))
    double.metadata.plugin_data.plugin_name = "scalars"
    plain.write("logs/bare", [plain.Event(wall_time=3, summary=plain.Summary(value=[double]))])
    trial("single", {"lr": 3}, loss=6, valid={"loss": 7})
    expected = {
        "logs/a": {"lr": 1, "batch": 32, "decay": "None", "/loss": 1, "valid/loss": 2},
        "logs/twin": {"lr": 1, "batch": 32, "decay": "None", "/loss": 3},
        "logs/twice": {"lr": 2, "batch": 64, "/loss": 4},
        "logs/bare": {"/loss": 5, "/wide": 0.5},
        "single": {"lr": 3, "/loss": 6, "valid/loss": 7},
    }
    with Board(
        "logs", "single", arguments=["--port=0", f"--load_fast={fast}"], interval=1
    ) as board:
        server = Server(board.url)
        eventually(lambda: table(server) == expected)

        trial("logs/new", {"opt": "sgd", "lr": math.inf}, acc=8)
        Logdir("logs/a").log_event(loss=9)
        board.refresh()
        expected["logs/new"], expected["logs/a"]["/loss"] = {"opt": "sgd", "/acc": 8}, 9
        eventually(lambda: table(server) == expected)

        # Hparams that come late, and turn a column of numbers into a mixed one.
        Logdir("logs/bare").log_hparams(batch="auto")
        shutil.rmtree("logs/twin")
        board.refresh()
        del expected["logs/twin"]
        for name, batch in (("a", "32"), ("twice", "64"), ("bare", "auto")):
            expected[f"logs/{name}"]["batch"] = batch
        eventually(lambda: table(server) == expected)
        for column in ("lr", "batch", "decay", "opt"):
            cells = [row["hparams"].get(column) for row in server.session_groups(column)]
            present = [cell for cell in cells if cell is not None]
            assert (len(cells), present) == (5, sorted(present))


def test_growth_takes_nothing_back_and_a_still_pass_reads_nothing(monkeypatch):
    trial("logs/a", {"opt": "sgd"}, loss=1)
    mirror = mirrored("logs")
    trial("logs/a", {}, acc=1)
    trial("logs/b", {"opt": "adam", "lr": 1}, f1=1)
    assert not retracts(mirror)
    assert [path.is_symlink() for path in plain.event_files("mirror/b")] == [False, True]
    monkeypatch.delattr(EventFile, "read")
    assert not retracts(mirror)


def test_a_linked_file_that_gains_an_experiment_becomes_a_copy_without_it():
    trial("logs/a", {"lr": 1}, loss=1)
    mirror = mirrored("logs")
    Logdir("logs/a").log_hparams_config(hparams_hparam("lr"), hparams_metric("loss"))
    assert retracts(mirror)
    tags = [value.tag for event in plain.events("mirror") for value in event.summary.value]
    assert tags == ["_hparams_/session_start_info", "loss"]


def test_final_metrics_beside_hparams_join_the_trial_but_overwrite_no_curve():
    for name, tag in (("a", "best"), ("b", "loss")):
        plain.write(f"logs/{name}", POINTS)
        trial(f"logs/{name}/1700000000.5", {"lr": 1}, **{tag: 9})
    mirrored("logs")
    assert sessions() == {"a": "a", "b": "b"}
    assert ("best", 0, 9) in plain.points("mirror/a")
    assert not any(path.is_dir() for path in Path("mirror/a").iterdir())
    assert plain.points("mirror/b/hparams") == [("loss", 0, 9)]


def test_damage_costs_only_the_damaged_record():
    path = plain.write("logs/a", [*POINTS[:2], b"\xff no event", *POINTS[2:]])
    path.write_bytes(path.read_bytes().replace(b"loss", b"lost", 1))
    with pytest.warns(DamageWarning):
        mirror = mirrored("logs")
    assert not retracts(mirror)
    assert plain.points("mirror") == [("loss", step, step) for step in (1, 2, 3)]


@pytest.mark.parametrize("events", [POINTS[:1], POINTS[::-1], POINTS], ids=["cut", "other", "more"])
def test_a_replaced_file_is_shown_afresh(events):
    path = plain.write("logs/a", POINTS[:2])
    mirror = mirrored("logs")
    plain.write("next", events).replace(path)
    assert retracts(mirror)
    assert plain.points("mirror") == plain.points("logs")


def test_a_logdir_that_vanishes_and_returns():
    plain.write("logs/a", POINTS)
    mirror = mirrored("logs")
    shutil.rmtree("logs")
    assert (retracts(mirror), os.listdir("mirror")) == (True, [])
    plain.write("logs/a", POINTS[:1])
    assert (retracts(mirror), plain.points("mirror")) == (False, [("loss", 0, 0)])


@settings(max_examples=25)
@given(st.lists(st.integers(0, 170), max_size=4))
def test_without_links_a_copy_gets_each_record_once_however_the_bytes_arrive(cuts):
    def refuse(*_):
        raise OSError(errno.EPERM, "A required privilege is not held")

    data = b"".join(map(plain.framed, POINTS))
    with tempfile.TemporaryDirectory() as root, pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "symlink", refuse)
        patch.chdir(root)
        paths = [plain.write(f"logs/{name}", []) for name in "ab"]
        mirror = mirrored("logs")
        for cut in [*sorted(cuts), len(data)]:
            for path in paths:
                with path.open("ab") as file:
                    file.write(data[path.stat().st_size : cut])
            assert not retracts(mirror)
        assert plain.points("mirror") == [("loss", step, step) for step in range(4)] * 2


def test_a_url_is_copied_as_it_grows(tmp):
    store = pytest.importorskip("fsspec").filesystem("memory")
    key = f"/{tmp.name}/../../a/events.out.tfevents.1"
    store.pipe(key, plain.framed(POINTS[0]))
    mirror = mirrored(f"memory://{tmp.name}")
    store.pipe(key, b"".join(map(plain.framed, POINTS)))
    assert not retracts(mirror)
    assert sessions() == {"_/_/a": "../../a"}
    assert plain.points("mirror") == [("loss", step, step) for step in range(4)]


def test_a_full_disk_is_an_error_and_leaves_no_torn_file(monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    plain.write("logs/a", POINTS)
    with monkeypatch.context() as patch:
        patch.setattr(os, "write", full)
        with pytest.raises(WriteError, match="mirror"):
            mirrored("logs")
    assert plain.event_files("mirror") == []


def test_names_are_kept_apart_and_where_chooses_across_logdirs():
    for path, lr in {"x/logs/tfevents": 1, "x/logs/tf_events": 1, "y/logs/a": 1, "z/a": 2}.items():
        trial(path, {"lr": lr}, loss=1)
    mirrored("x/logs", "y/logs", "y/logs/", "z", where={"lr": 1})
    assert sessions() == {
        "x_logs/tf_events": "x_logs/tf_events",
        "x_logs/tf_events (2)": "x_logs/tfevents",
        "y_logs/a": "y_logs/a",
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "at least one LOGDIR"),
        ("missing", "There is no file or directory"),
        ("logs --where lr=2", "`lr` takes 1"),
        ("logs --logdir=other", "without `--logdir`"),
        ("logs --no_such_flag", "unrecognized arguments: --no_such_flag"),
    ],
)
def test_a_mistake_is_one_message_and_leaves_nothing(tmp, monkeypatch, arguments, message):
    trial("logs/a", {"lr": 1}, loss=1)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp))
    handler = signal.getsignal(signal.SIGINT)
    result = CliRunner().invoke(main, ["board", *arguments.split()])
    assert (result.exit_code > 0, message in result.stderr) == (True, True), result.stderr
    assert (os.listdir(), signal.getsignal(signal.SIGINT)) == (["logs"], handler)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_the_command_takes_tensorboard_with_it(tmp, ending):
    for name, lr in (("a", 1), ("b", 2)):
        trial(f"logs/{name}", {"lr": lr}, loss=lr)
    os.mkdir("logs/scratch")  # The mirror must not mirror itself.
    command = [sys.executable, "-m", "tfevents_py", "board", "--port", "0", "logs"]
    with subprocess.Popen(
        [*command, "--where", "lr=2", "--path_prefix", "/tb"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | {"TMPDIR": str(tmp / "logs/scratch")},
        # A job in the background would inherit an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            url = urlsplit(process.stdout.readline().strip())
            assert (url.hostname, url.path, url.fragment) == ("127.0.0.1", "/tb/", "hparams")
            server = Server(url._replace(fragment="").geturl())
            eventually(lambda: table(server) == {"b": {"lr": 2, "/loss": 2}})
            assert len(list(Path("logs/scratch").glob("board-*"))) == 1
            assert list(read_hparams("logs")) == ["a", "b"]
        finally:
            process.send_signal(ending)
        assert "Traceback" not in process.stderr.read()

    def is_closed():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", url.port))

    eventually(is_closed)
    if ending != signal.SIGKILL:
        assert (process.returncode, list(Path("logs/scratch").glob("board-*"))) == (
            128 + ending,
            [],
        )


@pytest.mark.filterwarnings("ignore::tfevents_py.errors.ResumeWarning")
def test_the_mirror_holds_what_readers_show_as_a_directory_is_used_again():
    plain.job("logs/a", 1, plain.hparams({"lr": 1}), plain.curve("loss", range(6), 1))
    mirror = mirrored("logs")
    plain.job("logs/a", 2, plain.start(4), plain.curve("loss", [4], 2))
    assert retracts(mirror)
    assert [x for _, _, x in plain.points("mirror/a")] == [1, 1, 1, 1, 2]
    plain.job("logs/a", 3, plain.hparams({"lr": 2}), plain.curve("loss", range(2), 3))
    assert retracts(mirror)
    assert sessions() == {"a": "a", "a~1": "a~1"}
    assert [x for _, _, x in plain.points("mirror/a~1")] == [1, 1, 1, 1, 2]
    assert [x for _, _, x in plain.points("mirror/a")] == [3, 3]
