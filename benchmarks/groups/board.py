"""the board, beside stock TensorBoard with its Rust loader"""

import json
import re
import socket
import subprocess
import sys
import time
import warnings
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import msgspec
import numpy as np

from benchmarks import logs
from benchmarks.timing import best, compare, limit
from tfevents_py import Logdir, summary_image
from tfevents_py.board import Board

# Neither is made to import TensorFlow, which most users don't have.
_STOCK = "import sys; sys.modules['tensorflow'] = None; import tensorboard.main as m; m.run_main()"
OURS = [sys.executable, "-m", "tfevents_py", "board"]
STOCK = [sys.executable, "-c", _STOCK, "--load_fast=true", "--host=127.0.0.1", "--logdir"]


def run(scratch):
    warnings.simplefilter("ignore")
    for what, path, last_step, goal in sets(scratch):
        ours, stock = (min(load(x, path, last_step) for _ in range(3)) for x in (OURS, STOCK))
        compare(f"{what}: loaded", ours[0], "TensorBoard", stock[0], goal)
        compare("  and every curve fetched", ours[1], "TensorBoard", stock[1], goal)
        limit(f"  peak memory (TensorBoard: {stock[2]:.0f} MB)", ours[2], "MB")
    long = logs.write_long(scratch / "long", 1_000_000)
    limit("10 million points in one run, peak memory", load(OURS, long, 999_999)[2], "MB", 250)
    with Logdir(long) as logdir:
        logdir.resume(990_000)
        logdir.log_series(range(990_000, 1_000_001), **dict.fromkeys(logs.TAGS, 0.5))
    limit("  the same after a restart", load(OURS, long, 1_000_000)[2], "MB")
    refresh(scratch / "resumed")


def sets(scratch):
    yield "a million points in one run", logs.write_long(scratch / "million", 100_000), 99_999, None
    for number in range(200):
        logs.write_long(scratch / f"many/run{number}", 5000)
    yield "10 million in 200 runs", scratch / "many", 4999, 2
    sweep = logs.write_sweep(scratch / "sweep", 2000, 100, logs.TAGS[-2:])
    yield "2,000 runs with hparams", sweep, 99, None
    pixels = np.random.default_rng(0).integers(0, 256, (256, 256, 3), "u1")
    for number in range(10):
        with Logdir(scratch / f"images/run{number}") as logdir:
            image = summary_image(pixels)
            for step in range(250):
                logdir.log_event(step=step, shot=image, **{logs.TAGS[-1]: step})
    yield "500 MB of images", scratch / "images", 249, None


def load(command, path, last_step):
    """Return the seconds until every run has its last point, until all is fetched, and the MB."""
    runs = len({file.parent for file in path.rglob("*tfevents*")})
    tag, started = logs.TAGS[-1], time.perf_counter()
    with serving(command, path) as (get, process):
        # The list of tags costs so much that asking for it again and again would slow the loading.
        names = until(lambda: len(names := get("runs")) == runs and sorted(names))
        # Both read their runs in some order, so a few are asked for until they are whole.
        for run in names[:: -max(runs // 10, 1)]:
            query = "plugin/scalars/scalars?" + urlencode({"run": run, "tag": tag})
            until(lambda query=query: get(query)[-1][1] == last_step)
        loaded = time.perf_counter() - started
        for each in {each for own in get("plugin/scalars/tags").values() for each in own}:
            # As the page's first tab asks for a chart.
            form = urlencode({"requests": json.dumps([{"plugin": "scalars", "tag": each}])})
            (chart,) = get("plugin/timeseries/timeSeries", form.encode())
            assert [x[-1]["step"] for x in chart["runToSeries"].values()] == [last_step] * runs
        return loaded, time.perf_counter() - started, peak_megabytes(process.pid)


@contextmanager
def serving(command, path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def get(route, form=None):
        url = f"http://127.0.0.1:{port}/data/{route}"
        with build_opener(ProxyHandler({})).open(url, form) as response:
            return msgspec.json.decode(response.read())

    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*command, str(path), f"--port={port}"], **quiet) as process:
        try:
            yield get, process
        finally:
            process.terminate()


def until(probe):
    deadline = time.monotonic() + 300
    while time.monotonic() < deadline:
        try:
            if result := probe():
                return result
        except OSError:
            pass  # It isn't listening yet, or hasn't met this run.
        time.sleep(0.05)
    raise TimeoutError


def peak_megabytes(pid):
    """Add up the peaks of a process and its children."""
    children = (x.read_text().split() for x in Path(f"/proc/{pid}/task").glob("*/children"))
    own = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]
    return int(own) * 1024 / 1e6 + sum(peak_megabytes(x) for some in children for x in some)


def refresh(path):
    logs.write_long(path, 60_000)
    with Logdir(path) as logdir:
        logdir.resume(50_000)
        for step in range(50_000, 90_000):
            logdir.log_event(step=step, **dict.fromkeys(logs.TAGS, 0.5))
        boards = [Board(path, arguments=["--port=0"]).start() for _ in range(3)]
        first = min(best(board.refresh, 1) for board in boards)
        timings = []
        for board in boards:
            logdir.log_event(step=(step := step + 1), **{logs.TAGS[0]: 0.5})
            timings.append(best(board.refresh, 1))
            board.close()
    compare("a new point in a resumed run of a million", min(timings), "its first read", first, 20)
