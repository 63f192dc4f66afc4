"""Talk to a person: messages in place of tracebacks, and no control characters from logs."""

import os
import re
import sys
import warnings
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import click

from tfevents_py.errors import TfeventsError, TfeventsWarning
from tfevents_py.tools.export.spelling import printable as printable


def say(message: object) -> None:
    """Print a message on standard error."""
    click.echo("\n".join(map(printable, str(message).split("\n"))), err=True)


@contextmanager
def for_people() -> Iterator[None]:
    """Run a command: a mistake is one message and status 1; a closed pipe and Ctrl-C are quiet."""
    if hasattr(sys.stdout, "reconfigure"):
        # A pipe on Windows has the local code page, which holds few of the world's letters.
        encoding = None if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    with warnings.catch_warnings():
        warnings.simplefilter("always", TfeventsWarning)
        warnings.showwarning = lambda message, *_, **__: say(f"Warning: {_as_options(message)}")
        try:
            yield
            sys.stdout.flush()
        except BrokenPipeError:
            # Python flushes again at exit, and would complain then.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(0)
        except KeyboardInterrupt:
            sys.exit(130)
        except BrokenExecutor:
            say("Error: A worker was killed, perhaps for want of memory. Try fewer --jobs.")
            sys.exit(1)
        except (TfeventsError, OSError) as error:
            say(f"Error: {_as_options(error)}")
            sys.exit(1)


def _as_options(message: object) -> str:
    """Spell the arguments that a message recommends as the command's options."""
    text = re.sub(r'`(resume|on_damage)="(\w+)"`', r"`--\1 \2`", str(message))
    text = re.sub(r'`hparams_from=("[^`]*")`', r"`--hparams-from \1`", text)
    return text.replace("`--on_damage", "`--on-damage")


def show_progress() -> None:
    """From now on, long reads show a bar, if standard error is a terminal."""
    if sys.stderr.isatty():
        from tfevents_py.core.reading import PROGRESS

        PROGRESS.set(_bar)


def _bar(total: int) -> AbstractContextManager[Any]:
    from tqdm import tqdm

    return tqdm(desc="Reading", total=total, unit="B", unit_scale=True, delay=0.5, leave=False)
