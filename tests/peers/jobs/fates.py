"""Put a training through what happens to real jobs: a kill, a crash, and a second process.

Each happens in a fork, so that the framework is imported only once.
"""

import os
import signal
import sys


def block_tensorboard():
    sys.modules.update(dict.fromkeys(["tensorboard", "tensorboardX"]))


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def crash():
    raise MemoryError("the test's own")


def start(function, *arguments, **options):
    if pid := os.fork():
        return pid
    # An exception is left to end the fork as it would a script, with its exit hooks.
    function(*arguments, **options)
    sys.exit()


def wait(pid, expected=0):
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == expected


def as_rank(rank, train):
    import torch.distributed

    os.environ.update(RANK=str(rank), LOCAL_RANK=str(rank), WORLD_SIZE="2", LOCAL_WORLD_SIZE="2")
    os.environ.update(MASTER_ADDR="127.0.0.1", MASTER_PORT="1", GLOO_SOCKET_IFNAME="lo")
    # The ranks meet in a file, since torch's own server would listen beyond loopback.
    meeting = f"file://{os.path.abspath('meeting')}"
    torch.distributed.init_process_group("gloo", meeting, world_size=2, rank=rank)
    train(f"rank{rank}")


def meet_every_fate(train, *others, has_ranks=True):
    """`train(directory, stop=None, resume=False)` calls `stop` some way past a checkpoint."""
    if has_ranks:
        import torch._dynamo  # noqa: F401  (Each fork's first optimizer would, for seconds.)
    wait(start(train, "resumed", stop=kill), -signal.SIGKILL)
    wait(start(train, "resumed", resume=True))
    wait(start(train, "crashed", stop=crash), 1)
    for pid in [start(as_rank, rank, train) for rank in range(2 * has_ranks)]:
        wait(pid)
    for function in others:
        wait(start(function))
