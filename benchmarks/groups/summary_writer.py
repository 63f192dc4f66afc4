"""time per call of `SummaryWriter`, `close` included, against torch's with TensorFlow absent"""
# ruff: noqa: E402

import itertools
import os
import sys

sys.modules["tensorflow"] = None  # With it, torch's writer is slower still.
# On a busy machine, the threads of its one dot product would make torch's histograms look slow.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import torch
from matplotlib.cbook import get_sample_data
from PIL import Image
from torch.utils.tensorboard import SummaryWriter as TorchWriter

from benchmarks.timing import best, compare, limit
from tfevents_py import SummaryWriter

ROUNDS = 5


def run(scratch):
    torch.manual_seed(0)
    torch.set_num_threads(1)
    fresh = (str(scratch / str(number)) for number in itertools.count())

    def in_turns(*actions):
        """Return each action's best time. Taking turns spreads the machine's moods evenly."""
        rounds = [[best(action, 1) for action in actions] for _ in range(ROUNDS)]
        return np.min(rounds, axis=0)

    def repeated(writer_class, count, call):
        def action():
            with writer_class(next(fresh)) as writer:
                for step in range(count):
                    call(writer, step)

        return action

    def race(what, count, goal, call):
        ours, theirs = in_turns(*(repeated(x, count, call) for x in (SummaryWriter, TorchWriter)))
        compare(what, ours / count, "torch", theirs / count, goal)

    loss = torch.tensor(0.1, requires_grad=True) * 2
    race("add_scalar, a float", 10_000, 10, lambda w, i: w.add_scalar("x", 0.1, i))
    race("add_scalar, a tensor", 10_000, 5, lambda w, i: w.add_scalar("x", loss, i))
    for size, count in ((1000, 300), (100_000, 50), (1_000_000, 10)):
        weights = torch.randn(size)
        what = f"add_histogram, {size:,} float32"
        race(what, count, 3, lambda w, i, x=weights: w.add_histogram("x", x, i))

    photo = torch.tensor(np.array(Image.open(get_sample_data("grace_hopper.jpg"))))[:512, :512]
    crops = (photo / 255).reshape(8, 64, 8, 64, 3).permute(0, 2, 4, 1, 3).reshape(64, 3, 64, 64)
    for what, batch in (("photographs", crops), ("of noise", torch.rand(64, 3, 64, 64))):
        race(f"add_images, 64 {what}, 64x64", 5, 2, lambda w, i, x=batch: w.add_images("x", x, i))

    for size, count in ((1000, 200), (100_000, 20)):
        pair = torch.rand(size) > 0.5, torch.rand(size)
        what = f"add_pr_curve, {size:,} examples"
        race(what, count, 2, lambda w, i, x=pair: w.add_pr_curve("x", *x, i))

    vectors, words = torch.randn(10_000, 128), [f"word {number}" for number in range(10_000)]
    race("add_embedding, 10,000 by 128", 1, 3, lambda w, i: w.add_embedding(vectors, words))

    for size, count in ((5, 50), (1000, 5)):
        config = {f"setting{n}": [0.1, "adam", True][n % 3] for n in range(size)}
        what = f"add_hparams, {size:,} settings"
        race(what, count, 2, lambda w, i, x=config: w.add_hparams(x, {"loss": 0.1}))

    train, steps = _trainer(), 1000

    def logged(writer, step):
        for tag, x in train().items():
            writer.add_scalar(tag, x, step)

    bare, *both = in_turns(
        lambda: [train() for _ in range(steps)],
        *(repeated(x, steps, logged) for x in (SummaryWriter, TorchWriter)),
    )
    limit("a step of a 784-128-10 network, on a batch of 64", bare / steps * 1e6, "µs")
    for name, total in zip(("ours", "torch's"), both, strict=True):
        limit(f"logging's share with 5 scalars a step, {name}", 100 * (1 - bare / total), "%")


def _trainer():
    layers = torch.nn.Linear(784, 128), torch.nn.ReLU(), torch.nn.Linear(128, 10)
    model = torch.nn.Sequential(*layers)
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-4)
    inputs, classes = torch.randn(64, 784), torch.randint(10, (64,))

    def train():
        optimizer.zero_grad()
        logits = model(inputs)
        loss = torch.nn.functional.cross_entropy(logits, classes)
        loss.backward()
        optimizer.step()
        accuracy = (logits.argmax(1) == classes).float().mean()
        return {"loss": loss.detach(), "accuracy": accuracy, "lr": 1e-4, "epoch": 3, "scale": 0.5}

    return train
