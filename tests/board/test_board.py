"""The board's trials, its command and its life, through its real server."""

import json
import math
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import threading
import warnings
from pathlib import Path
from urllib.parse import quote, urlsplit

import pytest
from click.testing import CliRunner
from support import plain
from support.server import Server, eventually, our_board
from tensorboard.util.tensor_util import make_tensor_proto

from tfevents_py import Logdir, hparams_hparam, hparams_metric
from tfevents_py.board import Board
from tfevents_py.cli import main
from tfevents_py.core.storage import EventFile
from tfevents_py.errors import DamageWarning, TfeventsError, TfeventsWarning

POINTS = [plain.scalar("loss", step, step) for step in range(4)]


def trial(path, hparams, **scalars):
    with Logdir(path) as logdir:
        if hparams:
            logdir.log_hparams(hparams)
        logdir.log_event(**scalars)


def is_closed(url):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", urlsplit(url).port))


def test_every_trial_is_one_sortable_row_as_the_sweep_changes_and_the_page_never_fails():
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
    with our_board("logs", "single") as board:
        assert board.table() == expected
        done, sizes = threading.Event(), []

        def keep_asking():
            while not done.is_set():
                sizes.append(0)  # It stays if the request fails.
                sizes[-1] = len(board.table())

        (asking := threading.Thread(target=keep_asking)).start()
        try:
            trial("logs/new", {"opt": "sgd", "lr": math.inf}, acc=8)
            Logdir("logs/a").log_event(loss=9)
            board.refresh()
            expected["logs/new"], expected["logs/a"]["/loss"] = {"opt": "sgd", "/acc": 8}, 9
            assert board.table() == expected

            # Hparams that come late, and turn a column of numbers into a mixed one.
            Logdir("logs/bare").log_hparams(batch="auto")
            shutil.rmtree("logs/twin")
            board.refresh()
        finally:
            done.set()
            asking.join()
        assert min(sizes) >= 5
        del expected["logs/twin"]
        for name, batch in (("a", "32"), ("twice", "64"), ("bare", "auto")):
            expected[f"logs/{name}"]["batch"] = batch
        assert board.table() == expected
        for column in ("lr", "batch", "decay", "opt"):
            cells = [row["hparams"].get(column) for row in board.session_groups(column)]
            present = [cell for cell in cells if cell is not None]
            assert (len(cells), present) == (5, sorted(present))


def test_hparams_come_from_every_source():
    plain.job("logs/file", 1, plain.scalar("loss", 0, 1))
    Path("logs/file/config.yaml").write_text("lr: 1e-3\n")
    plain.job("logs/text", 1, plain.text("args", 0, '{"lr": 2}'), plain.scalar("loss", 0, 2))
    plain.job("logs/lr=3", 1, plain.scalar("loss", 0, 3))
    with our_board("logs") as board:
        assert {x: row["lr"] for x, row in board.table().items()} == {
            "file": 1e-3,
            "text": 2,
            "lr=3": 3,
        }
        Path("logs/file/config.yaml").write_text("lr: 0.25\nopt: sgd\n")
        board.refresh()
        assert board.table()["file"] == {"lr": 0.25, "opt": "sgd", "/loss": 1}
    with our_board("logs/file", hparams_from="f{end}") as board:
        assert board.table() == {"file": {"end": "ile", "lr": 0.25, "opt": "sgd", "/loss": 1}}


def test_a_row_has_its_status_and_text_with_quotes_can_be_filtered():
    plain.job("logs/a", 1, plain.three_records({"name": 'é "x"'}, []))
    plain.job("logs/b", 1, plain.hparams({"name": "y\\"}))
    with our_board("logs") as board:
        statuses = {x["name"]: x["sessions"][0]["status"] for x in board.session_groups()}
        assert statuses == {"a": "STATUS_SUCCESS", "b": "STATUS_UNKNOWN"}
        (column,) = board.plugin("hparams/experiment", {})["hparamInfos"]
        assert column["domainDiscrete"] == ["y\\", 'é "x"']


def test_final_metrics_beside_hparams_join_the_trial_but_overwrite_no_curve():
    for name, tag in (("a", "best"), ("b", "loss")):
        plain.write(f"logs/{name}", POINTS)
        trial(f"logs/{name}/1700000000.5", {"lr": 1}, **{tag: 9})
    with our_board("logs") as board:
        assert board.table() == {
            "a": {"lr": 1, "/loss": 3, "/best": 9},
            "b": {"lr": 1, "/loss": 3, "hparams/loss": 9},
        }


def test_where_chooses_across_logdirs_and_goes_on_choosing():
    for path, lr in {"x/logs/a": 1, "x/logs/b": 2, "y/logs/a": 1}.items():
        trial(path, {"lr": lr}, loss=1)
    with our_board("x/logs", "y/logs", "y/logs/", where={"lr": 1}) as board:
        trial("y/logs/new", {"lr": 1}, loss=1)
        shutil.rmtree("x")
        board.refresh()
        assert sorted(json.loads(board.raw("data/runs"))) == ["y/logs/a", "y/logs/new"]


def test_where_follows_a_result_of_every_point():
    for name, first in (("a", 9e5), ("b", 0)):
        with Logdir(f"logs/{name}") as logdir:
            logdir.log_series(range(300_000), valid={"loss": [first, *[1] * 299_999]})
    with our_board("logs", where=["valid/loss.mean>3.9", "valid/loss.count>=300000"]) as board:
        assert list(board.table()) == ["a"]
        with Logdir("logs/b") as logdir:
            logdir.log_series(range(300_000, 300_004), valid={"loss": 1})
            board.refresh()
            logdir.log_event(step=300_004, valid={"loss": 1e6})
            board.refresh()
        assert list(board.table()) == ["a", "b"]


def test_damage_costs_only_the_damaged_record_and_is_told_once():
    path = plain.write("logs/a", [*POINTS[:2], b"\xff no event", *POINTS[2:]])
    path.write_bytes(path.read_bytes().replace(b"loss", b"lost", 1))
    os.symlink("nowhere", "logs/link")
    with (
        warnings.catch_warnings(record=True, action="always") as caught,
        our_board("logs") as board,
    ):
        board.refresh()
        assert board.curves() == {("a", "loss"): [(1, 1), (2, 2), (3, 3)]}
    ours = [x.category for x in caught if issubclass(x.category, TfeventsWarning)]
    assert ours == [TfeventsWarning, DamageWarning]


@pytest.mark.parametrize("steps", [[0], [3, 2, 1, 0], [0, 1, 2, 3]], ids=["cut", "other", "more"])
def test_a_replaced_file_is_shown_afresh(steps):
    path = plain.write("logs/a", [plain.scalar("loss", step, 7) for step in range(2)])
    with our_board("logs") as board:
        plain.write("next", [POINTS[step] for step in steps]).replace(path)
        board.refresh()
        assert board.curves() == {("a", "loss"): [(step, step) for step in steps]}


def test_a_run_that_is_renamed_and_a_logdir_that_vanishes_and_returns():
    plain.write("logs/a", POINTS[:2])
    with our_board("logs") as board:
        os.rename("logs/a", "logs/b")
        board.refresh()
        assert board.curves() == {("b", "loss"): [(0, 0), (1, 1)]}
        shutil.rmtree("logs")
        board.refresh()
        assert (board.curves(), board.table()) == ({}, {})
        plain.write("logs/a", POINTS[3:])
        board.refresh()
        assert board.curves() == {("a", "loss"): [(3, 3)]}


def test_logs_that_come_back_are_shown_again():
    plain.write("logs/a", POINTS)
    with our_board("logs") as board:
        os.rename("logs", "away")
        board.refresh()
        os.rename("away", "logs")
        board.refresh()
        assert board.scalars("a", "loss") == [(step, step) for step in range(4)]


def test_an_interrupted_refresh_loses_nothing(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    plain.write("logs/a", POINTS[:1])
    with our_board("logs") as board:
        plain.write("logs/b", POINTS)
        with monkeypatch.context() as patch:
            patch.setattr("tfevents_py.core.reading.Samples.add", interrupt)
            with pytest.raises(KeyboardInterrupt):
                board.refresh()
        board.refresh()
        assert list(map(len, board.curves().values())) == [1, 4]


def test_a_step_of_more_than_32_bits_keeps_its_row():
    plain.write("logs/a", [plain.scalar("loss", 2**40, 1)])
    with our_board("logs") as board:
        assert board.table() == {"a": {"trial": "a", "/loss": 1}}
        assert board.scalars("a", "loss") == [(2**40, 1)]


def test_a_restart_is_told_of_and_a_file_that_has_shrunk_holds_up_no_run():
    with Logdir("logs/a") as logdir:
        logdir.log_series(range(150_000), loss=1)
    with our_board("logs") as board:
        os.truncate(plain.event_files("logs")[0], 1000)
        plain.job("logs/a", 4_000_000_000, plain.start(140_000), plain.scalar("loss", 140_000, 2))
        plain.write("logs/b", POINTS)
        with pytest.warns(TfeventsWarning) as caught:
            board.refresh()
        assert (board.scalars("a", "loss")[-1], len(board.scalars("b", "loss"))) == (
            (140_000, 2),
            4,
        )
    first, second = (str(x.message) for x in caught)
    assert ("may lack a few points" in first, "a restart superseded" in second) == (True, True)


def test_the_page_answers_while_the_logs_load(monkeypatch):
    for name in "abc":
        plain.write(f"logs/{name}", POINTS * (1 if name == "a" else 2))
    monkeypatch.setattr("tfevents_py.board.feed._FIRST_PART", 1)
    board, read, seen = Board("logs", arguments=["--port=0"]).start(), EventFile.read, {}

    def read_after_asking(file, *where):
        seen.setdefault(file.run, list(Server(board.url).curves()))
        return read(file, *where)

    monkeypatch.setattr(EventFile, "read", read_after_asking)
    board.refresh()
    board.close()
    assert seen == {"a": [], "b": [("a", "loss")], "c": [("a", "loss")]}


@pytest.mark.parametrize("run", ["nope", "../outside", "/etc", "a/..", ""])
def test_a_made_up_run_is_not_found(run):
    plain.write("logs/a", [*POINTS, plain.text("loss", 0, "x")])
    plain.write("outside", POINTS)
    Path("outside/projector_config.pbtxt").write_text('embeddings { tensor_path: "x.tsv" }')
    routes = "scalars/scalars images/images audio/audio text/text histograms/histograms"
    with our_board("logs") as board:
        assert board.status("data/plugin/scalars/scalars?tag=loss&run=a") == 200
        for route in [*routes.split(), "graphs/graph", "projector/info", "mesh/meshes"]:
            assert board.status(f"data/plugin/{route}?tag=loss&format=csv&run={quote(run)}") == 404


def test_a_notebook_shows_the_page_and_follows_the_logs():
    def cell():
        board = Board("logs", arguments=["--port=0"], interval=0.05)
        return board, re.search('<iframe src="(.*?)"', board._repr_html_())[1]

    trial("logs/a", {"lr": 1}, loss=1)
    first, url = cell()
    assert list(Server(url).table()) == ["a"]
    trial("logs/b", {"lr": 2}, loss=1)
    eventually(lambda: list(Server(url).table()) == ["a", "b"])

    again, new_url = cell()
    assert (first.url, list(Server(new_url).table())) == ("", ["a", "b"])
    again.close()
    assert is_closed(new_url)
    eventually(lambda: all(x.name != "tfevents feed" for x in threading.enumerate()))


@pytest.mark.filterwarnings("ignore:The board is behind")
def test_a_notebook_waits_for_its_logdir_and_outlives_an_error_in_where():
    asked = []

    def where(hparams):
        asked.append(hparams["lr"])
        return hparams["lr"] < 2

    board = Board("logs", where=where, arguments=["--port=0"], interval=0.05)
    with pytest.warns(TfeventsWarning, match="waits for it"):
        board._repr_html_()
    trial("logs/bad", {"lr": "auto"}, loss=1)
    eventually(lambda: "auto" in asked)
    shutil.rmtree("logs/bad")
    trial("logs/good", {"lr": 1}, loss=1)
    eventually(lambda: list(Server(board.url).table()) == ["good"])
    board.close()


def test_a_port_in_use_is_an_error():
    plain.write("logs", POINTS)
    with our_board("logs") as board, pytest.raises(TfeventsError, match="already in use"):
        Board("logs", arguments=[f"--port={urlsplit(board.url).port}"]).start()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "at least one LOGDIR"),
        ("missing", "There is no file or directory"),
        ("logs --port 0 --where lr=2", "`lr` takes 1"),
        ("logs --logdir=other", "without `--logdir`"),
        ("logs --no_such_flag", "unrecognized arguments: --no_such_flag"),
        ("logs --path_prefix tb", "must start with slash"),
    ],
)
def test_a_mistake_is_one_message_and_leaves_nothing(monkeypatch, arguments, message):
    monkeypatch.setitem(
        sys.modules, "tensorboard.compat.notf", None
    )  # The command would leave one.
    trial("logs/a", {"lr": 1}, loss=1)
    handler = signal.getsignal(signal.SIGINT)
    result = CliRunner().invoke(main, ["board", *arguments.split()])
    assert (result.exit_code > 0, message in result.stderr) == (True, True), result.stderr
    assert (os.listdir(), signal.getsignal(signal.SIGINT)) == (["logs"], handler)
    eventually(lambda: all(x.name != "tfevents board" for x in threading.enumerate()))


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_the_command_listens_on_loopback_and_ends_quietly(ending):
    for name, lr in (("a", 1), ("b", 2)):
        trial(f"logs/{name}", {"lr": lr}, loss=lr)
    command = [sys.executable, "-m", "tfevents_py", "board", "--port", "0", "logs"]
    with subprocess.Popen(
        [*command, "--where", "lr=2", "--interval", "0.1", "--path_prefix", "/tb"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A job in the background would inherit an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            url = urlsplit(process.stdout.readline().strip())
            assert (url.hostname, url.path, url.fragment) == ("127.0.0.1", "/tb/", "hparams")
            server = Server(url._replace(fragment="").geturl())
            eventually(lambda: server.table() == {"b": {"lr": 2, "/loss": 2}})
            Logdir("logs/b").log_event(loss=3)
            eventually(lambda: server.table() == {"b": {"lr": 2, "/loss": 3}})
        finally:
            process.send_signal(ending)
        assert process.stderr.read() == "TensorBoard is running. Press Ctrl-C to stop it.\n"
    assert (process.returncode, bool(is_closed(url.geturl()))) == (128 + ending, True)
