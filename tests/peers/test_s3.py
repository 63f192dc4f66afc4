"""Against a real S3-compatible server on loopback."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from support import plain
from support.command import tfevents
from support.server import eventually, tensorboard
from support.stores import s3_bucket

from tfevents_py import Logdir, StoreError, collect_events, events_logdir, read_scalars, read_trials

s3fs = pytest.importorskip("s3fs")


@pytest.fixture
def s3(monkeypatch):
    with s3_bucket(monkeypatch) as bucket_and_wire:
        yield bucket_and_wire


@pytest.fixture
def bucket(s3):
    return s3[0]


@pytest.fixture
def wire(s3):
    return s3[1]


def test_100_000_points_go_up_once_and_tensorboard_serves_them(tmp, wire, bucket):
    values = np.random.default_rng(0).random(100_000).tolist()
    with Logdir(f"{bucket}/run") as logdir:
        for step, x in enumerate(values):
            logdir.log_event(loss=x)
            if step % 5000 == 0:
                logdir.sync()
    (spooled,) = plain.event_files(f"{tmp}-spool")
    assert spooled.stat().st_size < wire.count <= 1.2 * spooled.stat().st_size
    assert read_scalars(bucket)["value"].tolist() == values

    s3fs.S3FileSystem().get(f"{bucket}/run", str(tmp / "copy"), recursive=True)
    assert len(plain.event_files("copy")) == 21
    with tensorboard(tmp / "copy") as board:
        eventually(lambda: board.scalars(".", "loss")[-1][0] == 99_999)
        assert all(
            np.float32(x) == np.float32(values[step]) for step, x in board.scalars(".", "loss")
        )


def test_a_listing_of_more_than_a_page(wire, bucket):
    files = {
        f"{bucket}/run{number:04}/events.out.tfevents.1": plain.framed(plain.scalar("a", 0, number))
        for number in range(1010)
    }
    s3fs.S3FileSystem().pipe(files)
    wire.sent = b""
    assert read_scalars(bucket)["value"].tolist() == list(range(1010))
    assert wire.sent.count(b"list-type=2") == 2


def test_the_server_goes_away_and_comes_back(wire, bucket):
    logdir = Logdir(f"{bucket}/run")
    logdir.log_event(a=1)
    logdir.sync()
    connection = events_logdir(bucket)
    wire.cut()
    logdir.log_event(a=2)
    for action in (logdir.sync, lambda: read_scalars(bucket), lambda: collect_events(connection)):
        with pytest.raises(StoreError, match=bucket) as caught:
            action()
        assert "dummy" not in str(caught.value)
    logdir.log_event(a=3)
    wire.connect()
    logdir.close()
    assert collect_events(connection, type="scalar")["value"].tolist() == [1, 2, 3]


def test_a_process_uploads_at_exit_and_commands_take_the_url(bucket):
    code = f"""import tfevents_py as t; t.set_default_logdir("{bucket}/sweep/a")
import atexit; t.log_hparams(lr=0.5); atexit.register(t.log_event, loss=0.25)"""
    assert (
        subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stderr == b""
    )
    assert read_trials(f"{bucket}/sweep/").values.tolist() == [["a", 0.5, 0.25]]
    for command in ("ls", "trials", "export", "aggregate"):
        assert "loss" in tfevents(command, f"{bucket}/sweep", "--jobs", "2").stdout
    tfevents("check", f"{bucket}/sweep")
    tfevents("rewrite", f"{bucket}/sweep", "copy")
    pd.testing.assert_frame_equal(read_scalars("copy"), read_scalars(f"{bucket}/sweep"))
    assert "nothing at" in tfevents("ls", f"{bucket}/swee", status=1).stderr
