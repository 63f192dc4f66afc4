"""checking, salvaging and rewriting, against reading a clean log of the same size"""

import struct

import numpy as np

from benchmarks import logs
from benchmarks.timing import best, limit, peak_memory
from tfevents_py import Logdir, check_logdir, read_scalars, rewrite_logdir, summary_image

REWRITE = "import sys; from tfevents_py import rewrite_logdir"


def run(scratch):
    clean = logs.write_ours(scratch / "clean", 140_000)
    data = next(clean.iterdir()).read_bytes()
    read = best(lambda: read_scalars(clean))
    size = f"{len(data) / 1e6:.0f} MB"
    limit(f"check_logdir, {size}", best(lambda: check_logdir(clean)) / read, "x read_scalars", 1)
    copy = best(lambda: rewrite_logdir(clean, scratch / "copy", overwrite=True), 2)
    limit(f"rewrite_logdir, {size}", copy / read, "x read_scalars")

    rng = np.random.default_rng(0)
    flipped = np.frombuffer(data, np.uint8).copy()
    flipped[rng.integers(len(data), size=14_000)] ^= 0xFF
    for what, damaged in {
        "1% of records damaged": flipped.tobytes(),
        "random bytes": rng.bytes(len(data)),
        "zeros": bytes(len(data)),
        "an array of small integers": rng.integers(1000, size=len(data) // 8).tobytes(),
        "an array of floats": struct.pack("<d", 0.5) * (len(data) // 8),
    }.items():
        whole, quarter = (read_time(scratch, damaged[: len(data) // part]) for part in (1, 4))
        limit(f"{what}, {size}", whole / read, "x a clean read", 5)
        limit("  per byte, against a quarter of it", whole / quarter / 4, "x")

    image = summary_image(rng.random((256, 256, 3)))
    with Logdir(scratch / "large") as large:
        for start in range(0, 700_000, 280):
            large.log_series(range(start, start + 280), dict.fromkeys(logs.TAGS, rng.random(280)))
            large.log_event(image=image, step=start)
        large.resume(699_000)
        large.log_event(dict.fromkeys(logs.TAGS, 0.5))
    gigabytes = sum(path.stat().st_size for path in large.path.iterdir()) / 1e9
    for options in ("", "every=10"):
        action = f"rewrite_logdir(*sys.argv[1:], overwrite=True, {options})"
        # With nothing set up, the figure includes NumPy and pandas.
        peak, _ = peak_memory("", f"{REWRITE}; {action}", large.path, scratch / "copy")
        limit(
            f"peak memory, rewrite of {gigabytes:.1f} GB, resumed {options}", peak / 1e6, "MB", 300
        )

    setup = "import sys; from tfevents_py import Logdir; logdir = Logdir(sys.argv[1])"
    action = "for n in range(10**6): logdir.log_event(**{f'tag{n}': 0.5})"
    peak, _ = peak_memory(setup, action, scratch / "tags")
    limit("peak memory, writing a million distinct tags", peak / 1e6, "MB", 30)


def read_time(scratch, data):
    path = scratch / "events.out.tfevents.damaged"
    path.write_bytes(data)
    return best(lambda: read_scalars(path, on_damage="ignore"), 3)
