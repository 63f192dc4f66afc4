"""logging's share of a small model's training step, `close` included, TensorFlow absent

The model is a 64-128-10 network, trained with Adam on batches of 64, on one thread. torch's writer
works partly in a thread of its own, so the process's CPU time is taken, with logging and without.
"""

import itertools
import sys
import timeit
from functools import partial
from time import process_time

from benchmarks.timing import limit

STEPS, ROUNDS = 200, 30


def cpu_time(action):
    return timeit.timeit(action, timer=process_time, number=1)


def run(scratch):
    sys.modules["tensorflow"] = None  # This makes it look uninstalled.
    import torch
    from torch.utils.tensorboard import SummaryWriter as TorchWriter

    from tfevents_py import SummaryWriter

    torch.set_num_threads(1)
    x, y = torch.randn(64, 64), torch.randint(10, [64])
    fresh = (str(scratch / str(number)) for number in itertools.count())

    def train(make_writer=None, histograms=False):
        torch.manual_seed(0)
        layers = torch.nn.Linear(64, 128), torch.nn.ReLU(), torch.nn.Linear(128, 10)
        model = torch.nn.Sequential(*layers)
        optimizer = torch.optim.Adam(model.parameters())
        writer = make_writer and make_writer(next(fresh))
        for step in range(STEPS):
            optimizer.zero_grad()
            scores = model(x)
            loss = torch.nn.functional.cross_entropy(scores, y)
            accuracy = (scores.argmax(1) == y).float().mean()
            loss.backward()
            optimizer.step()
            if writer:
                writer.add_scalar("loss", loss.detach(), step)
                writer.add_scalar("accuracy", accuracy, step)
                writer.add_scalar("lr", optimizer.param_groups[0]["lr"], step)
            if histograms and step % 10 == 0:
                for name, weights in model.named_parameters():
                    writer.add_histogram(name, weights, step)
        if writer:
            writer.close()

    loops = {"no logging": train}
    for histograms, what in enumerate(["3 scalars a step", "and 4 histograms every 10 steps"]):
        for name, writer in {"ours": SummaryWriter, "torch": TorchWriter}.items():
            loops[f"{what}, {name}"] = partial(train, writer, histograms)
    # In turns, so that a slow spell of the machine hits them all alike.
    rounds = [[cpu_time(loop) for loop in loops.values()] for _ in range(ROUNDS)]
    bare, *logged = map(min, zip(*rounds, strict=True))
    limit("a step with no logging", bare / STEPS * 1e6, "µs")
    for what, seconds in zip(list(loops)[1:], logged, strict=True):
        limit(what, (1 - bare / seconds) * 100, "% of the step")
