"""time per call of `SummaryWriter`, `close` included, against torch's with TensorFlow absent

`add_video` is left out, since torch's needs moviepy, and the graphs, which torch traces for both.
"""
# ruff: noqa: E402

import itertools
import os
import sys
from functools import partial

sys.modules["tensorflow"] = None  # With it, torch's writer is slower still.
# On a busy machine, the threads of its one dot product would make torch's histograms look slow.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import torch
from matplotlib.cbook import get_sample_data
from matplotlib.figure import Figure
from PIL import Image
from torch.utils.tensorboard import SummaryWriter as TorchWriter

from benchmarks.timing import best, compare
from tfevents_py import SummaryWriter

ROUNDS = 5
GOALS = {"add_histogram": 3, "add_embedding": 3}  # times faster; 2 for the others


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
    for name, call in sized_calls().items():
        for size in (1, 10, 100):
            what, count, arguments = call(size)
            race(f"{name}, {what}", count, GOALS.get(name, 2), partial(_log, name, arguments))


def _log(name, arguments, writer, step):
    getattr(writer, name)(**arguments)


def sized_calls():
    """For each method, give a size: what is logged, how many times, and the arguments."""
    photo = torch.tensor(np.array(Image.open(get_sample_data("grace_hopper.jpg"))))[:512, :512]
    crops = (photo / 255).reshape(16, 32, 16, 32, 3).permute(0, 2, 4, 1, 3).reshape(-1, 3, 32, 32)
    rand, tagged = torch.rand, partial(dict, tag="x")

    def strip(n):
        return torch.cat(list(crops[:n]), dim=1)

    def figure(n):
        (drawn := Figure()).subplots().plot(rand(100 * n))
        return drawn

    def named(n, x):
        return {f"name{number}": x for number in range(n)}

    def raw_histogram(n):
        totals = dict.fromkeys(("min", "max", "num", "sum", "sum_squares"), 1.0)
        edges = list(map(float, range(10 * n)))
        return tagged(**totals, bucket_limits=edges, bucket_counts=edges)

    def raw_curve(n):
        kinds = (f"{x}_{y}_counts" for x in ("true", "false") for y in ("positive", "negative"))
        return tagged(**dict.fromkeys((*kinds, "precision", "recall"), rand(n)), num_thresholds=n)

    return {
        "add_scalars": lambda n: (
            f"{n} at once",
            100,
            {"main_tag": "x", "tag_scalar_dict": named(n, 0.1)},
        ),
        "add_text": lambda n: (f"{100 * n:,} letters", 500, tagged(text_string="text " * 20 * n)),
        "add_histogram": lambda n: (
            f"{10_000 * n:,} float32",
            10,
            tagged(values=torch.randn(10_000 * n)),
        ),
        "add_histogram_raw": lambda n: (f"{10 * n:,} buckets", 100, raw_histogram(n)),
        "add_image": lambda n: (f"{32 * n:,} by 32", 10, tagged(img_tensor=strip(n))),
        "add_images": lambda n: (f"{n} of 32 by 32", 10, tagged(img_tensor=crops[:n])),
        "add_image_with_boxes": lambda n: (
            f"{n} in a picture",
            10,
            tagged(img_tensor=strip(n), box_tensor=(rand(n, 4) * 32).sort().values),
        ),
        "add_figure": lambda n: (f"{100 * n:,} points", 2, tagged(figure=figure(n), close=False)),
        "add_audio": lambda n: (f"{4410 * n:,} samples", 3, tagged(snd_tensor=rand(4410 * n))),
        "add_tensor": lambda n: (f"{1000 * n:,} float32", 20, tagged(tensor=rand(1000 * n))),
        "add_pr_curve": lambda n: (
            f"{1000 * n:,} examples",
            20,
            tagged(labels=rand(1000 * n) > 0.5, predictions=rand(1000 * n)),
        ),
        "add_pr_curve_raw": lambda n: (f"{n + 1} thresholds", 100, raw_curve(n + 1)),
        "add_mesh": lambda n: (f"{1000 * n:,} points", 5, tagged(vertices=rand(1, 1000 * n, 3))),
        "add_embedding": lambda n: (f"{100 * n:,} by 128", 1, {"mat": rand(100 * n, 128)}),
        "add_hparams": lambda n: (
            f"{10 * n:,} settings",
            10,
            {"hparam_dict": named(10 * n, 0.1), "metric_dict": {"loss": 0.1}},
        ),
        "add_custom_scalars": lambda n: (
            f"{n} in a layout",
            100,
            {"layout": {"x": named(n, ["Multiline", ["a", "b"]])}},
        ),
    }
