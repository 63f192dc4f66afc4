"""Run TensorBoard's web server in a thread of this process."""

import io
import mimetypes
import threading
from collections.abc import Sequence
from contextlib import redirect_stderr
from functools import partial

from tensorboard import default, program
from tensorboard.plugins import base_plugin
from tensorboard.plugins.projector.projector_plugin import ProjectorPlugin

from tfevents_py.board.feed import Feed
from tfevents_py.board.projector import ProjectorLoader
from tfevents_py.board.provider import Provider
from tfevents_py.board.routes import Routes
from tfevents_py.board.upstream import make_app
from tfevents_py.core.storage.locations import local_path
from tfevents_py.errors import InputError, TfeventsError

# Media stay in their files, so there is no need to leave any out.
_SAMPLES = {"scalars": 1000, "images": 0, "audio": 0, "text": 0}
# Windows takes these from its registry, where they are often wrong.
_MIME_TYPES = {".js": "text/javascript", ".woff2": "font/woff2", ".html": "text/html"}


class ServerError(TfeventsError, RuntimeError):
    """The server can't listen at the address asked for."""


class Server:
    """TensorBoard with its command-line `arguments`. Its page is given `size` points of a curve."""

    def __init__(self, logdirs: Sequence[str], arguments: Sequence[str]) -> None:
        names = {argument.partition("=")[0] for argument in arguments}
        if names & {"--logdir", "--logdir_spec"}:
            raise InputError("Give each logdir as an argument of its own, without `--logdir`.")
        host = [] if "--bind_all" in names else ["--host=127.0.0.1"]
        plugins = [x for x in default.get_plugins() if x is not ProjectorPlugin]
        self._program = program.TensorBoard(plugins)
        try:
            with redirect_stderr(complaint := io.StringIO()):
                self._program.configure(["tensorboard", "--logdir=.", *host, *arguments])
        except (SystemExit, base_plugin.FlagsError) as error:
            reason = complaint.getvalue().rpartition("error: ")[2].strip() or error
            raise InputError(f"TensorBoard refused its options: {reason}") from None
        flags = self._program.flags
        # Other plugins, such as the profiler, look for files of their own there.
        flags.logdir = (not logdirs[1:] and local_path(logdirs[0])) or ""
        flags.samples_per_plugin = _SAMPLES | flags.samples_per_plugin
        self.size: int = flags.samples_per_plugin["scalars"]

    def start(self, feed: Feed, told: set[str]) -> str:
        """Serve a feed, and return the address. Warnings that are `told` aren't given again."""
        for suffix, kind in _MIME_TYPES.items():
            mimetypes.add_type(kind, suffix)
        loaders = [*self._program.plugin_loaders, ProjectorLoader(feed)]
        app = make_app(
            self._program, loaders, Provider(feed), partial(Routes, feed, self.size, told)
        )
        try:
            self._server = self._program.server_class(app, self._program.flags)
        except program.TensorBoardServerException as error:
            raise ServerError(f"{error.msg}. Choose another host or port.") from None
        serve = partial(self._server.serve_forever, poll_interval=0.05)
        self._thread = threading.Thread(target=serve, name="tfevents board", daemon=True)
        self._thread.start()
        return str(self._server.get_url())

    def stop(self) -> None:
        self._server.shutdown()
        self._thread.join()  # It closes the socket as it ends.
