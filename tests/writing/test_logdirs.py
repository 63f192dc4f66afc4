import asyncio
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest
from support import plain

from tfevents_py import (
    InputError,
    Logdir,
    ResumeWarning,
    get_default_logdir,
    local_logdir,
    log_event,
    log_hparams,
    read_hparams,
    read_scalars,
    set_default_logdir,
    with_logdir,
)


def test_blocks_nest_and_are_restored_after_an_error(tmp):
    with with_logdir("a") as outer:
        with pytest.raises(ZeroDivisionError), with_logdir("b"):
            log_event(x=1 / 0)
        assert get_default_logdir() == outer.path == tmp / "a"
        with ExitStack() as stack:
            local_logdir("c", stack)
            assert get_default_logdir() == tmp / "c"
    assert get_default_logdir() == tmp / "logs"
    assert list(tmp.iterdir()) == []


def test_a_logdir_is_fixed_when_it_is_set(tmp, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp / "home"))
    assert Logdir("~/x").path == tmp / "home/x"
    set_default_logdir("here")
    monkeypatch.chdir(tmp.parent)
    log_event(a=1)
    assert plain.points(tmp / "here") == [("a", 0, 1)]


def test_one_path_has_one_counter_and_one_file(tmp):
    (tmp / "a").mkdir()
    (tmp / "link").symlink_to("a")
    for path in ("a", "./a/", "link", Logdir("a")):
        with with_logdir(path):
            log_event(x=1)
    assert [step for _, step, _ in plain.points("a")] == [0, 1, 2, 3]
    assert len(plain.event_files("a")) == 1


def test_a_deleted_logdir_starts_afresh():
    for lr in (1, 2):
        shutil.rmtree("a", ignore_errors=True)
        with with_logdir("a"):
            log_hparams(lr=lr)
            log_event(x=lr)
    assert (plain.points("a"), read_hparams("a")) == ([("x", 0, 2)], {".": {"lr": 2}})


def test_a_thread_follows_the_main_block_unless_it_has_its_own(tmp):
    def own():
        with with_logdir("own"):
            return get_default_logdir()

    with ThreadPoolExecutor(1) as pool:
        with with_logdir("outer"), with_logdir("inner"):
            assert pool.submit(own).result() == tmp / "own"
            assert pool.submit(get_default_logdir).result() == tmp / "inner"
        assert pool.submit(get_default_logdir).result() == tmp / "logs"


def test_a_task_never_follows_another_task(tmp):
    async def inside():
        with with_logdir("task"):
            await asyncio.sleep(0)
            return get_default_logdir()

    async def outside():
        return get_default_logdir()

    async def both():
        return await asyncio.gather(inside(), outside())

    assert asyncio.run(both()) == [tmp / "task", tmp / "logs"]


def test_resume_marks_each_run_twice_before_its_next_point():
    logdir = Logdir("a")
    for _ in range(4):
        logdir.log_event(x=0, valid={"x": 0})
    logdir.resume(2)
    logdir.log_event(x=1, new={"x": 1})

    def trace(path):
        events = [plain.Event.FromString(data) for data in plain.payloads(path)]
        return [(event.WhichOneof("what"), event.step) for event in events[-3:]]

    root, new, valid = plain.event_files("a")
    assert trace(root) == trace(new) == [("session_log", 2), ("session_log", 2), ("summary", 2)]
    assert trace(valid) == [("summary", 1), ("summary", 2), ("summary", 3)]
    with pytest.warns(ResumeWarning, match="2 points"):
        assert read_scalars("a", runs=".")["value"].tolist() == [0, 0, 1]


def test_a_pickled_copy_is_the_same_writer_and_no_restart():
    logdir = Logdir("a")
    logdir.log_event(x=0)
    logdir.log_event(x=1)
    code = """import pickle, sys; logdir = pickle.load(sys.stdin.buffer)
logdir.log_event(x=2); logdir.log_event(x=3, step=0)"""
    subprocess.run([sys.executable, "-c", code], input=pickle.dumps(logdir), check=True)
    assert read_scalars("a")[["step", "value"]].values.tolist() == [[0, 0], [1, 1], [2, 2], [0, 3]]


@pytest.mark.parametrize("path", [None, 3, "", Path("s3://bucket/run")])
def test_a_logdir_must_be_a_path(path):
    with pytest.raises(InputError, match="`logdir`"):
        Logdir(path)


def test_blocks_may_end_out_of_order(tmp):
    first, second = ExitStack(), ExitStack()
    local_logdir("a", first)
    local_logdir("b", second)
    first.close()
    assert get_default_logdir() == tmp / "b"
    second.close()
    assert get_default_logdir() == tmp / "logs"


def test_a_run_is_marked_once_whichever_copy_of_the_writer_comes_first():
    logdir = Logdir("a")
    logdir.resume(5)
    code = "import pickle, sys; pickle.load(sys.stdin.buffer).log_event(x=1, valid={'x': 1})"
    copy = pickle.dumps(logdir)
    logdir.log_event(x=0)
    for _ in range(2):
        subprocess.run([sys.executable, "-c", code], input=copy, check=True)
    logdir.log_event(valid={"x": 0})
    assert sum(event.HasField("session_log") for event in plain.events("a/valid")) == 2
    assert sum(event.HasField("session_log") for event in plain.events("a")) == 4
