"""`tfevents ls`."""

from __future__ import annotations

from typing import Any

import click

from tfevents_py.cli import options
from tfevents_py.cli.terminal import show_progress, tell


@click.command("ls")
@options.logdir_argument
@options.format_option
@options.jobs_option
def command(logdir: str, form: str, executor: Any) -> None:
    """List runs and tags, with their kinds, counts and steps.

    \b
    Example:
      tfevents ls logs
    """
    from tfevents_py.analysis.contents import list_tags
    from tfevents_py.cli.tables import print_table

    show_progress()
    frame = list_tags(logdir, executor=executor)
    print_table(frame, form)
    if frame.empty:
        tell("No event files were found: those have 'tfevents' in their names.")
