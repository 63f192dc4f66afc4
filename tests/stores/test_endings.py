"""However a process ends, what it logged reaches the store, or one line says why not."""

import os
import subprocess
import sys
import time
import traceback
from pathlib import Path

import pytest
from support import plain
from support.stores import gcs_bucket, s3_bucket

from tfevents_py import InputError, Logdir, StoreError, read_scalars, with_logdir

PRELUDE = """
import atexit, multiprocessing, os, sys, threading, time
import tfevents_py as t
url = sys.argv[1]
def log(x=1, where=url):
    t.Logdir(where).log_event(a=x)
def block():
    with t.with_logdir(url):
        t.log_event(a=1)
def to_default():
    t.log_event(a=1)
def after_main(function):
    threading.Thread(target=lambda: (threading.main_thread().join(), function())).start()
if __name__ == "__main__":
"""
ENDINGS = {
    "plain": "log()",
    "first-use-in-atexit": "atexit.register(log)",
    "first-use-in-a-late-thread": "after_main(log)",
    "block-in-atexit": "atexit.register(block)",
    "block-in-a-late-thread": "t.Logdir(url); after_main(block)",
    "handler-older-than-the-url": "atexit.register(log); t.Logdir(url)",
    "handler-that-exits-at-once": "atexit.register(os._exit, 0); log()",
    "late-task-of-a-thread-pool": "from concurrent.futures import ThreadPoolExecutor as Pool; "
    "t.Logdir(url); pool = Pool(); pool.submit(lambda: (time.sleep(0.5), block()))",
    "resume-in-atexit": "import pandas; atexit.register(lambda: (t.Logdir(url).resume(), log()))",
    "killed-worker-with-the-parent's-url": "t.set_default_logdir(url); "
    "pool = multiprocessing.get_context('fork').Pool(1); pool.apply(to_default); pool.terminate()",
    "worker-with-its-own-url": "p = multiprocessing.Process(target=log); p.start(); p.join()",
    "fork-with-the-parent's-url": "logdir = t.Logdir(url); p = multiprocessing.get_context('fork')"
    ".Process(target=logdir.log_event, args=[{'a': 1}]); p.start(); p.join(); os._exit(0)",
}


@pytest.fixture
def url(request, tmp, monkeypatch):
    if request.param == "file":
        yield (tmp / "store").as_uri()
    else:
        with {"s3": s3_bucket, "gs": gcs_bucket}[request.param](monkeypatch) as (bucket, _):
            yield f"{bucket}/store"


def run(code, url):
    """Run a line in a script, and return the lines of its standard error."""
    Path("script.py").write_text(f"{PRELUDE}    {code}")
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "script.py", url]
    done = subprocess.run(command, capture_output=True, text=True, timeout=100, check=False)
    return done.stderr.splitlines()


@pytest.mark.parametrize(
    ("url", "ending"),
    [(kind, ending) for kind in ("file", "s3") for ending in ENDINGS]
    + [("gs", "plain"), ("gs", "first-use-in-atexit")],
    indirect=["url"],
)
def test_what_was_logged_is_uploaded(url, ending):
    assert run(ENDINGS[ending], url) == []
    assert read_scalars(url)["value"].tolist() == [1]


@pytest.mark.parametrize("url", ["file", "s3"], indirect=True)
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_pool_kills_its_workers_and_loses_nothing(tmp, url, method):
    code = f"""with multiprocessing.get_context({method!r}).Pool(2) as pool:
        pool.starmap(log, [(x, f"{{url}}/{{x}}") for x in range(4)])"""
    assert run(code, url) == []
    assert read_scalars(url)["value"].tolist() == [0, 1, 2, 3]
    assert os.listdir(f"{tmp}-spool") == []


def test_a_large_log_is_read_while_python_exits(tmp):
    Logdir("logs").log_series(range(300_000), a=1)
    read = "print(len(t.read_scalars('logs')), file=sys.stderr)"
    assert run(f"t.read_scalars; atexit.register(lambda: {read})", "") == ["300000"]


def test_settings_made_in_the_program_hold_at_exit(monkeypatch):
    with s3_bucket(monkeypatch) as (bucket, _):
        # The environment's endpoint refuses, so only the program's own can work.
        endpoint = os.environ["AWS_ENDPOINT_URL"]
        with monkeypatch.context() as patch:
            patch.setenv("AWS_ENDPOINT_URL", f"{endpoint}/no/such/path")
            setting = f"import fsspec; fsspec.config.conf['s3'] = {{'endpoint_url': {endpoint!r}}}"
            assert run(f"{setting}; log(1)", f"{bucket}/a") == []
            assert run(f"{setting}; atexit.register(log, 2)", f"{bucket}/b") == []
        assert read_scalars(bucket)["value"].tolist() == [1, 2]


def test_a_silent_store_is_waited_for_once_at_exit(monkeypatch):
    with s3_bucket(monkeypatch) as (bucket, wire):
        wire.is_silent = True
        monkeypatch.setenv("TFEVENTS_STORE_TIMEOUT", "2")
        lines = run("[t.Logdir(f'{url}/{x}').log_event(a=1, step=1) for x in range(5)]", bucket)
    assert ["no full answer in 2 s" in line for line in lines] == [True] + [False] * 4
    assert all("Nothing is lost" in line for line in lines)


def test_exit_takes_time_in_proportion_and_leaves_no_spool(tmp):
    def listings(count):
        counter = "sys.addaudithook(lambda event, _: event == 'os.scandir' and "
        counter += "os.write(2, b'.\\n'))"
        code = f"[log(x, f'{{url}}/{count}/{{x}}') for x in range({count})]; {counter}"
        return len(run(code, (tmp / "store").as_uri()))

    assert listings(60) <= 3.1 * listings(20)
    assert len(plain.points("store")) == 80
    assert os.listdir(f"{tmp}-spool") == []


def test_a_spool_stays_while_another_process_uses_it(tmp):
    logdir = Logdir(url := (tmp / "store").as_uri())
    assert run("log()", url) == []
    logdir.log_event(a=2, step=1)
    (spool,) = Path(f"{tmp}-spool").iterdir()
    assert spool.stat().st_mode & 0o777 == 0o700


def test_what_a_killed_process_left_goes_after_a_week_unless_it_is_unsent(tmp):
    url = (tmp / "store").as_uri()
    run("block(); os._exit(0)", f"{url}/sent")
    run("log(2); os._exit(0)", f"{url}/unsent")
    for path in Path(f"{tmp}-spool").rglob("*"):
        os.utime(path, (time.time() - 8 * 86400,) * 2)
    run("log(3)", f"{url}/later")
    assert (len(os.listdir(f"{tmp}-spool")), plain.points(f"{tmp}-spool")) == (1, [("a", 0, 2)])


def test_a_deleted_spool_is_one_line(tmp):
    code = "import shutil; log(); shutil.rmtree(os.environ['TFEVENTS_SPOOL'])"
    (line,) = run(code, (tmp / "store").as_uri())
    assert "was deleted" in line


@pytest.mark.skipif(os.name != "posix", reason="it limits the size of files")
def test_a_full_spool_is_named(tmp):
    code = """import resource; log(); resource.setrlimit(resource.RLIMIT_FSIZE, (0, -1))
    try: t.Logdir(url).sync()
    except t.WriteError as error: print(error.filename, file=sys.stderr)
    resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))"""
    (line,) = run(code, (tmp / "store").as_uri())
    assert line.startswith(f"{tmp}-spool")
    assert plain.points("store") == [("a", 0, 1)]


def test_a_failed_upload_does_not_hide_what_ended_the_block(tmp, monkeypatch):
    monkeypatch.setattr("tfevents_py.core.writing.spool._RETRY_WAITS", ())
    Path("store").write_text("a file, in the way")
    logdir = Logdir((tmp / "store/run").as_uri())
    logdir.log_event(a=1)

    def in_a_block():
        with with_logdir(logdir):
            raise ZeroDivisionError("the user's")

    def with_finally():
        try:
            raise ZeroDivisionError("the user's")
        finally:
            logdir.close()

    for action, kind in ((in_a_block, ZeroDivisionError), (with_finally, StoreError)):
        with pytest.raises(kind) as caught:
            action()
        shown = "".join(traceback.format_exception(caught.value))
        assert "ZeroDivisionError: the user's" in shown
        assert "StoreError: Can't upload" in shown


@pytest.mark.parametrize("limit", ["soon", "0", "inf"])
def test_the_time_limit_must_be_a_positive_number(monkeypatch, limit):
    monkeypatch.setenv("TFEVENTS_STORE_TIMEOUT", limit)
    with pytest.raises(InputError, match="TFEVENTS_STORE_TIMEOUT"):
        read_scalars("memory://bucket")
