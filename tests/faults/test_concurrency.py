"""Processes, threads and tasks: each point once, in the right run."""

import asyncio
import multiprocessing
import threading
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

import pytest
from google.protobuf import text_format
from support import plain
from tensorboard.plugins.projector.projector_config_pb2 import ProjectorConfig

from tfevents_py import Logdir, log_event, read_scalars, with_logdir


def test_a_forked_child_writes_its_own_file(run):
    run("""
        log_event(parent=0)
        if not (child := os.fork()):
            for i in range(100):
                log_event(child=i)
            os._exit(0)
        os.waitpid(child, 0)
        log_event(parent=1)
    """)
    assert len(plain.event_files("logs")) == 2
    expected = [("parent", 0, 0), ("parent", 1, 1), *(("child", i + 1, i) for i in range(100))]
    assert plain.points("logs") == expected


def test_forks_while_other_threads_log(run):
    printed = run("""
        import warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        stop, counts = threading.Event(), [0] * 3
        def keep_logging(n):
            while not stop.wait(1e-5):
                log_event({f"thread{n}": counts[n]}, step=counts[n])
                counts[n] += 1
        log_event(first=0)
        threads = [threading.Thread(target=keep_logging, args=(n,)) for n in range(3)]
        for thread in threads:
            thread.start()
        for i in range(20):
            if not (child := os.fork()):
                signal.alarm(60)
                worker = threading.Thread(target=log_event, kwargs={"child": i, "step": 0})
                worker.start()
                worker.join()
                os._exit(0)
            assert os.waitpid(child, 0)[1] == 0
        stop.set()
        for thread in threads:
            thread.join()
        print(*counts)
    """)
    counts = map(int, printed.split())
    expected = [(f"thread{n}", i, i) for n, count in enumerate(counts) for i in range(count)]
    expected += [("first", 0, 0), *(("child", 0, i) for i in range(20))]
    assert Counter(plain.points("logs")) == Counter(expected)
    # The children came one after another at one step, and none counts as a restart.
    assert len(read_scalars("logs")) == len(expected)


def test_spawned_workers_are_no_restart_of_each_other():
    logdir = Logdir("logs")
    logdir.log_event(loss=9, step=9)
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), max_tasks_per_child=1
    ) as pool:
        for step in (5, 3):
            pool.submit(logdir.log_event, loss=step, step=step).result()
    assert read_scalars("logs")["value"].tolist() == [9, 5, 3]


def test_eight_processes_in_one_directory(start):
    script = """
        log_event(ready=1)
        while len(os.listdir("logs")) < 8:
            time.sleep(0.01)
        for i in range(250):
            log_event(loss=1000 * int(sys.argv[1]) + i)
    """
    assert [process.wait(120) for process in [start(script, n) for n in range(8)]] == [0] * 8
    expected = [1000 * n + i for n in range(8) for i in range(250)]
    assert sorted(x for tag, _, x in plain.points("logs") if tag == "loss") == expected
    assert sorted(read_scalars("logs", tags="loss")["value"]) == expected


@pytest.mark.parametrize("prefix", ["", "file://"], ids=["directory", "spool"])
def test_processes_that_add_embeddings_at_once_lose_none(start, tmp, prefix):
    script = """
        import numpy
        with Logdir(sys.argv[2]) as logdir:
            open(f"ready{sys.argv[1]}", "w").close()
            while sum(name.startswith("ready") for name in os.listdir()) < 3:
                time.sleep(0.001)
            for step in range(15):
                logdir.log_embedding([[100 * int(sys.argv[1]) + step]], step=step)
    """
    processes = [start(script, n, f"{prefix}{tmp}/logs") for n in range(3)]
    assert [process.communicate(timeout=120) for process in processes] == [("", "")] * 3
    listed = text_format.Parse((tmp / "logs/projector_config.pbtxt").read_text(), ProjectorConfig())
    found = [int((tmp / "logs" / entry.tensor_path).read_text()) for entry in listed.embeddings]
    assert sorted(found) == [100 * n + step for n in range(3) for step in range(15)]


def test_sixteen_threads_share_a_counter_and_keep_their_own_logdirs():
    shared, barrier = Logdir("shared"), threading.Barrier(16)

    def work(n):
        with with_logdir(f"own/{n}"):
            barrier.wait()
            for _ in range(200):
                log_event(n=n)
                shared.log_event(n=n)

    threads = [threading.Thread(target=work, args=(n,)) for n in range(16)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert [step for _, step, _ in plain.points("shared")] == list(range(3200))
    for n in range(16):
        assert plain.points(f"own/{n}") == [("n", step, n) for step in range(200)]


def test_asyncio_tasks_keep_their_own_logdirs():
    async def work(n):
        with with_logdir(f"logs/{n}"):
            for _ in range(20):
                await asyncio.sleep(0)
                log_event(n=n)

    async def main():
        await asyncio.gather(*map(work, range(5)))

    asyncio.run(main())
    for n in range(5):
        assert plain.points(f"logs/{n}") == [("n", step, n) for step in range(20)]


def test_nested_logdirs_share_the_file_of_a_run_directory():
    for _ in range(2):
        Logdir("logs").log_event(train={"outer": 1})
        Logdir("logs/train").log_event(inner=2)
    assert len(plain.event_files("logs")) == 1
    assert plain.points("logs") == [
        ("outer", 0, 1),
        ("inner", 0, 2),
        ("outer", 1, 1),
        ("inner", 1, 2),
    ]
