"""`tfevents ls`."""

from typing import Any

import click

from tfevents_py.cli import options
from tfevents_py.cli.terminal import say, show_progress


@click.command("ls")
@options.logdir_argument
@options.runs_option
@options.damage_option
@options.format_option
@options.jobs_option
def command(logdir: str, form: str, **query: Any) -> None:
    """List runs and tags, with their kinds, counts and steps.

    \b
    Example:
      tfevents ls logs
    """
    from tfevents_py.cli.printing import print_table
    from tfevents_py.core.storage.files import MARK_HINT
    from tfevents_py.tools.readers.list_tags import list_tags

    show_progress()
    frame = list_tags(logdir, **query)
    print_table(frame, form)
    if frame.empty:
        say(f"No event files were found: {MARK_HINT}.")
