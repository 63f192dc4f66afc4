"""Run the `tfevents` command."""

import os
import subprocess
import sys
from contextlib import suppress

from click.testing import CliRunner

from tfevents_py.cli import main

COMMAND = [sys.executable, "-m", "tfevents_py"]


def tfevents(*args, status=0):
    """Run it in this process, and return the result with its `stdout` and `stderr`."""
    result = CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def in_terminal(*args, columns=80):
    """Run it with a real terminal for its output, and return what that shows."""
    import pty

    screen, terminal = pty.openpty()
    environment = os.environ | {"COLUMNS": str(columns)}
    with subprocess.Popen([*COMMAND, *args], stdout=terminal, stderr=terminal, env=environment):
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # Linux reports the end this way.
            while chunk := os.read(screen, 65536):
                shown += chunk
    os.close(screen)
    return shown.decode().replace("\r\n", "\n")
