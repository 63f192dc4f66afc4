"""Object stores, on fsspec's store in memory. The peer tests use a real S3 server."""

import pickle
import subprocess
import sys
import traceback
import uuid

import fsspec
import pytest
from fsspec.implementations.memory import MemoryFileSystem
from support import plain
from support.command import tfevents
from support.server import eventually

from tfevents_py import (
    Logdir,
    LogdirNotFoundError,
    MissingExtraError,
    ResumeWarning,
    StoreError,
    collect_events,
    events_logdir,
    log_event,
    log_hparams,
    read_scalars,
    read_trials,
    set_upload_interval,
    with_logdir,
)


@pytest.fixture
def url():
    return f"memory://{uuid.uuid4().hex}/sweep"


def objects(url):
    store = fsspec.filesystem("memory")
    return {key: store.cat_file(key) for key in store.find(url)}


def test_logs_reach_the_store_and_no_local_folder_is_made(tmp, url):
    with with_logdir(f"{url}/a") as logdir:
        log_hparams(lr=0.1)
        log_event(valid={"loss": 0.3})
    assert logdir.path == pickle.loads(pickle.dumps(logdir)).path == f"{url}/a"
    assert read_trials(url).values.tolist() == [["a", 0.1, 0.3]]
    assert "valid/loss" in tfevents("trials", url).stdout
    assert read_scalars("memory://" + max(objects(url)).lstrip("/"))["run"].tolist() == ["."]
    assert list(tmp.iterdir()) == []


def test_an_unfinished_output_is_passed_over(tmp):
    for run in ("a", ".unfinished-output-x/new"):
        plain.write(tmp / run, [plain.scalar("a", 0, 1)])
    for logdir in (tmp, tmp.as_uri()):
        assert read_scalars(logdir)["run"].tolist() == ["a"]


def test_parts_never_change_and_are_no_restarts(url):
    logdir = Logdir(url)
    before = {}
    for x in range(12):
        logdir.log_event(a=x, step=0)
        logdir.sync()
        assert before.items() < objects(url).items()
        before = objects(url)
    logdir.sync()
    assert len(objects(url)) == 12
    assert read_scalars(url)["value"].tolist() == list(range(12))


def test_a_marker_covers_the_later_parts(url):
    with Logdir(url) as logdir:
        logdir.log_series(range(3), a=0, b=0)
        logdir.sync()
        logdir.resume(1)
        for tag in "ab":
            logdir.log_event({tag: 1}, step=1)
            logdir.sync()
    with pytest.warns(ResumeWarning, match="4 points"):
        assert read_scalars(url)["value"].tolist() == [0, 1, 0, 1]


def test_a_timer_uploads(url):
    Logdir(url).log_event(a=1)
    set_upload_interval(0.05)
    try:
        eventually(lambda: objects(url), seconds=20)
    finally:
        set_upload_interval()
    assert read_scalars(url)["value"].tolist() == [1]


def test_a_connection_fetches_only_new_bytes(url, monkeypatch):
    store, key = fsspec.filesystem("memory"), f"{url}/events.out.tfevents.1"
    old = b"".join(plain.framed(plain.scalar("a", step, 1)) for step in range(300_000))
    store.pipe_file(key, old)
    connection, fetched, fetch = events_logdir(url), [], MemoryFileSystem.cat_file
    assert len(collect_events(connection)) == 300_000

    def counting(*args, **options):
        fetched.append(fetch(*args, **options))
        return fetched[-1]

    monkeypatch.setattr(MemoryFileSystem, "cat_file", counting)
    assert (collect_events(connection).empty, fetched) == (True, [])
    store.pipe_file(key, old + plain.framed(plain.scalar("a", 0, 2)))
    assert collect_events(connection, type="scalar")["value"].tolist() == [2]
    assert sum(map(len, fetched)) < 200


@pytest.mark.parametrize("ending", ["pass", "1 / 0", "os._exit(1)"])
def test_what_a_process_leaves_arrives_at_exit_or_afterwards(tmp, ending):
    url = (tmp / "store").as_uri()
    code = f"import os, tfevents_py as t; t.Logdir({url!r}).log_event(a=1); {ending}"
    subprocess.run([sys.executable, "-c", code], capture_output=True, check=False)
    spooled = plain.event_files(f"{tmp}-spool")
    assert (len(spooled), (tmp / "store").exists()) == (
        (1, False) if "exit" in ending else (0, True)
    )
    for _ in range(2):
        tfevents("upload", url)
    assert plain.points(tmp / "store") == [("a", 0, 1)]


def test_an_upload_that_fails_after_storing_is_not_doubled(url, monkeypatch):
    put = MemoryFileSystem.pipe_file

    def put_then_fail(*args, **options):
        put(*args, **options)
        raise TimeoutError

    logdir = Logdir(url)
    logdir.log_event(a=1)
    with monkeypatch.context() as patch:
        patch.setattr("tfevents_py.core.writing.spool._RETRY_WAITS", (0,))
        patch.setattr(MemoryFileSystem, "pipe_file", put_then_fail)
        with pytest.raises(StoreError, match="Nothing is lost"):
            logdir.sync()
    first = objects(url)
    logdir.log_event(a=2)
    logdir.close()
    assert first.items() < objects(url).items()
    assert read_scalars(url)["value"].tolist() == [1, 2]


def test_credentials_appear_in_no_message(monkeypatch):
    url = "memory://user:hunter22@host/logs?sig=abcdef123"
    with pytest.raises(LogdirNotFoundError, match="'memory://host/logs'"):
        read_scalars(url)
    for secret in (url, "memory://token@host/logs"):
        assert repr(Logdir(secret)) == "Logdir('memory://host/logs')"

    secrets = ["hunter22", "abcdef123", "from-the-environment"]

    def refuse(*args, **options):
        raise PermissionError(f"refused {' '.join(secrets)}")

    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", secrets[2])
    monkeypatch.setattr(MemoryFileSystem, "find", refuse)
    with pytest.raises(StoreError, match="refused") as caught:
        read_scalars(url)
    assert not any(x in "".join(traceback.format_exception(caught.value)) for x in secrets)


def test_a_missing_library_is_named_and_no_folder_is_made(tmp, monkeypatch):
    with pytest.raises(MissingExtraError, match="nosuch://"):
        Logdir("nosuch://bucket/run")
    monkeypatch.setitem(sys.modules, "fsspec", None)
    for use in (Logdir, read_scalars):
        with pytest.raises(MissingExtraError, match=r"s3://.*\[remote\]"):
            use("s3://bucket/run")
    assert list(tmp.iterdir()) == []
