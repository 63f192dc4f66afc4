"""A real TensorBoard, or our board, on loopback."""

import json
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

from tfevents_py.board import Board

# Users of this package rarely have TensorFlow, and importing it takes seconds.
_MAIN = """import sys; sys.modules["tensorflow"] = None
from tensorboard.main import run_main; run_main()"""
_STATUSES = [f"STATUS_{name}" for name in ("UNKNOWN", "SUCCESS", "FAILURE", "RUNNING")]


def eventually(probe, seconds=60):
    """Return the first result of `probe()` that is true. A server answers before it has loaded."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            if result := probe():
                return result
        except (HTTPError, KeyError, IndexError) as error:
            result = error
        assert time.monotonic() < deadline, f"still {result!r} after {seconds} s"
        time.sleep(0.1)


class Server:
    def __init__(self, url):
        self.url = url

    def raw(self, path, body=None):
        data = None if body is None else json.dumps(body).encode()
        return self._send(path, data, "application/json")

    def _send(self, path, data, kind):
        request = Request(self.url + path, data, {"Content-Type": kind})
        with build_opener(ProxyHandler({})).open(request, timeout=30) as response:
            return response.read()

    def plugin(self, path, body=None, **query):
        return json.loads(self.raw(f"data/plugin/{path}?{urlencode(query)}", body))

    def post(self, path, **form):
        """Send a plugin a form, as the page does."""
        data, kind = urlencode(form, doseq=True).encode(), "application/x-www-form-urlencoded"
        return json.loads(self._send(f"data/plugin/{path}", data, kind))

    def scalars(self, run, tag):
        """Return the (step, value) pairs served."""
        return [tuple(point[1:]) for point in self.plugin("scalars/scalars", run=run, tag=tag)]

    def curves(self):
        """Return every curve served, by run and tag."""
        runs = self.plugin("scalars/tags").items()
        return {(run, tag): self.scalars(run, tag) for run, tags in runs for tag in tags}

    def table(self):
        """Return each row of the HParams tab: its hparams and metrics, together."""
        return {
            row["name"]: row["hparams"]
            | {"{group}/{tag}".format(**x["name"]): x["value"] for x in row["metricValues"]}
            for row in self.session_groups()
        }

    def status(self, path):
        try:
            self.raw(path)
        except HTTPError as error:
            return error.code
        return 200

    def session_groups(self, sort_by=None):
        body = {"allowedStatuses": _STATUSES, "sliceSize": 1000}
        if sort_by:
            body["colParams"] = [{"hparam": sort_by, "order": "ORDER_ASC"}]
        return self.plugin("hparams/session_groups", body)["sessionGroups"]


@contextmanager
def our_board(*logdirs, arguments=(), **options):
    """Yield a client of our board. Its `refresh` has the board catch up."""
    with Board(*logdirs, arguments=["--port=0", *arguments], **options) as board:
        server = Server(board.url)
        server.refresh = board.refresh
        yield server


@contextmanager
def tensorboard(logdir, *, fast=True):
    """Serve a logdir, with the Rust loader or the Python one."""
    flags = f"--host 127.0.0.1 --port 0 --load_fast={str(fast).lower()} --reload_interval 1"
    command = [sys.executable, "-c", _MAIN, "--logdir", str(logdir), *flags.split()]
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch, "stderr")
        with log.open("w") as output, subprocess.Popen(command, stderr=output) as process:

            def address():
                assert process.poll() is None, log.read_text()
                return re.search(r"http://127\.0\.0\.1:\d+/", log.read_text())

            try:
                yield Server(eventually(address)[0])
            finally:
                process.terminate()
