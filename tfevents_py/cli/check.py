"""`tfevents check`."""

import sys
from contextlib import suppress

import click

from tfevents_py.cli import options
from tfevents_py.cli.terminal import for_people, printable, say, show_progress


@click.command("check")
@options.logdir_argument
@options.runs_option
def command(logdir: str, runs: tuple[str, ...] | None) -> None:
    """List damaged stretches, and warn of what will mislead TensorBoard.

    The exit status is 1 if there is damage.

    \b
    Example:
      tfevents check logs
    """
    from tfevents_py.tools.editing.check_logdir import check_logdir

    show_progress()
    if not (damage := check_logdir(logdir, runs=runs)):
        print("No damage.")
        return
    # A closed pipe must not turn the verdict into success.
    with suppress(SystemExit), for_people():
        for each in damage:
            print(printable(f"{each.file}: offset {each.offset}, {each.size} bytes: {each.cause}"))
    say("`tfevents rewrite LOGDIR TARGET` copies every good record.")
    sys.exit(1)
