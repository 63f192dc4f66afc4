"""`tfevents board`."""

import signal
import sys
from contextlib import closing
from functools import partial
from itertools import takewhile
from types import ModuleType
from typing import Any

import click

from tfevents_py.cli import options
from tfevents_py.cli.terminal import say, show_progress

_ENDINGS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]


@click.command("board", context_settings={"ignore_unknown_options": True})
@click.argument(
    "words", metavar="LOGDIR... [TENSORBOARD OPTIONS]", nargs=-1, type=click.UNPROCESSED
)
@click.option("--seeds", is_flag=True, help="Add each setting's mean over its seeds, with a band.")
@options.where_option
@options.resume_option
@options.hparams_option
@options.damage_option
@click.option("--host", help="Listen here, and not on 127.0.0.1.")
@click.option(
    "--port", type=click.IntRange(0, 65535), help="By default the first free one from 6006."
)
@click.option(
    "--interval", type=click.FloatRange(0.1, 86400), default=5.0, help="Seconds between looks."
)
def command(words: tuple[str, ...], host: str | None, port: int | None, **choices: Any) -> None:
    """Serve TensorBoard's pages with every trial, spike and image, until Ctrl-C.

    Other options, given after the logdirs, are passed on to TensorBoard.

    \b
    Example:
      tfevents board logs --where opt=adam --samples_per_plugin scalars=5000
    """
    logdirs = list(takewhile(lambda word: not word.startswith("-"), words))
    if not logdirs:
        raise click.UsageError("Give at least one LOGDIR, before any option of TensorBoard's.")
    address = [f"--{name}={x}" for name, x in (("host", host), ("port", port)) if x is not None]

    # TensorBoard imports TensorFlow where it finds it, which takes seconds and isn't needed.
    sys.modules.setdefault("tensorboard.compat.notf", ModuleType("notf"))
    from tfevents_py.board import Board

    show_progress()
    for number in _ENDINGS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under `nohup`
            restore = partial(signal.signal, number, signal.signal(number, _end))
            click.get_current_context().call_on_close(restore)
    board = Board(*logdirs, arguments=[*address, *words[len(logdirs) :]], **choices)
    with closing(board.start()):
        click.echo(f"{board.url}#hparams")
        say("TensorBoard is running. Press Ctrl-C to stop it.")
        board.follow()


def _end(number: int, _: object) -> None:
    # A second signal must not cut the clean-up short.
    for each in _ENDINGS:
        signal.signal(each, signal.SIG_IGN)
    sys.exit(128 + number)
