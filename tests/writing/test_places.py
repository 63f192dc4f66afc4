"""Points land where and when the user meant."""

import asyncio
import errno
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from types import SimpleNamespace

import pytest
from support import plain

from tfevents_py import Logdir, TfeventsWarning, as_event, log_event, with_logdir
from tfevents_py.core.storage.durable import flush_to_disk


def values(directory):
    return [point[2] for point in plain.points(directory)]


@pytest.mark.parametrize("outer", [nullcontext, lambda: with_logdir("root")])
@pytest.mark.parametrize("is_warm", [False, True])
def test_one_pool_serves_several_blocks(outer, is_warm):
    with outer(), ThreadPoolExecutor(1) as pool:
        if is_warm:
            pool.submit(int).result()
        for number, name in enumerate("abc"):
            with with_logdir(name):
                pool.submit(log_event, x=number).result()
    assert [values(name) for name in "abc"] == [[0], [1], [2]]


def test_entering_a_logdir_chooses_it():
    logdir = Logdir("h")
    with logdir:
        with Logdir("inner"), logdir:
            log_event(x=1)
        log_event(x=2)
    log_event(x=3)
    assert (values("h"), values("logs")) == ([1, 2], [3])


def test_a_thread_that_a_task_awaits_logs_into_that_tasks_block():
    async def trial(name, number, barrier):
        with with_logdir(name):
            await barrier.wait()
            await asyncio.to_thread(log_event, x=number)
            await barrier.wait()

    async def sweep():
        barrier = asyncio.Barrier(2)
        await asyncio.gather(trial("a", 1, barrier), trial("b", 2, barrier))

    asyncio.run(sweep())
    assert (values("a"), values("b")) == ([1], [2])


@pytest.mark.parametrize("by_name", [False, True])
def test_global_step_without_a_step_is_said_once(by_name):
    metrics = {"loss": 0.5, "global_step": 300}
    with pytest.warns(TfeventsWarning, match="`step=`") as caught:
        [log_event(**metrics) if by_name else log_event(metrics) for _ in range(2)]
    assert len(caught) == 1
    Logdir("other").log_event(metrics, step=300)
    assert {point[1] for point in plain.points("other")} == {300}


def test_a_slow_converter_holds_up_no_other_logdir():
    class Slow:
        pass

    begun, other_is_done = threading.Event(), threading.Event()

    @as_event.register(Slow)
    def convert(x, step, wall_time, *, name):
        begun.set()
        return as_event(float(other_is_done.wait(20)), step, wall_time, name=name)

    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(Logdir("a").log_event, x=Slow())
        begun.wait()
        Logdir("b").log_event(x=2.0)
        other_is_done.set()
        slow.result()
    assert (values("a"), values("b")) == ([1], [2])


@pytest.mark.parametrize(
    ("error", "expected"), [(None, ["full"]), (errno.ENOTSUP, ["full", "plain"])]
)
def test_macos_is_asked_to_empty_the_drives_cache(monkeypatch, error, expected):
    calls = []

    def fcntl(descriptor, command):
        calls.append(command)
        if error:
            raise OSError(error, "not here")

    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "darwin")
        patch.setitem(sys.modules, "fcntl", SimpleNamespace(fcntl=fcntl, F_FULLFSYNC="full"))
        patch.setattr(os, "fsync", lambda descriptor: calls.append("plain"))
        flush_to_disk(3)
    assert calls == expected
