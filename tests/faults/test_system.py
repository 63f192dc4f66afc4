"""A disk that refuses, a directory that vanishes, a clock that lies, and limits on resources."""

import errno
import os
import resource
import shutil
import time
from contextlib import contextmanager

import pytest
from support import plain

from tfevents_py import Logdir, WriteError, collect_events, events_logdir, read_scalars


@contextmanager
def size_limit(size):
    """Make writes past a size short, and then fail, as on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("room", [0, 1, 12, 30, 70])
def test_a_failed_write_names_the_file_leaves_nothing_and_the_next_works(room):
    logdir = Logdir("logs")
    logdir.log_event(loss=0)
    (path,) = plain.event_files(logdir)
    with size_limit(path.stat().st_size + room), pytest.raises(WriteError) as caught:
        logdir.log_event(loss=1, other=1)
    assert (caught.value.errno, caught.value.filename) == (errno.EFBIG, str(path))
    logdir.log_event(loss=2)
    assert plain.points(logdir) == [("loss", 0, 0), ("loss", 1, 2)]


def test_a_full_disk_fails_every_call_at_once_and_leaves_no_litter():
    logdir = Logdir("logs")
    logdir.log_event(loss=0)
    with size_limit(10):
        for run in [".", "new"] * 3:
            with pytest.raises(WriteError, match=r"events\.out\.tfevents"):
                logdir.log_event({run: {"loss": 1}})
        logdir.sync()
        logdir.close()
    assert len(plain.event_files(logdir)) == 1
    assert plain.points(logdir) == [("loss", 0, 0)]


@pytest.mark.parametrize(
    "call",
    [
        lambda logdir: logdir.log_event(a={"loss": 1}, b={"note": "x" * 2_000_000}),
        lambda logdir: logdir.log_series(range(100_000), a={"loss": 1}),
    ],
    ids=["two runs", "many blocks"],
)
def test_a_call_that_fails_part_of_the_way_is_taken_back(call):
    logdir = Logdir("logs")
    logdir.log_event(a={"loss": 0})
    with size_limit(1_500_000), pytest.raises(WriteError):
        call(logdir)
    logdir.log_event(a={"loss": 2})
    assert plain.points(logdir) == [("loss", 0, 0), ("loss", 1, 2)]


def test_a_full_disk_leaves_the_projectors_list_whole(tmp):
    logdir, listed = Logdir("logs"), tmp / "logs/projector_config.pbtxt"
    logdir.log_embedding([[1]])
    before = listed.read_bytes()
    with size_limit(len(before) + 10), pytest.raises(WriteError, match="projector_config"):
        logdir.log_embedding([[2]])
    assert listed.read_bytes() == before


def test_restart_markers_outlive_a_failed_write():
    logdir = Logdir("logs")
    logdir.log_event(loss=0)
    logdir.resume(0)
    size = plain.event_files(logdir)[0].stat().st_size
    with size_limit(size + 5), pytest.raises(WriteError):
        logdir.log_event(loss=1)
    logdir.log_event(loss=2)
    kinds = [event.WhichOneof("what") for event in plain.events(logdir)]
    assert kinds[-3:] == ["session_log", "session_log", "summary"]


def test_a_read_only_directory_is_an_error_until_it_is_writable(run):
    printed = run("""
        logdir = Logdir("logs")
        Logdir("warm").log_event(loss=0)
        os.mkdir("logs", 0o555)
        user = os.geteuid()
        os.seteuid(user or 65534)  # Nothing is read-only to root.
        try:
            logdir.log_event(loss=1)
        except OSError as error:
            print(error.errno, error.filename)
        os.seteuid(user)
        os.chmod("logs", 0o755)
        logdir.log_event(loss=2)
    """)
    assert printed.startswith(f"{errno.EACCES} /")
    assert plain.points("logs") == [("loss", 0, 2)]


@pytest.mark.parametrize("remove", [shutil.rmtree, lambda path: os.rename(path, "moved")])
def test_a_logdir_that_goes_away_is_made_again(remove):
    logdir = Logdir("logs")
    logdir.log_event(loss=0, train={"loss": 0})
    remove("logs")
    time.sleep(0.001)
    logdir.log_event(loss=1, train={"loss": 1})
    assert plain.points("logs") == [("loss", 1, 1)] * 2


def test_deleting_a_logdir_again_and_again_never_fails_a_call(start):
    process = start("""
        while not os.path.exists("stop"):
            log_event(train={"loss": 1})
        time.sleep(0.001)
        log_event(train={"last": 1})
    """)
    for _ in range(200):
        while not os.path.exists("logs/train") and process.poll() is None:
            time.sleep(1e-4)
        shutil.rmtree("logs", ignore_errors=True)
    open("stop", "w").close()
    assert process.communicate(timeout=60) == ("", "")
    assert plain.points("logs")[-1][0] == "last"


def test_two_processes_under_a_frozen_clock_keep_both_points(run):
    run("time.time = lambda: 1e9; log_event(loss=0)")
    run("time.time = lambda: 1e9; log_event(other={'loss': 1}, loss=1)")
    assert len(plain.event_files("logs")) == 3
    assert sorted(read_scalars("logs", runs=".")["value"]) == [0, 1]


@pytest.mark.parametrize("tick", [0, -100], ids=["frozen", "backward"])
def test_files_stay_in_order_whatever_the_clock(monkeypatch, tick):
    logdir = Logdir("logs")
    connection = None
    for step in range(4):
        monkeypatch.setattr(time, "time", lambda step=step: 1e9 + step * tick)
        logdir.log_event(loss=step)
        connection = connection or events_logdir(logdir)
        # A file that is replaced is never appended to again.
        path = plain.event_files(logdir)[-1]
        os.replace(shutil.copy(path, "copy"), path)
    assert len(plain.event_files(logdir)) == 4
    assert [x for _, _, x in plain.points(logdir)] == [0, 1, 2, 3]
    assert read_scalars(logdir)["value"].tolist() == [0, 1, 2, 3]
    assert collect_events(connection, type="scalar")["value"].tolist() == [0, 1, 2, 3]


def test_five_thousand_runs_under_a_limit_of_256_open_files(run):
    printed = run("""
        import resource
        from tfevents_py import read_scalars
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
        log_event({f"run{n}": {"n": n} for n in range(5000)})
        for n in range(5000):
            Logdir(f"logs/run{n}").log_event(again=n)
        table = read_scalars("logs")
        assert (table["run"].astype(str) == [f"run{n:.0f}" for n in table["value"]]).all()
        print(len(table))
    """)
    assert printed == "10000\n"


def test_distinct_tags_do_not_grow_the_writer(run):
    """A million are in the benchmarks. Here the count of live objects must stop rising."""
    printed = run("""
        for half in range(2):
            peak = 0
            for start in range(half * 35_000, (half + 1) * 35_000, 500):
                log_event(**{f"tag{n:06}": 0.5 for n in range(start, start + 500)})
                peak = max(peak, sys.getallocatedblocks())
            print(peak)
    """)
    first, second = map(int, printed.split())
    assert second < first + 10_000
