"""However a process ends or is interrupted, every call that returned is on disk."""

import itertools
import os
import random
import sys
import time
from contextlib import suppress

import pytest
from support import plain

from tfevents_py import Logdir, read_scalars
from tfevents_py.core.writing import run_file


def steps(directory, tag):
    return [step for name, step, _ in plain.points(directory) if name == tag]


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("pass", 0),
        ("raise RuntimeError", 1),
        ("os._exit(3)", 3),
        ("os.kill(os.getpid(), signal.SIGKILL)", -9),
    ],
)
def test_points_are_on_disk_without_a_close(run, ending, status):
    run(f"for i in range(500): log_event(loss=i)\n{ending}", status=status)
    assert plain.points("logs") == [("loss", i, i) for i in range(500)]


@pytest.mark.parametrize("seed", range(4))
def test_sigkill_at_a_random_moment_loses_no_returned_call(start, seed):
    process = start("""
        returned = os.open("returned", os.O_WRONLY | os.O_CREAT)
        for i in range(10**7):
            log_event(loss=i, valid={"loss": i})
            os.pwrite(returned, b"%12d" % (i + 1), 0)
            if i == 0:
                print(flush=True)
    """)
    process.stdout.readline()
    time.sleep(random.Random(seed).uniform(0, 0.03))
    process.kill()
    process.wait()
    with open("returned") as file:
        returned = int(file.read())
    # The kernel may stop the last write between two pages.
    for _, points in read_scalars("logs", on_damage="ignore").groupby("run", observed=True):
        assert points["value"].tolist() in (list(range(returned)), list(range(returned + 1)))


def test_atexit_and_a_sigterm_handler_can_log(run):
    run("""
        import atexit
        atexit.register(log_event, at_exit=1)
        signal.signal(signal.SIGTERM, lambda *_: (log_event(preempted=1), sys.exit()))
        log_event(loss=1)
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(100)
    """)
    assert plain.points("logs") == [("loss", 0, 1), ("preempted", 1, 1), ("at_exit", 2, 1)]


def test_exit_does_not_wait_for_a_daemon_thread_in_the_middle_of_a_call(run):
    run("""
        from contextlib import ExitStack
        from tfevents_py import as_event

        class Slow: pass
        inside = threading.Event()
        # In a namespace of its own, or the thread would keep this module's names alive.
        names = {"set": inside.set, "sleep": time.sleep}
        slow = eval("lambda *_, **__: (set(), sleep(1000))", names)
        as_event.register(Slow)(slow)
        sys.stack = ExitStack()
        local_logdir("logs", sys.stack)
        log_event(loss=1)
        threading.Thread(target=log_event, kwargs={"x": Slow()}, daemon=True).start()
        inside.wait()
    """)
    assert plain.points("logs") == [("loss", 0, 1)]


def test_a_storm_of_signals_that_log_and_interrupt(run):
    printed = run("""
        handled, returned, calling = [], [], False
        def handler(*_):
            global calling
            with with_logdir("logs") as logdir:
                logdir.log_event({f"run{len(handled) % 80}": {"signal": 1}}, signal=1)
            handled.append(1)
            signal.setitimer(signal.ITIMER_REAL, 3e-4)
            if calling and len(handled) % 3 == 0:
                calling = False
                raise KeyboardInterrupt
        signal.signal(signal.SIGALRM, handler)
        logdir, i = Logdir("logs"), 0
        signal.setitimer(signal.ITIMER_REAL, 3e-4)
        while len(handled) < 300:
            i += 1
            try:
                calling = True
                logdir.log_event({f"run{i % 70}": {"main": i}})
                calling = False
                returned.append(i)
            except KeyboardInterrupt:
                pass
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
        print(len(handled), *returned)
    """)
    handled, *returned = map(int, printed.split())
    assert len(steps("logs", "signal")) == 2 * handled
    table = read_scalars("logs", tags="main")
    assert set(returned) <= set(table["value"])
    assert table["step"].is_unique
    assert (table["run"].astype(str) == [f"run{i % 70:.0f}" for i in table["value"]]).all()


def interrupted(call, place, handler):
    """Run `handler` at one of the places in `call` where Python would run a signal's handler."""
    places, reached = itertools.count(), []

    def profile(frame, event, _):
        if event in ("call", "c_return") and next(places) == place:
            reached.append(place)
            handler()

    sys.setprofile(profile)
    try:
        call()
    finally:
        sys.setprofile(None)
    return bool(reached)


def ctrl_c(logdir):
    raise KeyboardInterrupt


def time_out(logdir):
    raise TimeoutError


def log_and_close(logdir):
    logdir.log_event(handler=1, a={"handler": 1})
    logdir.close()


def log_to_other_runs(logdir):
    logdir.log_event({f"other{i}": {"handler": 1} for i in range(2)})


@pytest.mark.parametrize("handler", [ctrl_c, time_out, log_and_close, log_to_other_runs])
@pytest.mark.parametrize("state", ["new", "open", "resumed"])
@pytest.mark.parametrize("data", [{"loss": 1.0}, {"loss": 1.0, "a": {"loss": 1.0}}], ids=len)
def test_a_signal_handler_at_every_place_in_a_call(monkeypatch, handler, state, data):
    monkeypatch.setattr(run_file, "MAX_OPEN_FILES", 2)
    for place in itertools.count():
        with Logdir(f"logs{place}") as logdir:
            if state != "new":
                logdir.log_event(first=1.0, a={"first": 1.0})
            if state == "resumed":
                logdir.resume(5)
                logdir.close()
            reached = None
            with suppress(KeyboardInterrupt, TimeoutError):
                reached = interrupted(
                    lambda: logdir.log_event(**data), place, lambda: handler(logdir)
                )
            logdir.log_event(last=1.0)
        if reached is False:
            break
        losses, (last,) = steps(logdir, "loss"), steps(logdir, "last")
        assert len(losses) <= len(data)
        assert all(step < last for step in losses)
        if handler in (log_and_close, log_to_other_runs):
            assert (len(losses), len(steps(logdir, "handler"))) == (len(data), 2)
        for path in plain.event_files(logdir):
            for first in itertools.islice(plain.payloads(path), 1):
                assert plain.Event.FromString(first).file_version
            strays = {tag for tag, _, _ in plain.points(path.parent)} - {"handler"}
            assert not (os.path.basename(path.parent).startswith("other") and strays)
    assert place > 5
