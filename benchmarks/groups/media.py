"""time per summary written, against torch's writer; and reading scalars from among images"""

import itertools

import numpy as np
from matplotlib.cbook import get_sample_data
from PIL import Image
from torch.utils.tensorboard import SummaryWriter

from benchmarks.timing import best, compare, limit, peak_memory, rust_loader
from tfevents_py import Logdir, read_scalars, summary_audio, summary_histogram, summary_image


def run(scratch):
    fresh = (scratch / str(number) for number in itertools.count())
    rng = np.random.default_rng(0)

    def race(what, data, make, method, count, goal, **options):
        paths = next(fresh), next(fresh)

        def ours():
            with Logdir(paths[0]) as logdir:
                for _ in range(count):
                    logdir.log_event(x=make(data))

        def theirs():
            with SummaryWriter(paths[1]) as writer:
                for step in range(count):
                    getattr(writer, method)("x", data, step, **options)

        compare(what, best(ours) / count, "torch", best(theirs) / count, goal)
        sizes = [sum(file.stat().st_size for file in path.iterdir()) for path in paths]
        return sizes[0] / sizes[1]

    for dtype in ("float32", "float64"):
        values = rng.normal(size=1_000_000).astype(dtype)
        race(f"histogram of a million {dtype}", values, summary_histogram, "add_histogram", 10, 2)
    race("histogram of 100 values", values[:100], summary_histogram, "add_histogram", 200, None)
    race("text", "Epoch done; the **loss** fell again.", str, "add_text", 10_000, 5)
    sound = rng.uniform(-1, 1, 441_000).astype(np.float32)
    race("ten seconds of audio", sound, summary_audio, "add_audio", 10, 50)

    photo = np.array(Image.open(get_sample_data("grace_hopper.jpg")))[:512, :512]
    flat = np.zeros_like(photo)
    flat[100:300, 50:400] = 200, 30, 90
    size = race("512x512 photograph", photo, summary_image, "add_image", 5, 3, dataformats="HWC")
    limit("its file size", size, "x torch's", 1.3)
    race("512x512 flat image", flat, summary_image, "add_image", 20, 1, dataformats="HWC")

    noise = summary_image(rng.integers(0, 256, (700, 720, 3), np.uint8))
    with Logdir(scratch / "images") as logdir:
        for _ in range(100):
            logdir.log_event(image=noise, loss=0.1)
    ours = best(lambda: read_scalars(logdir))
    compare("100 scalars among 150 MB of images", ours, "Rust loader", rust_loader(logdir.path))
    setup = "import sys; from tfevents_py import read_scalars"
    limit(
        "its peak memory",
        peak_memory(setup, "read_scalars(sys.argv[1])", logdir.path)[0] / 1e6,
        "MB",
    )
