"""Run the real TensorBoard as a child process, at the same address every time."""

import re
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

from tfevents_py.errors import InputError, TfeventsError, import_extra

# TensorFlow takes seconds to import, and the mirror holds nothing that needs it. The end of
# standard input means that the parent has died, however that came about.
_MAIN = """
import os, signal, sys, threading
sys.modules["tensorflow"] = None
def follow_parent():
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)
threading.Thread(target=follow_parent, daemon=True).start()
sys.argv[0] = "tensorboard"
from tensorboard.main import run_main
run_main()
"""
_ADDRESS = re.compile(r"^TensorBoard \S+ at (http\S+) ", re.MULTILINE)
_STOP_TIMEOUT = 5


class ServerError(TfeventsError, RuntimeError):
    """TensorBoard didn't start, or ended by itself."""


class Server:
    """TensorBoard on `logdir`, printing into the file `log`. It has a `url` once started."""

    def __init__(self, logdir: str, log: Path, arguments: Sequence[str]) -> None:
        import_extra("tensorboard", "board")
        flags = {argument.partition("=")[0] for argument in arguments}
        if flags & {"--logdir", "--logdir_spec"}:
            raise InputError("Give each logdir as an argument of its own, without `--logdir`.")
        host = [] if "--bind_all" in flags else ["--host=127.0.0.1"]
        # Without `reload_multifile`, the Python loader follows only a directory's last file.
        self._arguments = [f"--logdir={logdir}", *host, "--reload_multifile=true", *arguments]
        self._log, self.url = log, ""
        self._process: subprocess.Popen[bytes] | None = None

    def ensure_running(self) -> None:
        """Start TensorBoard if it is stopped. One that has ended by itself is an error."""
        if self._process is None:
            port = [f"--port={urlsplit(self.url).port or 80}"] if self.url else []
            with self._log.open("wb") as output:
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-c", _MAIN, *self._arguments, *port],
                    stdin=subprocess.PIPE,
                    stdout=output,
                    stderr=output,
                    start_new_session=True,  # Ctrl-C is for the parent, which then stops it.
                )
            while not (found := _ADDRESS.search(self._output())) and self._process.poll() is None:
                time.sleep(0.05)
            self.url = found[1] if found else self.url
        if (status := self._process.poll()) is not None:
            last = self._output().strip().splitlines()[-3:]
            raise ServerError("\n".join([f"TensorBoard ended with status {status}:", *last]))

    def stop(self) -> None:
        if process := self._process:
            with process:
                process.terminate()
                try:
                    process.wait(_STOP_TIMEOUT)
                except subprocess.TimeoutExpired:
                    process.kill()
            self._process = None

    def _output(self) -> str:
        return self._log.read_text(encoding="utf-8", errors="replace")
